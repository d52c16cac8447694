"""A logistic model of which group a row is in, from its answers.

Between groups with equal edges, the log odds are a sum of one function of each node. A free value
for every answer always covers that, but on a small sample it learns the labels by heart, and then
no row can move. So each function is as detailed as the sample can bear, or as the data demand.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats
from edgewise.resampling.designs import Labels
from edgewise.resampling.latent import latent_log_odds, normal_scores

_RIDGE = 0.1  # on 0/1 columns; a heavier one leaves true differences in the margins unmatched
_ROWS_PER_FREE_TERM = 20
SHORT_SCALE = 12  # the most levels that each get a term of their own
_CHUNK = 8192

Term = NDArray[np.float32]


class _Fit(NamedTuple):
    log_odds: Floats
    slopes: Floats
    deviance: float


def label_log_odds(values: Floats, smooth: NDArray[np.bool_], labels: Labels) -> Floats | None:
    """Each row's log odds of the second group, or None if they are best taken as equal."""
    design, widths = _design(values, smooth)
    n = len(labels)
    affordable = max(width for width in widths if width * _ROWS_PER_FREE_TERM <= n)
    candidates = sorted({w for w in widths if affordable <= w <= n // 2})
    fits = {width: _fit(design[:, : width + 1], labels, np.zeros(n)) for width in candidates}
    width = min(fits, key=lambda width: fits[width].deviance + 2 * width * n / (n - width))  # AICc
    if not width:
        return _from_clear_differences(design[:, 1 : widths[1] + 1], labels)
    fit = fits[width]
    if width > widths[1]:
        shift = latent_log_odds(values, smooth, labels)
        fit = _allow_shift(design[:, : width + 1], labels, fit, shift)
    return fit.log_odds.clip(-30, 30)


def _from_clear_differences(locations: Term, labels: Labels) -> Floats | None:
    """With too few rows for a term each, pool the nodes that clearly differ into one term."""
    centred = locations - locations.mean(axis=0, dtype=float)
    contrast = (labels - labels.mean()) / labels.std()
    z = contrast @ centred / np.sqrt((centred**2).sum(axis=0) + 1e-12)
    clear = np.abs(z) > NormalDist().inv_cdf(1 - 0.025 / max(len(z), 1))  # Bonferroni
    if not clear.any():
        return None
    pooled = centred[:, clear] @ z[clear]
    design = np.column_stack([np.ones(len(labels)), pooled / pooled.std()]).astype(np.float32)
    return _fit(design, labels, np.zeros(len(labels))).log_odds.clip(-30, 30)


def _allow_shift(design: Term, labels: Labels, fit: _Fit, shift: Floats) -> _Fit:
    """Add the share of `shift`, from none to all, that fits best.

    "Equal edges" has two readings for ratings: equal interactions between answers (no shift) or
    equal correlations between what they measure (all of it). They part when spreads differ, and
    the test must hold its level under both.
    """
    extended = np.column_stack([shift.astype(np.float32), design])
    share = _fit(extended, labels, fit.log_odds).slopes[0].clip(0, 1)
    return _fit(design, labels, fit.log_odds + share * shift) if share else fit


def _design(values: Floats, smooth: NDArray[np.bool_]) -> tuple[Term, list[int]]:
    """Ones and all terms, and how many terms cover: nothing, locations, spreads, everything."""
    by_node = [_terms(column, flag) for column, flag in zip(values.T, smooth, strict=True)]
    by_depth = [
        term for depth in range(SHORT_SCALE) for node in by_node for term in node[depth : depth + 1]
    ]
    widths = [sum(len(node[:depth]) for node in by_node) for depth in (0, 1, 2, SHORT_SCALE)]
    return np.array([np.ones(len(values), np.float32), *by_depth]).T, widths


def _terms(column: Floats, smooth: bool) -> list[Term]:
    """A basis for functions of one node, about as spread as a 0/1 column: coarsest first."""
    if smooth:
        return [(column / 2).astype(np.float32), (column**2 / 4).astype(np.float32)]
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    levels = np.arange(len(counts))
    if len(levels) <= 2:
        return [codes.astype(np.float32)] * (len(levels) - 1)
    scores = normal_scores(counts)
    singled_out = levels[1:-2] if len(levels) <= SHORT_SCALE else levels[[0, -1]]
    terms = [scores / 2, scores**2 / 4, *(levels == level for level in singled_out)]
    return [term.astype(np.float32)[codes] for term in terms]


def _fit(design: Term, labels: Labels, offset: Floats) -> _Fit:
    """Ridge logistic regression by Newton's method, in chunks of rows to bound the memory."""
    signs, ridge = 2.0 * labels - 1, np.where((design == 1).all(axis=0), 1e-9, _RIDGE)
    chunks = [slice(start, start + _CHUNK) for start in range(0, len(design), _CHUNK)]

    def loss(log_odds: Floats, slopes: Floats) -> float:
        return float(np.logaddexp(0, -signs * log_odds).sum() + ridge @ slopes**2 / 2)

    slopes, log_odds = np.zeros(len(ridge)), offset
    for _ in range(100):
        chances = (1 + np.tanh(log_odds / 2)) / 2
        gradient, hessian = -ridge * slopes, np.diag(ridge)
        for rows in chunks:
            gradient += (labels[rows] - chances[rows]) @ design[rows]
            weighted = design[rows] * np.sqrt(chances[rows] * (1 - chances[rows]))[:, None]
            hessian += weighted.T @ weighted
        move = np.linalg.solve(hessian, gradient)
        if gradient @ move < 1e-4:
            break
        change = np.concatenate([design[rows] @ move for rows in chunks])
        before = loss(log_odds, slopes)
        while loss(log_odds + change, slopes + move) > before:
            change, move = change / 2, move / 2
        slopes, log_odds = slopes + move, log_odds + change
    return _Fit(log_odds, slopes, 2 * loss(log_odds, np.zeros_like(slopes)))
