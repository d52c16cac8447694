"""The one checked object that every method starts from."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.columns import Reading, infer_type, read_column, require_no_stray_code
from edgewise.data.groups import Grouping, find_groups
from edgewise.data.roles import require_independent_rows
from edgewise.data.tables import Stacked, as_table, find_columns, stack
from edgewise.errors import InputError, counted, joined, listed, require_choice
from edgewise.estimators.base import VariableType

FEWEST_ROWS = 5
MOST_NODES = 1000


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


@dataclass(frozen=True)
class Selection:
    """The options that say which columns and cells count."""

    variables: Iterable[Hashable] | None = None
    exclude: Iterable[Hashable] | None = None
    types: Mapping[Any, str] | None = None
    missing: str = "listwise"
    missing_codes: Iterable[object] | float | None = None
    encoding: str | None = None

    def settings(self) -> dict[str, Any]:
        codes = [getattr(code, "item", lambda c=code: c)() for code in as_list(self.missing_codes)]
        return {
            "exclude": as_list(self.exclude),
            "missing": self.missing,
            "missing_codes": codes,
            "encoding": self.encoding,
        }


def as_list(option: Any) -> list[Any]:
    """An option that takes several values, also when it was given one or none."""
    if isinstance(option, str) or not isinstance(option, Iterable):
        return [] if option is None else [option]
    return list(option)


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
    needed = None if selection.variables is None else as_list(selection.variables)
    return stack(data, needed, as_list(selection.exclude), selection.encoding)


def _build(table: pd.DataFrame, grouping: Grouping, selection: Selection) -> Dataset:
    compared = grouping.labels >= 0
    table, labels = table[compared], grouping.labels[compared]
    _require_rows(grouping.names, labels, "")
    declared = _declared_types(selection.types or {}, table)
    readings, notes = _choose_nodes(table, labels, selection, declared)
    nodes = list(readings)
    values = np.column_stack([np.asarray(reading.values) for reading in readings.values()])
    for node, column in zip(nodes, values.T, strict=True):
        if node not in declared:
            require_no_stray_code(str(node), column)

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
    types = [
        declared.get(node) or infer_type(column, readings[node].ordered)
        for node, column in zip(nodes, values.T, strict=True)
    ]
    if selection.variables is None:
        notes += _unlike_scales(nodes, values)
    labels_used = labels[complete].astype(np.int8)
    return Dataset(values, nodes, types, grouping.names, labels_used, grouping.notes + notes)


def _require_rows(groups: Sequence[Hashable], labels: NDArray[np.intp], detail: str) -> None:
    for name, size in zip(groups, np.bincount(labels, minlength=len(groups)), strict=True):
        if size < FEWEST_ROWS:
            raise InputError(
                f"A network needs at least {FEWEST_ROWS} rows, and usually hundreds; "
                f"{phrase(name)} has {counted(size, 'row')}{detail}."
            )


def _declared_types(types: Mapping[Any, Any], table: pd.DataFrame) -> dict[Hashable, VariableType]:
    if not isinstance(types, Mapping):
        raise InputError("`types=` must map column names to types, as in `{'age': 'continuous'}`.")
    for kind in types.values():
        require_choice("types", kind, get_args(VariableType))
    return dict(zip(find_columns(types, table.columns, "types"), types.values(), strict=True))


def _choose_nodes(
    table: pd.DataFrame,
    labels: NDArray[np.intp],
    selection: Selection,
    declared: Mapping[Hashable, VariableType],
) -> tuple[dict[Hashable, Reading], list[str]]:
    """The nodes, in the data's column order, and notes on how columns were read."""
    named = None
    if selection.variables is not None:
        named = set(find_columns(as_list(selection.variables), table.columns, "variables"))
    _require_few_nodes(table.shape[1] - 100 if named is None else len(named), "columns")
    nodes, left_out, codings = {}, [], defaultdict(list)
    for name, column in table.items():
        reading = read_column(column, labels, as_list(selection.missing_codes))
        insisted = name in declared or name in (named or ())
        if reading.role == "an id" and not insisted:
            require_independent_rows(column, labels)
        if named is not None and name not in named:
            continue
        role = reading.role or _repeats_group(reading, labels)
        if role and not insisted:
            left_out.append(f"{str(name)!r} ({role})")
            continue
        _require_usable(str(name), reading, declared.get(name))
        nodes[name] = reading
        codings[reading.coding].append(name)

    notes = [f"Left out {joined(left_out, 20)}."] if left_out else []
    if len(nodes) < 2:
        raise InputError(
            " ".join([f"A network needs at least two nodes; got {len(nodes)}.", *notes])
        )
    _require_few_nodes(len(nodes), "nodes")
    notes += [f"Read {listed(names)} as binary: {how}." for how, names in codings.items() if how]
    return nodes, notes


def _require_few_nodes(count: int, what: str) -> None:
    if count > MOST_NODES:
        raise InputError(
            f"There are more {what} than the limit of {MOST_NODES:,} nodes. Choose some with "
            "`variables=`. If the features are in the rows, transpose the table."
        )


def _repeats_group(reading: Reading, labels: NDArray[np.intp]) -> str | None:
    if reading.values is None or not labels.any():
        return None
    known = ~np.isnan(reading.values)
    parts = [reading.values[known & (labels == group)] for group in range(labels.max() + 1)]
    fixed = all(len(part) and (part == part[0]).all() for part in parts)
    return "the group again" if fixed and len({part[0] for part in parts}) > 1 else None


def _require_usable(name: str, reading: Reading, declared: VariableType | None) -> None:
    if reading.fault:
        raise InputError(reading.fault)
    if reading.values is None:
        raise InputError(
            f"Column {name!r} is {reading.role}, so it cannot be a node. Recode it as numbers, or "
            "leave it out."
        )
    answers = len(np.unique(reading.values[~np.isnan(reading.values)])) if declared else 0
    if declared in ("binary", "nominal") and answers > 2:
        raise InputError(
            f"Column {name!r} is declared {declared} and has {answers} different values. Recode it "
            "to two, declare it ordinal, or leave it out."
        )


def _unlike_scales(nodes: list[Hashable], values: NDArray[np.float64]) -> list[str]:
    low, high = values.min(axis=0), values.max(axis=0)
    usual_low, usual_high = np.median(low), np.median(high)
    span = usual_high / 2 - usual_low / 2
    unlike = (low < usual_low - 2 * span) | (high > usual_high + 2 * span) | (high - low < span / 2)
    if not 0 < unlike.mean() <= 1 / 3:
        return []
    named = [f"{str(nodes[j])!r} ({low[j]:g} to {high[j]:g})" for j in np.flatnonzero(unlike)]
    return [
        f"The nodes include {joined(named)}, on a scale unlike the rest ({usual_low:g} to "
        f"{usual_high:g}). If that is not meant, leave them out with `exclude=`."
    ]
