"""Any estimator's networks, with every edge as 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.errors import InputError
from edgewise.estimators.base import (
    Cancel,
    Estimator,
    Fits,
    Fitter,
    Floats,
    Indifference,
    Observations,
)


class UnweightedFitter(Fitter):
    accuracy = 1e-6

    def __init__(self, weighted: Fitter) -> None:
        self.weighted = weighted
        self.compiled, self.column_nodes = weighted.compiled, weighted.column_nodes

    def fit(self, weights: Floats, cancel: Cancel, *, precise: bool) -> Fits:
        fits = self.weighted.fit(weights, cancel, precise=precise)
        return fits._replace(networks=(fits.networks != 0).astype(fits.networks.dtype))

    def unpenalised(self, fits: Fits, ridge: float, cancel: Cancel) -> Floats:
        return np.asarray(fits.networks[..., self.column_nodes[:, None], self.column_nodes])


@dataclass(frozen=True)
class Unweighted(Estimator):
    weighted: Estimator
    name = "unweighted"

    @property
    def indifference(self) -> Indifference:
        return self.weighted.indifference

    def describe(self) -> str:
        return f"1 or 0, for the presence of {self.weighted.describe()}"

    def settings(self) -> dict[str, Any]:
        return self.weighted.settings()

    def check(self, samples: dict[str, Observations], names: Sequence[str]) -> None:
        if not self.weighted.sparse:
            raise InputError(
                f"Unpenalised {self.weighted.describe()} are never exactly zero, so an unweighted "
                "network would hold every edge. Keep the weights, or use `estimator='glasso'`."
            )
        self.weighted.check(samples, names)

    def prepare(self, data: Observations) -> UnweightedFitter:
        return UnweightedFitter(self.weighted.prepare(data))
