"""A hint: text that says what a passage is about, and gets no senses itself."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..heads.heads import SENSES, Heads
from ..text.words import Words
from ..util.ragged import Ragged
from .rows import whole_context

# Chosen on benchmarks/data/hints-dev.tsv and held-out SemCor: benchmarks/hints.py.
TOPIC_WEIGHT, SENSE_WEIGHT = 2.0, 30.0
DOUBT_POWER, _ENOUGH_WORDS = 0.8, 6


@dataclass(frozen=True)
class Hint:
    topic: Tensor  # the sense head's query for an unknown word among the hint's words
    senses: Tensor  # the direction of the senses that the hint's own words have
    others: int = 0  # how many more words a unit's passage has

    @classmethod
    def of(
        cls,
        heads: Heads,
        words: Words,
        vectors: np.ndarray,
        candidates: Ragged,
        chances: np.ndarray,
    ) -> Hint:
        """From the hint's text and its scores."""
        context = whole_context(words, vectors)
        told, untold = heads.queries(
            heads.mean.expand(2, -1), np.concatenate([context, 0 * context])
        )
        directions = normalize(heads.senses.outputs(candidates))
        senses = (directions * directions.new_tensor(chances[:, None])).sum(0)
        return cls((told - untold) / heads.temperatures[SENSES], normalize(senses, dim=0))

    def for_passage(self, words: Words) -> Hint:
        return replace(self, others=max(0, words.reasons.count(None) - 1))

    def logits(self, outputs: Tensor, confidence: np.ndarray) -> np.ndarray:
        """For candidates with these rows of `(A + I)O`, whose units are so sure without it.

        It counts in full for a lone word, and hardly at all for one that a few others make clear.
        """
        topic = torch.linalg.vecdot(outputs, self.topic)
        senses = torch.linalg.vecdot(normalize(outputs), self.senses)
        strength = (1 - confidence) ** (DOUBT_POWER * min(self.others, _ENOUGH_WORDS))
        return strength * (TOPIC_WEIGHT * topic + SENSE_WEIGHT * senses).cpu().numpy()
