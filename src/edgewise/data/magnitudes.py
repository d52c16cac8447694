"""Numbers too large, too small or too close together to compute with."""

from collections.abc import Hashable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.errors import InputError, listed
from edgewise.estimators.base import Floats

#: Beyond this a number counts as infinite. SPSS and Stata store their gaps there.
LARGEST = 1e300
_WORKABLE = 1e50  # up to this size, and down to its reciprocal, fourth powers can be summed
_FAINTEST = 1e-14  # a share of a column's range, under which centring leaves only rounding


def real_array(given: Any) -> Floats:
    """A copy as floats. Raises as NumPy does, and also where that would drop an imaginary part."""
    if np.iscomplexobj(given):
        raise TypeError("complex numbers")
    return np.array(given, float, order="C")


def _sizes(values: Floats) -> Floats:
    ends = (end.reduce(values, axis=0, initial=0) for end in (np.fmin, np.fmax))
    return np.asarray(np.maximum(*map(np.abs, ends)))


def _extreme(sizes: Floats) -> NDArray[np.bool_]:
    return (sizes > _WORKABLE) | ((sizes > 0) & (sizes < 1 / _WORKABLE))


def require_workable(values: Floats, what: str) -> None:
    """For columns whose units are part of the answer."""
    if _extreme(_sizes(np.where(np.isinf(values), 0, values))).any():
        raise InputError(
            f"The {what} must be of a size from {1 / _WORKABLE:g} to {_WORKABLE:g}. Change the "
            "units, or correct a stray value."
        )


def workable(names: Sequence[Hashable], values: Floats) -> tuple[NDArray[Any], list[str]]:
    """With extreme columns brought near 1 by a power of two, which is exact; and a note."""
    sizes = _sizes(values)
    if not (extreme := _extreme(sizes)).any():
        return values, []
    note = (
        f"Rescaled {listed(compress(names, extreme))} to at most 1, as the values were too large "
        "or too small to compute with. Anything reported in their units is in the new ones."
    )
    return np.ldexp(values, np.where(extreme, -np.frexp(sizes)[1], 0)), [note]


def require_comparable_ranges(
    nodes: Sequence[Hashable], values: Floats, cells: NDArray[np.intp], phrases: Sequence[str]
) -> None:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    least = (high - low) * _FAINTEST
    for cell, where in enumerate(phrases):
        rows = np.flatnonzero(cells == cell)
        # A few rows clear most columns, which spares a wide table a copy.
        for j in np.flatnonzero(~(_range(values[rows[:32]]) >= least)).tolist():
            if 0 < (own := _range(values[rows, j])) < least[j]:
                raise InputError(
                    f"Column {str(nodes[j])!r} runs from {low[j]:g} to {high[j]:g}, but varies by "
                    f"only {own:g} in {where}. Correct a stray value, or give all groups the same "
                    "units."
                )


def _range(values: Floats) -> Any:
    return np.fmax.reduce(values) - np.fmin.reduce(values)
