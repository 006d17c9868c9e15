"""Fit the few numbers that need held-out text: temperatures, and the second pass's weights."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy.optimize import minimize, minimize_scalar
from torch import Tensor
from torch.nn import functional

from ..heads.heads import FIRST_LOGIT, HEAD_OF, SECOND_PASS_COLUMNS, Heads
from ..heads.lmms.networks import CentroidHead, SparseHead
from ..heads.rows import RIGHT, MatchRows, Rows, SenseRows, TagRows
from ..heads.senses import candidate_loss
from ..util.ragged import Ragged
from ..wsd.passes import Passes
from ..wsd.units import Units

_PASSAGE_ROWS = 800  # about as many as a passage has at run time
_SHRINKAGE = 1e-4  # towards no second pass


@torch.no_grad()
def calibrate(heads: Heads, rows: Rows) -> tuple[float, float]:
    """Set the temperature of the head that `rows` are for. Returns its loss and its accuracy."""
    logits, bounds = heads.logits(rows), (0.25, 4)
    loss: Callable[[Tensor], Tensor]
    if isinstance(rows, SenseRows):
        right = _is_right(logits.cpu().numpy(), rows.candidates)
        loss = partial(candidate_loss, candidates=rows.candidates)
        if isinstance(heads.senses, CentroidHead | SparseHead):  # no training has scaled these
            bounds = 1e-4, 4
    elif isinstance(rows, TagRows):
        right = logits.argmax(1).cpu().numpy() == rows.tags
        loss = partial(functional.cross_entropy, target=torch.tensor(rows.tags).to(logits.device))
    else:
        assert isinstance(rows, MatchRows)
        right = (logits > 0).cpu().numpy() == rows.truth
        truth = logits.new_tensor(rows.truth)
        loss = partial(functional.binary_cross_entropy_with_logits, target=truth)
    found = minimize_scalar(lambda t: loss(logits / np.exp(t)).item(), bounds=np.log(bounds))
    heads.temperatures[HEAD_OF[type(rows)]] = np.exp(found.x)
    return found.fun, float(right.mean())


def fit_second_pass(heads: Heads, rows: SenseRows) -> tuple[float, float]:
    """`rows` are in the order of their text. Returns the loss and the accuracy after it."""
    passes, candidates = _passes(heads, rows), rows.candidates
    start = heads.topic_weights.cpu().numpy().astype(float)

    def objective(weights: np.ndarray) -> float:
        chances = passes.chances(passes.logits(weights)) * candidates.data[:, RIGHT]
        loss = -np.log(np.bincount(candidates.owners, chances).clip(min=1e-300)).mean()
        return loss + _SHRINKAGE * np.square(weights - start).sum()

    bounds = [(0.0, np.inf)] * SECOND_PASS_COLUMNS
    bounds[FIRST_LOGIT] = 0.25, 4.0
    found = minimize(objective, start, bounds=bounds)
    heads.topic_weights[:] = heads.topic_weights.new_tensor(found.x)
    return found.fun, float(_is_right(passes.logits(found.x), candidates).mean())


def sense_accuracy(heads: Heads, rows: SenseRows) -> float:
    logits = _passes(heads, rows).logits(heads.topic_weights.cpu().numpy())
    return float(_is_right(logits, rows.candidates).mean())


def _passes(heads: Heads, rows: SenseRows) -> Passes:
    """As in use, but the labelled words are the only units, each in its label's part of speech."""
    tables = []
    for numbers in np.array_split(np.arange(len(rows)), -(-len(rows) // _PASSAGE_ROWS)):
        part = rows[numbers]
        spans: list = [(place,) for place in part.tokens.cumsum() - part.tokens]
        units = Units(spans, part.candidates, np.arange(len(part) + 1), np.ones(len(part)))
        tables.append(Passes.of(heads, part, units, np.array([0, part.tokens.sum() + 1])).table)
    return Passes(np.concatenate(tables), rows.candidates, np.ones(len(rows)))


def _is_right(logits: np.ndarray, candidates: Ragged) -> np.ndarray:
    return candidates.data[candidates.argmax(logits), RIGHT]
