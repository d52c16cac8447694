"""From one column as the user has it to a node's values and type."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.features import Feature
from edgewise.data.labels import labelled_gaps
from edgewise.data.magnitudes import LARGEST
from edgewise.data.roles import (
    MOST_ANSWERS,
    is_named_as_id,
    is_temporal,
    role_of_numbers,
    role_of_text,
)
from edgewise.data.text import Column, Label, Levels, fold, levels_of, number, numbers_of, value_of
from edgewise.errors import listed
from edgewise.estimators.base import VariableType

_YES = {"yes", "y", "true", "t", "present", "ja", "oui", "si", "sí"}
_NO = {"no", "n", "false", "f", "absent", "nein", "nee", "non"}
_MARKED_NUMBER = re.compile(r"[(<>~$€£ ]*[-+]?\d*[.,]?\d+[-+)*$€£ ]*")  # "(0.5)", "<3", "2-"
_LOWER_ANSWER = re.compile(r"(not?|un|in|non|dis|neg|never|low).*")


class Reading(NamedTuple):
    """What a column holds."""

    values: NDArray[np.float64] | None  # NaN for a gap; None if it cannot be a node
    role: str | None = None  # why it is no node, unless the user names it
    coding: str | None = None  # how words became 0 and 1
    in_words: bool = False  # the values are positions on a scale of words
    fault: str | None = None  # what is wrong with it as a node
    categories: tuple[str, ...] = ()  # the unordered answers that the values stand for
    labels: tuple[Label, ...] = ()  # the value labels whose codes the values are


def read_column(
    column: Column,
    groups: NDArray[np.intp],
    missing_codes: Sequence[object],
    declared: VariableType | None,
) -> Reading:
    """If it is `declared` nominal, no word in it is taken for a slip."""
    if is_temporal(column):
        return Reading(None, "a date")
    if column.dtype.kind in "biuf":
        values = np.ascontiguousarray(column.array, np.float64)
        return _from_numbers(column, values, groups, missing_codes)

    levels = levels_of(column, missing_codes)
    if not levels.keys:
        return Reading(None, "empty")
    numbers, nominal = numbers_of(levels.keys), declared == "nominal"
    labels = {k: cell for k, (cell, *_) in enumerate(levels.spellings) if isinstance(cell, Label)}
    scores = {
        k: label
        for k, label in labels.items()
        if label.is_score or (declared and not nominal and not np.isnan(value_of(label)))
    }
    numbers[list(labels)] = [value_of(labels[k]) if k in scores else np.nan for k in labels]
    values, filled = np.append(numbers, np.nan)[levels.codes], levels.codes >= 0
    if not np.isnan(numbers).any():
        reading = _from_numbers(column, values, groups, missing_codes)
        if own := tuple(scores.values()):
            fault = None if declared else labelled_gaps(column.name, own)
            return reading._replace(labels=own, fault=fault)
        return reading._replace(fault=_ambiguous_marks(column, levels) or reading.fault)
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return Reading(np.where(filled, column.cat.codes, np.nan), in_words=True)
    role = role_of_text(column.name, levels)
    if (nominal or len(labels) == len(numbers)) and len(levels.keys) > 2:
        return _as_categories(levels, role)
    marked = np.array([*(bool(_MARKED_NUMBER.fullmatch(key)) for key in levels.keys), False])
    figures = np.isfinite(values) | (marked[levels.codes] & np.isfinite(values).any())
    mostly_numbers = figures.sum() > max(filled.sum(), len(values) / 2) / 2
    mostly_numbers |= isinstance(column.name, Feature) and np.isfinite(values).any()  # "<LOD"
    if mostly_numbers and not is_named_as_id(column.name, len(levels.keys)):
        return Reading(None, fault=_stray_text(column, filled & np.isnan(values), "numbers"))
    return Reading(None, role) if role == "a date" else _from_words(column, levels, role)


def _from_numbers(
    column: Column,
    values: NDArray[np.float64],
    groups: NDArray[np.intp],
    missing_codes: Sequence[object],
) -> Reading:
    if missing_codes:
        values = np.where(np.isin(values, [number(fold(c)) for c in missing_codes]), np.nan, values)
    if not (np.abs(values) <= LARGEST).all():
        if np.isnan(values).all():
            return Reading(None, "empty")
        if (beyond := np.abs(values) > LARGEST).any():
            name, row, value = str(column.name), column.index[beyond][0], values[beyond][0]
            size = "infinite" if np.isinf(value) else f"{value:g}, which is as good as infinite,"
            fault = f"Column {name!r} is {size} in row {row}. Correct or empty that cell."
            return Reading(None, fault=fault)
    if isinstance(column.name, Feature):
        return Reading(values)
    return Reading(values, role_of_numbers(column.name, values, groups))


def _from_words(column: Column, levels: Levels, role: str | None) -> Reading:
    keys = levels.keys
    answers = [level for level, key in enumerate(keys) if key in _YES | _NO]
    if len(keys) > 2 and len(answers) > 1 and np.isin(levels.codes, answers).mean() > 0.4:
        stray = (levels.codes >= 0) & ~np.isin(levels.codes, answers[:2])
        return Reading(None, fault=_stray_text(column, stray, "two answers"))
    if len(keys) > 2:
        return _as_categories(levels, role)
    # One word throughout is an item that nobody varied on only if the word is such an answer.
    if len(keys) == 1:
        if not answers:
            return Reading(None, role or "the same text throughout")
        return Reading(np.where(levels.codes < 0, np.nan, float(keys[0] in _YES)), role)
    ranks = [(key in _YES, key not in _NO, not _LOWER_ANSWER.fullmatch(key), key) for key in keys]
    low, high = sorted(range(2), key=ranks.__getitem__)
    words = [str(levels.spellings[level][0]).strip() for level in (low, high)]
    values = np.where(levels.codes < 0, np.nan, levels.codes == high)
    return Reading(
        values, None if len(answers) == 2 else role, f"{words[0]!r} = 0, {words[1]!r} = 1"
    )


def _as_categories(levels: Levels, role: str | None) -> Reading:
    keys = levels.keys
    many = f"text with {len(keys)} categories" if len(keys) > MOST_ANSWERS else None
    values = np.append(np.argsort(np.argsort(keys)), np.nan)[levels.codes]
    return Reading(values, role or many, categories=tuple(sorted(keys)))


def _stray_text(column: Column, stray: NDArray[np.bool_], usual: str) -> str:
    return (
        f"Column {str(column.name)!r} holds {usual}, but also {listed(column[stray].unique(), 3)} "
        f"(first in row {column.index[stray][0]}). Correct those cells or, if they mean that there "
        "is no answer, list them in `missing_codes=`. If all are categories, pass "
        f"`types={{{str(column.name)!r}: 'nominal'}}`."
    )


def _ambiguous_marks(column: Column, levels: Levels) -> str | None:
    """Commas and points are decimal, unless they could all be marking thousands."""
    marked = [key for key in levels.keys if "," in key or "." in key]
    thousands = all(re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", key) for key in marked)
    if marked and thousands and len(marked) < len(levels.keys):
        return (
            f"In column {str(column.name)!r}, the mark in {marked[0]!r} could stand for decimals "
            "or thousands. Save the numbers without thousands separators, with a decimal point."
        )
    return None


def has_more_values_than(values: NDArray[np.float64], count: int) -> bool:
    """Whether the first rows already show that, which spares wide tables a sort of each column."""
    return len({value for value in values[: 2 * count + 2].tolist() if value == value}) > count


def fixed_in_groups(values: NDArray[np.float64], labels: NDArray[np.intp]) -> bool:
    """Whether a column has one value in each group."""
    if has_more_values_than(values, labels.max() + 1):
        return False
    parts = [values[~np.isnan(values) & (labels == group)] for group in range(labels.max() + 1)]
    return all(len(part) and (part == part[0]).all() for part in parts)


def infer_type(values: NDArray[np.float64], ordered: bool, nominal: bool) -> VariableType:
    if not (ordered or nominal) and has_more_values_than(values, 7):
        return "continuous"
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) <= 2:
        return "binary"
    if nominal:
        return "nominal"
    short_scale = len(distinct) <= 7 and (distinct == np.round(distinct)).all()
    return "ordinal" if ordered or short_scale else "continuous"
