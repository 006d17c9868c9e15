"""Lines of a bounded length, and the bytes in them that are not UTF-8."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO

from ...util.files import BOM, NOT_UTF8, undecoded_line
from ..input_record import MAX_RECORD, InputRecord

_SKIP = 50_000  # characters at a time


def numbered_lines(stream: IO[str]) -> Iterator[tuple[int, str]]:
    """Of a line past the limit, only the start."""
    for number, line in enumerate(iter(partial(stream.readline, MAX_RECORD + 1), ""), start=1):
        yield number, line.removesuffix("\n").lstrip(BOM)  # joined files have several
        while line and not line.endswith("\n"):
            line = stream.readline(_SKIP)


def refused_unless_utf8(record: InputRecord) -> InputRecord:
    line = undecoded_line(record.raw)
    return record if line is None else replace(record, line=record.line + line, fault=NOT_UTF8)
