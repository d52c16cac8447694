"""Ridge multinomial regression of the labels, with a free intercept for each stratum."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats
from edgewise.resampling.strata import Codes, Labels

_RIDGE = 0.1  # on 0/1 columns; a heavier one leaves true differences in the margins unmatched
_CHUNK = 8192


class Fit(NamedTuple):
    log_odds: Floats  # (unit, group): the logarithms of the chances
    deviance: float


class Regressor:
    """Fits labels that are sorted by stratum. Each unit counts as 1 / `design_effect`."""

    def __init__(self, labels: Labels, strata: Codes, design_effect: float = 1.0) -> None:
        self.outcomes = (labels[:, None] == np.arange(labels.max() + 1)).astype(float)
        self.strata, self.sizes = strata, np.bincount(strata)
        self.shares = self.stratum_means(self.outcomes)
        # Its own intercept takes one unit's worth of evidence from each stratum.
        self.weights = (self.shares.max(axis=1) < 1) * (1 - 1 / self.sizes[strata]) / design_effect
        self.rows = round(self.weights.sum()) + 1
        self.baseline = np.log(np.maximum(self.shares, 1e-13))

    def stratum_means(self, values: NDArray[np.floating]) -> Floats:
        """For each unit."""
        sums = np.add.reduceat(values, np.cumsum(self.sizes) - self.sizes, dtype=float)
        return np.asarray(sums / self.sizes[:, None])[self.strata]

    def variances(self, centred: Floats) -> Floats:
        """Of each group's sum of terms that are centred in the strata, if the labels are random."""
        scales = np.divide(1, self.weights, out=np.zeros_like(self.weights), where=self.weights > 0)
        return np.asarray((self.shares * (1 - self.shares)).T * scales @ centred**2)

    def score(self, fit: Fit, direction: Floats) -> float:
        """How fast the log-likelihood rises as the log odds move along `direction`."""
        return float(
            self.weights @ ((self.outcomes - np.exp(fit.log_odds)) * direction).sum(axis=1)
        )

    def fit(self, design: NDArray[np.float32], offset: Floats) -> Fit:
        """Newton's method. The ridge treats all groups alike."""
        others, width = self.outcomes.shape[1] - 1, design.shape[1]
        ridge = np.kron(2 * (np.eye(others) - 1 / (others + 1)), _RIDGE * np.eye(width))

        def loss(log_odds: Floats, slopes: Floats) -> float:
            misfit = -self.weights @ (log_odds * self.outcomes).sum(axis=1)
            return float(misfit + slopes @ ridge @ slopes / 2)

        slopes, log_odds = np.zeros(len(ridge)), _normalised(offset)
        for _ in range(100):
            move, change, gain = self._newton_step(design, np.exp(log_odds), ridge, slopes)
            if gain < 1e-4:
                break
            before = loss(log_odds, slopes)
            while loss(moved := _normalised(log_odds + change), slopes + move) > before + 1e-9:
                change, move = change / 2, move / 2
            slopes, log_odds = slopes + move, moved
        return Fit(log_odds, 2 * loss(log_odds, np.zeros_like(slopes)))

    def _newton_step(
        self, design: NDArray[np.float32], chances: Floats, ridge: Floats, slopes: Floats
    ) -> tuple[Floats, Floats, float]:
        """The move in the slopes and in the log odds, and twice the gain that it promises."""
        (n, width), others, strata = design.shape, chances.shape[1] - 1, len(self.sizes)
        errors = (self.outcomes - chances)[:, 1:] * self.weights[:, None]
        gradient, hessian = np.zeros((others, width)), np.zeros((others, width, others, width))
        own, cross = np.zeros((strata, others, others)), np.zeros((strata, others, others, width))
        chunks = [slice(start, start + _CHUNK) for start in range(0, n, _CHUNK)]
        for rows in chunks:  # to bound the memory
            gradient += errors[rows].T @ design[rows]
            present, starts = np.unique(self.strata[rows], return_index=True)
            for k, m in zip(*np.tril_indices(others), strict=True):
                sign, partner = (
                    (1, 1 - chances[rows, k + 1]) if k == m else (-1, chances[rows, m + 1])
                )
                roots = np.sqrt(self.weights[rows] * chances[rows, k + 1] * partner.clip(0))
                weighted = design[rows] * roots[:, None]
                hessian[k, :, m] += sign * (weighted.T @ weighted)
                own[present, k, m] += sign * np.add.reduceat(roots**2, starts)
                cross[present, k, m] += sign * np.add.reduceat(weighted * roots[:, None], starts)
                hessian[m, :, k], own[:, m, k] = hessian[k, :, m], own[:, k, m]
                cross[:, m, k] = cross[:, k, m]

        # The intercepts are solved for first, stratum by stratum.
        inverse = np.linalg.inv(own + 1e-6 * np.eye(others))
        totals = np.add.reduceat(errors, np.cumsum(self.sizes) - self.sizes)[:, :, None]
        coupling = cross.reshape(strata * others, others * width)
        follows = (inverse @ cross.reshape(strata, others, others * width)).reshape(coupling.shape)
        alone = (inverse @ totals).ravel()
        pull = gradient.ravel() - ridge @ slopes - alone @ coupling
        move = np.linalg.solve(hessian.reshape(ridge.shape) + ridge - coupling.T @ follows, pull)
        change = np.zeros(chances.shape)
        change[:, 1:] = (alone - follows @ move).reshape(strata, others)[self.strata]
        for rows in chunks:
            change[rows, 1:] += design[rows] @ move.reshape(others, width).T
        return move, change, float(pull @ move + alone @ totals.ravel())


def _normalised(log_odds: Floats) -> Floats:
    by_group = np.ascontiguousarray(log_odds.T)  # NumPy reduces a short last axis slowly
    by_group = by_group - by_group.max(axis=0)
    return np.asarray((by_group - np.log(np.exp(by_group).sum(axis=0))).T)
