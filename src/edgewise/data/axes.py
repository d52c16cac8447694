"""Where a table keeps its sample ids, and so which way round a layer is."""

import re
from collections.abc import Collection, Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from edgewise.data.roles import is_named_as_id
from edgewise.data.text import id_key
from edgewise.errors import InputError, counted, listed

_LEADING, _ANNOTATIONS = 6, 50  # columns of a layer in which to look for ids, and for names
_FEATURE_HEADER = re.compile(r"gene|symbol|name|feature|probe|protein|metabolite", re.IGNORECASE)


class Axis(NamedTuple):
    """Labels that may be sample ids."""

    labels: "pd.Index[Any]"
    keys: "pd.Index[str]"  # empty for a gap
    column: Hashable | None = None  # where they stand, unless that is the index or the header

    @classmethod
    def of(cls, labels: Any, column: Hashable | None = None) -> "Axis":
        labels = pd.Index(labels, tupleize_cols=False)
        keys = ["" if gap else id_key(x) for x, gap in zip(labels, labels.isna(), strict=True)]
        return cls(labels, pd.Index(keys, dtype=object), column)

    def matches(self, known: Iterable[str]) -> int:
        return len((set(self.keys) - {""}).intersection(known))

    @property
    def is_text(self) -> bool:
        return not all(re.fullmatch(r"[-+\d.,e]*", key) for key in self.keys)

    @property
    def is_named_as_id(self) -> bool:
        return self.labels.name is not None and is_named_as_id(self.labels.name, len(self.keys))

    @property
    def is_counter(self) -> bool:
        """Row numbers as R and pandas write them: whole, and without a name."""
        unnamed = self.labels.name is None or str(self.labels.name).startswith("Unnamed: ")
        return unnamed and all(key.isdecimal() for key in self.keys)


def row_axes(table: pd.DataFrame, columns: int = _LEADING) -> list[Axis]:
    """The index and the leading columns. Row numbers would join by position, so they count only
    in a table that has nothing else like an id."""
    index, leading = table.index.to_flat_index(), table.iloc[:, :columns].items()
    found = [Axis.of(column, name) for name, column in leading]
    if index.name is not None or not isinstance(index, pd.RangeIndex):
        found.insert(0, Axis.of(index))
    has_ids = any(a.is_named_as_id or (a.is_text and a.keys.is_unique) for a in found)
    return [axis for axis in found if not (has_ids and axis.is_counter)]


def best_match(axes: list[Axis], known: Collection[str], where: str) -> Axis:
    """Numbers such as a run order may match numeric ids by chance; a name tells them apart."""
    most = max(axis.matches(known) for axis in axes)
    close = [axis for axis in axes if axis.matches(known) >= most / 2]
    close = [axis for axis in close if axis.is_named_as_id and axis.keys.is_unique] or close
    best = max(close, key=lambda axis: axis.matches(known))
    rivals = [
        a for a in close if a.matches(known) == best.matches(known) and not a.keys.equals(best.keys)
    ]
    if most and rivals:
        names = listed(axis.labels.name or "the index" for axis in (best, *rivals))
        raise InputError(
            f"In {where}, {names} all hold the samples' ids. Name the right one 'sample_id', and "
            "rename the rest."
        )
    return best


def require_distinct_ids(axis: Axis, where: str) -> None:
    repeated = axis.labels[axis.keys.duplicated() & (axis.keys != "")]
    if len(repeated):
        raise InputError(
            f"More than one sample in {where} has the id {listed(repeated.unique())}. Keep one "
            "of each, average the replicates, or give each sample an id of its own."
        )


def sheet_ids(table: pd.DataFrame, seen: set[str]) -> Axis:
    """The ids that the layers share, which may stand in any column."""
    ids = best_match(row_axes(table, table.shape[1]), seen, "the sample sheet")
    if not ids.matches(seen):
        raise InputError(
            f"No id in the sample sheet, which starts with {listed(ids.labels[:3])}, occurs in a "
            "layer's first columns, named index or header. Samples are joined by id, never by "
            "position."
        )
    if (ids.keys == "").any():
        raise InputError(
            f"The sample sheet has {counted(np.sum(ids.keys == ''), 'row')} without an id. Fill "
            "in or remove each."
        )
    require_distinct_ids(ids, "the sample sheet")
    return ids


def upright(name: str, table: pd.DataFrame, ids: Axis) -> tuple[pd.DataFrame, Axis, list[str]]:
    """A layer with a row for each sample and its features as columns; its ids; and notes."""
    known, header = set(ids.keys), Axis.of(table.columns)
    rows = [a for a in row_axes(table) if a.column is None or id_key(a.column) not in known]
    rows = rows or [Axis.of(pd.Index([""] * len(table)))]
    down = best_match(rows, known, f"layer {name!r}")
    # Counts may hit a few numeric ids by chance; true ids make up most of their axis or the sheet.
    shares = [axis.matches(known) / min(len(axis.keys), len(known)) for axis in (down, header)]
    if not any(shares):
        raise InputError(
            f"Layer {name!r} has none of the sample sheet's ids ({listed(ids.labels[:3])}): its "
            f"rows start with {listed(rows[0].labels[:3])}, and its columns with "
            f"{listed(header.labels[:3])}. Spell the ids alike, in the first column, a named index "
            "or the header."
        )
    if min(shares) > 0.5 * max(shares):
        raise InputError(
            f"Both the rows and the columns of layer {name!r} carry sample ids, so it is not "
            "clear which are the samples. Give the features names unlike the ids."
        )
    if shares[0] > shares[1]:
        first = Axis.of(table.iloc[:, 0], table.columns[0])
        spent = [down.column, first.column if first.is_counter else None]
        return table.loc[:, [column not in spent for column in table.columns]], down, []
    # Text first, as samples that the sheet lacks are among these columns too
    others = sorted(
        table.columns[~header.keys.isin(known)], key=lambda c: table[c].dtype.kind in "biuf"
    )
    annotation = table[others]
    labels = max(
        row_axes(annotation, _ANNOTATIONS), key=_fit_to_name_features, default=Axis.of(table.index)
    )
    table = table.loc[:, [column != labels.column for column in table.columns]]
    own = Axis.of(table.columns)
    # Columns of text would turn every number into an object.
    kept = own.keys.isin(known) | np.array([dtype.kind in "biuf" for dtype in table.dtypes])
    source = "its index" if labels.column is None else f"column {str(labels.column)!r}"
    notes = [f"Layer {name!r} has its features in rows, named by {source}."]
    return table.loc[:, kept].T.set_axis(labels.labels, axis=1), Axis.of(own.labels[kept]), notes


def _fit_to_name_features(axis: Axis) -> tuple[bool, ...]:
    titled = axis.column is None or bool(_FEATURE_HEADER.search(str(axis.column)))
    return titled and axis.is_text, axis.is_text and axis.keys.is_unique, titled
