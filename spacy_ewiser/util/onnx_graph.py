"""Write an ONNX graph, a node at a time."""

from typing import Any

import numpy as np
from onnx import TensorProto, external_data_helper, helper, numpy_helper

from .onnx_runtime import FUSED


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.files: dict[str, bytes] = {}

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

    def mapped(self, array: Any, file: str) -> str:
        """A constant in a file of its own, of which only the rows in use come into memory."""
        name, tensor = self._constant(array), self.constants[-1]
        self.files[file] = tensor.raw_data
        external_data_helper.set_external_data(tensor, file, 0, len(self.files[file]))
        tensor.ClearField("raw_data")
        return name

    def serialised(self, input: str, input_type: type, output: str) -> bytes:
        """The input is a table of any size, and the output is float32."""
        element = helper.np_dtype_to_tensor_dtype(np.dtype(input_type))
        source = helper.make_tensor_value_info(input, element, ["rows", "columns"])
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        body = helper.make_graph(self.nodes, "graph", [source], [result], self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(body, opset_imports=opsets, ir_version=8).SerializeToString()
