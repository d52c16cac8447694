"""The graphical lasso along its penalty path, keeping the model with the lowest EBIC.

Block coordinate descent (Friedman, Hastie and Tibshirani, 2008): each node in turn is regressed on
the others under the fitted covariance W, which then takes that regression's covariances.
"""

import math
from typing import Any, NamedTuple

from numpy.typing import DTypeLike, NDArray

from edgewise.kernels.compiling import kernel, step
from edgewise.kernels.lanes import LaneArray, Lanes, Mask, any_lane, filled, log, where
from edgewise.kernels.lasso import (
    PATH_LENGTH,
    PathRules,
    Quadratic,
    can_still_win,
    extrapolate,
    solve_lasso,
)
from edgewise.kernels.linear import copy, factorise, fill, subtract_product

_LOG_RATIO = math.log(0.01) / (PATH_LENGTH - 1)
_MOST_ROUNDS = 20_000


class GlassoSpace(NamedTuple):
    covariance: LaneArray
    earlier_covariance: LaneArray
    slopes: LaneArray  # row j: node j's regression on the others
    earlier_slopes: LaneArray
    factor: LaneArray
    residual: LaneArray
    penalties: LaneArray
    moves: LaneArray
    precisions: LaneArray  # the diagonal of K, the inverse of W


def glasso_space(dtype: DTypeLike, p: int) -> GlassoSpace:
    return GlassoSpace(*(LaneArray(dtype, *shape) for shape in [(p, p)] * 5 + [(p,)] * 4))


@step
def _start_path(correlation: LaneArray, space: GlassoSpace) -> Lanes:
    """Set up the empty model, and return the smallest penalty that gives it."""
    penalty = filled(correlation, 0.0)
    for j in range(len(correlation)):
        for matrix in (
            space.covariance,
            space.earlier_covariance,
            space.slopes,
            space.earlier_slopes,
        ):
            fill(matrix[j], 0.0)
        space.covariance[j, j] = 1.0
        space.earlier_covariance[j, j] = 1.0
        for k in range(j):
            penalty = max(penalty, abs(correlation[j, k]))
    return penalty


@step
def _guess_next(correlation: LaneArray, penalty: Lanes, space: GlassoSpace) -> None:
    """Extrapolate to the next penalty, keeping W within it of the correlations."""
    ratio = filled(penalty, math.exp(_LOG_RATIO))
    for j in range(len(correlation)):
        extrapolate(space.slopes[j], space.earlier_slopes[j], ratio)
        target, row = correlation[j], space.covariance[j]
        extrapolate(row, space.earlier_covariance[j], ratio)
        for k in range(len(row)):
            row[k] = min(max(row[k], target[k] - penalty), target[k] + penalty)


@step
def _update_node(
    j: int, correlation: LaneArray, penalty: Lanes, enough: Lanes, stuck: bool, space: GlassoSpace
) -> Lanes:
    """Refit node j until its slopes move less than `enough`; return the largest change made."""
    covariance, residual, slopes = space.covariance, space.residual, space.slopes[j]
    target, row = correlation[j], covariance[j]
    copy(residual, target)
    subtract_product(residual, slopes, covariance, len(slopes), 0)
    space.penalties[j] = math.inf
    problem = Quadratic(covariance, slopes, residual, space.penalties, space.moves, space.factor)
    change = solve_lasso(problem, enough, stuck)
    space.penalties[j] = penalty
    residual[j] = 0.0
    for k in range(len(row)):
        fitted = target[k] - residual[k]
        change = max(change, abs(fitted - row[k]))
        row[k] = fitted
        covariance[k, j] = fitted
    return change


@step
def _solve(
    correlation: LaneArray,
    penalty: Lanes,
    live: Mask,
    tolerance: float,
    enough: Lanes,
    space: GlassoSpace,
    cancel: NDArray[Any],
) -> Mask:
    """Solve for one penalty in the `live` lanes, and return those that did not converge."""
    fill(space.penalties, penalty)
    moving = live
    for done in range(_MOST_ROUNDS):
        change, stuck = filled(penalty, 0.0), done % 16 == 15
        for j in range(len(correlation)):
            if cancel[0]:
                return live
            change = max(change, _update_node(j, correlation, penalty, enough, stuck, space))
        enough = max(enough * 0.7, tolerance * 0.1)
        moving = live & (change > tolerance)
        if not any_lane(moving):
            break
    return moving


@step
def _judge(correlation: LaneArray, space: GlassoSpace) -> tuple[Lanes, Lanes]:
    """Fill the precisions; return tr(K (C - W)) and the number of edges."""
    gap, edges = filled(correlation, 0.0), filled(correlation, 0.0)
    for j in range(len(correlation)):
        slopes, row, target = space.slopes[j], space.covariance[j], correlation[j]
        explained, wanted = filled(gap, 0.0), filled(gap, 0.0)
        for k in range(len(row)):
            explained += slopes[k] * row[k]
            wanted += slopes[k] * (row[k] - target[k])
        for k in range(j):
            edges += where(slopes[k] * space.slopes[k, j] != 0, 1.0, 0.0)
        space.precisions[j] = 1 / (1 - explained)
        gap += wanted * space.precisions[j]
    return gap, edges


@step
def _keep_network(chosen: Mask, space: GlassoSpace, network: LaneArray) -> None:
    """Write the current partial correlations into the `chosen` lanes."""
    for j in range(len(network)):
        for k in range(j):
            forward, backward = space.slopes[j, k], space.slopes[k, j]
            size = math.sqrt(max(forward * backward, 0.0))
            weight = where(chosen, where(forward < 0, 0 - size, size), network[j, k])
            network[j, k] = weight
            network[k, j] = weight


@step
def _walk_path(
    correlation: LaneArray,
    n: Lanes,
    rules: PathRules,
    network: LaneArray,
    space: GlassoSpace,
    cancel: NDArray[Any],
) -> Mask:
    """Fill `network`, which starts at zero, and return the lanes in which the solver failed."""
    p = len(correlation)
    charge = log(n) + 4 * rules.gamma * math.log(p)
    log_determinant, pivot = factorise(correlation, space.factor)
    # Deviances are relative to the empty model. Near singularity rounding spoils this floor.
    saturated = where(pivot > 1e-3, log_determinant, -math.inf)
    best, pivot = filled(n, 0.0), filled(n, 1.0)
    penalty = _start_path(correlation, space)
    live, failed = penalty > 0, penalty < 0
    for index in range(1, PATH_LENGTH):
        penalty *= math.exp(_LOG_RATIO)
        _guess_next(correlation, penalty, space)
        # The nearer W is to singular, the less error in a node's slopes it can absorb.
        enough = where(live, 0.05 * penalty * pivot * pivot, math.inf)
        unsolved = _solve(correlation, penalty, live, rules.tolerance, enough, space, cancel)
        log_determinant, pivot = factorise(space.covariance, space.factor)
        failed = failed | unsolved | (live & ~(pivot > 0))
        live = live & ~failed
        gap, edges = _judge(correlation, space)
        ebic = n * (log_determinant + gap) + charge * edges
        better = live & (ebic < best)
        if any_lane(better):
            best = where(better, ebic, best)
            _keep_network(better, space, network)
        # Shrinking W towards C stays feasible, which bounds all later deviances even if n < p.
        by_duality = log_determinant + p * (_LOG_RATIO * (PATH_LENGTH - 1 - index) - 1)
        floor = n * max(saturated, by_duality)
        live = live & can_still_win(floor, edges, charge, best, filled(n, rules.slack))
        if not any_lane(live):
            break
    return failed


@kernel
def glasso_networks(
    correlations: LaneArray,
    sizes: LaneArray,
    rules: PathRules,
    networks: LaneArray,
    failed: LaneArray,
    space: GlassoSpace,
    cancel: NDArray[Any],
) -> None:
    """Fill `networks` (batch, p, p) and `failed` (batch,) from correlations and sample sizes."""
    for batch in range(len(correlations)):
        lost = _walk_path(correlations[batch], sizes[batch], rules, networks[batch], space, cancel)
        failed[batch] = where(lost, 1.0, 0.0)
