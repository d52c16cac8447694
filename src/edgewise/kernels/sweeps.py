"""Metropolis-Hastings sweeps over every pair and every node's thresholds.

A pair's move takes its two nodes' thresholds along, which removes most of their correlation.
Cauchy priors are normal ones whose precision is drawn afresh for each move.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels import conditionals, proposals
from edgewise.kernels.compiling import borrowing_step, kernel
from edgewise.kernels.conditionals import in_group
from edgewise.kernels.field import REST, Chains, Field, Prior, Space
from edgewise.kernels.lanes import LaneArray, Lanes, Mask, any_lane, exp, filled, log, square, where
from edgewise.kernels.linear import fill

IN, OUT, SWITCHES, MOVES = range(4)
_PAIR = 2  # its place in `Space.blocks`


@borrowing_step
def _draw_noise(space: Space, count: int, rng: np.random.Generator) -> None:
    for k in range(count * len(space.noise_values) // len(space.noise)):
        space.noise_values[k] = rng.standard_normal()


@borrowing_step
def _squares(noise: LaneArray, first: int, stop: int) -> Lanes:
    total = filled(noise, 0.0)
    for k in range(first, stop):
        total += noise[k] * noise[k]
    return total


@borrowing_step
def _baseline_density(threshold: Lanes) -> Lanes:
    """The log prior of a threshold whose logistic function is Beta(1/2, 1/2)."""
    return -0.5 * abs(threshold) - log(1 + exp(max(-abs(threshold), -70.0)))


@borrowing_step
def _threshold_density(prior: Prior, block: LaneArray, width: int, scale: float) -> Lanes:
    density, groups = filled(block, 0.0), len(block[0])
    for w in range(width):
        size = _squares(block[w], 1, groups) / scale**2
        density += prior.temper * _baseline_density(block[w, 0])
        density -= 0.5 * (groups * log(1 + size) if prior.cauchy else size)
    return density


@borrowing_step
def _offsetting(field: Field, node: int, other: int, group: int, own: Mask) -> tuple[Lanes, Lanes]:
    """Thresholds that all groups share can only move for all."""
    table, everyone = field.offsetting, len(field.design)
    return (
        where(own, table[node, other, group, 0], table[node, other, everyone, 0]),
        where(own, table[node, other, group, 1], table[node, other, everyone, 1]),
    )


@borrowing_step
def _add_pair(
    field: Field,
    prior: Prior,
    chains: Chains,
    space: Space,
    node: int,
    other: int,
    cache: LaneArray,
) -> None:
    """Add the slope and curvature of this node's conditional."""
    groups, item = len(field.design), len(field.pairs) + node
    curvature, own = square(space.curvature, groups), chains.included[item] > 0
    for g in range(groups):
        base = _offsetting(field, node, other, g, own)
        slope, bend = conditionals.along(field, chains, node, g, other, cache, base, base)
        contrast_slope, across, contrast_bend = slope, bend, bend
        if any_lane(~own):
            part = where(own, base[0], 0.0), where(own, base[1], 0.0)
            contrast_slope, across = conditionals.along(
                field, chains, node, g, other, cache, part, base
            )
            _, contrast_bend = conditionals.along(field, chains, node, g, other, cache, part, part)
        space.slope[0] += prior.temper * slope
        curvature[0, 0] += prior.temper * bend
        for j in range(1, groups):
            share = prior.temper * field.design[g, j]
            space.slope[j] += share * contrast_slope
            curvature[0, j] += share * across
            for k in range(j, groups):
                curvature[j, k] += share * field.design[g, k] * contrast_bend


@borrowing_step
def _add_thresholds(
    field: Field,
    prior: Prior,
    chains: Chains,
    space: Space,
    node: int,
    logs: LaneArray,
    cache: LaneArray,
) -> None:
    groups, width, basis, moments = (
        len(field.design),
        field.widths[node],
        field.basis,
        space.moments,
    )
    curvature, top = square(space.curvature, width * groups), max(field.highest[node], width)
    for g in range(groups):
        conditionals.threshold_moments(
            field, chains, node, g, logs[g], cache, space.weights, moments
        )
        for v in range(width):
            for c in range(1, top + 1):
                if not basis[node, c, v]:
                    continue
                for j in range(groups):
                    share = prior.temper * field.design[g, j] * basis[node, c, v]
                    space.slope[j * width + v] += share * moments[0, c]
                for w in range(width):
                    bend = filled(moments, 0.0)
                    for d in range(1, top + 1):
                        bend += moments[c, d] * basis[node, d, w]
                    for j in range(groups):
                        share = prior.temper * field.design[g, j] * basis[node, c, v]
                        for k in range(j, groups):
                            curvature[j * width + v, k * width + w] += (
                                share * field.design[g, k] * bend
                            )


@borrowing_step
def _approximate(
    field: Field,
    prior: Prior,
    chains: Chains,
    space: Space,
    item: int,
    block: LaneArray,
    moved: bool,
) -> None:
    """Around the chains' state or, if it has `moved`, the proposal."""
    node = item - len(field.pairs)
    width = 1 if node < 0 else field.widths[node]
    size = width * len(field.design)
    for j in range(size):
        space.slope[j] = 0.0
        fill(square(space.curvature, size)[j], 0.0)
    if node < 0:
        for side in range(2):
            node, other = field.pairs[item, side], field.pairs[item, 1 - side]
            cache = space.cache[side] if moved else chains.cache[node]
            _add_pair(field, prior, chains, space, node, other, cache)
    else:
        logs = space.logs[0] if moved else chains.logs[node]
        _add_thresholds(
            field, prior, chains, space, node, logs, space.cache[0] if moved else chains.cache[node]
        )
        for w in range(width):  # the normal that has the baseline prior's slope here
            distance = max(abs(block[w, 0]), 0.01)
            fall = exp(max(-distance, -70.0))
            space.precisions[w] = prior.temper * (1 - fall) / (2 * distance * (1 + fall))
    proposals.approximate(space, block, width)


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
            a, b = _offsetting(field, node, other, g, own)
            for w in range(width):
                fall = rise * (a * field.powers[node, 0, w] + b * field.powers[node, 1, w])
                moved[w, 0] -= field.undesign[0, g] * fall
                for k in range(1, groups):
                    moved[w, k] -= where(own, field.undesign[k, g] * fall, 0.0)
        scale = prior.slab_scales[item]
        gain += _threshold_density(prior, moved, width, scale) - _threshold_density(
            prior, held, width, scale
        )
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
def _draw_precisions(
    prior: Prior, space: Space, item: int, block: LaneArray, width: int, included: Mask
) -> None:
    """A parameter's contrasts share one, so that the groups' order does not matter."""
    groups, scale = len(block[0]), prior.slab_scales[item]
    size = width * groups
    for w in range(width):
        first, precision = size + w * groups, filled(block, 1 / scale**2)
        if prior.cauchy:
            more = where(included, _squares(space.noise, first + 1, first + groups), 0.0)
            draw = max(_squares(space.noise, first, first + 1) + more, 1e-12)
            precision = draw / (scale**2 + _squares(block[w], 1, groups))
        for k in range(1, groups):
            space.precisions[k * width + w] = precision
    space.precisions[0] = 1 / prior.baseline_scale**2
    if prior.cauchy:
        spread = prior.baseline_scale**2 + block[0, 0] * block[0, 0]
        space.precisions[0] = _squares(space.noise, 2 * size, 2 * size + 2) / spread


@borrowing_step
def _block_density(
    prior: Prior,
    space: Space,
    block: LaneArray,
    width: int,
    is_pair: bool,
    included: Mask,
    log_odds: Lanes,
) -> Lanes:
    """The block's log prior, given the precisions."""
    density, slab = filled(block, 0.0), log_odds
    for w in range(width):
        value = block[w, 0]
        density += (
            -0.5 * space.precisions[0] * value * value
            if is_pair
            else prior.temper * _baseline_density(value)
        )
        for k in range(1, len(block[0])):
            precision = space.precisions[k * width + w]
            slab += 0.5 * (log(precision) - precision * block[w, k] * block[w, k])
    return density + where(included, slab, 0.0)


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
    _draw_precisions(prior, space, item, block, width, was)
    _approximate(field, prior, chains, space, item, block, False)
    ratio = -proposals.propose(space, block, width, now, memory)
    for j in range(size):
        moved[j % width, j // width] = block[j % width, j // width] + space.move[j]
    if is_pair:
        ratio += _try_pair(field, prior, chains, space, item)
    else:
        ratio += prior.temper * _try_node(field, chains, space, 0, node, node, False)
    ratio += _block_density(prior, space, moved, width, is_pair, now, chains.log_odds[item])
    ratio -= _block_density(prior, space, block, width, is_pair, was, chains.log_odds[item])
    _approximate(field, prior, chains, space, item, moved, True)
    ratio += proposals.density_of_return(space, size, width, was, memory)
    ratio = where(abs(ratio) < math.inf, min(max(ratio, -70.0), 70.0), -70.0)

    accepted = ratio > -0.5 * _squares(space.noise, 2 * size + 2, 2 * size + 4)  # log of a uniform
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
            score = logs[c] + c * rest - log(_squares(space.noise, 2 * c, 2 * c + 2))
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
