"""How much variation a relabelling loses by splitting clusters."""

import numpy as np

from edgewise.estimators.base import Floats
from edgewise.resampling.designs import Plan

_DRAWS, _MOST_PAIRS, _AT_ONCE = 256, 100, 16


def shortfall(values: Floats, plan: Plan, log_odds: Floats) -> float:
    """The standard error of the groups' correlations over that among the draws; at least 1.

    Leaning labels move a cluster's units less in step than they were assigned. The true variance
    is the sandwich estimate: that of each cluster's summed (label - chance) * product of scores.
    """
    assert plan.clusters is not None
    rng, chances = np.random.default_rng(0), np.exp(log_odds)
    a, b = np.triu_indices(values.shape[1], 1)
    some = np.linspace(0, len(a) - 1, min(len(a), _MOST_PAIRS)).astype(int)
    design = plan.design(log_odds)
    draws = np.concatenate([design.draw(rng, _AT_ONCE) for _ in range(_DRAWS // _AT_ONCE)])
    true = drawn = 0.0
    for group in range(plan.groups):
        own = plan.labels == group
        scores = values - np.nanmean(values[own], axis=0)
        spreads = np.nanstd(scores[own], axis=0)
        scores = np.nan_to_num(scores / np.where(spreads > 0, spreads, np.inf)).astype(np.float32)
        products = scores[:, a[some]] * scores[:, b[some]]
        products = (products - products[own].mean(axis=0)) / np.float32(own.sum())
        by_cluster = np.zeros((plan.clusters.max() + 1, len(some)))
        np.add.at(by_cluster, plan.clusters, (own - chances[:, group])[:, None] * products)
        # The labels' model was fitted to these clusters, which flatters it.
        true += by_cluster.var(axis=0).sum() * len(by_cluster) ** 2 / max(len(by_cluster) - 2, 1)
        parts = np.split(draws, _DRAWS // _AT_ONCE)
        drawn += np.vstack([(part == group) @ products for part in parts]).var(axis=0).sum()
    return float(np.sqrt(true / drawn)) if true > drawn > 0 else 1.0
