"""The column `detectable`: how large an edge's observed difference must be to be significant.

The figure is for an edge that is the only finding in its family. With more than two groups, it
holds whichever two are furthest apart and wherever the others lie. NaN says that nothing would do.
"""

from collections.abc import Callable
from decimal import ROUND_CEILING, Context
from typing import Any

import numpy as np
from scipy import special

from edgewise.estimators.base import Floats
from edgewise.estimators.correlations import fisher_z
from edgewise.resampling.verdicts import Verdicts

_ROOTS = np.linspace(0, 32, 2**14, endpoint=False)  # of the statistics at which p-values are read


def lone_level(settings: dict[str, Any], tests: int) -> float:
    """The uncorrected p-value at which a lone finding passes. "max" is bounded by Bonferroni."""
    harmonic = special.digamma(tests + 1) + np.euler_gamma
    factor = {"none": 1, "by": tests * harmonic}.get(settings["correction"], tests)
    return float(settings["alpha"] / factor)


def critical_maximum(maxima: Floats, odds: Floats, alpha: float) -> float:
    """What an observed value must exceed, among draws that each count by their `odds`."""
    order = np.argsort(-maxima)
    pvalues = (1 + np.cumsum(np.append(0, odds[order]))) / (1 + odds.sum())
    allowed = np.count_nonzero(pvalues <= alpha)  # one more than the draws that may be as large
    return float(maxima[order[allowed - 1]]) if allowed else np.nan


def critical_statistic(pvalues_of: Callable[[Floats], Floats], level: float) -> float:
    """The least chi-square-like statistic whose p-value reaches the `level`."""
    passing = _ROOTS[pvalues_of(_ROOTS**2) <= level * (1 + 1e-9)]
    return float(passing[0] ** 2) if len(passing) else np.nan


def by_relabelling(verdicts: Verdicts, alpha: float) -> Floats:
    """From the null distribution of the largest difference."""
    statistics, sizes = verdicts.test.statistics, verdicts.comparison.sizes
    critical = _critical_as_tested(verdicts, alpha)
    if len(sizes) > 2 and not verdicts.comparison.classic:
        shares = sizes / sizes.sum()
        critical *= np.sqrt(shares @ (1 - shares) * np.sort(1 / shares)[-2:].sum())
    return np.asarray(critical * statistics.scales, float)


def by_relabelling_subjects(verdicts: Verdicts, alpha: float) -> Floats:
    """As `by_relabelling`, where the default divides differences by their standard errors."""
    plan, statistics = verdicts.test.plan, verdicts.test.statistics
    critical = _critical_as_tested(verdicts, alpha)
    if verdicts.comparison.classic:
        return np.full(len(statistics.edges.a), critical)
    weights = plan.weights(plan.labels[None])
    variances = statistics.fitter.fit(weights, np.zeros(1, np.uint8), precise=True).networks
    return np.asarray(critical * np.sqrt(np.add(*_two_largest(variances[0, :, 1, 0]))))


def _critical_as_tested(verdicts: Verdicts, alpha: float) -> float:
    test, least = verdicts.test, max(1 / (verdicts.draws + 1), verdicts.test.least_pvalue)
    settings = {"correction": verdicts.correction, "alpha": alpha}
    level = lone_level(settings, 1 if verdicts.correction == "max" else len(test.edges.thresholds))
    if least > level * (1 + 1e-9):
        return np.nan
    maxima = verdicts.summaries.structure[1:, 0]
    critical = critical_maximum(maxima, verdicts.odds[1:], alpha) * test.shortfall
    # Further digits would depend on the seed, and on the precision of the draws.
    return float(Context(prec=3, rounding=ROUND_CEILING).create_decimal(critical))


def between_correlations(
    correlations: Floats, variances: Floats, critical: float, likelihood: bool = False
) -> Floats:
    """For a test on Fisher's scale, around each edge's own middle. Arrays are (group, edge)."""
    first, second = _two_largest(variances)
    total = first + second
    squares = critical * total
    if likelihood:
        # Inverts the likelihood ratio: exactly for equal weights, and else to the fourth order.
        bend = 1 - 3 * first * second / total**2
        squares = np.arccosh(np.exp(np.minimum(bend * squares / 2, 30))) ** 2 / bend
    ends = fisher_z(correlations.min(axis=0)), fisher_z(correlations.max(axis=0))
    half, middles = np.tanh(np.sqrt(squares) / 2), np.tanh((ends[0] + ends[1]) / 2) ** 2
    return np.asarray(2 * half * (1 - middles) / (1 - middles * half**2))


def _two_largest(variances: Floats) -> tuple[Floats, Floats]:
    """In either order. Sorting along so short an axis takes ten times as long."""
    first, second = variances[:2]
    for other in variances[2:]:
        first, second = np.maximum(first, second), np.maximum(np.minimum(first, second), other)
    return first, second
