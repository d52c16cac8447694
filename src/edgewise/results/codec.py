"""A result's values as JSON and plain arrays, and back.

Saved results must open in every later release: add tags here, but never change or remove one.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.features import Feature
from edgewise.results.network import Network
from edgewise.results.power import PowerResult
from edgewise.results.result import Result

# A file can name nothing but what these tables hold. Subclasses come before their bases.
_RECORDS: dict[str, Any] = {
    "PowerResult": PowerResult,
    "Result": Result,
    "Network": Network,
    "Feature": Feature,
}


def _moment_parts(moment: datetime) -> list[Any]:
    zone = getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)
    return [moment.isoformat(), zone]


def _timestamp(text: str, zone: str | None, unit: Any) -> pd.Timestamp:
    moment = pd.Timestamp(text).as_unit(unit)
    return moment.tz_convert(zone) if zone else moment


def _datetime(text: str, zone: str | None) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


#: By tag: the class, what takes a value apart, and what makes it from those parts.
_BY_PARTS: dict[str, tuple[type, Callable[[Any], Any], Callable[..., Any]]] = {
    "numpy": (
        np.generic,
        lambda value: [np.asarray(value).dtype.str, np.asarray(value).tobytes().hex()],
        lambda dtype, digits: np.frombuffer(bytes.fromhex(digits), dtype)[0],
    ),
    "float": (float, lambda value: [str(value)], float),
    "tuple": (tuple, list, lambda *items: items),
    "dict": (Mapping, lambda value: map(list, value.items()), lambda *pairs: dict(pairs)),
    "set": (set, list, lambda *items: set(items)),
    "frozenset": (frozenset, list, lambda *items: frozenset(items)),
    "range": (range, lambda value: [value.start, value.stop, value.step], range),
    "bytes": (bytes, lambda value: [value.hex()], bytes.fromhex),
    "decimal": (Decimal, lambda value: [str(value)], Decimal),
    "fraction": (Fraction, lambda value: value.as_integer_ratio(), Fraction),
    "uuid": (UUID, lambda value: [str(value)], UUID),
    "NA": (type(pd.NA), lambda _: [], lambda: pd.NA),
    "NaT": (type(pd.NaT), lambda _: [], lambda: pd.NaT),
    "timestamp": (pd.Timestamp, lambda value: [*_moment_parts(value), value.unit], _timestamp),
    "datetime": (datetime, _moment_parts, _datetime),
    "date": (date, lambda value: [value.isoformat()], date.fromisoformat),
    "time": (time, lambda value: [value.isoformat()], time.fromisoformat),
    "duration": (pd.Timedelta, lambda value: [value.to_timedelta64()], pd.Timedelta),
    "timedelta": (timedelta, lambda v: [v.days, v.seconds, v.microseconds], timedelta),
    "interval": (pd.Interval, lambda value: [value.left, value.right, value.closed], pd.Interval),
    "period": (pd.Period, lambda value: [str(value), value.freqstr], pd.Period),
    "categorical": (
        pd.Categorical,
        lambda value: [value.codes, value.categories, value.ordered],
        pd.Categorical.from_codes,
    ),
    "range_index": (
        pd.RangeIndex,
        lambda index: [index.start, index.stop, index.step, index.name],
        lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    ),
    "multi_index": (
        pd.MultiIndex,
        lambda index: [list(index.levels), list(index.codes), list(index.names)],
        lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    ),
    "index": (
        pd.Index,
        lambda index: [_cells(index), index.name],
        lambda cells, name: pd.Index(cells, cells.dtype, name=name, tupleize_cols=False),
    ),
    "series": (
        pd.Series,
        lambda series: [_cells(series), series.index, series.name],
        lambda cells, index, name: pd.Series(cells, index, cells.dtype, name),
    ),
    "extension": (
        pd.api.extensions.ExtensionArray,
        lambda cells: [np.asarray(cells.astype(object)), str(cells.dtype)],
        lambda cells, dtype: _extension(cells, dtype),
    ),
    "table": (pd.DataFrame, lambda table: _table_parts(table), lambda *parts: _table(*parts)),
}


class UnknownContent(Exception):
    """The file holds something that a later release added."""


def _cells(column: "pd.Index[Any] | pd.Series[Any]") -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _extension(cells: NDArray[Any], dtype: str) -> Any:
    # Before pandas 3 there is no "str", and text is held in objects.
    return _cells(pd.Series(cells, dtype=None if dtype == "str" and len(cells) else dtype))


def _table_parts(table: pd.DataFrame) -> list[Any]:
    kinds = set(table.dtypes)
    # A network's thousands of columns make one array.
    is_matrix = len(kinds) == 1 and kinds <= {np.dtype("f4"), np.dtype("f8")}
    cells = table.to_numpy() if is_matrix else [_cells(column) for _, column in table.items()]
    return [cells, table.index, table.columns, table.attrs]


def _table(cells: Any, index: Any, columns: Any, attrs: dict[Any, Any]) -> pd.DataFrame:
    if isinstance(cells, list):
        cells = {j: pd.Series(c, dtype=c.dtype, copy=False) for j, c in enumerate(cells)}
    table = pd.DataFrame(cells, pd.RangeIndex(len(index)), copy=False)
    table.index, table.columns, table.attrs = index, columns, attrs
    return table


class Encoder:
    """Gives a value's JSON form, and collects the `arrays` that it names."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}

    def value(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, np.ndarray):
            return self._objects(value) if value.dtype.hasobject else self._array(value)
        for tag, record in _RECORDS.items():
            if isinstance(value, record):
                return {tag: {f.name: self.value(getattr(value, f.name)) for f in fields(record)}}
        for tag, (base, parts, _) in _BY_PARTS.items():
            if isinstance(value, base):
                return {tag: self.value(list(parts(value)))}
        return str(value)  # a label of the user's own class is kept as it prints

    def _array(self, array: NDArray[Any]) -> dict[str, str]:
        name = f"arrays/{len(self.arrays)}.npy"
        self.arrays[name] = array
        return {"array": name}

    def _objects(self, array: NDArray[Any]) -> dict[str, Any]:
        """Each object once. They are told apart by identity, since 1, 1.0 and True are equal."""
        cells = array.ravel()
        codes, distinct = pd.factorize(np.fromiter(map(id, cells), np.uintp, cells.size))
        objects = np.empty(len(distinct), object)
        objects[codes] = cells
        small = codes.astype(np.min_scalar_type(len(objects))).reshape(array.shape)
        return {"objects": [self.value(list(objects)), self._array(small)]}


class Decoder:
    def __init__(self, array: Callable[[str], NDArray[Any]]) -> None:
        self.array = array

    def value(self, stored: Any) -> Any:
        if isinstance(stored, list):
            return [self.value(item) for item in stored]
        if not isinstance(stored, dict):
            return stored
        ((tag, content),) = stored.items()
        if tag == "array":
            return self.array(content)
        if tag == "objects":
            objects, codes = self.value(content)
            return np.fromiter(objects, object, len(objects))[codes]
        if tag in _RECORDS:
            return self._record(_RECORDS[tag], content)
        if tag not in _BY_PARTS:
            raise UnknownContent(f"a value of type {tag!r}")
        return _BY_PARTS[tag][2](*self.value(content))

    def _record(self, record: Any, content: dict[str, Any]) -> Any:
        """A field that the file lacks takes its default."""
        if unknown := set(content) - {field.name for field in fields(record)}:
            raise UnknownContent(f"the field {min(unknown)!r}")
        return record(**{name: self.value(stored) for name, stored in content.items()})
