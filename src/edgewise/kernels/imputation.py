"""Maximum-likelihood correlations of normal scores with gaps, by expectation-maximisation."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import kernel, step, summing_step
from edgewise.kernels.scores import (
    Array,
    Coded,
    Outcome,
    Sample,
    correlate_pairs,
    pair_sums,
    take_sample,
)

_MOST_ROUNDS = 5000
_TOLERANCE = 1e-7


class _Moments(NamedTuple):
    means: Array
    covariance: Array
    precision: Array
    seen: Array  # cross products of the values present, with their sums in a last column
    filled: Array  # what the gaps add to `seen`, if added to its own transpose
    conditional: Array  # the covariance of one row's gaps
    pulls: Array
    guesses: Array
    gaps: NDArray[np.intp]


@step
def _invert(matrix: Array, size: int) -> bool:
    """Invert the leading block in place by Gauss-Jordan steps; return False if it is singular."""
    for j in range(size):
        pivot = matrix[j, j]
        if not pivot > 1e-9:
            return False
        matrix[j, j] = 1.0
        for k in range(size):
            matrix[j, k] /= pivot
        for i in range(size):
            if i != j:
                factor, matrix[i, j] = matrix[i, j], 0.0
                for k in range(size):
                    matrix[i, k] -= factor * matrix[j, k]
    return True


@step
def _standardise(sample: Sample, size: int, constant: NDArray[np.bool_]) -> Array:
    """Standardise the scores, and zero their gaps. Returns them as rows, still with the gaps."""
    rows = np.empty((size, len(constant)))
    for j in range(len(constant)):
        scores = sample.scores[j]
        n, total, _, squares, _, _ = pair_sums(scores, scores, sample.weights, size)
        scale = 0.0 if constant[j] else 1 / math.sqrt(squares / n - (total / n) ** 2)
        for i in range(size):
            rows[i, j] = 0.0 if constant[j] else (scores[i] - total / n) * scale
            scores[i] = 0.0 if math.isnan(rows[i, j]) else rows[i, j]
    return rows


@summing_step
def _expect(rows: Array, weights: Array, state: _Moments) -> None:
    """Fill `state.filled` with the expected products that involve a gap."""
    means, _, precision, _, filled, conditional, pulls, guesses, gaps = state
    p, known = len(means), np.empty(len(means))
    filled.fill(0.0)
    for i in range(len(rows)):
        count = 0
        for k in range(p):
            gaps[count], gap = k, math.isnan(rows[i, k])
            known[k] = 0.0 if gap else rows[i, k]
            count += gap
        for a in range(count):
            pull = 0.0
            for k in range(p):
                pull += precision[gaps[a], k] * (known[k] - means[k])
            pulls[a] = pull
            for b in range(count):
                conditional[a, b] = precision[gaps[a], gaps[b]]
        _invert(conditional, count)
        for a in range(count):
            guesses[a] = 0.0
            for b in range(count):
                guesses[a] -= conditional[a, b] * pulls[b]
        for a in range(count):
            j, weighted = gaps[a], weights[i] * guesses[a]
            for k in range(p):
                filled[j, k] += weighted * known[k]
            filled[j, p] += weighted
            for b in range(count):
                filled[j, gaps[b]] += (weighted * guesses[b] + weights[i] * conditional[a, b]) / 2


@step
def _maximise(n: float, constant: NDArray[np.bool_], state: _Moments) -> float:
    """Update the means and covariances, and return the largest change."""
    p, change = len(constant), 0.0
    for j in range(p):
        state.means[j] = (state.seen[j, p] + state.filled[j, p]) / n
        for k in range(j + 1):
            value = (state.seen[j, k] + state.filled[j, k] + state.filled[k, j]) / n
            value += (k == j and constant[j]) - state.means[j] * state.means[k]
            change = max(change, abs(value - state.covariance[j, k]))
            state.covariance[j, k] = state.covariance[k, j] = value
            state.precision[j, k] = state.precision[k, j] = value
    return change


@step
def _solve(sample: Sample, size: int, s: int, out: Outcome, cancel: NDArray[Any]) -> bool:
    """Replace sample s's pairwise correlations; return whether the rounds converged."""
    constant, p = out.constant[s], len(sample.scores)
    rows, weights, incomplete, n = _standardise(sample, size, constant), np.empty(size), 0, 0.0
    square, wide = np.zeros((4, p, p)), np.zeros((2, p, p + 1))
    vectors, gaps = np.zeros((3, p)), np.zeros(p + 1, np.intp)
    state = _Moments(
        vectors[0], square[0], square[1], wide[0], wide[1], square[2], vectors[1], vectors[2], gaps
    )
    for i in range(size):
        weights[incomplete], gap = sample.weights[i], False
        for k in range(p):
            rows[incomplete, k] = rows[i, k]
            gap |= math.isnan(rows[i, k])
        incomplete += gap
    for j in range(p):
        state.precision[j, j] = 1.0
        for k in range(j + 1):
            sums = pair_sums(sample.scores[j], sample.scores[k], sample.weights, size)
            n, state.seen[j, p], state.seen[j, k] = sums[0], sums[1], sums[5]
    for _ in range(_MOST_ROUNDS):
        if cancel[0] or not _invert(state.precision, p):
            break
        _expect(rows[:incomplete], weights, state)
        if _maximise(n, constant, state) < _TOLERANCE:
            for j in range(p):
                for k in range(p):
                    scale = math.sqrt(state.covariance[j, j] * state.covariance[k, k])
                    out.matrices[s, j, k] = state.covariance[j, k] / scale
            return True
    return False


@kernel
def imputed_correlations(
    coded: Coded, weights: Array, out: Outcome, sample: Sample, cancel: NDArray[Any]
) -> None:
    """Fill `out` from `weights` (sample, row)."""
    for s in range(len(weights)):
        size = take_sample(coded, weights[s], sample)
        correlate_pairs(sample, size, s, out, cancel)
        out.failed[s] = not _solve(sample, size, s, out, cancel)
