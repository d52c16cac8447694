"""Two-step polychoric and polyserial correlations (Olsson, 1979; with Drasgow and Dorans, 1982).

Each ordinal column's cuts come from its own answers. Each correlation then maximises its pair's
likelihood. A cell's chance is Mehler's series, the sum over k of correlation ** k times a term of
its row and a term of its column, so no bivariate integral is taken.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import kernel, step, summing_step
from edgewise.kernels.normal import density, mass_between, quantile
from edgewise.kernels.scores import (
    NORMAL_SCORES,
    Array,
    Coded,
    Outcome,
    Sample,
    correlate_pairs,
    pair_sums,
    take_sample,
)

MOST_LEVELS = 31
_LARGEST = 0.995
_MOST_TERMS = 4104  # enough at the largest correlation


class _Latent(NamedTuple):
    """The ordinal columns of one sample."""

    answers: NDArray[np.uint8]  # (column, row)
    levels: NDArray[np.intp]  # (column,): 0 for a continuous one
    firsts: NDArray[np.intp]  # (column,): where its levels begin in `terms`
    cuts: Array  # (column, level + 1)
    terms: Array  # (level, k)
    known_terms: NDArray[np.intp]  # (column,)
    table: Array  # (level, level), with room for gaps
    powers: Array  # (2, k): correlation ** k, and its derivative


@step
def _find_cuts(coded: Coded, sample: Sample, size: int, j: int, latent: _Latent) -> None:
    counts = sample.counts[coded.starts[j] : coded.starts[j] + latent.levels[j]]
    n = below = 0.0
    for count in counts:
        n += count
    latent.cuts[j, 0], latent.known_terms[j] = quantile(0.0), 0
    for level in range(len(counts)):
        below += counts[level]
        latent.cuts[j, level + 1] = quantile(below / n)
    for i in range(size):
        latent.answers[j, i] = coded.codes[j, sample.rows[i]]


@step
def _expand(j: int, count: int, latent: _Latent) -> None:
    """Have `count` terms for each level of column j, by the recurrence of Hermite functions."""
    if count <= latent.known_terms[j]:
        return
    count = latent.known_terms[j] = min(max(2 * count, 64), _MOST_TERMS)
    terms, cuts = latent.terms[latent.firsts[j] :], latent.cuts[j]
    for level in range(latent.levels[j]):
        terms[level, 0] = mass_between(cuts[level], cuts[level + 1])
        for k in range(1, count):
            terms[level, k] = 0.0
        current, earlier = density(cuts[level]), 0.0
        for k in range(1, count if level else 0):
            share = 1 / math.sqrt(k)
            terms[level, k] += current * share
            terms[level - 1, k] -= current * share
            current, earlier = (cuts[level] * current - math.sqrt(k - 1) * earlier) * share, current


@step
def _cross_tabulate(sample: Sample, size: int, j: int, k: int, latent: _Latent) -> None:
    table, rows, columns = latent.table, latent.levels[j], latent.levels[k]
    for a in range(rows + 1):
        for b in range(columns + 1):
            table[a, b] = 0.0
    for i in range(size):
        table[latent.answers[j, i], latent.answers[k, i]] += sample.weights[i]
    rising, falling, highest, lowest = True, True, 0, columns
    for a in range(rows):
        before = highest, lowest
        for b in range(columns):
            if table[a, b]:
                rising, falling = rising and b >= before[0], falling and b <= before[1]
                highest, lowest = max(highest, b), min(lowest, b)
    if rising or falling:
        _soften(table, rows, columns)


@step
def _soften(table: Array, rows: int, columns: int) -> None:
    """Without a pair of rows out of order, the likelihood peaks at 1 or -1, however few they are.

    Move towards independence until the empty cells hold half a row, but at most half way.
    """
    margins, n, missed = np.zeros((2, max(rows, columns))), 0.0, 0.0
    for a in range(rows):
        for b in range(columns):
            margins[0, a] += table[a, b]
            margins[1, b] += table[a, b]
            n += table[a, b]
    for a in range(rows):
        for b in range(columns):
            missed += (table[a, b] == 0) * margins[0, a] * margins[1, b] / n
    for a in range(rows):
        for b in range(columns):
            table[a, b] += (margins[0, a] * margins[1, b] / n - table[a, b]) / max(2 * missed, 2)


@summing_step
def _polychoric_score(rho: float, j: int, k: int, latent: _Latent) -> tuple[float, float]:
    """The log-likelihood's derivative and the information; none if a cell is impossible."""
    count = min(8 * int(1 - 3.5 / math.log(max(abs(rho), 0.1))), _MOST_TERMS)
    _expand(j, count, latent)
    _expand(k, count, latent)
    terms, powers = latent.terms, latent.powers
    power, earlier = 1.0, 0.0
    for t in range(count):
        powers[0, t], powers[1, t] = power, t * earlier
        power, earlier = power * rho, power
    score = information = 0.0
    for a in range(latent.levels[j]):
        for b in range(latent.levels[k]):
            weight = latent.table[a, b]
            if weight > 0:
                row, column = terms[latent.firsts[j] + a], terms[latent.firsts[k] + b]
                chance = slope = 0.0
                for t in range(count):
                    term = row[t] * column[t]
                    chance += term * powers[0, t]
                    slope += term * powers[1, t]
                if chance < 1e-12:
                    return -rho, 0.0
                score += weight * slope / chance
                information += weight * (slope / chance) ** 2
    return score, information


@step
def _polyserial_score(
    rho: float, sample: Sample, size: int, j: int, k: int, latent: _Latent
) -> tuple[float, float]:
    """As `_polychoric_score`, for an ordinal column j and a standardised column k."""
    score, information, stretch = 0.0, 0.0, 1 / math.sqrt(1 - rho * rho)
    for i in range(size):
        answer, z = latent.answers[j, i], sample.scores[k, i]
        if answer < latent.levels[j] and not math.isnan(z):
            below, above = latent.cuts[j, answer], latent.cuts[j, answer + 1]
            low, high = (below - rho * z) * stretch, (above - rho * z) * stretch
            chance = mass_between(low, high)
            if chance < 1e-280:
                return -rho, 0.0
            slope = density(high) * (rho * above - z) - density(low) * (rho * below - z)
            slope *= stretch**3 / chance
            score += sample.weights[i] * slope
            information += sample.weights[i] * slope * slope
    return score, information


@step
def _most_likely(rho: float, sample: Sample, size: int, j: int, k: int, latent: _Latent) -> float:
    """Secant steps on the score from `rho`, kept inside a shrinking bracket."""
    low, high, last, last_score = -_LARGEST, _LARGEST, math.nan, math.nan
    for _ in range(60):
        if latent.levels[k]:
            score, information = _polychoric_score(rho, j, k, latent)
        else:
            score, information = _polyserial_score(rho, sample, size, j, k, latent)
        low, high = (rho, high) if score > 0 else (low, rho)
        secant = (last_score - score) / (rho - last)
        move = score / (secant if secant > 0 and information else information)
        last, last_score = rho, score if information else math.nan
        if abs(move) < 1e-6:
            return rho + move
        rho = rho + move if low < rho + move < high else (low + high) / 2
        if high - low < 1e-7:
            break
    return rho


@step
def _standardise(scores: Array, weights: Array, size: int) -> None:
    n, total, _, squares, _, _ = pair_sums(scores, scores, weights, size)
    for i in range(size):
        scores[i] = (scores[i] - total / n) / math.sqrt(squares / n - (total / n) ** 2)


@kernel
def latent_correlations(
    coded: Coded, weights: Array, out: Outcome, sample: Sample, cancel: NDArray[Any]
) -> None:
    """Fill `out` from `weights` (sample, row). Columns with normal scores are the ordinal ones."""
    p, total = len(coded.codes), 0
    levels, firsts, known = np.zeros(p, np.intp), np.zeros(p, np.intp), np.zeros(p, np.intp)
    for j in range(p):
        if coded.scorings[j] == NORMAL_SCORES:
            levels[j], firsts[j] = coded.starts[j + 1] - coded.starts[j] - 1, total
            total += levels[j]
    answers, width = np.empty(sample.scores.shape, np.uint8), MOST_LEVELS + 1
    terms, powers = np.empty((total, _MOST_TERMS)), np.empty((2, _MOST_TERMS))
    cuts, table = np.empty((p, width)), np.empty((width, width))
    latent = _Latent(answers, levels, firsts, cuts, terms, known, table, powers)
    for s in range(len(weights)):
        size = take_sample(coded, weights[s], sample)
        correlate_pairs(sample, size, s, out, cancel)
        for j in range(p):
            if levels[j]:
                _find_cuts(coded, sample, size, j, latent)
            else:
                _standardise(sample.scores[j], sample.weights, size)
        for j in range(p):
            for k in range(p if levels[j] else 0):
                if cancel[0]:
                    return
                if (levels[k] and k >= j) or out.constant[s, j] or out.constant[s, k]:
                    continue
                if levels[k]:
                    _cross_tabulate(sample, size, j, k, latent)
                guess = min(max(1.1 * out.matrices[s, j, k], -0.9), 0.9)
                rho = _most_likely(guess, sample, size, j, k, latent)
                out.matrices[s, j, k] = out.matrices[s, k, j] = rho
