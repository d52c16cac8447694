"""Proposals from the normal approximation to one block's posterior, around its present value.

With the baselines first, one factorisation serves the block with its contrasts and without.
"""

import math

from edgewise.kernels.compiling import borrowing_step
from edgewise.kernels.field import Space
from edgewise.kernels.lanes import LaneArray, Lanes, Mask, filled, log, square, where
from edgewise.kernels.linear import factorise


@borrowing_step
def prepare(space: Space, block: LaneArray, width: int) -> None:
    """Add normal priors to the likelihood's slope and curvature, and factorise in place."""
    size = width * len(block[0])
    curvature, slope = square(space.curvature, size), space.slope
    for j in range(size):
        slope[j] -= space.precisions[j] * block[j % width, j // width]
        curvature[j, j] = curvature[j, j] * 1.0001 + space.precisions[j]  # against rounding
    factorise(curvature, curvature)
    for j in range(size):
        for k in range(j):
            slope[j] -= curvature[j, k] * slope[k]


@borrowing_step
def propose(space: Space, block: LaneArray, width: int, included: Mask, memory: float) -> Lanes:
    """Fill `space.move` from `space.noise`, and return its log density.

    A `memory` of 0 is a fresh draw; near 1, a small step.
    """
    size = width * len(block[0])
    factor, density = square(space.curvature, size), filled(block, 0.0)
    for j in range(size - 1, -1, -1):
        noise, pivot = space.noise[j], factor[j, j]
        pull = (1 - memory) * space.slope[j] + math.sqrt((1 - memory**2) * pivot) * noise
        for k in range(j + 1, size):
            pull -= factor[j, k] * space.move[k]
        move, own = pull / pivot, 0.5 * (log(pivot) - noise * noise)
        if j >= width:
            move = where(included, move, -block[j % width, j // width])
            own = where(included, own, 0.0)
        space.move[j] = move
        density += own
    return density


@borrowing_step
def density_of_return(space: Space, size: int, width: int, included: Mask, memory: float) -> Lanes:
    """The log density of undoing `space.move`, under the approximation at its end."""
    factor, density = square(space.curvature, size), filled(space.move, 0.0)
    for j in range(size):
        pull = (1 - memory) * space.slope[j]
        for k in range(j, size):
            pull += factor[j, k] * space.move[k]
        noise = pull / math.sqrt((1 - memory**2) * factor[j, j])
        own = 0.5 * (log(factor[j, j]) - noise * noise)
        density += own if j < width else where(included, own, 0.0)
    return density
