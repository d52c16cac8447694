"""From Python objects, as the libraries hand over some columns, to typed arrays."""

import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.text import GAP_MARKS

_EXACT = 1e15  # up to which a float holds every whole number


def whole(cell: Any) -> Any:
    """Excel has only floats, but an id is 7 and not 7.0."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT
    return int(cell) if is_whole else cell


def typed(cells: NDArray[Any]) -> NDArray[Any]:
    """A column in the type that its cells share."""
    gaps = pd.isna(cells)
    kinds = set(map(type, cells[~gaps]))
    if str in kinds and kinds & {int, float}:  # gaps typed as NA, which would slow the reading
        marks = [cell for cell in pd.unique(cells) if isinstance(cell, str)]
        if all(mark.strip().casefold() in GAP_MARKS for mark in marks):
            return typed(np.where(pd.Index(cells).isin(marks), np.nan, cells))
    if kinds <= {int, float}:
        values = cells.astype(float)
        integral = (np.abs(values) < _EXACT).all() and (values % 1 == 0).all()
        return values.astype(np.int64) if integral else values
    if kinds <= {datetime.date, datetime.datetime}:
        # Not nanoseconds, which cannot hold SPSS's day zero in 1582.
        return np.array([None if gap else c for c, gap in zip(cells, gaps, strict=True)], "M8[us]")
    if kinds == {bool} and not gaps.any():
        return cells.astype(bool)
    return np.array(list(map(whole, cells)), object)
