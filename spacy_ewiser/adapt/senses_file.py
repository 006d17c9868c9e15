"""A table of users' own senses: lemmas, part of speech, gloss, examples and hypernym."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..inventory import ids
from ..text.words import MAX_WORD_LENGTH, normalise
from ..util.errors import CorpusError
from ..util.files import read_text

_REQUIRED, _OPTIONAL = ("lemmas", "pos", "gloss"), ("examples", "hypernym")
_SYNONYMS = {"lemma": "lemmas", "definition": "gloss", "example": "examples"}
_SYNONYMS |= {"hypernyms": "hypernym", "part of speech": "pos"}
_POS_NAMES = ("n noun", "v verb", "a s adj adjective", "r adv adverb")
_POS = {name: pos for pos, names in zip(ids.POS, _POS_NAMES, strict=True) for name in names.split()}
_REMARK = re.compile(r"\(.*\)")  # "examples (optional)"
_TAB_CELL = re.compile(r'(?: *"((?:[^"\t]|"")*+)" *|([^\t\n]*))(\t|\n|\Z)')
_LONGEST_HEADER = 10_000


class SenseEntry(NamedTuple):
    place: str  # the file and the line
    lemmas: list[str]  # with `_` for a space
    pos: str
    gloss: str
    examples: list[str]
    hypernyms: list[str]  # as they were written


Rows = Iterator[tuple[int, list[str]]]  # each with the number of its first line


def read_senses(path: Path, tell: Callable[[str], None] = lambda _: None) -> list[SenseEntry]:
    """The header is the first line that names the required columns, and it shows the separator."""
    lines = read_text(path).split("\n")
    for number, line in enumerate(lines):
        for separator in "\t,;":
            cells = next(
                csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)
            )
            if set(_REQUIRED) <= set(header := list(map(_column, cells))):
                known = ("", *_REQUIRED, *_OPTIONAL)
                if unused := [cell.strip() for cell in cells if _column(cell) not in known]:
                    tell(f"{path}: these columns are not used: {', '.join(map(repr, unused))}.")
                text = "\n".join(lines[number + 1 :])
                rows = _tab_rows(text) if separator == "\t" else _csv_rows(text, separator, header)
                return _entries(header, rows, path, number + 1)
    raise CorpusError(f"{path} has no header with the columns {', '.join(_REQUIRED)}.")


def _column(cell: str) -> str:
    name = " ".join(_REMARK.sub("", cell).lower().replace("_", " ").split())
    return _SYNONYMS.get(name, name)


class _OpenQuote(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def _tab_rows(text: str) -> Rows:
    """A spreadsheet quotes a whole cell. Any other quotation mark is part of the text."""
    cells: list[str] = []
    first = line = 1
    for found in _TAB_CELL.finditer(text):
        quoted, plain, end = found.groups()
        if plain and plain.lstrip().startswith('"') and plain.count('"') == 1:
            raise _OpenQuote(line)
        cells.append(plain if quoted is None else quoted.replace('""', '"'))
        line += found[0].count("\n")
        if end != "\t":
            yield first, cells
            cells, first = [], line


def _csv_rows(text: str, separator: str, header: list[str]) -> Rows:
    def is_row(line: str) -> bool:
        cells = dict(zip(header, line.split(separator), strict=False))
        return len(cells) >= len(_REQUIRED) and _pos(cells.get("pos", "")) is not None

    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=True)
    first = 1
    try:
        for cells in reader:
            if any(is_row(line) for cell in cells for line in cell.split("\n")[1:]):
                raise _OpenQuote(first)
            yield first, cells
            first = reader.line_num + 1
    except csv.Error:
        raise _OpenQuote(first) from None


def _entries(header: list[str], rows: Rows, path: Path, header_line: int) -> list[SenseEntry]:
    def place(line: int) -> str:
        return f"{path}, line {header_line + line}"

    for name in (*_REQUIRED, *_OPTIONAL):
        if header.count(name) > 1:
            raise CorpusError(f"{place(0)}: the column {name} is there twice.")
    entries = []
    try:
        for line, written in rows:
            cells = [" ".join(cell.split()) for cell in written]
            if any(cells[len(header) :]):
                raise CorpusError(
                    f"{place(line)}: more cells than the header has. Quote a cell's separator."
                )
            if any(cells) and list(map(_column, cells)) != header:
                entries.append(_entry(place(line), dict(zip(header, cells, strict=False))))
    except _OpenQuote as error:
        raise CorpusError(
            f"{place(error.line)}: a cell that starts with a quotation mark must end with one, "
            "before any tab or further row."
        ) from None
    if not entries:
        raise CorpusError(f"{place(0)}: there is no sense below the header.")
    return entries


def _pos(cell: str) -> str | None:
    return _POS.get(cell.strip().lower().rstrip("."))


def _entry(place: str, row: dict[str, str]) -> SenseEntry:
    def values(name: str) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, row.get(name, "").split("|")))))

    for name in _REQUIRED:
        if not values(name):
            raise CorpusError(f"{place}: `{name}` is empty.")
    pos = _pos(row["pos"])
    if pos is None:
        raise CorpusError(f"{place}: `pos` must be noun, verb, adj or adv, not {row['pos']!r}.")
    for lemma in values("lemmas"):
        if len(lemma) > MAX_WORD_LENGTH or "://" in lemma:
            raise CorpusError(f"{place}: {lemma[:40]!r} is a URL or too long, so it gets no sense.")
        if normalise(lemma)[1] or set(lemma) & set("%,;"):
            raise CorpusError(f"{place}: {lemma!r} cannot be a lemma. `|` parts several.")
    lemmas = list(dict.fromkeys(normalise(x)[0].replace(" ", "_") for x in values("lemmas")))
    return SenseEntry(place, lemmas, pos, row["gloss"], values("examples"), values("hypernym"))
