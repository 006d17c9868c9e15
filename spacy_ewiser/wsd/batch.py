"""Passages laid end to end, so that each head reads all of them in one step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..text.words import Words
from ..util.ragged import starts_of


class EncodedPassage(NamedTuple):
    words: Words
    vectors: np.ndarray
    is_given: bool = False  # whether its tags and lemmas are binding


@dataclass(frozen=True)
class Batch:
    words: Words
    vectors: np.ndarray
    starts: np.ndarray  # of each passage, and then the number of words
    is_given: np.ndarray  # for each word

    @classmethod
    def of(cls, passages: Sequence[EncodedPassage]) -> Batch:
        texts, tables, given = zip(*passages, strict=True)
        lengths = list(map(len, texts))
        vectors = tables[0] if len(tables) == 1 else np.concatenate(tables)
        return cls(Words.joined(texts), vectors, starts_of(lengths), np.repeat(given, lengths))
