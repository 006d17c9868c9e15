"""Evidence for a second pass, from the senses that the first pass chose for the other units."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from ..heads.heads import KIN, MEAN, REPEATS, SECOND_PASS_COLUMNS
from ..inventory.index import Index
from ..inventory.protocol import SENSE
from ..util.ragged import Ragged

_KIN_REACH = 250  # words
_KIN_HALF_WEIGHT = 10  # words away
_KIN_FLOOR = 0.05
_BLOCK = 256  # candidates at a time, which bounds the memory


class FirstPass(NamedTuple):
    """Of one passage."""

    candidates: Ragged  # a row a unit
    directions: Tensor  # each candidate's row of `(A + I)O`, at unit length
    chances: np.ndarray  # of each candidate
    inputs: Tensor  # each unit's standardised vector
    places: np.ndarray  # each unit's first word, ascending


def evidence(index: Index, first: FirstPass, mean_reach: int = 0) -> np.ndarray:
    """For each candidate that has a rival, these columns:

    - `KIN`: the log of a sum of cubed cosines with the expected senses of other lemmas, in which
      one close sense beats many far ones;
    - `REPEATS`: how far its lemma's other uses chose it, those in like contexts counting most;
    - `MEAN`, for a stored model with a `mean_reach`: its mean cosine with the senses within that.
    """
    candidates, directions, chances, _, places = first
    owners, senses = candidates.owners, candidates.data[:, SENSE]
    table = np.zeros((len(owners), SECOND_PASS_COLUMNS))
    contested = np.flatnonzero(candidates.lengths[owners] > 1)
    if len(places) < 2 or not len(contested):
        return table
    lemmas = index.sense_entries[senses[candidates.argmax(chances)]]
    everything, starts = (_on(directions, a) for a in (np.arange(len(owners)), candidates.starts))
    shares = directions.new_tensor(chances)
    expected = embedding_bag(
        everything, directions, starts[:-1], mode="sum", per_sample_weights=shares
    )
    widest = max(mean_reach, _KIN_REACH)
    for start in range(0, len(contested), _BLOCK):
        block = contested[start : start + _BLOCK]
        low, high = owners[block[[0, -1]]].tolist()
        units, rows = slice(low, high + 1), _on(directions, owners[block] - low)
        near = slice(*np.searchsorted(places, [places[low] - widest, places[high] + widest + 1]))
        distances = np.abs(places[units, None] - places[near])
        cosines = directions.index_select(0, _on(directions, block)) @ expected[near].T
        if mean_reach:
            # The unit itself counts as zero, so that one neighbour weighs less than many.
            is_near = distances <= mean_reach
            even = is_near / is_near.sum(1, keepdims=True) * (distances > 0)
            table[block, MEAN] = (cosines * cosines.new_tensor(even)[rows]).sum(1).cpu().numpy()
        is_kin = (lemmas[units, None] != lemmas[near]) & (distances <= _KIN_REACH)
        fading = cosines.new_tensor(is_kin / (1 + distances / _KIN_HALF_WEIGHT))
        kin = cosines.relu_().pow_(3).mul_(fading.index_select(0, rows)).sum(1)
        table[block, KIN] = np.log1p(kin.cpu().numpy() / _KIN_FLOOR)
    if len(set(lemmas.tolist())) < len(lemmas):
        table[contested, REPEATS] = _repeats(index.sense_synsets[senses], first, lemmas)[contested]
    return table


def _repeats(synsets: np.ndarray, first: FirstPass, lemmas: np.ndarray) -> np.ndarray:
    owners, same = first.candidates.owners, lemmas[:, None] == lemmas
    np.fill_diagonal(same, False)
    repeated = np.flatnonzero(same.any(axis=1))
    units, others = same[np.ix_(repeated, repeated)].nonzero()
    directions = normalize(first.inputs[_on(first.inputs, repeated)])
    cosines = (directions @ directions.T).cpu().numpy()[units, others].clip(min=0)
    likeness = csr_array((cosines**2, (repeated[units], repeated[others])), same.shape)
    columns = np.unique(synsets, return_inverse=True)[1]
    votes = likeness @ csr_array((first.chances, (owners, columns)))
    return votes[owners, columns] / (likeness.sum(axis=1)[owners] + 0.5)


def _on(like: Tensor, indices: np.ndarray) -> Tensor:
    return torch.as_tensor(indices, device=like.device)
