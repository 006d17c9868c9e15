"""Find added lemmas by their characters.

A tokenizer cuts "C#" and "5G" apart, and the tagger takes "iPhone" and "COVID-19" for names.
"""

from collections.abc import Iterator

import numpy as np

from ..text.words import Words, normalise
from . import ids
from .index import Index
from .lexicon import spelling
from .protocol import ONLY_LEMMA

_SHORTEST_PLURAL = 4  # "As" is no plural


class WrittenLemmas:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._exact: dict[str, list[int]] = {}
        self._any_case: dict[str, list[int]] = {}
        for sense in index.added.values():
            for name in sense.lemma_names:
                self._add(name, sense.id)
        texts = map(str.lower, self._exact | self._any_case)
        self._starts = {text[:end] for text in texts for end in range(1, len(text) + 1)}

    def _add(self, name: str, synset_id: str) -> None:
        index, text = self._index, normalise(name)[0]
        entries = (index.entry(spelling(name), pos) for pos in range(len(ids.POS)))
        senses = [sense for entry in entries if entry is not None for sense in index.senses(entry)]
        synsets = [index.synset_ids[index.sense_synsets[sense]] for sense in senses]
        own = [sense for sense, synset in zip(senses, synsets, strict=True) if synset == synset_id]
        # A word that WordNet has too, or a verb with its particle, is for the heads to judge.
        is_new = set(synsets) <= index.added.keys() and (" " not in text or synset_id[-1] == "n")
        if not text.replace(" ", "").isalpha() or (is_new and text.islower()):
            self._any_case.setdefault(text.lower(), []).extend(own)
        elif not text.islower():
            self._exact.setdefault(text, []).extend(own)

    def find(
        self, words: Words, start: int, stop: int
    ) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
        """The longest at each place, and none that overlap: its words, and its candidates."""
        while self._starts and start < stop:
            text, end, senses = "", start + 1, []
            for last in range(start, stop):
                text += words.forms[last]
                if words.forms[last] != "." and (found := self._senses(text)):
                    end, senses = last + 1, found
                text += " " * words.spaces[last]
                if text.lower() not in self._starts:
                    break
            if senses:
                rows = np.array([(sense, ONLY_LEMMA) for sense in senses], dtype=np.int32)
                yield tuple(range(start, end)), rows
            start = end

    def _senses(self, text: str) -> list[int]:
        stems = [text, bare := text.removesuffix(".")]  # a tokenizer leaves "5G." whole
        stems += [bare.removesuffix("s")] * (len(bare) >= _SHORTEST_PLURAL)
        found = (self._exact.get(stem) or self._any_case.get(stem.lower()) for stem in stems)
        return next(filter(None, found), [])
