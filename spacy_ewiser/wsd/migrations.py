"""Bring a stored model up to today's format, a step at a time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..heads.heads import MEAN
from ..inventory.index import WORDNET, Index


def migrate(manifest: dict[str, Any], weights: dict[str, Tensor], index: Index) -> None:
    """Format 3 only added an optional file."""
    if manifest["format"] < 4:
        fixed = {"plausible": 0.01, "content": 0.2, "name": 0.5, "multiword": 0.55}
        manifest["thresholds"] = fixed | {"sense_evidence": 0.3, "tag_hint": 1, "open_prior": 2}
        if manifest["format"] < 2:
            _from_1(manifest, weights, index)
        _from_3(manifest, weights)


def _from_1(manifest: dict[str, Any], weights: dict[str, Tensor], index: Index) -> None:
    """It has no column scales, and its second pass has only the mean."""
    weights["senses.output.column_scales"] = torch.ones(weights["senses.output.vectors"].shape[1])
    weights["topic_weights"] = torch.tensor([1.0, manifest["heads"].pop("topic_weight", 0), 0, 0])
    manifest["sentence_encoder"] = None
    if (by_rank := weights.pop("senses.rank_prior", None)) is not None:
        # Its first form has a bias for each place in WordNet's order, and no counts or context.
        entries = index.sense_entries
        ranks = (np.arange(len(entries)) - index.entry_starts[entries]).clip(0, len(by_rank.T) - 1)
        manifest["heads"]["topic_reach"] = manifest["thresholds"]["sense_evidence"] = 0
        weights |= {
            "senses.sense_bias": by_rank[index.entry_pos[entries].astype(int), ranks],
            "senses.counts": torch.zeros(len(entries)),
            "senses.count_prior": torch.zeros(len(by_rank), 2),
            "senses.order_weight": torch.zeros(()),
            "senses.context.weight": torch.zeros_like(weights["senses.skip.weight"]),
        }


def _from_3(manifest: dict[str, Any], weights: dict[str, Tensor]) -> None:
    """Its inventory goes without saying, and its definitions were read with no lead."""
    heads, used = manifest["heads"], weights["topic_weights"] != 0
    reach = heads.pop("topic_reach")
    heads |= {
        "second_pass": bool(reach or used[MEAN:].any()),
        "mean_reach": reach * used[MEAN].item(),
    }
    manifest |= {"inventory": WORDNET, "definition_lead": ""}
