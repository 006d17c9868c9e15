"""A linear layer that is quick on any x86 processor."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

_FEW_ROWS, _STEP = 4, 64


class Linear(nn.Linear):
    """torch's default, MKL, takes twice as long as oneDNN on AMD's processors."""

    def forward(self, input: Tensor) -> Tensor:
        rows = input.shape[:-1].numel()
        is_in_use = torch.is_inference_mode_enabled() and input.is_cpu
        if rows < _FEW_ROWS or not (is_in_use and torch.backends.mkldnn.is_available()):
            return super().forward(input)
        # oneDNN compiles and keeps a kernel for each shape, so let there be few.
        table = pad(input.flatten(0, -2), (0, 0, 0, -rows % (_STEP if rows > _STEP else _FEW_ROWS)))
        output = linear(table.to_mkldnn(), self.weight, self.bias).to_dense()
        return output[:rows].unflatten(0, input.shape[:-1])
