"""Fitting many samples side by side in vector lanes."""

from abc import abstractmethod

import numpy as np

from edgewise.estimators.base import Cancel, Fits, Fitter, Floats
from edgewise.estimators.correlations import fisher_z, invert
from edgewise.kernels.lanes import LaneArray, in_lanes


class BatchedFitter(Fitter):
    """Runs resamples in single precision, and repeats in double any that were too hard for it."""

    compiled = True

    @abstractmethod
    def fit_lanes(self, weights: LaneArray, cancel: Cancel) -> Fits:
        """Fit `weights` (batch, row) in their own precision, with samples as the leading axis."""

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
        return Fits._make(p.reshape(groups, draws, *p.shape[1:]).swapaxes(0, 1) for p in fits)

    def _fit_samples(self, samples: Floats, dtype: type, cancel: Cancel) -> Fits:
        fits = self.fit_lanes(in_lanes(samples, dtype), cancel)
        return Fits._make(part[: len(samples)] for part in fits)

    def unpenalised(self, fits: Fits, ridge: float, cancel: Cancel) -> Floats:
        draws, groups, p, _ = fits.correlations.shape
        shrunk = fits.correlations.reshape(-1, p, p) * (1 - ridge)
        shrunk[:, np.arange(p), np.arange(p)] = 1
        return fisher_z(invert(shrunk, cancel)[0]).reshape(draws, groups, 1, p, p)
