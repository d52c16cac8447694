"""Whether a difference survives other reasonable analyses, and which rows it leans on."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from edgewise.data.dataset import Dataset
from edgewise.errors import InputError
from edgewise.estimators import floors
from edgewise.estimators.base import Cancel, Estimator, Fits, Floats
from edgewise.estimators.gaussian import Correlation, Glasso, PartialCorrelation
from edgewise.estimators.influence import Adjusted, Influence, Inverse
from edgewise.estimators.nodewise import Ising, Mixed
from edgewise.estimators.scoring import Scorer
from edgewise.measures.edges import EdgeIndex
from edgewise.methods.estimation import fit_groups
from edgewise.resampling.bootstrap import Reader, Units
from edgewise.resampling.runner import Block, Runner

_LEFT_OUT = 2  # rows
_RIDGE, _NUMBERS_AT_ONCE = 0.1, 200_000


class Influences:
    """What each row adds to each edge. For other estimators, partial correlations stand in."""

    def __init__(self, dataset: Dataset, estimator: Estimator, edges: EdgeIndex) -> None:
        self.dataset, self.estimator, self.edges = dataset, estimator, edges
        self.partial = not isinstance(estimator, Correlation)
        self.members = [dataset.labels == cell for cell in range(len(dataset.cells))]

    @cached_property
    def scorer(self) -> Scorer:
        kind = self.estimator.settings().get("correlation", "pearson")
        return Scorer(self.dataset.observations.values, kind.replace("polychoric", "normal_scores"))

    @cached_property
    def _by_cell(self) -> list[Influence]:
        found = []
        for members in self.members:
            columns = self.scorer(members)
            if (gaps := np.isnan(columns)).any():
                columns = np.where(gaps, np.nanmean(columns, axis=1, keepdims=True), columns)
            sample = Adjusted.of(columns, self.dataset.observations.covariates[members])
            inverse = Inverse.of(sample.correlations()) if self.partial else None
            found.append(
                Influence.on_partials(sample, inverse)
                if inverse
                else Influence.on_correlations(sample)
            )
        return found

    def _pushes(
        self, contrast: Floats, fisher: bool = False
    ) -> Iterator[tuple[slice, NDArray[np.intp], Floats]]:
        """For runs of edges: the rows that count, and what each adds (edge, row)."""
        cells = np.flatnonzero(contrast)
        rows = np.concatenate([np.flatnonzero(self.members[cell]) for cell in cells])
        step = max(1, _NUMBERS_AT_ONCE // len(rows))
        for at in range(0, len(self.edges.a), step):
            part = slice(at, at + step)
            a, b = self.edges.a[part], self.edges.b[part]
            yield (
                part,
                rows,
                np.hstack([contrast[c] * self._by_cell[c].by_row(a, b, fisher) for c in cells]),
            )

    def _by_unit(self, contrast: Floats, units: Units) -> Iterator[tuple[slice, Floats]]:
        for part, rows, pushes in self._pushes(contrast):
            members = units.of_rows[rows]
            if (np.diff(members) <= 0).any():
                order = np.argsort(members, kind="stable")
                starts = np.unique(members[order], return_index=True)[1]
                pushes = np.add.reduceat(pushes[:, order], starts, axis=1)
            yield part, pushes - pushes.mean(axis=1, keepdims=True)

    def accelerations(self, contrasts: Floats, units: Units) -> Floats:
        """For BCa intervals (contrast, edge), from the skew of what whole units add."""
        found = np.zeros((len(contrasts), len(self.edges.a)))
        for k, contrast in enumerate(contrasts):
            for part, sums in self._by_unit(contrast, units):
                cubes, squares = np.vecdot(sums * sums, sums), np.vecdot(sums, sums)
                found[k, part] = cubes / (6 * squares**1.5 + 1e-30)
        return found

    def degrees_of_freedom(self, units: Units) -> Floats:
        """Of each cell's typical standard error: fewer, the more a few units make up of it."""
        found = []
        for cell, count, rows in zip(
            np.eye(len(units.counts)), units.counts, self.dataset.sizes, strict=True
        ):
            shares = [
                np.vecdot(squares, squares) / (squares.sum(axis=1) ** 2 + 1e-30)
                for _, sums in self._by_unit(cell, units)
                for squares in [sums * sums]
            ]
            free = 1 - (self.partial * len(self.dataset.nodes)) / rows
            found.append(2 * free / max(np.concatenate(shares).mean() - 1 / count, 2 / count))
        # A few clusters hide their own tails; half as many degrees of freedom restore the coverage.
        share = 1 if self.dataset.plan.clusters is None else 0.5
        return np.asarray(np.maximum(share * np.minimum(found, units.spare), 1.0))

    def leading_rows(self, contrasts: Floats, signs: Floats) -> tuple[NDArray[np.intp], Floats]:
        """The rows (contrast, edge, rank) that add most in the direction of `signs`; how much."""
        leaders = np.zeros((*signs.shape, _LEFT_OUT), np.intp)
        amounts = np.zeros(leaders.shape)
        for k, contrast in enumerate(contrasts):
            # On the raw scale, two outliers that push an edge towards 1 would hide each other.
            for part, rows, pushes in self._pushes(contrast, fisher=True):
                pushes *= np.where(signs[k, part, None] < 0, -1, 1)
                for rank in range(_LEFT_OUT):
                    best = np.arange(len(pushes)), pushes.argmax(axis=1)
                    leaders[k, part, rank], amounts[k, part, rank] = rows[best[1]], pushes[best]
                    pushes[best] = -np.inf
        return leaders, amounts

    def floor_shifts(self, fits: Fits) -> Floats | None:
        """On Fisher's scale (cell, edge), what unequal answer frequencies alone would give."""
        data, estimator = self.dataset.observations, self.estimator
        if not isinstance(estimator, PartialCorrelation | Correlation):
            return None
        coarse = floors.coarse_columns(data, self.dataset.labels)
        if estimator.kind == "polychoric" or not coarse.any():
            return None
        loadings = [floors.loadings(self.scorer(members), coarse) for members in self.members]
        shifts = floors.expected_shifts(
            fits.correlations[0], loadings, self.dataset.sizes, self.partial
        )
        return self.edges.read(shifts[:, None])


def other_analyses(
    dataset: Dataset, estimator: Estimator, reader: Reader, fits: Fits, runner: Runner
) -> dict[str, Floats | None]:
    """Each sensitivity run's edges (cell, edge), or None if it cannot be fitted."""
    data = dataset.observations
    runs = {}
    if data.covariates.size:
        runs["without_covariates"] = estimator, data._replace(covariates=data.covariates[:, :0])
    if isinstance(estimator, Glasso | Ising | Mixed):
        less, more = (0.0, estimator.gamma + 0.25) if estimator.gamma else (0.25, 0.5)
        runs |= {f"gamma_{g:g}": (replace(estimator, gamma=g), data) for g in (less, more)}
    if isinstance(estimator, Glasso | PartialCorrelation | Correlation):
        name, other = (
            ("values", "pearson") if estimator.kind == "spearman" else ("ranks", "spearman")
        )
        runs[name] = replace(estimator, correlation=other), data
    found: dict[str, Floats | None] = {}
    for name, (variant, observations) in runs.items():
        try:
            refitted = fit_groups(variant.prepare(observations), dataset, runner)
            found[name] = reader.edges.read(refitted.networks)[0]
        except InputError:
            found[name] = None
    if isinstance(estimator, PartialCorrelation):
        shrunk = runner.call(lambda cancel: reader.fitter.unpenalised(fits, _RIDGE, cancel))
        found["ridge"] = np.tanh(reader.edges.read(shrunk)[0])
    return found


def without_rows(
    reader: Reader, units: Units, rows: NDArray[np.intp], edges: NDArray[np.intp], runner: Runner
) -> Floats:
    """Each of the `edges` in every cell (edge, cell), refitted without its own `rows` (edge, k)."""
    distinct, fit_of = np.unique(np.sort(rows, axis=1), axis=0, return_inverse=True)
    found = np.empty((len(edges), len(units.counts)))

    def work(block: Block, cancel: Cancel) -> tuple[NDArray[np.intp], Floats]:
        kept = np.ones((block.size, len(units.cells)), np.bool_)
        np.put_along_axis(kept, distinct[block.start : block.start + block.size], False, axis=1)
        mine = np.flatnonzero((fit_of >= block.start) & (fit_of < block.start + block.size))
        values = reader(units.weights(kept), cancel)
        return mine, values[fit_of[mine] - block.start, :, edges[mine]]

    def absorb(outcome: tuple[NDArray[np.intp], Floats]) -> None:
        found[outcome[0]] = outcome[1]

    runner.run_blocks(
        work, absorb, draws=len(distinct), block_size=reader.block_size(units), seed=0
    )
    return found
