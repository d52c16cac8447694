"""Metropolis-Hastings sweeps over every pair and every node's thresholds.

A pair's move takes its two nodes' thresholds along, which removes most of their correlation.
Cauchy priors are normal ones whose precision is drawn afresh for each move.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels import approximations, conditionals, densities, proposals
from edgewise.kernels.compiling import borrowing_step, kernel
from edgewise.kernels.conditionals import in_group
from edgewise.kernels.field import REST, Chains, Field, Prior, Space
from edgewise.kernels.lanes import LaneArray, Lanes, Mask, any_lane, exp, filled, log, where
from edgewise.kernels.linear import fill

IN, OUT, SWITCHES, MOVES = range(4)
_PAIR = 2  # its place in `Space.blocks`


@borrowing_step
def _draw_noise(space: Space, count: int, rng: np.random.Generator) -> None:
    for k in range(count * len(space.noise_values) // len(space.noise)):
        space.noise_values[k] = rng.standard_normal()


@borrowing_step
def _try_node(
    field: Field, chains: Chains, space: Space, side: int, node: int, other: int, rising: bool
) -> Lanes:
    """The gain in the node's log likelihood, from its thresholds and any `rising` weight."""
    gain = filled(space.move, 0.0)
    for g in range(len(field.design)):
        rise, logs = filled(gain, 0.0), space.logs[side, g]
        for k in range(len(field.design) * rising):
            rise += field.design[g, k] * space.move[k]
        conditionals.coefficients(field, node, g, space.blocks[side], logs)
        gain += conditionals.condition(
            field, chains, node, g, other, rise, logs, space.weights, space.cache[side]
        )
    return gain


@borrowing_step
def _try_pair(field: Field, prior: Prior, chains: Chains, space: Space, pair: int) -> Lanes:
    """Offset both nodes' thresholds, and return the gain in their likelihood and their prior."""
    groups, gain = len(field.design), filled(space.move, 0.0)
    for side in range(2):
        node, other = field.pairs[pair, side], field.pairs[pair, 1 - side]
        item, width = len(field.pairs) + node, field.widths[node]
        held, moved, own = chains.blocks[item], space.blocks[side], chains.included[item] > 0
        for w in range(width):
            for k in range(groups):
                moved[w, k] = held[w, k]
        for g in range(groups):
            rise = space.move[0]
            for k in range(1, groups):
                rise += where(own, field.design[g, k] * space.move[k], 0.0)
            a, b = approximations.offsetting(field, node, other, g, own)
            for w in range(width):
                fall = rise * (a * field.powers[node, 0, w] + b * field.powers[node, 1, w])
                moved[w, 0] -= field.undesign[0, g] * fall
                for k in range(1, groups):
                    moved[w, k] -= where(own, field.undesign[k, g] * fall, 0.0)
        scale = prior.slab_scales[item]
        gain += densities.threshold_density(
            prior, moved, width, scale
        ) - densities.threshold_density(prior, held, width, scale)
        gain += prior.temper * _try_node(field, chains, space, side, node, other, True)
    return gain


@borrowing_step
def _keep(target: LaneArray, source: LaneArray, rows: int, accepted: Mask) -> None:
    for j in range(rows):
        for k in range(len(target[0])):
            target[j, k] = where(accepted, source[j, k], target[j, k])


@borrowing_step
def _keep_node(
    field: Field, chains: Chains, space: Space, side: int, node: int, accepted: Mask
) -> None:
    _keep(chains.cache[node], space.cache[side], len(field.counts), accepted)
    _keep(chains.logs[node], space.logs[side], len(field.design), accepted)
    _keep(chains.blocks[len(field.pairs) + node], space.blocks[side], field.widths[node], accepted)


@borrowing_step
def _update(
    field: Field,
    prior: Prior,
    chains: Chains,
    space: Space,
    item: int,
    flip: bool,
    memory: float,
    rng: np.random.Generator,
) -> None:
    """Move one block and, to `flip` it, put its contrasts in or take them out."""
    node, groups = item - len(field.pairs), len(field.design)
    is_pair, block, was = node < 0, chains.blocks[item], chains.included[item] > 0
    width = 1 if is_pair else field.widths[node]
    size, now, moved = width * groups, ~was if flip else was, space.blocks[_PAIR if is_pair else 0]
    _draw_noise(space, 2 * size + 4, rng)
    densities.draw_precisions(prior, space, item, block, width, was)
    approximations.approximate(field, prior, chains, space, item, block, False)
    ratio = -proposals.propose(space, block, width, now, memory)
    for j in range(size):
        moved[j % width, j // width] = block[j % width, j // width] + space.move[j]
    if is_pair:
        ratio += _try_pair(field, prior, chains, space, item)
    else:
        ratio += prior.temper * _try_node(field, chains, space, 0, node, node, False)
    ratio += densities.block_density(
        prior, space, moved, width, is_pair, now, chains.log_odds[item]
    )
    ratio -= densities.block_density(
        prior, space, block, width, is_pair, was, chains.log_odds[item]
    )
    approximations.approximate(field, prior, chains, space, item, moved, True)
    ratio += proposals.density_of_return(space, size, width, was, memory)
    ratio = where(abs(ratio) < math.inf, min(max(ratio, -70.0), 70.0), -70.0)

    accepted = ratio > -0.5 * densities.squares(
        space.noise, 2 * size + 2, 2 * size + 4
    )  # log of a uniform
    if any_lane(accepted):
        for side in range(1 + is_pair):
            _keep_node(
                field, chains, space, side, field.pairs[item, side] if is_pair else node, accepted
            )
        _keep(block, moved, width, accepted)
    record = chains.records[item]
    record[MOVES] += where(accepted, 1.0, 0.0)
    if flip:
        # Given both states, these are the chances of each: far steadier than the indicator itself.
        odds = exp(where(was, -ratio, ratio))
        record[IN] += odds / (1 + odds)
        record[OUT] += 1 / (1 + odds)
        record[SWITCHES] += where(accepted, 1.0, 0.0)
        chains.included[item] = where(accepted, 1 - chains.included[item], chains.included[item])


@borrowing_step
def _rest(field: Field, chains: Chains, space: Space, node: int, group: int, row: int) -> Lanes:
    rest = filled(space.network, -field.centres[node, group])
    for other in range(len(field.offsets)):
        rest += space.network[node, other] * (chains.values[other, row] - field.offsets[other])
    return rest


@borrowing_step
def _impute(
    field: Field, chains: Chains, space: Space, group: int, rng: np.random.Generator
) -> None:
    """Redraw the group's gaps from their conditionals."""
    for gap in range(len(field.gaps)):
        row, node = field.gaps[gap, 0], field.gaps[gap, 1]
        if not field.bounds[group] <= row < field.bounds[group + 1]:
            continue
        logs, rest = chains.logs[node, group], _rest(field, chains, space, node, group, row)
        _draw_noise(space, 2 * field.highest[node] + 2, rng)
        if not field.highest[node]:
            spread = exp(-0.5 * logs[1])
            chains.values[node, row] = spread * (spread * (logs[0] + rest) + space.noise[0])
            continue
        best = filled(logs, -math.inf)
        for c in range(field.highest[node] + 1):  # Gumbel's trick
            score = logs[c] + c * rest - log(densities.squares(space.noise, 2 * c, 2 * c + 2))
            chains.values[node, row] = where(score > best, c, chains.values[node, row])
            best = max(score, best)


@borrowing_step
def _refresh(
    field: Field, chains: Chains, space: Space, group: int, rng: np.random.Generator
) -> None:
    """Redraw the gaps, and work out the cache anew, so that rounding cannot build up in it."""
    pairs, nodes = len(field.pairs), len(field.offsets)
    for pair in range(pairs):
        a, b = field.pairs[pair, 0], field.pairs[pair, 1]
        space.network[a, b] = space.network[b, a] = in_group(field, chains.blocks[pair, 0], group)
    for node in range(nodes):
        conditionals.coefficients(
            field, node, group, chains.blocks[pairs + node], chains.logs[node, group]
        )
    _impute(field, chains, space, group, rng)
    for node in range(nodes):
        cache, tallies, logs = (
            chains.cache[node],
            chains.tallies[node, group],
            chains.logs[node, group],
        )
        fill(tallies, 0.0)
        for row in range(field.bounds[group], field.bounds[group + 1]):
            cache[row, REST] = _rest(field, chains, space, node, group, row)
            for c in range(field.highest[node] + 1):
                tallies[c] += where(chains.values[node, row] == c, field.counts[row], 0.0)
        conditionals.condition(
            field, chains, node, group, node, filled(logs, 0.0), logs, space.weights, cache
        )


@kernel
def sweep_twice(
    field: Field,
    prior: Prior,
    chains: Chains,
    space: Space,
    rng: np.random.Generator,
    cancel: NDArray[Any],
) -> None:
    """Try to flip every block that is selected; then move each as it is."""
    for group in range(len(field.design)):
        _refresh(field, chains, space, group, rng)
    for turn in range(2):
        for item in range(len(chains.blocks)):
            if cancel[0]:
                return
            # Where the approximation is poor, as with a rare answer, only small steps get through.
            careful = turn == 1 and rng.random() < (0.25 if item < len(field.pairs) else 0.75)
            memory = 1 - 0.5 * 20 ** -rng.random() if careful else 0.0
            _update(
                field, prior, chains, space, item, turn == 0 and prior.selected[item], memory, rng
            )
    for item in range(len(chains.blocks)):
        for w in range(len(chains.blocks[item])):
            for k in range(len(field.design)):
                chains.totals[item][w, k] += chains.blocks[item][w, k]
