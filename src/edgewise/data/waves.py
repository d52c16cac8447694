"""Which wave each row is from, and which wave came first."""

import re
from collections.abc import Hashable, Iterable, Sequence

import pandas as pd

from edgewise.data.groups import Grouping, find_groups
from edgewise.data.roles import is_temporal
from edgewise.data.text import Column, fold, number
from edgewise.errors import InputError, counted, listed

_EARLY = re.compile(r"pre([ _-]?t.*|[ _-].*)?|before.*|base ?line.*|bl|start|initial|intake|entry")
_LATE = re.compile(r"post.*|after.*|follow.?up.*|fu|end|final|discharge|exit")


def find_waves(
    column: Column,
    wanted: Iterable[Hashable] | None,
    missing_codes: Sequence[object],
    context: Sequence[str],
) -> Grouping:
    """The two waves, in the order of time. `context` tells which rows were already left out."""
    dated = is_temporal(column)
    chosen = None if wanted is None else list(wanted)
    if dated:
        column = column.astype(str).mask(column.isna())
        chosen = chosen and [str(wave).removesuffix(" 00:00:00") for wave in chosen]
    waves = find_groups(column, chosen, missing_codes, "wave")
    if len(waves.names) != 2:
        source = "`waves=`" if chosen else repr(str(column.name))
        remedy = "Choose two with `waves=`."
        if len(waves.names) < 2 and not chosen:
            remedy = " ".join([*context, "Every row needs its group, also at the second wave."])
        raise InputError(
            f"A change is between two waves, and {source} has {counted(len(waves.names), 'wave')} "
            f"({listed(waves.names)}). {remedy}"
        )
    if chosen or dated or isinstance(column.dtype, pd.CategoricalDtype):
        return waves
    if is_later(*waves.names):
        return find_groups(column, waves.names[::-1], missing_codes, "wave")
    if not is_later(*waves.names[::-1]):
        raise InputError(
            f"The names of the waves ({listed(waves.names)}) do not say which came first. Give "
            "them in the order of time with `waves=`."
        )
    return waves


def is_later(name: Hashable, other: Hashable) -> bool:
    """Whether the names show that: 'post' after 'pre', or 'T10' after 'T2'."""
    keys = fold(name), fold(other)
    if number(keys[0]) > number(keys[1]):
        return True
    (start, digits, end), (other_start, other_digits, other_end) = map(_around_number, keys)
    if digits and other_digits and (start, end) == (other_start, other_end):
        return int(digits) > int(other_digits)
    stages = [bool(_LATE.fullmatch(key)) - bool(_EARLY.fullmatch(key)) for key in keys]
    # A follow-up may come before or after "6 months", but a baseline comes before everything.
    return stages[0] > stages[1] == -1


def _around_number(key: str) -> tuple[str, ...]:
    match = re.fullmatch(r"([^\d-]*|.*[^\d ]-)(\d+)(\D*?)s?", key)
    return match.groups() if match else ("", "", "")
