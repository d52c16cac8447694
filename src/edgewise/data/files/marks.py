"""Whether a file's commas and points mark decimals or thousands."""

import re
from collections.abc import Iterable

import pandas as pd

from edgewise.data.files.grid import Rows
from edgewise.data.files.source import Source
from edgewise.errors import listed


def shows_decimals(rows: Rows, mark: str) -> bool:
    """Whether some number has this mark where it cannot stand for thousands."""
    whole = r"(\d+|\d{1,3}([,. ]\d{3})+)"
    decimal = re.compile(rf"^-?(0[{mark}]\d+|{whole}[{mark}](\d\d?|\d{{4,}})) *$", re.MULTILINE)
    return any(mark in (cells := "\n".join(row)) and decimal.search(cells) for row in rows)


def without_thousands(table: pd.DataFrame, rows: Rows, source: Source) -> pd.DataFrame:
    """A column of nothing but 1,250 and the like, in a file whose decimals have the other mark."""
    marks = [mark for mark in ",." if not shows_decimals(rows, mark)]
    if len(marks) != 1:
        return table
    grouped, changed = re.compile(rf"-?[1-9]\d{{0,2}}[{marks[0]}]\d{{3}}"), {}
    for name, column in (
        table.iloc[:, source.text_columns :].select_dtypes(exclude="number").items()
    ):
        cells = column.dropna()
        if len(cells) and all(isinstance(cell, str) and grouped.fullmatch(cell) for cell in cells):
            changed[str(name)] = pd.to_numeric(column.str.replace(marks[0], ""))
    if changed:
        source.note(f"took {marks[0]!r} to mark thousands in {listed(changed)}")
    return table.assign(**changed) if changed else table


def has_points_of_thousands(cells: Iterable[str]) -> bool:
    marked = [cell for cell in cells if "." in cell]
    return bool(marked) and all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell) for cell in marked)
