"""Users' own labels, from JSONL, the evaluation framework's XML or UFSAC.

A reader yields each document with its labels as they were written. Whether a label names a
sense of its word is for the caller to find out, so each keeps its place in the file.
"""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

from ..util.errors import CorpusError
from ..util.files import read_bytes, read_text, suffix
from . import raganato
from .document import Document, Span, parse_xml

_EXAMPLE = '{"text": "The bank shut.", "spans": [{"start": 4, "end": 8, "label": "bank.n.02"}]}'


class Label(NamedTuple):
    place: str  # the file and the line
    span: Span  # in characters
    names: tuple[str, ...]  # any one of them is right
    fault: str = ""  # why it cannot be used, where the file alone shows that


Labelled = tuple[str, list[Label]]  # a text and its labels


def read_labels(path: Path) -> Iterator[Labelled]:
    if suffix(path) != ".xml":
        return _jsonl(path)
    data = read_bytes(path)
    root = parse_xml(io.BytesIO(data), str(path))
    is_ufsac = next(root.iter("word"), None) is not None
    return _ufsac(path, root, _lines_of("word", data)) if is_ufsac else _raganato(path, data)


def _jsonl(path: Path) -> Iterator[Labelled]:
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            record = json.loads(line)
            record["text"].encode()  # it is a string, and has no half of a surrogate pair
            spans = [] if _is_declined(record) else record["spans"] or []
        except json.JSONDecodeError as error:
            raise CorpusError(f"{place}: not JSON ({error.msg}). A line is {_EXAMPLE}") from None
        except AttributeError, LookupError, TypeError, ValueError, RecursionError:
            raise CorpusError(f"{place}: expected `text` and `spans`, as in {_EXAMPLE}") from None
        if not isinstance(spans, list):
            raise CorpusError(f"{place}: `spans` must be a list, as in {_EXAMPLE}")
        spans = [span for span in spans if not _is_declined(span)]
        yield record["text"], [_span_label(place, span, record["text"]) for span in spans]


def _is_declined(item: Any) -> bool:
    """Prodigy keeps what an annotator turned down or passed over."""
    return isinstance(item, dict) and item.get("answer") in ("reject", "ignore")


def _span_label(place: str, span: Any, text: str) -> Label:
    fields = span if isinstance(span, dict) else {}
    start, end, label = (fields.get(name) for name in ("start", "end", "label"))
    names: list = label if isinstance(label, list) else [label]
    if not (_is_whole(start) and _is_whole(end) and names and all(type(n) is str for n in names)):
        return Label(place, (0, 0), (), "a span needs a number for start and end, and a label")
    start, end = int(fields["start"]), int(fields["end"])
    if not 0 <= start < end <= len(text):
        return Label(place, (0, 0), (), f"{start} to {end} is no span of {len(text)} characters")
    if fields.get("text", text[start:end]) != text[start:end]:
        fault = f"{start} to {end} is {text[start:end]!r}, not {fields['text']!r}"
        return Label(place, (0, 0), (), fault)
    return Label(place, (start, end), tuple(part for name in names for part in name.split("|")))


def _is_whole(value: Any) -> bool:
    """A data frame writes 4.0 for 4."""
    return type(value) is int or (type(value) is float and value.is_integer())


def _raganato(path: Path, data: bytes) -> Iterator[Labelled]:
    gold: dict[str, Label] = {}
    for place, name, senses in raganato.key_lines(raganato.gold_file(path)):
        gold[name] = Label(place, (0, 0), (*(gold[name].names if name in gold else ()), *senses))
    for document in raganato.read_documents(io.BytesIO(data), str(path)):
        labelled = [mention for mention in document.mentions if mention.id in gold]
        yield (
            document.text,
            [gold.pop(mention.id)._replace(span=mention.spans[0]) for mention in labelled],
        )
    yield "", [label._replace(fault=f"{path} has no instance {id}") for id, label in gold.items()]


def _ufsac(path: Path, root: Any, lines: list[int]) -> Iterator[Labelled]:
    line_of = dict(zip(root.iter("word"), lines, strict=True))
    for element in list(root.iter("document")) or [root]:
        sentences = [list(sentence.iter("word")) for sentence in element.iter("sentence")]
        forms = [
            [" ".join(word.get("surface_form", "").replace("_", " ").split()) or "_" for word in s]
            for s in sentences
        ]
        document, spans = Document.from_sentences("", forms)
        labels = []
        for word, span in zip((w for s in sentences for w in s), spans, strict=True):
            place = f"{path}, line {line_of.pop(word)}"
            if keys := word.get("wn30_key"):
                labels.append(Label(place, span, tuple(keys.split(";"))))
            elif any(name.endswith("_key") for name in word.attrib):
                labels.append(Label(place, span, (), "it has a key, but no wn30_key"))
        yield document.text, labels
    stray = (line for word, line in line_of.items() if word.get("wn30_key"))
    yield "", [Label(f"{path}, line {n}", (0, 0), (), "the word is in no sentence") for n in stray]


def _lines_of(tag: str, data: bytes) -> list[int]:
    """The line of each such element, which ElementTree does not keep."""
    lines: list[int] = []
    parser = expat.ParserCreate()

    def note(name: str, _attributes: dict) -> None:
        if name == tag:
            lines.append(parser.CurrentLineNumber)

    parser.StartElementHandler = note
    parser.Parse(data, True)
    return lines
