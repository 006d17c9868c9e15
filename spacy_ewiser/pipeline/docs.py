"""Between spaCy docs and the core's words and readings."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from spacy.attrs import LIKE_EMAIL, LIKE_URL, ORTH, SENT_START, SPACY
from spacy.tokens import Doc, Token
from spacy.training import Example

from ..text.words import Words, select_words
from ..wsd.reading import Reading
from . import records

_PENN = {"NNP": "PROPN", "NN": "NOUN", "VB": "AUX", "JJ": "ADJ", "RB": "ADV", "CD": "NUM"}


class Selection(NamedTuple):
    words: Words
    positions: list[int]  # each word's token
    left_out: dict[int, str]


def on_tokens(readings: Iterable[Reading], positions: Sequence[int]) -> list[Reading]:
    """Readings of words, renumbered by the words' tokens."""
    token = positions.__getitem__
    return [Reading(tuple(map(token, reading[0])), *reading[1:]) for reading in readings]


def on_words(readings: Iterable[Reading], positions: Sequence[int]) -> list[Reading]:
    """Readings of tokens, renumbered by word. Tokens that are not in `positions` drop out."""
    word_at = {token: word for word, token in enumerate(positions)}
    moved = (
        reading._replace(tokens=tuple(word_at[t] for t in reading.tokens if t in word_at))
        for reading in readings
    )
    return [reading for reading in moved if reading.tokens]


def reference_labels(example: Example) -> list[Reading]:
    """The reference's labels, on the tokens of the predicted doc."""
    aligned = example.alignment.y2x
    return [
        label._replace(tokens=tuple(sorted({int(x) for y in label.tokens for x in aligned[y]})))
        for label in records.read_all(example.reference)
    ]


def select(doc: Doc) -> Selection:
    table: Any = doc.to_array([ORTH, SPACY, SENT_START, LIKE_URL, LIKE_EMAIL]).reshape(-1, 5)
    strings = doc.vocab.strings
    texts = [strings[orth] for orth in table[:, 0].tolist()]
    addresses = set((table[:, 3] + table[:, 4]).nonzero()[0].tolist())
    spaces, starts = table[:, 1].astype(bool).tolist(), (table[:, 2] == 1).nonzero()[0].tolist()
    words, positions, left_out = select_words(texts, spaces, addresses, set(starts))
    if doc.has_annotation("POS") or doc.has_annotation("TAG"):
        words.tags = [_universal_tag(doc[i]) for i in positions]
    if doc.has_annotation("LEMMA"):
        words.lemmas = [doc[i].lemma_ for i in positions]
    return Selection(words, positions, left_out)


def _universal_tag(token: Token) -> str:
    """Penn's verb tags do not tell auxiliaries apart, so they read as AUX: a verb, or no sense."""
    tag = token.tag_
    return token.pos_ or _PENN.get(tag[:3]) or _PENN.get(tag[:2]) or ("X" if tag else "")
