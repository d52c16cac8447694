"""Whether chains have run long enough."""

from functools import cached_property

import numpy as np

from edgewise.bayes.chains import Posterior
from edgewise.estimators.base import Floats
from edgewise.kernels.field import Prior

# Many short chains disagree more than a few long ones, so the bound is wider than the usual 1.01.
MOST_RHAT, LEAST_ESS, _LEAST_SWITCHES = 1.1, 400, 50


class Convergence:
    """An inclusion probability or a weight may err by `error`.

    A weight with an SD over 1 may err by that share of its SD, or more if that is tempered.
    """

    def __init__(self, posterior: Posterior, prior: Prior, error: float, pairs: int) -> None:
        self.posterior, self.prior, self.error, self.pairs = posterior, prior, error, pairs

    @cached_property
    def _draws(self) -> Floats:
        """As (parameter, group, chain, draw)."""
        return np.asarray(np.moveaxis(self.posterior.draws("last"), (0, 1), (2, 3)), float)

    @cached_property
    def rhat(self) -> Floats:
        """Each parameter's worst over the groups, as is `ess`."""
        from arviz_stats.base import array_stats

        with np.errstate(all="ignore"):
            return np.asarray(np.nan_to_num(array_stats.rhat(self._draws), nan=np.inf).max(axis=1))

    @cached_property
    def ess(self) -> Floats:
        from arviz_stats.base import array_stats

        return np.asarray(np.nan_to_num(array_stats.ess(self._draws)).min(axis=1))

    @property
    def imprecise(self) -> np.ndarray:
        """Blocks whose chains disagree, or that are undecided yet hardly ever switch."""
        found = self.posterior
        stuck = (np.minimum(found.inclusion, found.exclusion) > 0.05) & (
            found.switches < _LEAST_SWITCHES
        )
        return np.asarray(self.prior.selected & ((found.mcse > self.error) | stuck))

    @property
    def mixed(self) -> bool:
        return bool(self.rhat.max() <= MOST_RHAT and self.ess.min() >= LEAST_ESS)

    @property
    def converged(self) -> bool:
        return not self.imprecise.any() and self.mixed

    def enough(self) -> bool:
        """The cheap checks come first."""
        by_chain = self.posterior.draws("means")[:, :, : self.pairs].mean(axis=1, dtype=float)
        errors = by_chain.std(axis=0, ddof=1) / np.sqrt(len(by_chain))
        spreads = self._draws[: self.pairs].std(axis=(2, 3))
        # Far out in a Cauchy tail a mean may never settle, so a few are let off.
        rough = errors > self.error * np.maximum(spreads / self.prior.temper, 1)
        return bool(rough.mean() <= 0.02) and self.converged
