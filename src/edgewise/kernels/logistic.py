"""L1-penalised logistic regression of one 0/1 column on the others, at one penalty.

Proximal Newton steps. The Hessian is the costly part, so it is kept for as long as steps shrink
quickly, and each of its rows is computed when a slope first needs it. Penalties are on the scale
of the summed log-likelihood. Moves are measured in standard errors.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from edgewise.kernels.compiling import step
from edgewise.kernels.lanes import (
    LaneArray,
    Lanes,
    Mask,
    any_lane,
    epsilon,
    exp,
    filled,
    log,
    where,
)
from edgewise.kernels.lasso import PathRules, Quadratic, quadratic_space, solve_lasso
from edgewise.kernels.linear import copy
from edgewise.kernels.patterns import Patterns, column_sums, predict

_MOST_STEPS = 200


class Job(NamedTuple):
    """Which regression to solve, and how."""

    patterns: Patterns
    node: int
    rules: PathRules
    cancel: NDArray[np.uint8]


class Regression(NamedTuple):
    """A regression in progress."""

    # (p + 1,), with the intercept last
    coefficients: LaneArray
    gradient: LaneArray
    means: LaneArray  # weighted by `curvature`, whose sum comes last
    sums: LaneArray
    start: LaneArray  # the coefficients before the last step
    # (p,)
    spreads: LaneArray  # standard deviations; infinite for a column that is no predictor
    standard_errors: LaneArray
    # (pattern,)
    counts: LaneArray
    odds_of_miss: LaneArray  # the odds against the outcome that occurred
    errors: LaneArray  # count * (outcome - probability)
    curvature: LaneArray

    table: LaneArray
    has_row: NDArray[np.bool_]  # which rows of the local model's Gram matrix are up to date
    local: Quadratic  # for centred predictors, with slopes in standard errors


def regression_space(dtype: DTypeLike, patterns: Patterns) -> Regression:
    p, count = patterns.bits.shape
    lengths = [p + 1] * 5 + [p] * 2 + [count] * 4 + [patterns.table_size]
    vectors = [LaneArray(dtype, length) for length in lengths]
    return Regression._make([*vectors, np.zeros(p, np.bool_), quadratic_space(dtype, p)])


@step
def evaluate(job: Job, fit: Regression) -> None:
    """Fill the odds, the errors and the gradient at the current coefficients."""
    patterns, odds, outcome = job.patterns, fit.odds_of_miss, job.patterns.bits[job.node]
    predict(patterns, fit.coefficients, fit.table, odds)
    # The processor overlaps more rows in two short loops than in one long one.
    for i in range(len(odds)):
        odds[i] = exp(min(max(odds[i] * (1 - 2 * outcome[i]), -40.0), 40.0))
    for i in range(len(odds)):
        fit.errors[i] = fit.counts[i] * (2 * outcome[i] - 1) * odds[i] / (1 + odds[i])
    column_sums(patterns, fit.errors, len(fit.spreads), fit.table, fit.gradient)


@step
def evaluated_deviance(fit: Regression) -> Lanes:
    odds = fit.odds_of_miss
    loss, rounded_off = filled(odds, 0.0), filled(odds, 0.0)
    for first in range(0, len(odds), 64):
        part = rounded_off
        for i in range(first, min(first + 64, len(odds))):
            part += fit.counts[i] * log(1 + odds[i])
        # Kahan's summation: single precision would lose whole units over 50,000 rows.
        rounded_off = part - ((loss + part) - loss)
        loss += part
    return 2 * loss


@step
def renew_hessian(patterns: Patterns, fit: Regression) -> None:
    """Move the Hessian to the point last evaluated."""
    p = len(fit.spreads)
    for i in range(len(fit.errors)):
        fit.curvature[i] = abs(fit.errors[i]) / (1 + fit.odds_of_miss[i])
    column_sums(patterns, fit.curvature, p, fit.table, fit.means)
    total = max(fit.means[p], 1e-20)
    for j in range(p):
        mean = fit.means[j] / total
        fit.means[j] = mean
        fit.standard_errors[j] = 1 / math.sqrt(total * max(mean * (1 - mean), 1e-12))
        fit.has_row[j] = False
    fit.means[p] = total


@step
def _compute_row(patterns: Patterns, j: int, fit: Regression) -> None:
    row, sums, errors = fit.local.gram[j], fit.sums, fit.standard_errors
    column_sums(patterns, fit.curvature, j, fit.table, sums)
    for k in range(len(row)):
        row[k] = (sums[k] - sums[j] * fit.means[k]) * errors[j] * errors[k]
    row[j] = 1.0
    fit.has_row[j] = True


@step
def newton_step(
    job: Job, penalty: Lanes, live: Mask, stuck: bool, fit: Regression
) -> tuple[Lanes, Lanes, Lanes]:
    """Move the `live` lanes to the local model's minimum, and predict the gradient there.

    Returns the largest move, the largest in log odds, and the predicted fall in deviance.
    """
    local, coefficients, gradient = fit.local, fit.coefficients, fit.gradient
    p = len(fit.spreads)
    copy(fit.start, coefficients)
    for j in range(p):
        gradient[j] -= gradient[p] * fit.means[j]
        limit, unit = penalty * fit.spreads[j], fit.standard_errors[j]
        in_play = live & ((coefficients[j] != 0) | (abs(gradient[j]) > limit))
        if not fit.has_row[j] and any_lane(in_play):
            _compute_row(job.patterns, j, fit)
        local.slopes[j] = where(live, coefficients[j] / unit, 0.0)
        local.penalties[j] = where(in_play, limit * unit, math.inf)
        local.residual[j] = gradient[j] * unit
    solve_lasso(local, filled(penalty, job.rules.tolerance * 0.05), stuck)

    shift = where(live, gradient[p] / fit.means[p], 0.0)
    longest, fall = abs(shift), gradient[p] * shift
    largest = math.sqrt(fall)
    for j in range(p):
        unit = fit.standard_errors[j]
        move = where(live, local.slopes[j] * unit - coefficients[j], 0.0)
        largest, longest = max(largest, abs(move) / unit), max(longest, abs(move))
        shift -= move * fit.means[j]
        fall += move * (gradient[j] + local.residual[j] / unit)
        gradient[j] = local.residual[j] / unit
        coefficients[j] = where(live, local.slopes[j] * unit, coefficients[j])
    coefficients[p] += where(live, shift, 0.0)
    gradient[p] = 0.0
    return largest, longest, fall


@step
def shorten_step(share: Lanes, fit: Regression) -> None:
    """Keep only `share` of the last step. A share of 1 changes nothing, not even a zero."""
    for j in range(len(fit.start)):
        fit.coefficients[j] += (1 - share) * (fit.start[j] - fit.coefficients[j])


@step
def _objective(coefficients: LaneArray, penalty: Lanes, fit: Regression) -> Lanes:
    total = evaluated_deviance(fit)
    for j in range(len(fit.spreads)):
        size = abs(coefficients[j])
        total += where(size > 0, 2 * penalty * fit.spreads[j] * size, 0.0)
    return total


@step
def _backtrack(job: Job, penalty: Lanes, long: Mask, fit: Regression) -> None:
    """Halve the last step in the `long` lanes until it lowers the objective."""
    before = _objective(fit.start, penalty, fit) * (1 + 10 * epsilon(penalty))
    for _ in range(60):
        evaluate(job, fit)
        long = long & ~(_objective(fit.coefficients, penalty, fit) <= before)
        if not any_lane(long):
            break
        shorten_step(where(long, 0.5, 1.0), fit)


@step
def solve_logistic(
    job: Job, penalty: Lanes, live: Mask, enough: Lanes, renew: bool, fit: Regression
) -> tuple[Lanes, Lanes, Mask]:
    """Take steps in the `live` lanes until one is shorter than `enough`.

    `renew` asks for a new Hessian first. Returns the deviance, the length of the last step, and
    the lanes that did not get there.
    """
    fall, last_move = filled(penalty, 0.0), filled(penalty, math.inf)
    evaluate(job, fit)
    for done in range(_MOST_STEPS):
        if renew:
            renew_hessian(job.patterns, fit)
        move, longest, fall = newton_step(job, penalty, live, renew or done > 3, fit)
        rate, last_move = move / last_move, where(live, move, last_move)
        # The local model is not to be trusted beyond half a unit of log odds.
        long = live & (longest > 0.5)
        # Where the solution is not unique, steps can wander without changing the fit.
        wandering = abs(fall) < (1e-12 if done > 8 else 0.0)
        live = long | (live & ~(wandering | (max(move, longest * 0.1) < enough)))
        if job.cancel[0] or not any_lane(live):
            break
        if any_lane(long):
            _backtrack(job, penalty, long, fit)
        else:
            evaluate(job, fit)
        # A new Hessian pays if two more steps at this rate would not be enough.
        renew = any_lane(long | (live & ((move * rate * rate > enough) | (rate > 0.5))))
    return evaluated_deviance(fit) - fall, last_move, live & ~(abs(fall) < 1e-3)
