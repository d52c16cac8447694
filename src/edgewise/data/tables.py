"""From whatever the user passed as `data` to one table."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.features import SHEET, Feature, spelled
from edgewise.data.files.source import Source
from edgewise.data.labels import require_same_codes
from edgewise.data.read import NOTES, read_source
from edgewise.data.text import fold
from edgewise.errors import InputError, as_path, listed, suggestion

MOST_ROWS = 1_000_000


class Stacked(NamedTuple):
    table: pd.DataFrame  # its index names each row for messages, and may repeat
    sources: "pd.Series[Any] | None"  # for a mapping, the key that each row came from
    absent: Mapping[str, NDArray[np.bool_]] = {}  # for each layer, the rows that it lacks
    notes: Sequence[str] = ()


def as_table(
    data: Any,
    encoding: str | None = None,
    sheet: str | int | None = None,
    notes: list[str] | None = None,
) -> pd.DataFrame:
    table = as_frame(data, encoding, sheet, notes)
    require_not_a_network(table)
    return table


def as_frame(
    data: Any, encoding: str | None, sheet: str | int | None = None, notes: list[str] | None = None
) -> pd.DataFrame:
    """Adds to `notes` what was done when the table was read from its file, now or earlier."""
    if isinstance(data, str | os.PathLike):
        table = read_source(Source(as_path(data), encoding, sheet, most_rows=MOST_ROWS))
    elif isinstance(data, pd.DataFrame):
        table = data
    elif type(data).__module__.startswith("polars") and hasattr(data, "get_columns"):
        table = pd.DataFrame({column.name: _from_polars(column) for column in data.get_columns()})
    elif hasattr(data, "obs") and hasattr(data, "to_df"):  # one group's AnnData
        table = data.to_df()
    elif isinstance(data, np.ndarray) and data.ndim == 2:
        table = pd.DataFrame(data)
    elif hasattr(data, "weights") or hasattr(data, "matrix"):
        raise _matrix_refusal()
    else:
        raise InputError(
            "`data` must be a pandas or polars DataFrame, the path of a file, a mapping "
            f"from each group's name to one of those, or `Layers`; got {type(data).__name__}."
        )
    if NOTES in table.attrs:
        if notes is not None:
            notes += [note for note in table.attrs[NOTES] if note not in notes]
        table = table.copy(deep=False)
        table.attrs = {}  # which pandas would copy for every column
    if table.empty:
        raise InputError("The table has no rows or no columns.")
    if len(table) > MOST_ROWS:
        raise InputError(f"The table has {len(table):,} rows; the limit is {MOST_ROWS:,}.")
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise InputError(f"More than one column is named {listed(repeated)}. Rename them.")
    return (
        table.set_axis(table.columns.to_flat_index(), axis=1)
        if table.columns.nlevels > 1
        else table
    )


def _from_polars(column: Any) -> Any:
    # Not `to_pandas`, which needs pyarrow.
    if type(column.dtype).__name__ == "Enum":
        return pd.Categorical(column.to_list(), column.dtype.categories.to_list(), ordered=True)
    return column.to_numpy()


def require_not_a_network(table: pd.DataFrame) -> None:
    """Refuse a symmetric or triangular matrix, perhaps after a column of names."""
    if len(table) < 2 or table.shape[1] - len(table) not in (0, 1):
        return
    square = table.iloc[:, -len(table) :].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    upper, lower = (np.nan_to_num(np.triu(half, 1)) for half in (square, square.T))
    mirrored = np.allclose(upper, lower, rtol=0, atol=1e-3 * np.abs(upper).max())
    if np.isfinite(square).mean() > 0.3 and (mirrored or upper.any() != lower.any()):
        raise _matrix_refusal()


def _matrix_refusal() -> InputError:
    return InputError(
        "This is a matrix of weights or correlations, not data with a row for each person, which "
        "resampling needs. `likelihood_ratio_test` compares correlation matrices, given every "
        "group's, each with its sample size: `Correlations(matrix, n=200)`."
    )


def find_columns(
    names: Iterable[Hashable], columns: Iterable[Hashable], option: str
) -> list[Hashable]:
    """The columns that `names` mean: as text, and ignoring case where that leaves no doubt."""
    if not (wanted := list(names)):
        return []
    by_text = {str(column): column for column in columns}
    by_name, by_folded = defaultdict(list), defaultdict(list)
    for text, column in by_text.items():
        by_folded[fold(text)].append(column)
        if isinstance(column, Feature):  # its layer may go unsaid
            by_name[str(column.name)].append(column)
            by_folded[fold(column.name)].append(column)
    found: list[Hashable] = []
    for given in wanted:
        name = str(given) if str(given) in by_text else spelled(given)
        name = name if name in by_text else name.removeprefix(f"{SHEET}/")
        matches = [by_text[name]] if name in by_text else by_name[name] or by_folded[fold(name)]
        if len(matches) > 1 and isinstance(matches[-1], Feature):
            raise InputError(
                f"In `{option}=`, {name!r} could be {listed(matches)}. Name its layer too."
            )
        if len(matches) != 1:
            offer = suggestion(name, [*by_text, *filter(by_name.get, by_name)])
            raise InputError(f"There is no column {name!r} for `{option}=`. {offer}")
        found += matches
    return found


def require_same_columns(tables: Mapping[Any, pd.DataFrame], required: Sequence[Hashable]) -> None:
    gaps = [
        f"{str(key)!r} lacks {listed(absent)}"
        for key, table in tables.items()
        if (absent := [name for name in required if name not in table.columns])
    ]
    if gaps:
        raise InputError(
            f"The tables' columns differ: {'; '.join(gaps)}. Make the headers match, or choose "
            "columns with `variables=` or `exclude=`."
        )


def _with_roles(table: pd.DataFrame, roles: Sequence[Hashable]) -> pd.DataFrame:
    levels = [name for name in table.index.names if name in roles and name not in table.columns]
    columns = {str(name): table.index.get_level_values(str(name)) for name in levels}
    return table.assign(**columns) if columns else table


def stack(
    data: Any,
    needed: Sequence[Hashable] | None,
    exclude: Sequence[Hashable],
    encoding: str | None,
    sheet: str | int | None,
    roles: Sequence[Hashable],
) -> Stacked:
    """One table without the `exclude`d columns. Several are aligned by column name.

    Each must have the columns with `roles` in the design, perhaps as its index.
    """
    parts = data if isinstance(data, Mapping) else {None: data}
    notes: list[str] = []
    tables = {
        key: _with_roles(as_table(part, encoding, sheet, notes), roles)
        for key, part in parts.items()
    }
    if not tables:
        raise InputError("`data` is an empty mapping.")
    everywhere = dict.fromkeys(name for table in tables.values() for name in table.columns)
    dropped = find_columns(exclude, everywhere, "exclude")
    if dropped:
        tables = {key: t.drop(columns=dropped, errors="ignore") for key, t in tables.items()}
    if not isinstance(data, Mapping):
        return Stacked(tables[None], None, notes=notes)

    kept = [name for name in everywhere if name not in dropped]
    required = kept if needed is None else find_columns(needed, kept, "variables")
    required = [*required, *(n for n in kept if fold(n) in map(fold, roles) and n not in required)]
    require_same_columns(tables, required)
    shared = [name for name in kept if all(name in table.columns for table in tables.values())]
    require_same_codes({key: table[required] for key, table in tables.items()})
    named = [
        table[shared].set_axis([f"{row} of {key}" for row in table.index])
        if table.index.name is None
        else table[shared]  # a named index may be an id, which has to stay comparable
        for key, table in tables.items()
    ]
    joined = pd.concat(named)
    keys = pd.Series(list(tables), dtype=object).repeat([len(table) for table in named])
    return Stacked(joined, keys.set_axis(joined.index), notes=notes)
