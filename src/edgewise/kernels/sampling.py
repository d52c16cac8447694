"""Markov chains whose ends are rows of a binary or ordinal field."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import kernel, step

Array = NDArray[Any]


@step
def _redraw_each(
    weights: Array, thresholds: Array, highest: Array, rng: np.random.Generator, row: Array
) -> None:
    """A Gibbs sweep."""
    chances = np.empty(thresholds.shape[1])
    for node in range(len(row)):
        rest, peak, total = 0.0, -math.inf, 0.0
        for other in range(len(row)):
            rest += weights[node, other] * row[other]
        for answer in range(highest[node] + 1):
            peak = max(peak, thresholds[node, answer] + answer * rest)
        for answer in range(highest[node] + 1):
            total += math.exp(thresholds[node, answer] + answer * rest - peak)
            chances[answer] = total
        drawn, row[node] = rng.random() * total, 0
        for answer in range(highest[node]):
            row[node] += drawn >= chances[answer]


@step
def _root(parents: Array, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@step
def _reverse_clusters(
    weights: Array,
    thresholds: Array,
    highest: Array,
    edges: Array,
    rng: np.random.Generator,
    row: Array,
) -> None:
    """Swendsen and Wang's move, on the answers' sides of their scales' middles.

    Nodes that strong edges tie together cannot change one at a time, but can as one.
    """
    p = len(row)
    parents, gains = np.arange(p), np.zeros(p)
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        bond = 2 * weights[a, b] * (row[a] - highest[a] / 2) * (row[b] - highest[b] / 2)
        if bond > 0 and rng.standard_exponential() < bond:
            parents[_root(parents, a)] = _root(parents, b)
    for node in range(p):
        now, pull = int(row[node]), 0.0
        for other in range(p):
            pull += weights[node, other] * highest[other] / 2
        gain = thresholds[node, highest[node] - now] - thresholds[node, now]
        gains[_root(parents, node)] += gain + (highest[node] - 2 * now) * pull
    for node in range(p):
        if parents[node] == node:
            gains[node] = rng.random() * (1 + math.exp(-gains[node])) < 1
    for node in range(p):
        if gains[_root(parents, node)]:
            row[node] = highest[node] - row[node]


@kernel
def run_chains(
    weights: Array,
    thresholds: Array,
    highest: Array,
    edges: Array,
    sweeps: int,
    rng: np.random.Generator,
    rows: Array,
) -> None:
    """Fill `rows` (row, node). `thresholds` is (node, answer), and `edges` (edge, 2)."""
    for row in rows:
        for node in range(len(row)):
            row[node] = math.floor(rng.random() * (highest[node] + 1))
        for sweep in range(sweeps):
            if sweep % 2:
                _reverse_clusters(weights, thresholds, highest, edges, rng, row)
            _redraw_each(weights, thresholds, highest, rng, row)
