"""Gibbs steps for a stochastic block model of which pairs differ."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import kernel, step

Array = NDArray[Any]


@step
def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


@step
def _count(links: Array, labels: Array, node: int, sign: int, counts: Array) -> None:
    """Add or remove the node's pairs in `counts` (block, block, included or not)."""
    for other in range(len(labels)):
        if other != node and labels[other] >= 0:
            a, b, kind = labels[node], labels[other], 1 - links[node, other]
            counts[a, b, kind] += sign
            if a != b:
                counts[b, a, kind] += sign


@step
def _reassign(
    links: Array,
    labels: Array,
    node: int,
    counts: Array,
    shapes: Array,
    log_new: Array,
    rng: np.random.Generator,
) -> None:
    """Draw one node's block, with the blocks' weights and probabilities integrated out."""
    _count(links, labels, node, -1, counts)
    labels[node] = -1
    towards = np.zeros((len(labels), 2))
    for other in range(len(labels)):
        if other != node:
            towards[labels[other], 1 - links[node, other]] += 1
    used = [block for block in range(len(labels)) if towards[block, 0] + towards[block, 1] > 0]
    best, opened = -math.inf, False
    for block in range(len(labels)):
        size = towards[block, 0] + towards[block, 1]
        if not size and opened:
            continue
        opened |= not size
        score = (math.log(size + 1) if size else log_new[len(used)]) - math.log(
            rng.standard_exponential()
        )
        for other in used:
            kind = int(other != block)
            a, b = (
                counts[block, other, 0] + shapes[kind, 0],
                counts[block, other, 1] + shapes[kind, 1],
            )
            score += _log_beta(a + towards[other, 0], b + towards[other, 1]) - _log_beta(a, b)
        if score > best:
            best, labels[node] = score, block
    _count(links, labels, node, 1, counts)


@kernel
def redraw_blocks(
    pairs: Array,
    included: Array,
    labels: Array,
    shapes: Array,
    log_new: Array,
    log_odds: Array,
    rng: np.random.Generator,
) -> None:
    """Update `labels` (chain, node), then draw each pair's `log_odds` (pair, chain).

    `shapes` are the Beta priors within and between blocks. `log_new[t]` is the log weight of
    opening a block beside t others.
    """
    p = labels.shape[1]
    for chain in range(len(labels)):
        links, counts, own = np.zeros((p, p), np.intp), np.zeros((p, p, 2)), labels[chain]
        for pair in range(len(pairs)):
            i, j, link = pairs[pair, 0], pairs[pair, 1], int(included[pair, chain])
            links[i, j] = links[j, i] = link
            counts[own[i], own[j], 1 - link] += 1
            counts[own[j], own[i], 1 - link] += own[i] != own[j]
        for node in range(p):
            _reassign(links, own, node, counts, shapes, log_new, rng)
        drawn = np.full((p, p), np.nan)
        for pair in range(len(pairs)):
            i, j = own[pairs[pair, 0]], own[pairs[pair, 1]]
            if math.isnan(drawn[i, j]):
                yes = rng.standard_gamma(counts[i, j, 0] + shapes[int(i != j), 0])
                no = rng.standard_gamma(counts[i, j, 1] + shapes[int(i != j), 1])
                drawn[i, j] = drawn[j, i] = math.log((yes + 1e-30) / (no + 1e-30))
            log_odds[pair, chain] = drawn[i, j]
