"""Shortest paths and explained variances, one network in each lane."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import kernel, step
from edgewise.kernels.lanes import LaneArray, any_lane, epsilon, filled, where


@step
def _relax(via: int, distances: LaneArray, paths: LaneArray) -> None:
    """One round of Floyd and Warshall, which also counts the shortest paths."""
    onward, onward_paths, tie = distances[via], paths[via], 16 * epsilon(paths)
    for a in range(len(distances)):
        first, first_paths = distances[a, via], paths[a, via]
        if a != via and any_lane(first < math.inf):
            row, counts = distances[a], paths[a]
            for b in range(len(row)):
                length = first + onward[b]
                kept = where(length < row[b] * (1 - tie), 0.0, counts[b])
                more = where(length < row[b] * (1 + tie), first_paths * onward_paths[b], 0.0)
                row[b], counts[b] = min(length, row[b]), kept + more


@step
def _add_passages(a: int, b: int, distances: LaneArray, paths: LaneArray, out: LaneArray) -> None:
    """Add to each node its share of the shortest paths from a to b."""
    longest, share = distances[a, b] * (1 + 16 * epsilon(paths)), 1 / max(paths[a, b], 1.0)
    for via in range(len(out)):
        on_path = distances[a, via] + distances[b, via] < longest
        out[via] += where(on_path, paths[a, via] * paths[b, via] * share, 0.0)


@kernel
def shortest_paths(
    networks: LaneArray,
    counted: NDArray[np.bool_],
    betweenness: LaneArray,
    paths: LaneArray,
    cancel: NDArray[Any],
) -> None:
    """Replace `networks` (batch, p, p) with distances along their positive edges.

    `betweenness` (batch, p) starts at zero, and counts the pairs marked in `counted`.
    """
    p = len(paths)
    for batch in range(len(networks)):
        distances = networks[batch]
        for a in range(p):
            for b in range(p):
                paths[a, b] = where(distances[a, b] > 0, 1.0, 0.0)  # none from a node to itself
                distances[a, b] = where(distances[a, b] > 0, 1 / distances[a, b], math.inf)
            distances[a, a] = 0.0
        for via in range(p):
            if cancel[0]:
                return
            _relax(via, distances, paths)
        for a in range(p):
            for b in range(a):
                if counted[a, b] and not cancel[0]:
                    _add_passages(a, b, distances, paths, betweenness[batch])


@step
def _eliminate(matrix: LaneArray, size: int) -> None:
    """Regress out each leading variable that does not repeat earlier ones (lower triangle)."""
    for j in range(size - 1):
        usable = matrix[j, j] > math.sqrt(epsilon(matrix))
        scale = where(usable, 1 / matrix[j, j], 0.0)
        for a in range(j + 1, size):
            matrix[j, a] = matrix[a, j]
            factor = matrix[a, j] * scale
            for b in range(j + 1, a + 1):
                matrix[a, b] -= factor * matrix[j, b]


@kernel
def explained_shares(
    correlations: LaneArray,
    neighbours: LaneArray,
    shares: LaneArray,
    work: LaneArray,
    cancel: NDArray[Any],
) -> None:
    """Fill `shares` (batch, column) with each column's R squared on those marked 1 in its row."""
    p = len(work)
    chosen = np.zeros(p, np.intp)
    for batch in range(len(correlations)):
        matrix = correlations[batch]
        for j in range(p):
            if cancel[0]:
                return
            marks, size = neighbours[batch][j], 0
            for k in range(p):
                if k != j and any_lane(marks[k] > 0):
                    chosen[size], size = k, size + 1
            chosen[size] = j
            for a in range(size + 1):
                mark = marks[chosen[a]] if a < size else filled(work, 1.0)
                for b in range(a):
                    work[a, b] = matrix[chosen[a], chosen[b]] * mark * marks[chosen[b]]
                work[a, a] = 1.0
            _eliminate(work, size + 1)
            shares[batch, j] = 1 - max(work[size, size], 0.0)
