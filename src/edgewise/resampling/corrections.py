"""Resampled p-values, their Monte Carlo errors, and corrections for multiple testing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats

# Each correction's name in statsmodels, and in a sentence.
CORRECTIONS = {
    "max": (None, "the step-down maximum"),
    "holm": ("holm", "Holm's method"),
    "bonferroni": ("bonferroni", "Bonferroni's method"),
    "hochberg": ("simes-hochberg", "Hochberg's method"),
    "hommel": ("hommel", "Hommel's method"),
    "bh": ("fdr_bh", "the Benjamini-Hochberg false discovery rate"),
    "by": ("fdr_by", "the Benjamini-Yekutieli false discovery rate"),
    "none": (None, "no correction"),
}

# A decision is unsettled while alpha lies within this many Monte Carlo errors of the p-value.
_DOUBT = 2.5


class PValues(NamedTuple):
    value: Floats
    mcse: Floats
    low: Floats  # how low and how high more draws could plausibly take it
    high: Floats

    def unsettled(self, alpha: float) -> NDArray[np.bool_]:
        return (self.low <= alpha) & (alpha < self.high)


def from_counts(
    as_large: NDArray[np.int64], draws: int, extra_variance: Floats | float = 0
) -> PValues:
    """P-values from how many of the `draws` were at least as large as the observed value."""
    n = draws + 1
    value = (as_large + 1) / n
    variance = value * (1 - value) / max(draws, 1) + extra_variance
    # Wilson's interval keeps its width at the smallest p-values, where value +- error does not.
    spare = _DOUBT**2 / n
    centre = (value + spare / 2) / (1 + spare)
    half = np.sqrt(_DOUBT**2 * variance + spare**2 / 4) / (1 + spare)
    return PValues(
        value, np.sqrt(variance), np.maximum(centre - half, 0), (centre + half).clip(0, 1)
    )


def adjust(pvalues: Floats, correction: str) -> Floats:
    """Apply one of the corrections that need only the p-values."""
    method = CORRECTIONS[correction][0]
    if method is None:
        return pvalues
    from statsmodels.stats.multitest import multipletests

    return np.asarray(multipletests(pvalues, method=method)[1])


def adjust_resampled(raw: PValues, correction: str) -> PValues:
    """Correct p-values and their errors alike, as every correction is monotone in its input."""
    value, above, below, low, high = (
        adjust(p.clip(0, 1), correction)
        for p in (raw.value, raw.value + raw.mcse, raw.value - raw.mcse, raw.low, raw.high)
    )
    return PValues(value, (above - below) / 2, low, high)


def smallest_reachable(correction: str, tests: int, draws: int) -> float:
    """The corrected p-value of a lone finding that no draw matched."""
    return float(adjust(np.append(1 / (draws + 1), np.ones(tests - 1)), correction)[0])


class StepDown:
    """Westfall and Young's step-down on the resampled maximum, from counts alone."""

    def __init__(self, thresholds: Floats) -> None:
        self.ascending = np.argsort(thresholds, kind="stable")
        self.thresholds = thresholds[self.ascending]

    def count(self, draws: Floats) -> NDArray[np.int64]:
        """For each test, the `draws` (draw, test) that reach its threshold there or below it."""
        maxima = np.maximum.accumulate(draws[:, self.ascending], axis=1)
        return np.asarray((maxima >= self.thresholds).sum(axis=0, dtype=np.int64))

    def finish(self, counts: NDArray[np.int64]) -> NDArray[np.int64]:
        """Make summed counts monotone, and put them back in the tests' order."""
        ordered = np.empty_like(counts)
        ordered[self.ascending] = np.maximum.accumulate(counts[::-1])[::-1]
        return ordered
