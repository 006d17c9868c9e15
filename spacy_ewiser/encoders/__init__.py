"""One vector a word. A frozen transformer runs in int8 on ONNX Runtime, or on torch."""

from . import transformer  # noqa: F401  (it registers itself)
