"""A hint: text that says what a passage is about, and gets no senses itself."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..heads.heads import SENSES, Heads
from ..text.words import Words
from ..util.ragged import Ragged
from .rows import whole_context

# Chosen on benchmarks/data/hints-dev.tsv and held-out SemCor: benchmarks/hints.py.
_TOPIC_WEIGHT, _SENSE_WEIGHT = 2.0, 30.0
_STEEPNESS, _MOST_POWER = 1.5, 7
POS_EVIDENCE = 0.6  # how much of what it adds to a word's senses counts for their part of speech


@dataclass(frozen=True)
class Hint:
    topic: Tensor  # the sense head's query for an unknown word among the hint's words
    senses: Tensor  # the direction of the senses that the hint's own words have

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

    def logits(self, outputs: Tensor, confidence: np.ndarray, support: np.ndarray) -> np.ndarray:
        """For candidates with these rows of `(A + I)O`, whose units are so sure without it, and
        have so much weight of words around them.

        It counts in full for a lone word, and hardly at all for one that a few others make clear.
        """
        topic = torch.linalg.vecdot(outputs, self.topic)
        senses = torch.linalg.vecdot(normalize(outputs), self.senses)
        strength = (1 - confidence) ** np.minimum(support + _STEEPNESS * support**2, _MOST_POWER)
        return strength * (_TOPIC_WEIGHT * topic + _SENSE_WEIGHT * senses).cpu().numpy()
