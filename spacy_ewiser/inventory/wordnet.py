"""WordNet 3.0 as an inventory, under its own lemmas or another language's."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..text.languages import ENGLISH
from ..text.words import Words
from .index import WORDNET, Index
from .lexicon import Lexicon
from .multilingual.lexicon import ForeignLexicon
from .multiwords import MultiwordFinder
from .protocol import INVENTORIES, Lemmas, Match


@INVENTORIES.register(WORDNET)
class WordNet:
    def __init__(self, index: Index, language: str = ENGLISH, lemmas: Lemmas | None = None) -> None:
        self.index = index if lemmas is None else index.with_lemmas(lemmas)
        self._lexicon = Lexicon(index) if lemmas is None else ForeignLexicon(self.index, language)
        self.is_complete = self._lexicon.is_complete

    @cached_property
    def _finder(self) -> MultiwordFinder:
        return MultiwordFinder(self._lexicon)

    def choices(self, form: str, lemma: str = "", lemma_is_given: bool = False) -> list[np.ndarray]:
        return self._lexicon.choices(form, lemma, lemma_is_given)

    def matches(self, words: Words) -> list[Match]:
        return self._finder.find(words)

    def candidates(self, entries: Sequence[int]) -> np.ndarray:
        return self._lexicon.candidates(entries)
