"""Evidence for a second pass, from the senses that the first pass chose for the other words."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import normalize

from ..inventory.index import Index
from ..util.ragged import Ragged

FEATURES = 3
_KIN_REACH = 250  # words
_KIN_HALF_WEIGHT = 10  # words away
_KIN_FLOOR = 0.05
_BLOCK = 512  # candidates at a time, which bounds the memory


def topic_features(
    index: Index,
    candidates: Ragged,
    outputs: Tensor,
    chances: Tensor,
    inputs: Tensor,
    places: np.ndarray,
    reach: int,
) -> Tensor:
    """For each candidate:

    1. its mean cosine with the expected sense of every other unit within `reach`;
    2. its kin: the log of a sum of cubed cosines, in which one close sense beats many far ones;
    3. how far its lemma's other uses chose it, those in like contexts counting most.

    `outputs` and `chances` have a row for each candidate. `candidates`, `inputs` (the encoder's
    vectors) and `places` (in words, ascending) have one for each unit.
    """
    owners, senses, shares = candidates.owners, candidates.data[:, 0], chances.cpu().numpy()
    best = np.lexsort((-shares, owners))[candidates.starts[:-1]]
    lemmas = index.sense_entries[senses[best]]
    directions = normalize(outputs)
    expected = outputs.new_zeros(len(places), outputs.shape[1])
    expected.index_add_(0, _on(outputs, owners), directions * chances[:, None])
    features = outputs.new_zeros(len(owners), FEATURES)
    for start in range(0, len(owners), _BLOCK):
        block, own = slice(start, start + _BLOCK), owners[start : start + _BLOCK]
        units, rows = slice(own[0], own[-1] + 1), _on(outputs, own - own[0])
        widest = max(reach, _KIN_REACH)
        near = slice(
            *np.searchsorted(places, [places[own[0]] - widest, places[own[-1]] + widest + 1])
        )
        distances = np.abs(places[units, None] - places[near])
        # The unit itself counts as zero, so that one neighbour weighs less than many.
        even = (distances <= reach) / (distances <= reach).sum(1, keepdims=True) * (distances > 0)
        is_kin = (lemmas[units, None] != lemmas[near]) & (distances <= _KIN_REACH)
        fading = is_kin / (1 + distances / _KIN_HALF_WEIGHT)
        cosines = directions[block] @ expected[near].T
        features[block, 0] = torch.linalg.vecdot(cosines, outputs.new_tensor(even)[rows])
        kin = torch.linalg.vecdot(cosines.relu() ** 3, outputs.new_tensor(fading)[rows])
        features[block, 1] = (kin / _KIN_FLOOR).log1p()
    if len(set(lemmas.tolist())) < len(lemmas):
        repeats = _repeats(index.sense_synsets[senses], owners, shares, lemmas, inputs)
        features[:, 2] = outputs.new_tensor(repeats)
    return features


def _repeats(
    synsets: np.ndarray, owners: np.ndarray, shares: np.ndarray, lemmas: np.ndarray, inputs: Tensor
) -> np.ndarray:
    same = lemmas[:, None] == lemmas
    np.fill_diagonal(same, False)
    repeated = np.flatnonzero(same.any(axis=1))
    directions, pairs = normalize(inputs[repeated]), np.ix_(repeated, repeated)
    likeness = np.zeros(same.shape, dtype=np.float32)
    likeness[pairs] = ((directions @ directions.T).relu() ** 2).cpu().numpy() * same[pairs]
    columns = np.unique(synsets, return_inverse=True)[1]
    votes = (csr_array(likeness) @ csr_array((shares, (owners, columns)))).toarray()
    return votes[owners, columns] / (likeness.sum(axis=1)[owners] + 0.5)


def _on(like: Tensor, indices: np.ndarray) -> Tensor:
    return torch.as_tensor(indices, device=like.device)
