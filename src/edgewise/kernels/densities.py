"""The priors of weights and thresholds: their logarithms, and normals that stand in for them."""

from edgewise.kernels.compiling import borrowing_step
from edgewise.kernels.field import Prior, Space
from edgewise.kernels.lanes import LaneArray, Lanes, Mask, exp, filled, log, where


@borrowing_step
def squares(noise: LaneArray, first: int, stop: int) -> Lanes:
    total = filled(noise, 0.0)
    for k in range(first, stop):
        total += noise[k] * noise[k]
    return total


@borrowing_step
def baseline_density(threshold: Lanes) -> Lanes:
    """The log prior of a threshold whose logistic function is Beta(1/2, 1/2)."""
    return -0.5 * abs(threshold) - log(1 + exp(max(-abs(threshold), -70.0)))


@borrowing_step
def threshold_density(prior: Prior, block: LaneArray, width: int, scale: float) -> Lanes:
    density, groups = filled(block, 0.0), len(block[0])
    for w in range(width):
        size = squares(block[w], 1, groups) / scale**2
        density += prior.temper * baseline_density(block[w, 0])
        density -= 0.5 * (groups * log(1 + size) if prior.cauchy else size)
    return density


@borrowing_step
def draw_precisions(
    prior: Prior, space: Space, item: int, block: LaneArray, width: int, included: Mask
) -> None:
    """A parameter's contrasts share one, so that the groups' order does not matter."""
    groups, scale = len(block[0]), prior.slab_scales[item]
    size = width * groups
    for w in range(width):
        first, precision = size + w * groups, filled(block, 1 / scale**2)
        if prior.cauchy:
            more = where(included, squares(space.noise, first + 1, first + groups), 0.0)
            draw = max(squares(space.noise, first, first + 1) + more, 1e-12)
            precision = draw / (scale**2 + squares(block[w], 1, groups))
        for k in range(1, groups):
            space.precisions[k * width + w] = precision
    space.precisions[0] = 1 / prior.baseline_scale**2
    if prior.cauchy:
        spread = prior.baseline_scale**2 + block[0, 0] * block[0, 0]
        space.precisions[0] = squares(space.noise, 2 * size, 2 * size + 2) / spread


@borrowing_step
def block_density(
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
            else prior.temper * baseline_density(value)
        )
        for k in range(1, len(block[0])):
            precision = space.precisions[k * width + w]
            slab += 0.5 * (log(precision) - precision * block[w, k] * block[w, k])
    return density + where(included, slab, 0.0)


@borrowing_step
def baseline_precision(prior: Prior, threshold: Lanes) -> Lanes:
    """Of the normal that has the slope of `baseline_density` here."""
    distance = max(abs(threshold), 0.01)
    fall = exp(max(-distance, -70.0))
    return prior.temper * (1 - fall) / (2 * distance * (1 + fall))


@borrowing_step
def contrast_precision(prior: Prior, parameter: LaneArray, scale: float) -> Lanes:
    """The same, for a parameter's contrasts."""
    if not prior.cauchy:
        return filled(parameter, 1 / scale**2)
    return len(parameter) / (scale**2 + squares(parameter, 1, len(parameter)))
