"""S-LMMS's synset vectors: how much more than by chance each atom goes with a synset."""

import numpy as np
import torch
from scipy.sparse import csr_array, vstack
from torch.nn.functional import normalize
from tqdm import tqdm

from .lasso import Coder

_BLOCK = 4096


def summed_codes(coder: Coder, vectors: np.ndarray, synsets: np.ndarray, count: int) -> csr_array:
    """For each of `count` synsets, the sum of the codes of its rows of `vectors`."""
    blocks = []
    for start in tqdm(range(0, len(vectors), _BLOCK), "codes", mininterval=2, delay=2):
        block = torch.tensor(vectors[start : start + _BLOCK]).to(coder.atoms)
        blocks.append(csr_array(coder(normalize(block)).cpu().numpy()))
    ones, rows = np.ones(len(synsets), dtype=np.float32), np.arange(len(synsets))
    return csr_array((ones, (synsets, rows)), (count, len(synsets))) @ vstack(blocks)


def positive_pmi(sums: csr_array, normalised: bool) -> csr_array:
    table = sums.astype(np.float64).tocoo()
    table.eliminate_zeros()
    table /= table.sum()
    values = np.log(table.data / table.sum(axis=1)[table.row] / table.sum(axis=0)[table.col])
    if normalised:
        values /= np.maximum(-np.log(table.data), 1e-9)
    return csr_array((values.clip(min=0).astype(np.float32), table.coords), table.shape)
