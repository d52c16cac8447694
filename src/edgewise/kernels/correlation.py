"""Correlations and partial correlations of weighted rows."""

import math
from typing import Any, NamedTuple

from numpy.typing import DTypeLike, NDArray

from edgewise.kernels.compiling import kernel, step
from edgewise.kernels.lanes import LaneArray, any_lane, epsilon, filled, where
from edgewise.kernels.linear import factorise, fill, subtract_scaled

# Rows are summed in chunks, which stay in cache and keep single precision accurate.
_CHUNK = 96


class MomentSpace(NamedTuple):
    sums: LaneArray
    weighted: LaneArray
    scales: LaneArray


def moment_space(dtype: DTypeLike, nodes: int) -> MomentSpace:
    width = padded_width(nodes)
    return MomentSpace(*(LaneArray(dtype, *s) for s in [(width, width), (_CHUNK, 2), (nodes,)]))


def padded_width(nodes: int) -> int:
    """Room for the nodes and a column of ones, in whole tiles."""
    return 4 * math.ceil((nodes + 1) / 4)


@step
def _add_tile(chunk: NDArray[Any], j: int, k: int, space: MomentSpace) -> None:
    """Add to `sums[j:j + 2, k:k + 4]`. Eight running sums keep the multipliers busy."""
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = filled(space.sums, 0.0)
    tile = chunk[:, k : k + 4]
    for i in range(len(chunk)):
        a, b = space.weighted[i, 0], space.weighted[i, 1]
        x0, x1, x2, x3 = tile[i, 0], tile[i, 1], tile[i, 2], tile[i, 3]
        a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
        b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
    for position, total in enumerate((a0, a1, a2, a3, b0, b1, b2, b3)):
        space.sums[j + position // 4, k + position % 4] += total


@step
def _cross_products(
    columns: NDArray[Any], weights: LaneArray, space: MomentSpace, cancel: NDArray[Any]
) -> None:
    """Fill the upper triangle of `space.sums` with `columns.T @ diag(weights) @ columns`."""
    width = len(space.sums)
    for j in range(width):
        fill(space.sums[j], 0.0)
    for first in range(0, len(columns), _CHUNK):
        if cancel[0]:
            return
        chunk, heaviest = columns[first : first + _CHUNK], filled(weights, 0.0)
        for i in range(len(chunk)):
            heaviest = max(weights[first + i], heaviest)
        if not any_lane(heaviest > 0):  # the rows of another group, in a bootstrap
            continue
        for j in range(0, len(space.scales) + 1, 2):
            for i in range(len(chunk)):
                space.weighted[i, 0] = weights[first + i] * chunk[i, j]
                space.weighted[i, 1] = weights[first + i] * chunk[i, j + 1]
            for k in range(j - j % 4, width, 4):
                _add_tile(chunk, j, k, space)


@kernel
def weighted_correlations(
    columns: NDArray[Any],
    weights: LaneArray,
    correlations: LaneArray,
    constant: LaneArray,
    sizes: LaneArray,
    space: MomentSpace,
    cancel: NDArray[Any],
) -> None:
    """Fill `correlations` (batch, p, p) and `sizes` (batch,) from `weights` (batch, row).

    `columns` holds the nodes, roughly centred, then ones up to `padded_width`. A node whose
    variance is lost in rounding is flagged in `constant` (batch, p) and correlates with nothing.
    """
    sums, scales = space.sums, space.scales
    p, rounding = len(scales), 100 * epsilon(sums)
    for batch in range(len(weights)):
        _cross_products(columns, weights[batch], space, cancel)
        matrix, sizes[batch] = correlations[batch], sums[p, p]
        for j in range(p):
            mean = sums[j, p] / sums[p, p]
            squares = sums[j, j] - mean * sums[j, p]
            varies = squares > rounding * sums[j, j]
            scales[j] = where(varies, 1 / math.sqrt(squares), 0.0)
            constant[batch, j] = where(varies, 0.0, 1.0)
            matrix[j, j] = 1.0
            for k in range(j):
                value = (sums[k, j] - mean * sums[k, p]) * scales[j] * scales[k]
                matrix[j, k] = value
                matrix[k, j] = value


@kernel
def partial_correlations(
    correlations: LaneArray,
    networks: LaneArray,
    inflation: LaneArray,
    factor: LaneArray,
    cancel: NDArray[Any],
) -> None:
    """Fill `networks` (batch, p, p), and `inflation` (batch,) with the largest variance inflation.

    The inflation is infinite for a singular matrix.
    """
    p = len(factor)
    for batch in range(len(correlations)):
        if cancel[0]:
            return
        _, smallest_pivot = factorise(correlations[batch], factor)
        inverse = networks[batch]
        largest = where(smallest_pivot > 0, 1.0, math.inf)
        # D L' K is lower triangular with a unit diagonal, which gives K from its last row up.
        for j in range(p - 1, -1, -1):
            row = inverse[j]
            fill(row, 0.0)
            for k in range(j + 1, p):
                subtract_scaled(row, inverse[k], factor[k, j], j + 1)
            row[j] = 1 / factor[j, j]
            for k in range(j + 1, p):
                row[j] -= factor[k, j] * row[k]
                inverse[k, j] = row[k]
            largest = max(row[j], largest)
        inflation[batch] = largest
        for j in range(p):
            for k in range(j + 1, p):
                weight = -inverse[j, k] / math.sqrt(inverse[j, j] * inverse[k, k])
                inverse[j, k] = weight
                inverse[k, j] = weight
            inverse[j, j] = 0.0
