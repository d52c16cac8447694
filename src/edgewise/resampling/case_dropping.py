"""Whether edges and node measures keep their order in smaller samples (Epskamp et al., 2018)."""

import numpy as np

from edgewise.estimators.base import Cancel, Floats
from edgewise.resampling.bootstrap import Reader, Units
from edgewise.resampling.runner import Block, Runner

DROPPED = np.linspace(0.05, 0.75, 15).round(2)
ENOUGH, SURE = 0.7, 0.95  # the correlation to reach, and in what share of the subsamples


def correlations(
    reader: Reader,
    units: Units,
    observed: Floats,
    sets: list[slice],
    runner: Runner,
    each: int,
    seed: int,
) -> Floats:
    """With the `observed` (cell, item), for each of the `sets` of items: (draw, share, cell, set).

    A subsample that cannot be fitted, or whose values are all equal, counts as 0.
    """
    found: list[Floats] = []

    def work(block: Block, cancel: Cancel) -> Floats:
        # Fits that run side by side should be alike, so the shares follow each other.
        dropped = DROPPED[(block.start + np.arange(block.size)) // each]
        values = reader(units.thinned(block.rng(), dropped), cancel)
        by_set = [np.vecdot(_unit(values[..., items]), _unit(observed[:, items])) for items in sets]
        return np.asarray(np.nan_to_num(np.stack(by_set, axis=2)))

    draws, size = each * len(DROPPED), reader.block_size(units)
    runner.run_blocks(work, found.append, draws=draws, block_size=size, seed=seed)
    return np.concatenate(found).reshape(len(DROPPED), each, -1, len(sets)).swapaxes(0, 1)


def _unit(values: Floats) -> Floats:
    centred = values - values.mean(axis=-1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=-1, keepdims=True)
    return np.asarray(centred / np.where(lengths > 1e-9, lengths, np.inf))


def stability_coefficients(found: Floats) -> Floats:
    """As (cell, set): the largest share that can be dropped, as can every smaller one."""
    holds = np.logical_and.accumulate((found >= ENOUGH).mean(axis=0) >= SURE)
    return np.asarray(np.append(0, DROPPED)[holds.sum(axis=0)])
