"""From units to their candidates' probabilities, in two passes. Use and calibration share this.

A candidate's probability is P(the unit, in that part of speech) × P(the sense | that).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch.nn.functional import normalize

from ..heads.heads import FIRST_LOGIT, SECOND_PASS_COLUMNS, Heads
from ..heads.rows import SenseRows
from ..util.ragged import Ragged
from .hints import POS_EVIDENCE, Hint
from .second_pass import FirstPass, evidence
from .units import Units


@dataclass(frozen=True)
class Passes:
    table: np.ndarray  # a row a candidate: its first logit, and the second pass's evidence
    options: Ragged  # the candidates that share a softmax
    shares: np.ndarray  # the probability that each such row has between them
    hinted: np.ndarray | float = 0.0  # what a hint adds to each candidate's logit

    @classmethod
    @torch.no_grad()
    def of(
        cls,
        heads: Heads,
        rows: SenseRows,
        units: Units,
        passage_starts: np.ndarray,
        sense_evidence: float = 0.0,
        hints: Sequence[Hint | None] = (),
    ) -> Passes:
        """`rows` are those of `units`. `passage_starts` count words, and end with their total."""
        candidates, options = rows.candidates, units.options
        outputs = heads.senses.outputs(candidates)
        table = np.zeros((len(candidates.data), SECOND_PASS_COLUMNS))
        table[:, FIRST_LOGIT] = logits = heads.calibrated_logits(rows, outputs).cpu().numpy()
        bounds = list(pairwise(np.searchsorted(units.places, passage_starts).tolist()))
        fits = options.logsumexp(logits)
        passes = cls(table, options, _leaning(units, sense_evidence * fits))
        hinted = np.zeros(len(table))
        if any(hints):
            confidence = candidates.max(passes.chances(logits))[candidates.owners]
            support = rows.contexts[candidates.owners, -1].astype(float)
            for hint, (first, end) in zip(hints, bounds, strict=True):
                if hint and end > first:
                    own = slice(*candidates.starts[[first, end]])
                    hinted[own] = hint.logits(outputs[own].clone(), confidence[own], support[own])
            gains = options.logsumexp(logits + hinted) - fits
            shares = _leaning(units, sense_evidence * fits + POS_EVIDENCE * gains)
            passes = cls(table, options, shares, hinted)
        if not heads.spec.second_pass:
            return passes
        chances, inputs = passes.chances(logits + hinted), heads.inputs(rows.vectors)
        directions = normalize(outputs, out=outputs)
        for first, end in bounds:
            part, starts = slice(first, end), candidates.starts[first : end + 1]
            own = slice(starts[0], starts[-1])
            found = Ragged(candidates.data[own], starts - starts[0]), directions[own], chances[own]
            first_pass = FirstPass(*found, inputs[part], units.places[part])
            table[own] += evidence(heads.senses.index, first_pass, heads.spec.mean_reach)
        return passes

    def logits(self, weights: np.ndarray) -> np.ndarray:
        # Not a matrix product, whose last bits depend on the number of rows.
        return (self.table * weights).sum(axis=1) + self.hinted

    def chances(self, logits: np.ndarray) -> np.ndarray:
        options = self.options
        within = np.exp(logits - options.logsumexp(logits)[options.owners])
        return (within * self.shares[options.owners]).clip(max=1)


def _leaning(units: Units, fits: np.ndarray) -> np.ndarray:
    """How well its senses fit is evidence for a part of speech, too."""
    by_unit = Ragged(fits, units.option_starts)
    owners, weights = by_unit.owners, units.weights
    leaning = weights * np.exp((fits - by_unit.max(fits)[owners]).clip(-50))
    return leaning * (np.bincount(owners, weights) / np.bincount(owners, leaning))[owners]
