"""Splitting scores into absent and present."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from edgewise.data.columns import Reading
from edgewise.data.tables import find_columns
from edgewise.errors import InputError, listed


def dichotomised(
    readings: dict[Hashable, Reading], cutoff: Any, nominal: set[Hashable]
) -> tuple[dict[Hashable, Reading], list[str]]:
    """The nodes that `cutoff` covers, as 1 from it up and else 0; and notes."""
    if isinstance(cutoff, Mapping):
        cuts = dict(zip(find_columns(cutoff, readings, "cutoff"), cutoff.values(), strict=True))
    else:
        cuts = {n: cutoff for n, r in readings.items() if n not in nominal and not r.coding}
    split, by_cut, one_sided = {}, defaultdict(list), []
    for name, cut in cuts.items():
        if isinstance(cut, bool) or not isinstance(cut, Real) or not math.isfinite(cut):
            raise InputError(f"`cutoff=` must be a number, or map nodes to numbers; got {cut!r}.")
        values = np.asarray(readings[name].values)
        if name in nominal or readings[name].in_words:
            raise InputError(
                f"The answers in {str(name)!r} are categories, so `cutoff=` cannot split them. "
                "Recode them as numbers."
            )
        split[name] = Reading(np.where(np.isnan(values), np.nan, values >= float(cut)))
        by_cut[float(cut)].append(name)
        if not np.nanmin(values) < float(cut) <= np.nanmax(values):
            one_sided.append(f"{str(name)!r} ({np.nanmin(values):g} to {np.nanmax(values):g})")
    if one_sided:
        raise InputError(
            f"The cut-off leaves all of {one_sided[0]} on one side, as answers from it up become "
            "1. Choose another `cutoff=`, give each node its own, or leave this one out."
        )
    return split, [
        f"Split {listed(names)} at {cut:g}: answers from there up are 1, and lower ones 0."
        for cut, names in by_cut.items()
    ]
