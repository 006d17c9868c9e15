"""Fit one head to its rows."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm import tqdm

from ..heads.heads import Heads
from ..heads.rows import Rows, SenseRows
from ..heads.senses import SenseHead
from ..util.files import replacing
from ..util.ragged import Ragged, starts_of
from .calibration import calibrate
from .recipe import Schedule
from .row_adam import RowAdam
from .vectors import has_fast_bfloat16

_WARM_UP = 0.03  # of the steps
_PARTS = {
    "output.vectors": "embeddings",
    "output.edge_weights": "edges",
    "sense_bias": "biases",
}


def _part(parameter: str) -> str:
    return _PARTS.get(parameter, "prior" if parameter.endswith("_prior") else "network")


@contextmanager
def _training(head: nn.Module, parts: Sequence[str]) -> Iterator[dict[str, list[nn.Parameter]]]:
    """The weights of `parts`, which alone get gradients meanwhile."""
    before = {weights: weights.requires_grad for weights in head.parameters()}
    with ExitStack() as modes:
        if isinstance(head, SenseHead) and "embeddings" in parts:
            modes.enter_context(head.output.thawed())
        trained = defaultdict(list)
        for name, weights in head.named_parameters():
            if weights.requires_grad_(_part(name) in parts).requires_grad:
                trained[_part(name)].append(weights)
        if isinstance(head, SenseHead) and {"embeddings", "edges"}.isdisjoint(parts):
            modes.enter_context(head.output.folded())
        try:
            yield trained
        finally:
            for weights, was_trained in before.items():
                weights.requires_grad_(was_trained).grad = None


def _optimisers(trained: dict[str, list[nn.Parameter]], schedule: Schedule) -> list[Optimizer]:
    biases = trained["prior"] + trained["biases"]
    groups: list[dict[str, Any]] = [
        {"params": trained["network"], "weight_decay": schedule.weight_decay},
        {"params": trained["edges"]},
        {"params": biases, "lr": schedule.prior_rate, "eps": 1e-4},
    ]
    dense = torch.optim.AdamW(groups, lr=schedule.rate, weight_decay=0.0, fused=True)
    return [dense, *(RowAdam(o, schedule.rate) for o in trained["embeddings"])]


def _runs(rows: Rows, schedule: Schedule) -> tuple[Ragged, int]:
    """The runs of rows that stay together, and how many batches they make."""
    numbers = np.arange(len(rows))
    if not (schedule.chunk_tokens and isinstance(rows, SenseRows)):
        return Ragged(numbers, np.arange(len(rows) + 1)), math.ceil(len(rows) / schedule.batch_size)
    _, lengths = np.unique(rows.tokens.cumsum() // schedule.chunk_tokens, return_counts=True)
    batches = math.ceil(rows.tokens.sum() / schedule.batch_size)
    return Ragged(numbers, starts_of(lengths)), min(batches, len(lengths))


def train_head(
    heads: Heads,
    head: nn.Module,
    rows: Rows,
    schedule: Schedule,
    checkpoint: Path | None = None,
    held_out: Rows | None = None,
) -> None:
    """Adam. With a `checkpoint`, it resumes from the last whole epoch."""
    runs, batches = _runs(rows, schedule)
    steps, device = schedule.epochs * batches, heads.mean.device.type

    def rate(step: int) -> float:
        return min((step + 1) / (_WARM_UP * steps), 1 - step / steps, 1) if schedule.decay else 1

    with _training(head, schedule.parts) as trained:
        optimisers = _optimisers(trained, schedule)
        rates = [torch.optim.lr_scheduler.LambdaLR(optimiser, rate) for optimiser in optimisers]
        stateful: list[Any] = [head, *optimisers, *rates]
        best: tuple[float, dict[str, Tensor]] = (-1.0, {})
        if checkpoint and checkpoint.exists():
            states, best, random = torch.load(checkpoint, map_location="cpu", weights_only=True)
            for item, state in zip(stateful, states, strict=True):
                item.load_state_dict(state)
            torch.set_rng_state(random)
        done = rates[0].last_epoch  # torch's name for the step
        title = checkpoint.stem.partition("-")[0] if checkpoint else "training"
        with tqdm(total=steps, initial=done, desc=title, unit=" steps", mininterval=2) as progress:
            for _ in range(done // batches, schedule.epochs):
                for batch in np.array_split(torch.randperm(len(runs)).numpy(), batches):
                    with torch.autocast(device, torch.bfloat16, enabled=has_fast_bfloat16(device)):
                        loss = heads.loss(rows[runs[batch].data], schedule.dropout)
                    head.zero_grad()
                    loss.backward()
                    for item in stateful[1:]:
                        item.step()
                    progress.set_postfix(loss=loss.item(), refresh=False)
                    progress.update()
                if schedule.keep_best and held_out:
                    accuracy = calibrate(heads, held_out)[1]
                    best = (accuracy, deepcopy(head.state_dict())) if accuracy > best[0] else best
                if checkpoint:
                    states = [item.state_dict() for item in stateful]
                    with replacing(checkpoint) as scratch:
                        torch.save((states, best, torch.get_rng_state()), scratch)
        if best[1]:
            head.load_state_dict(best[1])
