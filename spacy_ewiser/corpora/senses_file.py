"""A table of users' own senses: lemmas, part of speech, gloss, examples and hypernym."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .. import ids
from ..errors import CorpusError
from ..files import read_text

_REQUIRED, _OPTIONAL = ("lemmas", "pos", "gloss"), ("examples", "hypernym")
_SYNONYMS = {"lemma": "lemmas", "definition": "gloss", "example": "examples"}
_SYNONYMS |= {"hypernyms": "hypernym", "part of speech": "pos"}
_POS_NAMES = ("n noun", "v verb", "a s adj adjective", "r adv adverb")
_POS = {name: pos for pos, names in zip(ids.POS, _POS_NAMES, strict=True) for name in names.split()}


class SenseEntry(NamedTuple):
    place: str  # the file and the line
    lemmas: list[str]  # with `_` for a space
    pos: str
    gloss: str
    examples: list[str]
    hypernyms: list[str]  # as they were written


def read_senses(path: Path) -> list[SenseEntry]:
    """The header is the first line that names the required columns, and it shows the separator."""
    text = read_text(path)
    for number, line in enumerate(lines := text.split("\n")):
        for separator in "\t,;":
            header = [_column(cell.strip(' "')) for cell in line.split(separator)]
            if set(_REQUIRED) <= set(header):
                rows = _rows("\n".join(lines[number + 1 :]), separator, path, number + 2)
                return _entries(header, rows, f"{path}, line {number + 1}")
    raise CorpusError(f"{path} has no header with the columns {', '.join(_REQUIRED)}.")


def _column(cell: str) -> str:
    name = " ".join(cell.lower().replace("_", " ").split())
    return _SYNONYMS.get(name, name)


def _rows(text: str, separator: str, path: Path, first: int) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=True)
    place = f"{path}, line {first}"
    try:
        for cells in reader:
            yield place, [" ".join(cell.split()) for cell in cells]
            place = f"{path}, line {first + reader.line_num}"
    except csv.Error as error:
        raise CorpusError(
            f"{place}: {error}. A cell that starts with a quotation mark must end with one."
        ) from None


def _entries(
    header: list[str], rows: Iterator[tuple[str, list[str]]], header_place: str
) -> list[SenseEntry]:
    for name in (*_REQUIRED, *_OPTIONAL):
        if header.count(name) > 1:
            raise CorpusError(f"{header_place}: the column {name} is there twice.")
    entries = []
    for place, cells in rows:
        if any(cells[len(header) :]):
            raise CorpusError(f"{place}: more cells than the header has. Quote a cell's separator.")
        if any(cells) and list(map(_column, cells)) != header:
            entries.append(_entry(place, dict(zip(header, cells, strict=False))))
    if not entries:
        raise CorpusError(f"{header_place}: there is no sense below the header.")
    return entries


def _entry(place: str, row: dict[str, str]) -> SenseEntry:
    def values(name: str) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, row.get(name, "").split("|")))))

    for name in _REQUIRED:
        if not values(name):
            raise CorpusError(f"{place}: `{name}` is empty.")
    pos = _POS.get(row["pos"].lower().rstrip("."))
    if pos is None:
        raise CorpusError(f"{place}: `pos` must be noun, verb, adj or adv, not {row['pos']!r}.")
    for lemma in values("lemmas"):
        if not (lemma.isprintable() and any(map(str.isalpha, lemma))) or set(lemma) & set("%,;"):
            raise CorpusError(f"{place}: {lemma!r} cannot be a lemma. `|` parts several.")
    lemmas = [lemma.replace(" ", "_") for lemma in values("lemmas")]
    return SenseEntry(place, lemmas, pos, row["gloss"], values("examples"), values("hypernym"))
