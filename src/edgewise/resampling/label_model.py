"""A logistic model of which group a unit is in, from its answers.

Between groups with equal edges, the log odds are a sum of one function of each node. A free value
for every answer always covers that, but on a small sample it learns the labels by heart, and then
no row can move. So each function is as detailed as the sample can bear, or as the data demand.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats
from edgewise.resampling.design_effect import of_means
from edgewise.resampling.designs import Plan
from edgewise.resampling.latent import latent_log_odds, normal_scores
from edgewise.resampling.multinomial import Fit, Regressor

_ROWS_PER_FREE_TERM = 20
_MOST_SLOPES = 5000
SHORT_SCALE = 12  # the most levels that each get a term of their own

Term = NDArray[np.float32]


class Answers(NamedTuple):
    """What the model reads, with a row for each unit."""

    values: Floats  # NaN for a gap
    smooth: NDArray[np.bool_]  # (column,): standardised, so that two terms cover it
    nominal: NDArray[np.bool_]
    covariate: NDArray[np.bool_]


def label_log_odds(answers: Answers, plan: Plan) -> Floats | None:
    """Each unit's log chance of each group, or None if no unit leans to any.

    Groups whose nodes are all smooth can still differ in their gaps, and so in their precision.
    """
    order = np.argsort(plan.strata, kind="stable")
    answers, labels = answers._replace(values=answers.values[order]), plan.labels[order]
    model, gaps = Regressor(labels, plan.strata[order]), np.isnan(answers.values)
    if plan.clusters is not None:
        # Else chance differences between a few clusters would pass for the groups' margins.
        effect = of_means(answers.values[:, ~answers.covariate], model, plan.clusters[order])
        model = Regressor(labels, plan.strata[order], effect)
    always = np.zeros((len(order), 0), np.float32)
    if gaps.any():
        always = _clear_differences(np.column_stack([gaps.sum(1), gaps[:, gaps.any(0)]]), model)
    if (answers.smooth | answers.covariate).all():
        fit = model.fit(always, model.baseline) if always.size else None
    else:
        fit = _fit_answers(answers, always, model)
    return None if fit is None else fit.log_odds.clip(-30)[np.argsort(order)]


def _fit_answers(answers: Answers, always: Term, model: Regressor) -> Fit | None:
    terms, widths = _design(answers)
    n, others = model.rows, model.outcomes.shape[1] - 1
    design, fixed = np.hstack([always, terms]), always.shape[1]
    possible = [width for width in widths if width * others <= min(n // 2, _MOST_SLOPES)]
    affordable = max(width for width in possible if width * others * _ROWS_PER_FREE_TERM <= n)
    fits = {
        width: model.fit(design[:, : fixed + width], model.baseline)
        for width in sorted({width for width in possible if width >= affordable})
    }
    width = min(
        fits, key=lambda w: fits[w].deviance + 2 * w * others * n / (n - w * others)
    )  # AICc
    if not width:
        pooled = np.hstack([always, _clear_differences(terms[:, : widths[1]], model)])
        return model.fit(pooled, model.baseline) if pooled.size else None
    if width == widths[1]:
        return fits[width]
    scaled = ~(answers.nominal | answers.covariate)
    shift = latent_log_odds(answers.values[:, scaled], answers.smooth[scaled], model.outcomes > 0)
    return _allow_shift(design[:, : fixed + width], model, fits[width], shift)


def _clear_differences(terms: Term, model: Regressor) -> Term:
    """Pool the terms that clearly differ between the groups, into one for each group but one."""
    centred = terms - model.stratum_means(terms)
    z = (model.outcomes - model.shares).T @ centred / np.sqrt(model.variances(centred) + 1e-12)
    z = z[1:] if len(z) == 2 else z
    clear = (np.abs(z) > NormalDist().inv_cdf(1 - 0.025 / max(z.size, 1))).any(axis=0)  # Bonferroni
    if not clear.any():
        return terms[:, :0].astype(np.float32)
    pooled = centred[:, clear] @ z[:, clear].T
    return np.asarray(pooled / np.maximum(pooled.std(axis=0), 1e-12), np.float32)


def _allow_shift(design: Term, model: Regressor, fit: Fit, shift: Floats) -> Fit:
    """Add the share of `shift`, from none to all, that fits best.

    "Equal edges" has two readings for ratings: equal interactions between answers (no shift) or
    equal correlations between what they measure (all of it). They part when spreads differ, and
    the test must hold its level under both.
    """
    if (rise := model.score(fit, shift)) <= 0:
        return fit
    shifted = model.fit(design, fit.log_odds + shift)
    if (fall := model.score(shifted, shift)) >= 0:
        return shifted
    share = rise / (rise - fall)
    return model.fit(design, (1 - share) * fit.log_odds + share * shifted.log_odds)


def _design(answers: Answers) -> tuple[Term, list[int]]:
    """All terms, and how many of them cover: nothing, locations, spreads, everything."""
    by_node = [
        terms
        for column, smooth, nominal in zip(answers.values.T, *answers[1:3], strict=True)
        for terms in _terms(column, smooth, nominal)
    ]
    by_depth = [
        term for depth in range(SHORT_SCALE) for node in by_node for term in node[depth : depth + 1]
    ]
    widths = [sum(len(node[:depth]) for node in by_node) for depth in (0, 1, 2, SHORT_SCALE)]
    terms = np.array(by_depth, np.float32).reshape(-1, len(answers.values))
    if np.isnan(answers.values).any():
        terms = np.where(np.isnan(terms), np.nanmean(terms, axis=1, keepdims=True), terms)
    return terms.T, widths


def _terms(column: Floats, smooth: bool, nominal: bool) -> list[list[Term]]:
    """A basis for functions of one node, about as spread as a 0/1 column: coarsest first.

    A nominal node has no coarse description, so each of its categories counts as a node.
    """
    if smooth:
        return [[(column / 2).astype(np.float32), (column**2 / 4).astype(np.float32)]]
    _, codes, counts = np.unique(np.append(column, np.nan), return_inverse=True, return_counts=True)
    codes, counts, levels = codes[:-1], counts[:-1], np.arange(len(counts) - 1)

    def by_row(term: NDArray[np.generic]) -> Term:
        return np.append(term, np.nan).astype(np.float32)[codes]

    if len(levels) <= 2 or nominal:
        return [[by_row(levels == level)] for level in (levels if len(levels) > 2 else levels[1:])]
    scores = normal_scores(counts)
    singled_out = levels[1:-2] if len(levels) <= SHORT_SCALE else levels[[0, -1]]
    return [list(map(by_row, [scores / 2, scores**2 / 4, *(levels == k for k in singled_out)]))]
