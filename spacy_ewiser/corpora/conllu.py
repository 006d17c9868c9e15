"""CoNLL-U, kept as its own lines so that writing it back changes nothing but MISC."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

COLUMNS = 10
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(COLUMNS)
_ID = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")


@dataclass
class Sentence:
    comments: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)

    @property
    def words(self) -> list[list[str]]:
        """The rows that are neither ranges nor empty nodes."""
        return [row for row in self.rows if row[ID].isdigit()]

    @property
    def spaces(self) -> list[bool]:
        """For each word. A range such as "don't" has none inside, and says what follows it."""
        spaces, range_end, space_after_range = [], 0, True
        for row in self.rows:
            is_spaced = "SpaceAfter=No" not in row[MISC].split("|")
            if "-" in row[ID]:
                range_end, space_after_range = int(row[ID].partition("-")[2]), is_spaced
            elif row[ID].isdigit():
                to_go = range_end - int(row[ID])
                spaces.append(is_spaced and (to_go < 0 or (to_go == 0 and space_after_range)))
        return spaces

    @property
    def starts_document(self) -> bool:
        return any(re.match(r"#\s*newdoc\b", line) for line in self.comments)

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in (*self.comments, *map("\t".join, self.rows), ""))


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
