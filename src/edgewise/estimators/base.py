"""What every estimator offers to the methods that use it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgewise.errors import InputError

Floats: TypeAlias = NDArray[np.floating[Any]]
Cancel: TypeAlias = NDArray[np.uint8]  # one entry; non-zero asks running fits to give up
VariableType: TypeAlias = Literal["binary", "ordinal", "nominal", "count", "continuous"]
# What an estimator's networks do not depend on: the scale of a column that is no count; that and
# the covariates' part in it; or all about a column but its order.
Indifference: TypeAlias = Literal["scale", "covariates", "spacing"]


class Observations(NamedTuple):
    """What an estimator is prepared from."""

    values: Floats  # (row, node), with NaN for a gap
    types: Sequence[VariableType]
    covariates: Floats  # (row, column), complete
    missing: str = "listwise"

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values).any())

    def of_type(self, *kinds: VariableType) -> NDArray[np.bool_]:
        return np.isin(self.types, kinds)

    def rows(self, chosen: NDArray[Any]) -> "Observations":
        return self._replace(values=self.values[chosen], covariates=self.covariates[chosen])


class Fits(NamedTuple):
    """The outcome for a batch of row weights."""

    networks: Floats  # (draw, group, network, node, node), with zero diagonals
    correlations: Floats  # (draw, group, column, column), given the covariates
    failed: NDArray[np.bool_]  # (draw, group): the network is not to be used
    isolated: NDArray[np.bool_]  # (draw, group, node): varied too little to get any edge
    repaired: NDArray[np.bool_]  # (draw, group): the correlations were not positive definite


class Fitter(ABC):
    """An estimator that is prepared for one table of values. It can be pickled."""

    #: Whether fits release the GIL, poll `cancel`, and may run in several threads at once.
    compiled: bool
    #: Two weights closer than this are equal up to rounding.
    accuracy: float
    #: The node of each column of `Fits.correlations`. Only a nominal node has more than one.
    column_nodes: NDArray[np.intp]

    @abstractmethod
    def fit(self, weights: Floats, cancel: Cancel, *, precise: bool) -> Fits:
        """Fit one network for each (draw, group) of `weights`, shaped (draw, group, row).

        Weights are 0/1 for a relabelling and counts for a bootstrap. `precise` asks for full
        double precision, as reported networks need; otherwise `accuracy` is enough.
        """

    @abstractmethod
    def unpenalised(self, fits: Fits, ridge: float, cancel: Cancel) -> Floats:
        """Estimates of about equal variance, as (draw, group, network, column, column).

        `ridge` is the share by which to shrink a matrix before inverting it.
        """

    def edge_scales(self) -> Floats | None:
        """How noisy each edge is (node, node), if edges differ much in that. Ignores labels."""
        return None


@dataclass(frozen=True)
class Estimator(ABC):
    """A way to estimate a network, with its options."""

    name: ClassVar[str]
    #: Whether some weights can be exactly zero.
    sparse: ClassVar[bool] = True

    @property
    def indifference(self) -> Indifference:
        return "scale"

    @abstractmethod
    def prepare(self, data: Observations) -> Fitter:
        """Do the work that all fits to `data` share."""

    @abstractmethod
    def check(self, samples: dict[str, Observations], names: Sequence[str]) -> None:
        """Raise `InputError` for data that cannot be fitted.

        `samples` maps a phrase such as "group 'a'" to its rows.
        """

    @abstractmethod
    def describe(self) -> str:
        """The estimator and its options in a few plain words."""

    def settings(self) -> dict[str, Any]:
        return {"name": self.name} | {f.name: getattr(self, f.name) for f in fields(self)}


def require_gamma(gamma: object) -> None:
    if isinstance(gamma, bool) or not isinstance(gamma, Real) or not 0 <= float(gamma) < math.inf:
        raise InputError(f"`gamma` must be a number of at least 0, usually up to 1; got {gamma!r}.")


def pooled(samples: dict[str, Observations]) -> Observations:
    parts = list(samples.values())
    return parts[0]._replace(
        values=np.concatenate([part.values for part in parts]),
        covariates=np.concatenate([part.covariates for part in parts]),
    )


def varying(values: Floats) -> NDArray[np.bool_]:
    """Which columns hold more than one value, apart from their gaps."""
    return np.asarray(np.fmin.reduce(values, axis=0) < np.fmax.reduce(values, axis=0))


def commonest_first(column: Floats) -> Floats:
    """The distinct values, in an order that does not depend on how they are coded."""
    levels, first_rows, counts = np.unique(column, return_index=True, return_counts=True)
    return np.asarray(levels[np.lexsort([first_rows, -counts])])


def residuals(values: Floats, covariates: Floats) -> Floats:
    """What least squares on the covariates and an intercept leaves of each column."""
    centred, basis = values - values.mean(axis=0), covariate_basis(covariates)
    return np.asarray(centred - basis @ (basis.T @ centred))


def covariate_basis(covariates: Floats) -> Floats:
    """Orthonormal columns for the centred covariates, which may be constant or redundant."""
    varied = covariates[:, varying(covariates)]
    centred = varied - varied.mean(axis=0)
    basis, sizes, _ = np.linalg.svd(centred / np.abs(centred).max(axis=0), full_matrices=False)
    return np.asarray(basis[:, sizes > 1e-6 * sizes.max(initial=0)])
