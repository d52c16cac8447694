"""Omics layers and their sample sheet, joined by sample id."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data import containers
from edgewise.data.axes import Axis, require_distinct_ids, row_axes, sheet_ids, upright
from edgewise.data.features import Feature, spelled
from edgewise.data.files.source import Source
from edgewise.data.read import read_source
from edgewise.data.selection import Selection, as_list
from edgewise.data.tables import Stacked, as_table, find_columns
from edgewise.data.text import fold
from edgewise.errors import InputError, as_path, counted, joined, listed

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


def as_layers(data: Any) -> Layers | None:
    if containers.is_container(data):
        return Layers(*containers.split(data))
    return data if isinstance(data, Layers) else None


def join_layers(given: Layers, selection: Selection, roles: list[Hashable]) -> Stacked:
    """The sheet's columns and then every layer's features, with a row for each sample."""
    known_way_round, sheet_source = containers.opened(given.layers, given.samples)
    if sheet_source is None:
        raise InputError(
            "Layers need a sample sheet, `samples=`, with a row for each sample: its id, which "
            "shows which way round each table is, and its group."
        )
    notes: list[str] = []
    tables = {
        name: table_of(
            known_way_round.get(name, source), selection.encoding, selection.sheet, notes
        )
        for name, source in given.layers.items()
    }
    seen = {
        key
        for t in tables.values()
        for axis in (*row_axes(t), Axis.of(t.columns))
        for key in axis.keys
    }
    sheet = table_of(sheet_source, selection.encoding, selection.sheet, notes)
    ids = sheet_ids(sheet, seen)
    layers = {}
    for name, table in tables.items():
        own = Axis.of(table.index)
        if name not in known_way_round:
            table, own, turned = upright(str(name), table, ids)
            notes += turned
        require_distinct_ids(own, f"layer {name!r}")
        _require_named_features(str(name), table.columns)
        features = pd.Index(
            [Feature(str(name), c.strip() if isinstance(c, str) else c) for c in table.columns],
            dtype=object,
        )
        layers[str(name)] = table.set_axis(features, axis=1), own

    columns = [*sheet.columns, *(f for table, _ in layers.values() for f in table.columns)]
    dropped = set(find_columns(as_list(selection.exclude), columns, "exclude"))
    wanted = set(columns)
    if (named := selection.named()) is not None:
        role_names = {fold(spelled(r)) for r in roles}
        in_roles = [c for c in columns if {fold(c), fold(getattr(c, "name", c))} & role_names]
        wanted = {*find_columns(named, columns, "variables"), *in_roles}
    sheet = sheet.set_axis(ids.labels.rename(None))
    parts, absent = [sheet[[c for c in sheet.columns if c not in dropped]]], {}
    for name, (table, own) in layers.items():
        if used := [f for f in table.columns if f in wanted and f not in dropped]:
            known = own.keys.isin(ids.keys)
            part = table.loc[known, used].set_axis(own.keys[known]).reindex(ids.keys)
            parts.append(part.set_axis(sheet.index))
            absent[name] = ~ids.keys.isin(own.keys)
            notes += _on_layer(name, own.labels[~known], used)
    source = "index" if ids.column is None else f"column {str(ids.column)!r}"
    return Stacked(
        pd.concat(parts, axis=1), None, absent, [*notes, f"Joined by the sample sheet's {source}."]
    )


def table_of(
    source: Any, encoding: str | None, sheet: str | int | None, notes: list[str]
) -> pd.DataFrame:
    if not isinstance(source, str | os.PathLike):
        return as_table(source, notes=notes)
    # Ids and names such as 1.10 or 007 must stay as they are written.
    table = read_source(Source(as_path(source), encoding, sheet, text_columns=1))
    return as_table(table.reset_index(drop=True), notes=notes)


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
            f"Left out {len(strangers):,} of layer {name!r} that the sample sheet lacks, whether "
            f"samples or annotation: {listed(strangers.astype(object).fillna('(no id)'), 4)}."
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
    return complete, f"Samples in every layer: {kept}.{''.join(lacks)}"
