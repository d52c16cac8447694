"""Each sample's correlation matrix: of every kind, with gaps, and given covariates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Cancel, Floats, Observations
from edgewise.estimators.scoring import SCORINGS
from edgewise.kernels import scores
from edgewise.kernels.correlation import (
    moment_space,
    padded_width,
    partial_correlations,
    weighted_correlations,
)
from edgewise.kernels.imputation import imputed_correlations
from edgewise.kernels.lanes import LaneArray, by_sample, in_lanes
from edgewise.kernels.polychoric import latent_correlations

KINDS = {
    "pearson": "Pearson",
    "spearman": "Spearman",
    "normal_scores": "normal-score",
    "polychoric": "polychoric",
}
_LEAST_EIGENVALUE = 1e-3


class Correlated(NamedTuple):
    matrices: Floats  # (sample, node, node)
    sizes: Floats  # (sample,): rows, less the covariates' degrees of freedom
    constant: NDArray[np.bool_]  # (sample, node): does not vary, and correlates with nothing
    failed: NDArray[np.bool_]
    repaired: NDArray[np.bool_]


class Correlator:
    """Prepared once for a table. `definite` asks that matrices can be inverted."""

    def __init__(self, data: Observations, kind: str = "pearson", definite: bool = True) -> None:
        self.nodes, covariates = data.values.shape[1], data.covariates.shape[1]
        # The median keeps a rare item's usual answer at exactly zero, and ignores outliers.
        table = np.hstack([data.values, data.covariates])
        centred = table - (np.nanmedian if data.has_gaps else np.median)(table, axis=0)
        centred /= np.maximum(np.nanmax(np.abs(centred), axis=0), np.finfo(float).tiny)
        self.width = table.shape[1]
        self.latent = kind == "polychoric"
        self.imputed = data.has_gaps and data.missing == "impute"
        piecemeal = self.latent or (data.has_gaps and not self.imputed)
        self.needs_repair = piecemeal and (definite or covariates > 0)
        self.coded = None
        if kind == "pearson" and not data.has_gaps:
            ones = padded_width(self.width) - self.width
            columns = np.pad(centred, ((0, 0), (0, ones)), constant_values=1)
            self.columns = {np.dtype(t): np.ascontiguousarray(columns, t) for t in ("f4", "f8")}
        else:
            scorings = np.full(self.width, SCORINGS.get(kind, scores.VALUES), np.intp)
            if self.latent:
                scorings[: self.nodes][data.of_type("binary", "ordinal")] = scores.NORMAL_SCORES
            # Centring could merge values that are tiny beside the median, and change their ranks.
            self.coded = scores.encode(
                np.where(scorings == scores.VALUES, centred, table), scorings
            )

    def __call__(self, weights: LaneArray, cancel: Cancel) -> Correlated:
        if self.coded is None:
            matrices, sizes, constant, failed = self._of_fixed_columns(weights, cancel)
        else:
            matrices, sizes, constant, failed = self._of_scores(self.coded, weights, cancel)
        repaired = np.zeros_like(failed)
        if self.needs_repair and not cancel[0]:
            repaired = repair(matrices)
        if self.width > self.nodes:
            sizes = sizes - _regress_out(matrices, constant, self.nodes)
        p, dtype = self.nodes, weights.values.dtype
        matrices = matrices[:, :p, :p].astype(dtype, copy=False)
        return Correlated(matrices, sizes, constant[:, :p], failed | ~(sizes > 1), repaired)

    def _of_fixed_columns(self, weights: LaneArray, cancel: Cancel) -> scores.Outcome:
        dtype, batches, p = weights.values.dtype, len(weights.values), self.width
        matrices = LaneArray(dtype, batches, p, p)
        constant, sizes = LaneArray(dtype, batches, p), LaneArray(dtype, batches)
        space = moment_space(dtype, p)
        weighted_correlations(
            self.columns[dtype], weights, matrices, constant, sizes, space, cancel
        )
        failed = np.zeros(sizes.values.size, np.bool_)
        return scores.Outcome(
            by_sample(matrices), by_sample(sizes), by_sample(constant) > 0, failed
        )

    def _of_scores(self, coded: scores.Coded, lanes: LaneArray, cancel: Cancel) -> scores.Outcome:
        weights = np.ascontiguousarray(by_sample(lanes), np.float64)
        count, p = len(weights), self.width
        flags = np.zeros((count, p), np.bool_), np.zeros(count, np.bool_)
        outcome = scores.Outcome(np.zeros((count, p, p)), np.zeros(count), *flags)
        correlate = latent_correlations if self.latent else scores.scored_correlations
        correlate = imputed_correlations if self.imputed else correlate
        correlate(coded, weights, outcome, scores.sample_space(coded, weights), cancel)
        return outcome


def repair(matrices: Floats) -> NDArray[np.bool_]:
    """Make matrices positive definite in place, and return which were not.

    The most negative eigenvalue shows how large the errors are, so none is left smaller than that.
    The nearest valid matrix would be almost singular, and its network all but complete.
    """
    broken = np.linalg.eigvalsh(matrices)[:, 0] < 1e-8
    eigenvalues, axes = np.linalg.eigh(matrices[broken])
    raised = np.maximum(eigenvalues, np.maximum(-eigenvalues[:, :1], _LEAST_EIGENVALUE))
    matrices[broken] = _unit_diagonal((axes * raised[:, None]) @ axes.swapaxes(1, 2))
    return np.asarray(broken)


def _regress_out(matrices: Floats, constant: NDArray[np.bool_], nodes: int) -> NDArray[np.intp]:
    """Adjust the nodes for the later columns in place, and return how many of those counted."""
    used, rounding = np.zeros(len(matrices), np.intp), 4e-5 if matrices.itemsize == 4 else 1e-10
    for j in range(nodes, matrices.shape[1]):
        adds = (matrices[:, j, j] > rounding) & ~constant[:, j]
        column = matrices[:, j] / np.sqrt(np.where(adds, matrices[:, j, j], np.inf))[:, None]
        matrices -= column[:, :, None] * column[:, None]
        used += adds
    constant |= matrices.diagonal(axis1=1, axis2=2) <= rounding
    matrices *= ~(constant[:, :, None] | constant[:, None])
    matrices[...] = _unit_diagonal(matrices + constant[:, None] * np.eye(matrices.shape[1]))
    return used


def _unit_diagonal(matrices: Floats) -> Floats:
    scales = np.sqrt(matrices.diagonal(axis1=1, axis2=2))
    return np.asarray(matrices / (scales[:, :, None] * scales[:, None]))


def invert(matrices: Floats, cancel: Cancel) -> tuple[Floats, Floats]:
    """The partial correlations of each matrix, and its largest variance inflation."""
    lanes, dtype, (count, p, _) = in_lanes(matrices, matrices.dtype), matrices.dtype, matrices.shape
    batches = len(lanes.values)
    partials, inflation = LaneArray(dtype, batches, p, p), LaneArray(dtype, batches)
    partial_correlations(lanes, partials, inflation, LaneArray(dtype, p, p), cancel)
    return by_sample(partials)[:count], by_sample(inflation)[:count]


def fisher_z(correlations: Floats) -> Floats:
    return np.asarray(np.arctanh(correlations.clip(-0.999, 0.999)))
