"""The corrections' formulas, for p-values in rising order. Results may pass 1.

statsmodels has most of them, but importing it takes longer than a usual test.
"""

import numpy as np

from edgewise.estimators.base import Floats


def bonferroni(p: Floats) -> Floats:
    return p * len(p)


def holm(p: Floats) -> Floats:
    return np.maximum.accumulate(p * np.arange(len(p), 0, -1))


def hochberg(p: Floats) -> Floats:
    return _least_from_here(p * np.arange(len(p), 0, -1))


def benjamini_hochberg(p: Floats) -> Floats:
    return _least_from_here(p / (np.arange(1, len(p) + 1) / len(p)))


def benjamini_yekutieli(p: Floats) -> Floats:
    ranks = np.arange(1, len(p) + 1)
    return _least_from_here(p / (ranks / len(p) / np.sum(1 / ranks)))


def _least_from_here(values: Floats) -> Floats:
    return np.minimum.accumulate(values[::-1])[::-1]


def hommel(p: Floats) -> Floats:
    """The largest, over k, of the lesser of k * p and the Simes p-value of the k largest.

    The first rises with k and the second falls, so it lies where they cross.
    """
    slopes = _least_slopes(p)
    simes = np.append(slopes * np.arange(len(p), 0, -1), 0)[::-1]  # by k, from 0
    crossing = len(p) - np.searchsorted(slopes, p)
    return np.asarray(np.maximum(crossing * p, np.append(simes, 0)[crossing + 1]))


def _least_slopes(p: Floats) -> Floats:
    """From each (x, 0), x = 0, 1, ..., to any (rank, p) beyond: tangents to their lower hull."""
    from scipy.optimize import isotonic_regression

    corners = isotonic_regression(np.diff(p, prepend=0)).blocks[1:]
    heights, starts = p[corners - 1], np.arange(len(p))
    rises = np.diff(heights)
    reach = np.divide(heights[:-1], rises, out=np.full_like(rises, np.inf), where=rises > 0)
    touched = np.searchsorted(corners[:-1] - reach * np.diff(corners), starts, side="right")
    return np.asarray(heights[touched] / (corners[touched] - starts))


def local_fdr(pvalues: Floats) -> Floats:
    """The share of true nulls over the density of the p-values there (Strimmer, 2008).

    The density is Grenander's: the likeliest one that never rises. The share is Storey's.
    """
    from scipy.optimize import isotonic_regression

    levels, positions, counts = np.unique(pvalues, return_inverse=True, return_counts=True)
    room = np.diff(levels, prepend=0) * len(pvalues) / counts  # one over the raw density
    nulls = min(1.0, 2 * (1 + np.sum(pvalues > 0.5)) / len(pvalues))
    rates = nulls * isotonic_regression(room, weights=counts).x[positions]
    return np.asarray(rates.clip(pvalues, 1))
