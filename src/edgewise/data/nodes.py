"""Which columns become nodes."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.columns import Reading, read_column
from edgewise.data.roles import is_named_as_id, require_independent_rows
from edgewise.data.selection import Selection, as_list
from edgewise.data.tables import find_columns
from edgewise.errors import InputError, joined, listed, require_choice
from edgewise.estimators.base import VariableType

MOST_NODES = 1000


def declared_types(types: Mapping[Any, Any], table: pd.DataFrame) -> dict[Hashable, VariableType]:
    if not isinstance(types, Mapping):
        raise InputError("`types=` must map column names to types, as in `{'age': 'continuous'}`.")
    for kind in types.values():
        require_choice("types", kind, get_args(VariableType))
    return dict(zip(find_columns(types, table.columns, "types"), types.values(), strict=True))


def choose_nodes(
    table: pd.DataFrame,
    labels: NDArray[np.intp],
    selection: Selection,
    declared: Mapping[Hashable, VariableType],
) -> tuple[dict[Hashable, Reading], list[str]]:
    """The nodes, in the data's column order, and notes on how columns were read."""
    named = None
    if (wanted := selection.named()) is not None:
        named = set(find_columns(wanted, table.columns, "variables"))
    # Refuse a huge table before reading it, with room for columns that will be left out.
    _require_few_nodes(table.shape[1] - 100 if named is None else len(named), "columns")
    for level, name in enumerate(table.index.names):
        if name is not None and is_named_as_id(name, len(table)):
            ids = table.index.get_level_values(level).to_series()
            require_independent_rows(ids, labels, "drop that index")
    nodes, left_out, codings = {}, [], defaultdict(list)
    for name, column in table.items():
        reading = read_column(column, labels, as_list(selection.missing_codes))
        insisted = name in declared or name in (named or ())
        if reading.role == "an id" and not insisted:
            require_independent_rows(column, labels, f"say so with `exclude=[{str(name)!r}]`")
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
    if any("categories)" in entry for entry in left_out):
        notes[0] += " To use answers in words, recode them as numbers."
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
