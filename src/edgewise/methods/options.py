"""Options that mean the same in every method."""

import secrets
from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from edgewise.data.selection import as_list
from edgewise.data.tables import find_columns
from edgewise.errors import InputError
from edgewise.measures.edges import EdgeIndex
from edgewise.resampling.runner import usable_cores

MOST_RESAMPLES = 1_000_000
MOST_SUBSAMPLES = 10_000


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def require_resamples(count: int) -> None:
    if not _is_whole(count) or not 1 <= count <= MOST_RESAMPLES:
        raise InputError(
            f"`n_resamples=` must be a whole number from 1 to {MOST_RESAMPLES:,}; got {count!r}."
        )


def require_subsamples(count: int) -> None:
    if not _is_whole(count) or not 0 <= count <= MOST_SUBSAMPLES:
        raise InputError(
            f"`subsamples=` must be a whole number from 0 to {MOST_SUBSAMPLES:,}, usually 100; "
            f"got {count!r}."
        )


def require_alpha(alpha: Any) -> None:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise InputError(f"`alpha=` must be between 0 and 1, such as 0.05; got {alpha!r}.")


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


def thread_count(n_jobs: int | None, compiled: bool, nodes: int, networks: int) -> int:
    """Threads for the runner. A user's function gets some only if they ask for more than one."""
    if n_jobs is not None and (not _is_whole(n_jobs) or (n_jobs < 1 and n_jobs != -1)):
        raise InputError(f"`n_jobs=` must be at least 1, or -1 for all cores; got {n_jobs!r}.")
    if not compiled and n_jobs in (None, 1):
        return 0
    if n_jobs is None:
        # A thread holds about 1 kB for each pair of nodes in two networks; keep all within 4 GB.
        return max(1, min(usable_cores(), 8_000_000 // (nodes**2 * networks)))
    return usable_cores() if n_jobs == -1 else min(int(n_jobs), 256)


def edge_family(edges: str | Iterable[Sequence[Hashable]], nodes: list[Hashable]) -> EdgeIndex:
    chosen = np.full((len(nodes), len(nodes)), isinstance(edges, str) and edges == "all")
    if chosen.all():
        return EdgeIndex.undirected(chosen)
    pairs = [as_list(pair) for pair in as_list(edges)]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise InputError(
            f"`edges=` must be 'all' or name pairs, as in [('a', 'b')]; got {edges!r:.80}."
        )
    position = {node: j for j, node in enumerate(nodes)}
    ends = find_columns([name for pair in pairs for name in pair], nodes, "edges")
    for a, b in zip(ends[::2], ends[1::2], strict=True):
        if a == b:
            raise InputError(f"`edges=` pairs {str(a)!r} with itself. An edge joins two nodes.")
        chosen[position[a], position[b]] = True
    return EdgeIndex.undirected(chosen)
