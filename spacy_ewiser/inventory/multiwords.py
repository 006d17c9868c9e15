"""Find every place where some words could be one of WordNet's multiwords."""

from collections.abc import Iterator
from functools import lru_cache

from ..text import no_sense
from ..text.words import Words
from . import ids
from .index import Index
from .lexicon import Lexicon
from .protocol import SENSE, Match

MAX_GAP = 5  # words between a verb and its particle
_ANY_POS = (1 << len(ids.POS)) - 1


def can_be_particle(index: Index, word: str) -> bool:
    """Whether it is an adverb too, as "up" is, and not just a preposition, as "at" is."""
    return index.entry(word, ids.ADV) is not None


class MultiwordFinder:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._entries: dict[str, list[tuple[int, int]]] = {}
        self._prefixes: set[str] = set()
        self._particles: dict[str, set[str]] = {}  # by verb
        self._variants = lru_cache(maxsize=50_000)(self._find_variants)
        index = lexicon.index
        entries = zip(index.entry_lemmas, index.entry_pos.tolist(), strict=True)
        for entry, (lemma, pos) in enumerate(entries):
            if lemma.isalnum() or " " not in (key := self._key(lemma)):
                continue
            self._entries.setdefault(key, []).append((entry, pos))
            start, _, last = key.rpartition(" ")
            if pos == ids.VERB and " " not in start and can_be_particle(index, last):
                self._particles.setdefault(start, set()).add(last)
            while start and start not in self._prefixes:
                self._prefixes.add(start)
                start = start.rpartition(" ")[0]

    def _key(self, lemma: str) -> str:
        return " ".join(self.lexicon.parts.findall(lemma))

    def find(self, words: Words) -> list[Match]:
        """All matches, which may overlap, in order of their first word."""
        variants = [self._variants(form) for form in words.forms]
        matches: list[Match] = []
        for first, end in words.sentences():
            for start in range(first, end - 1):
                paths = [v for v in variants[start] if v[0] in self._prefixes]
                found = list(self._adjacent(words, variants, paths, start, end)) if paths else []
                if paths:
                    found += self._split(words, variants, paths, start, end)
                if words.forms[start + 1] == "-" and start + 2 < end and not found:
                    found += self._closed(words, start)
                matches += found
        return matches

    def _find_variants(self, form: str) -> list[tuple[str, int, bool]]:
        """(key, the parts of speech that allow it as bits, whether it is a base form)."""
        form = self.lexicon.spelling(form)
        masks = {form: _ANY_POS}
        for pos in range(len(ids.POS)):
            for base in self.lexicon.bases(form, pos):
                masks[base] = masks.get(base, 0) | 1 << pos
        return [
            (key, mask, base != form) for base, mask in masks.items() if (key := self._key(base))
        ]

    def _adjacent(
        self,
        words: Words,
        variants: list[list[tuple[str, int, bool]]],
        paths: list[tuple[str, int, bool]],
        start: int,
        end: int,
    ) -> Iterator[Match]:
        for last in range(start + 1, end):
            if _is_hyphen(words, last):
                continue
            paths = [
                (f"{key} {part}", mask & part_mask, inflected or part_inflected)
                for key, mask, inflected in paths
                for part, part_mask, part_inflected in variants[last]
                if mask & part_mask
            ]
            yield from self._matches(tuple(range(start, last + 1)), paths)
            paths = [path for path in paths if path[0] in self._prefixes]
            if not paths:
                return

    def _split(
        self,
        words: Words,
        variants: list[list[tuple[str, int, bool]]],
        paths: list[tuple[str, int, bool]],
        start: int,
        end: int,
    ) -> Iterator[Match]:
        verbs = [path for path in paths if path[1] >> ids.VERB & 1 and path[0] in self._particles]
        for last in range(start + 2, min(end, start + MAX_GAP + 2) if verbs else 0):
            if words.reasons[last - 1] == no_sense.PUNCTUATION and not _is_hyphen(words, last - 1):
                return
            particle = variants[last][0][0] if variants[last] else ""
            joined = [
                (f"{verb} {particle}", 1 << ids.VERB, inflected)
                for verb, _, inflected in verbs
                if particle in self._particles[verb]
            ]
            if joined and not _is_hyphen(words, last - 1):
                yield from self._matches((start, last), joined)

    def _closed(self, words: Words, start: int) -> Iterator[Match]:
        """A hyphenated word that WordNet writes solid: "co-operate"."""
        if _is_hyphen(words, start + 1) and not (words.reasons[start] or words.reasons[start + 2]):
            choices = self.lexicon.choices(words.forms[start] + words.forms[start + 2])
            for pos, rows in enumerate(choices):
                if len(rows):
                    entries = dict.fromkeys(
                        self.lexicon.index.sense_entries[rows[:, SENSE]].tolist()
                    )
                    yield Match((start, start + 1, start + 2), tuple(entries), pos, False)

    def _matches(self, words: tuple[int, ...], paths: list[tuple[str, int, bool]]) -> list[Match]:
        by_pos: dict[int, Match] = {}
        for key, mask, inflected in paths:
            for entry, pos in self._entries.get(key, ()):
                if mask >> pos & 1:
                    match = by_pos.get(pos, Match(words, (), pos, inflected))
                    by_pos[pos] = match._replace(entries=(*match.entries, entry))
        return list(by_pos.values())


def _is_hyphen(words: Words, i: int) -> bool:
    """A hyphen, as opposed to a dash. A space after it may be a line break."""
    return words.forms[i] == "-" and not words.spaces[i - 1]
