"""Correlations of scores that depend on the sample, as ranks do, over the rows that have both."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import kernel, step, summing_step
from edgewise.kernels.normal import quantile

VALUES, RANKS, NORMAL_SCORES = range(3)

Array = NDArray[np.float64]


class Coded(NamedTuple):
    """Each cell as a position among its column's sorted values."""

    codes: NDArray[np.int32]  # (column, row); a gap is one past the last level
    levels: Array  # each column's values and then NaN, end to end
    starts: NDArray[np.intp]  # (column + 1,): where each column begins in `levels`
    scorings: NDArray[np.intp]  # (column,)


def encode(values: NDArray[Any], scorings: NDArray[np.intp]) -> Coded:
    found = [np.unique(np.append(column, np.nan), return_inverse=True) for column in values.T]
    return Coded(
        codes=np.array([codes[:-1] for _, codes in found], np.int32),
        levels=np.concatenate([levels for levels, _ in found]),
        starts=np.cumsum([0, *(len(levels) for levels, _ in found)], dtype=np.intp),
        scorings=scorings,
    )


class Sample(NamedTuple):
    """The rows with a weight, at the front of each array."""

    rows: NDArray[np.intp]
    weights: Array
    scores: Array  # (column, row), with NaN for a gap
    counts: Array  # the weight on each of `Coded.levels`
    level_scores: Array
    quantiles: Array  # (twice the rank, 2): a sample size, and the normal score last found for it


def sample_space(coded: Coded, weights: NDArray[Any]) -> Sample:
    rows, total = np.count_nonzero(weights, axis=1).max(), weights.sum(axis=1, dtype=float).max()
    return Sample(
        np.zeros(rows, np.intp),
        np.zeros(rows),
        np.zeros((len(coded.codes), rows)),
        np.zeros(len(coded.levels)),
        coded.levels.copy(),
        np.zeros((2 * math.ceil(total) + 3, 2)),
    )


class Outcome(NamedTuple):
    matrices: Array  # (sample, column, column)
    sizes: Array  # (sample,): the mean number of rows behind a correlation
    constant: NDArray[np.bool_]  # (sample, column): does not vary, and correlates with nothing
    failed: NDArray[np.bool_]  # (sample,)


@step
def _score_levels(first: int, gap: int, scoring: int, sample: Sample) -> None:
    n = below = 0.0
    for level in range(first, gap):
        n += sample.counts[level]
    for level in range(first, gap):
        if sample.counts[level]:
            rank = below + (sample.counts[level] + 1) / 2
            below += sample.counts[level]
            sample.level_scores[level] = rank / (n + 1) - 0.5
            if scoring == NORMAL_SCORES:
                at = int(2 * rank)
                if sample.quantiles[at, 0] != n:
                    sample.quantiles[at, 0], sample.quantiles[at, 1] = n, quantile(rank / (n + 1))
                sample.level_scores[level] = sample.quantiles[at, 1]


@step
def take_sample(coded: Coded, weights: Array, sample: Sample) -> int:
    """Score the rows that have a weight, and return how many there are."""
    size = 0
    for row in range(len(weights)):
        if weights[row]:
            sample.rows[size], sample.weights[size] = row, weights[row]
            size += 1
    for j in range(len(coded.codes)):
        first, stop = coded.starts[j], coded.starts[j + 1]
        if coded.scorings[j] != VALUES:
            for level in range(first, stop):
                sample.counts[level] = 0.0
            for i in range(size):
                sample.counts[first + coded.codes[j, sample.rows[i]]] += sample.weights[i]
            _score_levels(first, stop - 1, coded.scorings[j], sample)
        for i in range(size):
            sample.scores[j, i] = sample.level_scores[first + coded.codes[j, sample.rows[i]]]
    return size


@summing_step
def pair_sums(
    xs: Array, ys: Array, weights: Array, size: int
) -> tuple[float, float, float, float, float, float]:
    """The sums of 1, x, y, xx, yy and xy over the rows that have both."""
    n = sum_x = sum_y = sum_xx = sum_yy = sum_xy = 0.0
    for i in range(size):
        x, y, weight = xs[i], ys[i], weights[i]
        gap = math.isnan(x + y)
        x, y, weight = 0.0 if gap else x, 0.0 if gap else y, 0.0 if gap else weight
        n, sum_x, sum_y = n + weight, sum_x + weight * x, sum_y + weight * y
        sum_xx, sum_yy = sum_xx + weight * x * x, sum_yy + weight * y * y
        sum_xy += weight * x * y
    return n, sum_x, sum_y, sum_xx, sum_yy, sum_xy


@step
def correlate_pairs(sample: Sample, size: int, s: int, out: Outcome, cancel: NDArray[Any]) -> None:
    """Fill sample s of `out`. A pair that does not vary on its shared rows has no correlation."""
    p, total = len(sample.scores), 0.0
    for j in range(p):
        if cancel[0]:
            return
        for k in range(j + 1):
            n, x, y, xx, yy, xy = pair_sums(
                sample.scores[j], sample.scores[k], sample.weights, size
            )
            across, down = xx - x * x / n, yy - y * y / n
            varies = across > 1e-13 * xx and down > 1e-13 * yy
            value = (xy - x * y / n) / math.sqrt(across * down) if varies and n > 2 else 0.0
            out.matrices[s, j, k] = out.matrices[s, k, j] = value if k < j else 1.0
            out.constant[s, j] = not varies
            total += n * (k < j)
    out.sizes[s] = total / (p * (p - 1) / 2)


@kernel
def scored_correlations(
    coded: Coded, weights: Array, out: Outcome, sample: Sample, cancel: NDArray[Any]
) -> None:
    """Fill `out` from `weights` (sample, row)."""
    for s in range(len(weights)):
        correlate_pairs(sample, take_sample(coded, weights[s], sample), s, out, cancel)


@kernel
def score_rows(coded: Coded, weights: Array, sample: Sample) -> None:
    """Fill `sample.scores`."""
    take_sample(coded, weights, sample)
