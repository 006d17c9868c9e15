"""Records from plain text, JSONL, CoNLL-U and XML. Only XML is ever held whole."""

import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from gzip import BadGzipFile
from typing import IO, Any, NamedTuple

from ..corpora import conllu, raganato
from ..errors import CorpusError, first_line
from ..formats.plain import to_json
from .inputs import Input
from .record import MAX_NESTING, MAX_RECORD, TOO_LONG, Record

PART = 50_000  # characters: a longer plain-text document comes in parts
_CONLLU_PART = 10_000  # rows
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n\s*")
# The last end of a sentence, or else of a line, or else of a word, that has more text after it.
_CUTS = [
    re.compile(r"(?s).*(?:[.!?…][\"'”’)\]]*+\s++(?=[^a-z])|[。！？](?=\S))"),
    re.compile(r"(?s).*\n(?=\S)"),
    re.compile(r"(?s).*\s(?=\S)"),
]
_UNDECODED = re.compile("[\udc80-\udcff]")
_NOT_UTF8 = "not UTF-8. Save it as UTF-8."
_BOM = "\ufeff"  # also inside a file, where files were joined


class Fields(NamedTuple):
    """Of a JSONL record."""

    text: str = "text"
    output: str = "tokens"


def read_all(files: Iterable[Input], fields: Fields) -> Iterator[Record]:
    number = before = 0
    for file in files:
        with file.opened() as (stored, data):
            tell = stored.tell if file.is_file else int
            for record in _decodable(_read(data, file, fields), file.source):
                yield replace(record, number=number, bytes_read=before + tell())
                number += 1
            before += tell()


def _read(data: IO[bytes], file: Input, fields: Fields) -> Iterator[Record]:
    if file.kind == "xml":
        documents = raganato.read_documents(data, file.source)
        yield from (Record(file.source, 0, repr(document), document) for document in documents)
        return
    text = io.TextIOWrapper(data, encoding="utf-8-sig", errors="surrogateescape")
    try:
        readers = {
            "text": read_text,
            "conllu": read_conllu,
            "jsonl": partial(read_jsonl, fields=fields),
        }
        yield from readers[file.kind](text, file.source)  # type: ignore[operator]
    finally:
        if not data.closed:
            text.detach()  # or it would close standard input


def _decodable(records: Iterator[Record], source: str) -> Iterator[Record]:
    line = 1
    try:
        for record in records:
            yield _utf8(record)
            line = record.line + record.raw.rstrip().count("\n") + 1 if record.line else 0
    except (EOFError, BadGzipFile, zlib.error) as error:
        fault = f"from here on, the gzip file is cut off or damaged ({first_line(error)})."
        yield Record(source, line, "", fault=fault)
    except CorpusError as error:
        yield Record(source, 0, "", fault=str(error))


def _utf8(record: Record) -> Record:
    if record.fault == _NOT_UTF8 or not (found := _UNDECODED.search(record.raw)):
        return record
    line = record.line + record.raw.count("\n", 0, found.start())
    return replace(record, line=line, fault=_NOT_UTF8)


def read_text(stream: IO[str], source: str) -> Iterator[Record]:
    """A blank line ends a document. The parts of a long one join up to it."""
    buffer, start, line, offset, has_ended = "", 0, 1, 0, False
    while not (has_ended and start == len(buffer)):
        limit = start + 2 * PART
        if len(buffer) <= limit and not has_ended:
            more = stream.read(2 * PART)
            buffer, start, has_ended = buffer[start:] + more, 0, not more
            continue
        gap = _BLANK_LINE.search(buffer, start, limit)
        text = buffer[start : gap.start() if gap else limit]
        is_last = bool(gap or limit >= len(buffer)) and len(text.rstrip()) <= PART
        if not offset and (indent := len(text) - len(text.lstrip())):
            end = start + indent
        elif is_last:
            if text := text.rstrip():
                yield Record(source, line, text, text, offset=offset or None)
            end, offset = gap.end() if gap else len(buffer), 0
        else:
            cuts = (cut.match(text, PART // 2, PART + 1) for cut in _CUTS)
            text = text[: next((cut.end() for cut in cuts if cut), PART)]
            yield Record(source, line, text, text, offset=offset)
            end, offset = start + len(text), offset + len(text)
        line, start = line + buffer.count("\n", start, end), end


def _lines(stream: IO[str]) -> Iterator[tuple[int, str]]:
    """Of a line past the limit, only the start."""
    for number, line in enumerate(iter(partial(stream.readline, MAX_RECORD + 1), ""), start=1):
        yield number, line.removesuffix("\n")
        while line and not line.endswith("\n"):
            line = stream.readline(PART)


def read_jsonl(stream: IO[str], source: str, fields: Fields) -> Iterator[Record]:
    for number, line in _lines(stream):
        if len(line) > MAX_RECORD:
            yield Record(source, number, "", fault=TOO_LONG)
        elif written := line.lstrip(_BOM).strip():
            try:
                yield Record(source, number, line, *_parsed(written, fields))
            except ValueError as fault:
                yield Record(source, number, line, fault=str(fault))


def _parsed(line: str, fields: Fields) -> tuple[str, str]:
    """The text, and the object. That stays as it is written, so no number is rounded."""
    too_deep = ValueError(f"past the limit of {MAX_NESTING} levels of nesting.")
    try:
        value = json.loads(line, parse_int=_integer)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not JSON ({error.msg}: column {error.colno}). Each line must be one whole object."
        ) from None
    except RecursionError:
        raise too_deep from None
    if line.count("[") + line.count("{") > MAX_NESTING and _depth(value) > MAX_NESTING:
        raise too_deep
    if not isinstance(value, dict) or not isinstance(value.get(fields.text), str):
        raise ValueError(f"expected an object with a string in {fields.text!r}; see --text-field.")
    if fields.output in value:
        if not _is_ours(value.pop(fields.output)):
            raise ValueError(f"it has a field {fields.output!r}. Give --output-field another name.")
        cut = line.rfind(f", {to_json(fields.output)}: [")
        line = line[:cut] + "}" if _is_json_of(line[:cut] + "}", value) else to_json(value)
    return value[fields.text], line.replace("\t", " ")


def _integer(digits: str) -> int | float:
    """Python refuses an integer of thousands of digits."""
    return int(digits) if len(digits) < 1000 else float(digits)


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        level = [
            inner for item in level for inner in (item.values() if isinstance(item, dict) else item)
        ]
        depth += 1
    return depth


def _is_ours(tokens: Any) -> bool:
    """Whether an earlier run wrote them, so that they may be replaced."""
    return isinstance(tokens, list) and all(
        isinstance(t, dict) and "no_sense_reason" in t for t in tokens
    )


def _is_json_of(text: str, value: Any) -> bool:
    try:
        return json.loads(text, parse_int=_integer) == value
    except ValueError:
        return False


def read_conllu(stream: IO[str], source: str) -> Iterator[Record]:
    """`# newdoc` starts a document, and a long one comes in parts. A bad record is a sentence."""
    held: list[Record] = []
    sentences: list[conllu.Sentence] = []
    rows = 0
    for block in _blocks(stream, source):
        block, sentence = _utf8(block), conllu.Sentence()
        try:
            sentence = conllu.parse_sentence(block.raw.split("\n"))
        except conllu.BrokenRow as fault:
            block = (
                block
                if block.fault
                else replace(block, line=block.line + fault.place, fault=str(fault))
            )
        if held and (block.fault or sentence.starts_document or rows >= _CONLLU_PART):
            yield replace(held[0], raw="\n\n".join(b.raw for b in held), content=sentences)
            held, sentences, rows = [], [], 0
        if block.fault:
            yield block
        else:
            held.append(block)
            sentences.append(sentence)
            rows += len(sentence.rows) + len(block.raw) // 1000
    if held:
        yield replace(held[0], raw="\n\n".join(b.raw for b in held), content=sentences)


def _blocks(stream: IO[str], source: str) -> Iterator[Record]:
    """Each sentence's lines, with any comments that stand apart before it."""
    lines: list[str] = []
    first = size = 0
    has_rows = False
    for number, line in _lines(stream):
        line = line.lstrip(_BOM)
        if not line.strip() and (has_rows or not size):
            if 0 < size <= MAX_RECORD:
                yield Record(source, first, "\n".join(lines))
            lines, size, has_rows = [], 0, False
        elif size <= MAX_RECORD:
            first, size = first if size else number, size + len(line) + 1
            has_rows = has_rows or size > MAX_RECORD or line.lstrip()[:1] not in "#"
            lines.append(line)
            if size > MAX_RECORD:
                yield Record(source, first, "", fault=TOO_LONG)
    if 0 < size <= MAX_RECORD:
        yield Record(source, first, "\n".join(lines))
