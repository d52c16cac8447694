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


class Fits(NamedTuple):
    """The outcome for a batch of row weights."""

    networks: Floats  # (draw, group, network, node, node), with zero diagonals
    failed: NDArray[np.bool_]  # (draw, group): the network is not to be used
    isolated: NDArray[np.bool_]  # (draw, group, node): varied too little to get any edge


class Fitter(ABC):
    """An estimator that is prepared for one table of values. It can be pickled."""

    #: Whether fits release the GIL, poll `cancel`, and may run in several threads at once.
    compiled: ClassVar[bool]
    #: Two weights closer than this are equal up to rounding.
    accuracy: float

    @abstractmethod
    def fit(self, weights: Floats, cancel: Cancel, *, precise: bool) -> Fits:
        """Fit one network for each (draw, group) of `weights`, shaped (draw, group, row).

        Weights are 0/1 for a relabelling and counts for a bootstrap. `precise` asks for full
        double precision, as reported networks need; otherwise `accuracy` is enough.
        """

    def edge_scales(self) -> Floats | None:
        """How noisy each edge is (node, node), if edges differ much in that. Ignores labels."""
        return None


@dataclass(frozen=True)
class Estimator(ABC):
    """A way to estimate a network, with its options."""

    name: ClassVar[str]

    @abstractmethod
    def prepare(self, values: Floats, types: Sequence[VariableType]) -> Fitter:
        """Do the work that all fits to `values` (row, node) share."""

    @abstractmethod
    def check(self, samples: dict[str, Floats], names: Sequence[str]) -> None:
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
