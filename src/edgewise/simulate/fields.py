"""Drawing rows from a Markov random field: exactly where the network is thin enough."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from edgewise.estimators.base import Cancel, Floats

Sampler: TypeAlias = Callable[[int, np.random.Generator, Cancel | None], Floats]

_MOST_ENTRIES = 2**23  # in all tables
_SWEEPS, _ROWS_AT_ONCE = 60, 200


class _Conditional(NamedTuple):
    node: int
    given: list[int]
    cumulative: Floats  # (*given, answer)


def sampler_of(weights: Floats, thresholds: Floats) -> Sampler:
    """`thresholds` (node, answer) is minus infinity for an answer that a node does not have."""
    scopes = _elimination_order(weights, thresholds.shape[1])
    if scopes is None:
        return partial(by_chains, weights, thresholds)
    return partial(_exactly, _conditionals(weights, thresholds, scopes))


def _elimination_order(weights: Floats, answers: int) -> dict[int, list[int]] | None:
    """Each node, with those that it depends on once the earlier ones are summed out.

    The node with the fewest neighbours goes first. None if the tables would be too large.
    """
    neighbours = {node: set(np.flatnonzero(row).tolist()) for node, row in enumerate(weights)}
    scopes, entries = {}, 0
    while neighbours:
        node = min(neighbours, key=lambda node: len(neighbours[node]))
        scopes[node] = sorted(others := neighbours.pop(node))
        if (entries := entries + answers ** (len(others) + 1)) > _MOST_ENTRIES:
            return None
        for other in others:
            neighbours[other] = (neighbours[other] | others) - {node, other}
    return scopes


def _conditionals(
    weights: Floats, thresholds: Floats, scopes: dict[int, list[int]]
) -> list[_Conditional]:
    """Variable elimination, on the log scale."""
    answers, found = np.arange(thresholds.shape[1]), []
    terms = [([node], row) for node, row in enumerate(thresholds)]
    edges = np.argwhere(np.triu(weights)).tolist()
    terms += [([a, b], weights[a, b] * np.outer(answers, answers)) for a, b in edges]
    for node, given in scopes.items():
        axes = sorted([node, *given])
        total = np.zeros([len(answers)] * len(axes))
        for nodes, values in (term for term in terms if node in term[0]):
            total += values.reshape([len(answers) if axis in nodes else 1 for axis in axes])
        total = np.moveaxis(total, axes.index(node), -1)
        peak = total.max(axis=-1, keepdims=True)
        cumulative = np.exp(total - peak).cumsum(axis=-1)
        terms = [term for term in terms if node not in term[0]]
        terms.append((given, np.log(cumulative[..., -1]) + peak[..., 0]))
        found.append(_Conditional(node, given, cumulative / cumulative[..., -1:]))
    return found


def _exactly(
    conditionals: list[_Conditional], n: int, rng: np.random.Generator, _: Cancel | None
) -> Floats:
    columns = np.zeros((len(conditionals), n), np.intp)
    for node, given, cumulative in reversed(conditionals):
        columns[node] = (rng.random((n, 1)) >= cumulative[tuple(columns[given])]).sum(axis=1)
    return np.array(columns.T, float, order="C")


def by_chains(
    weights: Floats,
    thresholds: Floats,
    n: int,
    rng: np.random.Generator,
    cancel: Cancel | None = None,
) -> Floats:
    """Each row is the end of a chain of its own, so that the rows are independent."""
    from edgewise.kernels.sampling import run_chains

    rows, edges = np.zeros((n, len(weights))), np.argwhere(np.triu(weights))
    highest = np.array([np.flatnonzero(np.isfinite(row))[-1] for row in thresholds])
    for part in np.array_split(rows, math.ceil(n / _ROWS_AT_ONCE)):  # Ctrl-C is heard in between
        if cancel is not None and cancel[0]:
            break
        run_chains(np.array(weights, order="C"), thresholds, highest, edges, _SWEEPS, rng, part)
    return rows
