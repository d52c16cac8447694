"""Partial correlations from scaled-lasso residuals (Ren, Sun, Zhang and Zhou, 2015).

Regressions hold a few of thousands of predictors, so each is solved alone, on a working set.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import kernel, step, summing_step

Array = NDArray[np.float64]
Members = NDArray[np.int32]

_SETTLED, _MOST_SWEEPS, _MOST_ROUNDS = 1e-7, 20_000, 1000
_LEAST_NOISE = 1e-4  # keeps a penalty for a node that has an exact copy


class Space(NamedTuple):
    """Row i < p holds node i's regression on all others; the last two, those of a pair."""

    members: Members  # (p + 2, p)
    slopes: Array
    sizes: NDArray[np.intp]
    squares: Array  # (p + 2,): the residual's variance
    left: Array  # (2, p): a residual's covariance with every node
    gram: Array  # room for the working set's correlations
    pulls: Array


def regression_space(p: int) -> Space:
    fits = np.empty((p + 2, p), np.int32), np.empty((p + 2, p)), np.zeros(p + 2, np.intp)
    return Space(*fits, np.zeros(p + 2), np.zeros((2, p)), np.empty(p * p), np.zeros(p))


@summing_step
def _leave(matrix: Array, node: int, fit: int, space: Space, left: Array) -> None:
    """Fill `left` with the covariances of this fit's residual."""
    for k in range(len(left)):
        left[k] = matrix[node, k]
    for m in range(space.sizes[fit]):
        member, slope = space.members[fit, m], space.slopes[fit, m]
        for k in range(len(left)):
            left[k] -= slope * matrix[member, k]


@summing_step
def _descend(matrix: Array, node: int, fit: int, rate: float, space: Space) -> bool:
    """Alternate sweeps of the lasso with its noise level, on the working set. True if settled."""
    members, slopes, sizes, squares, _, gram, pulls = space
    size, rss = sizes[fit], 1.0
    for m in range(size):
        row = members[fit, m]
        pull = matrix[node, row]
        for k in range(size):
            gram[m * size + k] = matrix[row, members[fit, k]]
            pull -= gram[m * size + k] * slopes[fit, k]
        pulls[m] = pull
        rss -= slopes[fit, m] * (matrix[node, row] + pull)
    largest = 0.0
    for _ in range(_MOST_SWEEPS):
        penalty, largest = rate * math.sqrt(max(rss, _LEAST_NOISE**2)), 0.0
        for m in range(size):
            free = slopes[fit, m] + pulls[m]
            shrunk = free - min(max(free, -penalty), penalty)
            move = shrunk - slopes[fit, m]
            if move != 0:
                rss += move * (move - 2 * pulls[m])
                slopes[fit, m], largest, start = (
                    shrunk,
                    max(largest, abs(move)),
                    np.uint64(m * size),
                )
                for k in range(np.uint64(size)):  # unsigned, or each index is checked for its sign
                    pulls[k] -= move * gram[start + k]
        if largest < _SETTLED:
            break
    kept = 0
    for m in range(size):
        if slopes[fit, m] != 0:
            members[fit, kept], slopes[fit, kept] = members[fit, m], slopes[fit, m]
            kept += 1
    sizes[fit], squares[fit] = kept, max(rss, 1e-14)
    return largest < 1000 * _SETTLED  # weight may still creep between near copies, to no effect


@summing_step
def _regress(matrix: Array, node: int, barred: int, fit: int, rate: float, space: Space) -> bool:
    """The scaled lasso of `node` on all nodes but `barred`, from the slopes that `fit` holds."""
    left = space.left[0]
    for _ in range(_MOST_ROUNDS):
        settled = _descend(matrix, node, fit, rate, space)
        _leave(matrix, node, fit, space, left)
        left[node] = left[barred] = 0.0
        for m in range(space.sizes[fit]):
            left[space.members[fit, m]] = 0.0
        penalty = rate * math.sqrt(max(space.squares[fit], _LEAST_NOISE**2)) + _SETTLED
        count, excess = 0, 0.0
        for k in range(len(left)):
            count += abs(left[k]) > penalty
            excess += max(abs(left[k]) - penalty, 0.0)
        if not count:
            return settled
        # Of many candidates most would drop out again, so the stronger half goes first.
        bar = penalty + 0.999 * excess / count if count > 4 else penalty
        for k in range(len(left)):
            if abs(left[k]) > bar:
                space.members[fit, space.sizes[fit]], space.slopes[fit, space.sizes[fit]] = k, 0.0
                space.sizes[fit] += 1
    return False


@step
def _copy_without(node: int, barred: int, fit: int, space: Space) -> bool:
    """Start `fit` from the node's own regression. True if that had used `barred`."""
    size = 0
    for m in range(space.sizes[node]):
        if space.members[node, m] != barred:
            space.members[fit, size] = space.members[node, m]
            space.slopes[fit, size] = space.slopes[node, m]
            size += 1
    space.sizes[fit], space.squares[fit] = size, space.squares[node]
    return bool(size < space.sizes[node])


@step
def _refit_pair(matrix: Array, i: int, j: int, rate: float, space: Space) -> float:
    """The correlation of the residuals of i and j on all nodes but both; NaN if unsettled."""
    members, slopes, sizes, p = space.members, space.slopes, space.sizes, len(matrix)
    for node, barred, fit in ((i, j, p), (j, i, p + 1)):
        used = _copy_without(node, barred, fit, space)
        if used and not _regress(matrix, node, barred, fit, rate, space):
            return math.nan
    covariance = 0.0
    for m in range(-1, sizes[p]):
        row = i if m < 0 else members[p, m]
        left = matrix[row, j]
        for k in range(sizes[p + 1]):
            left -= slopes[p + 1, k] * matrix[row, members[p + 1, k]]
        covariance += left if m < 0 else -slopes[p, m] * left
    return covariance / math.sqrt(space.squares[p] * space.squares[p + 1])


@kernel
def debiased_partials(
    matrix: Array,
    rate: float,
    a: NDArray[np.intp],
    b: NDArray[np.intp],
    partials: Array,
    space: Space,
    cancel: NDArray[Any],
) -> bool:
    """Fill `partials` for the edges (a, b), sorted by a. False if a regression did not settle."""
    members, slopes, sizes, squares, left, _, _ = space
    for i in range(len(matrix)):
        sizes[i] = 0
        if cancel[0] or not _regress(matrix, i, i, i, rate, space):
            return False
    used_by_i, i = np.zeros(len(matrix), np.bool_), -1
    for edge in range(len(a)):
        if a[edge] != i:
            if cancel[0]:
                return False
            i = a[edge]
            _leave(matrix, i, i, space, left[1])
            used_by_i[:] = False
            for m in range(sizes[i]):
                used_by_i[members[i, m]] = True
        j = b[edge]
        covariance, linked = left[1, j], used_by_i[j]
        for m in range(sizes[j]):
            covariance -= slopes[j, m] * left[1, members[j, m]]
            linked |= members[j, m] == i
        # A regression that gave the other node no weight already is the one without it.
        if linked:
            partials[edge] = _refit_pair(matrix, i, j, rate, space)
            if math.isnan(partials[edge]):
                return False
        else:
            partials[edge] = covariance / math.sqrt(squares[i] * squares[j])
    return True
