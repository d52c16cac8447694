"""Priors on which blocks differ. Each draws their log odds anew between sweeps."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from edgewise.errors import InputError
from edgewise.estimators.base import Floats
from edgewise.kernels.partitions import redraw_blocks

MOST_BLOCKS = 200  # where the sums over their number stop


class Indicators(NamedTuple):
    """Of some chains. The pairs come first, then each node's thresholds."""

    pairs: NDArray[np.intp]
    selected: NDArray[np.bool_]  # (block,)
    included: Floats  # (block, chain)
    log_odds: Floats
    labels: NDArray[np.intp]  # (chain, node): its cluster


@dataclass(frozen=True)
class DifferencePrior(ABC):
    name: ClassVar[str]

    @property
    @abstractmethod
    def chances(self) -> tuple[float, float]:
        """That a pair differs, and that a node's thresholds do, before the data."""

    @abstractmethod
    def redraw(self, state: Indicators, rng: np.random.Generator) -> None:
        """Fill `state.log_odds`."""

    @abstractmethod
    def describe(self) -> str: ...

    def settings(self) -> dict[str, Any]:
        return {"name": self.name} | asdict(self)


@dataclass(frozen=True)
class Bernoulli(DifferencePrior):
    """Each edge differs with this probability."""

    probability: float = 0.5
    name = "bernoulli"

    def __post_init__(self) -> None:
        if not isinstance(self.probability, Real) or not 0 < self.probability < 1:
            raise InputError(
                f"Bernoulli's probability must be between 0 and 1; got {self.probability!r}."
            )

    @property
    def chances(self) -> tuple[float, float]:
        return self.probability, self.probability

    def redraw(self, state: Indicators, rng: np.random.Generator) -> None:
        state.log_odds[...] = math.log(self.probability / (1 - self.probability))

    def describe(self) -> str:
        return f"Bernoulli({self.probability:g})"


@dataclass(frozen=True)
class BetaBernoulli(DifferencePrior):
    """The edges share an unknown probability with a Beta prior, which corrects for their number."""

    alpha: float = 1.0
    beta: float = 1.0
    name = "beta_bernoulli"

    def __post_init__(self) -> None:
        _require_shapes((self.alpha, self.beta))

    @property
    def chances(self) -> tuple[float, float]:
        return (chance := self.alpha / (self.alpha + self.beta)), chance

    def redraw(self, state: Indicators, rng: np.random.Generator) -> None:
        state.log_odds[...] = _shared_odds(
            state.included[state.selected], self.alpha, self.beta, rng
        )

    def describe(self) -> str:
        return f"beta-Bernoulli({self.alpha:g}, {self.beta:g})"


@dataclass(frozen=True)
class StochasticBlock(DifferencePrior):
    """Nodes fall into unknown clusters, and each pair of clusters has a probability of its own.

    `within` and `between` are the shapes of those probabilities' Beta priors. The clusters number
    1 + Poisson(1), with Dirichlet(1) weights. Selected thresholds share one more, as `within`.
    """

    within: tuple[float, float] = (1.0, 1.0)
    between: tuple[float, float] = (1.0, 1.0)
    name = "stochastic_block"

    def __post_init__(self) -> None:
        _require_shapes(self.within)
        _require_shapes(self.between)

    @property
    def chances(self) -> tuple[float, float]:
        within, between = (a / (a + b) for a, b in (self.within, self.between))
        together = 2 / math.e  # the mean of 2 / (clusters + 1)
        return together * within + (1 - together) * between, within

    def redraw(self, state: Indicators, rng: np.random.Generator) -> None:
        pairs, shapes = len(state.pairs), np.array([self.within, self.between], float)
        log_new = _log_opening(state.labels.shape[1])
        redraw_blocks(
            state.pairs, state.included, state.labels, shapes, log_new, state.log_odds, rng
        )
        state.log_odds[pairs:] = _shared_odds(state.included[pairs:], *self.within, rng)

    def describe(self) -> str:
        within, between = (f"Beta({a:g}, {b:g})" for a, b in (self.within, self.between))
        return f"stochastic block ({within} within clusters, {between} between)"


BY_NAME: dict[str, Callable[[], DifferencePrior]] = {
    kind.name: kind for kind in (Bernoulli, BetaBernoulli, StochasticBlock)
}


def _require_shapes(shapes: Any) -> None:
    if np.shape(shapes) != (2,) or not all(
        isinstance(s, Real) and 0 < float(s) < math.inf for s in shapes
    ):
        raise InputError(f"A Beta prior takes two positive numbers; got {shapes!r}.")


def _shared_odds(included: Floats, alpha: float, beta: float, rng: np.random.Generator) -> Floats:
    count = included.sum(axis=0, dtype=float)
    yes, no = rng.standard_gamma([alpha + count, beta + len(included) - count]) + 1e-30
    return np.asarray(np.log(yes / no))


def _log_joint(nodes: int) -> Floats:
    """Of (filled clusters, clusters), up to a factor for the sizes (Miller and Harrison, 2018)."""
    filled, clusters = np.arange(nodes + 1)[:, None], np.arange(1, MOST_BLOCKS + 1)
    ways = special.gammaln(clusters + 1) - special.gammaln(np.maximum(clusters - filled, 0) + 1)
    # Poisson's factorial cancels one of the Dirichlet's.
    return np.where(clusters >= filled, ways - special.gammaln(clusters + nodes), -np.inf)


@cache
def _log_opening(nodes: int) -> Floats:
    return np.asarray(np.diff(special.logsumexp(_log_joint(nodes), axis=1)))


def cluster_counts(labels: NDArray[np.intp]) -> Floats:
    """The posterior of the number of clusters, from 1 up, given `labels` (draw, node)."""
    filled = 1 + np.count_nonzero(np.diff(np.sort(labels, axis=1)), axis=1)
    return np.asarray(special.softmax(_log_joint(labels.shape[1]), axis=1)[filled].mean(axis=0))
