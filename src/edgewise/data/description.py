"""What each group's answers look like, without any single person's."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.dataset import Dataset
from edgewise.data.diaries import Diary
from edgewise.data.features import name_columns
from edgewise.estimators.base import Floats
from edgewise.resampling.strata import Codes, Labels

_FEWEST = 3  # the mean and SD of two answers would give both away


def describe(dataset: Dataset, diary: Diary | None = None) -> pd.DataFrame:
    """A row for each network and node, of the rows that were used; those of a `diary`, if any."""
    data, study = dataset.observations, diary or dataset
    values, cells, kept = data.values, dataset.labels, np.arange(len(dataset.nodes))
    if diary is not None:
        values, cells = diary.values, diary.plan.labels[diary.units]
        kept = dataset.index.get_indexer(diary.index)
    table = described(values, cells, dataset.groups, dataset.waves, study.index)
    none = np.zeros(len(dataset.cells), np.intp)
    table["gaps"] = np.transpose([dataset.gaps.get(node, none) for node in study.nodes]).ravel()
    types = np.tile(np.array(data.types, object)[kept], len(dataset.cells))
    table.loc[types == "nominal", ["mean", "sd", "floor"]] = np.nan
    table.insert(list(table).index("n"), "type", types)
    return table


def described(
    values: Floats,
    cells: Codes | Labels,
    groups: list[Hashable],
    waves: list[Hashable],
    nodes: "pd.Index[Any]",
) -> pd.DataFrame:
    """From `values` (row, node). The floor is a node's lowest value in any group."""
    count, lowest = len(groups) * max(len(waves), 1), np.fmin.reduce(values, axis=0)
    parts = [_of_rows(values[cells == cell], lowest) for cell in range(count)]
    cell, node = np.divmod(np.arange(count * len(nodes)), len(nodes))
    group, wave = np.divmod(cell, max(len(waves), 1))
    columns: dict[str, Any] = {}
    if groups != [None]:
        columns["group"] = pd.Index(groups, tupleize_cols=False)[group]
    if waves:
        columns["wave"] = pd.Index(waves, tupleize_cols=False)[wave]
    columns |= name_columns(nodes, node=node)
    return pd.DataFrame(columns | {k: np.concatenate([p[k] for p in parts]) for k in parts[0]})


def _of_rows(rows: Floats, lowest: Floats) -> dict[str, Any]:
    """`rows` is a copy, and is used up."""
    gaps, at_floor = np.isnan(rows), np.count_nonzero(rows == lowest, axis=0)
    answers = len(rows) - np.count_nonzero(gaps, axis=0)
    n = np.where(answers < _FEWEST, np.nan, answers)
    rows[gaps] = 0
    means = rows.sum(axis=0) / n
    rows -= means
    rows[gaps] = 0
    with np.errstate(over="ignore"):
        sds = np.sqrt(np.einsum("rn,rn->n", rows, rows) / (n - 1))
    sds[np.isinf(sds)] = np.nan
    return {
        "n": answers,
        "mean": means,
        "sd": sds,
        "floor": at_floor / n,
        "gaps": len(rows) - answers,
    }
