"""Cells as people type them: gaps, numbers and labels."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.errors import listed

Column: TypeAlias = "pd.Series[Any]"

_GAP_MARKS = {"", "na", "n/a", "nan", "<na>", "null", ".", "-", "–", "—", "#n/a", "#null!"}  # noqa: RUF001
_NUMBER = re.compile(r"([+-]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?|inf(?:inity)?)) ?%?")
_LABELLED = re.compile(r"(-?\d\d?)(?: ?[=:(] ?| - |[.)] )[^\W\d]\D*")  # "1 - never"


class Levels(NamedTuple):
    """A column's distinct values, after merging those that `fold` makes alike."""

    codes: NDArray[np.intp]  # each row's level, or -1 for a gap
    keys: list[str]  # each level, folded
    spellings: list[list[Any]]  # each level as it was written, most common first


def fold(value: object) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)  # one gap turns a column of 1 and 2 into 1.0 and 2.0
    text = unicodedata.normalize("NFKC", str(value)).replace("\N{MINUS SIGN}", "-")
    text = " ".join(text.casefold().split())
    return text[:-1] if text[-1:] == "." and text[-2:-1].isalpha() else text  # "male." is "male"


def id_key(value: object) -> str:
    """One file may have 007 or 7.0 where another has 7."""
    key = fold(value)
    whole = re.fullmatch(r"0*(\d+)(\.0)?", key)
    return whole[1].zfill(20) if whole else key


def levels_of(column: Column, gaps: Sequence[object] = (), keep: Sequence[object] = ()) -> Levels:
    """`gaps` are further marks of a missing value; those in `keep` are never taken as one."""
    try:
        codes, written = pd.factorize(column)
    except TypeError:  # cells that hold lists
        codes, written = pd.factorize(column.map(str))
    marks = (_GAP_MARKS | set(map(fold, gaps))) - set(map(fold, keep))
    values = written.tolist()
    merged: dict[str, list[int]] = {}
    for code in np.argsort(-np.bincount(codes + 1, minlength=1)[1:], kind="stable"):
        if (key := fold(values[code])) not in marks:
            merged.setdefault(key, []).append(code)
    level_of_code = np.full(len(values) + 1, -1)
    for level, members in enumerate(merged.values()):
        level_of_code[members] = level
    spellings = [[values[code] for code in members] for members in merged.values()]
    return Levels(level_of_code[codes], list(merged), spellings)


def taken_as_gaps(cells: Column) -> str:
    """For a note: what these cells held, in brackets, unless they were empty."""
    marks = [mark for mark in cells.dropna().unique() if str(mark).strip()]
    return f" (taking {listed(marks)} as a gap)" if marks else ""


def number(key: str) -> float:
    """The value of a folded cell with a decimal point or comma; NaN if it is no number."""
    match = _NUMBER.fullmatch(key) or _LABELLED.fullmatch(key)
    return float(match[1].replace(",", ".")) if match else np.nan
