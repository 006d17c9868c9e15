"""From a word as it is written to its plausible lemmas and their senses."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from . import ids
from .index import Index
from .protocol import FIRST_BASE, FORM_ITSELF, ONLY_LEMMA, OTHER_BASE

_SUFFIXES = {
    ids.NOUN: "s: ses:s ves:f xes:x zes:z ches:ch shes:sh men:man ies:y",
    ids.VERB: "s: ies:y es:e es: ed:e ed: ing:e ing:",
    ids.ADJ: "er: est: er:e est:e",
    ids.ADV: "",
}
_RULES = {pos: [rule.split(":") for rule in rules.split()] for pos, rules in _SUFFIXES.items()}
_ENDINGS = {pos: tuple(end for end, _ in rules) for pos, rules in _RULES.items()}
_NO_CANDIDATES = np.zeros((0, 2), dtype=np.int32)
# WordNet's list of irregular forms leaves out the contractions.
_CONTRACTIONS = {
    ("'s", ids.VERB): ["be", "have"],
    ("'m", ids.VERB): ["be"],
    ("'re", ids.VERB): ["be"],
    ("'ve", ids.VERB): ["have"],
    ("'d", ids.VERB): ["have"],
    ("n't", ids.ADV): ["not"],
}


class Lexicon:
    """WordNet's morphology over an index, with every answer cached."""

    is_complete = True
    # Text and WordNet disagree on spaces and hyphens, and tokenizers split off 's and slashes.
    parts = re.compile(r"'?[^_\-'/.]+|['/]")

    def __init__(self, index: Index) -> None:
        self.index = index
        self._irregular = index.inflections | _CONTRACTIONS
        self.choices = lru_cache(maxsize=50_000)(self._choices)

    @staticmethod
    def spelling(word: str) -> str:
        return spelling(word)

    def bases(self, form: str, pos: int) -> list[str]:
        """What a lower-case form could be an inflection of, whether or not WordNet has it."""
        # The list maps a form to itself to say that no rule applies: "gas" is not "ga" + s.
        if listed := self._irregular.get((form, pos)):
            return [base for base in listed if base != form]
        if not form.endswith(_ENDINGS[pos]):
            return []
        if pos == ids.NOUN and (form.endswith("ss") or len(form) <= 2):
            return []
        return [form[: -len(end)] + base for end, base in _RULES[pos] if form.endswith(end)]

    def find(self, lemma: str, pos: int) -> int | None:
        """The entry of a lemma, however it is cased, accented or joined."""
        lemma = self.spelling(lemma)
        if lemma.isalpha():
            return self.index.entry(lemma, pos)
        variants = (lemma, lemma.replace("-", "_"), lemma.replace("_", "-"), lemma.replace("-", ""))
        entries = (self.index.entry(variant, pos) for variant in dict.fromkeys(variants))
        return next((entry for entry in entries if entry is not None), None)

    def candidates(self, entries: Sequence[int], form: str = "") -> np.ndarray:
        """The (sense, lemma kind) rows of some entries, with each synset once."""
        rows: dict[int, tuple[int, int]] = {}
        base_kind = FIRST_BASE
        for entry in entries:
            if len(entries) == 1:
                kind = ONLY_LEMMA
            elif self.index.entry_lemmas[entry] == form:
                kind = FORM_ITSELF
            else:
                kind, base_kind = base_kind, OTHER_BASE
            for sense in self.index.senses(entry):
                rows.setdefault(self.index.sense_synsets[sense], (sense, kind))
        return np.array(list(rows.values()), dtype=np.int32).reshape(-1, 2)

    def _choices(
        self, form: str, lemma: str = "", lemma_is_given: bool = False
    ) -> list[np.ndarray]:
        """A word's candidates in each part of speech.

        A given lemma is the only one, if WordNet has it. A predicted one joins the others.
        """
        if not form[-2:].isascii():  # spaCy leaves a full stop on a decomposed accent
            form = form.removesuffix(".")
        form = self.spelling(form)
        by_pos = []
        for pos in range(len(ids.POS)):
            supplied = self.find(lemma, pos) if lemma else None
            found = [supplied]
            if supplied is None or not lemma_is_given:
                found = [self.find(base, pos) for base in (form, *self.bases(form, pos))] + found
            entries = [entry for entry in dict.fromkeys(found) if entry is not None]
            by_pos.append(self.candidates(entries, form) if entries else _NO_CANDIDATES)
        return by_pos


def spelling(word: str) -> str:
    """As WordNet's index writes it: lower case, no accents, `_` for a space."""
    word = word.lower().replace(" ", "_")
    if word.isascii():
        return word
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
