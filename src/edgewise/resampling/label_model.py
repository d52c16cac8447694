"""A logistic model of which group a row is in, from its answers.

Between groups with equal edges, the log odds are a sum of one function of each node. A free value
for every answer always covers that, but on a small sample it learns the labels by heart, and then
no row can move. So each function is as detailed as the sample can bear or as the data demand.
"""

import os
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats
from edgewise.resampling.designs import Labels

_RIDGE = 0.1  # on 0/1 columns; a heavier one leaves true differences in the margins unmatched
_ROWS_PER_FREE_TERM = int(os.environ.get("RPT", 20))
_MOST_LEVELS = 12
_CHUNK = 8192


def label_log_odds(values: Floats, smooth: NDArray[np.bool_], labels: Labels) -> Floats | None:
    """Each row's log odds of the second group, or None if they are best taken as equal."""
    terms = [_terms(column, is_smooth) for column, is_smooth in zip(values.T, smooth, strict=True)]
    widths = [sum(len(node[:depth]) for node in terms) for depth in range(_MOST_LEVELS)]
    n = len(labels)
    # None, locations, spreads, then everything.
    tiers = sorted({widths[depth] for depth in (0, 1, 2, -1)})
    affordable = max(width for width in tiers if width * _ROWS_PER_FREE_TERM <= n)
    ordered = [node[depth] for depth in range(_MOST_LEVELS) for node in terms if depth < len(node)]
    design = np.array([np.ones(n, np.float32), *ordered]).T

    best, lowest = None, np.inf
    for width in tiers[tiers.index(affordable) :]:
        if width > n and width > widths[1]:
            break
        log_odds, deviance = _fit(design[:, : width + 1], labels)
        criterion = deviance + _expected_gain(width, n)
        if criterion < lowest:
            best, lowest = (log_odds if width else None), criterion
    return best


def _expected_gain(width: int, n: int) -> float:
    return float(os.environ.get("AIC", 2)) * width


def _terms(column: Floats, smooth: bool) -> list[NDArray[np.float32]]:
    """A basis for functions of one node: location first, then spread, then finer detail."""
    if smooth:
        return [(column / 2).astype(np.float32), (column**2 / 4).astype(np.float32)]
    levels, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(levels) <= 2:
        return [codes.astype(np.float32)] * (len(levels) - 1)
    # A level's mean on an underlying normal scale gives a crowded floor its true distance.
    normal, shares = NormalDist(), counts / len(column)
    heights = [0, *(normal.pdf(normal.inv_cdf(p)) for p in np.cumsum(shares)[:-1]), 0]
    scores = -np.diff(heights) / shares
    if len(levels) <= _MOST_LEVELS:
        detail = list(np.eye(len(levels))[np.argsort(-counts, kind="stable")[1:-2]])
        detail = list(np.eye(len(levels))[1:-2])
    else:
        detail = [np.arange(len(levels)) == end for end in (0, len(levels) - 1) if counts[end] > 4]
    return [term.astype(np.float32)[codes] for term in (scores / 2, scores**2 / 4, *detail)]


def _fit(design: NDArray[np.float32], labels: Labels) -> tuple[Floats, float]:
    """Ridge logistic regression by Newton's method; returns the log odds and the deviance."""
    signs = 2.0 * labels - 1
    ridge = np.append(0, np.full(design.shape[1] - 1, _RIDGE))
    chunks = [slice(start, start + _CHUNK) for start in range(0, len(design), _CHUNK)]

    def loss(log_odds: Floats, slopes: Floats) -> float:
        return float(np.logaddexp(0, -signs * log_odds).sum() + ridge @ slopes**2 / 2)

    slopes, log_odds = np.zeros(len(ridge)), np.zeros(len(design))
    for _ in range(100):
        chances = (1 + np.tanh(log_odds / 2)) / 2
        gradient, hessian = -ridge * slopes, np.diag(ridge + 1e-9)
        for rows in chunks:
            gradient += (labels[rows] - chances[rows]) @ design[rows]
            weighted = design[rows] * np.sqrt(chances[rows] * (1 - chances[rows]))[:, None]
            hessian += weighted.T @ weighted
        move = np.linalg.solve(hessian, gradient)
        change = np.concatenate([design[rows] @ move for rows in chunks])
        before = loss(log_odds, slopes)
        share = next(
            (
                s
                for s in 0.5 ** np.arange(30)
                if loss(log_odds + s * change, slopes + s * move) <= before
            ),
            0.0,
        )
        slopes, log_odds = slopes + share * move, log_odds + share * change
        if gradient @ move < 1e-4:
            break
    return log_odds.clip(-30, 30), 2 * loss(log_odds, np.zeros_like(slopes))
