"""From bootstrap draws to standard errors, intervals and tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from edgewise.estimators.base import Floats
from edgewise.estimators.correlations import fisher_z
from edgewise.measures.equality import LEAST_PVALUE, chi_square_tail

INTERVALS = {"wald": "Wald", "percentile": "percentile", "bca": "BCa"}
_NUMBERS_AT_ONCE = 250_000


class Spread(NamedTuple):
    """Each is (contrast, item)."""

    se: Floats
    low: Floats
    high: Floats
    sign_stability: Floats
    skew: Floats
    kurtosis: Floats  # in excess of the normal's
    bias: Floats


@dataclass(frozen=True)
class Sampled:
    """Every cell's estimates (cell, item) and draws (cell, item, draw), on one scale."""

    estimates: Floats
    draws: Floats

    def rescale(self, factors: Floats, correlations: bool, fisher: bool) -> "Sampled":
        """Stretch each cell's draws about its estimate, in place."""
        centres = fisher_z(self.estimates) if correlations else self.estimates
        for part in self.parts():
            draws, centre = self.draws[:, part], centres[:, part, None].astype(np.float32)
            moved = fisher_z(draws) if correlations else draws
            moved = centre + (moved - centre) * factors[:, None, None].astype(np.float32)
            draws[...] = np.tanh(moved) if correlations and not fisher else moved
        return Sampled(centres if fisher else self.estimates, self.draws)

    def parts(self) -> Iterator[slice]:
        cells, items, draws = self.draws.shape
        step = max(1, _NUMBERS_AT_ONCE // (cells * draws))
        return (slice(at, at + step) for at in range(0, items, step))

    def combined(self, contrast: Floats, part: slice) -> Floats:
        """The draws (item, draw) of one weighted sum of the cells."""
        first, *rest = (float(contrast[c]) * self.draws[c, part] for c in np.flatnonzero(contrast))
        return sum(rest, first)

    def spread(
        self, contrasts: Floats, interval: str, critical: Floats, acceleration: Floats | float = 0
    ) -> Spread:
        """`critical` (contrast,) is the number of standard errors to each side."""
        found = Spread._make(np.zeros((7, len(contrasts), self.draws.shape[1])))
        estimates, count = contrasts @ self.estimates, self.draws.shape[2]
        pulls = np.broadcast_to(acceleration, estimates.shape)
        for part in self.parts():
            for k, contrast in enumerate(contrasts):
                draws, estimate = self.combined(contrast, part), estimates[k, part]
                mean = draws.mean(axis=1, keepdims=True)
                centred = draws - mean
                squares = centred * centred
                variance = squares.mean(axis=1).astype(float)
                scale = np.where(variance > 0, variance, np.nan)
                se = np.sqrt(variance * count / (count - 1))
                ends = estimate + np.array([[-1], [1]]) * critical[k] * se
                if interval != "wald":
                    bca = (estimate, pulls[k, part]) if interval == "bca" else None
                    ends = _percentiles(draws, critical[k], bca)
                signs = np.sign(estimate).astype(np.float32)[:, None]
                for whole, values in zip(
                    found,
                    (
                        se,
                        *ends,
                        np.count_nonzero(draws * signs > 0, axis=1) / count,
                        np.vecdot(squares, centred) / count / scale**1.5,
                        np.vecdot(squares, squares) / count / scale**2 - 3,
                        mean[:, 0] - estimate,
                    ),
                    strict=True,
                ):
                    whole[k, part] = values
        return found

    def quadratic_forms(
        self, contrasts: Floats, expected: Floats
    ) -> Iterator[tuple[slice, Floats, Floats]]:
        """Wald's statistics that all `contrasts` are zero: (test, item), and each centred draw's.

        The tests take the estimates as they are, and less what is `expected` (cell, item).
        """
        targets = np.array([contrasts @ self.estimates, contrasts @ (self.estimates - expected)])
        for part in self.parts():
            draws = np.stack([self.combined(contrast, part) for contrast in contrasts], axis=1)
            draws -= draws.mean(axis=2, keepdims=True)
            covariances = np.vecdot(draws[:, None], draws[:, :, None]) / (draws.shape[2] - 1)
            sizes, axes = np.linalg.eigh(covariances.astype(float))
            whitening = (axes / np.sqrt(np.maximum(sizes, 1e-14))[:, None]).swapaxes(1, 2)
            observed = np.einsum("ijk,tki->tij", whitening, targets[:, :, part])
            whitened = np.einsum("ijk,ikd->ijd", whitening.astype(np.float32), draws)
            yield part, (observed**2).sum(axis=2), (whitened**2).sum(axis=1)


def _percentiles(draws: Floats, critical: float, bca: tuple[Floats, Floats] | None) -> Floats:
    ordered, count = np.sort(draws, axis=1), draws.shape[1]
    scores = np.array([[-critical], [critical]]) * np.ones(len(draws))
    if bca is not None:
        estimate, acceleration = bca
        bias = special.ndtri((np.sum(draws < estimate[:, None], axis=1) + 0.5) / (count + 1))
        scores = bias + (bias + scores) / np.maximum(1 - acceleration * (bias + scores), 1e-3)
    places = (special.ndtr(scores) * (count + 1) - 1).clip(0, count - 1)
    below, items = np.minimum(places.astype(np.intp), count - 2), np.arange(len(draws))
    low, high = ordered[items, below], ordered[items, below + 1]
    return np.asarray(low + (places - below) * (high - low))


def critical_values(alpha: float, dfs: Floats) -> Floats:
    return np.asarray(-special.stdtrit(dfs, alpha / 2))


def scheffe_alpha(alpha: float, groups: int, df: float) -> float:
    """The level at which a contrast excludes zero only if the test of all groups rejects."""
    spare = max(min(df, 1e9) - groups + 2, 1)
    square = special.fdtri(groups - 1, spare, 1 - alpha) * (groups - 1) * min(df, 1e9) / spare
    return float(2 * special.stdtr(df, -np.sqrt(square)))


def wald_pvalues(statistics: Floats, tested: int, df: Floats | float) -> Floats:
    """For `tested` contrasts whose covariance rests on `df` degrees of freedom, as Hotelling's."""
    if np.isinf(df).all():
        return chi_square_tail(statistics, tested)
    spare = np.maximum(df - tested + 1, 1)
    tail = special.fdtrc(tested, spare, statistics * spare / (tested * df))
    return np.asarray(np.maximum(tail, LEAST_PVALUE))


def equivalence_pvalues(differences: Floats, se: Floats, margin: float, df: Floats) -> Floats:
    """Two one-sided tests of the null that a difference is `margin` or more in size."""
    scores = (np.abs(differences) - margin) / np.maximum(se, 1e-12)
    return np.asarray(np.maximum(special.stdtr(df, scores), LEAST_PVALUE))
