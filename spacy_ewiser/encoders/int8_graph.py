"""Write a BERT-family encoder as an int8 ONNX graph of ONNX Runtime's fused operators.

Tracing and then fusing takes many times as long, and which fusions apply changes with each
release of transformers. tests/test_encoder.py holds this graph to the torch model.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor

from ..util.onnx_graph import Graph
from ..util.onnx_runtime import FUSED, UNSIGNED_ZERO, int8_rows, int8_weights

_ZERO = np.uint8(UNSIGNED_ZERO)
_LEAST_GELU = -0.17


class _Quantised(NamedTuple):
    values: str
    steps: str


def can_convert(module: Any) -> bool:
    config = module.config
    return config.model_type in ("bert", "roberta", "xlm-roberta") and config.hidden_act == "gelu"


class _Graph(Graph):
    def quantised(self, x: str, least: float | None = None) -> _Quantised:
        """Each piece has a scale of its own, so no window bears on another in the same call.

        `least` is a bound on `x` from below, which spares a pass over it.
        """
        sizes = self.add("Abs", x) if least is None else x
        largest = self.add("ReduceMax", sizes, axes=[1], keepdims=0)
        largest = self.add("Max", largest, np.float32(-least if least else 1e-12))
        steps = self.add("Mul", largest, np.float32(1 / 127))
        zeros = self.add("Expand", _ZERO, self.add("Shape", steps))
        values = self.add("QuantizeLinear", x, steps, zeros, axis=0)
        return _Quantised(values, self.add("Unsqueeze", steps, np.array([1])))

    def product(self, x: _Quantised, weight: Tensor) -> str:
        """A linear layer without its bias."""
        rows, scales = int8_weights(weight)
        factors = x.values, rows.T.contiguous(), np.float32(1), scales, _ZERO
        return self.add("Mul", self.add("MatMulIntegerToFloat", *factors, domain=FUSED), x.steps)

    def add_and_norm(self, x: str, skip: str, norm: Any) -> str:
        # The fused SkipLayerNormalization takes eight times as long as these two.
        total = self.add("Add", x, skip)
        return self.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)


def convert(
    module: Any, layers: Sequence[int], sample: Sequence[int], apart: bool = False
) -> tuple[bytes, dict[str, bytes]]:
    """A graph from `pieces` (rows of ids, without padding) to `layers`, summed or side by side.

    With it come the files that must lie beside it. `sample` has the pieces of any sentence.
    """
    graph, damping = _Graph(), _damping(module, sample)
    by_window = graph.add("Concat", graph.add("Shape", "pieces"), np.array([-1]), axis=0)
    states = [_embed(graph, module.embeddings)]
    for layer in module.encoder.layer:
        states.append(_layer(graph, states[-1], layer, damping, by_window))
    used = [states[layer] for layer in layers]
    total = graph.add("Concat", *used, axis=-1) if apart else graph.add("Sum", *used)
    return graph.serialised("pieces", np.int64, graph.add("Reshape", total, by_window)), graph.files


def _damping(module: Any, sample: Sequence[int]) -> dict[Any, Tensor]:
    """For each linear layer, a factor for each input channel, which its weights make up for.

    A few channels are huge in any text, and would leave the others few of the 8 bits.
    """
    factors = {}

    def record(layer: Any, inputs: tuple[Tensor], _output: Tensor) -> None:
        sizes = inputs[0][0].abs().amax(0)
        # Powers of two, so that rounding on another machine hardly changes them.
        factors[layer] = 2 ** -((sizes / sizes.median()).clamp(min=1).log2() / 2).round()

    with ExitStack() as hooks:
        for layer in module.encoder.modules():
            if isinstance(layer, torch.nn.Linear):
                hooks.enter_context(layer.register_forward_hook(record))
        module(torch.tensor([sample]))
    return factors


def _by_piece(graph: _Graph, x: str, width: int) -> str:
    return graph.add("Reshape", x, np.array([-1, width]))


def _embed(graph: _Graph, embeddings: Any) -> str:
    # RoBERTa counts positions from after its padding index.
    first = getattr(embeddings, "padding_idx", -1) + 1
    table = (
        embeddings.position_embeddings.weight[first:] + embeddings.token_type_embeddings.weight[0]
    )
    length = graph.add("Shape", "pieces", start=1)
    positions = graph.add("Slice", table[None], np.array([0]), length, np.array([1]))
    rows, scales = int8_rows(embeddings.word_embeddings.weight)
    pieces = graph.add("Gather", graph.mapped(rows, "embeddings.bin"), "pieces")
    pieces = graph.add("Cast", pieces, to=TensorProto.FLOAT)
    pieces = graph.add("Mul", pieces, graph.add("Gather", scales[:, None], "pieces"))
    normed = graph.add_and_norm(pieces, positions, embeddings.LayerNorm)
    return _by_piece(graph, normed, table.shape[1])


def _layer(graph: _Graph, x: str, layer: Any, damping: dict[Any, Tensor], by_window: str) -> str:
    def damped_products(x: str, *linears: Any) -> list[str]:
        factors = damping[linears[0]]
        inputs = graph.quantised(graph.add("Mul", x, factors))
        return [graph.product(inputs, linear.weight / factors) for linear in linears]

    def merged(inputs: _Quantised, skip: str, block: Any) -> str:
        output = graph.add("Add", graph.product(inputs, block.dense.weight), block.dense.bias)
        return graph.add_and_norm(output, skip, block.LayerNorm)

    attention, widening = layer.attention.self, layer.intermediate.dense
    linears = attention.query, attention.key, attention.value
    parts = [graph.add("Reshape", part, by_window) for part in damped_products(x, *linears)]
    bias, heads = torch.cat([linear.bias for linear in linears]), attention.num_attention_heads
    attended = graph.add("MultiHeadAttention", *parts, bias, domain=FUSED, num_heads=heads)
    attended = _by_piece(graph, attended, widening.in_features)
    x = merged(graph.quantised(attended), x, layer.attention.output)
    inner = graph.add("BiasGelu", *damped_products(x, widening), widening.bias, domain=FUSED)
    return merged(graph.quantised(inner, _LEAST_GELU), x, layer.output)
