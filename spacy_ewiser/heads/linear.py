"""Matrix products on a CPU whose result for a row is the same beside any other rows.

torch's choose their kernels by the number of rows, which changes the last bits. ONNX Runtime's do
not, and lay the weights out once.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..util.onnx_runtime import FUSED, UNSIGNED_ZERO, int8_rows, int8_weights, open_session


class Linear(nn.Linear):
    """It starts at zero, so that loading a model draws nothing from torch's generator."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__(inputs, outputs, bias, dtype=torch.float32)
        self._product: tuple[bytes, Any] = (b"", None)

    def reset_parameters(self) -> None:
        for weights in self.parameters():
            nn.init.zeros_(weights)

    def randomise(self) -> None:
        super().reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        if not (torch.is_inference_mode_enabled() and input.is_cpu and input.numel()):
            return super().forward(input)
        weights = self.weight.detach().numpy()
        # thinc's optimisers write to the weights unseen, so each call looks at a sample.
        sample, product = weights.ravel()[:: weights.size // 509 | 1].tobytes(), self._product
        if sample != product[0]:
            product = self._product = sample, _session("MatMul", np.float32, weights.T)
        table = input.reshape(-1, self.in_features).contiguous().numpy()
        output = torch.from_numpy(product[1].run(None, {"x": table})[0])
        output = output if self.bias is None else output.add_(self.bias)
        return output.view(*input.shape[:-1], -1)


class RoughProduct:
    """Inputs times a table's rows in 8 bits, to about a hundredth of a typical result."""

    def __init__(self, table: Tensor) -> None:
        rows, scales = int8_weights(table)
        constants = rows.T.contiguous(), np.float32(1), scales, np.uint8(UNSIGNED_ZERO)
        self._session = _session("MatMulIntegerToFloat", np.uint8, *constants, domain=FUSED)

    def __call__(self, inputs: Tensor) -> Tensor:
        rows, scales = int8_rows(inputs)
        (output,) = self._session.run(None, {"x": rows.numpy().view(np.uint8) ^ UNSIGNED_ZERO})
        return torch.from_numpy(output).mul_(scales[:, None])


def _session(operator: str, input_type: type, *constants: Any, domain: str = "") -> Any:
    """For one operator on the input `x` and some constants."""
    from ..util.onnx_graph import Graph

    graph = Graph()
    output = graph.add(operator, "x", *constants, domain=domain)
    return open_session(graph.serialised("x", input_type, output), threads=1, keeps_memory=False)
