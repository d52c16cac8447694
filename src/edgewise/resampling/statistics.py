"""What is compared between the groups. A difference is second minus first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Cancel, Fits, Fitter, Floats
from edgewise.measures.chosen import Measures, UserFunction
from edgewise.measures.edges import EdgeIndex


@dataclass(frozen=True)
class Comparison:
    """From each network's values to the size of the groups' differences.

    Contrast 0 covers all groups. With more than two, one contrast for each pair follows.
    """

    sizes: NDArray[np.intp]  # (group,)
    waves: int
    classic: bool

    @cached_property
    def pairs(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return np.triu_indices(len(self.sizes) if len(self.sizes) > 2 else 0, 1)

    def contrasts(self) -> list[list[int]]:
        """The groups in each."""
        return [list(range(len(self.sizes))), *np.column_stack(self.pairs).tolist()]

    def by_group(self, values: Floats) -> Floats:
        """From (draw, network, ...) to (draw, group, ...): with waves, each group's change."""
        return values if self.waves == 1 else values[:, 1::2] - values[:, ::2]

    def differences(self, values: Floats) -> Floats:
        """As tables show them, from (draw, group, item) to (draw, contrast, item)."""
        if len(self.sizes) == 2:
            return values[:, 1:] - values[:, :1]
        first, second = self.pairs
        spans = np.ptp(values, axis=1, keepdims=True)
        return np.concatenate([spans, values[:, second] - values[:, first]], axis=1)

    def __call__(self, values: Floats) -> Floats:
        """As they are tested. By default, small groups' noise does not get to own the maximum."""
        found = np.abs(self.differences(values))
        if len(self.sizes) > 2 and not self.classic:
            shares = self.sizes / self.sizes.sum()
            squares = shares @ (values - (shares @ values)[:, None]) ** 2
            found[:, 0] = np.sqrt(squares / (shares @ (1 - shares)))
            noise = np.sqrt(1 / self.sizes[self.pairs[0]] + 1 / self.sizes[self.pairs[1]])
            found[:, 1:] *= (noise.min() / noise)[:, None]
        return found


class Summaries(NamedTuple):
    """What is kept of each draw. Nothing in it grows with the number of edges."""

    structure: Floats  # (draw, contrast): the largest edge difference, as tested
    scatter: Floats  # (draw, contrast): the root sum of squared unpenalised differences
    own: Floats  # (draw, contrast, function)
    of_networks: Floats  # (draw, group, measure), with global strength first
    of_nodes: Floats  # (draw, group, node * measure)

    @classmethod
    def joined(cls, parts: Sequence["Summaries"]) -> "Summaries":
        return cls._make(np.concatenate(column) for column in zip(*parts, strict=True))

    def finite(self) -> NDArray[np.bool_]:
        by_part = [np.isfinite(part).all(axis=tuple(range(1, part.ndim))) for part in self]
        return np.asarray(np.all(by_part, axis=0))


class Statistics:
    """Reads everything that is tested from a batch of fits."""

    def __init__(
        self,
        fitter: Fitter,
        comparison: Comparison,
        edges: EdgeIndex,
        measures: Measures,
        functions: Sequence[UserFunction],
    ) -> None:
        self.fitter, self.comparison, self.edges = fitter, comparison, edges
        self.measures, self.functions = measures, functions
        scales = None if comparison.classic else fitter.edge_scales()
        self.scales = np.ones(len(edges.a)) if scales is None else edges.read(scales[None])
        self.column_pairs = edges.between(fitter.column_nodes)
        # Partial correlations are unsteady where the rows are not many more than the columns.
        crowding = len(fitter.column_nodes) / comparison.sizes.min()
        self.ridge = float(np.clip(crowding**2, 1e-3, 0.5))

    def __call__(self, fits: Fits, cancel: Cancel) -> tuple[Floats, Summaries]:
        """The edges' differences (draw, contrast, edge) as tested, and the rest."""
        compare, by_group = self.comparison, self.comparison.by_group
        weights = self.edges.read(fits.networks)
        edges = compare(by_group(weights)) / self.scales
        plain = self.column_pairs.read(self.fitter.unpenalised(fits, self.ridge, cancel))
        of_networks, of_nodes = self.measures(fits, self.fitter.column_nodes, cancel)
        strengths = np.abs(weights).sum(axis=2, keepdims=True)
        return edges, Summaries(
            structure=edges.max(axis=2),
            scatter=np.linalg.norm(compare(by_group(plain)), axis=2),
            own=self._own(fits.networks[:, :, 0], cancel),
            of_networks=by_group(np.concatenate([strengths, of_networks], axis=2)),
            of_nodes=by_group(of_nodes).astype(fits.networks.dtype),
        )

    def _own(self, networks: Floats, cancel: Cancel) -> Floats:
        contrasts = self.comparison.contrasts()
        values = np.zeros((len(networks), len(contrasts), len(self.functions)))
        for f, function in enumerate(self.functions):
            matrices = self.comparison.by_group(networks)
            for c, groups in enumerate(contrasts):
                values[:, c, f] = function.over(list(matrices[:, groups]), (), cancel)
        return values
