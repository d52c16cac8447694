"""The one checked object that every method starts from."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.features import Feature, node_index
from edgewise.estimators.base import Observations
from edgewise.resampling.designs import Plan
from edgewise.resampling.strata import Codes, Labels


@dataclass(frozen=True)
class Study(ABC):
    """What is compared, whether it is known by its rows or by its correlations."""

    nodes: list[Hashable]
    groups: list[Hashable]  # [None] for a single sample
    waves: list[Hashable]
    covariate_names: list[Hashable]
    notes: list[str]

    @property
    @abstractmethod
    def sizes(self) -> list[int]:
        """The rows in each cell."""

    @property
    def names(self) -> list[str]:
        return [str(node) for node in self.nodes]

    @property
    def plain_nodes(self) -> list[Hashable]:
        """As a user could name them again, in types that JSON has."""
        return [str(node) if isinstance(node, Feature) else node for node in self.nodes]

    @cached_property
    def index(self) -> "pd.Index[Any]":
        return node_index(self.nodes)

    @property
    def cells(self) -> list[Hashable]:
        """What each network is of: a group or, with waves, a group and a wave."""
        return [(group, wave) for group in self.groups for wave in self.waves] or self.groups

    @property
    def phrases(self) -> list[str]:
        """How a message names each cell."""
        return phrases_of(self.groups, self.waves)


@dataclass(frozen=True)
class Dataset(Study):
    observations: Observations
    plan: Plan
    keys: pd.DataFrame  # by the rows' names: a diary's subject, time and day
    words: dict[Hashable, list[str]]  # of ordered categories, whose values are positions here
    #: Of the nodes that have any: each cell's missing values, before any row was left out.
    gaps: dict[Hashable, Codes] = field(default_factory=dict)

    @property
    def row_names(self) -> "pd.Index[Any]":
        return self.keys.index

    @property
    def labels(self) -> Labels:
        """Each row's position in `cells`."""
        return self.plan.cells(self.plan.labels)

    @property
    def sizes(self) -> list[int]:
        return [int(size) for size in np.bincount(self.labels)]

    def samples(self) -> dict[str, Observations]:
        return {p: self.observations.rows(self.labels == c) for c, p in enumerate(self.phrases)}

    def units(self, chosen: Codes) -> "Dataset":
        """With these of the plan's units only, in this order."""
        rows = (chosen[:, None] * self.plan.waves + np.arange(self.plan.waves)).ravel()
        observations, plan = self.observations.rows(rows), self.plan.units(chosen)
        return replace(self, observations=observations, plan=plan, keys=self.keys.iloc[rows])


def phrases_of(groups: list[Hashable], waves: list[Hashable]) -> list[str]:
    named = ["the sample" if group is None else f"group {str(group)!r}" for group in groups]
    return [f"{group} at wave {str(wave)!r}" for group in named for wave in waves] or named
