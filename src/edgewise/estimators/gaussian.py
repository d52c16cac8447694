"""Estimators that start from a correlation matrix."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.errors import InputError, listed, require_choice
from edgewise.estimators.base import Cancel, Estimator, Floats, VariableType, require_gamma
from edgewise.estimators.batched import BatchedFitter, LaneFits, by_sample
from edgewise.kernels.correlation import (
    moment_space,
    padded_width,
    partial_correlations,
    weighted_correlations,
)
from edgewise.kernels.graphical import glasso_networks, glasso_space
from edgewise.kernels.lanes import LaneArray
from edgewise.kernels.lasso import PathRules

_SINGULAR = 1e-10


class CorrelationFitter(BatchedFitter):
    accuracy = 2e-5

    def __init__(self, values: Floats, estimator: "_FromCorrelations") -> None:
        # The median keeps a rare item's usual answer at exactly zero, and ignores outliers.
        centred = values - np.median(values, axis=0)
        centred /= np.maximum(np.abs(centred).max(axis=0), np.finfo(float).tiny)
        self.p = values.shape[1]
        columns = np.pad(centred, ((0, 0), (0, padded_width(self.p) - self.p)), constant_values=1)
        self.columns = {np.dtype(t): np.ascontiguousarray(columns, t) for t in ("f4", "f8")}
        self.estimator = estimator

    def fit_lanes(self, weights: LaneArray, cancel: Cancel) -> LaneFits:
        dtype, batches = weights.values.dtype, len(weights.values)
        columns, p = self.columns[dtype], self.p
        correlations = LaneArray(dtype, batches, p, p)
        constant, sizes = LaneArray(dtype, batches, p), LaneArray(dtype, batches)
        space = moment_space(dtype, p)
        weighted_correlations(columns, weights, correlations, constant, sizes, space, cancel)
        networks, failed = self.estimator.from_correlations(correlations, sizes, cancel)
        return LaneFits(networks, failed, by_sample(constant) > 0)


@dataclass(frozen=True)
class _FromCorrelations(Estimator):
    def __post_init__(self) -> None:
        require_choice("correlation", self.settings()["correlation"], ["pearson"])

    def prepare(self, values: Floats, types: Sequence[VariableType]) -> CorrelationFitter:
        return CorrelationFitter(values, self)

    @abstractmethod
    def from_correlations(
        self, correlations: LaneArray, sizes: LaneArray, cancel: Cancel
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """The networks (sample, node, node), and which of them failed."""

    def check(self, samples: dict[str, Floats], names: Sequence[str]) -> None:
        for where, rows in samples.items():
            constant = list(compress(names, (rows == rows[0]).all(axis=0)))
            if constant:
                raise InputError(
                    f"There is no variation in {listed(constant)} in {where}, "
                    "so its edges cannot be estimated. Leave it out with `exclude=`."
                )


@dataclass(frozen=True)
class Glasso(_FromCorrelations):
    """Partial correlations by the graphical lasso, with the penalty chosen by EBIC.

    A larger `gamma` gives a sparser network. Matches R's `qgraph::EBICglasso`.
    """

    gamma: float = 0.5
    correlation: str = "pearson"
    name = "glasso"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_gamma(self.gamma)

    def describe(self) -> str:
        return f"partial correlations by the graphical lasso (EBIC, gamma {self.gamma:g})"

    def check(self, samples: dict[str, Floats], names: Sequence[str]) -> None:
        super().check(samples, names)
        pooled = np.concatenate(list(samples.values()))
        if len(pooled) > len(names):
            _require_independent(pooled, names, "the data")

    def path_rules(self, dtype: np.dtype[Any]) -> PathRules:
        tolerance = 1e-8 if dtype == np.float64 else 3e-5
        return PathRules(float(self.gamma), tolerance, roughness=0.0, slack=2.0)

    def from_correlations(
        self, correlations: LaneArray, sizes: LaneArray, cancel: Cancel
    ) -> tuple[Floats, NDArray[np.bool_]]:
        dtype, (batches, p, *_) = correlations.values.dtype, correlations.values.shape
        networks, failed = LaneArray(dtype, batches, p, p), LaneArray(dtype, batches)
        rules, space = self.path_rules(dtype), glasso_space(dtype, p)
        glasso_networks(correlations, sizes, rules, networks, failed, space, cancel)
        return by_sample(networks), by_sample(failed) > 0


@dataclass(frozen=True)
class PartialCorrelation(_FromCorrelations):
    """Unpenalised partial correlations. Each group needs more rows than there are nodes."""

    correlation: str = "pearson"
    name = "partial_correlation"

    def describe(self) -> str:
        return "partial correlations"

    def check(self, samples: dict[str, Floats], names: Sequence[str]) -> None:
        super().check(samples, names)
        for where, rows in samples.items():
            if len(rows) < len(names) + 2:
                raise InputError(
                    f"Partial correlations of {len(names)} nodes need at least {len(names) + 2} "
                    f"rows, and there are {len(rows)} in {where}. Use `estimator='glasso'`, or "
                    "fewer nodes."
                )
            _require_independent(rows, names, where)

    def from_correlations(
        self, correlations: LaneArray, sizes: LaneArray, cancel: Cancel
    ) -> tuple[Floats, NDArray[np.bool_]]:
        dtype, (batches, p, *_) = correlations.values.dtype, correlations.values.shape
        networks, inflation = LaneArray(dtype, batches, p, p), LaneArray(dtype, batches)
        partial_correlations(correlations, networks, inflation, LaneArray(dtype, p, p), cancel)
        # Inversion multiplies rounding errors by the variance inflation.
        most = 1 / _SINGULAR if dtype == np.float64 else 50.0
        return by_sample(networks), ~(by_sample(inflation) < most)


@dataclass(frozen=True)
class Correlation(_FromCorrelations):
    """Plain correlations."""

    correlation: str = "pearson"
    name = "correlation"

    def describe(self) -> str:
        return "correlations"

    def from_correlations(
        self, correlations: LaneArray, sizes: LaneArray, cancel: Cancel
    ) -> tuple[Floats, NDArray[np.bool_]]:
        networks = by_sample(correlations)
        diagonal = np.arange(networks.shape[1])
        networks[:, diagonal, diagonal] = 0
        return networks, np.zeros(len(networks), np.bool_)


def _require_independent(rows: Floats, names: Sequence[str], where: str) -> None:
    scaled = rows / np.abs(rows).max(axis=0)
    eigenvalues, eigenvectors = np.linalg.eigh(np.corrcoef(scaled, rowvar=False))
    # A total may be rounded. Chance alone shrinks the least eigenvalue as p nears n.
    if eigenvalues[0] < max(_SINGULAR, 5e-4 * (1 - np.sqrt(len(names) / len(rows))) ** 2):
        loadings = np.abs(eigenvectors[:, 0])
        involved = [
            names[j]
            for j in np.argsort(-loadings, kind="stable")
            if loadings[j] > 0.02 * loadings.max()
        ]
        raise InputError(
            f"One of {listed(involved)} follows from the others in {where}, as a copy or a "
            "total score does, so partial correlations have no meaning. Leave it out with "
            "`exclude=`."
        )
