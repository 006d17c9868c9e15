"""What an inventory is, and how a model names one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..text.words import Words
from ..util.parts import Parts
from .index import Index

# A table of candidates has a row for each, with these columns.
SENSE, LEMMA_KIND = range(2)
# How a candidate's lemma relates to the word. The head learns a prior for each kind.
ONLY_LEMMA, FORM_ITSELF, FIRST_BASE, OTHER_BASE = LEMMA_KINDS = range(4)

Lemmas = list[tuple[str, str]]  # a lemma as the index spells it, and a synset's id


class Match(NamedTuple):
    """Words that could be a multiword."""

    words: tuple[int, ...]  # hyphens included
    entries: tuple[int, ...]  # of one part of speech
    pos: int
    inflected: bool

    @property
    def gap(self) -> int:
        return self.words[-1] - self.words[0] + 1 - len(self.words)


class Inventory(Protocol):
    index: Index  # the synsets, their graph, and each lemma's senses
    is_complete: bool  # so that a word which it lacks as a verb, say, is hardly a verb

    def choices(self, form: str, lemma: str = "", lemma_is_given: bool = False) -> list[np.ndarray]:
        """A word's table of candidates in each part of speech."""

    def matches(self, words: Words) -> list[Match]:
        """In order of their first word. They may overlap, but stay within a sentence."""

    def candidates(self, entries: Sequence[int]) -> np.ndarray:
        """The table of a match's entries."""


# Made from a model's index, the text's language, and any lemmas that the model has for it.
INVENTORIES: Parts[Callable[[Index, str, Lemmas | None], Inventory]] = Parts("inventory")
