"""CoNLL-U's sentences, docs made from them, and senses in their MISC column.

A sentence keeps its own lines, so that writing it back changes nothing but MISC.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy.parts_of_speech import IDS
from spacy.tokens import Doc, Token
from spacy.vocab import Vocab

from ..inventory.ids import UNIVERSAL_POS
from ..pipeline import extensions
from ..pipeline.docs import select
from ..text.escapes import visible

COLUMNS = 10
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(COLUMNS)
_ID = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")
_OUR_FIELDS = ("Synset=", "SynsetId=", "SenseKey=", "SenseProb=", "SenseWords=")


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


def to_doc(vocab: Vocab, sentences: Sequence[Sentence]) -> Doc:
    by_sentence = [sentence.written for sentence in sentences]
    tokens = [token for part in by_sentence for token in part]

    def column(number: int) -> list[str]:
        return ["" if token.row[number] == "_" else token.row[number] for token in tokens]

    return Doc(
        vocab,
        words=[token.text for token in tokens],
        spaces=[token.is_spaced for token in tokens],
        # A contraction is looked up by its word.
        lemmas=[
            lemma or (token.row[FORM] if token.row[FORM] != token.text else "")
            for token, lemma in zip(tokens, column(LEMMA), strict=True)
        ],
        pos=[tag if tag in IDS else "" for tag in column(UPOS)],
        tags=column(XPOS),
        sent_starts=[i == 0 for part in by_sentence for i in range(len(part))],
    )


def write(
    doc: Doc, sentences: Sequence[Sentence] | None = None, opening: Sequence[str] = ()
) -> str:
    """If the doc was read from `sentences`, they come back with only their senses changed.
    Otherwise its first sentence has the comments in `opening`.
    """
    tokens = list(doc)
    if sentences is None:
        tokens = [token for token in doc if not token.is_space]
        sentences = list(_sentences(doc, opening))
    for row in (row for sentence in sentences for row in sentence.words):
        kept = (field for field in row[MISC].split("|") if not field.startswith(_OUR_FIELDS))
        row[MISC] = "|".join(kept) or "_"
    rows = (token.row for sentence in sentences for token in sentence.written)
    by_token = {token.i: row for token, row in zip(tokens, rows, strict=True)}
    for token in tokens:
        row = by_token[token.i]
        fields = [f for f in row[MISC].split("|") if f != "_"]
        if synset := extensions.synset(token):
            chance = f"{extensions.sense_prob(token):.4f}"
            values = [synset.name(), synset.id, extensions.sense_key(token), chance]
            if len(together := extensions.sense_tokens(token) or ()) > 1:
                values.append(",".join(by_token[other.i][ID] for other in together))
            pairs = zip(_OUR_FIELDS, values, strict=False)
            fields += [f"{name}{value}" for name, value in pairs if value]
        row[MISC] = "|".join(fields) or "_"
    return "".join(map(str, sentences))


def _sentences(doc: Doc, opening: Sequence[str]) -> Iterator[Sentence]:
    words, positions, _ = select(doc)
    starts = [0, *(positions[end] for end in words.sentence_ends[:-1])]
    for start, end in zip(starts, [*starts[1:], len(doc)], strict=True):
        tokens = [token for token in doc[start:end] if not token.is_space]
        if tokens:
            numbers = {token.i: number for number, token in enumerate(tokens, start=1)}
            text = f"# text = {visible(' '.join(doc[start:end].text.split()))}"
            parsed = bool(tokens[0].dep_)
            yield Sentence([*opening, text], [_row(token, numbers, parsed) for token in tokens])
            opening = []


def _row(token: Token, numbers: dict[int, int], parsed: bool) -> list[str]:
    is_last = token.i + 1 == len(token.doc)
    spaced = token.whitespace_ or is_last or token.nbor().is_space
    head, relation = "", ""
    if parsed:
        is_root = token.head == token or token.head.i not in numbers
        head, relation = ("0", "root") if is_root else (str(numbers[token.head.i]), token.dep_)
    cells = (token.text, token.lemma_, token.pos_, token.tag_, str(token.morph), head, relation, "")
    misc = "_" if spaced else "SpaceAfter=No"
    return [str(numbers[token.i]), *(visible(cell) or "_" for cell in cells), misc]
