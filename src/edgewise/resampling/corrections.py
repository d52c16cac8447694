"""Resampled p-values, their Monte Carlo errors, and corrections for multiple testing."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats
from edgewise.resampling import adjustments

# Each correction's function of the sorted p-values, and its name in a sentence.
CORRECTIONS: dict[str, tuple[Callable[[Floats], Floats] | None, str]] = {
    "max": (None, "the step-down maximum"),
    "holm": (adjustments.holm, "Holm's method"),
    "bonferroni": (adjustments.bonferroni, "Bonferroni's method"),
    "hochberg": (adjustments.hochberg, "Hochberg's method"),
    "hommel": (adjustments.hommel, "Hommel's method"),
    "bh": (adjustments.benjamini_hochberg, "the Benjamini-Hochberg false discovery rate"),
    "by": (adjustments.benjamini_yekutieli, "the Benjamini-Yekutieli false discovery rate"),
    "local_fdr": (adjustments.local_fdr, "the local false discovery rate"),
    "none": (None, "no correction"),
}

# A decision is unsettled while alpha lies within this many Monte Carlo errors of the p-value.
DOUBT = 2.5


class PValues(NamedTuple):
    value: Floats
    mcse: Floats
    low: Floats  # how low and how high more draws could plausibly take it
    high: Floats

    def unsettled(self, alpha: float) -> NDArray[np.bool_]:
        return (self.low <= alpha) & (alpha < self.high)


def from_counts(
    as_large: Floats, draws: float, exact: bool, extra_variance: Floats | float = 0
) -> PValues:
    """P-values from how many of the `draws` were at least as large as the observed value.

    They are `exact` if the draws were all the other labellings, each counted by its odds.
    """
    n = draws + 1
    value = np.minimum((as_large + 1) / n, 1)
    if exact:
        return PValues(value, np.zeros_like(value), value, value)
    variance = value * (1 - value) / max(draws, 1) + extra_variance
    return PValues(value, np.sqrt(variance), *wilson_interval(value, variance, n, DOUBT))


def wilson_interval(
    share: Floats, variance: Floats, n: float, errors: float
) -> tuple[Floats, Floats]:
    """It keeps its width near 0 and 1, where the share +- so many `errors` does not."""
    spare = errors**2 / n
    centre = (share + spare / 2) / (1 + spare)
    half = np.sqrt(errors**2 * variance + spare**2 / 4) / (1 + spare)
    return np.maximum(centre - half, 0), (centre + half).clip(0, 1)


def with_error(value: Floats, mcse: Floats) -> PValues:
    reach = np.exp(np.minimum(DOUBT * mcse / value, 600))  # a ratio, as p may be tiny
    return PValues(value, mcse, value / reach, np.minimum(value * reach, 1))


def adjust(pvalues: Floats, correction: str) -> Floats:
    """Apply one of the corrections that need only the p-values."""
    if (method := CORRECTIONS[correction][0]) is None or not len(pvalues):
        return pvalues
    order, adjusted = np.argsort(pvalues), np.empty(len(pvalues))
    adjusted[order] = method(np.asarray(pvalues, float)[order])
    return np.minimum(adjusted, 1, out=adjusted)


def simes(pvalues: Floats) -> float:
    """For the null that all are true; the least p-value after Benjamini and Hochberg."""
    return float((np.sort(pvalues) / np.arange(1, len(pvalues) + 1)).min() * len(pvalues))


def adjust_resampled(raw: PValues, correction: str) -> PValues:
    """Correct p-values and their errors alike, as a correction rises with its input."""
    value, above, below, low, high = (
        adjust(p.clip(0, 1), correction)
        for p in (raw.value, raw.value + raw.mcse, raw.value - raw.mcse, raw.low, raw.high)
    )
    return PValues(
        value, np.abs(above - below) / 2, np.minimum(low, value), np.maximum(high, value)
    )


def follow_up(
    pvalues: Floats, raw: Floats, adjusted: Floats, groups: int, tests: int, correction: str
) -> Floats:
    """Correct the `pvalues` (pair, edge) of edges whose tests of all groups gave `raw`.

    A pair passes only if its edge does, and bears the factor that its edge bore among the `tests`.
    Once some groups differ, at most all but one are equal, and only their pairs count (Shaffer).
    """
    if correction == "none":
        return pvalues
    most = tests * (1 + np.log(tests) * (correction == "by"))
    factor = np.clip(adjusted / raw, 1, most) * math.comb(groups - 1, 2)
    return np.asarray((pvalues * factor).clip(adjusted, 1))


def smallest_reachable(correction: str, tests: int, draws: int) -> float:
    """The corrected p-value of a lone finding that no draw matched."""
    return float(adjust(np.append(1 / (draws + 1), np.ones(tests - 1)), correction)[0])


class Family:
    """Tests that are corrected together, from counts alone. The larger a value, the more it tells.

    "max" is Westfall and Young's step-down on the resampled maximum.
    """

    def __init__(self, thresholds: Floats) -> None:
        self.ascending = np.argsort(thresholds.ravel(), kind="stable")
        self.thresholds = thresholds.ravel()[self.ascending]

    def count(self, draws: Floats, odds: Floats) -> Floats:
        """For each test, the `draws` that reach its threshold: there, and there or below it."""
        ordered = draws.reshape(len(draws), len(self.thresholds))[:, self.ascending]
        both = ordered, np.maximum.accumulate(ordered, axis=1)
        return np.array([np.einsum("d,dt->t", odds, values >= self.thresholds) for values in both])

    def pvalues(
        self, counts: Floats, draws: float, exact: bool, correction: str
    ) -> tuple[PValues, PValues]:
        """Before and after the correction, from summed counts."""
        places = np.argsort(self.ascending)
        raw = from_counts(counts[0, places], draws, exact)
        if correction != "max" and len(places):
            return raw, adjust_resampled(raw, correction)
        return raw, from_counts(np.maximum.accumulate(counts[1, ::-1])[::-1][places], draws, exact)
