"""Ratings as cuts through underlying normal scores."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from edgewise.estimators.base import Floats


def normal_scores(counts: NDArray[np.number]) -> Floats:
    """Each level's mean on the underlying scale, which gives a crowded floor its true distance."""
    shares, heights = counts / counts.sum(), np.zeros(len(counts) + 1)
    heights[1:-1] = np.exp(-(ndtri(np.cumsum(shares)[:-1]) ** 2) / 2) / np.sqrt(2 * np.pi)
    return np.asarray(-np.diff(heights) / shares)


def latent_log_odds(values: Floats, smooth: NDArray[np.bool_], groups: NDArray[np.bool_]) -> Floats:
    """The pairwise part of the log odds (row, group), if groups share their latent correlations.

    Each group has its own cuts. To first order, scores that keep shares r and s of the latent
    variances have the covariance r * s * correlation, and are treated as normal.
    """
    members = list(groups.T)
    scores = [_scores_in(values, smooth, rows) for rows in members]
    kept = [np.mean(own[rows] ** 2, axis=0) for own, rows in zip(scores, members, strict=True)]
    products = sum(own[rows].T @ own[rows] for own, rows in zip(scores, members, strict=True))
    room = sum(rows.sum() * np.outer(r, r) for r, rows in zip(kept, members, strict=True))
    # A few rows' worth of independence steadies the inverse when there are many nodes.
    latent = products / (room + len(smooth))

    log_densities = []
    for own, r in zip(scores, kept, strict=True):
        spread = np.sqrt(np.maximum(r, 1e-12))
        correlation = latent * np.outer(spread, spread)
        np.fill_diagonal(correlation, 1)
        eigenvalues, axes = np.linalg.eigh(correlation)
        along = (own / spread) @ axes
        log_densities.append(along**2 @ (1 - 1 / np.maximum(eigenvalues, 0.02)) / 2)
    return np.column_stack(log_densities)


def _scores_in(values: Floats, smooth: NDArray[np.bool_], rows: NDArray[np.bool_]) -> Floats:
    """Every row's scores on the scale of the group in `rows`; 0 for a gap."""
    scores = np.nan_to_num(values)
    for j in np.flatnonzero(~smooth):
        known = ~np.isnan(values[:, j])
        _, codes, pooled = np.unique(values[known, j], return_inverse=True, return_counts=True)
        counts = np.bincount(codes[rows[known]], minlength=len(pooled))
        # Two pooled rows give a score to levels that this group never used.
        scores[known, j] = normal_scores(counts + 2 * pooled / len(values))[codes]
    return scores
