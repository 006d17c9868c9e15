"""Write a BERT-family encoder as an int8 ONNX graph of ONNX Runtime's fused operators.

Tracing and then fusing takes many times as long, and which fusions apply changes with each
release of transformers. tests/test_encoder.py holds this graph to the torch model.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper

_FUSED = "com.microsoft"


def can_convert(module: Any) -> bool:
    config = module.config
    return config.model_type in ("bert", "roberta", "xlm-roberta") and config.hidden_act == "gelu"


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, op: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """Add a node whose inputs are names or arrays, and return its output's name."""
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        output = f"{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, array: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def linear(self, x: str, layer: Any) -> str:
        """Weights have a scale for each output channel; inputs get one for each call."""
        weight = layer.weight
        scale = weight.abs().amax(dim=1).clamp(min=1e-12) / 127
        quantised = (weight.T / scale).round().to(torch.int8).contiguous()
        return self.add("DynamicQuantizeMatMul", x, quantised, scale, "", layer.bias, domain=_FUSED)

    def add_and_norm(self, x: str, skip: str, norm: Any) -> str:
        # The fused SkipLayerNormalization takes eight times as long as these two.
        total = self.add("Add", x, skip)
        return self.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    def serialised(self, source: Any, output: str) -> bytes:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        body = helper.make_graph(self.nodes, "encoder", [source], [result], self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(body, opset_imports=opsets, ir_version=8).SerializeToString()


def convert(module: Any, layers: Sequence[int]) -> bytes:
    """A graph from `pieces` (rows of ids, without padding) to the sum of `layers`."""
    graph = _Graph()
    states = [_embed(graph, module.embeddings)]
    for layer in module.encoder.layer:
        states.append(_layer(graph, states[-1], layer, module.config.num_attention_heads))
    total = graph.add("Sum", *(states[layer] for layer in layers))
    pieces = helper.make_tensor_value_info("pieces", TensorProto.INT64, ["windows", "length"])
    return graph.serialised(pieces, total)


def _embed(graph: _Graph, embeddings: Any) -> str:
    # RoBERTa counts positions from after its padding index.
    first = getattr(embeddings, "padding_idx", -1) + 1
    table = (
        embeddings.position_embeddings.weight[first:] + embeddings.token_type_embeddings.weight[0]
    )
    length = graph.add("Shape", "pieces", start=1)
    positions = graph.add("Slice", table[None], np.array([0]), length, np.array([1]))
    pieces = graph.add("Gather", embeddings.word_embeddings.weight.half(), "pieces")
    pieces = graph.add("Cast", pieces, to=TensorProto.FLOAT)
    return graph.add_and_norm(pieces, positions, embeddings.LayerNorm)


def _layer(graph: _Graph, x: str, layer: Any, heads: int) -> str:
    attention, merge = layer.attention.self, layer.attention.output
    parts = [graph.linear(x, part) for part in (attention.query, attention.key, attention.value)]
    attended = graph.add("MultiHeadAttention", *parts, domain=_FUSED, num_heads=heads)
    x = graph.add_and_norm(graph.linear(attended, merge.dense), x, merge.LayerNorm)
    inner = graph.add("Gelu", graph.linear(x, layer.intermediate.dense), domain=_FUSED)
    return graph.add_and_norm(graph.linear(inner, layer.output.dense), x, layer.output.LayerNorm)
