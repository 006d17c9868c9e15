"""Records from CoNLL-U."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from ..conllu import BrokenRow, Sentence, parse_sentence
from ..input_record import MAX_RECORD, TOO_LONG, InputRecord
from .lines import numbered_lines, refused_unless_utf8

_PART = 10_000  # rows


def read_conllu(stream: IO[str], source: str) -> Iterator[InputRecord]:
    """`# newdoc` starts a document, and a long one comes in parts. A bad record is a sentence."""
    held: list[InputRecord] = []
    sentences: list[Sentence] = []
    rows = 0
    for block in _blocks(stream, source):
        block, sentence = refused_unless_utf8(block), Sentence()
        try:
            sentence = parse_sentence(block.raw.split("\n"))
        except BrokenRow as fault:
            if not block.fault:
                block = replace(block, line=block.line + fault.place, fault=str(fault))
        if held and (block.fault or sentence.starts_document or rows >= _PART):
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


def _blocks(stream: IO[str], source: str) -> Iterator[InputRecord]:
    """Each sentence's lines, with any comments that stand apart before it."""
    lines: list[str] = []
    first = size = 0
    has_rows = False
    for number, line in numbered_lines(stream):
        if not line.strip() and (has_rows or not size):
            if 0 < size <= MAX_RECORD:
                yield InputRecord(source, first, "\n".join(lines))
            lines, size, has_rows = [], 0, False
        elif size <= MAX_RECORD:
            first, size = first if size else number, size + len(line) + 1
            has_rows = has_rows or size > MAX_RECORD or line.lstrip()[:1] not in "#"
            lines.append(line)
            if size > MAX_RECORD:
                yield InputRecord(source, first, "", fault=TOO_LONG)
    if 0 < size <= MAX_RECORD:
        yield InputRecord(source, first, "\n".join(lines))
