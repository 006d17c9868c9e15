"""Heads with no network to train: LMMS (Loureiro and Jorge, 2019) and S-LMMS (Berend, 2020)."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from ...inventory.index import Index
from ...util.errors import SettingError
from ..protocol import HEADS
from ..senses import SenseHead
from ..structured import StructuredOutput
from .lasso import Coder


class _Untrained(SenseHead):
    def rough_logits(self, queries: Tensor) -> Tensor:
        """Exact, since these logits lie too close together for 8 bits."""
        return self.all_logits(queries)


@HEADS.register("lmms")
class CentroidHead(_Untrained):
    """A logit is the cosine of a word with a synset. Against a wider `O`, the word is repeated."""

    def __init__(self, index: Index, output: StructuredOutput, width: int, hidden: int) -> None:
        super().__init__(index, output)
        if output.width % width:
            raise SettingError(
                f"lmms needs synset vectors of the encoder's {width} columns, or of a multiple, "
                f"not of {output.width}."
            )

    def to_unit_rows(self) -> None:
        for synsets in np.array_split(np.arange(len(self.index)), 16):
            lengths = self.output.embeddings(synsets).norm(dim=1)
            self.output.scales[torch.from_numpy(synsets)] /= lengths.clamp(min=1e-12)

    def queries(self, inputs: Tensor, contexts: Tensor | None = None, drop: float = 0.0) -> Tensor:
        return normalize(inputs.tile(self.output.width // inputs.shape[-1]), dim=-1)


@HEADS.register("slmms")
class SparseHead(_Untrained):
    """A logit is a word's sparse code times a synset's PMI with each atom."""

    atoms: Tensor
    penalty: Tensor

    def __init__(self, index: Index, output: StructuredOutput, width: int, hidden: int) -> None:
        super().__init__(index, output)
        self.register_buffer("atoms", torch.zeros(output.width, width))
        self.register_buffer("penalty", torch.zeros(()))

    @cached_property
    def _coder(self) -> Coder:
        return Coder(self.atoms, self.penalty.item())

    def queries(self, inputs: Tensor, contexts: Tensor | None = None, drop: float = 0.0) -> Tensor:
        codes = self._coder(normalize(inputs.flatten(0, -2)))
        return codes.unflatten(0, inputs.shape[:-1])

    @cached_property
    def _bags(self) -> tuple[Tensor, Tensor, Tensor]:
        """`O` without its zeros: the atoms, where each synset's start, and the values."""
        output = self.output
        synsets, atoms = output.vectors.nonzero(as_tuple=True)
        starts = torch.searchsorted(synsets, torch.arange(len(self.index), device=atoms.device))
        scales = output.scales[synsets] * output.column_scales[atoms]
        return atoms, starts, output.vectors[synsets, atoms] * scales

    def hidden_logits(self, queries: Tensor) -> Tensor:
        atoms, starts, values = self._bags
        table = queries.T.contiguous()
        return embedding_bag(atoms, table, starts, mode="sum", per_sample_weights=values)
