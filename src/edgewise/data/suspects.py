"""Numbers that are valid but are probably not what the user means."""

from collections.abc import Collection, Hashable

import numpy as np
from numpy.typing import NDArray

from edgewise.data.columns import has_more_values_than
from edgewise.data.features import Feature
from edgewise.data.roles import MOST_ANSWERS
from edgewise.errors import InputError, joined, listed

Values = NDArray[np.float64]

_LOW_CODES = [-9999, -999, -998, -99, -98, -97, -88, -77, -66, -9, -8, -7, -1]
_HIGH_CODES = [8, 9, 55, 66, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999]


def require_no_stray_codes(
    nodes: list[Hashable], values: Values, vouched: Collection[Hashable]
) -> None:
    """Stop at a usual code for "no answer" that stands apart from a column's real values."""
    ends = [np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)]
    suspects = np.flatnonzero(np.isin(ends, _LOW_CODES + _HIGH_CODES).any(axis=0))
    if not suspects.size:
        return
    ordinary = np.setdiff1d(values, _LOW_CODES + _HIGH_CODES)
    # A skewed count can hit 99 by chance, but then other cells come near it too.
    lonely = [c for c in _HIGH_CODES if not ((ordinary > 0.75 * c) & (ordinary < 1.25 * c)).any()]
    for node, column in ((nodes[j], values[:, j]) for j in suspects):
        distinct = np.unique(column[~np.isnan(column)])
        codes = [] if node in vouched else _stray_codes(distinct, lonely)
        if isinstance(node, Feature):  # among thousands of counts, some will peak at 99
            codes = [code for code in codes if code < -9]
        if codes:
            rest, shown = distinct[~np.isin(distinct, codes)], ", ".join(map(str, codes))
            raise InputError(
                f"Column {str(node)!r} runs from {rest[0]:g} to {rest[-1]:g}, but has {shown} too. "
                f"If that means no answer, pass `missing_codes=[{shown}]`. If it is a true score, "
                f"pass `types={{{str(node)!r}: 'continuous'}}`."
            )


def _stray_codes(distinct: Values, lonely: list[int]) -> list[int]:
    answers = distinct[~np.isin(distinct, _LOW_CODES + _HIGH_CODES)]
    if len(answers) < 2:
        return []
    low, high = answers[0], answers[-1]
    short_scale = high <= MOST_ANSWERS and (answers == np.round(answers)).all()
    if low >= 0 and not (low == 0 and -1 in distinct and short_scale):  # -1, 0, 1 is a scale
        below = [code for code in _LOW_CODES if code < -1 or short_scale]
    else:
        below = [code for code in _LOW_CODES if code < low - max(high - low, 5)]
    above = [
        code
        for code in _HIGH_CODES
        if (code > 1.7 * high and code in lonely) or (short_scale and code > 50)
    ]
    return [code for code in below + above if code in distinct]


def require_one_coding(nodes: list[Hashable], values: Values, labels: NDArray[np.intp]) -> None:
    """Stop if most nodes have two answers in each group, but not the same two."""
    unlike = {}
    groups = range(labels.max() + 1)
    for node, column in zip(nodes, values.T, strict=True):
        if has_more_values_than(column, 2 * len(groups)):
            continue
        parts = [column[(labels == group) & ~np.isnan(column)] for group in groups]
        codings = {tuple(np.unique(part)) for part in parts}
        if len(codings) > 1 and all(len(coding) == 2 for coding in codings):
            unlike[node] = joined([f"{low:g}/{high:g}" for low, high in sorted(codings)])
    if len(unlike) > len(nodes) / 2:
        raise InputError(
            f"The groups code their two answers differently ({next(iter(unlike.values()))}) in "
            f"{listed(unlike)}. Use one coding for both."
        )


def unlike_scales(nodes: list[Hashable], values: Values) -> list[str]:
    """A note on columns, such as age, that are probably not items of the same instrument."""
    if not nodes:
        return []
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    items = (high - low < MOST_ANSWERS) & (low % 1 == 0)
    items[items] = ~(values[:, items] % 1 > 0).any(axis=0)
    has_items = items.sum() >= max(2, len(nodes) / 4)
    usual_low, usual_high = (np.median(end[items] if has_items else end) for end in (low, high))
    span = usual_high - usual_low
    unlike = (low < usual_low - span) | (high > usual_high + span) | (high - low < span / 4)
    # Where no scale is the usual one, as with lab values, there is nothing to point at.
    if not unlike.any() or (unlike.mean() > 1 / 3 and not has_items):
        return []
    named = [f"{str(nodes[j])!r} ({low[j]:g} to {high[j]:g})" for j in np.flatnonzero(unlike)]
    return [
        f"The nodes include {joined(named)}, on a scale unlike the rest ({usual_low:g} to "
        f"{usual_high:g}). If that is not meant, use `exclude=`."
    ]
