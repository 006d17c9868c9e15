"""Run windows of pieces through the transformer. Each gives a pieces-by-width array a window."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..util.onnx_runtime import open_session
from ..util.ragged import in_batches
from ..util.torch_state import own_state

Window = list[int]


class OnnxBackend:
    """int8. Short windows of one length share a call, and its read of the weights, which leaves
    their vectors as they would be alone. Calls run side by side, on a core each.
    """

    _CALL_PIECES = 128
    _CHUNK_PIECES = 8192  # among which to look for windows of one length
    # For each core. Enough to keep it busy; more would crowd out the caller, who scores meanwhile.
    _CALLS_AHEAD = 8
    _MOST_THREADS_A_WINDOW = 8

    def __init__(self, graph: Path, threads: int) -> None:
        self._graph, self._threads = graph, threads
        self._sessions: dict[int, Any] = {}
        self._pid = os.getpid()
        self._lone_windows = 0  # in a row

    def _session(self, threads: int) -> Any:
        if threads not in self._sessions:
            self._sessions[threads] = open_session(self._graph, threads)
        return self._sessions[threads]

    @staticmethod
    def _run(session: Any, windows: list[Window]) -> np.ndarray:
        return session.run(None, {"pieces": np.array(windows, dtype=np.int64)})[0]

    def _threads_for_a_lone_window(self) -> int:
        """A second session has its own copy of the weights: not worth it for a batch's odd end."""
        self._lone_windows += 1
        if os.getpid() != self._pid:  # a session's own threads do not survive a fork
            return 1
        is_odd_one = list(self._sessions) == [1] and self._lone_windows < 3
        return 1 if is_odd_one else min(self._threads, self._MOST_THREADS_A_WINDOW)

    def map(self, windows: Iterable[Window]) -> Iterator[np.ndarray]:
        windows = iter(windows)
        first = list(islice(windows, 2))
        if len(first) == 1:
            yield self._run(self._session(self._threads_for_a_lone_window()), first)[0]
            return
        self._lone_windows = 0
        session, pool = self._session(1), ThreadPoolExecutor(self._threads)
        chunks = in_batches(
            enumerate(chain(first, windows)), lambda w: len(w[1]), self._CHUNK_PIECES
        )
        calls = (call for chunk in chunks for call in self._calls(chunk))
        submitted = ((call, pool.submit(self._run, session, list(call.values()))) for call in calls)
        done: dict[int, np.ndarray] = {}
        wanted = 0
        try:
            pending = deque(islice(submitted, self._CALLS_AHEAD * self._threads))
            while pending:
                pending.extend(islice(submitted, 1))
                call, future = pending.popleft()
                done.update(zip(call, future.result(), strict=True))
                while wanted in done:
                    yield done.pop(wanted)
                    wanted += 1
        finally:
            pool.shutdown(cancel_futures=True)

    def _calls(self, windows: list[tuple[int, Window]]) -> list[dict[int, Window]]:
        """Each has windows of one length, by their numbers. They go by their first."""
        most = min(self._CALL_PIECES, sum(len(window) for _, window in windows) // self._threads)
        calls: list[dict[int, Window]] = []
        by_length: dict[int, dict[int, Window]] = {}
        for number, window in windows:
            call = by_length.get(len(window))
            if call is None or (len(call) + 1) * len(window) > most:
                calls.append(call := {})
                by_length[len(window)] = call
            call[number] = window
        return calls


class TorchBackend:
    """The reference, and the GPU path. Windows of like length are padded into batches."""

    def __init__(self, module: Any, layers: Sequence[int], apart: bool = False) -> None:
        self._module, self._layers, self._apart = module, layers, apart
        self._batch_pieces = 1024 if module.device.type == "cpu" else 16384

    def map(self, windows: Iterable[Window]) -> Iterator[np.ndarray]:
        windows = iter(windows)
        while chunk := list(islice(windows, self._batch_pieces // 2)):
            order = sorted(range(len(chunk)), key=lambda i: -len(chunk[i]))
            done: dict[int, np.ndarray] = {}
            while len(done) < len(chunk):
                size = max(1, self._batch_pieces // len(chunk[order[len(done)]]))
                batch = order[len(done) : len(done) + size]
                with own_state(pool=True):
                    done.update(zip(batch, self._run([chunk[i] for i in batch]), strict=True))
            yield from (done.pop(i) for i in range(len(chunk)))

    @torch.inference_mode()
    def _run(self, windows: list[Window]) -> list[np.ndarray]:
        device, longest = self._module.device, len(windows[0])
        padding = self._module.config.pad_token_id or 0
        pieces = torch.tensor([w + [padding] * (longest - len(w)) for w in windows], device=device)
        lengths = torch.tensor([len(w) for w in windows], device=device)
        mask = torch.arange(longest, device=device) < lengths[:, None]
        output = self._module(pieces, attention_mask=mask, output_hidden_states=True)
        states = torch.stack([output.hidden_states[layer] for layer in self._layers], 2).float()
        total = (states.flatten(2) if self._apart else states.sum(2)).cpu().numpy()
        return [rows[: len(window)] for rows, window in zip(total, windows, strict=True)]
