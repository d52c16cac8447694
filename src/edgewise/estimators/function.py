"""A user's function as an estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.errors import InputError
from edgewise.estimators import requirements
from edgewise.estimators.base import (
    Cancel,
    Estimator,
    Fits,
    Fitter,
    Floats,
    Indifference,
    Observations,
    pooled,
    residuals,
)
from edgewise.estimators.correlations import Correlator
from edgewise.kernels.lanes import in_lanes


class FunctionFitter(Fitter):
    compiled = False
    accuracy = 0.0

    def __init__(self, data: Observations, estimator: "Function") -> None:
        self.data, self.estimator, self.correlator = data, estimator, Correlator(data)
        self.column_nodes = np.arange(data.values.shape[1])

    def fit(self, weights: Floats, cancel: Cancel, *, precise: bool) -> Fits:
        shape, (n, p) = weights.shape[:2], self.data.values.shape
        networks, failed = np.zeros((*shape, 1, p, p)), np.zeros(shape, np.bool_)
        for sample in np.ndindex(shape):
            if cancel[0]:
                break
            rows, _, covariates, _ = self.data.rows(
                np.arange(n).repeat(weights[sample].astype(int))
            )
            try:
                networks[sample] = self.estimator.network(
                    residuals(rows, covariates) if covariates.size else rows
                )
            except InputError:
                if precise:
                    raise
                failed[sample] = True
        found = self.correlator(in_lanes(weights.reshape(-1, n), np.float64), cancel)
        correlations = found.matrices[: failed.size].reshape(*shape, p, p)
        isolated, repaired = np.zeros((*shape, p), np.bool_), np.zeros(shape, np.bool_)
        return Fits(networks, correlations, failed, isolated, repaired)

    def unpenalised(self, fits: Fits, ridge: float, cancel: Cancel) -> Floats:
        return fits.networks


@dataclass(frozen=True)
class Function(Estimator):
    """Any function from a 2-D array (row, node) to a symmetric matrix (node, node)."""

    function: Callable[[Floats], Any]
    name = "function"

    @property
    def label(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def describe(self) -> str:
        return f"your function {self.label}"

    def settings(self) -> dict[str, Any]:
        return {"name": self.name, "function": self.label}

    @property
    def indifference(self) -> Indifference:
        return "covariates"

    def check(self, samples: dict[str, Observations], names: Sequence[str]) -> None:
        """Little is known until the function is called, which `network` checks."""
        data = pooled(samples)
        if data.has_gaps and data.missing == "impute":
            raise InputError(
                "`missing='impute'` estimates correlations, not rows for a function. With "
                "`missing='pairwise'` your function gets the gaps as NaN."
            )
        if data.covariates.size and (data.has_gaps or data.of_type("binary", "nominal").any()):
            raise InputError(
                "With `covariates=` your function gets residuals, which need complete rows of "
                "scores. Use a built-in estimator for binary or nominal nodes, or for gaps."
            )
        for where, sample in samples.items():
            requirements.require_shared_rows(sample.values, names, where)

    def prepare(self, data: Observations) -> FunctionFitter:
        return FunctionFitter(data, self)

    def network(self, rows: Floats) -> Floats:
        p = rows.shape[1]
        try:
            returned = self.function(rows)
        except Exception as error:
            raise self._refusal(f"raised {type(error).__name__}: {error}", p) from error
        try:
            matrix = np.asarray(returned).astype(float, casting="same_kind")
        except (TypeError, ValueError):
            raise self._refusal(f"returned {type(returned).__name__}, not numbers", p) from None
        if matrix.shape != (p, p):
            raise self._refusal(f"returned {type(returned).__name__} of shape {matrix.shape}", p)
        np.fill_diagonal(matrix, 0)
        if not np.isfinite(matrix).all():
            raise self._refusal("returned missing or infinite weights", p)
        # Iterative solvers are symmetric only up to their tolerance.
        if np.abs(matrix - matrix.T).max() > 1e-2 * np.abs(matrix).max():
            raise self._refusal("returned a matrix that is not symmetric", p)
        return np.asarray((matrix + matrix.T) / 2)

    def _refusal(self, problem: str, p: int) -> InputError:
        return InputError(
            f"The estimator {self.label} {problem}. It gets a 2-D array with a column for each "
            f"node, and must return a square, symmetric {p} x {p} matrix of finite edge weights."
        )
