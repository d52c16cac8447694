"""The one checked object that every method starts from."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.columns import infer_type
from edgewise.data.groups import Grouping, find_groups
from edgewise.data.nodes import choose_nodes, declared_types
from edgewise.data.selection import Selection, as_list
from edgewise.data.suspects import require_no_stray_codes, require_one_coding, unlike_scales
from edgewise.data.tables import Stacked, as_table, find_columns, require_not_a_network, stack
from edgewise.errors import InputError, counted, joined, listed, require_choice
from edgewise.estimators.base import VariableType

FEWEST_ROWS = 5


@dataclass(frozen=True)
class Dataset:
    values: NDArray[np.float64]  # (row, node), complete
    nodes: list[Hashable]
    types: list[VariableType]
    groups: list[Hashable]  # [None] for a single sample
    labels: NDArray[np.int8]  # each row's position in `groups`
    notes: list[str]

    @property
    def names(self) -> list[str]:
        return [str(node) for node in self.nodes]

    @property
    def sizes(self) -> list[int]:
        return [int(size) for size in np.bincount(self.labels)]

    def samples(self) -> dict[str, NDArray[np.floating[Any]]]:
        """Each group's rows, under a phrase that names it in a message."""
        return {phrase(name): self.values[self.labels == g] for g, name in enumerate(self.groups)}


def phrase(group: Hashable) -> str:
    return "the sample" if group is None else f"group {str(group)!r}"


def one_sample(data: Any, selection: Selection) -> Dataset:
    if isinstance(data, Mapping):
        raise InputError("`estimate` takes one table. To compare groups, use `permutation_test`.")
    table = _stack(data, selection).table
    return _build(table, Grouping([None], np.zeros(len(table), np.intp), []), selection)


def two_groups(
    data: Any, group: Any, groups: Iterable[Hashable] | None, selection: Selection
) -> Dataset:
    if getattr(group, "ndim", 1) == 2 or hasattr(group, "get_columns") or hasattr(group, "weights"):
        as_table(group)  # a pair of weight matrices has a refusal of its own
        raise InputError("Pass two tables as one mapping: `{'first': table_1, 'second': table_2}`.")
    table, column = _stack(data, selection)
    source = "`data`"
    if isinstance(group, Hashable) and group is not None:
        (name,) = find_columns([group], table.columns, "group")
        if str(name) in map(str, as_list(selection.variables)):
            raise InputError(f"{str(name)!r} is the group, so it cannot be among `variables=` too.")
        table, column, source = table.drop(columns=[name]), table[name], f"Column {str(name)!r}"
    elif group is not None:
        column, source = _group_column(group, table), "`group=`"
    elif column is None:
        raise InputError("Name the column that holds each row's group with `group=`.")

    wanted = None if groups is None else as_list(groups)
    grouping = find_groups(column, wanted, as_list(selection.missing_codes))
    if len(grouping.names) != 2:
        found = f"{counted(len(grouping.names), 'group')} ({listed(grouping.names)})"
        remedy = " Choose two with `groups=`." if len(grouping.names) > 2 else ""
        raise InputError(
            f"The test compares two groups. {source if wanted is None else '`groups=`'} has "
            f"{found}.{remedy} {' '.join(grouping.notes)}".strip()
        )
    return _build(table, grouping, selection)


def _group_column(labels: Any, table: pd.DataFrame) -> "pd.Series[Any]":
    if len(labels) != len(table):
        raise InputError(
            "`group=` must be a column's name or one label for each row; got "
            f"{counted(len(labels), 'label')} for {counted(len(table), 'row')}."
        )
    if isinstance(labels, pd.Series) and not labels.index.equals(table.index):
        raise InputError("`group=` has another index than `data`. Make it a column of `data`.")
    return pd.Series(labels, index=table.index)


def _stack(data: Any, selection: Selection) -> Stacked:
    require_choice("missing", selection.missing, ["listwise"])
    return stack(data, selection.named(), as_list(selection.exclude), selection.encoding)


def _build(table: pd.DataFrame, grouping: Grouping, selection: Selection) -> Dataset:
    compared = grouping.labels >= 0
    table, labels = table[compared], grouping.labels[compared]
    for group in range(len(grouping.names)):
        require_not_a_network(table[labels == group])
    _require_rows(grouping.names, labels, "")
    declared = declared_types(selection.types or {}, table)
    readings, notes = choose_nodes(table, labels, selection, declared)
    nodes = list(readings)
    values = np.column_stack([np.asarray(reading.values) for reading in readings.values()])
    require_no_stray_codes(nodes, values, vouched=declared)

    complete = ~np.isnan(values).any(axis=1)
    if not complete.all():
        gaps = np.isnan(values).sum(axis=0)
        worst = [j for j in np.argsort(-gaps, kind="stable")[:3] if gaps[j]]
        where = f"Most gaps are in {joined([f'{str(nodes[j])!r} ({gaps[j]:,})' for j in worst])}."
        _require_rows(grouping.names, labels[complete], f" without gaps. {where[:-1]}")
        used = [
            f"{np.sum(complete & (labels == g)):,} of {np.sum(labels == g):,} in {phrase(name)}"
            for g, name in enumerate(grouping.names)
        ]
        notes.append(
            f"Left out {counted(np.sum(~complete), 'row')} with a missing value (listwise "
            f"deletion). Rows used: {joined(used)}. {where}"
        )
    values = values[complete]
    require_one_coding(nodes, values, labels[complete])
    types = [
        declared.get(node) or infer_type(column, readings[node].ordered)
        for node, column in zip(nodes, values.T, strict=True)
    ]
    if selection.variables is None:
        notes += unlike_scales(nodes, values)
    labels_used = labels[complete].astype(np.int8)
    return Dataset(values, nodes, types, grouping.names, labels_used, grouping.notes + notes)


def _require_rows(groups: Sequence[Hashable], labels: NDArray[np.intp], detail: str) -> None:
    for name, size in zip(groups, np.bincount(labels, minlength=len(groups)), strict=True):
        if size < FEWEST_ROWS:
            raise InputError(
                f"A network needs at least {FEWEST_ROWS} rows, and usually hundreds; "
                f"{phrase(name)} has {counted(size, 'row')}{detail}."
            )
