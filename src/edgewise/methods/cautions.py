"""Cautions that several methods give."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.data.dataset import Dataset, Study
from edgewise.errors import counted, joined, listed
from edgewise.estimators.base import Fits, Floats
from edgewise.estimators.requirements import NEAR_COPY

CANNOT_ANSWER = "These data cannot answer"
_DECISIVE = 0.9
# Power falls with the rows that can change label; docs/calibration.md has the measurements.
TOO_FEW_MOVED, LITTLE_OVERLAP, SOME_OVERLAP = 30, 0.25, 0.6


def is_answerable(moved: float, overlap: float) -> bool:
    """From the units that change group in a draw, and their share of those that could."""
    return bool(moved >= TOO_FEW_MOVED or overlap >= LITTLE_OVERLAP)


def share_decided_by_sum(dataset: Dataset) -> float | None:
    """How many rows one cut-off on the nodes' sum puts in the right group, if nearly all."""
    data, plan = dataset.observations, dataset.plan
    nominal = data.of_type("nominal")
    if min(dataset.sizes) < 20 or plan.paired or plan.waves > 1 or plan.groups < 2 or nominal.all():
        return None
    scores = data.values[:, ~nominal] if nominal.any() else data.values
    if np.isnan(means := scores.mean(axis=1)).any():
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


def of_nodes(fits: Fits) -> list[Floats]:
    """The observed correlations, unless categories have columns of their own in them."""
    return [*fits.correlations[0]] if fits.correlations.shape[-1] == fits.networks.shape[-1] else []


def on_data(study: Study, correlations: list[Floats]) -> list[str]:
    """Notes on groups that the nodes define, and on nodes that repeat each other."""
    notes = []
    if isinstance(study, Dataset) and (share := share_decided_by_sum(study)):
        how = "gives the group of" if len(study.groups) == 2 else "tells one group from the rest in"
        notes.append(
            f"One cut-off on the nodes' sum {how} {share:.0%} of the rows. If the "
            "groups were defined by these items, as by a diagnosis or a cut-off score, that alone "
            "distorts their networks (Berkson's bias)."
        )
    if correlations:
        a, b = np.divmod(np.flatnonzero(np.abs(correlations[0]) > 0.8), len(study.nodes))
        a, b = a[a < b], b[a < b]
        means = np.mean([matrix[a, b] for matrix in correlations], axis=0)
        close = [k for k in np.argsort(-np.abs(means)) if abs(means[k]) > NEAR_COPY]
        pairs = [
            f"{listed([study.nodes[a[k]], study.nodes[b[k]]])} ({means[k]:.3f})" for k in close
        ]
        if pairs:
            notes.append(
                f"Near-duplicate nodes, with their correlation: {joined(pairs, 12)}. Each masks "
                "the other's edges. They are all kept; consider `exclude=` for one of each pair."
            )
    return notes


def on_floors(expected: Floats, treatment: str) -> Iterator[str]:
    if (largest := float(np.abs(expected).max())) >= 0.01:
        yield (
            f"The groups' answer frequencies differ, which alone makes edges differ by up to "
            f"{largest:.2f} (expected_difference). {treatment}"
        )


def on_isolated(study: Study, counts: NDArray[np.integer], draws: int, noun: str) -> Iterator[str]:
    if worst := [j for j in np.argsort(-counts, kind="stable") if counts[j]]:
        named = [f"{str(study.nodes[j])!r} in {counts[j]:,}" for j in worst]
        yield (
            f"In some {noun} an item varied too little in one group, and had no edges there: "
            f"{joined(named)} of {draws:,} draws."
        )


def on_unsettled(tables: Iterable[Any]) -> Iterator[str]:
    if unsettled := int(sum(np.sum(table.get("unsettled", 0)) for table in tables)):
        yield (
            f"{counted(unsettled, 'decision')} marked unsettled could change with another seed, "
            "as the p-value is within Monte Carlo error of alpha. Raise `n_resamples=`."
        )
