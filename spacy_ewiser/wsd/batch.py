"""Passages laid end to end, so that each head reads all of them in one step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..text.words import Words
from ..util.ragged import starts_of
from .hints import Hint
from .reading import Reading


class EncodedPassage(NamedTuple):
    words: Words
    vectors: np.ndarray
    is_given: bool = False  # whether its tags and lemmas are binding
    labels: Sequence[Reading] = ()  # senses that are known already
    hint: Hint | None = None


@dataclass(frozen=True)
class Batch:
    words: Words
    vectors: np.ndarray
    starts: np.ndarray  # of each passage, and then the number of words
    is_given: np.ndarray  # for each word
    labels: list[Reading]
    hints: Sequence[Hint | None]  # for each passage

    @classmethod
    def of(cls, passages: Sequence[EncodedPassage]) -> Batch:
        texts, tables, given, labels, hints = zip(*passages, strict=True)
        lengths = list(map(len, texts))
        vectors = tables[0] if len(tables) == 1 else np.concatenate(tables)
        starts = starts_of(lengths)
        moved = [
            label._replace(tokens=tuple(start + word for word in label.tokens))
            for start, own in zip(starts.tolist(), labels, strict=False)
            for label in own
        ]
        return cls(Words.joined(texts), vectors, starts, np.repeat(given, lengths), moved, hints)
