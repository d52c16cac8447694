"""The graph measures over time, averaged over people."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from edgewise.dynamics.comparison import People
from edgewise.dynamics.extraction import Extract

_MOST_TIMES = 60
_FEWEST_PEOPLE = 4  # the values of three would follow from their mean and quartiles


def series_table(extracts: Sequence[Extract], people: People | None, step: float) -> pd.DataFrame:
    """Each band's weighted measures in stretches of time: people's mean and quartiles."""
    groups: list[Any] = [None] if people is None else list(people.groups)
    labels = [0] * len(extracts) if people is None else people.labels.tolist()
    everyone = [
        (label, own.series)
        for label, own in zip(labels, extracts, strict=True)
        if label >= 0 and own.series
    ]
    if len(everyone) < _FEWEST_PEOPLE:
        return pd.DataFrame()
    ends = sorted(max(table.index.max() for table in own.values()) for _, own in everyone)
    width = step * math.ceil((ends[-_FEWEST_PEOPLE] + step) / step / _MOST_TIMES)
    cells = pd.DataFrame(
        [(label, band) for label, own in everyone for band in own], columns=["group", "band"]
    )
    rows = pd.concat([t for _, own in everyone for t in own.values()], keys=cells.index)
    cell, times = (rows.index.get_level_values(level) for level in (0, 1))
    means = rows.groupby([cell, (times // width + 0.5) * width]).mean()
    long = means.melt(var_name="measure", ignore_index=False).reset_index("time")
    long = long.sort_index(kind="stable").join(cells)
    values = long.groupby(["group", "band", "measure", "time"], sort=False)["value"]
    quartiles = {"low": values.quantile(0.25), "high": values.quantile(0.75)}
    table = pd.DataFrame({"n": values.count(), "mean": values.mean(), **quartiles}).reset_index()
    table = table[table["n"] >= _FEWEST_PEOPLE].sort_values(["group", "time"], kind="stable")
    table["group"] = pd.Index(groups, tupleize_cols=False)[table["group"].to_numpy()]
    return table.drop(columns=["group"] * (people is None)).reset_index(drop=True)
