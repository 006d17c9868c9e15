"""Which words and multiwords get a sense, and their candidates in each part of speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import expit

from ..heads.heads import Heads
from ..inventory import ids
from ..inventory.protocol import ONLY_LEMMA, SENSE, Inventory, Match
from ..inventory.written import WrittenLemmas
from ..util.ragged import Ragged, starts_of
from .batch import Batch
from .rows import match_rows
from .tagging import Tags
from .thresholds import Thresholds

Span = tuple[int, ...]  # a unit's words
Option = tuple[float, np.ndarray]  # the probability and the candidates of one part of speech


@dataclass(frozen=True)
class Units:
    spans: list[Span]
    options: Ragged  # the candidates, a row for each unit in each of its parts of speech
    option_starts: np.ndarray  # each unit's first row there, and then the total
    weights: np.ndarray  # the probability of each row

    @classmethod
    def of(cls, units: dict[Span, list[Option]]) -> Units:
        flat = [option for options in units.values() for option in options]
        rows, weights = Ragged.of([rows for _, rows in flat], 2), np.array([w for w, _ in flat])
        return cls(list(units), rows, starts_of(list(map(len, units.values()))), weights)

    @classmethod
    def joined(cls, *parts: Units) -> Units:
        """In the order of the text."""
        spans = [span for part in parts for span in part.spans]
        options = Ragged.concatenate([part.options for part in parts])
        starts = starts_of(np.concatenate([np.diff(part.option_starts) for part in parts]))
        whole = cls(spans, options, starts, np.concatenate([part.weights for part in parts]))
        return whole[np.argsort(whole.places)]

    def __getitem__(self, units: np.ndarray) -> Units:
        rows = Ragged(np.arange(len(self.options)), self.option_starts)[units]
        spans = list(map(self.spans.__getitem__, units.tolist()))
        return Units(spans, self.options[rows.data], rows.starts, self.weights[rows.data])

    @cached_property
    def places(self) -> np.ndarray:
        return np.array([span[0] for span in self.spans], dtype=int)

    @cached_property
    def candidates(self) -> Ragged:
        """A row a unit."""
        return Ragged(self.options.data, self.options.starts[self.option_starts])

    def left_out(self, count: int) -> np.ndarray:
        """For each of `count` words, whether it is in no unit."""
        is_free = np.ones(count, dtype=bool)
        is_free[[word for span in self.spans for word in span]] = False
        return is_free


class UnitFinder:
    def __init__(self, heads: Heads, inventory: Inventory, thresholds: Thresholds) -> None:
        self.heads, self.inventory, self.thresholds = heads, inventory, thresholds
        self.written = WrittenLemmas(inventory.index)

    def find(self, batch: Batch, tags: Tags, multiwords: bool) -> Units:
        known = {word for label in batch.labels for word in label.tokens}
        several = Units.of(self._multiwords(batch, tags, known) if multiwords else {})
        is_free = tags.wants_sense & several.left_out(len(batch.words))
        is_free[list(known)] = False
        units = Units.joined(several, self._single_words(batch, tags, np.flatnonzero(is_free)))
        if self.inventory.index.added:
            units = self._with_added(batch, units, known, multiwords)
        return Units.joined(units, self._labelled(batch)) if known else units

    def _labelled(self, batch: Batch) -> Units:
        """Each label is a unit with one candidate, so that it is evidence for the others."""
        index, units = self.inventory.index, {}
        for label in batch.labels:
            synset = index.synset_rows.get(label.synset_ids[0], -1)
            own = np.concatenate(self.inventory.choices(batch.words.text(label.tokens)))[:, SENSE]
            if not len(senses := own[index.sense_synsets[own] == synset]):
                senses = np.flatnonzero(index.sense_synsets == synset)  # under another lemma
            if len(senses):
                units[label.tokens] = [(1.0, np.array([(senses[0], ONLY_LEMMA)], dtype=np.int32))]
        return Units.of(units)

    def _single_words(self, batch: Batch, tags: Tags, places: np.ndarray) -> Units:
        forms, lemmas, choices = batch.words.forms, batch.words.lemmas, self.inventory.choices
        words = zip(places.tolist(), batch.is_given[places].tolist(), strict=True)
        by_pos = (choices(forms[w], lemmas[w] if lemmas else "", given) for w, given in words)
        every = Ragged.of([rows for tables in by_pos for rows in tables], 2)
        chances = tags.chances[places, : len(ids.POS)]
        is_open = (chances > self.thresholds.plausible) & (every.lengths.reshape(chances.shape) > 0)
        if self.inventory.is_complete:
            # A part of speech that it lacks for the word passes its share to the others.
            shares = (chances * is_open).sum(1).clip(min=1e-30)
            chances = chances * (tags.content[places] / shares)[:, None]
        counts = is_open.sum(1)
        spans: list[Span] = [(word,) for word in places[counts > 0].tolist()]
        options = every[np.flatnonzero(is_open)]
        return Units(spans, options, starts_of(counts[counts > 0]), chances[is_open])

    def _multiwords(self, batch: Batch, tags: Tags, known: set[int]) -> dict[Span, list[Option]]:
        found = self.inventory.matches(batch.words)
        matches = [m for m in found if _fits(m, tags.allowed) and known.isdisjoint(m.words)]
        if not matches:
            return {}
        rows = match_rows(self.inventory, batch.words, batch.vectors, matches)
        logits = self.heads.calibrated_logits(rows).cpu().numpy().astype(float)
        spans: dict[Span, list[Option]] = {}
        bounds = pairwise(rows.candidates.starts.tolist())
        for match, chance, (a, b) in zip(matches, expit(logits).tolist(), bounds, strict=True):
            if chance > self.thresholds.plausible:
                spans.setdefault(match.words, []).append((chance, rows.candidates.data[a:b]))
        totals = {span: sum(chance for chance, _ in options) for span, options in spans.items()}
        chosen, taken = {}, set[int]()
        for span in sorted(spans, key=lambda span: -totals[span]):
            if totals[span] >= self.thresholds.multiword and taken.isdisjoint(span):
                taken.update(span)
                chosen[span] = [(p / max(1.0, totals[span]), table) for p, table in spans[span]]
        return chosen

    def _with_added(self, batch: Batch, units: Units, known: set[int], multiwords: bool) -> Units:
        """With the added lemmas that the heads have passed over."""
        unit_at = {word: unit for unit, span in enumerate(units.spans) for word in span}
        added, is_kept = {}, np.ones(len(units.spans), dtype=bool)
        for bounds in pairwise(batch.starts.tolist()):
            for span, rows in self.written.find(batch.words, *bounds):
                rivals = [unit_at[word] for word in span if word in unit_at]
                is_allowed = multiwords or " " not in batch.words.text(span)
                if (
                    is_allowed
                    and known.isdisjoint(span)
                    and _may_replace(span, rows, units, rivals)
                ):
                    added[span], is_kept[rivals] = [(1.0, rows)], False
        return Units.joined(units[np.flatnonzero(is_kept)], Units.of(added))


def _may_replace(span: Span, rows: np.ndarray, units: Units, rivals: Sequence[int]) -> bool:
    """Only units inside a longer lemma give way, and only if they do not offer its senses."""
    offered = units.candidates[np.array(rivals, dtype=int)].data[:, SENSE]
    are_inside = len(span) > 1 and all(set(span).issuperset(units.spans[r]) for r in rivals)
    return not rivals or (are_inside and not np.isin(rows[:, SENSE], offered).any())


def _fits(match: Match, allowed: np.ndarray) -> bool:
    """A compound noun needs a noun, and a phrasal verb a verb. "in fact" has no adverb."""
    return match.pos not in (ids.NOUN, ids.VERB) or any(allowed[w, match.pos] for w in match.words)
