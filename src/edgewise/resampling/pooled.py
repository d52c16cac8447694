"""The debiased test on arrays: relabellings whose edges are pooled into one null distribution."""

from dataclasses import dataclass

import numpy as np

from edgewise.estimators.base import Cancel, Floats
from edgewise.estimators.correlations import fisher_z
from edgewise.estimators.debiased import Debiased, debiased
from edgewise.measures.edges import EdgeIndex
from edgewise.measures.equality import scatter
from edgewise.resampling.corrections import Family, PValues, with_error
from edgewise.resampling.designs import Plan
from edgewise.resampling.nulls import NullModel
from edgewise.resampling.runner import Block, Runner
from edgewise.resampling.strata import Labels

# Roots of the statistic are counted in bins. A draw in the observed value's bin counts as larger.
_BINS_PER_UNIT, _BINS = 512, 16_384


def _bins(statistics: Floats) -> np.ndarray:
    return np.asarray(np.minimum(np.sqrt(statistics) * _BINS_PER_UNIT, _BINS - 1), np.intp)


@dataclass
class Tally:
    tails: Floats  # (contrast, bin): summed over draws, the share of edges in this bin or above
    squares: Floats  # (bin,): the sum of the squared shares, for the test of all groups
    steps: Floats  # (2, edge) for the step-down, if that is wanted
    usable: int = 0
    moved: int = 0

    def add(self, other: "Tally") -> None:
        self.tails += other.tails
        self.squares += other.squares
        self.steps += other.steps
        self.usable += other.usable
        self.moved += other.moved


class PooledRelabelling:
    """Contrast 0 covers all groups; the `pairs` of groups follow."""

    def __init__(
        self,
        null: NullModel,
        plan: Plan,
        edges: EdgeIndex,
        weights: Floats,
        pairs: list[list[int]],
        observed: Floats,
        step_down: bool,
    ) -> None:
        self.estimator, self.design = Debiased(null.data), plan.design(null.log_odds)
        self.plan, self.edges, self.weights, self.pairs = plan, edges, weights, pairs
        self.observed = observed
        self.family = Family(self.observed * (1 - 1e-6) if step_down else np.zeros(0))

    def _scores(self, labels: Labels, cancel: Cancel) -> Floats | None:
        found = np.empty((len(self.weights), len(self.edges.a)), np.float32)
        for group in range(len(found)):
            sample = self.estimator.sample(labels == group)
            partials = debiased(sample.correlations(), len(sample.leverages), self.edges, cancel)
            if partials is None:
                return None
            found[group] = fisher_z(partials.astype(np.float32))
        return found

    def _empty(self) -> Tally:
        tails = np.zeros((1 + len(self.pairs), _BINS))
        return Tally(tails, np.zeros(_BINS), np.zeros((2, len(self.family.thresholds))))

    def __call__(self, block: Block, cancel: Cancel) -> Tally:
        tally, weights = self._empty(), self.weights[:, None].astype(np.float32)
        for labels in self.design.draw(block.rng(), block.size):
            if (scores := self._scores(labels, cancel)) is None:
                continue
            for contrast, groups in enumerate([list(range(len(scores))), *self.pairs]):
                statistics = scatter(scores[groups], weights[groups])[0]
                counts = np.bincount(_bins(statistics * (1 + 1e-5)), minlength=_BINS)
                tail = np.cumsum(counts[::-1])[::-1] / len(statistics)
                tally.tails[contrast] += tail
                if not contrast:
                    tally.squares += tail**2
                    if tally.steps.size:
                        tally.steps += self.family.count(statistics[None], np.ones(1))
            tally.usable += 1
            tally.moved += int(np.sum(labels != self.plan.labels))
        return tally

    def run(self, runner: Runner, draws: int, seed: int) -> Tally:
        total = self._empty()
        size = int(np.clip(200_000 // self.estimator.scorer.values.shape[1] ** 2, 1, 8))
        runner.run_blocks(self, total.add, draws=draws, block_size=size, seed=seed)
        return total

    def moved(self, tally: Tally) -> tuple[float, float]:
        """The units that change group in an average draw, and how many would without leaning."""
        return tally.moved / max(tally.usable, 1), float(self.design.freedom().sum())

    def pvalues(self, tally: Tally, contrast: int, statistics: Floats) -> Floats:
        """The observed labelling counts as one more draw, with this one edge as large."""
        shares = tally.tails[contrast, _bins(statistics)]
        return np.asarray((shares + 1 / len(self.edges.a)) / (tally.usable + 1))

    def edge_pvalues(self, tally: Tally) -> PValues:
        draws, at = max(tally.usable, 1), _bins(self.observed)
        variances = np.maximum(tally.squares / draws - (tally.tails[0] / draws) ** 2, 0) / draws
        value = self.pvalues(tally, 0, self.observed)
        return with_error(value, np.sqrt(variances)[at])
