"""ONNX Runtime's CPU kernels: what they take, and opening a graph on them."""

import os
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

FUSED = "com.microsoft"  # the domain of its own operators
UNSIGNED_ZERO = 128  # the fast kernels multiply unsigned inputs by signed weights


def int8_rows(table: Tensor, least_scales: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """And the scale of each."""
    scales = torch.linalg.vector_norm(table, torch.inf, dim=1).clamp(min=1e-12) / 127
    scales = scales if least_scales is None else scales.maximum(least_scales)
    return (table / scales[:, None]).round_().to(torch.int8), scales


def int8_weights(table: Tensor) -> tuple[Tensor, Tensor]:
    """As `int8_rows`, for a product that is exact on any processor.

    Without VNNI, x86 adds the products of two adjacent weights in 16 bits, which 255 × 128 just
    fits. Bounding each such pair leaves finer steps than bounding every weight at 64.
    """
    pairs = pad(table, (0, table.shape[1] % 2)).unflatten(1, (-1, 2)).sum(2)
    return int8_rows(table, pairs.abs().amax(1) / 127)


def open_session(graph: Path | bytes, threads: int, keeps_memory: bool = True) -> Any:
    # Or its official builds report to Microsoft, from threads of their own.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # or it keeps a plan and a block for each shape
    options.enable_cpu_mem_arena = keeps_memory
    options.log_severity_level = 4  # errors are raised, too
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
