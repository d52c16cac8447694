"""Nodes as the columns of a design matrix, and the way back from slopes to edges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats, Observations, commonest_first
from edgewise.kernels.losses import GAUSSIAN, LOGISTIC, MULTINOMIAL, POISSON
from edgewise.kernels.nodewise import Columns
from edgewise.kernels.patterns import find_patterns


class Coding:
    """0/1 columns for binary and nominal nodes, then the other nodes, then the covariates.

    The commonest answer is the reference, so that no name matters, and the kernel's work, which
    grows with the number of ones, is least.
    """

    def __init__(self, data: Observations) -> None:
        discrete = data.of_type("binary", "nominal")
        order = np.argsort(~discrete, kind="stable")
        dummies = [_dummies(column) for column in data.values.T[discrete]]
        bits = np.hstack([np.zeros((len(data.values), 0), np.bool_), *(d for d, _ in dummies)])
        reals = np.hstack([data.values[:, ~discrete], data.covariates])
        origins = np.median(reals, axis=0)
        # Within 2 of zero, a step's length in slopes bounds its length in log odds.
        units = np.maximum(np.abs(reals - origins).max(axis=0) / 2, np.finfo(float).tiny)
        self.patterns = find_patterns(bits, (reals - origins) / units)
        self.origins = np.append(np.zeros(bits.shape[1]), origins)
        self.units = np.append(np.ones(bits.shape[1]), units)

        widths, signs = np.ones(len(order), np.intp), np.ones(len(order), np.float32)
        widths[: len(dummies)] = [columns.shape[1] for columns, _ in dummies]
        signs[: len(dummies)] = [sign for _, sign in dummies]
        self.column_nodes = np.repeat(order, widths)
        self._starts, self._position = np.cumsum(widths) - widths, np.argsort(order)
        # By node, in the data's order
        self.firsts, self.widths = self._starts[self._position], widths[self._position]
        self.signs = signs[self._position]
        self.losses = np.select(
            [self.widths > 1, discrete, data.of_type("count")],
            [MULTINOMIAL, LOGISTIC, POISSON],
            GAUSSIAN,
        )

    def columns(self, dtype: np.dtype[Any]) -> Columns:
        nodes = np.full(len(self.units), -1, np.intp)
        nodes[: len(self.column_nodes)] = self.column_nodes
        patterns = self.patterns._replace(reals=self.patterns.reals.astype(dtype, copy=False))
        return Columns(
            patterns, nodes, self.losses[nodes].astype(np.intp), self.origins, self.units
        )

    def node_columns(self) -> Floats:
        """The design matrix (row, column) without the covariates."""
        columns = np.vstack([self.patterns.bits, self.patterns.reals])[: len(self.column_nodes)]
        return np.asarray(columns.T[self.patterns.of_row])

    def by_node(self, values: Floats, axis: int) -> Floats:
        """Average an axis of columns into one of nodes."""
        values = np.moveaxis(values, axis, -1)[..., : len(self.column_nodes)]
        sums = np.add.reduceat(values, self._starts, axis=-1) if self.widths.max() > 1 else values
        return np.moveaxis(sums[..., self._position] / self.widths.astype(sums.dtype), -1, axis)

    def node_slopes(self, coefficients: Floats, deviations: Floats, rows: Floats) -> Floats:
        """From the kernel's output to (sample, outcome node, predictor node).

        A slope is per standard deviation of a Gaussian predictor, and else per unit.
        """
        p, dtype = len(self.column_nodes), coefficients.dtype
        gaussian = self.losses[self.column_nodes] == GAUSSIAN
        deviations = deviations[:, :p] * np.sqrt(rows / np.maximum(rows - 1, 1))[:, None]
        per_unit = (1 / np.where(gaussian, 1, self.units[:p])).astype(dtype)
        slopes = coefficients.reshape(len(rows), p, -1)[:, :, :p]
        slopes = slopes * np.where(gaussian, deviations, per_unit)[:, None]
        signs = self.signs[self.column_nodes]
        signs = np.outer(signs, signs)
        slopes = np.where(signs == 0, np.abs(slopes), slopes * signs)
        return self.by_node(self.by_node(slopes, axis=1), axis=2)

    def standard_errors(self) -> Floats:
        """Roughly, of each edge in all the rows: for 0/1 columns, that of the log odds ratio."""
        p, bits = len(self.column_nodes), self.patterns.bits
        counts = np.bincount(self.patterns.of_row).astype(float)
        n, losses = counts.sum(), self.losses[self.column_nodes]
        columns = np.vstack([bits, self.patterns.reals])[:p]
        means = columns @ counts / n
        variances = (columns - means[:, None]) ** 2 @ counts / n
        counted = losses == POISSON
        variances[counted] *= self.units[:p][counted] ** 2
        as_predictor = np.where(losses == GAUSSIAN, 1, np.maximum(variances, 0.5 / n))
        as_outcome = np.where(counted, self.origins[:p] + self.units[:p] * means, as_predictor)
        errors = 1 / np.sqrt(n * np.outer(as_outcome, as_predictor))
        errors = (errors + errors.T) / 2

        both = (bits * counts) @ bits.T
        first_only = both.diagonal()[:, None] - both
        cells = [both, first_only, first_only.T, n - both - first_only - first_only.T]
        errors[: len(bits), : len(bits)] = np.sqrt(sum(1 / (cell + 0.5) for cell in cells))
        return self.by_node(self.by_node(errors, axis=0), axis=1)


def _dummies(column: Floats) -> tuple[NDArray[np.bool_], int]:
    """A node's columns, and its sign: -1 if the 1 marks its lower answer, 0 if it is nominal."""
    levels, counts = np.unique(column, return_counts=True)
    if len(levels) <= 2:
        flipped = counts[-1] > counts[0]
        return ((column > levels[0]) ^ flipped)[:, None], -1 if flipped else 1
    return column[:, None] == commonest_first(column)[1:], 0
