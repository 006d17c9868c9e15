"""Regular inflections that a lemmatiser hides.

It gives one lemma a form, so Italian "porta" is the noun and never "portare". But it takes "parla"
to "parlare", and likewise for most verbs in -are, so that change of ending is regular.
"""

from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Iterator

_SHORTEST_STEM, _LONGEST_ENDING = 3, 3
_SAMPLE, _GLANCE = 20, 5  # lemmas: to judge an ending by, and to give it up after


class Paradigms:
    """Of the lemmas of one part of speech. No ending is judged by the `atypical` ones."""

    def __init__(
        self,
        lemmas: Iterable[str],
        atypical: Container[str],
        is_form_of: Callable[[str, str], bool],
    ) -> None:
        self._lemmas = sorted(filter(str.isalpha, lemmas))
        self._backwards = sorted(lemma[::-1] for lemma in self._lemmas if lemma not in atypical)
        self._is_form_of = is_form_of
        self._verdicts: dict[tuple[str, str], bool] = {}

    def lemmas_of(self, form: str) -> Iterator[str]:
        """Those that share the most with the form come first."""
        for cut in range(len(form), max(len(form) - _LONGEST_ENDING, _SHORTEST_STEM - 1), -1):
            for place in _starting_with(self._lemmas, form[:cut]):
                lemma = self._lemmas[place]
                if len(lemma) - cut > _LONGEST_ENDING:
                    continue
                if lemma[cut : cut + 1] == form[cut : cut + 1]:  # a longer stem has had its turn
                    continue
                start = cut - (cut in (len(form), len(lemma)))  # so that neither ending is empty
                if self._is_regular(lemma[start:], form[start:]):
                    yield lemma

    def _is_regular(self, base: str, inflected: str) -> bool:
        if (base, inflected) not in self._verdicts:
            self._verdicts[base, inflected] = self._holds_for_most(base, inflected)
        return self._verdicts[base, inflected]

    def _holds_for_most(self, base: str, inflected: str) -> bool:
        places = _starting_with(self._backwards, base[::-1])
        if len(places) < _SAMPLE:
            return False
        hits = 0
        for tried in range(_SAMPLE):
            if tried == _GLANCE and not hits:
                break
            # In strides that cover the list, so that the glance is not at one corner of it.
            lemma = self._backwards[places[tried * 7 % _SAMPLE * len(places) // _SAMPLE]][::-1]
            hits += self._is_form_of(lemma.removesuffix(base) + inflected, lemma)
        return 2 * hits >= _SAMPLE


def _starting_with(words: list[str], start: str) -> range:
    return range(bisect_left(words, start), bisect_left(words, start + "\U0010ffff"))
