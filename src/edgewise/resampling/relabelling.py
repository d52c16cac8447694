"""The permutation test on arrays: an estimator, a design, a null model and statistics, joined."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Cancel, Fitter, Floats
from edgewise.resampling.corrections import PValues, StepDown, adjust_resampled, from_counts
from edgewise.resampling.designs import Design, row_weights
from edgewise.resampling.runner import Block, Runner
from edgewise.resampling.statistics import EdgeDifferences, NetworkStatistic


@dataclass
class Tally:
    """What is kept of the draws. Nothing in it grows with draws times edges."""

    usable: int  # draws in which every fit succeeded; all below is about these
    moved: int  # rows that changed label
    edge_counts: NDArray[np.int64]
    step_down_counts: NDArray[np.int64]
    empty: NDArray[np.int64]  # (group,): fits without any edge
    isolated: NDArray[np.int64]  # (node,): draws in which it varied too little in some group
    values: list[Floats] = field(repr=False)  # each block's (draw, statistic)

    def add(self, other: "Tally") -> None:
        for part in fields(self):
            total = getattr(self, part.name)
            total += getattr(other, part.name)
            setattr(self, part.name, total)


class Relabelling:
    """Compares `observed` networks (1, group, network, node, node) with relabelled ones."""

    def __init__(
        self,
        fitter: Fitter,
        design: Design,
        log_odds: Floats | None,
        differences: EdgeDifferences,
        statistics: Sequence[NetworkStatistic],
        observed: Floats,
    ) -> None:
        self.fitter, self.design, self.log_odds = fitter, design, log_odds
        self.differences, self.statistics, self.observed = differences, statistics, observed
        self.accuracy = max(fitter.accuracy, 1e-12 * float(np.abs(observed).max()))
        self.thresholds = differences(observed)[0] - differences.rounding(self.accuracy)
        self.step_down = StepDown(self.thresholds)

    def __call__(self, block: Block, cancel: Cancel) -> Tally:
        labels = self.design.draw(block.rng(), block.size, self.log_odds)
        fits = self.fitter.fit(row_weights(labels), cancel, precise=False)
        # The observed fit succeeded, so the draws that also did are the ones it is like.
        usable = ~fits.failed.any(axis=1)
        networks = fits.networks if usable.all() else fits.networks[usable]
        differences = self.differences(networks)
        return Tally(
            usable=int(usable.sum()),
            moved=int(np.count_nonzero(labels[usable] != self.design.labels)),
            edge_counts=(differences >= self.thresholds).sum(axis=0),
            step_down_counts=self.step_down.count(differences),
            empty=(~networks.any(axis=(2, 3, 4))).sum(axis=0),
            isolated=fits.isolated[usable].any(axis=1).sum(axis=0),
            values=[np.column_stack([statistic(networks) for statistic in self.statistics])],
        )

    def run(self, runner: Runner, draws: int, seed: int) -> Tally:
        total: list[Tally] = []

        def absorb(tally: Tally) -> None:
            if total:
                total[0].add(tally)
            else:
                total.append(tally)

        runner.run_blocks(self, absorb, draws=draws, block_size=self._block_size(), seed=seed)
        return total[0]

    def _block_size(self) -> int:
        """Whole vectors of draws: enough to hide Python's overhead, few enough to fit in cache."""
        work = 4 * self.observed[0, 0].size + len(self.design.labels)
        return 16 * int(np.clip(20_000 // work, 1, 8)) if self.fitter.compiled else 16

    def network_values(self, tally: Tally) -> dict[str, Floats]:
        """Each statistic's observed value, followed by its value in every draw."""
        columns = np.concatenate(tally.values).T
        return {
            statistic.name: np.append(statistic(self.observed), draws)
            for statistic, draws in zip(self.statistics, columns, strict=True)
        }

    def network_pvalues(self, tally: Tally) -> PValues:
        counts, variances = [], []
        for statistic, values in zip(
            self.statistics, self.network_values(tally).values(), strict=True
        ):
            sizes = np.abs(values - statistic.centre(values))
            rounding = statistic.rounding(self.accuracy)
            counts.append(np.sum(sizes[1:] >= sizes[0] - rounding))
            # A centre taken from the draws errs by SD / sqrt(draws), which moves the p-value by
            # that times the density of the draws there. Ties move with the observed value.
            gaps = np.abs(sizes - sizes[0])
            density = 2 * np.mean((gaps > rounding) & (gaps < values.std() / 4))
            variances.append(statistic.centred * density**2 / len(values))
        return from_counts(np.array(counts), tally.usable, np.array(variances))

    def edge_pvalues(self, tally: Tally, correction: str) -> tuple[PValues, PValues]:
        """Each edge's p-value, before and after the correction."""
        raw = from_counts(tally.edge_counts, tally.usable)
        if correction == "max":
            return raw, from_counts(self.step_down.finish(tally.step_down_counts), tally.usable)
        return raw, adjust_resampled(raw, correction)
