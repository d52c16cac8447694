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

GAP_MARKS = {"", "na", "n/a", "nan", "<na>", "null", ".", "-", "–", "—", "#n/a", "#null!"}  # noqa: RUF001
_NUMBER = re.compile(r"([+-]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?|inf(?:inity)?)) ?%?")
_LABELLED = re.compile(r"(-?\d\d?)(?: ?[=:(] ?| - |[.)] )[^\W\d]\D*")  # "1 - never"
# Thousands beyond doubt: marked by a space or apostrophe, twice, or before another mark.
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?:([ '\u2019])\d{3}(?:\1\d{3})*(?:[.,]\d+)?"
    r"|(,)\d{3}(?:(?:,\d{3})+|(?:,\d{3})*\.\d+)|(\.)\d{3}(?:(?:\.\d{3})+|(?:\.\d{3})*,\d+))"
)


class Label(str):
    """A value label that knows its code, so that the two stay together through any reshaping."""

    code: Any
    is_score: bool  # the code is a number, and its order means something

    def __new__(cls, text: str, code: Any = None, is_score: bool = False) -> "Label":
        label = super().__new__(cls, text)
        label.code, label.is_score = code, is_score
        return label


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
    asked, kept = set(map(fold, gaps)), set(map(fold, keep))
    values = written.tolist()
    merged: dict[str, list[int]] = {}
    for code in np.argsort(-np.bincount(codes + 1, minlength=1)[1:], kind="stable"):
        value, key = values[code], fold(values[code])
        if isinstance(value, Label):  # "-" may label a scale's middle
            is_gap = key in asked or fold(value.code) in asked or not key
        else:
            is_gap = key in asked or key in GAP_MARKS
        if not is_gap or key in kept:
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


def value_of(cell: object) -> float:
    """A cell's number, or its label's code; NaN if it has neither."""
    return number(fold(cell.code if isinstance(cell, Label) else cell))


def numbers_of(keys: list[str]) -> NDArray[np.float64]:
    """A column's folded cells as numbers. One like 1,234.5 shows what the marks in all mean."""
    marks = {match[1] or match[2] or match[3] for key in keys if (match := _GROUPED.fullmatch(key))}
    if len(marks) == 1:
        mark = marks.pop()
        grouped = re.compile(rf"[+-]?\d{{1,3}}({re.escape(mark)}\d{{3}})+([.,]\d+)?")
        keys = [key.replace(mark, "") if grouped.fullmatch(key) else key for key in keys]
    return np.array([number(key) for key in keys])


def number(key: str) -> float:
    """The value of a folded cell with a decimal point or comma; NaN if it is no number."""
    match = _NUMBER.fullmatch(key) or _LABELLED.fullmatch(key)
    return float(match[1].replace(",", ".")) if match else np.nan
