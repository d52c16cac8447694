"""The groups' rows as the sampler takes them, and what kind of variable each node is."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import helmert

from edgewise.estimators.base import Floats, Observations
from edgewise.estimators.correlations import repair
from edgewise.estimators.influence import Adjusted


class Variable(NamedTuple):
    levels: Floats  # the answer that each category stands for; none for a continuous node
    reference: float | None = None  # of a Blume-Capel variable
    unit_variance: bool = False  # a continuous node is scaled so that its precision is 1

    @property
    def highest(self) -> int:
        return max(len(self.levels) - 1, 0)

    @property
    def offset(self) -> float:
        return 0.0 if self.reference is None else float(self.reference - self.levels[0])

    @property
    def width(self) -> int:
        """How many threshold parameters it has."""
        return 2 if self.reference is not None else self.highest or 2 - self.unit_variance

    @property
    def basis(self) -> Floats:
        """(category, parameter), against category 0. A continuous node's stand in for two."""
        if self.reference is None:
            return np.eye(self.width + 1)[:, 1:]
        scores = (np.arange(len(self.levels)) - self.offset)[:, None] ** [1, 2]
        return np.asarray(scores - scores[0])

    @property
    def powers(self) -> Floats:
        """The parameters that give the thresholds c and, where that is something else, c * c."""
        if not self.highest:
            return np.array([[1.0, 0.0], [0.0, 0.0]])[:, : self.width]
        wanted = np.arange(self.highest + 1.0)[:, None] ** [1, 2] * [1, self.highest > 1]
        return np.asarray(np.linalg.lstsq(self.basis, wanted)[0].T)


@dataclass(frozen=True)
class Model:
    variables: list[Variable]
    values: Floats  # (row, node): categories from 0, or scaled values; a gap holds a typical one
    counts: Floats  # (row,): equal rows are merged
    bounds: NDArray[np.intp]  # (group + 1,)
    gaps: NDArray[np.intp]  # (gap, 2)
    classic: bool

    @classmethod
    def of(
        cls,
        data: Observations,
        labels: NDArray[np.integer],
        references: Mapping[int, float],
        classic: bool,
    ) -> "Model":
        """`references` has the Blume-Capel nodes, by position."""
        values, variables = np.array(data.values), []
        for j, column in enumerate(values.T):
            levels = np.unique(column[~np.isnan(column)])
            if j in references:
                levels = np.arange(levels[0], levels[-1] + 1)
            elif data.types[j] == "continuous":
                levels = levels[:0]
            variables.append(Variable(levels, references.get(j), not classic))
            if len(levels):
                column[:] = np.where(np.isnan(column), np.nan, np.searchsorted(levels, column))
        members = [labels == group for group in range(labels.max() + 1)]
        if (smooth := np.array([not variable.highest for variable in variables])).any():
            values[:, smooth] = _scaled(values, members, smooth, classic)
        parts = [_merged(values[rows]) for rows in members]
        table, counts = (np.concatenate(part) for part in zip(*parts, strict=True))
        bounds = np.cumsum([0, *(len(rows) for rows, _ in parts)])
        typical = [np.nanquantile(values[rows], 0.5, axis=0, method="lower") for rows in members]
        filled = np.where(np.isnan(table), np.repeat(typical, np.diff(bounds), axis=0), table)
        return cls(
            variables, filled, counts.astype(float), bounds, np.argwhere(np.isnan(table)), classic
        )

    @property
    def groups(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def pairs(self) -> NDArray[np.intp]:
        return np.column_stack(np.triu_indices(len(self.variables), 1))

    @cached_property
    def widths(self) -> NDArray[np.intp]:
        """Each block's parameters: the pairs', then the nodes'."""
        return np.array([1] * len(self.pairs) + [v.width for v in self.variables])

    @cached_property
    def offsets(self) -> Floats:
        """The values whose scores are 0: by default the means.

        From a scale's end, an edge's difference could stand in for one in the thresholds, whose
        prior would then decide it.
        """
        if self.classic:
            return np.array([variable.offset for variable in self.variables])
        return np.asarray(self.counts @ self.values / self.counts.sum())

    @cached_property
    def scores(self) -> Floats:
        return np.asarray(self.values - self.offsets)

    @cached_property
    def _uncentring(self) -> sparse.csr_array:
        shifts = np.zeros((self.widths.sum() - len(self.pairs), len(self.pairs)))
        ends = np.cumsum(self.widths[len(self.pairs) :])
        slopes = [variable.powers[0] for variable in self.variables]
        for node, other in (self.pairs.T, self.pairs.T[::-1]):
            for pair, (j, k) in enumerate(zip(node, other, strict=True)):
                distance = self.offsets[k] - self.variables[k].offset
                shifts[ends[j] - len(slopes[j]) : ends[j], pair] = slopes[j] * distance
        return sparse.csr_array(shifts)

    def uncentred(self, parameters: Floats) -> Floats:
        """The `parameters` (parameter, ...) for scores that start at 0 or at the reference."""
        found, pairs = parameters.reshape(len(parameters), -1).copy(), len(self.pairs)
        found[pairs:] -= self._uncentring @ found[:pairs]
        return found.reshape(parameters.shape)

    def correlations(self) -> list[Floats]:
        samples = [
            self.values[r].repeat(self.counts[r].astype(int), 0)
            for r in map(self.rows, range(self.groups))
        ]
        return [Adjusted.of(rows.T, rows[:, :0]).correlations() for rows in samples]

    def rows(self, group: int) -> slice:
        return slice(self.bounds[group], self.bounds[group + 1])

    def slab_factors(self) -> Floats:
        """For each pair. The wider two scales are, the smaller the weights that they have."""
        squares = sum(
            counts @ (values - counts @ values / counts.sum()) ** 2
            for rows in map(self.rows, range(self.groups))
            for values, counts in [(self.values[rows], self.counts[rows])]
        )
        products = np.sqrt(squares / self.counts.sum())[self.pairs].prod(axis=1)
        return np.asarray(0.25 / np.maximum(products, 0.25))

    def least_cells(self) -> Floats:
        """For each pair, the fewest people in any group's table of low against high answers."""
        least, (a, b) = np.full(len(self.pairs), np.inf), self.pairs.T
        for rows in map(self.rows, range(self.groups)):
            values, counts = self.values[rows], self.counts[rows]
            high = values > counts @ values / counts.sum()
            for first in (high, ~high):
                for second in (high, ~high):
                    least = np.minimum(least, ((first.T * counts) @ second)[a, b])
        smooth = np.array([not variable.highest for variable in self.variables])
        return np.where(smooth[a] & smooth[b], np.inf, least)


def contrast_design(groups: int, classic: bool) -> Floats:
    """From (baseline, contrasts...) to each group's value."""
    # Over the root of 2, any two groups' difference has the prior of one contrast.
    shrink = 1.0 if classic and groups > 2 else np.sqrt(0.5)
    return np.column_stack([np.ones(groups), -shrink * helmert(groups).T])


def _merged(rows: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """Rows with gaps stay apart, as each is imputed on its own."""
    holed = np.isnan(rows).any(axis=1)
    distinct, counts = np.unique(rows[~holed], axis=0, return_counts=True)
    return np.vstack([distinct, rows[holed]]), np.append(counts, np.ones(holed.sum(), np.intp))


def _scaled(
    values: Floats, members: list[NDArray[np.bool_]], smooth: NDArray[np.bool_], classic: bool
) -> Floats:
    """In units of the pooled SD or, by default, of what the other nodes leave in each group."""
    values = values / np.nanmax(np.abs(values), axis=0)
    found = (values - np.nanmean(values, axis=0))[:, smooth]
    variances = np.array([np.nanvar(found[rows], axis=0) for rows in members])
    if classic:
        return np.asarray(
            found / np.sqrt(np.average(variances, axis=0, weights=np.sum(members, axis=1)))
        )
    for rows, variance in zip(members, variances, strict=True):
        centred, known = (
            np.nan_to_num(values[rows] - np.nanmean(values[rows], axis=0)),
            ~np.isnan(values[rows]),
        )
        lengths = np.sqrt((centred**2).T @ known) + 1e-150
        correlations = (centred.T @ centred / lengths / lengths.T)[None]
        np.fill_diagonal(correlations[0], 1)
        repair(correlations)
        n, p = centred.shape
        left = variance / np.linalg.inv(correlations[0]).diagonal()[smooth] * n / (n - p)
        found[rows] /= np.sqrt(left)
    return np.asarray(found)
