"""Null models say what may differ between groups whose networks are equal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats, VariableType
from edgewise.resampling.designs import Labels
from edgewise.resampling.label_model import SHORT_SCALE, label_log_odds
from edgewise.resampling.latent import normal_scores


class NullModel(NamedTuple):
    values: Floats  # the table whose rows are relabelled
    log_odds: Floats | None = None  # how much each row leans to the second group
    standardised: bool = False


def identical_groups(values: Floats) -> NullModel:
    """The published test's null: the groups agree in everything."""
    return NullModel(values)


def free_margins(values: Floats, types: Sequence[VariableType], labels: Labels) -> NullModel:
    """Means, spreads and prevalences may differ.

    A smooth column is standardised within each group. That would not make two sets of answers on
    a short scale alike, so with any such column the labels lean instead to keep the margins. A
    long scale with a floor needs both: it is rescaled from that floor, and the labels lean.
    """
    values, smooth, changed = values.copy(), np.zeros(len(types), np.bool_), False
    members = [labels == group for group in np.unique(labels)]
    for j, kind in enumerate(types):
        if kind not in ("continuous", "count"):
            continue
        column = values[:, j]
        ends = _crowded_ends(column, members)
        smooth[j] = kind == "continuous" and not ends
        if smooth[j] or (len(ends) == 1 and len(np.unique(column)) > SHORT_SCALE):
            changed = True
            for rows in members:
                part = column[rows]
                column[rows] = _scaled_from(ends[0], part) if ends else _standardised(part)
    log_odds = None if smooth.all() else label_log_odds(values, smooth, labels)
    return NullModel(values, log_odds, standardised=changed)


def _crowded_ends(column: Floats, members: list[NDArray[np.bool_]]) -> list[float]:
    """Where answers pile up, as on a 0-10 rating or at a detection limit."""
    return [
        float(end)
        for end in (column.min(), column.max())
        if any(np.sum(column[rows] == end) >= max(5, 0.1 * rows.sum()) for rows in members)
    ]


def _scaled_from(end: float, column: Floats) -> Floats:
    """Distances from a crowded end, in units that do not depend on how many rows sit on it."""
    distances = np.abs(column - end)
    levels, counts = np.unique(distances, return_counts=True)
    off = levels > 0
    unit = levels[-1] or 1.0
    if off.sum() > 1:  # the slope of the normal quantile plot
        scores, weights = normal_scores(counts)[off], np.sqrt(counts[off])
        unit *= np.polyfit(scores, levels[off] / unit, 1, w=weights)[0]
    return np.asarray((column - end) / unit)


def _standardised(column: Floats) -> Floats:
    centred = column - np.median(column)
    centred /= np.abs(centred).max() or 1.0
    return np.asarray((centred - centred.mean()) / (centred.std(ddof=1) or 1.0))
