"""Fitting many samples side by side in vector lanes."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Cancel, Fits, Fitter, Floats
from edgewise.kernels.lanes import LaneArray, lane_count


class LaneFits(NamedTuple):
    """As `Fits`, with one leading axis. It may run on into padding."""

    networks: Floats
    failed: NDArray[np.bool_]
    isolated: NDArray[np.bool_]


class BatchedFitter(Fitter):
    """Runs resamples in single precision, and repeats in double any that were too hard for it."""

    compiled = True

    @abstractmethod
    def fit_lanes(self, weights: LaneArray, cancel: Cancel) -> LaneFits:
        """Fit `weights` (batch, row) in their own precision."""

    def fit(self, weights: Floats, cancel: Cancel, *, precise: bool) -> Fits:
        draws, groups, rows = weights.shape
        # Lanes run in step, so samples of one group, which behave alike, go together.
        samples = weights.transpose(1, 0, 2).reshape(-1, rows)
        fits = self._fit_samples(samples, np.float64 if precise else np.float32, cancel)
        hard = np.flatnonzero(fits.failed)
        if hard.size and not precise:
            repeated = self._fit_samples(samples[hard], np.float64, cancel)
            for whole, part in zip(fits, repeated, strict=True):
                whole[hard] = part
        parts = (fits.networks[:, None], fits.failed, fits.isolated)
        return Fits._make(p.reshape(groups, draws, *p.shape[1:]).swapaxes(0, 1) for p in parts)

    def _fit_samples(self, samples: Floats, dtype: type, cancel: Cancel) -> LaneFits:
        count, rows = samples.shape
        width = lane_count(dtype)
        if count % width:
            samples = np.pad(samples, ((0, -count % width), (0, 0)), mode="edge")
        weights = LaneArray(dtype, len(samples) // width, rows)
        weights.values[...] = samples.reshape(-1, width, rows).swapaxes(1, 2)
        return LaneFits._make(part[:count] for part in self.fit_lanes(weights, cancel))


def by_sample(array: LaneArray) -> NDArray[Any]:
    """Merge the batch and lane axes into one leading axis."""
    return np.moveaxis(array.values, -1, 1).reshape(-1, *array.values.shape[1:-1])
