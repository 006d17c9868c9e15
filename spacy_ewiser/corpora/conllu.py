"""CoNLL-U, kept as its own lines so that writing it back changes nothing but MISC."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..errors import CorpusError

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
        joined: set[str] = set()
        for row in self.rows:
            first, _, last = row[ID].partition("-")
            if last:
                joined.update(str(i) for i in range(int(first), min(int(last), len(self.rows))))
            if "SpaceAfter=No" in row[MISC].split("|"):
                joined.add(last or first)
        return [row[ID] not in joined for row in self.words]

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in (*self.comments, *map("\t".join, self.rows), ""))


def read_documents(text: str, source: str) -> Iterator[list[Sentence]]:
    """`# newdoc` starts a document."""
    document: list[Sentence] = []
    for sentence in _sentences(text, source):
        if document and any(re.match(r"#\s*newdoc\b", line) for line in sentence.comments):
            yield document
            document = []
        document.append(sentence)
    if document:
        yield document


def _sentences(text: str, source: str) -> Iterator[Sentence]:
    sentence = Sentence()
    for number, line in enumerate([*text.split("\n"), ""], start=1):
        if line.startswith("#"):
            sentence.comments.append(line)
        elif line.strip():
            row = line.strip().split("\t")
            if len(row) != COLUMNS or not _ID.fullmatch(row[ID]) or not all(row):
                raise CorpusError(
                    f"{source}, line {number}: expected a word's id and 9 more columns with tabs "
                    f"between them and `_` for an empty one, not {line[:60]!r}."
                )
            sentence.rows.append(row)
        elif sentence.rows:
            yield sentence
            sentence = Sentence()
    if sentence.comments:
        yield sentence
