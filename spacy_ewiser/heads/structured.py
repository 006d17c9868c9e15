"""EWISER's output layer: synset embeddings `O`, and structured logits `Q = ZAᵀ + Z`."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from ..util.ragged import Ragged

_FOUR_BIT_STEP = 0.36  # in standard deviations; about the least error for normal values


def quantise(vectors: np.ndarray, bits: int = 8) -> tuple[Tensor, Tensor]:
    """int8 rows, and the scale of each. With 4 bits, outliers are clipped."""
    steps = np.abs(vectors).max(axis=1) / 127
    if bits == 4:
        steps = _FOUR_BIT_STEP * np.sqrt(np.square(vectors).mean(axis=1))
    scales, largest = np.maximum(steps, 1e-12), 2 ** (bits - 1) - 1
    rows = np.rint(vectors / scales[:, None]).clip(-largest, largest).astype(np.int8)
    return torch.from_numpy(rows), torch.from_numpy(scales.astype(np.float32))


class StructuredOutput(nn.Module):
    """`Q = H((A + I)O)ᵀ` is linear in `O`, so only the candidates' rows are ever worked out.

    `O` is `vectors`, scaled by row and by column. The weights of `A` can be trained, and so can
    `O` while it is thawed.
    """

    scales: Tensor
    column_scales: Tensor

    def __init__(self, vectors: Tensor, scales: Tensor, adjacency: csr_array) -> None:
        super().__init__()
        self.vectors = nn.Parameter(vectors, requires_grad=False)
        self.register_buffer("scales", scales)
        self.register_buffer("column_scales", torch.ones(vectors.shape[1]))
        self.edge_weights = nn.Parameter(torch.tensor(adjacency.data), requires_grad=False)
        self._folded: Tensor | None = None
        self._is_thawed = False
        self.edge_targets = adjacency.indices.astype(np.int64)
        self.edges = Ragged(np.arange(adjacency.nnz), adjacency.indptr.astype(np.int64))

    @property
    def width(self) -> int:
        return self.vectors.shape[1]

    @contextmanager
    def thawed(self) -> Iterator[None]:
        """Hold `O` as floats, whose gradients are sparse. Rows that change go back in 8 bits."""
        vectors, scales = self.vectors.data, self.scales
        self._hold(vectors * scales[:, None] * self.column_scales, torch.ones_like(scales))
        columns, self.column_scales = self.column_scales, torch.ones_like(self.column_scales)
        self._is_thawed = True
        try:
            yield
        finally:
            self._is_thawed = False
            trained = self.vectors.data
            changed = (trained != vectors * scales[:, None] * columns).any(dim=1)
            vectors, scales = vectors.clone(), scales.clone()
            vectors[changed], scales[changed] = (
                t.to(scales.device) for t in quantise((trained[changed] / columns).cpu().numpy())
            )
            self._hold(vectors, scales)
            self.column_scales = columns

    @contextmanager
    def folded(self) -> Iterator[None]:
        """Work out all of `(A + I)O` once, for training that changes neither."""
        blocks = np.array_split(np.arange(len(self.scales)), 16)
        self._folded = torch.cat([self(synsets) for synsets in blocks if len(synsets)])
        try:
            yield
        finally:
            self._folded = None

    def _hold(self, vectors: Tensor, scales: Tensor) -> None:
        self.vectors = nn.Parameter(vectors, requires_grad=False)
        self.scales = scales

    def _unscaled(self, rows: Tensor) -> Tensor:
        return nn.functional.embedding(rows, self.vectors, sparse=True).to(self.scales.dtype)

    def embeddings(self, synsets: np.ndarray) -> Tensor:
        """Rows of `O`."""
        rows = self._indices(synsets)
        if self._is_thawed:  # its scales are all 1
            return self._unscaled(rows)
        return self._unscaled(rows) * self.scales[rows, None] * self.column_scales

    def forward(self, synsets: np.ndarray) -> Tensor:
        """Rows of `(A + I)O`."""
        if self._folded is not None:
            return self._folded.index_select(0, self._indices(synsets))
        if not len(self.edge_targets):
            return self.embeddings(synsets)
        edges = self.edges[synsets]
        # Each synset leads its own bag, with a weight of one.
        starts = edges.starts[:-1] + np.arange(len(synsets))
        members = np.insert(self.edge_targets[edges.data], edges.starts[:-1], synsets)
        weights = self.scales.new_ones(len(members))
        is_edge = np.insert(np.ones(len(edges.data), dtype=bool), edges.starts[:-1], False)
        weights[self._indices(np.flatnonzero(is_edge))] = self.edge_weights[edges.data]
        rows, places = map(self._indices, np.unique(members, return_inverse=True))
        return self.column_scales * nn.functional.embedding_bag(
            places,
            self._unscaled(rows),
            self._indices(starts),
            mode="sum",
            per_sample_weights=weights * self.scales[rows][places],
        )

    def structured(self, logits: Tensor) -> Tensor:
        """`Q` from `Z`, both with a row a synset."""
        if not (len(self.edge_targets) and logits.numel()):
            return logits
        targets, starts = map(self._indices, (self.edge_targets, self.edges.starts[:-1]))
        weights = self.edge_weights
        return nn.functional.embedding_bag(
            targets, logits, starts, mode="sum", per_sample_weights=weights
        ).add_(logits)

    def _indices(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.int64, device=self.scales.device)
