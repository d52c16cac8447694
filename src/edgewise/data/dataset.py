"""The one checked object that every method starts from."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from edgewise.estimators.base import Observations
from edgewise.resampling.designs import Plan
from edgewise.resampling.strata import Labels


@dataclass(frozen=True)
class Dataset:
    observations: Observations
    plan: Plan
    nodes: list[Hashable]
    groups: list[Hashable]  # [None] for a single sample
    waves: list[Hashable]
    covariate_names: list[Hashable]
    notes: list[str]

    @property
    def names(self) -> list[str]:
        return [str(node) for node in self.nodes]

    @property
    def cells(self) -> list[Hashable]:
        """What each network is of: a group or, with waves, a group and a wave."""
        return [(group, wave) for group in self.groups for wave in self.waves] or self.groups

    @property
    def labels(self) -> Labels:
        """Each row's position in `cells`."""
        return self.plan.cells(self.plan.labels)

    @property
    def sizes(self) -> list[int]:
        return [int(size) for size in np.bincount(self.labels)]

    @property
    def phrases(self) -> list[str]:
        """How a message names each cell."""
        return phrases_of(self.groups, self.waves)

    def samples(self) -> dict[str, Observations]:
        return {p: self.observations.rows(self.labels == c) for c, p in enumerate(self.phrases)}


def phrases_of(groups: list[Hashable], waves: list[Hashable]) -> list[str]:
    named = ["the sample" if group is None else f"group {str(group)!r}" for group in groups]
    return [f"{group} at wave {str(wave)!r}" for group in named for wave in waves] or named
