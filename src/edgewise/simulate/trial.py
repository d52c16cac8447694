"""One simulated study: draw two groups, and see which tests reject."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.dataset import Dataset
from edgewise.estimators.base import Cancel, Estimator, Floats, Observations
from edgewise.measures.chosen import Measures
from edgewise.measures.edges import EdgeIndex
from edgewise.methods.likelihood_ratio import edge_pvalues
from edgewise.methods.permutation_run import Procedure
from edgewise.resampling.corrections import adjust
from edgewise.resampling.designs import Plan
from edgewise.resampling.runner import Runner
from edgewise.resampling.stopping import cannot_reject
from edgewise.resampling.verdicts import Verdicts
from edgewise.simulate.populations import Population

WHOLE = ("overall", "structure", "global_strength")
TESTS = (*WHOLE, "edge", "lrt")


class Decisions(NamedTuple):
    rejected: NDArray[np.bool_]  # for the whole-network tests, then each chosen edge
    relabellings: int = 0


@dataclass(frozen=True)
class Trial:
    """The tests are those that a user would run, through the same code."""

    estimator: Estimator
    tests: Sequence[str]  # in the order of TESTS
    chosen: EdgeIndex  # for "edge"
    family: EdgeIndex  # for "lrt"
    classic: bool
    correction: str | None
    alpha: float
    n_resamples: int
    stop_early: bool = True

    @cached_property
    def whole(self) -> list[str]:
        return [test for test in self.tests if test in WHOLE]

    @property
    def relabelled(self) -> int:
        """How many decisions `relabel` makes."""
        return len(self.whole) + len(self.chosen.a) * ("edge" in self.tests)

    def relabel(self, dataset: Dataset, seed: int, cancel: Cancel) -> Decisions:
        """Raises `InputError` where `permutation_test` would."""
        p, runner, correction = len(dataset.nodes), Runner.within(cancel), self.correction or "max"
        edges, watched = self.chosen, list(range(len(self.chosen.a)))
        if self.whole:
            edges, (a, b) = EdgeIndex.undirected(np.ones((p, p), np.bool_)), self.chosen[1:]
            watched = (a * (2 * p - a - 1) // 2 + b - a - 1).tolist() * ("edge" in self.tests)
        procedure = Procedure(
            self.estimator, self.classic, edges, Measures(), (), correction, watched
        )
        self.estimator.check(dataset.samples(), dataset.names)
        test = procedure.prepare(dataset, runner, self.n_resamples)[0]
        settled = partial(cannot_reject, test, self.whole, self.alpha, correction)
        tally = test.run_until(settled, seed, cancel) if self.stop_early else test.run(runner, seed)
        if self.stop_early and settled(tally):
            return Decisions(np.zeros(self.relabelled, np.bool_), tally.usable)
        verdicts = Verdicts(test, tally, correction)
        by_test = verdicts.networks().value[[WHOLE.index(name) for name in self.whole]]
        return Decisions(np.append(by_test, verdicts.edges()[1].value) <= self.alpha, tally.usable)

    def likelihood_ratio(self, dataset: Dataset) -> NDArray[np.bool_]:
        """For each edge of the family."""
        pvalues = edge_pvalues(dataset, self.family, self.classic)
        correction = {None: "bh", "max": "holm"}.get(self.correction, self.correction)
        return np.asarray(adjust(pvalues, str(correction)) <= self.alpha)


def simulated(
    populations: Sequence[Population],
    sizes: Sequence[int],
    rng: np.random.Generator,
    cancel: Cancel | None = None,
) -> Dataset:
    values: Floats = np.concatenate(
        [p._rows_until(cancel, n, rng) for p, n in zip(populations, sizes, strict=True)]
    )
    labels = np.repeat(np.arange(2, dtype=np.int8), sizes)
    observations = Observations(values, populations[0].types, values[:, :0])
    plan, keys = (
        Plan(labels, np.zeros(len(labels), np.intp)),
        pd.DataFrame(index=range(len(labels))),
    )
    return Dataset(
        populations[0].nodes, ["first", "second"], [], [], [], observations, plan, keys, {}
    )
