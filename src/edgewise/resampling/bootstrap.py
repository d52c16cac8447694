"""Bootstrap draws on arrays: who is resampled together, and what is kept of each fit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Cancel, Fits, Fitter, Floats
from edgewise.kernels.counts import tally_picks
from edgewise.measures.chosen import Measures
from edgewise.measures.edges import EdgeIndex
from edgewise.resampling.designs import Plan
from edgewise.resampling.runner import Block, Runner, batch_size


class Units:
    """Rows, people or clusters, numbered so that each pool (a group's stratum) is one run."""

    def __init__(self, plan: Plan) -> None:
        own = plan.strata if plan.paired else np.arange(len(plan.labels))
        own = own if plan.clusters is None else plan.clusters
        pools = np.zeros(own.max() + 1, np.intp)
        pools[own] = 0 if plan.paired else plan.strata * plan.groups + plan.labels
        self.of_rows = np.argsort(np.argsort(pools, kind="stable"))[own].repeat(plan.waves)
        _, starts, self.pools, sizes = np.unique(np.sort(pools), True, True, True)
        self.starts, self.sizes = starts[self.pools], sizes[self.pools]
        self.cells = plan.cells(plan.labels)
        members = [np.unique(self.of_rows[self.cells == c]) for c in range(self.cells.max() + 1)]
        #: For each cell: its units, and those less one for each pool.
        self.counts = np.array([len(units) for units in members])
        self.spare = self.counts - [len(np.unique(self.pools[units])) for units in members]
        layout = self.starts, self.sizes, self.of_rows, self.cells
        self._layout = [part.astype(np.uint64) for part in layout]

    def resampled(self, rng: np.random.Generator, count: int) -> Floats:
        """Weights (draw, cell, row), with as many units from each pool as it has."""
        weights = np.zeros((len(self.counts), count, len(self.cells)), np.float32)
        bits = rng.integers(2**32, size=(count, len(self.pools)), dtype=np.uint32)
        starts, sizes, units, cells = self._layout
        tally_picks(bits, starts, sizes, units, cells, weights)
        return weights.swapaxes(0, 1)

    def thinned(self, rng: np.random.Generator, dropped: Floats) -> Floats:
        """Weights (draw, cell, row), without each draw's share of the units of every pool."""
        places = (self.pools + rng.random((len(dropped), len(self.pools)))).argsort().argsort()
        rounding = rng.random((len(dropped), self.pools.max() + 1))[:, self.pools]
        kept = places - self.starts + rounding >= dropped[:, None] * self.sizes
        return self.weights(kept[:, self.of_rows])

    def weights(self, kept: NDArray[np.bool_]) -> Floats:
        """From the rows that are `kept` (draw, row)."""
        members = self.cells == np.arange(len(self.counts))[:, None]
        return np.asarray(kept[:, None] & members, np.float32)


class Reader(NamedTuple):
    """Fits row weights, and reads the edges and then the node measures."""

    fitter: Fitter
    edges: EdgeIndex
    measures: Measures

    def read(self, fits: Fits, cancel: Cancel) -> Floats:
        """As (draw, cell, item); NaN throughout a cell whose fit failed."""
        with np.errstate(all="ignore"):  # a failed fit may hold anything
            by_node = self.measures(fits, self.fitter.column_nodes, cancel)[1]
        items = np.concatenate([self.edges.read(fits.networks), by_node], axis=2)
        items[fits.failed | ~np.isfinite(by_node).all(axis=2)] = np.nan
        return items

    def __call__(self, weights: Floats, cancel: Cancel) -> Floats:
        return self.read(self.fitter.fit(weights, cancel, precise=False), cancel)

    def block_size(self, units: Units) -> int:
        nodes, compiled = len(self.fitter.column_nodes), self.fitter.compiled
        return batch_size(nodes, len(units.cells), len(units.counts), compiled)


class Draws(NamedTuple):
    values: Floats  # (cell, item, draw), of the draws in which every fit succeeded
    failed: NDArray[np.intp]  # (cell,)
    isolated: NDArray[np.intp]  # (node,): draws in which it varied too little in some cell


def draw(reader: Reader, units: Units, runner: Runner, items: int, count: int, seed: int) -> Draws:
    values = np.empty((len(units.counts), items, count), np.float32)
    failed, filled = np.zeros(len(units.counts), np.intp), 0
    isolated = np.zeros(reader.fitter.column_nodes.max() + 1, np.intp)

    def work(block: Block, cancel: Cancel) -> tuple[Floats, NDArray[np.intp]]:
        fits = reader.fitter.fit(units.resampled(block.rng(), block.size), cancel, precise=False)
        return reader.read(fits, cancel).astype(np.float32), fits.isolated.any(axis=1).sum(axis=0)

    def absorb(outcome: tuple[Floats, NDArray[np.intp]]) -> None:
        nonlocal filled, failed, isolated
        lost = np.isnan(outcome[0][:, :, 0])
        usable = outcome[0][~lost.any(axis=1)]
        values[:, :, filled : filled + len(usable)] = usable.transpose(1, 2, 0)
        filled, failed, isolated = filled + len(usable), failed + lost.sum(0), isolated + outcome[1]

    runner.run_blocks(work, absorb, draws=count, block_size=reader.block_size(units), seed=seed)
    return Draws(values[:, :, :filled], failed, isolated)


def crowding_excess(columns: int, rows: int) -> float:
    """How many times too large the draws' variance of a partial correlation is on Fisher's scale.

    A draw repeats rows with Poisson weights w, and so has fewer to spare. For normal rows, with
    the share k = columns / rows, a row's leverage is f = c w / (1 + c w) with the mean k, and
    the variance is mean(f ** 2) / (k * (k - mean(f ** 2))) over the rows.
    """
    share, weights = columns / rows, np.arange(24.0)
    chances = np.exp(-1) / np.cumprod(np.maximum(weights, 1))
    c = share
    for _ in range(200):
        leverages = c * weights / (1 + c * weights)
        c *= share / (chances @ leverages)
    squares = chances @ leverages**2
    return float(squares * (1 - share) / (share * (share - squares)) - 1)
