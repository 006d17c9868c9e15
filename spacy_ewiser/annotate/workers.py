"""Map a function over batches in other processes, in order and only a little ahead."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from ..util.errors import RunError

Batch = TypeVar("Batch")
Result = TypeVar("Result")
_AHEAD = 2  # batches a worker


def mapped[Batch, Result](
    function: Callable[[Batch], Result], batches: Iterable[Batch], workers: int
) -> Generator[tuple[Batch, Result]]:
    if workers == 1:
        yield from ((batch, function(batch)) for batch in batches)
        return
    # Not forked, since ONNX Runtime's threads and a GPU do not survive that.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _follow_parent)
    others = set(multiprocessing.active_children())
    pending: deque[tuple[Batch, Future[Result]]] = deque()
    try:
        for batch in batches:
            pending.append((batch, pool.submit(function, batch)))
            if len(pending) > _AHEAD * workers:
                done, future = pending.popleft()
                yield done, future.result()
        yield from ((done, future.result()) for done, future in pending)
    except BrokenProcessPool as error:
        raise RunError("A worker died, perhaps for lack of memory. Try fewer --workers.") from error
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()


def _follow_parent() -> None:
    """End when it does, however it ends, and leave Ctrl-C to it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
