"""Coordinate descent for the lasso on a quadratic, and what the penalty paths share."""

import math
from typing import NamedTuple

from numpy.typing import DTypeLike

from edgewise.kernels.compiling import step
from edgewise.kernels.lanes import LaneArray, Lanes, Mask, any_lane, epsilon, filled, where
from edgewise.kernels.linear import factorise, solve_factorised, subtract_product, subtract_scaled

PATH_LENGTH = 100
_MOST_SWEEPS = 60


class PathRules(NamedTuple):
    """How a penalty path is solved and judged."""

    gamma: float  # EBIC's extra charge for each parameter
    tolerance: float  # the largest move that counts as converged
    roughness: float  # a move, as a share of the penalty, that is enough for a first look
    slack: float  # see `can_still_win`; infinity walks the full path


class Quadratic(NamedTuple):
    """A lasso problem in progress, with room to solve it."""

    gram: LaneArray  # (p, p) with a unit diagonal
    slopes: LaneArray
    residual: LaneArray  # holds `target - gram @ slopes` throughout
    penalties: LaneArray  # infinity keeps a slope at zero, whatever its row of `gram` holds
    moves: LaneArray
    factor: LaneArray


def quadratic_space(dtype: DTypeLike, p: int) -> Quadratic:
    return Quadratic(*(LaneArray(dtype, *shape) for shape in [(p, p), *[(p,)] * 4, (p, p)]))


@step
def _sweep(problem: Quadratic) -> Lanes:
    """Update every slope once, and return the largest move."""
    gram, slopes, residual, penalties, _, _ = problem
    largest = filled(slopes, 0.0)
    for j in range(len(slopes)):
        free = slopes[j] + residual[j]
        shrunk = free - min(max(free, -penalties[j]), penalties[j])
        move = shrunk - slopes[j]
        if any_lane(move != 0):
            slopes[j] = shrunk
            subtract_scaled(residual, gram[j], move, 0)
            largest = max(largest, abs(move))
    return largest


@step
def _jump(problem: Quadratic) -> None:
    """Solve for the non-zero slopes directly, stopping where the first of them reaches zero."""
    gram, slopes, residual, penalties, moves, factor = problem
    p, ridge = (
        len(slopes),
        math.sqrt(epsilon(slopes)) / 10,
    )  # lets a jump through duplicate predictors
    for j in range(p):
        active = slopes[j] != 0
        pull = residual[j] - where(slopes[j] < 0, -penalties[j], penalties[j])
        moves[j] = where(active, pull, 0.0)
        for k in range(j + 1, p):
            factor[j, k] = where(active & (slopes[k] != 0), gram[j, k], 0.0)
        factor[j, j] = 1 + ridge
    _, pivot = factorise(factor, factor)
    solve_factorised(factor, moves)
    share = filled(slopes, 1.0)
    for j in range(p):
        share = where(slopes[j] * moves[j] < 0, min(-slopes[j] / moves[j], share), share)
    for j in range(p):
        moved = slopes[j] + share * moves[j]
        moved = where(pivot > 0, where(moved / slopes[j] > ridge, moved, 0.0), slopes[j])
        moves[j] = moved - slopes[j]
        slopes[j] = moved
    subtract_product(residual, moves, gram, p, 0)


@step
def solve_lasso(problem: Quadratic, enough: Lanes, stuck: bool) -> Lanes:
    """Sweep until moves are under `enough` or a hundredth of the first; return the first.

    Callers repeat this on a problem that has changed, so more accuracy would be wasted. Sweeps
    crawl when predictors are nearly collinear, so a jump follows slow ones, and the first one if
    the caller is `stuck`.
    """
    first = filled(enough, 0.0)
    jump_cost = 2 + len(problem.slopes) // 16  # in sweeps, roughly
    for done in range(_MOST_SWEEPS):
        move = _sweep(problem)
        if done == 0:
            first, enough = move, max(enough, move * 0.01)
        slow = done > 0 and done % jump_cost == 0 and any_lane(move > 4 * enough)
        if slow or (stuck and done == 0):
            _jump(problem)
        elif not any_lane(move > enough):
            break
    return first


@step
def extrapolate(last: LaneArray, earlier: LaneArray, ratio: Lanes) -> None:
    """Move `last` on along the line from `earlier`, which takes its old value.

    `ratio` is one penalty over the one before; solutions are nearly linear in the penalty.
    """
    for j in range(len(last)):
        value = last[j]
        last[j] = value + ratio * (value - earlier[j])
        earlier[j] = value


@step
def can_still_win(floor: Lanes, size: Lanes, charge: Lanes, best: Lanes, slack: Lanes) -> Mask:
    """Whether a smaller penalty could beat the `best` EBIC so far.

    No later model has a deviance below `floor`. Models grow along the path, but not strictly, so
    a later one is allowed to lose `slack` parameters and as many twentieths of its `size`.
    """
    fewest = size - slack * (1 + size * 0.05)
    return floor + charge * fewest < best
