"""Every node's regression on the others in each sample: who takes part, and the empty model."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from edgewise.kernels.compiling import kernel, step
from edgewise.kernels.lanes import LaneArray, Lanes, Mask, epsilon, filled, log, section, where
from edgewise.kernels.lasso import PathRules
from edgewise.kernels.linear import fill
from edgewise.kernels.losses import GAUSSIAN, POISSON, Job, Regression
from edgewise.kernels.path import PathSpace, path_space, select_model
from edgewise.kernels.patterns import Patterns, column_sums
from edgewise.kernels.regression import solve_regression

# Keeps a covariate's slope finite where it separates the answers, at the cost of a thousandth of
# a row's worth of evidence.
_LEASH = 1e-3


class Columns(NamedTuple):
    """The design matrix. A node's columns are adjacent, and the covariates come last."""

    patterns: Patterns
    nodes: NDArray[np.intp]  # (column,): whose it is; -1 for a covariate
    losses: NDArray[np.intp]
    origins: NDArray[np.float64]  # the value as given is `origin + unit * column`
    units: NDArray[np.float64]


class NodewiseSpace(NamedTuple):
    path: PathSpace
    twins: LaneArray  # 1 where two 0/1 columns agree in every row, or in none
    totals: LaneArray  # each column's sum, then the number of rows


def nodewise_space(dtype: DTypeLike, columns: Columns, outputs: int) -> NodewiseSpace:
    bits, width = len(columns.patterns.bits), len(columns.nodes) + 1
    path = path_space(dtype, columns.patterns, outputs)
    return NodewiseSpace(path, LaneArray(dtype, bits, bits), LaneArray(dtype, width))


@step
def _tabulate(
    patterns: Patterns, weights: LaneArray, spreads: LaneArray, space: NodewiseSpace
) -> None:
    """Count patterns, take cross products and find twins. A column too rare has no spread."""
    fit, totals, p = space.path.fit, space.totals, len(spreads)
    fill(fit.counts, 0.0)
    for row in range(len(weights)):
        fit.counts[patterns.of_row[row]] += weights[row]
    column_sums(patterns, fit.counts, p, fit.table, fit.scratch, totals)
    n = totals[p]
    fit.moments[p, p] = n
    for j in range(p):
        column_sums(patterns, fit.counts, j, fit.table, fit.scratch, fit.sums)
        for k in range(p):
            fit.moments[j, k] = fit.sums[k] - totals[j] * totals[k] / n
        varies = fit.moments[j, j] > 100 * epsilon(n) * fit.sums[j]
        if j < len(patterns.bits):
            varies = min(totals[j], n - totals[j]) >= 2
            for k in range(j):
                differing = totals[j] + totals[k] - 2 * fit.sums[k]
                space.twins[j, k] = where((differing == 0) | (differing == n), 1.0, 0.0)
        spreads[j] = where(varies, math.sqrt(fit.moments[j, j] / n), 0.0)


@step
def _choose_predictors(
    columns: Columns, node: int, spreads: LaneArray, space: NodewiseSpace
) -> Lanes:
    """Set the first output's penalties, and return how many predictors count in the EBIC."""
    fit, usable = space.path.fit, filled(spreads, 0.0)
    for j in range(len(spreads)):
        covariate, own = columns.nodes[j] < 0, columns.nodes[j] == node
        barred = where(spreads[j] > 0, int(own), 1.0)
        usable += (1 - barred) * int(not covariate)
        # The lasso may split a slope between twins in any way. Give it all to the first.
        for k in range(j if j < len(space.twins) else 0):
            barred += space.twins[j, k] * int(columns.nodes[k] != node)
        fit.spreads[j] = where(barred > 0, math.inf, spreads[j] * int(not covariate))
        fit.leashes[j] = spreads[j] * (_LEASH * covariate)
    return usable


@step
def _set_intercepts(job: Job, spreads: LaneArray, totals: LaneArray, fit: Regression) -> Mask:
    """Fit the intercepts alone, and return the lanes in which the node varies enough.

    A category that is too rare joins the reference. If that is too rare itself, so does the next.
    """
    p, outputs = len(spreads), len(fit.held)
    n = reference = totals[p]
    for k in range(outputs):
        reference -= where(spreads[job.column + k] > 0, totals[job.column + k], 0.0)
    fill(fit.coefficients, 0.0)
    live = n < 0
    for k in range(outputs):
        first, total, in_use = k * (p + 1), totals[job.column + k], spreads[job.column + k] > 0
        if job.loss == POISSON:
            fit.coefficients[p] = log(max(job.origin + job.unit * total / n, 1e-9))
        elif job.loss != GAUSSIAN:
            joins = in_use & (reference < 2)
            reference, in_use = reference + where(joins, total, 0.0), in_use & ~joins
            fit.coefficients[first + p] = where(in_use, log(total / reference), 0.0)
        fit.spreads[first + p] = where(in_use, math.inf if job.loss == GAUSSIAN else 0.0, math.inf)
        live = live | in_use
    for k in range(outputs - 1, -1, -1):
        barred = (fit.spreads[k * (p + 1) + p] > 0) & (n * (outputs - 1) > 0)
        for j in range(p):
            fit.spreads[k * (p + 1) + j] = where(barred, math.inf, fit.spreads[j])
            fit.leashes[k * (p + 1) + j] = fit.leashes[j]
    return live


@kernel
def nodewise_slopes(
    columns: Columns,
    firsts: NDArray[np.intp],
    weights: LaneArray,
    rules: PathRules,
    slopes: LaneArray,
    spreads: LaneArray,
    failed: LaneArray,
    space: NodewiseSpace,
    cancel: NDArray[Any],
) -> None:
    """Regress the nodes whose columns start at `firsts`, which have equally many.

    `weights` is (batch, row) and `slopes` (batch, coefficient), with each outcome column's slopes
    and intercept end to end. `spreads` (batch, column) gets the standard deviations. A column with
    none, or with fewer than two of either answer, is neither outcome nor predictor.
    """
    fit, p = space.path.fit, len(columns.nodes)
    for batch in range(len(weights)):
        _tabulate(columns.patterns, weights[batch], spreads[batch], space)
        n = space.totals[p]
        for j in firsts:
            if cancel[0]:
                return
            origin, unit = columns.origins[j], columns.units[j]
            job = Job(columns.patterns, j, columns.losses[j], origin, unit, rules, cancel)
            predictors = _choose_predictors(columns, columns.nodes[j], spreads[batch], space)
            live, lost = _set_intercepts(job, spreads[batch], space.totals, fit), n < 0
            if columns.nodes[p - 1] < 0:
                enough = filled(n, rules.tolerance)
                _, _, lost = solve_regression(job, filled(n, 1e20), live, enough, True, fit)
            chosen = section(slopes[batch], j * (p + 1), len(fit.spreads))
            lost = lost | select_model(job, n, predictors, live & ~lost, chosen, space.path)
            failed[batch] = where(lost, 1.0, failed[batch])
