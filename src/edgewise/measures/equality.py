"""Statistics for the null that an edge is equal in all groups. Arrays are (group, edge)."""

import numpy as np
from scipy import special

from edgewise.estimators.base import Floats

LEAST_PVALUE = 1e-300
_EDGES_AT_ONCE = 16_384  # which stay in cache through Newton's steps
_MOST_STEPS, _SETTLED = 100, 1e-7


def likelihood_ratio(partials: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The least of `2 * sum(weights * log(cosh(z - t)))` on Fisher's scale, and tanh(t) there.

    tanh(z - t) is a ratio of the partial correlations, so the steps need no logarithms.
    """
    statistics, common = np.empty((2, partials.shape[1]))
    for at in range(0, partials.shape[1], _EDGES_AT_ONCE):
        part = slice(at, at + _EDGES_AT_ONCE)
        r, w = partials[:, part], weights[:, part]
        total = w.sum(axis=0)
        rho, step = (w * r).sum(axis=0) / total, np.ones(1)
        for _ in range(_MOST_STEPS):
            gaps = (r - rho) / (1 - r * rho)
            if np.abs(step).max() < _SETTLED:
                break
            pulls = w * gaps
            pull = pulls.sum(axis=0)
            # Newton's step, damped so that it never overshoots
            step = pull / (total - (pulls * gaps).sum(axis=0) + np.abs(pull))
            rho = (rho + step) / (1 + rho * step)
        statistics[part], common[part] = -(w * np.log1p(-gaps * gaps)).sum(axis=0), rho
    return statistics + 0.0, common


def scatter(scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Wald's statistic: the weighted sum of squares about the weighted mean; and that mean."""
    mean = (weights * scores).sum(axis=0) / weights.sum(axis=0)
    return (weights * (scores - mean) ** 2).sum(axis=0), mean


def chi_square_tail(statistics: Floats, df: int) -> Floats:
    if df > 2:
        tail = special.chdtrc(df, statistics)
    else:  # the same, ten times as fast
        tail = special.erfc(np.sqrt(statistics / 2)) if df == 1 else np.exp(-statistics / 2)
    return np.asarray(np.maximum(tail, LEAST_PVALUE))
