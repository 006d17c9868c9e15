"""Join several views of each synset, and reduce them to the width of the output layer."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import normalize


def join_views(views: Sequence[np.ndarray], weights: Sequence[float], width: int) -> np.ndarray:
    """Unit-length embeddings, by truncated SVD of the centred and normalised views."""
    parts = []
    for view, weight in zip(views, weights, strict=True):
        table = torch.tensor(view, dtype=torch.float32)
        parts.append(weight * normalize(table - table.mean(0)))
    joined = torch.cat(parts, dim=1)
    _, directions = torch.linalg.eigh((joined.T @ joined).double())
    basis = directions.flip(1)[:, :width].float()
    return normalize(joined @ basis).numpy()
