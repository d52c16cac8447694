"""L1-penalised regression of one node on the other columns, at one penalty.

Proximal Newton steps. The Hessian is the costly part, so it is kept for as long as steps shrink
quickly, and each of its rows is computed when a slope first needs it. Penalties are on the scale
of the summed log-likelihood. Moves are measured in standard errors.
"""

import math

from edgewise.kernels.compiling import step
from edgewise.kernels.lanes import LaneArray, Lanes, Mask, any_lane, epsilon, filled, where
from edgewise.kernels.lasso import solve_lasso
from edgewise.kernels.linear import copy
from edgewise.kernels.losses import (
    GAUSSIAN,
    Job,
    Regression,
    evaluate,
    evaluated_deviance,
    hold_curvature,
    load_curvature,
)
from edgewise.kernels.patterns import column_sums

_MOST_STEPS = 200


@step
def _centre_columns(job: Job, k: int, fit: Regression) -> None:
    """Fill output k's means and standard errors, with its own curvature loaded."""
    patterns, sums, p = job.patterns, fit.curvature_sums[k][k], len(fit.sums) - 1
    first, total = k * (p + 1), max(sums[p], 1e-20)
    for j in range(p):
        mean = sums[j] / total
        variance = mean * (1 - mean)
        if j >= len(patterns.bits):
            column, variance = patterns.reals[j - len(patterns.bits)], filled(mean, 0.0)
            for i in range(len(column)):
                variance += fit.curvature[i] * (column[i] - mean) * (column[i] - mean)
            variance /= total
        fit.means[first + j] = mean
        fit.standard_errors[first + j] = 1 / math.sqrt(total * max(variance, 1e-12))
    fit.standard_errors[first + p] = 1 / math.sqrt(total)


@step
def renew_hessian(job: Job, fit: Regression) -> None:
    """Move the Hessian to the point last evaluated."""
    p = len(fit.sums) - 1
    for c in range(len(fit.has_row)):
        fit.has_row[c] = False
    if job.loss == GAUSSIAN:
        fit.curvature_sums[0][0, p] = fit.moments[p, p]
        for j in range(p + 1):
            fit.means[j] = 0.0
            fit.standard_errors[j] = 1 / math.sqrt(max(fit.moments[j, j], 1e-12))
        return
    hold_curvature(job, fit)
    for k in range(len(fit.held)):
        for m in range(k + 1):
            load_curvature(job, k, m, fit)
            sums = fit.curvature_sums[k][m]
            column_sums(job.patterns, fit.curvature, p, fit.table, fit.scratch, sums)
            copy(fit.curvature_sums[m][k], sums)
        _centre_columns(job, k, fit)


@step
def information(fit: Regression) -> Lanes:
    """The summed curvature of the best-informed output: a quarter of the rows for even odds."""
    largest = filled(fit.sums, 1e-20)
    for k in range(len(fit.held)):
        largest = max(fit.curvature_sums[k][k, len(fit.sums) - 1], largest)
    return largest


@step
def _fill_block(j: int, k: int, m: int, sums: LaneArray, fit: Regression) -> None:
    """Centre and scale column j's `sums` into output k's row, against output m's coefficients."""
    errors, width, plain = fit.standard_errors, len(sums), fit.curvature_sums[k][m]
    c = k * width + j
    with_ones = sums[width - 1] - fit.means[c] * plain[width - 1]
    for i in range(width):
        other = m * width + i
        product = sums[i] - fit.means[c] * plain[i] - fit.means[other] * with_ones
        fit.local.gram[c, other] = product * errors[c] * errors[other]


@step
def _compute_rows(job: Job, j: int, fit: Regression) -> None:
    """Column j's row for every output, as two outputs share the sums between them."""
    width = len(fit.sums)
    for k in range(len(fit.held)):
        for m in range(k + 1):
            sums = fit.curvature_sums[k][m]
            if job.loss == GAUSSIAN:
                sums = fit.moments[j]
            elif j < width - 1:
                sums = fit.sums
                load_curvature(job, k, m, fit)
                column_sums(job.patterns, fit.curvature, j, fit.table, fit.scratch, sums)
            _fill_block(j, k, m, sums, fit)
            if m < k:
                _fill_block(j, m, k, sums, fit)
        fit.local.gram[k * width + j, k * width + j] = 1.0
        fit.has_row[k * width + j] = True


@step
def newton_step(
    job: Job, penalty: Lanes, live: Mask, stuck: bool, fit: Regression
) -> tuple[Lanes, Lanes, Lanes]:
    """Move the `live` lanes to the local model's minimum, and predict the gradient there.

    Returns the largest move, the largest in log odds, and the predicted fall in deviance.
    """
    local, coefficients, gradient, width = fit.local, fit.coefficients, fit.gradient, len(fit.sums)
    copy(fit.start, coefficients)
    for intercept in range(width - 1, len(coefficients), width):
        for c in range(intercept + 1 - width, intercept + 1):
            gradient[c] -= gradient[intercept] * fit.means[c]
            limit, unit = penalty * fit.spreads[c] + fit.leashes[c], fit.standard_errors[c]
            in_play = live & ((coefficients[c] != 0) | (abs(gradient[c]) > limit))
            if not fit.has_row[c] and any_lane(in_play):
                _compute_rows(job, c % width, fit)
            local.slopes[c] = where(live, coefficients[c] / unit, 0.0)
            local.penalties[c] = where(in_play, limit * unit, math.inf)
            local.residual[c] = gradient[c] * unit
    solve_lasso(local, filled(penalty, job.rules.tolerance * 0.05), stuck)

    largest = longest = fall = filled(penalty, 0.0)
    for intercept in range(width - 1, len(coefficients), width):
        shift = filled(penalty, 0.0)
        for c in range(intercept + 1 - width, intercept + 1):
            unit = fit.standard_errors[c]
            move = where(live, local.slopes[c] * unit - coefficients[c], 0.0)
            largest, longest = max(largest, abs(move) / unit), max(longest, abs(move))
            shift -= move * fit.means[c]
            fall += move * (gradient[c] + local.residual[c] / unit)
            gradient[c] = local.residual[c] / unit
            coefficients[c] = where(live, local.slopes[c] * unit, coefficients[c])
        coefficients[intercept] += shift
        gradient[intercept] = 0.0
    return largest, longest * int(job.loss != GAUSSIAN), fall


@step
def shorten_step(share: Lanes, fit: Regression) -> None:
    """Keep only `share` of the last step. A share of 1 changes nothing, not even a zero."""
    for j in range(len(fit.start)):
        fit.coefficients[j] += (1 - share) * (fit.start[j] - fit.coefficients[j])


@step
def _objective(job: Job, coefficients: LaneArray, penalty: Lanes, fit: Regression) -> Lanes:
    total = evaluated_deviance(job, fit)
    for j in range(len(fit.spreads)):
        size = abs(coefficients[j])
        total += where(size > 0, 2 * (penalty * fit.spreads[j] + fit.leashes[j]) * size, 0.0)
    return total


@step
def _backtrack(job: Job, penalty: Lanes, long: Mask, fit: Regression) -> None:
    """Halve the last step in the `long` lanes until it lowers the objective."""
    before = _objective(job, fit.start, penalty, fit) * (1 + 10 * epsilon(penalty))
    for _ in range(60):
        evaluate(job, fit)
        long = long & ~(_objective(job, fit.coefficients, penalty, fit) <= before)
        if not any_lane(long):
            break
        shorten_step(where(long, 0.5, 1.0), fit)


@step
def solve_regression(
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
            renew_hessian(job, fit)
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
        # With several outputs it costs as much as dozens of steps, so a few more are tried first.
        renew = renew and (len(fit.held) == 1 or done >= 6)
    return evaluated_deviance(job, fit) - fall, last_move, live & ~(abs(fall) < 1e-3)
