"""Cautions about the groups themselves, which hold whatever the method."""

import numpy as np

from edgewise.data.dataset import Dataset

_DECISIVE = 0.9


def share_decided_by_sum(dataset: Dataset) -> float | None:
    """How many rows one cut-off on the nodes' sum puts in the right group, if nearly all."""
    if min(dataset.sizes) < 20:
        return None
    sums, codes = np.unique(dataset.values.mean(axis=1), return_inverse=True)
    below = np.array(
        [np.bincount(codes[dataset.labels == g], minlength=len(sums)).cumsum() for g in (0, 1)]
    )
    sizes = np.array(dataset.sizes)
    # Judged within each group, so that a rare group is not "found" by ignoring it.
    gap = below[0] / sizes[0] - below[1] / sizes[1]
    cut = np.abs(gap).argmax()
    if (1 + abs(gap[cut])) / 2 < _DECISIVE:
        return None
    share = (below[0, cut] + sizes[1] - below[1, cut]) / sizes.sum()
    return float(share if gap[cut] > 0 else 1 - share)


def selection_bias(share: float) -> str:
    return (
        f"One cut-off on the nodes' sum gives the group of {share:.0%} of the rows. If the groups "
        "were defined by these items, as by a diagnosis or a cut-off score, that alone distorts "
        "both networks (Berkson's bias)."
    )
