"""The table, JSONL and key formats."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.tokens import Doc, Token

from ...inventory import ids
from ...pipeline import extensions, records
from ...text.escapes import visible
from ...wsd.reading import Reading

_WIDEST_COLUMN = 30
_TOKENS_AT_A_TIME = 1000


def table(doc: Doc) -> str:
    """A line a token, aligned for reading. A blank line ends the doc."""
    rows = [(visible(token.text), *_cells(token)) for token in doc if not token.is_space]
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows)
    return "".join(f"{line}\n" for line in lines) + "\n"


def _cells(token: Token) -> tuple[str, str, str, str]:
    record = records.read(token)
    if record is None or record.reason:
        return "-", "", "", f"({record.reason})" if record else ""
    synset, chance = record.synset(), f"{record.probabilities[0]:.2f}"
    return synset.name(), synset.id, chance, ", ".join(synset.lemma_names())


def jsonl(doc: Doc, fields: str, name: str) -> Iterator[str]:
    """One line: the JSON object `fields` as it is written, with the tokens added under `name`."""
    yield visible(f"{fields[:-1].rstrip()}, {dumps(name)}: [")
    for start in range(0, len(doc), _TOKENS_AT_A_TIME):
        tokens = list(map(token_fields, doc[start : start + _TOKENS_AT_A_TIME]))
        yield ", " * bool(start) + visible(dumps(tokens)[1:-1])
    yield "]}\n"


def to_json(doc: Doc) -> dict[str, Any]:
    """The record that `ewiser annotate --format jsonl` writes for an annotated doc."""
    return json.loads("".join(jsonl(doc, dumps({"text": doc.text}), "tokens")))


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def token_fields(token: Token) -> dict[str, Any]:
    """Its character offsets and its extensions, as plain values."""
    synset, record = extensions.synset(token), records.read(token)
    ranked = zip(record.synset_ids, record.probabilities, strict=True) if record else ()
    senses = [(synset_id, round(chance, 4)) for synset_id, chance in ranked]
    group = extensions.group_ids(record) if synset and record else []
    return {
        "text": token.text,
        "start": token.idx,
        "end": token.idx + len(token),
        "synset": synset and synset.name(),
        "synset_id": synset and synset.id,
        "sense_key": synset and record and record.sense_key,
        "sense_prob": synset and senses[0][1],
        "senses": senses,
        "supersense": synset and synset.lexname(),
        "ili": synset and synset.ili,
        "sense_tokens": synset and [other.i for other in extensions.sense_tokens(token) or ()],
        "sense_group": group,
        "sense_group_prob": synset and record and round(extensions.group_chance(record, group), 4),
        "no_sense_reason": record and record.reason,
    }


def keys(answers: Iterable[tuple[str, Reading]]) -> str:
    named = ((name, r.sense_key or ids.offset_key(r.synset_ids[0])) for name, r in answers)
    return "".join(f"{visible(name)} {key}\n" for name, key in named)
