"""A linear layer that is quick on any x86 processor."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

_FEW_ROWS, _STEP = 4, 64


class Linear(nn.Linear):
    """It starts at zero, so that loading a model draws nothing from torch's generator."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__(inputs, outputs, bias, dtype=torch.float32)

    def reset_parameters(self) -> None:
        for weights in self.parameters():
            nn.init.zeros_(weights)

    def randomise(self) -> None:
        super().reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        return quick_linear(input, self.weight, self.bias)


def quick_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """torch's default, MKL, takes twice as long as oneDNN on AMD's processors."""
    rows = inputs.shape[:-1].numel()
    is_in_use = torch.is_inference_mode_enabled() and inputs.is_cpu
    if rows < _FEW_ROWS or not (is_in_use and torch.backends.mkldnn.is_available()):
        return linear(inputs, weight, bias)
    # oneDNN compiles and keeps a kernel for each shape, so let there be few.
    table = pad(inputs.flatten(0, -2), (0, 0, 0, -rows % (_STEP if rows > _STEP else _FEW_ROWS)))
    output = linear(table.to_mkldnn(), weight, bias).to_dense()
    return output[:rows].unflatten(0, inputs.shape[:-1])
