"""Running work on this computer's threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ContextDecorator, contextmanager
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from edgewise.estimators.base import Cancel

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
#: Does one piece of work. It changes nothing but its outcome, as it may run on another computer.
Work: TypeAlias = Callable[[Item, Cancel], Outcome]
#: Gives the outcomes of some items, in their order.
Mapper: TypeAlias = Callable[[Sequence[Item]], Iterator[Outcome]]

POLL_SECONDS = 0.1  # Windows delivers Ctrl-C only between waits


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _OneBlasThread(ContextDecorator):
    """Idle BLAS threads spin for a while after each product, and take cores from the runner's.

    The limit holds for the whole process, so the last of several calls at once lifts it.
    """

    lock, users = threading.Lock(), 0

    @cached_property
    def libraries(self) -> Any:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit = self.libraries.limit(limits=1, user_api="blas")
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


@contextmanager
def on_threads(
    work: Work[Item, Outcome], threads: int, outer: Cancel | None
) -> Iterator[Mapper[Item, Outcome]]:
    """With no `threads`, work runs in the calling thread, under the `outer` flag, if any."""
    cancel = np.zeros(1, np.uint8)
    if not threads:
        yield lambda items: (work(item, cancel if outer is None else outer) for item in items)
        return
    pool = ThreadPoolExecutor(threads, thread_name_prefix="edgewise")

    def outcomes(items: Sequence[Item]) -> Iterator[Outcome]:
        running: deque[Future[Outcome]] = deque()
        for item in items:
            running.append(pool.submit(work, item, cancel))
            # Looking only a little ahead bounds the memory that finished blocks hold.
            if len(running) > 2 * threads:
                yield _result(running.popleft())
        yield from map(_result, running)

    try:
        yield outcomes
    finally:
        cancel[0] = 1
        pool.shutdown(wait=False, cancel_futures=True)


def _result(future: Future[Outcome]) -> Outcome:
    while not wait([future], timeout=POLL_SECONDS).done:
        pass
    return future.result()
