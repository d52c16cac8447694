"""Cautions about the groups themselves, which hold whatever the method."""

import numpy as np

from edgewise.data.dataset import Dataset

_DECISIVE = 0.9


def share_decided_by_sum(dataset: Dataset) -> float | None:
    """How many rows one cut-off on the nodes' sum puts in the right group, if nearly all."""
    data, plan = dataset.observations, dataset.plan
    scores = data.values[:, ~data.of_type("nominal")]
    if min(dataset.sizes) < 20 or plan.paired or plan.waves > 1 or not scores.size:
        return None
    means = np.nansum(scores, axis=1) / np.maximum((~np.isnan(scores)).sum(axis=1), 1)
    sums, codes = np.unique(means, return_inverse=True)
    shares = []
    # With more groups, each in turn against the rest.
    for group in range(1 if plan.groups == 2 else plan.groups):
        sides = [plan.labels == group, plan.labels != group]
        below = np.array([np.bincount(codes[side], minlength=len(sums)).cumsum() for side in sides])
        sizes = below[:, -1]
        # Judged within each side, so that a rare group is not "found" by ignoring it.
        gap = below[0] / sizes[0] - below[1] / sizes[1]
        cut = np.abs(gap).argmax()
        if (1 + abs(gap[cut])) / 2 >= _DECISIVE:
            share = (below[0, cut] + sizes[1] - below[1, cut]) / sizes.sum()
            shares.append(float(share if gap[cut] > 0 else 1 - share))
    return max(shares, default=None)


def selection_bias(share: float) -> str:
    return (
        f"One cut-off on the nodes' sum gives the group of {share:.0%} of the rows. If the groups "
        "were defined by these items, as by a diagnosis or a cut-off score, that alone distorts "
        "both networks (Berkson's bias)."
    )
