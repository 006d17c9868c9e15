"""What a doc stores for each token: one tuple of plain values.

It is kept as the value of a token extension, so spaCy carries it through DocBin, pickling,
`Doc.from_docs`, `Span.as_doc` and retokenising. Labels for training are stored the same way.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from spacy.attrs import IDX
from spacy.tokens import Doc, Token

from ..errors import ModelError
from ..inventory.index import AddedSense
from ..inventory.synset import Synset, lineage, synset_of
from ..reading import Reading

FORMAT = 2
EXTENSION = "ewiser_record"


class Record(NamedTuple):
    format: int
    synset_ids: tuple[str, ...]  # best first
    probabilities: tuple[float, ...]
    sense_key: str | None  # of the best
    offsets: tuple[int, ...]  # in characters, from this token to each token that shares the sense
    reason: str | None
    added: Sequence[Sequence] = ()  # each `AddedSense` that the ids need; new in format 2

    def synset(self, rank: int = 0) -> Synset:
        return synset_of(self.synset_ids[rank], {s[0]: AddedSense(*s) for s in self.added})


def write(
    doc: Doc, readings: Sequence[Reading], added: Mapping[str, AddedSense] | None = None
) -> None:
    starts, data = doc.to_array(IDX).tolist(), cast(dict, doc.user_data)
    for tokens, synset_ids, probabilities, sense_key, reason in readings:
        own = _needed(synset_ids, added) if added else ()
        for token in tokens:
            start = starts[token]
            offsets = (0,) if len(tokens) == 1 else tuple(starts[t] - start for t in tokens)
            record = (FORMAT, synset_ids, probabilities, sense_key, offsets, reason, own)
            data["._.", EXTENSION, start, None] = record


def _needed(synset_ids: Sequence[str], added: Mapping[str, AddedSense]) -> tuple[tuple, ...]:
    return tuple(tuple(sense) for id in synset_ids for sense in lineage(id, added).values())


def read(token: Token) -> Record | None:
    return _at(token.doc, token.idx)


def read_all(doc: Doc) -> Iterator[Reading]:
    """Each stored word or multiword once, in order."""
    starts = doc.to_array(IDX).tolist()
    token_at = {start: i for i, start in enumerate(starts)}
    for i, start in enumerate(starts):
        if record := _at(doc, start):
            tokens = tuple(token_at[start + o] for o in record.offsets if start + o in token_at)
            if tokens[0] == i:
                yield Reading(tokens, *record[1:4], record.reason)


def _at(doc: Doc, start: int) -> Record | None:
    stored = cast(dict, doc.user_data).get(("._.", EXTENSION, start, None))
    if stored is None:
        return None
    if stored[0] > FORMAT:
        raise ModelError(
            f"This doc's senses are in format {stored[0]}, and this release reads up to {FORMAT}. "
            "Upgrade spacy-ewiser."
        )
    return Record(*stored)
