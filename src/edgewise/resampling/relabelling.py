"""The permutation test on arrays: an estimator, a design, a null model and statistics, joined."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import partial

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Cancel, Fits, Floats
from edgewise.resampling.corrections import Family
from edgewise.resampling.designs import Plan
from edgewise.resampling.nulls import NullModel
from edgewise.resampling.runner import VECTOR, Block, Runner, batch_size, blocks_of
from edgewise.resampling.statistics import Statistics, Summaries
from edgewise.resampling.strata import Labels


@dataclass
class Tally:
    """What is kept of the draws. Nothing in it grows with draws times edges."""

    usable: int  # draws in which every fit succeeded; all below is about these
    moved: Floats  # (group,): its units that changed label
    edge_counts: Floats
    contrast_counts: Floats
    empty: NDArray[np.int64]  # (network,): fits without any edge
    isolated: NDArray[np.int64]  # (node,): draws in which it varied too little in some group
    repaired: int  # draws with a correlation matrix that was not positive definite
    summaries: list[Summaries] = field(repr=False)
    # What each draw counts for in `moved` and the counts: 1, unless listed labellings lean.
    odds: list[Floats] = field(repr=False)

    def add(self, other: "Tally") -> None:
        for part in fields(self):
            total = getattr(self, part.name)
            total += getattr(other, part.name)
            setattr(self, part.name, total)


class Relabelling:
    """Compares the `observed` fits, which are one draw, with those of other labellings.

    If there are no more of those than `resamples`, it takes each one once. Only the
    `watched` edges, if there are such, get p-values of their own.
    """

    def __init__(
        self,
        statistics: Statistics,
        plan: Plan,
        null: NullModel | None,
        observed: Fits,
        resamples: int,
        cancel: Cancel,
        watched: Sequence[int] | None = None,
    ) -> None:
        self.watched = slice(None) if watched is None else np.array(watched, np.intp)
        log_odds, self.shortfall = (null.log_odds, null.shortfall) if null else (None, 1.0)
        self.statistics, self.plan, self.design = statistics, plan, plan.design(log_odds)
        self.leans = log_odds is not None
        adjusted = self.leans or self.shortfall > 1
        # Splitting a few clusters makes new labellings, but no new evidence.
        self.least_pvalue = plan.least_pvalue() if adjusted and plan.clusters is not None else 0.0
        self.nodes = math.isqrt(observed.networks[0, 0, 0].size)
        others = np.inf if self.design.labellings is None else self.design.labellings - 1
        self.exact, self.draws = bool(others <= resamples), int(min(others, resamples))
        largest = float(np.abs(observed.networks).max())
        self.accuracy = max(statistics.fitter.accuracy, 1e-12 * largest)
        edges, self.observed = statistics(observed, cancel)
        edges = edges[:, :, self.watched] / self.shortfall
        # One allowance for all edges keeps the step-down in exact agreement with the maximum.
        self.edge_rounding = self.accuracy / float(statistics.scales.min())
        self.strength_rounding = self.accuracy * math.sqrt(len(statistics.edges.a))
        self.edges = Family(edges[0, 0] - self.edge_rounding)
        self.contrasts = Family(edges[0, 1:] - self.edge_rounding)

    def __call__(self, block: Block, cancel: Cancel) -> Tally:
        return self._tally(self._labels(block), cancel)

    def _labels(self, block: Block) -> Labels:
        if self.exact:
            return self.design.numbered(1 + block.start + np.arange(block.size))
        return self.design.draw(block.rng(), block.size)

    def _tally(self, labels: Labels, cancel: Cancel) -> Tally:
        fits = self.statistics.fitter.fit(self.plan.weights(labels), cancel, precise=False)
        with np.errstate(all="ignore"):  # a failed fit may hold anything
            edges, summaries = self.statistics(fits, cancel)
        # The observed fit succeeded, so the draws that also did are the ones it is like.
        usable = ~fits.failed.any(axis=1) & summaries.finite()
        edges = (edges if usable.all() else edges[usable])[:, :, self.watched]
        labels = labels[usable]
        odds = self.design.odds(labels) if self.exact else np.ones(len(labels))
        moves = np.einsum("d,du->u", odds, labels != self.plan.labels)
        return Tally(
            usable=int(usable.sum()),
            moved=np.bincount(self.plan.labels, moves).astype(float),
            edge_counts=self.edges.count(edges[:, 0], odds),
            contrast_counts=self.contrasts.count(edges[:, 1:], odds),
            empty=np.sum(~fits.networks.any(axis=(2, 3, 4)) & usable[:, None], axis=0),
            isolated=fits.isolated[usable].any(axis=1).sum(axis=0),
            repaired=int(fits.repaired[usable].any(axis=1).sum()),
            summaries=[Summaries._make(part[usable] for part in summaries)],
            odds=[odds],
        )

    @property
    def _block_size(self) -> int:
        networks, rows = self.plan.groups * self.plan.waves, len(self.plan.labels) * self.plan.waves
        return batch_size(self.nodes, rows, networks, self.statistics.fitter.compiled)

    def run(self, runner: Runner, seed: int) -> Tally:
        total: list[Tally] = []
        absorb = partial(_add_to, total)
        runner.run_blocks(self, absorb, draws=self.draws, block_size=self._block_size, seed=seed)
        return total[0]

    def run_until(self, settled: Callable[[Tally], bool], seed: int, cancel: Cancel) -> Tally:
        """The draws of `run`, on this thread, and at first only a vector at a time."""
        total: list[Tally] = []
        for block in blocks_of(self.draws, self._block_size, seed):
            cuts = [at for at in (VECTOR, 2 * VECTOR, 4 * VECTOR) if block.start < at < block.size]
            for labels in np.split(self._labels(block), cuts):
                _add_to(total, self._tally(labels, cancel))
                if cancel[0] or settled(total[0]):
                    return total[0]
        return total[0]


def _add_to(total: list[Tally], tally: Tally) -> None:
    if total:
        total[0].add(tally)
    else:
        total.append(tally)
