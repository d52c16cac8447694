"""From a user's data and options to a `Dataset`."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.columns import Reading, infer_type
from edgewise.data.covariates import Covariates
from edgewise.data.cutoffs import dichotomised
from edgewise.data.dataset import Dataset, phrases_of
from edgewise.data.design import DesignOptions, Sampling
from edgewise.data.features import Feature
from edgewise.data.groups import Grouping, find_groups
from edgewise.data.layers import as_layers, join_layers, on_absent
from edgewise.data.magnitudes import require_comparable_ranges, workable
from edgewise.data.nodes import choose_nodes, declared_types
from edgewise.data.rows import require_rows, usable_rows
from edgewise.data.selection import Selection, as_list
from edgewise.data.suspects import require_no_stray_codes, require_one_coding, unlike_scales
from edgewise.data.tables import Stacked, as_table, find_columns, require_not_a_network, stack
from edgewise.data.text import fold
from edgewise.data.waves import find_waves, is_later
from edgewise.errors import InputError, counted, listed
from edgewise.estimators.base import Observations, VariableType, varying

MOST_GROUPS = 30


def one_sample(data: Any, selection: Selection, design: DesignOptions) -> Dataset:
    if isinstance(data, Mapping):
        raise InputError("This takes one table. To compare groups, use `permutation_test`.")
    stacked = _stack(data, selection, design)
    grouping = Grouping([None], np.zeros(len(stacked.table), np.intp), [])
    return _build(stacked.table, _joined(stacked, grouping, selection), selection, design, [])


def in_groups(
    data: Any,
    group: Any,
    groups: Iterable[Hashable] | None,
    selection: Selection,
    design: DesignOptions,
) -> Dataset:
    if getattr(group, "ndim", 1) == 2 or hasattr(group, "get_columns") or hasattr(group, "weights"):
        as_table(group)  # a pair of weight matrices has a refusal of its own
        raise InputError("Pass two tables as one mapping: `{'first': table_1, 'second': table_2}`.")
    stacked = _stack(data, selection, design)
    table, column, source, used = stacked.table, stacked.sources, "`data`", []
    if isinstance(group, Hashable) and group is not None:
        (name,) = used = find_columns([group], table.columns, "group")
        others = {"variables": as_list(selection.variables)} | design.found_in(table).by_option()
        _require_one_role(name, "the group", others)
        column, source = table[name], f"Column {str(name)!r}"
    elif group is not None:
        column, source = _group_column(group, table), "`group=`"
    if column is None:
        raise InputError("Name the column that holds each row's group with `group=`.")

    grouping = compared_groups(column, groups, as_list(selection.missing_codes), source)
    if groups is None and len(grouping.names) == 2 and design.pair and not design.wave:
        grouping.notes.extend(_on_backward_order(*grouping.names))
    return _build(table, _joined(stacked, grouping, selection), selection, design, used)


def compared_groups(
    column: "pd.Series[Any]", groups: Iterable[Hashable] | None, codes: list[object], source: str
) -> Grouping:
    wanted = None if groups is None else as_list(groups)
    grouping = find_groups(column, wanted, codes)
    if not 2 <= len(grouping.names) <= MOST_GROUPS:
        found = f"{counted(len(grouping.names), 'group')} ({listed(grouping.names)})"
        remedy = " Choose some with `groups=`." if len(grouping.names) > 2 else ""
        raise InputError(
            f"The test compares from 2 to {MOST_GROUPS} groups. "
            f"{source if wanted is None else '`groups=`'} has {found}.{remedy} "
            f"{' '.join(grouping.notes)}".strip()
        )
    return grouping


def _joined(stacked: Stacked, grouping: Grouping, selection: Selection) -> Grouping:
    """Without the samples that a layer lacks, unless the rule for gaps can use them."""
    if not stacked.absent:
        return grouping._replace(notes=[*stacked.notes, *grouping.notes])
    phrases, labels = phrases_of(grouping.names, []), grouping.labels
    complete, note = on_absent(stacked.absent, labels, phrases)
    require_rows(phrases, labels[complete], f" in every layer. {note[:-1]}")
    labels = np.where(complete | (selection.missing != "listwise"), labels, -1)
    *on_layers, on_ids = stacked.notes
    return Grouping(grouping.names, labels, [*grouping.notes, *on_layers, f"{on_ids} {note}"])


def _on_backward_order(first: Hashable, second: Hashable) -> list[str]:
    note = (
        f"Groups are sorted by name, so differences are {second!r} minus {first!r}. For the "
        f"reverse, pass `groups={[second, first]!r}`."
    )
    return [note] if is_later(first, second) else []


def _require_one_role(name: Hashable, role: str, others: dict[str, list[Hashable]]) -> None:
    for option, names in others.items():
        if str(name) in map(str, names):
            raise InputError(f"{str(name)!r} is {role}, so it cannot be among `{option}=` too.")


def _group_column(labels: Any, table: pd.DataFrame) -> "pd.Series[Any]":
    if len(labels) != len(table):
        raise InputError(
            "`group=` must be a column's name or one label for each row; got "
            f"{counted(len(labels), 'label')} for {counted(len(table), 'row')}."
        )
    if isinstance(labels, pd.Series) and not labels.index.equals(table.index):
        raise InputError("`group=` has another index than `data`. Make it a column of `data`.")
    return pd.Series(labels, index=table.index)


def _stack(data: Any, selection: Selection, design: DesignOptions) -> Stacked:
    # Excluding a design's column only says that it is no node, which it is not anyway.
    roles = design.columns()
    exclude = [name for name in as_list(selection.exclude) if fold(name) not in map(fold, roles)]
    if (layers := as_layers(data)) is not None:
        return join_layers(layers, replace(selection, exclude=exclude), roles)
    return stack(data, selection.named(), exclude, selection.encoding, selection.sheet, roles)


def _build(
    table: pd.DataFrame,
    grouping: Grouping,
    selection: Selection,
    design: DesignOptions,
    used: list[Hashable],
) -> Dataset:
    """The columns in `used` are no nodes."""
    design, codes = design.found_in(table), as_list(selection.missing_codes)
    for option, names in design.by_option().items():
        for name in names:
            _require_one_role(name, f"in `{option}=`", {"variables": selection.named() or []})
    table, labels = _rows(table, grouping.labels >= 0), grouping.labels[grouping.labels >= 0]
    waves = Grouping([], np.zeros(len(table), np.intp), [])
    if design.wave:
        waves = find_waves(table[design.wave[0]], design.waves, codes, grouping.notes)
        table, labels = table[waves.labels >= 0], labels[waves.labels >= 0]
    sampling = Sampling(table, design, labels, waves.labels[waves.labels >= 0], codes)
    cells = labels * max(len(waves.names), 1) + sampling.waves
    phrases = phrases_of(grouping.names, waves.names)
    for cell in range(len(phrases)):
        if np.sum(cells == cell) - (table.shape[1] - len(used)) in (0, -1):
            require_not_a_network(table[cells == cell].drop(columns=used))
    require_rows(phrases, cells, "")

    declared = declared_types(selection.types, table)
    covariates = Covariates(table[design.covariates], cells, declared, codes)
    others = {*used, *design.columns()}
    readings, notes = choose_nodes(table, others, cells, selection, declared, sampling.ids())
    nodes = list(readings)
    split: dict[Hashable, Reading] = {}
    nominal = {n for n in nodes if readings[n].categories or declared.get(n) == "nominal"}
    values = _matrix(readings)
    require_no_stray_codes(nodes, values, vouched={*declared, *nominal})
    if selection.cutoff is not None:
        split, cutting = dichotomised(readings, selection.cutoff, nominal)
        readings, notes = readings | split, notes + cutting
        values = _matrix(readings)

    gaps = {
        nodes[j]: np.bincount(cells[np.isnan(values[:, j])], minlength=len(phrases))
        for j in np.flatnonzero(np.isnan(values).any(axis=0))
    }
    needed = sampling.gaps() | covariates.gaps()
    usable, gap_notes = usable_rows(nodes, values, needed, selection, cells, phrases)
    rows, notes = np.flatnonzero(usable), notes + gap_notes
    if design.pair:
        rows, matching = sampling.matched_rows(usable, phrases)
        require_rows(phrases, cells[rows], f" of people who are complete. {matching[:-1]}")
        notes.append(matching)
    if design.pair or not usable.all():
        values, cells = values[rows], cells[rows]
    layered = any(isinstance(node, Feature) for node in nodes)
    if layered and selection.variables is None:
        nodes, values = _without_flat_features(nodes, values, cells, notes)
    plan, plan_notes = sampling.plan(rows, phrases_of(grouping.names, []))
    adjusted_for, covariate_notes = covariates.matrix(rows, int(np.bincount(cells).min()))
    require_one_coding(nodes, values, cells)
    require_comparable_ranges(nodes, values, cells, phrases)

    types: list[VariableType] = []
    for node, column in zip(nodes, values.T, strict=True):
        inferred = infer_type(column, readings[node].in_words, node in nominal)
        types.append(inferred if node in nominal or node in split else declared.get(node, inferred))
    if selection.variables is None and not layered:
        scaled = [node not in nominal for node in nodes]
        notes += unlike_scales(
            list(compress(nodes, scaled)), values[:, scaled] if nominal else values
        )
    values, rescaling = workable(nodes, values)
    notes = [*grouping.notes, *waves.notes, *notes, *rescaling, *plan_notes, *covariate_notes]
    observations = Observations(values, types, adjusted_for, selection.missing)
    outline = nodes, grouping.names, waves.names, design.covariates, notes
    words = {n: list(map(str, table[n].cat.categories)) for n in nodes if readings[n].in_words}
    keys = table[design.diary_columns()].iloc[rows]
    return Dataset(*outline, observations, plan, keys, words, gaps)


def _rows(table: pd.DataFrame, kept: NDArray[np.bool_]) -> pd.DataFrame:
    return table if kept.all() else table[kept]  # a wide table is slow to copy


def _matrix(readings: dict[Hashable, Reading]) -> NDArray[np.float64]:
    return np.array([reading.values for reading in readings.values()]).T


def _without_flat_features(
    nodes: list[Hashable], values: NDArray[np.float64], cells: NDArray[np.intp], notes: list[str]
) -> tuple[list[Hashable], NDArray[np.float64]]:
    """A layer may hold hundreds that were never detected in some group."""
    varies = np.all([varying(values[cells == cell]) for cell in range(cells.max() + 1)], axis=0)
    if varies.all() or varies.sum() < 2:
        return nodes, values
    notes.append(
        f"Left out {counted(np.sum(~varies), 'feature')} without variation in some group: "
        f"{listed(compress(nodes, ~varies))}."
    )
    return list(compress(nodes, varies)), values[:, varies]
