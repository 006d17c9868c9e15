"""Join several views of each synset, and reduce them to the width of the output layer."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import normalize


def join_views(
    views: Sequence[np.ndarray], weights: Sequence[float], width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Unit-length embeddings, and the truncated SVD's projection of the first view onto them."""
    parts = []
    for view, weight in zip(views, weights, strict=True):
        table = torch.tensor(view, dtype=torch.float32)
        parts.append(weight * normalize(table - table.mean(0)))
    joined = torch.cat(parts, dim=1)
    _, directions = torch.linalg.eigh((joined.T @ joined).double())
    basis = directions.flip(1)[:, :width].float()
    return normalize(joined @ basis).numpy(), basis[: views[0].shape[1]].numpy()
