"""One node's penalty path on the other columns, keeping the model with the lowest EBIC.

A path is walked roughly, with a lower bound on each model's EBIC. The models that could be the
best are then solved in full.
"""

import math
from typing import NamedTuple

from numpy.typing import DTypeLike

from edgewise.kernels.compiling import step
from edgewise.kernels.lanes import LaneArray, Lanes, Mask, any_lane, filled, log, where
from edgewise.kernels.lasso import PATH_LENGTH, can_still_win, extrapolate
from edgewise.kernels.linear import copy
from edgewise.kernels.losses import Job, Regression, evaluate, evaluated_deviance, regression_space
from edgewise.kernels.patterns import Patterns
from edgewise.kernels.regression import (
    information,
    newton_step,
    renew_hessian,
    shorten_step,
    solve_regression,
)

# The last penalty as a share of the first. The short path is for fewer rows than predictors.
_LONG_END, _SHORT_END = 1e-4, 1e-2
_LONG_RATIO = math.pow(_LONG_END, 1 / (PATH_LENGTH - 1))
_SHORT_RATIO = math.pow(_SHORT_END, 1 / (PATH_LENGTH - 1))
# Counts often tie exactly. A slope that rounding then lets in must not be charged for.
_DUST = 3e-6


class PathSpace(NamedTuple):
    fit: Regression
    path: LaneArray  # (step, coefficient): the rough fits
    penalties: LaneArray  # (step,)
    bounds: LaneArray  # (step,): the lowest that each model's EBIC can be
    earlier_coefficients: LaneArray
    earlier_gradient: LaneArray
    saved_gradient: LaneArray


def path_space(dtype: DTypeLike, patterns: Patterns, outputs: int) -> PathSpace:
    fit = regression_space(dtype, patterns, outputs)
    size = len(fit.has_row)
    shapes = [(PATH_LENGTH, size), *[(PATH_LENGTH,)] * 2, *[(size,)] * 3]
    return PathSpace(fit, *(LaneArray(dtype, *shape) for shape in shapes))


@step
def _start_path(job: Job, space: PathSpace) -> Lanes:
    """Return the smallest penalty that gives the empty model, which the fit holds."""
    fit = space.fit
    evaluate(job, fit)
    renew_hessian(job, fit)
    copy(space.earlier_coefficients, fit.coefficients)
    copy(space.earlier_gradient, fit.gradient)
    penalty = filled(fit.spreads, 0.0)
    for j in range(len(fit.spreads)):
        spread = where(fit.spreads[j] > 0, fit.spreads[j], math.inf)
        penalty = max(abs(fit.gradient[j]) / spread, penalty)
    return penalty


@step
def _count_slopes(fit: Regression, doubt: Lanes) -> Lanes:
    """How many penalised slopes are more than `doubt` standard errors from zero."""
    size = filled(doubt, 0.0)
    for j in range(len(fit.spreads)):
        clear = abs(fit.coefficients[j]) > max(doubt * fit.standard_errors[j], _DUST)
        size += where(clear & (fit.spreads[j] > 0), 1.0, 0.0)
    return size


@step
def _guess_next(job: Job, penalty: Lanes, ratio: Lanes, live: Mask, space: PathSpace) -> None:
    """Extrapolating the gradient too lets the local model foresee slopes that enter or leave."""
    fit = space.fit
    extrapolate(fit.coefficients, space.earlier_coefficients, where(live, ratio, 0.0))
    extrapolate(fit.gradient, space.earlier_gradient, where(live, ratio, 0.0))
    _, longest, _ = newton_step(job, penalty, live, False, fit)
    shorten_step(min(1 / longest, 1.0), fit)


@step
def _deviance_floor(
    job: Job, last_penalty: Lanes, live: Mask, empty: Lanes, index: int, space: PathSpace
) -> Lanes:
    """A little under the deviance at the path's end. Afterwards the fit is back at `index`."""
    fit = space.fit
    copy(space.saved_gradient, fit.gradient)
    lowest, _, unsolved = solve_regression(job, last_penalty, live, filled(empty, 0.2), False, fit)
    # On the way to separation the deviance has plateaus, which an old Hessian takes for the end.
    shaky = live & ~unsolved & (lowest < 0.6 * empty)
    if any_lane(shaky):
        lowest, _, lost = solve_regression(job, last_penalty, shaky, filled(empty, 0.02), True, fit)
        unsolved = unsolved | lost
    copy(fit.coefficients, space.path[index])
    if any_lane(shaky | unsolved):  # the Hessian there is nothing like the one here
        evaluate(job, fit)
        renew_hessian(job, fit)
    copy(fit.gradient, space.saved_gradient)
    return where(unsolved, 0.0, max(lowest - 1, 0.0))


@step
def _walk_path(
    job: Job, n: Lanes, charge: Lanes, predictors: Lanes, live: Mask, space: PathSpace
) -> tuple[int, Lanes, Mask]:
    """Fill the rough path; return its length, the empty model's EBIC and the failed lanes."""
    fit, rules = space.fit, job.rules
    short, few_rows = n < predictors, n < 2 * predictors * len(fit.held) + 20
    penalty, ratio = _start_path(job, space), where(short, _SHORT_RATIO, _LONG_RATIO)
    last_penalty = penalty * where(short, _SHORT_END, _LONG_END)
    empty = best = deviance = deviance_at_renewal = evaluated_deviance(job, fit)
    live, failed = live & (penalty > 1e-3), penalty < 0
    floor, has_floor, delicate = filled(empty, 0.0), False, few_rows
    for index in range(PATH_LENGTH - 1):
        if not any_lane(live):
            return index, empty, failed
        penalty *= ratio
        _guess_next(job, penalty, ratio, live, space)
        steepness = penalty / math.sqrt(information(fit))  # the penalty on one standard error
        enough = max(where(delicate, 0.0, rules.roughness * steepness), rules.tolerance)
        # Curvature falls with the deviance. A Hessian that overstates it hides how rough a fit is.
        renew = any_lane(live & (deviance < 0.8 * deviance_at_renewal))
        deviance_at_renewal, before = deviance if renew else deviance_at_renewal, deviance
        deviance, move, unsolved = solve_regression(job, penalty, live, enough, renew, fit)
        failed, live = failed | unsolved, live & ~unsolved

        doubt = 2 * move + rules.tolerance
        size = _count_slopes(fit, doubt)
        error = 2 * doubt * steepness * (1 + size)
        best = min(deviance + charge * _count_slopes(fit, filled(doubt, 0.0)), best)
        space.bounds[index] = where(live, deviance - error + charge * size, math.inf)
        space.penalties[index] = penalty
        copy(space.path[index], fit.coefficients)

        if index >= 3:  # glmnet's two reasons to end a path, from its fifth model on
            gain = before - deviance + where(delicate, 0.0, error)
            live = live & (gain >= 1e-5 * empty) & (deviance >= 1e-3 * empty)
        # Near that end, and near separation, a rough deviance will not do.
        delicate = few_rows | (before - deviance < 3e-5 * empty) | (deviance < 0.3 * empty)

        # The floor takes a full Hessian, so wait until it could end the path.
        hopeful = live & can_still_win(deviance, size, charge, best, filled(size, rules.slack))
        if not has_floor and any_lane(live) and not any_lane(hopeful):
            floor, has_floor = _deviance_floor(job, last_penalty, live, empty, index, space), True
        # Once the answers can be separated, slopes leave the model in numbers.
        slack = rules.slack * where(floor < 0.2 * empty, 3.0, 1.0)
        live = live & can_still_win(floor, size, charge, best, slack)
    return PATH_LENGTH - 1, empty, failed


@step
def _load_candidate(length: int, best: Lanes, space: PathSpace) -> tuple[Lanes, Mask]:
    """Take each lane's most promising model off the path; return its penalty, and which had one."""
    lowest, position = best, filled(best, -1.0)
    for index in range(length):
        position = where(space.bounds[index] < lowest, index, position)
        lowest = min(space.bounds[index], lowest)
    penalty, coefficients = filled(best, 1.0), space.fit.coefficients
    for index in range(length):
        here = position == index
        if any_lane(here):
            space.bounds[index] = where(here, math.inf, space.bounds[index])
            penalty = where(here, space.penalties[index], penalty)
            for j in range(len(coefficients)):
                coefficients[j] = where(here, space.path[index, j], coefficients[j])
    return penalty, position >= 0


@step
def select_model(
    job: Job, n: Lanes, predictors: Lanes, live: Mask, chosen: LaneArray, space: PathSpace
) -> Mask:
    """From the empty model, fill the zeroed coefficients `chosen`; return the failed lanes."""
    fit = space.fit
    charge = log(n) + 2 * job.rules.gamma * log(max(predictors, 1.0))
    length, best, failed = _walk_path(job, n, charge, predictors, live, space)
    enough = filled(n, job.rules.tolerance)
    for tried in range(length):
        penalty, live = _load_candidate(length, best, space)
        if not any_lane(live):
            break
        # The Hessian is from the path's end, which near separation is nothing like this point.
        renew = tried == 0 and any_lane(live & (information(fit) < 0.1 * n))
        deviance, _, unsolved = solve_regression(job, penalty, live, enough, renew, fit)
        ebic = deviance + charge * _count_slopes(fit, filled(n, 0.0))
        failed, better = failed | unsolved, live & (ebic < best)
        best = where(better, ebic, best)
        for j in range(len(chosen)):
            slope = where(abs(fit.coefficients[j]) > _DUST, fit.coefficients[j], 0.0)
            chosen[j] = where(better, slope, chosen[j])
    return failed
