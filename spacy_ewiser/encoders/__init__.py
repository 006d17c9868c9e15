"""One vector a word, from a frozen transformer: int8 on ONNX Runtime, or torch."""
