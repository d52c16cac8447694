"""R's saved objects and workspaces."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from edgewise.data.files.grid import require_distinct_names
from edgewise.data.files.source import Source
from edgewise.data.labels import Codebook, with_codebooks
from edgewise.errors import InputError, listed

Attributes = Mapping[str, Any]


class _Frame(NamedTuple):
    columns: Any
    attributes: Attributes


class _Labelled(NamedTuple):
    """A column that the haven package brought from SPSS or Stata."""

    values: Any
    codebook: Codebook


def read_r(source: Source) -> pd.DataFrame:
    # The warnings are of classes such as tibble, which fall back on the data frame that they are.
    with source.read_as("an R file"), warnings.catch_warnings(action="ignore"):
        found = _tables(_objects(source), "")
        if not found:
            raise InputError(f"{source} holds no data frame or matrix. Save one with `saveRDS`.")
        name = next(iter(found))
        if len(found) > 1 or (name and source.sheet is not None):
            name = source.chosen(list(found), "data frame")
        if others := [other for other in found if other != name]:
            source.note(f"read {name!r}, not {listed(others)}")
        table = found[name]
        return _data_frame(table, source) if isinstance(table, _Frame) else _matrix(table)


def _objects(source: Source) -> dict[str, Any]:
    """By name. A workspace also holds functions and fitted models, which rdata may fail on."""
    from rdata.conversion import convert
    from rdata.parser import RObjectType, parse_file

    classes: Any = {
        "data.frame": _Frame,
        "factor": _factor,
        "haven_labelled": _labelled,
        "Date": lambda days, _: pd.to_datetime(_plain(days), unit="D", errors="coerce"),
        "POSIXct": lambda seconds, _: pd.to_datetime(_plain(seconds), unit="s", errors="coerce"),
    }
    parsed = parse_file(source.path)
    encoding = source.encoding or parsed.extra.encoding or "utf-8"
    converted = partial(convert, constructor_dict=classes, default_encoding=encoding)
    link = parsed.object
    if link.info.type != RObjectType.LIST:
        return {"": converted(link)}
    objects = {}
    while link.info.type == RObjectType.LIST and link.tag is not None:
        name, (saved, link) = str(converted(link.tag)), link.value
        try:
            objects[name] = converted(saved)
        except Exception:
            source.note(f"could not read the object {name!r}")
    return objects


def _tables(objects: Mapping[Any, Any], within: str) -> dict[str, Any]:
    """The data frames and matrices; failing any, those in lists, named as R would reach them."""
    named = {f"{within}${key}" if within else str(key): part for key, part in objects.items()}
    found = {
        name: part
        for name, part in named.items()
        if isinstance(part, _Frame) or getattr(part, "ndim", 0) == 2
    }
    for name, part in ({} if found else named).items():
        if isinstance(part, dict | list):
            found |= _tables(part if isinstance(part, dict) else dict(enumerate(part, 1)), name)
    return found


def _plain(vector: Any) -> Any:
    """With NaN for R's NA."""
    if np.ma.is_masked(vector):
        return vector.astype(float).filled(np.nan)
    values = np.asarray(vector)
    # R's own NA is a signalling NaN, at which NumPy would warn.
    return np.where(np.isnan(values), np.nan, values) if values.dtype.kind == "f" else values


def _factor(codes: Any, attributes: Attributes) -> pd.Categorical:
    levels = np.asarray(attributes["levels"], object)
    values = np.array([None, *levels], object)[np.nan_to_num(_plain(codes)).astype(int)]
    return pd.Categorical(values, pd.Index(levels).dropna(), "ordered" in attributes["class"])


def _labelled(values: Any, attributes: Attributes) -> _Labelled:
    missing = [(code, code) for code in _plain(attributes.get("na_values", [])).tolist()]
    if "na_range" in attributes:
        missing.append(tuple(attributes["na_range"]))
    codes, labels = attributes.get("labels"), {}
    if codes is not None and hasattr(codes, "dims"):  # rdata drops the names of text
        labels = dict(zip(codes.values.tolist(), codes[codes.dims[0]].values.tolist(), strict=True))
    return _Labelled(_plain(values), Codebook(labels, missing))


def _data_frame(frame: _Frame, source: Source) -> pd.DataFrame:
    require_distinct_names(map(str, frame.attributes.get("names", [])), source)
    columns: dict[str, Any] = {}
    books = {}
    for name, column in dict(frame.columns).items():
        if isinstance(column, _Labelled):
            column, books[str(name)] = column
        if isinstance(column, _Frame):
            raise InputError(f"Column {str(name)!r} of {source} is itself a data frame. Unpack it.")
        if getattr(column, "ndim", 1) == 2:  # as `scale` leaves it
            parts = _matrix(column).items()
            wide = column.shape[1] > 1
            columns |= {f"{name}.{k}" if wide else str(name): p.to_numpy() for k, p in parts}
        elif isinstance(column, list):
            columns[str(name)] = np.array(list(map(str, column)), object)
        else:
            columns[str(name)] = column if hasattr(column, "isna") else _plain(column)
    table = pd.DataFrame(columns)
    if (row_names := np.asarray(frame.attributes["row.names"])).dtype.kind in "UO":
        table.index = pd.Index(row_names.tolist())
    return with_codebooks(table, books, source.note)


def _matrix(matrix: Any) -> pd.DataFrame:
    """rdata gives one with names as an xarray."""
    rows, columns = (
        (matrix.indexes.get(d) for d in matrix.dims) if hasattr(matrix, "dims") else (None, None)
    )
    names = [f"V{j + 1}" for j in range(matrix.shape[1])] if columns is None else columns.tolist()
    return pd.DataFrame(_plain(matrix), None if rows is None else rows.tolist(), names)
