"""Small dense linear algebra, one problem in each lane."""

from edgewise.kernels.compiling import step
from edgewise.kernels.lanes import LaneArray, Lanes, any_lane, filled, log, where


@step
def fill(vector: LaneArray, value: float) -> None:
    for k in range(len(vector)):
        vector[k] = value


@step
def copy(target: LaneArray, source: LaneArray) -> None:
    for k in range(len(target)):
        target[k] = source[k]


@step
def subtract_scaled(target: LaneArray, row: LaneArray, factor: Lanes, start: int) -> None:
    """`target[start:] -= factor * row[start:]`."""
    for k in range(start, len(target)):
        target[k] -= factor * row[k]


@step
def subtract_product(
    target: LaneArray, factors: LaneArray, matrix: LaneArray, rows: int, start: int
) -> None:
    """`target[start:] -= factors[:rows] @ matrix[:rows, start:]`, skipping zero factors.

    Rows go four at a time, as the stores set the pace.
    """
    a = b = c = -1
    for d in range(rows):
        if not any_lane(factors[d] != 0):
            continue
        if a < 0:
            a, b, c = b, c, d
            continue
        fa, fb, fc, fd = factors[a], factors[b], factors[c], factors[d]
        for k in range(start, len(target)):
            rest = target[k] - fa * matrix[a, k] - fb * matrix[b, k]
            target[k] = rest - fc * matrix[c, k] - fd * matrix[d, k]
        a = b = c = -1
    while c >= 0:
        for k in range(start, len(target)):
            target[k] -= factors[c] * matrix[c, k]
        a, b, c = -1, a, b


@step
def factorise(matrix: LaneArray, factor: LaneArray) -> tuple[Lanes, Lanes]:
    """Write `matrix` as L D L', and return its log determinant and smallest pivot.

    `factor` gets L below its diagonal and D L' on and above it. The matrix is positive definite
    if the smallest pivot is positive; if not, the rest means nothing. Only the upper triangle is
    read, and the two arrays may be one.
    """
    log_determinant, smallest = filled(matrix, 0.0), filled(matrix, 1.0)
    for j in range(len(matrix)):
        row = factor[j]
        for k in range(j):
            row[k] = factor[k, j] / factor[k, k]
        for k in range(j, len(matrix)):
            row[k] = matrix[j, k]
        subtract_product(row, row, factor, j, j)
        smallest = min(where(row[j] > 0, row[j], 0.0), smallest)
        log_determinant += log(row[j])
    return log_determinant, smallest


@step
def solve_factorised(factor: LaneArray, vector: LaneArray) -> None:
    """Replace `vector` with the solution x of `matrix @ x = vector`, given `factorise`'s output."""
    p = len(vector)
    for j in range(p):
        vector[j] /= factor[j, j]
        subtract_scaled(vector, factor[j], vector[j], j + 1)
    for j in range(p - 1, 0, -1):
        solved = vector[j]
        for k in range(j):
            vector[k] -= solved * factor[j, k]
