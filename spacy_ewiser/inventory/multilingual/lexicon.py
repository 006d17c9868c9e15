"""A lexicon of another language than English, with simplemma for its morphology."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import compress, filterfalse

import numpy as np

from .. import ids
from ..index import Index
from ..lexicon import Lexicon, spelling
from ..protocol import SENSE
from .paradigms import Paradigms
from .tab_files import spelt

_ELISION = re.compile(r"\w+'(\w.*)")  # "l'acqua", where a tokenizer left it whole
_LONGEST_ENDING = 2


class ForeignLexicon(Lexicon):
    parts = re.compile(r"[^_\-'/.]+|['/]")
    spelling = staticmethod(spelt)
    is_complete = False

    def __init__(self, index: Index, language: str) -> None:
        super().__init__(index)
        self.language = language
        self._bases: dict[str, list[list[str]]] = {}

    @cached_property
    def _has_lemmatiser(self) -> bool:
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

        return self._lemmatiser_language in SUPPORTED_LANGUAGES

    @property
    def _lemmatiser_language(self) -> str:
        return "hbs" if self.language in ("hr", "sr") else self.language

    def _lemma(self, form: str) -> str:
        from simplemma import lemmatize

        return lemmatize(form, self._lemmatiser_language, low_memory=True).lower()

    def _is_listed(self, form: str) -> bool:
        from simplemma import is_known

        return is_known(form, self._lemmatiser_language, low_memory=True)

    @cached_property
    def _paradigms(self) -> list[Paradigms]:
        def is_form_of(form: str, lemma: str) -> bool:
            return self._is_listed(form) and self._lemma(form) == lemma

        lemmas, own = self.index.entry_lemmas, self.index.entry_pos
        by_pos = (compress(lemmas, (own == pos).tolist()) for pos in range(len(ids.POS)))
        # An infinitive that is also a noun shows nothing of how nouns inflect.
        mixed = {lemma for lemma, count in Counter(lemmas).items() if count > 1}
        return [Paradigms(part, mixed, is_form_of) for part in by_pos]

    def bases(self, form: str, pos: int) -> list[str]:
        if form not in self._bases:
            self._bases = {form: self._find_bases(form)}
        return self._bases[form][pos]

    def _find_bases(self, form: str) -> list[list[str]]:
        """By part of speech. The lemmatiser knows none, so its lemmas go to each."""
        word = elided[1] if (elided := _ELISION.fullmatch(form)) else form
        found, regular = [word], [list[str]()] * len(ids.POS)
        if self._has_lemmatiser and any(map(str.isalpha, word)):
            lemma = self._lemma(word)
            found += [lemma, self._lemma(word.capitalize())]  # as a German noun is written
            # It gives one lemma a form: "cuentas" is "contar", and so hides the noun "cuenta".
            stems = (word[:-cut] for cut in range(1, _LONGEST_ENDING + 1) if lemma != word)
            found += [s for s in stems if len(s) > 2 and self._is_like(s, word, lemma)]
            if self._is_listed(word):
                regular = [list(paradigms.lemmas_of(word)) for paradigms in self._paradigms]
        return [[base for base in dict.fromkeys(found + more) if base != form] for more in regular]

    def _is_like(self, stem: str, word: str, lemma: str) -> bool:
        return not word.startswith(lemma) and self._lemma(stem) in (lemma, stem)

    @cached_property
    def _accented(self) -> dict[str, list[str]]:
        """Several lemmas may differ in their accents alone."""
        by_letters: dict[str, list[str]] = {}
        for lemma in dict.fromkeys(filterfalse(str.isascii, self.index.entry_lemmas)):
            by_letters.setdefault(_bare(lemma), []).append(lemma)
        return by_letters

    def _choices(
        self, form: str, lemma: str = "", lemma_is_given: bool = False
    ) -> list[np.ndarray]:
        by_pos = super()._choices(form, lemma, lemma_is_given)
        guesses = self._guesses(spelt(form))
        while not any(map(len, by_pos)) and (lemmas := next(guesses, None)):
            found = zip(*map(super()._choices, lemmas), strict=True)
            by_pos = [self._once_each(np.concatenate(rows)) for rows in found]
        return by_pos

    def _once_each(self, rows: np.ndarray) -> np.ndarray:
        _, firsts = np.unique(self.index.sense_synsets[rows[:, SENSE]], return_index=True)
        return rows[np.sort(firsts)]

    def _guesses(self, form: str) -> Iterator[list[str]]:
        """For an unknown word. It may have lost its accents, as capitals often do. Or it has
        several endings, of which the lemmatiser took off one.
        """
        bases = self.bases(form, ids.NOUN)
        yield from filter(None, map(self._accented.get, (form, *bases)))
        yield from ([base] for base in bases)


def _bare(word: str) -> str:
    return spelling(word.casefold())
