"""Keep torch's own thread pool out of the way."""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

_lock = threading.RLock()


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """The pool would spin on the cores that the encoder needs, and it hangs after a fork."""
    with _lock:
        before = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def one_thread_in_a_worker() -> AbstractContextManager[None]:
    """For large jobs, which may have the pool unless this is one of `n_process` workers."""
    return one_torch_thread() if multiprocessing.parent_process() else nullcontext()


def _after_fork() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
