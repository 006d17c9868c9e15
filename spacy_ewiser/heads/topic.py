"""A second pass: lean to the senses that are like those chosen nearby."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize


def topic_agreement(
    outputs: Tensor, chances: Tensor, owners: np.ndarray, places: np.ndarray, reach: int
) -> Tensor:
    """Each candidate's mean cosine with the expected sense of every other unit within `reach`.

    `outputs`, `chances` and `owners` (its unit) have a row for each candidate. `places` is each
    unit's position, in ascending order.
    """
    first = np.searchsorted(places, places - reach)
    end = np.searchsorted(places, places + reach, side="right")
    units, first_at, end_at = (
        torch.as_tensor(i, device=outputs.device) for i in (owners, first, end)
    )
    directions = normalize(outputs)
    expected = outputs.new_zeros(len(places), outputs.shape[1])
    expected.index_add_(0, units, directions * chances[:, None])
    running = torch.cat([expected.new_zeros(1, outputs.shape[1]), expected.cumsum(0)])
    # The unit itself counts as zero, so that one neighbour weighs less than many.
    topics = (running[end_at] - running[first_at] - expected) / (end_at - first_at)[:, None]
    return torch.linalg.vecdot(directions, topics[units])
