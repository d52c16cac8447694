"""How much groups' edges differ from their answer frequencies alone.

Cutting a normal score into a few answers weakens its correlations, and more so the more answers
sit on a floor. By Mehler's formula, two columns cut from scores with the correlation r have the
correlation sum(a[k] * b[k] * r ** k), where a and b are their Hermite coefficients.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from edgewise.estimators.base import Floats, Observations
from edgewise.estimators.correlations import fisher_z, repair
from edgewise.estimators.influence import Inverse

_TERMS, _STEPS, _MOST = 16, 8, 0.98
_CROWDED, _GLANCE = 0.1, 400


def coarse_columns(data: Observations, cells: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Short scales, and those on whose lowest or highest value some group piles up."""
    coarse = data.of_type("binary", "ordinal")
    for cell in range(cells.max() + 1):
        rows = np.flatnonzero(cells == cell)
        some = data.values.T.take(rows[:: -(-len(rows) // _GLANCE)], axis=1)
        for end in (np.fmin.reduce(some, axis=1), np.fmax.reduce(some, axis=1)):
            coarse |= (some == end[:, None]).sum(axis=1) >= max(5, _CROWDED * some.shape[1])
    return coarse


def loadings(columns: Floats, coarse: NDArray[np.bool_]) -> Floats:
    """The Hermite coefficients (term, node) of one sample's standardised `columns` (node, row)."""
    found = np.zeros((_TERMS, len(columns)))
    found[0, ~coarse] = 1
    for j in np.flatnonzero(coarse):
        column = columns[j][~np.isnan(columns[j])]
        levels, counts = np.unique(column / np.abs(column).max(), return_counts=True)
        shares = counts / len(column)
        cuts = ndtri(np.cumsum(shares)[:-1])
        spread = np.sqrt(shares @ (levels - shares @ levels) ** 2)
        earlier = np.zeros_like(cuts)
        term = np.diff(levels) / spread * np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi)
        for k in range(_TERMS):
            found[k, j] = term.sum() / np.sqrt(k + 1)
            earlier, term = term, (cuts * term - np.sqrt(k) * earlier) / np.sqrt(k + 1)
    return found


def expected_shifts(
    correlations: Sequence[Floats], by_sample: Sequence[Floats], sizes: Sequence[int], partial: bool
) -> Floats:
    """On Fisher's scale (sample, node, node), if all samples' underlying correlations are equal.

    `by_sample` holds their `loadings`.
    """
    shares = np.array(sizes) / sum(sizes)
    pooled = np.tensordot(shares, np.array(correlations), 1)
    stacked = np.array(by_sample)

    def cut(latent: Floats, samples: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The weighted mean of these samples' correlations, and its slope."""
        value, slope = np.zeros((2, *latent.shape))
        for terms in samples.swapaxes(0, 1)[::-1]:
            value += (terms.T * weights) @ terms
            value, slope = value * latent, slope * latent + value
        return value, slope

    latent = pooled.clip(-_MOST, _MOST)
    for _ in range(_STEPS):
        value, slope = cut(latent, stacked, shares)
        latent += ((pooled - value) / np.maximum(slope, 0.05)).clip(-0.3, 0.3)
        latent = latent.clip(-_MOST, _MOST)
    implied = np.array([cut(latent, own[None], np.ones(1))[0] for own in stacked])
    implied += pooled - np.tensordot(shares, implied, 1)
    implied[:, range(len(pooled)), range(len(pooled))] = 1
    if partial:
        repair(implied)
        implied = np.array([(Inverse.of(m) or Inverse(0 * m, m[0])).partials for m in implied])
    scores = fisher_z(implied)
    return np.asarray(scores - np.tensordot(shares, scores, 1))
