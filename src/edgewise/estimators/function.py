"""A user's function as an estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise.errors import InputError
from edgewise.estimators.base import Cancel, Estimator, Fits, Fitter, Floats, VariableType


class FunctionFitter(Fitter):
    compiled = False

    def __init__(self, values: Floats, estimator: "Function") -> None:
        self.values, self.estimator = values, estimator
        self.accuracy = 0.0

    def fit(self, weights: Floats, cancel: Cancel, *, precise: bool) -> Fits:
        shape, p = weights.shape[:2], self.values.shape[1]
        networks, failed = np.zeros((*shape, 1, p, p)), np.zeros(shape, np.bool_)
        for sample in np.ndindex(shape):
            if cancel[0]:
                break
            rows = np.repeat(self.values, weights[sample].astype(np.intp), axis=0)
            try:
                networks[sample] = self.estimator.network(rows)
            except InputError:
                if precise:
                    raise
                failed[sample] = True
        return Fits(networks, failed, np.zeros((*shape, p), np.bool_))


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

    def check(self, samples: dict[str, Floats], names: Sequence[str]) -> None:
        """Nothing is known until the function is called, which `network` checks."""

    def prepare(self, values: Floats, types: Sequence[VariableType]) -> FunctionFitter:
        return FunctionFitter(values, self)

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
