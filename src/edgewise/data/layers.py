"""Omics layers and their sample sheet, joined by sample id."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data import containers
from edgewise.data.features import Feature
from edgewise.data.selection import Selection, as_list
from edgewise.data.tables import Stacked, as_table, find_columns
from edgewise.data.text import id_key
from edgewise.errors import InputError, counted, joined, listed

_MONTH = "(jan|feb|mar|mär|mrz|mrt|apr|may|jun|jul|aug|sep|oct|okt|nov|dec|dez)[a-z]?"
_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}([-. ]+\d+)?|{_MONTH}[-. ]\d\d|\d{{4}}-\d\d-\d\d.*"
    r"|\d\d?[/.]\d\d?[/.](\d\d){1,2}",
    re.IGNORECASE,
)
_DAY_NUMBER = re.compile(r"(3[6-9]|4\d)\d{3}")  # how Excel stores the dates of 1998 to 2036


@dataclass(frozen=True, eq=False)
class Layers:
    """Tables of features that were measured on the same samples, and a sheet that describes those.

    `layers` maps each layer's name to a DataFrame, an AnnData or a file, with the samples in its
    rows or its columns. `samples` has a row for each sample, with its id, group and covariates.
    Without it, an AnnData's `obs` serves.
    """

    layers: Mapping[str, Any]
    samples: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.layers, Mapping) or not self.layers:
            raise InputError(
                "`Layers` takes a mapping from each layer's name to its table, as in "
                "`Layers({'mrna': 'mrna.csv'}, samples='samples.csv')`."
            )


class _Axis(NamedTuple):
    """Labels that may be sample ids."""

    labels: "pd.Index[Any]"
    keys: "pd.Index[str]"  # empty for a gap
    column: Hashable | None = None  # where they stand, unless that is the index or the header

    @classmethod
    def of(cls, labels: Any, column: Hashable | None = None) -> "_Axis":
        labels = pd.Index(labels, tupleize_cols=False)
        keys = ["" if gap else id_key(x) for x, gap in zip(labels, labels.isna(), strict=True)]
        return cls(labels, pd.Index(keys, dtype=object), column)

    def matches(self, known: Iterable[str]) -> int:
        return len((set(self.keys) - {""}).intersection(known))


def as_layers(data: Any) -> Layers | None:
    if containers.is_container(data):
        return Layers(*containers.split(data))
    return data if isinstance(data, Layers) else None


def join_layers(given: Layers, selection: Selection) -> Stacked:
    """The sheet's columns and then every layer's features, with a row for each sample."""
    sources, sheet_source = containers.opened(given.layers, given.samples)
    if sheet_source is None:
        raise InputError(
            "Layers need a sample sheet, `samples=`, with a row for each sample: its id, which "
            "shows which way round each table is, and its group."
        )
    tables = {str(name): _table(source, selection) for name, source in sources.items()}
    axes = {name: (_row_axes(t, 1), _Axis.of(t.columns)) for name, t in tables.items()}
    seen = {key for rows, header in axes.values() for a in (*rows, header) for key in a.keys}
    sheet, ids = _sheet(_table(sheet_source, selection), seen)

    layers = {name: _by_sample(name, tables[name], *axes[name], ids) for name in tables}
    columns = [*sheet.columns, *(f for table, _ in layers.values() for f in table.columns)]
    dropped = set(find_columns(as_list(selection.exclude), columns, "exclude"))
    named = selection.named()
    wanted = set(columns if named is None else find_columns(named, columns, "variables")) - dropped
    parts, absent, notes = [sheet[[c for c in sheet.columns if c not in dropped]]], {}, []
    for name, (table, own) in layers.items():
        if features := [feature for feature in table.columns if feature in wanted]:
            known = own.keys.isin(ids.keys)
            part = table.loc[known, features].set_axis(own.keys[known]).reindex(ids.keys)
            parts.append(part.set_axis(sheet.index))
            absent[name] = ~ids.keys.isin(own.keys)
            notes += _on_layer(name, own.labels[~known], features)
    return Stacked(pd.concat(parts, axis=1), None, absent, notes)


def _table(source: Any, selection: Selection) -> pd.DataFrame:
    table = as_table(source, selection.encoding)
    return table.reset_index(drop=True) if isinstance(source, str | os.PathLike) else table


def _row_axes(table: pd.DataFrame, columns: int) -> list[_Axis]:
    """The likeliest first. Row numbers are no ids, as they would join by position."""
    index = table.index.to_flat_index()
    firsts = [_Axis.of(column, name) for name, column in table.iloc[:, :columns].items()]
    if index.name is not None or index.dtype.kind not in "iu":
        return [_Axis.of(index), *firsts]
    return firsts if isinstance(index, pd.RangeIndex) else [*firsts, _Axis.of(index)]


def _sheet(table: pd.DataFrame, seen: set[str]) -> tuple[pd.DataFrame, _Axis]:
    """Indexed by the ids that the layers share, which may stand in any column."""
    ids = max(_row_axes(table, table.shape[1]), key=lambda axis: axis.matches(seen))
    if not ids.matches(seen):
        raise InputError(
            f"No id in the sample sheet, which starts with {listed(ids.labels[:3])}, occurs in a "
            "layer's first column, index or header. Samples are joined by id, never by position."
        )
    if (ids.keys == "").any():
        raise InputError(
            f"The sample sheet has {counted(np.sum(ids.keys == ''), 'row')} without an id. Fill "
            "in or remove each."
        )
    _require_distinct_ids(ids, "the sample sheet")
    return table.set_axis(ids.labels.rename(None)), ids


def _require_distinct_ids(axis: _Axis, where: str) -> None:
    repeated = axis.labels[axis.keys.duplicated() & (axis.keys != "")]
    if len(repeated):
        raise InputError(
            f"More than one sample in {where} has the id {listed(repeated.unique())}. Keep one "
            "of each, average the replicates, or give each sample an id of its own."
        )


def _by_sample(
    name: str, table: pd.DataFrame, rows: list[_Axis], header: _Axis, ids: _Axis
) -> tuple[pd.DataFrame, _Axis]:
    """The layer with a row for each sample and a `Feature` for each column; and its ids."""
    known = set(ids.keys)
    down = max(rows, key=lambda axis: axis.matches(known))
    found = down.matches(known), header.matches(known)
    # Counts may hit a few numeric ids by chance; true ids make up most of their axis or the sheet.
    shares = [
        count / min(len(axis.keys), len(known))
        for count, axis in zip(found, (down, header), strict=True)
    ]
    if not any(found):
        raise InputError(
            f"Layer {name!r} has none of the sample sheet's ids ({listed(ids.labels[:3])}): its "
            f"rows start with {listed(rows[0].labels[:3])}, and its columns with "
            f"{listed(header.labels[:3])}. Spell the ids alike, in the first column or the header."
        )
    if min(shares) > 0.5 * max(shares):
        raise InputError(
            f"Both the rows and the columns of layer {name!r} carry sample ids, so it is not "
            "clear which are the samples. Give the features names unlike the ids."
        )
    if shares[0] > shares[1]:
        own, table = down, table if down.column is None else table.drop(columns=[down.column])
    else:
        names = rows[0]
        if names.column is not None and id_key(names.column) in known:  # no column of names
            names = _Axis.of(table.index)
        table = table if names.column is None else table.drop(columns=[names.column])
        # Columns of annotation would turn every number into an object.
        numeric = np.array([dtype.kind in "biuf" for dtype in table.dtypes])
        table = table.loc[:, numeric | _Axis.of(table.columns).keys.isin(known)]
        own, table = _Axis.of(table.columns), table.T.set_axis(names.labels, axis=1)
    _require_distinct_ids(own, f"layer {name!r}")
    _require_named_features(name, table.columns)
    features = pd.Index([Feature(name, column) for column in table.columns], dtype=object)
    return table.set_axis(features, axis=1), own


def _require_named_features(layer: str, names: "pd.Index[Any]") -> None:
    if blank := np.count_nonzero(names.isna()):
        raise InputError(
            f"Layer {layer!r} has {counted(blank, 'feature')} without a name. Name or remove each."
        )
    repeated = names[names.astype(str).str.strip().duplicated()].unique()
    if len(repeated):
        cause = " A spreadsheet has probably turned gene names into dates." * bool(_dates(repeated))
        raise InputError(
            f"More than one feature of layer {layer!r} is named {listed(repeated)}.{cause} Give "
            "each a name of its own, or keep one."
        )


def _dates(names: Iterable[Hashable]) -> list[str]:
    texts = [str(name).strip() for name in names]
    numbered = sum(text.isdigit() for text in texts) > len(texts) / 2  # such as Entrez ids
    return [t for t in texts if _DATE.fullmatch(t) or (not numbered and _DAY_NUMBER.fullmatch(t))]


def _on_layer(name: str, strangers: "pd.Index[Any]", features: list[Any]) -> list[str]:
    notes = []
    if len(strangers):
        notes.append(
            f"Left out {counted(len(strangers), 'sample')} of layer {name!r} that the sample "
            f"sheet lacks: {listed(strangers, 4)}."
        )
    if dates := _dates(feature.name for feature in features):
        notes.append(
            f"In layer {name!r}, the names {listed(dates)} look like dates, which a spreadsheet "
            "makes of genes such as MARCH1 and SEPT2. They are kept as they are; check the source."
        )
    return notes


def on_absent(
    absent: Mapping[str, NDArray[np.bool_]], labels: NDArray[np.intp], phrases: list[str]
) -> tuple[NDArray[np.bool_], str]:
    """Which samples are in every layer, and a note on who is lost for each layer and group."""
    complete = ~np.any([labels < 0, *absent.values()], axis=0)

    def by_group(flags: NDArray[np.bool_]) -> list[str]:
        counts = np.bincount(labels[flags & (labels >= 0)], minlength=len(phrases))
        return [f"{n:,} in {phrase}" for n, phrase in zip(counts, phrases, strict=True) if n]

    lacks = [
        f" Layer {name!r} lacks {joined(lost, len(phrases))}."
        for name, flags in absent.items()
        if (lost := by_group(flags))
    ]
    kept = joined(by_group(complete), len(phrases)) or "none"
    return complete, f"Joined by sample id. Samples in every layer: {kept}.{''.join(lacks)}"
