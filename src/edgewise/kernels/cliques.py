"""Counting maximal cliques, by Bron and Kerbosch's search with pivots, on sets of bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import borrowing_step, kernel

Array = NDArray[Any]

MOST_STEPS = 5_000_000  # for one graph
_ONE = np.uint64(1)
_OPEN, _DONE, _BRANCHES = range(3)


@borrowing_step
def _size(bits: Any) -> int:
    count = 0
    while bits:  # which the compiler turns into one instruction
        bits &= bits - _ONE
        count += 1
    return count


@borrowing_step
def _lowest(bits: Any) -> int:
    return _size(~bits & (bits - _ONE))


@borrowing_step
def _choose_branches(neighbours: Array, level: Array) -> bool:
    """Those of the open nodes that the best pivot does not reach. False if no node is left."""
    words, best, pivot = level.shape[1], -1, -1
    for word in range(words):
        bits = level[_OPEN, word] | level[_DONE, word]
        while bits:
            node, reached = 64 * word + _lowest(bits), 0
            bits &= bits - _ONE
            for w in range(words):
                reached += _size(level[_OPEN, w] & neighbours[node, w])
            if reached > best:
                best, pivot = reached, node
    for w in range(words):
        level[_BRANCHES, w] = level[_OPEN, w] & ~neighbours[pivot, w]
    return pivot >= 0


@borrowing_step
def _count(neighbours: Array, levels: Array, cancel: Array) -> int:
    words, depth, found = neighbours.shape[1], 0, 0
    levels[0] = 0
    for node in range(len(neighbours)):
        levels[0, _OPEN, node // 64] |= _ONE << np.uint64(node % 64)
    _choose_branches(neighbours, levels[0])
    for _ in range(MOST_STEPS):
        if cancel[0]:
            break
        level, word = levels[depth], 0
        while word < words and not level[_BRANCHES, word]:
            word += 1
        if word == words:
            if not depth:
                return found
            depth -= 1
            continue
        place = _lowest(level[_BRANCHES, word])
        node, bit = 64 * word + place, _ONE << np.uint64(place)
        for w in range(words):
            levels[depth + 1, _OPEN, w] = level[_OPEN, w] & neighbours[node, w]
            levels[depth + 1, _DONE, w] = level[_DONE, w] & neighbours[node, w]
        level[_BRANCHES, word] ^= bit
        level[_OPEN, word] ^= bit
        level[_DONE, word] |= bit
        if _choose_branches(neighbours, levels[depth + 1]):
            depth += 1
        else:
            found += depth > 0  # a node on its own does not count
    return -1


@kernel
def count_cliques(graphs: Array, counts: Array, cancel: Array) -> None:
    """Of two or more nodes, in `graphs` (graph, node, word), up to one that takes too long."""
    levels = np.zeros((graphs.shape[1] + 2, 3, graphs.shape[2]), np.uint64)
    for g in range(len(graphs)):
        found = _count(graphs[g], levels, cancel)
        if found < 0:
            break
        counts[g] = found
