"""Which columns become nodes."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data import qualtrics
from edgewise.data.columns import Reading, fixed_in_groups, read_column
from edgewise.data.features import Feature
from edgewise.data.labels import on_labels
from edgewise.data.roles import is_named_as_id, is_named_as_occasion, require_independent_rows
from edgewise.data.selection import MOST_FEATURES, Selection, as_list
from edgewise.data.tables import find_columns
from edgewise.errors import InputError, joined, listed, require_choice
from edgewise.estimators.base import VariableType

MOST_CATEGORIES = 20


def as_types(option: Any) -> Mapping[Any, Any]:
    if not isinstance(option, Mapping | None):
        raise InputError("`types=` must map column names to types, as in `{'age': 'continuous'}`.")
    return option or {}


def declared_types(option: Any, table: pd.DataFrame) -> dict[Hashable, VariableType]:
    for kind in (types := as_types(option)).values():
        require_choice("types", kind, get_args(VariableType))
    return dict(zip(find_columns(types, table.columns, "types"), types.values(), strict=True))


def choose_nodes(
    table: pd.DataFrame,
    others: Collection[Hashable],
    labels: NDArray[np.intp],
    selection: Selection,
    declared: Mapping[Hashable, VariableType],
    design_ids: Sequence[NDArray[np.intp]],
) -> tuple[dict[Hashable, Reading], list[str]]:
    """The nodes, in the data's column order, and notes on how columns were read.

    The columns in `others` have roles of their own. Rows that share a value in one of the
    `design_ids` are known not to be independent.
    """
    named = None
    if (wanted := selection.named()) is not None:
        named = set(find_columns(wanted, table.columns, "variables"))
    # Refuse a huge table before reading it, with room for columns that will be left out.
    _require_few_nodes(table.shape[1] - 100 if named is None else len(named), "columns", selection)
    for level, name in enumerate(table.index.names):
        if name is not None and is_named_as_id(name, len(table)):
            ids = table.index.get_level_values(level).to_series()
            require_independent_rows(ids, labels, design_ids, "drop that index")
    nodes, left_out, unanswered, codings = {}, [], [], defaultdict(list)
    layered = any(isinstance(name, Feature) for name in table.columns)
    records = set() if layered or named else qualtrics.own_columns(table.columns)
    for name, column in table.items():
        if name in others:
            continue
        reading = read_column(column, labels, as_list(selection.missing_codes), declared.get(name))
        insisted = name in declared or name in (named or ())
        if reading.role == "an id" and not insisted:
            remedy = f"say so with `exclude=[{str(name)!r}]`"
            require_independent_rows(column, labels, design_ids, remedy)
        if named is not None and name not in named:
            continue
        if layered and not isinstance(name, Feature) and named is None:
            continue  # the sample sheet describes the samples
        role = reading.role or _repeats_group(reading, labels)
        if design_ids and is_named_as_occasion(name):
            role = role or "an occasion"
        if reading.categories and not selection.categories:
            role = role or f"text with {len(reading.categories)} categories"
        if name in records and not insisted:
            unanswered.append(name)
            continue
        if role and not insisted:
            left_out.append(f"{str(name)!r} ({role})")
            continue
        _require_usable(str(name), reading, declared.get(name))
        nodes[name] = reading
        codings[reading.coding].append(name)

    notes = [f"Left out {joined(left_out, 20)}."] if left_out else []
    if any("categories)" in entry for entry in left_out):
        notes[0] += " To use answers in words, recode them as numbers."
    if unanswered:
        notes.append(f"Left out Qualtrics' own columns: {listed(unanswered, 20)}.")
    if len(nodes) < 2:
        raise InputError(
            " ".join([f"A network needs at least two nodes; got {len(nodes)}.", *notes])
        )
    _require_few_nodes(len(nodes), "nodes", selection)
    notes += [f"Read {listed(names)} as binary: {how}." for how, names in codings.items() if how]
    notes += on_labels({n: r.labels for n, r in nodes.items() if r.labels and n not in declared})
    return nodes, notes + (_on_categories(nodes, declared) if selection.categories else [])


def _require_few_nodes(count: int, what: str, selection: Selection) -> None:
    if count > (most := selection.most_nodes):
        other = f", or use `debiased_test`, which takes {MOST_FEATURES:,}" * (most < MOST_FEATURES)
        raise InputError(
            f"There are more {what} than the limit of {most:,} nodes. Choose some with "
            f"`variables=`{other}. If the features are in the rows, transpose the table."
        )


def _repeats_group(reading: Reading, labels: NDArray[np.intp]) -> str | None:
    """A column that says no more than the group does, or whose categories give it away."""
    if reading.values is None or not labels.any():
        return None
    values = reading.values
    if fixed_in_groups(values, labels) and np.nanmin(values) < np.nanmax(values):
        return "the group again"
    if reading.categories:
        pairings = np.unique((values * (labels.max() + 1) + labels)[~np.isnan(values)])
        return "each category in one group" if len(pairings) == len(reading.categories) else None
    return None


def _require_usable(name: str, reading: Reading, declared: VariableType | None) -> None:
    if reading.fault:
        raise InputError(reading.fault)
    if reading.values is None or len(reading.categories) > MOST_CATEGORIES:
        raise InputError(
            f"Column {name!r} is {reading.role}, so it cannot be a node. Recode it as numbers, or "
            "leave it out."
        )
    answers = np.unique(reading.values[~np.isnan(reading.values)]) if declared else np.zeros(0)
    problem = None
    if reading.categories and declared not in (None, "nominal"):
        problem = "holds words without a known order. Recode them as numbers"
    elif declared == "binary" and len(answers) > 2:
        problem = (
            f"has {len(answers)} different values. Split it with `cutoff=`, declare it ordinal"
        )
    elif declared == "nominal" and len(answers) > MOST_CATEGORIES:
        problem = f"has {len(answers)} categories; the limit is {MOST_CATEGORIES}. Merge some"
    elif declared == "count" and (odd := answers[(answers < 0) | (answers % 1 != 0)]).size:
        problem = f"holds {odd[0]:g}. Correct that, declare it continuous"
    if problem:
        raise InputError(f"Column {name!r} is declared {declared} and {problem}, or leave it out.")


def _on_categories(nodes: dict[Hashable, Reading], declared: Collection[Hashable]) -> list[str]:
    """A note on text read as nominal. Columns with the same words are more likely a scale."""
    guessed = {n: set(r.categories) for n, r in nodes.items() if r.categories and n not in declared}
    for words in guessed.values():
        alike = [name for name, others in guessed.items() if len(words & others) > 2]
        if len(alike) > 2:
            raise InputError(
                f"{listed(alike, 4)} share answers in words ({listed(sorted(words), 4)}), as the "
                "items of a rating scale do, but their order is not known. Recode them as numbers "
                "or, if they have no order, declare them nominal in `types=`."
            )
    named = [f"{str(name)!r} ({len(words)} categories)" for name, words in guessed.items()]
    remedy = "Recode answers that have an order as numbers; leave a column out with `exclude=`."
    return [f"Read {joined(named)} as nominal. {remedy}"] if named else []
