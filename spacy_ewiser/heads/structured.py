"""EWISER's output layer: synset embeddings `O`, and structured logits `Q = ZAᵀ + Z`."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from ..ragged import Ragged


def quantise(vectors: np.ndarray) -> tuple[Tensor, Tensor]:
    """int8 rows, and the scale of each."""
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    rows = np.rint(vectors / scales[:, None]).astype(np.int8)
    return torch.from_numpy(rows), torch.from_numpy(scales.astype(np.float32))


class StructuredOutput(nn.Module):
    """`Q = H((A + I)O)ᵀ` is linear in `O`, so only the candidates' rows are ever worked out.

    `O` is `vectors * scales`. Both `O` (if it is not int8) and the weights of `A` can be trained.
    """

    scales: Tensor

    def __init__(self, vectors: Tensor, scales: Tensor, adjacency: csr_array) -> None:
        super().__init__()
        self.vectors = nn.Parameter(vectors, requires_grad=False)
        self.register_buffer("scales", scales)
        self.edge_weights = nn.Parameter(torch.tensor(adjacency.data), requires_grad=False)
        self.edge_targets = adjacency.indices.astype(np.int64)
        self.edges = Ragged(np.arange(adjacency.nnz), adjacency.indptr.astype(np.int64))

    def embeddings(self, synsets: np.ndarray) -> Tensor:
        """Rows of `O`."""
        rows = self._indices(synsets)
        vectors = self.vectors.index_select(0, rows).to(self.scales.dtype)
        return vectors * self.scales[rows, None]

    def forward(self, synsets: np.ndarray) -> Tensor:
        """Rows of `(A + I)O`."""
        edges = self.edges[synsets]
        neighbours, places = np.unique(self.edge_targets[edges.data], return_inverse=True)
        rows = self._indices(neighbours)
        return self.embeddings(synsets) + nn.functional.embedding_bag(
            self._indices(places),
            self.vectors.index_select(0, rows).to(self.scales.dtype),
            self._indices(edges.starts[:-1]),
            mode="sum",
            per_sample_weights=self.edge_weights[self._indices(edges.data)]
            * self.scales[rows][self._indices(places)],
        )

    def _indices(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.int64, device=self.scales.device)
