"""Relabelling whole subjects, for any estimate that can be made from a set of them."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from edgewise.estimators.base import Cancel, Fits, Fitter, Floats
from edgewise.measures.chosen import Measures
from edgewise.measures.edges import EdgeIndex
from edgewise.measures.equality import scatter
from edgewise.resampling.designs import Plan
from edgewise.resampling.relabelling import Relabelling
from edgewise.resampling.runner import Runner
from edgewise.resampling.statistics import Comparison, Statistics, Summaries
from edgewise.resampling.verdicts import Verdicts

#: From which subjects count (..., subject) to estimates (..., item); NaN if they cannot be made.
Estimate: TypeAlias = Callable[[Floats], Floats]

_AT_ONCE = 64


class _SubjectFitter(Fitter):
    """A fit's two "networks" are one row of items each: the estimates, and their variances."""

    compiled, accuracy, column_nodes = True, 1e-9, np.zeros(1, np.intp)

    def __init__(self, estimate: Estimate, sizes: Floats) -> None:
        self.estimate, self.sizes, everyone = estimate, sizes, np.arange(len(sizes))
        runs = np.array_split(everyone, -(-len(sizes) // _AT_ONCE))
        without = np.concatenate([estimate(1.0 * (run[:, None] != everyone)) for run in runs])
        # What each subject adds to the estimate from all, which does not depend on the labels
        pulls = (
            np.nan_to_num(estimate(np.ones(len(sizes))) - without) * (sizes.sum() - sizes)[:, None]
        )
        self.squares = pulls**2 + 1e-12 * np.mean(pulls**2, axis=0) + 1e-200

    def fit(self, weights: Floats, cancel: Cancel, *, precise: bool) -> Fits:
        weights = np.asarray(weights, float)
        values, variances = (
            self.estimate(weights),
            weights @ self.squares / (weights @ self.sizes)[..., None] ** 2,
        )
        failed = np.asarray(np.isnan(values).any(axis=2))
        both, never = np.stack([values, variances], axis=2)[:, :, :, None], np.zeros_like(failed)
        return Fits(both, both[:, :, 0, :, :1], failed, never[..., None], never)

    def unpenalised(self, fits: Fits, ridge: float, cancel: Cancel) -> Floats:
        return fits.networks[:, :, :1]


class _Studentised(Statistics):
    """Groups may differ in how much their subjects vary, and in how long those were observed."""

    def __call__(self, fits: Fits, cancel: Cancel) -> tuple[Floats, Summaries]:
        values, variances = fits.networks[:, :, :, 0].transpose(2, 1, 0, 3)
        if self.comparison.classic:
            sizes, strengths = self.comparison(values.swapaxes(0, 1)), np.abs(values).sum(axis=2)
        else:
            contrasts = self.comparison.contrasts()
            squares = [scatter(values[groups], 1 / variances[groups])[0] for groups in contrasts]
            sizes, strengths = np.sqrt(np.stack(squares, axis=1)), _strengths(values, variances)
        totals, largest = strengths.T[..., None], sizes.max(axis=2)
        return sizes, Summaries(
            largest, np.linalg.norm(sizes, axis=2), sizes[..., :0], totals, totals[..., :0]
        )


def _strengths(values: Floats, variances: Floats) -> Floats:
    """From (group, draw, item) to (group, draw), in standard errors from the groups' mean.

    Noise adds to every absolute weight, but only its variance to a squared one.
    """
    totals, common = (values**2 - variances).sum(axis=2), scatter(values, 1 / variances)[1]
    noise = (4 * common**2 * variances + 2 * variances**2).sum(axis=2) + 1e-200
    return np.asarray((totals - scatter(totals, 1 / noise)[1]) / np.sqrt(noise.mean(axis=0)))


def compare_subjects(
    estimate: Estimate, sizes: Floats, plan: Plan, settings: dict[str, Any], runner: Runner
) -> Verdicts:
    """`sizes` (subject,) is how much data each has. The observed groups must have estimates."""
    fitter = _SubjectFitter(estimate, sizes)
    comparison = Comparison(np.bincount(plan.labels), 1, bool(settings["classic"]))
    items = np.zeros(fitter.squares.shape[1], np.intp)
    statistics = _Studentised(fitter, comparison, EdgeIndex(items, items, items), Measures(), ())

    def prepared(cancel: Cancel) -> Relabelling:
        observed = fitter.fit(plan.weights(plan.labels[None]), cancel, precise=True)
        return Relabelling(statistics, plan, None, observed, settings["n_resamples"], cancel)

    test = runner.call(prepared)
    return Verdicts(test, test.run(runner, settings["seed"]), settings["correction"])
