"""Join several views of each synset, and reduce them to the width of the output layer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..encoders.protocol import EncoderSpec
from ..inventory.index import VERB_FRAMES, Index

Views = Mapping[str, np.ndarray]  # by name; each has a row a synset
_LEXICOGRAPHER_FILES = 45


@dataclass(frozen=True)
class Space:
    """The map from views to `O`. A model keeps it, so that a new sense lands among the others."""

    tables: dict[str, Tensor]  # for each view: its mean in the first column, then its SVD basis
    sentence_encoder: EncoderSpec | None = None
    definition_lead: str = ""  # with which the model's encoder read the definitions

    @classmethod
    def fit(cls, views: Views, weights: Mapping[str, float], width: int) -> Space:
        """By truncated SVD of the centred, normalised and weighted views."""
        means = {name: torch.tensor(v.mean(0, dtype=np.float32)) for name, v in views.items()}
        parts = [weights[name] * _centred(view, means[name]) for name, view in views.items()]
        bases = svd_basis(torch.cat(parts, dim=1), width).split([p.shape[1] for p in parts])
        tables = {
            name: torch.column_stack([means[name], weights[name] * basis])
            for name, basis in zip(views, bases, strict=True)
        }
        return cls(tables)

    def embed(self, views: Views) -> np.ndarray:
        """Mention-length rows. A view that is left out counts as the mean."""
        used = [(view, self.tables[name]) for name, view in views.items() if name in self.tables]
        parts = [_centred(view, table[:, 0]) @ table[:, 1:] for view, table in used]
        return normalize(torch.stack(parts).sum(0)).numpy()


def _centred(view: np.ndarray, mean: Tensor) -> Tensor:
    return normalize(torch.tensor(view, dtype=torch.float32) - mean)


def svd_basis(table: Tensor, width: int) -> Tensor:
    """The first right singular vectors, as columns."""
    _, directions = np.linalg.eigh((table.T @ table).cpu().numpy().astype(float))
    return table.new_tensor(directions[:, ::-1][:, :width].copy())


def fact_views(index: Index, synsets: Sequence[int] | slice = slice(None)) -> dict[str, np.ndarray]:
    """What a definition hardly tells: a synset's lexicographer file, and a verb's frames."""
    return {
        "lexname": np.eye(_LEXICOGRAPHER_FILES, dtype=np.float32)[index.lexnumbers[synsets]],
        "frames": (index.frames[synsets, None] >> np.arange(VERB_FRAMES) & 1).astype(np.float32),
    }
