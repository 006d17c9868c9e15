"""Fit the few numbers that need held-out text: temperatures, and the second pass's weights."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy.optimize import minimize, minimize_scalar
from torch import Tensor
from torch.nn import functional

from ..heads.heads import Heads
from ..heads.lmms.networks import CentroidHead, SparseHead
from ..heads.rows import RIGHT, MatchRows, Rows, SenseRows, TagRows
from ..heads.senses import candidate_loss, padded
from ..heads.topic import FEATURES, topic_features
from ..util.ragged import Ragged

_PASSAGE_ROWS = 800  # about as many as a passage has at run time
_SHRINKAGE = 1e-4  # towards no second pass


@torch.no_grad()
def calibrate(heads: Heads, rows: Rows) -> tuple[float, float]:
    """Set the temperature of the head that `rows` are for. Returns its loss and its accuracy."""
    device = heads.mean.device
    loss: Callable[[Tensor], Tensor]
    bounds = 0.25, 4
    if isinstance(rows, SenseRows):
        slot, logits = 0, _sense_logits(heads, rows)
        right = _is_right(logits, rows.candidates)
        loss = partial(candidate_loss, candidates=rows.candidates)
        if isinstance(heads.senses, CentroidHead | SparseHead):  # no training has scaled these
            bounds = 1e-4, 4
    elif isinstance(rows, TagRows):
        slot, logits = 1, heads.tagger(heads.inputs(rows.vectors))
        right = logits.argmax(1).cpu().numpy() == rows.tags
        loss = partial(functional.cross_entropy, target=torch.tensor(rows.tags).to(device))
    else:
        assert isinstance(rows, MatchRows)
        slot, logits = 2, heads.match_logits(rows)
        right = (logits > 0).cpu().numpy() == rows.truth
        truth = torch.tensor(rows.truth).to(device)
        loss = partial(functional.binary_cross_entropy_with_logits, target=truth)
    found = minimize_scalar(lambda t: loss(logits / np.exp(t)).item(), bounds=np.log(bounds))
    heads.temperatures[slot] = np.exp(found.x)
    return found.fun, float(right.mean())


def fit_topic_weights(heads: Heads, rows: SenseRows) -> tuple[float, float]:
    """`rows` are in the order of their text. Returns the second pass's loss and accuracy."""
    table = _second_pass_table(heads, rows)
    start = heads.topic_weights.clone()

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights = table.new_tensor(values).requires_grad_()
        penalty = _SHRINKAGE * (weights - start).square().sum()
        loss = candidate_loss(table @ weights, rows.candidates) + penalty
        return loss.item(), torch.autograd.grad(loss, weights)[0].cpu().numpy().astype(float)

    bounds = [(0.25, 4.0), *[(0.0, np.inf)] * FEATURES]
    found = minimize(objective, start.tolist(), jac=True, bounds=bounds)
    heads.topic_weights[:] = start.new_tensor(found.x)
    return found.fun, sense_accuracy(heads, rows)


def sense_accuracy(heads: Heads, rows: SenseRows) -> float:
    """After both passes, in which the labelled words are the only ones with a sense."""
    logits = _second_pass_table(heads, rows) @ heads.topic_weights
    return float(_is_right(logits, rows.candidates).mean())


def _second_pass_table(heads: Heads, rows: SenseRows) -> Tensor:
    passages = np.array_split(np.arange(len(rows)), -(-len(rows) // _PASSAGE_ROWS))
    return torch.cat([_second_pass_inputs(heads, rows[passage]) for passage in passages])


@torch.no_grad()
def _second_pass_inputs(heads: Heads, rows: SenseRows) -> Tensor:
    logits, candidates = _sense_logits(heads, rows) / heads.temperatures[0], rows.candidates
    chances = (logits - padded(logits, candidates).logsumexp(1)[candidates.owners]).exp()
    places = rows.tokens.cumsum() - rows.tokens
    first_pass = heads.senses.outputs(candidates), chances, heads.inputs(rows.vectors), places
    features = topic_features(heads.senses.index, candidates, *first_pass, heads.spec.topic_reach)
    return torch.column_stack([logits, features])


def _sense_logits(heads: Heads, rows: SenseRows) -> Tensor:
    senses, candidates = heads.senses, rows.candidates
    logits = senses.logits(heads.queries(rows.vectors, rows.contexts), candidates)
    return logits + senses.prior(candidates) * logits.new_tensor(rows.prior[candidates.owners])


def _is_right(logits: Tensor, candidates: Ragged) -> np.ndarray:
    best = candidates.starts[:-1] + padded(logits, candidates).argmax(1).cpu().numpy()
    return candidates.data[best, RIGHT]
