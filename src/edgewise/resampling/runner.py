"""The block runner, which owns every method's seeds, threads, cluster, checkpoint and progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from edgewise.estimators.base import Cancel
from edgewise.resampling.checkpoint import Checkpoint
from edgewise.resampling.progress import Progress
from edgewise.resampling.threads import Item, Mapper, Outcome, Work, on_threads

VECTOR = 16  # draws that the kernels fit as one


class Block(NamedTuple):
    """A run of draws with a random stream of its own."""

    seed: int
    number: int
    start: int  # how many draws come before it
    size: int

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(self.number,)))


def blocks_of(draws: int, size: int, seed: int) -> list[Block]:
    return [Block(seed, i, at, min(size, draws - at)) for i, at in enumerate(range(0, draws, size))]


def batch_size(nodes: int, rows: int, networks: int, compiled: bool) -> int:
    """Whole vectors of draws: enough to hide Python's overhead, few enough to fit in cache."""
    work = (4 * nodes**2 + rows) * networks // 2
    return VECTOR * (int(np.clip(20_000 // work, 1, 8)) if compiled else 1)


@dataclass(frozen=True)
class Runner:
    """Runs work off the calling thread, which stays free to hear Ctrl-C and cancel it.

    With no `threads`, work runs in the calling thread, as plain Python code should.
    """

    threads: int
    progress: Progress
    client: Any = None  # of a Dask cluster, which then runs all but single calls
    checkpoint: Checkpoint | None = None
    outer: Cancel | None = None

    @classmethod
    def within(cls, cancel: Cancel) -> "Runner":
        """For the inside of another runner's block."""
        return cls(0, Progress(), outer=cancel)

    def call(self, task: Callable[[Cancel], Outcome]) -> Outcome:
        with on_threads(lambda _, cancel: task(cancel), self.threads, self.outer) as mapper:
            return next(mapper([None]))

    @contextmanager
    def mapping(self, work: Work[Item, Outcome]) -> Iterator[Mapper[Item, Outcome]]:
        """The mapper may be called again and again, while a cluster gets the `work` once."""
        with ExitStack() as stack:
            if self.client is None:
                mapper = stack.enter_context(on_threads(work, self.threads, self.outer))
            else:
                from edgewise.resampling.cluster import on_cluster

                mapper = stack.enter_context(on_cluster(work, self.client))
            if self.checkpoint is not None:
                mapper = stack.enter_context(self.checkpoint.resuming(mapper))
            yield mapper

    def run(
        self,
        work: Work[Item, Outcome],
        absorb: Callable[[Outcome], bool | None],
        items: Sequence[Item],
        sizes: Sequence[int] | None = None,
    ) -> None:
        """`absorb` the outcomes of the `items` in order, until it returns True."""
        sizes = [1] * len(items) if sizes is None else sizes
        # Blocks that are only read back would make the time left look short.
        kept = 0 if self.checkpoint is None else self.checkpoint.finished()
        self.progress.start(sum(sizes[kept:]))
        with self.mapping(work) as mapper:
            for position, outcome in enumerate(mapper(items)):
                if position >= kept:
                    self.progress.advance(sizes[position])
                if absorb(outcome) or (self.outer is not None and self.outer[0]):
                    return

    def run_blocks(
        self,
        work: Work[Block, Outcome],
        absorb: Callable[[Outcome], bool | None],
        *,
        draws: int,
        block_size: int,
        seed: int,
    ) -> None:
        """Split `draws` into blocks. The result depends on `seed` and `block_size` alone."""
        blocks = blocks_of(draws, block_size, seed)
        self.run(work, absorb, blocks, [block.size for block in blocks])
