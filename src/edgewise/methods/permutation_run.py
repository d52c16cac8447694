"""A permutation test's parts, joined for one checked data set, and for subsamples of it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from edgewise.data.dataset import Dataset
from edgewise.errors import InputError
from edgewise.estimators.base import Cancel, Estimator, Fits, Fitter, Floats
from edgewise.measures.chosen import Measures, UserFunction
from edgewise.measures.edges import EdgeIndex
from edgewise.methods.estimation import fit_groups
from edgewise.resampling.designs import equal_subsample
from edgewise.resampling.nulls import NullModel, free_margins
from edgewise.resampling.relabelling import Relabelling
from edgewise.resampling.runner import Block, Runner
from edgewise.resampling.statistics import Comparison, Statistics
from edgewise.resampling.verdicts import Verdicts

Fitted: TypeAlias = tuple[Fitter, Fits]  # of the data as given

_MOST_KEPT = 250_000_000  # numbers, over all draws


@dataclass(frozen=True)
class Procedure:
    """What is tested, and how."""

    estimator: Estimator
    classic: bool
    edges: EdgeIndex
    measures: Measures
    functions: Sequence[UserFunction]
    correction: str
    #: The positions of the edges that get p-values of their own; all by default.
    watched: Sequence[int] | None = None

    def statistics(self, fitter: Fitter, dataset: Dataset, classic: bool) -> Statistics:
        comparison = Comparison(np.bincount(dataset.plan.labels), dataset.plan.waves, classic)
        return Statistics(fitter, comparison, self.edges, self.measures, self.functions)

    def run(
        self, dataset: Dataset, runner: Runner, draws: int, seed: int, given: Fitted | None = None
    ) -> tuple[Verdicts, Fits]:
        """Also returns the fits that were tested, which are those `given` where that will do."""
        test, fits = self.prepare(dataset, runner, draws, given)
        return Verdicts(test, test.run(runner, seed), self.correction), fits

    def prepare(
        self, dataset: Dataset, runner: Runner, draws: int, given: Fitted | None = None
    ) -> tuple[Relabelling, Fits]:
        null = NullModel(dataset.observations)
        if not self.classic:
            null = free_margins(dataset.observations, dataset.plan, self.estimator.indifference)
        if given is None or null.standardised:
            fitter = self.estimator.prepare(null.data)
            given = fitter, (fit_groups if given is None else _refit)(fitter, dataset, runner)
        fitter, fits = given
        statistics = self.statistics(fitter, dataset, self.classic)
        test = runner.call(
            lambda cancel: Relabelling(
                statistics, dataset.plan, null, fits, draws, cancel, self.watched
            )
        )
        return test, fits

    def require_functions_work(self, networks: Floats, dataset: Dataset) -> None:
        """Try the user's statistics on the observed `networks` (1, network, node, node)."""
        comparison = Comparison(np.bincount(dataset.plan.labels), dataset.plan.waves, True)
        matrices = comparison.by_group(networks)[0]
        for function in self.functions:
            for groups in comparison.contrasts():
                function.number(*matrices[groups])

    def require_room(self, groups: int, draws: int) -> None:
        pairs, by_node = (
            math.comb(groups, 2),
            len(self.measures.nodes) * len(self.measures.of_nodes),
        )
        if (each := groups * by_node + 8 * pairs) * draws > _MOST_KEPT:
            raise InputError(
                f"The draws of so many measures and groups would not fit in memory. Lower "
                f"`n_resamples=` to {_MOST_KEPT // each:,}, or choose fewer `nodes=` or `groups=`."
            )

    def subsampled(
        self, dataset: Dataset, runner: Runner, count: int, draws: int, seed: int
    ) -> Floats:
        """The whole-network p-values (subsample, test), with all groups cut to the smallest.

        A subsample whose networks cannot be estimated is left out.
        """
        alone = replace(self, measures=replace(self.measures, of_nodes=()))

        def work(block: Block, cancel: Cancel) -> Floats | None:
            rng, inner = block.rng(), Runner.within(cancel)
            part = dataset.units(equal_subsample(dataset.plan, rng))
            with suppress(InputError):
                self.estimator.check(part.samples(), part.names)
                return alone.run(part, inner, draws, int(rng.integers(2**31)))[0].networks().value
            return None

        found: list[Floats | None] = []
        if count:
            runner.progress.start(count, "Subsampling")
            runner.run_blocks(work, found.append, draws=count, block_size=1, seed=seed + 1)
        return np.array([pvalues for pvalues in found if pvalues is not None])


def require_unequal_groups(dataset: Dataset) -> None:
    plan = dataset.plan
    if plan.paired or len(equal_subsample(plan, np.random.default_rng(0))) == len(plan.labels):
        what = "rows" if plan.clusters is None or plan.paired else "clusters"
        raise InputError(
            f"`subsamples=` cuts larger groups down to the smallest, and these have equally many "
            f"{what}. Leave it out."
        )


def _refit(fitter: Fitter, dataset: Dataset, runner: Runner) -> Fits:
    try:
        return fit_groups(fitter, dataset, runner)
    except InputError as error:
        raise InputError(
            f"{error} This happened on columns standardised within each group, which the default "
            "test needs. Transform the data before the test, not in the estimator."
        ) from error
