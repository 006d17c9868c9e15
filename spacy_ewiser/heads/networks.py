"""The networks that turn a word's vector into the paper's `H`."""

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm, dropout, silu

from ..inventory.index import Index
from ..util.errors import SettingError
from .linear import Linear
from .protocol import HEADS
from .senses import SenseHead
from .structured import StructuredOutput

_HIDDEN_WORDS = 0.375  # the share of rows that lose their word, for each unit of dropout


@HEADS.register("residual")
class ResidualHead(SenseHead):
    """A swish feedforward with a linear skip, plus a linear map of the words nearby."""

    def __init__(self, index: Index, output: StructuredOutput, width: int, hidden: int) -> None:
        super().__init__(index, output)
        self.hidden = Linear(width, hidden)
        self.project = Linear(hidden, output.width)
        self.skip = Linear(width, output.width, bias=False)
        self.context = Linear(width, output.width, bias=False)

    def randomise(self) -> None:
        super().randomise()
        self.skip.reset_parameters()

    def queries(self, inputs: Tensor, contexts: Tensor | None = None, drop: float = 0.0) -> Tensor:
        """In training, some rows have to make do with their context alone."""
        if drop:
            inputs = dropout(inputs, drop / 2) * (
                torch.rand_like(inputs[:, :1]) > drop * _HIDDEN_WORDS
            )
        queries = self.project(dropout(silu(self.hidden(inputs)), drop)) + self.skip(inputs)
        if contexts is not None:
            queries = queries + self.context(dropout(contexts, drop / 2))
        return queries.float()


@HEADS.register("paper")
class PaperHead(SenseHead):
    """EWISER's equation 3: batch normalisation, and one swish layer as wide as `O`."""

    def __init__(self, index: Index, output: StructuredOutput, width: int, hidden: int) -> None:
        super().__init__(index, output)
        if hidden != output.width:
            raise SettingError(
                f"The paper's network needs `sense_hidden` to be {output.width}, the width of `O`."
            )
        self.norm, self.hidden = nn.BatchNorm1d(width), Linear(width, hidden)

    def queries(self, inputs: Tensor, contexts: Tensor | None = None, drop: float = 0.0) -> Tensor:
        norm, flat = self.norm, inputs.flatten(0, -2)
        learning = torch.is_grad_enabled() and norm.weight.requires_grad and len(flat) > 1
        statistics = norm.running_mean, norm.running_var
        flat = batch_norm(flat, *statistics, norm.weight, norm.bias, learning)
        return dropout(silu(self.hidden(flat.view_as(inputs))), drop).float()
