"""Populations whose networks are known. Altering one gives a new one."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from edgewise.data.magnitudes import real_array
from edgewise.data.tables import find_columns
from edgewise.errors import InputError, counted
from edgewise.estimators.base import Cancel, Floats, VariableType
from edgewise.methods import options
from edgewise.simulate.fields import Sampler, sampler_of
from edgewise.simulate.weights import Seed, generator, labelled, random_weights

_MOST_CELLS, _MOST_CATEGORIES = 500_000_000, 30
_LARGEST_EIGENVALUE = 0.85  # of random partial correlations; at 1, a node follows from the others


class Population(ABC):
    #: What the weights are, in words.
    unit: str

    def __init__(self, weights: Any) -> None:
        self._weights = labelled(weights)
        self.matrix: Floats = self._weights.to_numpy(float, copy=True)
        self.matrix.flags.writeable = False
        self.nodes: list[Hashable] = list(self._weights.columns)

    @property
    def weights(self) -> pd.DataFrame:
        return self._weights.copy()

    @property
    @abstractmethod
    def types(self) -> list[VariableType]:
        """Each node's type, as a test would read it from a large sample."""

    @abstractmethod
    def rows(self, n: int, rng: np.random.Generator) -> Floats:
        """A sample as a plain array (row, node)."""

    def _rows_until(self, cancel: Cancel | None, n: int, rng: np.random.Generator) -> Floats:
        """As `rows`, off the calling thread. What it gives once cancelled is never used."""
        return self.rows(n, rng)

    @abstractmethod
    def parameters(self) -> dict[str, Any]:
        """What it was given beside its weights, by node name."""

    def sample(self, n: int, *, rng: Seed = None) -> pd.DataFrame:
        """`n` independent rows, with a column for each node."""
        count = options.whole_number("n", n, 1, _MOST_CELLS // len(self.nodes))
        values = self.rows(count, generator(rng))
        whole = values if self.types[0] == "continuous" else values.astype(np.int64)
        return pd.DataFrame(whole, columns=self._weights.columns)

    def with_weights(self, weights: Any) -> Self:
        """The same kind of population with another network."""
        if isinstance(weights, np.ndarray) and weights.shape == self.matrix.shape:
            weights = pd.DataFrame(weights, self._weights.index, self._weights.columns)
        return type(self)(weights, **self.parameters())

    def with_edge(self, a: Hashable, b: Hashable, weight: float) -> Self:
        ends = [self.nodes.index(node) for node in find_columns([a, b], self.nodes, "edge")]
        if ends[0] == ends[1]:
            raise InputError(f"An edge joins two nodes, not {str(a)!r} with itself.")
        matrix = self.matrix.copy()
        matrix[ends, ends[::-1]] = options.number_within("weight", weight, -1e3, 1e3)
        return self.with_weights(matrix)

    @property
    def strongest_edge(self) -> tuple[Hashable, Hashable]:
        a, b = np.triu_indices(len(self.nodes), 1)
        strongest = np.abs(self.matrix[a, b]).argmax()
        return self.nodes[a[strongest]], self.nodes[b[strongest]]

    def scale_strongest(self, factor: float) -> Self:
        """With the strongest edge multiplied by `factor`: 0.5 halves it, 0 removes it."""
        a, b = self.strongest_edge
        weight = self.matrix[self.nodes.index(a), self.nodes.index(b)]
        return self.with_edge(a, b, weight * options.number_within("factor", factor, -100, 100))

    def cut_edges(self, share: float, *, rng: Seed = None) -> Self:
        """Without this `share` of the edges, picked at random."""
        present, matrix = np.argwhere(np.triu(self.matrix)), self.matrix.copy()
        count = int(options.number_within("share", share, 0, 1) * len(present) + 0.5)
        a, b = generator(rng).permutation(present)[:count].T
        matrix[a, b] = matrix[b, a] = 0
        return self.with_weights(matrix)

    def __repr__(self) -> str:
        edges = counted(np.count_nonzero(self.matrix) // 2, "edge")
        return f"{type(self).__name__} population of {len(self.nodes):,} nodes and {edges}"


class Gaussian(Population):
    """Standard normal scores with these partial correlations.

    With `cuts`, such as [-1.5, -0.5, 0.5, 1.5], each score becomes an answer from 1 up, by how
    many of the cuts it passes. The weights are then those of the scores behind the answers.
    """

    unit = "partial correlations"

    def __init__(self, weights: Any, cuts: Sequence[float] | None = None) -> None:
        super().__init__(weights)
        self.cuts = None if cuts is None else _numbers(cuts, "cuts").ravel()
        if self.cuts is not None and not (self.cuts.size and (np.diff(self.cuts) > 0).all()):
            raise InputError(f"`cuts=` must rise, as in [-1, 0, 1]; got {cuts!r:.60}.")
        precision = np.eye(len(self.nodes)) - self.matrix
        if (least := np.linalg.eigvalsh(precision)[0]) < 1e-8:
            raise InputError(
                "No population has these partial correlations: together they are too strong. "
                f"Multiplying all by {np.floor(99 / (1 - least)) / 100:g} or less would do."
            )
        self._factor = np.linalg.cholesky(np.linalg.inv(precision))

    @classmethod
    def random(
        cls,
        nodes: int,
        density: float,
        *,
        low: float = 0.15,
        high: float = 0.4,
        negative: float = 0.2,
        rng: Seed = None,
    ) -> Self:
        """Of `random_weights`, all shrunk alike if they would be too strong together."""
        weights = random_weights(nodes, density, low=low, high=high, negative=negative, rng=rng)
        return cls(weights / max(1, np.linalg.eigvalsh(weights)[-1] / _LARGEST_EIGENVALUE))

    @property
    def types(self) -> list[VariableType]:
        kind: VariableType = "continuous"
        if self.cuts is not None:
            kind = "binary" if len(self.cuts) == 1 else "ordinal"
        return [kind] * len(self.nodes)

    def parameters(self) -> dict[str, Any]:
        return {"cuts": None if self.cuts is None else self.cuts.tolist()}

    def rows(self, n: int, rng: np.random.Generator) -> Floats:
        scores = rng.normal(size=(n, len(self.nodes))) @ self._factor.T
        scores /= np.linalg.norm(self._factor, axis=1)
        return np.asarray(scores if self.cuts is None else 1.0 + np.digitize(scores, self.cuts))


class _Field(Population):
    """The chance of the answers x is proportional to the exponential of the sum of each node's
    threshold for its answer, and of weight * x_a * x_b over the edges."""

    unit = "log odds"

    def __init__(self, weights: Any, thresholds: Any, categories: int) -> None:
        super().__init__(weights)
        self._stated = thresholds is not None
        own = (
            _balanced(self.matrix, categories) if thresholds is None else self._aligned(thresholds)
        )
        self._thresholds = np.column_stack([np.zeros(len(own)), np.nan_to_num(own, nan=-np.inf)])

    def _aligned(self, thresholds: Any) -> Floats:
        """As (node, answer above 0), with NaN beyond a node's highest answer."""
        if isinstance(thresholds, dict):
            thresholds = pd.DataFrame([np.ravel(v) for v in thresholds.values()], list(thresholds))
        if isinstance(thresholds, pd.Series | pd.DataFrame) and not isinstance(
            thresholds.index, pd.RangeIndex
        ):
            thresholds = thresholds.reindex(
                find_columns(self.nodes, thresholds.index, "thresholds")
            )
        values, p = _numbers(thresholds, "thresholds", gaps=True), len(self.nodes)
        values = np.full(p, values) if not values.ndim else values
        if len(values) != p or values.ndim > 2 or not 1 <= values[0].size < _MOST_CATEGORIES:
            raise InputError(
                f"`thresholds=` needs a row for each of the {p} nodes, with a number for each "
                f"answer above the lowest, up to {_MOST_CATEGORIES - 1}; got {values.shape}."
            )
        values = values.reshape(p, -1)
        if np.isnan(values[:, 0]).any():
            raise InputError("`thresholds=` has a gap. Each node needs at least one.")
        return values

    def parameters(self) -> dict[str, Any]:
        rows = [row[np.isfinite(row)][1:].tolist() for row in self._thresholds]
        return {"thresholds": dict(zip(self.nodes, rows, strict=True)) if self._stated else None}

    @property
    def types(self) -> list[VariableType]:
        return ["ordinal" if n > 2 else "binary" for n in np.isfinite(self._thresholds).sum(axis=1)]

    @cached_property
    def _sampler(self) -> Sampler:
        return sampler_of(self.matrix, self._thresholds)

    def rows(self, n: int, rng: np.random.Generator) -> Floats:
        return self._sampler(n, rng, None)

    def _rows_until(self, cancel: Cancel | None, n: int, rng: np.random.Generator) -> Floats:
        return self._sampler(n, rng, cancel)

    def __getstate__(self) -> dict[str, Any]:
        """The sampler's tables are large, and quickly made again."""
        return {name: value for name, value in vars(self).items() if name != "_sampler"}


class Ising(_Field):
    """0/1 answers. A node's log odds of a 1 are its threshold plus its weights to those that are 1.

    Without `thresholds`, each is minus half its node's summed weights, which makes every item's
    prevalence one half, also after the network is altered.
    """

    def __init__(self, weights: Any, thresholds: Any = None) -> None:
        super().__init__(weights, thresholds, 2)
        if self._thresholds.shape[1] > 2:
            raise InputError("An Ising node has one threshold. For more answers, use `Ordinal`.")

    @classmethod
    def random(
        cls,
        nodes: int,
        density: float,
        *,
        low: float = 0.5,
        high: float = 1.5,
        negative: float = 0.2,
        rng: Seed = None,
    ) -> Self:
        """Of `random_weights`, all shrunk alike if nodes have more than three edges on average."""
        weights = random_weights(nodes, density, low=low, high=high, negative=negative, rng=rng)
        return cls(weights / max(1, np.sqrt(nodes * density / 3)))

    @property
    def thresholds(self) -> "pd.Series[float]":
        return pd.Series(self._thresholds[:, 1], self._weights.index)


class Ordinal(_Field):
    """Answers from 0 up. A step up in one node adds their weight to the log odds of a step up in
    another.

    `thresholds` has a row for each node, and a column for each answer above 0; NaN ends a shorter
    scale. Without it, every node has so many `categories`, with a peak in the middle.
    """

    def __init__(self, weights: Any, thresholds: Any = None, categories: int = 5) -> None:
        count = options.whole_number("categories", categories, 2, _MOST_CATEGORIES)
        super().__init__(weights, thresholds, count)

    @classmethod
    def random(
        cls,
        nodes: int,
        density: float,
        *,
        low: float = 0.1,
        high: float = 0.3,
        negative: float = 0.2,
        categories: int = 5,
        rng: Seed = None,
    ) -> Self:
        weights = random_weights(nodes, density, low=low, high=high, negative=negative, rng=rng)
        return cls(weights, categories=categories)

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"categories": self._thresholds.shape[1]}

    @property
    def thresholds(self) -> pd.DataFrame:
        table = pd.DataFrame(self._thresholds, self._weights.index).iloc[:, 1:]
        return table.replace(-np.inf, np.nan)


def _balanced(weights: Floats, categories: int) -> Floats:
    """Reversing all answers leaves their chance as it is. The bend offsets the edges' pull to the
    ends of the scale; with two answers, it does nothing."""
    answers, middle = np.arange(1, categories), (categories - 1) / 2
    bend = 0.25 + np.abs(weights).sum(axis=1) / 2
    slope = -middle * weights.sum(axis=1)
    peak = np.outer(bend, (answers - middle) ** 2 - middle**2)
    return np.asarray(np.outer(slope, answers) - peak)


def _numbers(given: Any, option: str, gaps: bool = False) -> Floats:
    try:
        values = real_array(given)
        if (np.abs(np.nan_to_num(values) if gaps else values) < 1e6).all():
            return values
    except (TypeError, ValueError):
        pass
    raise InputError(f"`{option}=` must hold finite numbers; got {given!r:.60}.")
