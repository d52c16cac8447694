"""What clusters do to variances, where labels lean or columns are standardised."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats
from edgewise.resampling.designs import Plan
from edgewise.resampling.multinomial import Regressor
from edgewise.resampling.strata import Codes

# Once in the null model, and once more in each draw.
_LOST_CLUSTERS = 2
_DRAWS, _MOST_PAIRS, _AT_ONCE = 256, 100, 16


def of_means(values: Floats, model: Regressor, clusters: Codes) -> float:
    """How many times as variable the groups' means are as with independent units; at least 1."""
    filled = np.nan_to_num(values - np.nanmean(values, axis=0))
    contrasts, centred = model.outcomes - model.shares, filled - model.stratum_means(filled)
    within = centred - contrasts @ np.linalg.lstsq(contrasts, centred, rcond=1e-9)[0]
    count, groups = clusters.max() + 1, contrasts.shape[1]
    by_cluster = np.zeros((groups, count, values.shape[1]))
    for sums, contrast in zip(by_cluster, contrasts.T, strict=True):
        np.add.at(sums, clusters, contrast[:, None] * within)
    true, independent = (by_cluster**2).sum(axis=(0, 1)), model.variances(within).sum(axis=0)
    ratios = true[independent > 0] / independent[independent > 0] * count / max(count - groups, 1)
    return max(float(ratios.mean()), 1.0) if ratios.size else 1.0


def shortfall(values: Floats, plan: Plan, log_odds: Floats) -> float:
    """How many times as wide the draws would have to spread to match chance; at least 1.

    A unit's odds say something about its cluster's other units, which the draws do not know. So
    the draws' centre errs in the same direction as the observed difference departs from it, and
    their own spread is too small to make up the whole. The variances are sandwich estimates.
    """
    assert plan.clusters is not None
    rng, design, clusters = np.random.default_rng(0), plan.design(log_odds), plan.clusters
    batches = [design.draw(rng, _AT_ONCE) for _ in range(_DRAWS // _AT_ONCE)]
    observed, centres = np.zeros((2, plan.groups, clusters.max() + 1, _pair_count(values)))
    draws = np.zeros((plan.groups, _DRAWS, _pair_count(values)))
    for group, products in enumerate(_influences(values, plan)):
        own = plan.labels == group
        np.add.at(observed[group], clusters[own], products[own])
        np.add.at(centres[group], clusters, np.exp(log_odds[:, group, None]) * products)
        draws[group] = np.vstack([(batch == group) @ products for batch in batches])

    # Each group has a set number of clusters, so only their differences within it are chance.
    kinds = np.zeros(clusters.max() + 1, np.intp)
    kinds[clusters] = 0 if plan.paired else plan.labels

    def between_groups(parts: Floats) -> float:
        return float((parts - parts.mean(axis=0)).var(axis=1, ddof=1).sum())

    true, centre = (
        sum(between_groups(parts[:, kinds == k]) * np.sum(kinds == k) for k in np.unique(kinds))
        for parts in (observed, centres)
    )
    drawn = between_groups(draws)
    return math.sqrt((true - centre) / drawn) if true - centre > drawn > 0 else 1.0


def lost_to_centring(values: Floats, plan: Plan) -> float:
    """As `shortfall`: centring a group takes one cluster's worth of the variation between them."""
    assert plan.clusters is not None
    losses = []
    for group, products in enumerate(_influences(values, plan)):
        own = plan.labels == group
        codes = np.unique(plan.clusters[own], return_inverse=True)[1]
        by_cluster = np.zeros((codes.max() + 1, products.shape[1]))
        np.add.at(by_cluster, codes, products[own])
        whole, within = (
            len(by_cluster) * by_cluster.var(axis=0, ddof=1),
            (products[own] ** 2).sum(0),
        )
        share = 1 - within.sum() / whole.sum() if whole.sum() > within.sum() else 0.0
        losses.append(_LOST_CLUSTERS * share / (len(by_cluster) - 1))
    return math.sqrt(1 + float(np.mean(losses)))


def _pair_count(values: Floats) -> int:
    return min(math.comb(values.shape[1], 2), _MOST_PAIRS)


def _influences(values: Floats, plan: Plan) -> Iterator[Floats]:
    """For each group, roughly what each unit would add to some of its partial correlations."""
    a, b = np.triu_indices(values.shape[1], 1)
    some = np.linspace(0, len(a) - 1, _pair_count(values)).astype(int)
    members = [plan.labels == group for group in range(plan.groups)]

    def scores_in(own: NDArray[np.bool_]) -> Floats:
        spreads = np.nanstd(values[own], axis=0)
        spreads[spreads == 0] = np.inf
        return np.asarray(np.nan_to_num((values - np.nanmean(values[own], axis=0)) / spreads))

    # A group's own matrix would fit its own clusters better than the others', and hide them.
    pooled = np.vstack([scores_in(own)[own] for own in members])
    precision = np.linalg.inv(pooled.T @ pooled / len(pooled) + 0.05 * np.eye(values.shape[1]))
    for own in members:
        left = (scores_in(own) @ precision / np.sqrt(precision.diagonal())).astype(np.float32)
        products = left[:, a[some]] * left[:, b[some]]
        yield (products - products[own].mean(axis=0)) / np.float32(own.sum())
