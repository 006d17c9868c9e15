"""Run torch in a state of our own, and leave the host program's as it is."""

import multiprocessing
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


@contextmanager
def own_state(pool: bool = False) -> Iterator[None]:
    """With no autocast, inference mode or default device of the host's. All holds in this thread
    alone, as `torch.set_num_threads` would not.

    torch's thread `pool` is for large jobs: it spins on the cores that the encoder needs. A worker
    process never has it, since it hangs after a fork.
    """
    with ExitStack() as state:
        state.enter_context(torch.inference_mode(False))
        for device in filter(torch.is_autocast_enabled, ("cpu", "cuda", "mps")):
            state.enter_context(torch.autocast(device, enabled=False))
        if torch.get_default_device().type != "cpu":
            state.enter_context(torch.device("cpu"))
        # Asking also makes torch set this thread's count now, and not over ours.
        if torch.get_num_threads() > 1 and (not pool or multiprocessing.parent_process()):
            state.enter_context(_openmp().limit(limits=1))
        yield


@contextmanager
def own_randomness(seed: int) -> Iterator[None]:
    """For code that can only draw from torch's global generators, which are then put back."""
    with torch.random.fork_rng(
        devices=range(torch.cuda.device_count() * torch.cuda.is_initialized())
    ):
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed_all(seed)
        yield
