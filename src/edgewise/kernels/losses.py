"""The likelihoods of a node's regression: gradients, deviances and curvatures.

A regression has one output for each column of its node, which is more than one only for a nominal
node. Its coefficients are each output's slopes on all columns and then its intercept, end to end.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from edgewise.kernels.compiling import step
from edgewise.kernels.lanes import LaneArray, Lanes, exp, filled, log, section, where
from edgewise.kernels.lasso import PathRules, Quadratic, quadratic_space
from edgewise.kernels.linear import copy, subtract_product
from edgewise.kernels.patterns import Patterns, column_sums, predict

LOGISTIC, MULTINOMIAL, POISSON, GAUSSIAN = range(4)


class Job(NamedTuple):
    """Which regression to solve, and how."""

    patterns: Patterns
    column: int  # the node's first
    loss: int
    origin: float  # a count is `origin + unit * column`
    unit: float
    rules: PathRules
    cancel: NDArray[np.uint8]


class Regression(NamedTuple):
    """A regression in progress."""

    # (coefficient,)
    coefficients: LaneArray
    gradient: LaneArray
    start: LaneArray  # the coefficients before the last step
    means: LaneArray  # of the columns, weighted by the output's curvature; 0 for an intercept
    standard_errors: LaneArray
    spreads: LaneArray  # what the penalty is multiplied by: 0 exempts, and infinity bars
    leashes: LaneArray  # a fixed penalty on top
    # (pattern,)
    counts: LaneArray
    odds_of_miss: LaneArray  # the odds against the answer that was given
    errors: LaneArray  # count * (outcome - expectation)
    curvature: LaneArray
    scratch: LaneArray
    # (output, pattern)
    expected: LaneArray
    held: LaneArray  # `expected` where the Hessian was taken

    sums: LaneArray  # (column + 1,)
    moments: LaneArray  # (column, column): centred cross products, with the row count last
    curvature_sums: LaneArray  # (output, output, column + 1)
    table: LaneArray
    has_row: NDArray[np.bool_]  # which rows of the local model's Gram matrix are up to date
    local: Quadratic  # for centred predictors, with coefficients in standard errors


def regression_space(dtype: DTypeLike, patterns: Patterns, outputs: int) -> Regression:
    width, count = len(patterns.bits) + len(patterns.reals) + 1, patterns.bits.shape[1]
    size = outputs * width
    shapes = [
        *[(size,)] * 7,
        *[(count,)] * 5,
        *[(outputs, count)] * 2,
        *[(width,), (width, width), (outputs, outputs, width), (patterns.table_size,)],
    ]
    arrays = [LaneArray(dtype, *shape) for shape in shapes]
    return Regression._make([*arrays, np.zeros(size, np.bool_), quadratic_space(dtype, size)])


@step
def _bounded_exp(x: Lanes) -> Lanes:
    return exp(min(max(x, -40.0), 40.0))


@step
def _count(job: Job, pattern: int) -> float:
    column = job.column - len(job.patterns.bits)
    return float(np.rint(job.origin + job.unit * job.patterns.reals[column, pattern]))


@step
def _logistic_errors(job: Job, fit: Regression) -> None:
    odds, log_odds, outcome = fit.odds_of_miss, fit.expected[0], job.patterns.bits[job.column]
    # The processor overlaps more rows in two short loops than in one long one.
    for i in range(len(odds)):
        odds[i] = exp(min(max(log_odds[i] * (1 - 2 * outcome[i]), -40.0), 40.0))
    for i in range(len(odds)):
        fit.errors[i] = fit.counts[i] * (2 * outcome[i] - 1) * odds[i] / (1 + odds[i])


@step
def _poisson_errors(job: Job, fit: Regression) -> None:
    for i in range(len(fit.errors)):
        fit.expected[0, i] = _bounded_exp(fit.expected[0, i])
        fit.errors[i] = fit.counts[i] * (_count(job, i) - fit.expected[0, i])


@step
def _multinomial_chances(job: Job, fit: Regression) -> None:
    """Turn log odds into chances. A category with a barred intercept joins the reference."""
    chances, width = fit.expected, len(fit.sums)
    for i in range(len(fit.errors)):
        highest = filled(chances, 0.0)
        for k in range(len(chances)):
            highest = max(chances[k, i], highest)
        total = hit = _bounded_exp(-highest)
        for k in range(len(chances)):
            in_use = fit.spreads[(k + 1) * width - 1] == 0
            chances[k, i] = where(in_use, _bounded_exp(chances[k, i] - highest), 0.0)
            total += chances[k, i]
            if job.patterns.bits[job.column + k, i]:
                hit = where(in_use, chances[k, i], hit)
        fit.odds_of_miss[i] = total / hit - 1
        share = 1 / total
        for k in range(len(chances)):
            chances[k, i] *= share


@step
def _gaussian_gradient(job: Job, fit: Regression) -> None:
    """The outcome is standardised, and the cross products make a pass over the rows needless."""
    p, own = len(fit.sums) - 1, fit.moments[job.column]
    total = fit.moments[p, p] - 1
    scale = math.sqrt(total / max(own[job.column], 1e-20))
    for j in range(p):
        fit.gradient[j] = own[j] * scale
    subtract_product(fit.gradient, fit.coefficients, fit.moments, p, 0)
    fit.gradient[p] = 0.0
    for j in range(p):
        total -= fit.coefficients[j] * (own[j] * scale + fit.gradient[j])
    fit.expected[0, 0] = total


@step
def evaluate(job: Job, fit: Regression) -> None:
    """Fill the gradient at the current coefficients, and what the deviance and curvature need."""
    if job.loss == GAUSSIAN:
        _gaussian_gradient(job, fit)
        return
    patterns, width = job.patterns, len(fit.sums)
    for k in range(len(fit.expected)):
        predict(patterns, section(fit.coefficients, k * width, width), fit.table, fit.expected[k])
    if job.loss == LOGISTIC:
        _logistic_errors(job, fit)
    elif job.loss == POISSON:
        _poisson_errors(job, fit)
    else:
        _multinomial_chances(job, fit)
    for k in range(len(fit.expected)):
        if job.loss == MULTINOMIAL:
            in_use = where(fit.spreads[(k + 1) * width - 1] == 0, 1.0, 0.0)
            for i in range(len(fit.errors)):
                outcome = in_use * patterns.bits[job.column + k, i]
                fit.errors[i] = fit.counts[i] * (outcome - fit.expected[k, i])
        gradient = section(fit.gradient, k * width, width)
        column_sums(patterns, fit.errors, width - 1, fit.table, fit.scratch, gradient)


@step
def evaluated_deviance(job: Job, fit: Regression) -> Lanes:
    if job.loss == GAUSSIAN:
        return fit.expected[0, 0]
    odds = fit.odds_of_miss
    loss, rounded_off = filled(odds, 0.0), filled(odds, 0.0)
    for first in range(0, len(odds), 64):
        part, stop = rounded_off, min(first + 64, len(odds))
        if job.loss == POISSON:
            for i in range(first, stop):
                count = _count(job, i)
                surprise = count * log(max(count, 1.0) / fit.expected[0, i])
                part += fit.counts[i] * surprise - fit.errors[i]
        else:
            for i in range(first, stop):
                part += fit.counts[i] * log(1 + odds[i])
        # Kahan's summation: single precision would lose whole units over 50,000 rows.
        rounded_off = part - ((loss + part) - loss)
        loss += part
    return 2 * loss


@step
def hold_curvature(job: Job, fit: Regression) -> None:
    """Keep the curvature of the point last evaluated."""
    if job.loss == LOGISTIC:
        for i in range(len(fit.errors)):
            fit.curvature[i] = abs(fit.errors[i]) / (1 + fit.odds_of_miss[i])
    elif job.loss == POISSON:
        for i in range(len(fit.errors)):
            fit.curvature[i] = fit.counts[i] * fit.expected[0, i]
    else:
        for k in range(len(fit.held)):
            copy(fit.held[k], fit.expected[k])


@step
def load_curvature(job: Job, k: int, m: int, fit: Regression) -> None:
    """Put the held curvature between outputs k and m into `fit.curvature`."""
    if job.loss == MULTINOMIAL:
        for i in range(len(fit.curvature)):
            fit.curvature[i] = fit.counts[i] * fit.held[k, i] * (int(k == m) - fit.held[m, i])
