"""The block runner, which owns seeds, threads, progress and cancellation for every method."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ContextDecorator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from edgewise.estimators.base import Cancel
from edgewise.resampling.progress import Progress

Outcome = TypeVar("Outcome")


class Block(NamedTuple):
    """A run of draws with a random stream of its own."""

    seed: int
    number: int
    start: int  # how many draws come before it
    size: int

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(self.number,)))


def batch_size(nodes: int, rows: int, networks: int, compiled: bool) -> int:
    """Whole vectors of draws: enough to hide Python's overhead, few enough to fit in cache."""
    work = (4 * nodes**2 + rows) * networks // 2
    return 16 * int(np.clip(20_000 // work, 1, 8)) if compiled else 16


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


@dataclass(frozen=True)
class Runner:
    """Runs work off the calling thread, which stays free to hear Ctrl-C and cancel it.

    With no `threads`, work runs in the calling thread, as plain Python code should.
    """

    threads: int
    progress: Progress

    def call(self, task: Callable[[Cancel], Outcome]) -> Outcome:
        outcomes: list[Outcome] = []
        self._run_in_order([task], outcomes.append)
        return outcomes[0]

    def run_blocks(
        self,
        work: Callable[[Block, Cancel], Outcome],
        absorb: Callable[[Outcome], bool | None],
        *,
        draws: int,
        block_size: int,
        seed: int,
    ) -> None:
        """Split `draws` into blocks and `absorb` their outcomes in order, until it returns True.

        The result depends on `seed` and `block_size`, never on the number of threads.
        """
        starts = range(0, draws, block_size)
        blocks = [Block(seed, i, at, min(block_size, draws - at)) for i, at in enumerate(starts)]
        sizes = (block.size for block in blocks)

        def absorb_and_count(outcome: Outcome) -> bool | None:
            self.progress.advance(next(sizes))
            return absorb(outcome)

        self.progress.start(draws)
        self._run_in_order((partial(work, block) for block in blocks), absorb_and_count)

    def _run_in_order(
        self, tasks: Iterable[Callable[[Cancel], Outcome]], absorb: Callable[[Outcome], bool | None]
    ) -> None:
        cancel = np.zeros(1, np.uint8)
        if not self.threads:
            any(absorb(task(cancel)) for task in tasks)
            return
        pool = ThreadPoolExecutor(self.threads, thread_name_prefix="edgewise")
        running: deque[Future[Outcome]] = deque()
        try:
            for task in tasks:
                running.append(pool.submit(task, cancel))
                # Looking only a little ahead bounds the memory that finished blocks hold.
                if len(running) > 2 * self.threads and absorb(_result(running.popleft())):
                    return
            any(absorb(_result(future)) for future in running)
        finally:
            cancel[0] = 1
            pool.shutdown(wait=False, cancel_futures=True)


def _result(future: Future[Outcome]) -> Outcome:
    # Windows delivers Ctrl-C only between waits.
    while not wait([future], timeout=0.1).done:
        pass
    return future.result()
