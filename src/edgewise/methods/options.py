"""Options that mean the same in every method."""

import math
import secrets
from collections.abc import Hashable
from numbers import Integral, Real
from typing import Any

import numpy as np

from edgewise import __version__
from edgewise.data.dataset import Dataset, Study
from edgewise.data.design import DesignOptions
from edgewise.data.selection import Selection
from edgewise.errors import InputError, require_choice
from edgewise.measures.edges import EdgeIndex
from edgewise.resampling.corrections import CORRECTIONS

MOST_RESAMPLES = 1_000_000
MOST_SUBSAMPLES = 10_000
_MOST_WEIGHTS, _MOST_CONTRASTS = 200_000_000, 2_000_000


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def require_resamples(count: int) -> None:
    if not _is_whole(count) or not 1 <= count <= MOST_RESAMPLES:
        raise InputError(
            f"`n_resamples=` must be a whole number from 1 to {MOST_RESAMPLES:,}; got {count!r}."
        )


def enough_resamples(alpha: float) -> int:
    """For a test that is repeated many times: a decision then rests on ten draws or more."""
    return max(199, math.ceil(10 / alpha) - 1)


def require_subsamples(count: int) -> None:
    if not _is_whole(count) or not 0 <= count <= MOST_SUBSAMPLES:
        raise InputError(
            f"`subsamples=` must be a whole number from 0 to {MOST_SUBSAMPLES:,}, usually 100; "
            f"got {count!r}."
        )


def require_alpha(alpha: Any) -> None:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise InputError(f"`alpha=` must be between 0 and 1, such as 0.05; got {alpha!r}.")


def number_within(option: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(
            f"`{option}=` must be a number from {low:g} to {high:g}; got {value!r:.60}."
        )
    return float(value)


def whole_number(option: str, value: Any, least: int, most: float = 1e6) -> int:
    if not number_within(option, value, least, most).is_integer():
        raise InputError(f"`{option}=` must be a whole number; got {value!r}.")
    return int(value)


def require_independent_rows(design: DesignOptions, method: str) -> None:
    if design.pair or design.cluster:
        raise InputError(
            f"{method} needs independent rows. For `pair=` and `cluster=`, use `bootstrap_test`."
        )


def require_flag(option: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"`{option}=` must be True or False; got {value!r}.")


def seed_from(rng: int | np.random.Generator | None) -> int:
    """A seed short enough to type, which repeats the run whatever `rng` was."""
    if rng is None:
        return secrets.randbits(31)
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**31))
    if not _is_whole(rng) or rng < 0:
        raise InputError(f"`rng=` must be a whole number from 0 up, or a Generator; got {rng!r}.")
    return int(rng)


def require_correction(correction: str, resampled: bool) -> None:
    require_choice("correction", correction, list(CORRECTIONS))
    if correction == "max" and not resampled:
        raise InputError(
            "`correction='max'` needs resampling. To guard against any false edge, use "
            "`correction='holm'`."
        )


def require_room(study: Study, edges: EdgeIndex, follow_all: bool = False) -> None:
    """If the method follows up every edge in every pair of groups, say `follow_all`."""
    nodes, groups, count = len(study.nodes), len(study.groups), len(edges.a)
    if nodes**2 * groups > _MOST_WEIGHTS:
        raise InputError(
            f"{groups} networks of {nodes:,} nodes would not fit in memory; the limit is "
            f"{math.isqrt(_MOST_WEIGHTS // groups):,} nodes. Use fewer `variables=` or `groups=`."
        )
    if follow_all and (rows := math.comb(groups, 2) * count) > _MOST_CONTRASTS:
        raise InputError(
            f"The follow-ups would test {rows:,} pairs of edges; the limit is "
            f"{_MOST_CONTRASTS:,}. Choose fewer `groups=`, `variables=` or `edges=`."
        )


def settings(
    method: str, group: Any, study: Study, design: DesignOptions, selection: Selection
) -> dict[str, Any]:
    """What every method records of the data."""
    types = study.observations.types if isinstance(study, Dataset) else []
    return {
        "method": method,
        "version": __version__,
        "group": group if isinstance(group, Hashable) else None,
        "groups": study.groups,
        **design.settings(),
        "waves": study.waves or None,
        "variables": study.plain_nodes,
        "types": dict(zip(study.names, types, strict=False)),
        **selection.settings(),
    }
