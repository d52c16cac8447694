"""What a permutation test found, as its summary and notes need it."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from edgewise.data.dataset import Dataset
from edgewise.estimators.base import Floats
from edgewise.methods import cautions
from edgewise.methods.wording import Wording
from edgewise.resampling.verdicts import Verdicts
from edgewise.results.network import Network


@dataclass(frozen=True)
class Findings(Wording):
    dataset: Dataset
    verdicts: Verdicts
    networks: dict[Hashable, Network]
    tests: pd.DataFrame
    test_contrasts: pd.DataFrame
    edges: pd.DataFrame
    contrasts: pd.DataFrame
    nodes: pd.DataFrame
    node_contrasts: pd.DataFrame
    correlations: list[Floats]
    subsamples: tuple[int, int]  # how many could be tested, and the relabellings of each
    scale_matters: bool  # standardising changed the networks

    @property
    def units(self) -> str:
        return "people" if self.dataset.waves else "rows"

    @property
    def moved(self) -> Floats:
        """Each group's units that change label in an average draw."""
        return np.asarray(self.verdicts.tally.moved / max(self.verdicts.draws, 1))

    @cached_property
    def freely_moved(self) -> Floats:
        """How many would if the labels did not lean."""
        test = self.verdicts.test
        if not test.leans:
            return self.moved
        return np.bincount(test.plan.labels, test.design.freedom()).astype(float)

    @property
    def overlap(self) -> float:
        return float(self.moved.sum() / self.freely_moved.sum()) if self.verdicts.test.leans else 1

    @property
    def answerable(self) -> bool:
        return cautions.is_answerable(self.moved.sum(), self.overlap)

    @property
    def pinned(self) -> list[int]:
        """The groups that hardly swap with any other."""
        enough = np.minimum(cautions.TOO_FEW_MOVED / 2, cautions.LITTLE_OVERLAP * self.freely_moved)
        return np.flatnonzero(self.moved < enough).tolist()

    @cached_property
    def decided_by_sum(self) -> float | None:
        return cautions.share_decided_by_sum(self.dataset)

    def pvalue(self, test: str) -> float:
        return float(self.tests["pvalue"][test])

    def rejects(self, test: str) -> bool:
        return bool(self.pvalue(test) <= self.settings["alpha"])
