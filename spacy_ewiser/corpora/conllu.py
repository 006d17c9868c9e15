"""CoNLL-U, kept as its own lines so that writing it back changes nothing but MISC."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..inventory.ids import UNIVERSAL_POS

COLUMNS = 10
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(COLUMNS)
_ID = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")


class Written(NamedTuple):
    """A token as the sentence has it, and the word that it stands for."""

    text: str
    is_spaced: bool
    row: list[str]


@dataclass
class Sentence:
    comments: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)

    @property
    def words(self) -> list[list[str]]:
        """The rows that are neither ranges nor empty nodes."""
        return [row for row in self.rows if row[ID].isdigit()]

    @property
    def written(self) -> list[Written]:
        """A range such as "don't" has no space inside, and says what follows it."""
        ranges = {row[ID].partition("-")[0]: row for row in self.rows if "-" in row[ID]}
        words, tokens, place = self.words, [], 0
        while place < len(words):
            whole = ranges.get(words[place][ID], words[place])
            first, _, last = whole[ID].partition("-")
            members = words[place : place + max(1, int(last or first) - int(first) + 1)]
            is_spaced = all("SpaceAfter=No" not in r[MISC].split("|") for r in (whole, members[-1]))
            *inner, final = _shares(whole[FORM], members)
            tokens += [Written(text, False, row) for text, row in inner]
            tokens.append(Written(final[0], is_spaced, final[1]))
            place += len(members)
        return tokens

    @property
    def starts_document(self) -> bool:
        return any(re.match(r"#\s*newdoc\b", line) for line in self.comments)

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in (*self.comments, *map("\t".join, self.rows), ""))


def _shares(text: str, members: list[list[str]]) -> list[tuple[str, list[str]]]:
    """Words that do not spell their token, as "in" and "dem" do not spell "im", cannot each have
    their own characters. Then its content words share it, or its longest word takes it.
    """
    if "".join(row[FORM] for row in members) == text:
        return [(row[FORM], row) for row in members]
    rows = [row for row in members if row[UPOS] in (*UNIVERSAL_POS, "PROPN")][: len(text)]
    rows = rows or [max(members, key=lambda row: len(row[FORM]))]
    cuts = [len(text) * part // len(rows) for part in range(len(rows) + 1)]
    return [(text[a:b], row) for a, b, row in zip(cuts, cuts[1:], rows, strict=False)]


class BrokenRow(ValueError):
    def __init__(self, place: int, line: str) -> None:
        super().__init__(
            "expected a word's id and 9 more columns with tabs between them and `_` for an empty "
            f"one, not {line[:60]!r}."
        )
        self.place = place  # among the sentence's lines


def parse_sentence(lines: Iterable[str]) -> Sentence:
    sentence = Sentence()
    for place, line in enumerate(lines):
        if line.lstrip().startswith("#"):
            sentence.comments.append(line.lstrip())
        elif line.strip():
            row = line.strip().split("\t")
            if len(row) != COLUMNS or not _ID.fullmatch(row[ID]) or not all(row):
                raise BrokenRow(place, line)
            sentence.rows.append(row)
    return sentence
