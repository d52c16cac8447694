"""Estimators that start from a correlation matrix."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.errors import InputError, require_choice
from edgewise.estimators import requirements
from edgewise.estimators.base import (
    Cancel,
    Estimator,
    Fits,
    Floats,
    Indifference,
    Observations,
    pooled,
    require_gamma,
)
from edgewise.estimators.batched import BatchedFitter
from edgewise.estimators.correlations import KINDS, Correlated, Correlator, fisher_z, invert
from edgewise.kernels.graphical import glasso_networks, glasso_space
from edgewise.kernels.lanes import LaneArray, by_sample, in_lanes
from edgewise.kernels.lasso import PathRules
from edgewise.kernels.polychoric import MOST_LEVELS


class CorrelationFitter(BatchedFitter):
    accuracy = 2e-5

    def __init__(self, data: Observations, estimator: "_FromCorrelations") -> None:
        self.estimator, self.partial = estimator, not isinstance(estimator, Correlation)
        self.correlator = Correlator(data, estimator.kind, definite=self.partial)
        self.column_nodes = np.arange(data.values.shape[1])

    def fit_lanes(self, weights: LaneArray, cancel: Cancel) -> Fits:
        found = self.correlator(weights, cancel)
        networks, failed = self.estimator.from_correlations(found, cancel)
        failed |= found.failed
        return Fits(networks[:, None], found.matrices, failed, found.constant, found.repaired)

    def unpenalised(self, fits: Fits, ridge: float, cancel: Cancel) -> Floats:
        return super().unpenalised(fits, ridge, cancel) if self.partial else fisher_z(fits.networks)


@dataclass(frozen=True)
class _FromCorrelations(Estimator):
    def __post_init__(self) -> None:
        require_choice("correlation", self.kind, list(KINDS))

    @property
    def kind(self) -> str:
        kind: str = self.settings()["correlation"]
        return kind

    @property
    def indifference(self) -> Indifference:
        if self.kind in ("spearman", "normal_scores"):
            return "spacing"
        return "covariates" if self.kind == "pearson" else "scale"

    def _correlations(self) -> str:
        return "correlations" if self.kind == "pearson" else f"{KINDS[self.kind]} correlations"

    def prepare(self, data: Observations) -> CorrelationFitter:
        return CorrelationFitter(data, self)

    @abstractmethod
    def from_correlations(
        self, found: Correlated, cancel: Cancel
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """The networks (sample, node, node), and which of them failed."""

    def check(self, samples: dict[str, Observations], names: Sequence[str]) -> None:
        everyone = pooled(samples)
        requirements.require_no_categories(everyone, names, "a correlation")
        if self.kind == "polychoric":
            _require_polychoric(everyone, names)
        for where, data in samples.items():
            requirements.require_variation(data.values, names, where)
            requirements.require_shared_rows(data.values, names, where)
            if data.missing == "impute" and data.has_gaps:
                requirements.require_spare_rows(data, "Imputations", where, "`missing='pairwise'`")


@dataclass(frozen=True)
class Glasso(_FromCorrelations):
    """Partial correlations by the graphical lasso, with the penalty chosen by EBIC.

    A larger `gamma` gives a sparser network. `correlation` is "pearson", "spearman",
    "normal_scores" or "polychoric". Matches R's `qgraph::EBICglasso`.
    """

    gamma: float = 0.5
    correlation: str = "pearson"
    name = "glasso"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_gamma(self.gamma)

    def describe(self) -> str:
        return f"partial {self._correlations()} by the graphical lasso (EBIC, gamma {self.gamma:g})"

    def check(self, samples: dict[str, Observations], names: Sequence[str]) -> None:
        super().check(samples, names)
        requirements.require_independent(pooled(samples), names, "the data")

    def path_rules(self, dtype: np.dtype[Any]) -> PathRules:
        tolerance = 1e-8 if dtype == np.float64 else 3e-5
        return PathRules(float(self.gamma), tolerance, roughness=0.0, slack=2.0)

    def from_correlations(
        self, found: Correlated, cancel: Cancel
    ) -> tuple[Floats, NDArray[np.bool_]]:
        dtype, p = found.matrices.dtype, found.matrices.shape[1]
        matrices, sizes = in_lanes(found.matrices, dtype), in_lanes(found.sizes, dtype)
        batches = len(sizes.values)
        networks, failed = LaneArray(dtype, batches, p, p), LaneArray(dtype, batches)
        rules, space = self.path_rules(dtype), glasso_space(dtype, p)
        glasso_networks(matrices, sizes, rules, networks, failed, space, cancel)
        return by_sample(networks), by_sample(failed) > 0


@dataclass(frozen=True)
class PartialCorrelation(_FromCorrelations):
    """Unpenalised partial correlations. Each group needs more rows than there are nodes."""

    correlation: str = "pearson"
    name = "partial_correlation"
    sparse = False

    def describe(self) -> str:
        return f"partial {self._correlations()}"

    def check(self, samples: dict[str, Observations], names: Sequence[str]) -> None:
        super().check(samples, names)
        for where, data in samples.items():
            remedy = "`estimator='glasso'`"
            requirements.require_spare_rows(data, "Partial correlations", where, remedy)
            requirements.require_independent(data, names, where)

    def from_correlations(
        self, found: Correlated, cancel: Cancel
    ) -> tuple[Floats, NDArray[np.bool_]]:
        networks, inflation = invert(found.matrices, cancel)
        # Inversion multiplies rounding errors by the variance inflation.
        most = 1 / requirements.SINGULAR if networks.dtype == np.float64 else 50.0
        return networks, ~(inflation < most)


@dataclass(frozen=True)
class Correlation(_FromCorrelations):
    """Plain correlations."""

    correlation: str = "pearson"
    name = "correlation"
    sparse = False

    def describe(self) -> str:
        return self._correlations()

    def from_correlations(
        self, found: Correlated, cancel: Cancel
    ) -> tuple[Floats, NDArray[np.bool_]]:
        networks = found.matrices.copy()
        diagonal = np.arange(networks.shape[1])
        networks[:, diagonal, diagonal] = 0
        return networks, np.zeros(len(networks), np.bool_)


def _require_polychoric(data: Observations, names: Sequence[str]) -> None:
    ordinal = np.flatnonzero(data.of_type("binary", "ordinal"))
    if not ordinal.size:
        raise InputError(
            "Polychoric correlations are for ordinal nodes, and these are all continuous. Declare "
            "ratings with more than 7 levels as ordinal in `types=`, or use another correlation."
        )
    for j in ordinal.tolist():
        column = data.values[:, j]
        if (levels := len(np.unique(column[~np.isnan(column)]))) > MOST_LEVELS:
            raise InputError(
                f"{names[j]!r} has {levels} levels, and the limit for polychoric correlations is "
                f"{MOST_LEVELS}. Declare it with `types={{{names[j]!r}: 'continuous'}}`."
            )
    if data.missing == "impute" and data.has_gaps:
        raise InputError(
            "`missing='impute'` assumes normal scores, and polychoric correlations are estimated "
            "pair by pair. Use `missing='pairwise'`."
        )
