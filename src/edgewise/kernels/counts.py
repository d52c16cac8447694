"""Row weights for the bootstrap."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import kernel


@kernel
def tally_picks(
    bits: NDArray[np.uint32],
    starts: NDArray[np.uint64],
    sizes: NDArray[np.uint64],
    units: NDArray[np.uint64],
    cells: NDArray[np.uint64],
    weights: NDArray[Any],
) -> None:
    """Each unit's `bits` (draw, unit) pick one from its pool, `starts` to `starts + sizes`.

    `weights` (cell, draw, row) gets how often the unit of each row was picked.
    """
    counts = np.zeros(len(starts), np.int32)
    for draw in range(len(bits)):
        counts[:] = 0
        for unit in range(len(starts)):
            counts[starts[unit] + (bits[draw, unit] * sizes[unit] >> np.uint64(32))] += 1
        for row in range(len(units)):
            weights[cells[row], draw, row] = counts[units[row]]
