"""Give every synset a vector from those that have one, as LMMS does (Loureiro and Jorge, 2019)."""

import numpy as np
from scipy.sparse import csr_array

from ..inventory.index import Index


def pooled(vectors: np.ndarray, synsets: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` synsets, the mean of its rows of `vectors`; zeros if it has none."""
    shares = 1 / np.bincount(synsets)[synsets].astype(np.float32)
    pooling = csr_array((shares, (synsets, np.arange(len(synsets)))), (count, len(synsets)))
    return pooling @ vectors.astype(np.float32, copy=False)


def propagated(vectors: np.ndarray, index: Index) -> np.ndarray:
    """A row of zeros takes the mean of the known synsets that share a hypernym with it, or else of
    those in its lexicographer file, or else of all.
    """
    known, filled = vectors.any(axis=1), vectors.copy()
    rows = np.arange(len(index))
    ones = np.ones(len(index), dtype=np.float32)
    groupings = (
        index.adjacency(["hypernym", "instance_hypernym"]),
        csr_array((ones, (rows, index.lexnumbers))),
        csr_array(ones[:, None]),
    )
    for groups in groupings:
        members = groups[known].T
        sizes = members.sum(axis=1)
        means = members @ vectors[known] / np.maximum(sizes, 1e-6)[:, None]
        missing = np.flatnonzero(~filled.any(axis=1))
        shares = groups[missing] @ (sizes > 0)
        filled[missing] = groups[missing] @ means / np.maximum(shares, 1e-6)[:, None]
    return filled
