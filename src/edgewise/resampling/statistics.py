"""What is compared between the groups. A difference is second minus first."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from edgewise.estimators.base import Floats
from edgewise.measures.edges import EdgeIndex


@dataclass(frozen=True)
class EdgeDifferences:
    """Each edge's absolute difference, in units of its own `scales` entry."""

    edges: EdgeIndex
    scales: Floats

    def __call__(self, networks: Floats) -> Floats:
        """From (draw, group, network, node, node) to (draw, edge)."""
        weights = self.edges.read(networks)
        return np.abs(weights[:, 1] - weights[:, 0]) / self.scales

    def rounding(self, accuracy: float) -> float:
        """One allowance for all edges keeps the step-down in exact agreement with the maximum."""
        return accuracy / float(self.scales.min())


class NetworkStatistic(ABC):
    """One number for each draw, whose absolute value is tested."""

    name: ClassVar[str]
    #: Whether to test the distance from the mean over relabellings, not from zero.
    centred: bool = False

    @abstractmethod
    def __call__(self, networks: Floats) -> Floats:
        """From (draw, group, network, node, node) to (draw,)."""

    @abstractmethod
    def rounding(self, accuracy: float) -> float:
        """How far apart two values can be through errors of `accuracy` in the weights."""

    def centre(self, values: Floats) -> float:
        """The value that counts as no difference, given the observed one and all the draws."""
        return float(values.mean()) if self.centred else 0.0


@dataclass(frozen=True)
class Structure(NetworkStatistic):
    """The largest edge difference."""

    differences: EdgeDifferences
    name = "structure"

    def __call__(self, networks: Floats) -> Floats:
        return np.asarray(self.differences(networks).max(axis=1))

    def rounding(self, accuracy: float) -> float:
        return self.differences.rounding(accuracy)


@dataclass(frozen=True)
class GlobalStrength(NetworkStatistic):
    """The difference between the sums of absolute weights."""

    edges: EdgeIndex
    centred: bool = False  # a penalty shrinks the smaller group more, which moves the null off zero
    name = "global_strength"

    def __call__(self, networks: Floats) -> Floats:
        strengths = np.abs(self.edges.read(networks)).sum(axis=2)
        return np.asarray(strengths[:, 1] - strengths[:, 0])

    def rounding(self, accuracy: float) -> float:
        return accuracy * float(np.sqrt(len(self.edges.a)))
