"""The slope and curvature of the log posterior in one block's parameters."""

from edgewise.kernels import conditionals, densities, proposals
from edgewise.kernels.compiling import borrowing_step
from edgewise.kernels.field import Chains, Field, Prior, Space
from edgewise.kernels.lanes import LaneArray, Lanes, Mask, any_lane, filled, square, where
from edgewise.kernels.linear import fill


@borrowing_step
def offsetting(field: Field, node: int, other: int, group: int, own: Mask) -> tuple[Lanes, Lanes]:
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
        base = offsetting(field, node, other, g, own)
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
def _add_resistance(
    field: Field,
    prior: Prior,
    chains: Chains,
    space: Space,
    node: int,
    other: int,
    thresholds: LaneArray,
) -> None:
    """Add about what the thresholds' prior gives, as a pair's move takes them along."""
    groups, item = len(field.design), len(field.pairs) + node
    curvature, table = square(space.curvature, groups), field.offsetting
    for w in range(field.widths[node]):
        fall = table[node, other, groups, 0] * field.powers[node, 0, w]
        fall += table[node, other, groups, 1] * field.powers[node, 1, w]
        slab = densities.contrast_precision(prior, thresholds[w], prior.slab_scales[item])
        for j in range(groups):
            precision = (
                slab * chains.included[item]
                if j
                else densities.baseline_precision(prior, thresholds[w, 0])
            )
            space.slope[j] += fall * precision * thresholds[w, j]
            curvature[j, j] += fall * fall * precision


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
def approximate(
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
            thresholds = space.blocks[side] if moved else chains.blocks[len(field.pairs) + node]
            _add_resistance(field, prior, chains, space, node, other, thresholds)
    else:
        logs = space.logs[0] if moved else chains.logs[node]
        _add_thresholds(
            field, prior, chains, space, node, logs, space.cache[0] if moved else chains.cache[node]
        )
        for w in range(width):
            space.precisions[w] = densities.baseline_precision(prior, block[w, 0])
    proposals.prepare(space, block, width)
