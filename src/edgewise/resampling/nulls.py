"""Null models say what may differ between groups whose networks are equal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgewise.estimators.base import Floats, VariableType
from edgewise.resampling.designs import Labels
from edgewise.resampling.label_model import label_log_odds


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
    a short scale alike, so with any such column the labels lean instead to keep the margins.
    """
    smooth = np.array(
        [
            kind == "continuous" and not _has_floor(values[:, j], labels)
            for j, kind in enumerate(types)
        ]
    )
    if smooth.any():
        values = values.copy()
        for group in np.unique(labels):
            cells = np.ix_(labels == group, smooth)
            values[cells] = _standardised(values[cells])
    log_odds = None if smooth.all() else label_log_odds(values, smooth, labels)
    return NullModel(values, log_odds, standardised=bool(smooth.any()))


def _has_floor(column: Floats, labels: Labels) -> bool:
    """Whether answers pile up at an end, as on a 0-10 rating or below a detection limit."""
    for end in (column.min(), column.max()):
        at_end = np.bincount(labels[column == end], minlength=2)
        if (at_end >= np.maximum(5, 0.1 * np.bincount(labels))).any():
            return True
    return False


def _standardised(columns: Floats) -> Floats:
    centred = columns - np.median(columns, axis=0)
    centred /= np.maximum(np.abs(centred).max(axis=0), np.finfo(float).tiny)
    spreads = centred.std(axis=0, ddof=1)
    return np.asarray((centred - centred.mean(axis=0)) / np.where(spreads > 0, spreads, 1))
