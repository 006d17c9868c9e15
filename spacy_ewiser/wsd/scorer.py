"""From passages and their vectors to readings: the one path for use, evaluation and explaining.

It keeps no state between calls, so any number of threads may share it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

from ..heads.heads import FIRST_LOGIT, SENSES, Heads
from ..heads.transfer import for_language
from ..inventory import ids
from ..inventory.protocol import SENSE, Inventory
from ..text import no_sense
from ..util.ragged import Ragged, in_batches
from ..util.torch_state import own_state
from .batch import Batch, EncodedPassage
from .hints import Hint
from .passes import Passes
from .reading import Reading
from .rows import unit_rows
from .settings import Settings
from .tagging import Tags
from .thresholds import Thresholds
from .units import Span, UnitFinder

_BATCH_WORDS = 500  # enough to pay for a read of the weights, and few enough to stay in the cache


@dataclass(frozen=True)
class Scores:
    spans: list[Span]  # of the units
    candidates: Ragged  # a row a unit, best first
    probabilities: np.ndarray  # of each candidate
    topic: np.ndarray  # what the second pass and any hint added to each candidate's logit
    reasons: dict[int, str]  # of each word that is in no unit


class Scorer:
    def __init__(self, heads: Heads, inventory: Inventory, thresholds: Thresholds) -> None:
        self.inventory, self.index, self.thresholds = inventory, inventory.index, thresholds
        self.heads = heads if self.index is heads.senses.index else for_language(heads, self.index)
        self._units = UnitFinder(self.heads, inventory, thresholds)

    def read(
        self, passages: Iterable[EncodedPassage], settings: Settings
    ) -> Iterator[list[Reading]]:
        """For each passage, readings that cover each of its words once."""
        for some in in_batches(passages, lambda passage: len(passage.words), _BATCH_WORDS):
            batch = Batch.of(some)
            yield from self.readings(batch, self.score(batch, settings), settings)

    def hint(self, text: EncodedPassage) -> Hint:
        scores = self.score(Batch.of([text]), Settings())
        with own_state(), torch.inference_mode():
            found = scores.candidates, scores.probabilities
            return Hint.of(self.heads, text.words, text.vectors, *found)

    def score(self, batch: Batch, settings: Settings) -> Scores:
        with own_state(), torch.inference_mode():
            return self._score(batch, Tags.of(self.heads, batch, self.thresholds), settings)

    def _score(self, batch: Batch, tags: Tags, settings: Settings) -> Scores:
        heads, units = self.heads, self._units.find(batch, tags, settings.multiwords)
        spans, candidates = units.spans, units.candidates
        rows = unit_rows(
            batch.words, batch.vectors, spans, candidates, settings.prior, batch.starts
        )
        passes = Passes.of(
            heads, rows, units, batch.starts, self.thresholds.sense_evidence, batch.hints
        )
        weights = heads.topic_weights.cpu().numpy()
        logits = passes.logits(weights)
        # As floats of 32 bits, which is all that they have.
        probabilities = passes.chances(logits).astype(np.float32)
        added = logits / weights[FIRST_LOGIT] - passes.table[:, FIRST_LOGIT]
        order = np.lexsort((-probabilities, candidates.owners))
        return Scores(
            spans,
            Ragged(candidates.data[order], candidates.starts),
            probabilities[order],
            added[order] * heads.temperatures[SENSES].item(),
            tags.reasons(batch, np.flatnonzero(units.left_out(len(batch.words))), True),
        )

    def readings(self, batch: Batch, scores: Scores, settings: Settings) -> list[list[Reading]]:
        """By passage, with words counted from its start."""
        index, senses = self.index, scores.candidates.data[:, SENSE]
        synset_ids = tuple(map(index.synset_ids.__getitem__, index.sense_synsets[senses].tolist()))
        chances, starts = tuple(scores.probabilities.tolist()), scores.candidates.starts.tolist()
        wanted = {ids.POS[ids.UNIVERSAL_POS.index(tag)] for tag in settings.pos}
        by_word = Ragged(batch.is_given, batch.starts).owners
        passage_of = by_word.tolist()
        place_of = (np.arange(len(by_word)) - batch.starts[by_word]).tolist()
        found: list[list[Reading]] = [[] for _ in batch.starts[1:]]
        for word, why in scores.reasons.items():
            found[passage_of[word]].append(Reading((place_of[word],), (), (), None, why))
        keys = map(index.sense_keys.__getitem__, senses[starts[:-1]].tolist())
        for span, key, start, end in zip(scores.spans, keys, starts, starts[1:], strict=False):
            words = tuple(map(place_of.__getitem__, span))
            if synset_ids[start][-1] in wanted:
                reason = no_sense.BELOW_THRESHOLD if chances[start] < settings.threshold else None
                ranked = synset_ids[start:end], chances[start:end]
                reading = Reading(words, *ranked, key or None, reason)
            else:
                reading = Reading(words, reason=no_sense.POS_EXCLUDED)
            found[passage_of[span[0]]].append(reading)
        return found
