"""Temporal, contemporaneous and between-person networks, from each subject's cross-products."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats
from edgewise.estimators.requirements import SINGULAR

NETWORKS = ("temporal", "contemporaneous", "between")


@dataclass(frozen=True)
class Moments:
    """Of each subject. Weights (..., subject) say which of them make up a group."""

    lagged: Floats  # (subject, 2 * node, 2 * node): of a beep's values and then the next one's
    pairs: Floats  # (subject,): how many such pairs of beeps
    means: Floats  # (subject, node)

    @classmethod
    def of(
        cls,
        values: Floats,
        subjects: NDArray[np.intp],
        follows: NDArray[np.bool_],
        labels: NDArray[np.int8],
        classic: bool,
    ) -> "Moments":
        """Rows are in order. `follows` marks those that come right after the row before."""
        starts, beeps = np.flatnonzero(np.diff(subjects, prepend=-1)), np.bincount(subjects)
        values = values / (1 if classic else np.abs(values).max(axis=0))
        means = np.add.reduceat(values, starts) / beeps[:, None]
        centred = values - means[subjects]
        for group in () if classic else range(labels.max() + 1):
            own = labels == group
            rows = own[subjects]
            centred[rows] /= np.sqrt((centred[rows] ** 2).sum(axis=0) / (rows.sum() - own.sum()))
            apart = means[own] - means[own].mean(axis=0)
            spreads = apart.std(axis=0, ddof=1)
            means[own] = apart / np.where(spreads > 1e-9, spreads, np.inf)
        both = np.hstack([np.roll(centred, 1, axis=0), centred]) * follows[:, None]
        lagged = np.array([part.T @ part for part in np.split(both, starts[1:])])
        moments = cls(lagged, np.add.reduceat(follows.astype(float), starts), means)
        return moments if classic else moments._with_centring_undone(beeps)

    def _with_centring_undone(self, beeps: NDArray[np.intp]) -> "Moments":
        """A subject's own mean takes the variance of that mean from every product (Nickell's bias).

        Left in, it would make a group with fewer beeps seem less persistent.
        """
        corrected, p = self, self.means.shape[1]
        spreads = np.sqrt(self.lagged.diagonal(axis1=1, axis2=2)[:, p:] / self.pairs[:, None])
        for _ in range(3):
            slopes, noise = corrected._regression(np.ones(len(beeps)))
            if np.isnan(slopes).any():
                break
            # Near a unit root the long-run variance has no bound, but a short series' mean has.
            slopes *= 0.85 / max(np.abs(np.linalg.eigvals(slopes)).max(), 0.85)
            lasting = np.linalg.inv(np.eye(p) - slopes)
            relative = spreads / np.sqrt(np.average(spreads**2, axis=0, weights=self.pairs))
            long_run = (
                lasting.T
                @ noise
                @ lasting
                / self.pairs.sum()
                * relative[:, None]
                * relative[:, :, None]
            )
            lost = np.tile(long_run, (2, 2)) * (self.pairs / beeps)[:, None, None]
            corrected = Moments(self.lagged + lost, self.pairs, self.means)
        return corrected

    def _regression(self, weights: Floats) -> tuple[Floats, Floats]:
        """The slopes (..., from, to), and the residuals' cross-products."""
        sums, p = np.tensordot(weights, self.lagged, 1), self.means.shape[1]
        slopes = _inverse(sums[..., :p, :p]) @ sums[..., :p, p:]
        return slopes, sums[..., p:, p:] - sums[..., p:, :p] @ slopes

    def network(self, name: str, weights: Floats) -> Floats:
        """As (..., node, node); NaN where it is singular."""
        if name == "between":
            centred = self.means - self.means.mean(axis=0)
            totals = weights @ centred
            products = np.tensordot(weights, centred[:, None] * centred[:, :, None], 1)
            return _partials(
                products
                - totals[..., None] * totals[..., None, :] / weights.sum(-1)[..., None, None]
            )
        slopes, residuals = self._regression(weights)
        return slopes if name == "temporal" else _partials(residuals)


def _inverse(products: Floats) -> Floats:
    products, identity = np.nan_to_num(products), np.eye(products.shape[-1])
    squares = products.diagonal(axis1=-2, axis2=-1)
    scales = np.sqrt(np.where(squares > 0, squares, np.inf))  # rounding can leave them negative
    outer = scales[..., None] * scales[..., None, :]
    inverse = np.linalg.inv(products / outer + 1e-14 * identity)
    regular = np.abs(inverse).max(axis=(-2, -1), keepdims=True) < 1 / SINGULAR
    return np.asarray(np.where(regular, inverse, np.nan) / outer)


def _partials(products: Floats) -> Floats:
    inverse = _inverse(products)
    scales = np.sqrt(np.abs(inverse.diagonal(axis1=-2, axis2=-1)))
    return np.asarray(
        -inverse / scales[..., None] / scales[..., None, :] * (1 - np.eye(scales.shape[-1]))
    )
