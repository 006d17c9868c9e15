"""Fit one head to its rows, and then its temperature to held-out rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from ..files import replacing
from ..heads.heads import Heads
from ..heads.rows import RIGHT, MatchRows, Rows, SenseRows, TagRows
from ..heads.senses import candidate_loss, padded
from .vectors import has_fast_bfloat16

_WARM_UP = 0.03  # of the steps


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    rate: float
    prior_rate: float  # a bias that few rows touch needs larger steps than a weight
    dropout: float
    weight_decay: float


def train_head(
    heads: Heads, head: nn.Module, rows: Rows, schedule: Schedule, checkpoint: Path
) -> None:
    """AdamW, with a rate that falls linearly to zero. It resumes from the last whole epoch."""
    trained = {name: p for name, p in head.named_parameters() if p.requires_grad}
    priors = [p for name, p in trained.items() if name.endswith("_prior")]
    weights = [p for name, p in trained.items() if not name.endswith("_prior")]
    groups = [
        {"params": weights, "weight_decay": schedule.weight_decay},
        {"params": priors, "lr": schedule.prior_rate, "weight_decay": 0.0, "eps": 1e-4},
    ]
    optimiser = torch.optim.AdamW(groups, lr=schedule.rate, fused=True)
    batches = math.ceil(len(rows) / schedule.batch_size)
    steps = schedule.epochs * batches
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    device = heads.mean.device.type
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        head.load_state_dict(state["head"], strict=False)
        optimiser.load_state_dict(state["optimiser"])
        rates.load_state_dict(state["rates"])
        torch.set_rng_state(state["random"])
    done = rates.last_epoch  # torch's name for the step
    with tqdm(
        total=steps, initial=done, desc=checkpoint.stem, unit=" steps", mininterval=2
    ) as progress:
        for _ in range(done // batches, schedule.epochs):
            for batch in np.array_split(torch.randperm(len(rows)).numpy(), batches):
                with torch.autocast(device, torch.bfloat16, enabled=has_fast_bfloat16(device)):
                    loss = heads.loss(rows[batch], schedule.dropout)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                rates.step()
                progress.set_postfix(loss=loss.item(), refresh=False)
                progress.update()
            state = {
                "head": trained,
                "optimiser": optimiser.state_dict(),
                "rates": rates.state_dict(),
            }
            with replacing(checkpoint) as scratch:
                torch.save(state | {"random": torch.get_rng_state()}, scratch)


@torch.no_grad()
def calibrate(heads: Heads, rows: Rows) -> tuple[float, float]:
    """Set the temperature of the head that `rows` are for. Returns its loss and its accuracy."""
    device = heads.mean.device
    loss: Callable[[Tensor], Tensor]
    if isinstance(rows, SenseRows):
        slot, senses, candidates = 0, heads.senses, rows.candidates
        logits = senses.logits(heads.queries(rows.vectors, rows.contexts), candidates)
        logits += senses.prior(candidates) * torch.tensor(rows.prior[candidates.owners]).to(device)
        best = candidates.starts[:-1] + padded(logits, candidates).argmax(1).cpu().numpy()
        right = candidates.data[best, RIGHT]
        loss = partial(candidate_loss, candidates=candidates)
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
    found = minimize_scalar(lambda t: loss(logits / t).item(), bounds=(0.25, 4), method="bounded")
    heads.temperatures[slot] = found.x
    return found.fun, float(right.mean())
