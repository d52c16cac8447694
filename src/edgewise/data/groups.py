"""Which group each row is in."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.text import Column, Label, fold, levels_of, number, taken_as_gaps
from edgewise.errors import InputError, counted, listed, suggestion


class Grouping(NamedTuple):
    names: list[Hashable]
    labels: NDArray[np.intp]  # each row's position in `names`, or -1 if it is not compared
    notes: list[str]


def find_groups(
    column: Column,
    wanted: Sequence[Hashable] | None,
    missing_codes: Sequence[object],
    noun: str = "group",
) -> Grouping:
    levels = levels_of(column, missing_codes, keep=wanted or ())
    names = [_name(spellings[0]) for spellings in levels.spellings]
    codes = [cell.code for cell, *_ in levels.spellings if isinstance(cell, Label)]
    if wanted is None:
        order = _natural_order(column, levels.keys, codes)
    else:
        order = [_position(name, levels.keys, codes, names, noun) for name in wanted]
        if len(set(order)) < len(order):
            raise InputError(f"`{noun}s=` names one {noun} twice: {listed(wanted)}.")
    position = np.full(len(names) + 1, -1)
    position[order] = np.arange(len(order))
    labels = position[levels.codes]

    notes = [
        f"{listed(levels.spellings[level])} were read as one {noun}, {names[level]!r}."
        for level in order
        if len(set(map(str, levels.spellings[level]))) > 1 and isinstance(names[level], str)
    ]
    if unlabelled := np.count_nonzero(levels.codes < 0):
        how = taken_as_gaps(column[levels.codes < 0])
        notes.append(f"Left out {counted(unlabelled, 'row')} without a {noun}{how}.")
    if others := np.count_nonzero(labels < 0) - unlabelled:
        notes.append(f"Left out {counted(others, 'row')} in other {noun}s.")
    return Grouping([names[level] for level in order], labels, notes)


def _name(written: Any) -> Hashable:
    if isinstance(written, float) and written.is_integer():
        return int(written)
    if isinstance(written, str):
        # A gap typed as "NA" makes text of a column of numbers.
        text = written.strip()
        return int(text) if text.isdecimal() and str(int(text)) == text else text
    return written if isinstance(written, Hashable) else str(written)


def _natural_order(column: Column, keys: list[str], codes: list[Any]) -> list[int]:
    ranks: Sequence[Any] = [number(key) for key in keys]
    if isinstance(column.dtype, pd.CategoricalDtype):
        first = {fold(name): k for k, name in reversed(list(enumerate(column.cat.categories)))}
        ranks = [first[key] for key in keys]
    elif len(codes) == len(keys):  # several files' labels, joined
        ranks = [(isinstance(code, str), code) for code in codes]
    elif np.isnan(ranks).any():
        ranks = keys
    return sorted(range(len(keys)), key=ranks.__getitem__)


def _position(
    name: Hashable, keys: list[str], codes: list[Any], names: list[Hashable], noun: str
) -> int:
    """A labelled group may also be named by its code."""
    if fold(name) not in keys and len(codes) == len(keys):
        keys = [fold(code) for code in codes]
    if fold(name) not in keys:
        raise InputError(f"There is no {noun} {str(name)!r}. {suggestion(name, names)}")
    return keys.index(fold(name))
