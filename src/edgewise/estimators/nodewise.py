"""Estimators that regress each node on the others by the lasso: Ising and mixed networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from edgewise.errors import InputError, listed, require_choice
from edgewise.estimators import requirements
from edgewise.estimators.base import (
    Cancel,
    Estimator,
    Fits,
    Floats,
    Observations,
    pooled,
    require_gamma,
)
from edgewise.estimators.batched import BatchedFitter
from edgewise.estimators.coding import Coding
from edgewise.estimators.correlations import Correlator
from edgewise.kernels.lanes import LaneArray, by_sample
from edgewise.kernels.lasso import PathRules
from edgewise.kernels.nodewise import nodewise_slopes, nodewise_space

# Of one node's regression, whose Hessian takes 128 bytes for each pair of them.
_MOST_COEFFICIENTS = 2000


class NodewiseFitter(BatchedFitter):
    accuracy = 2e-4

    def __init__(self, data: Observations, estimator: "_Nodewise") -> None:
        self.estimator, self.coding = estimator, Coding(data)
        self.correlator = Correlator(data._replace(values=self.coding.node_columns()))
        self.column_nodes = self.coding.column_nodes

    def fit_lanes(self, weights: LaneArray, cancel: Cancel) -> Fits:
        dtype, batches, coding = weights.values.dtype, len(weights.values), self.coding
        columns, p = coding.columns(dtype), len(coding.units)
        slopes = LaneArray(dtype, batches, len(self.column_nodes) * (p + 1))
        spreads, failed = LaneArray(dtype, batches, p), LaneArray(dtype, batches)
        rules = self.estimator.path_rules(dtype, len(coding.patterns.of_row))
        for outputs in np.unique(coding.widths):
            firsts = coding.firsts[coding.widths == outputs]
            space = nodewise_space(dtype, columns, int(outputs))
            nodewise_slopes(columns, firsts, weights, rules, slopes, spreads, failed, space, cancel)

        found, deviations = self.correlator(weights, cancel), by_sample(spreads)
        rows = weights.values.sum(axis=1).reshape(-1)
        forward = coding.node_slopes(by_sample(slopes), deviations, rows)
        backward = forward.swapaxes(1, 2)
        rule = np.logical_and if self.estimator.rule == "and" else np.logical_or
        networks = np.where(rule(forward, backward), (forward + backward) / 2, 0)
        isolated = coding.by_node(deviations, axis=1) == 0
        lost = found.failed | (by_sample(failed) > 0)
        return Fits(networks[:, None], found.matrices, lost, isolated, found.repaired)

    def edge_scales(self) -> Floats:
        return self.coding.standard_errors()


@dataclass(frozen=True)
class _Nodewise(Estimator):
    gamma: float = 0.25
    rule: str = "and"

    def __post_init__(self) -> None:
        require_gamma(self.gamma)
        require_choice("rule", self.rule, ["and", "or"])

    def _by_the_lasso(self) -> str:
        return f"by the lasso (EBIC, gamma {self.gamma:g}, {self.rule.upper()} rule)"

    def prepare(self, data: Observations) -> NodewiseFitter:
        return NodewiseFitter(data, self)

    def path_rules(self, dtype: np.dtype[Any], rows: int) -> PathRules:
        # In standard errors, which shrink with more rows while rounding does not.
        tolerance = (1e-7 if dtype == np.float64 else 3e-4) * max(1.0, (rows / 1500) ** 0.5)
        return PathRules(float(self.gamma), tolerance, roughness=0.03, slack=2.0)


@dataclass(frozen=True)
class Ising(_Nodewise):
    """Log odds ratios between binary items, by logistic lasso with the penalty chosen by EBIC.

    Under the "and" `rule` an edge needs both of its nodes' regressions to keep it; under "or",
    one. Matches R's `IsingFit`.
    """

    name = "ising"

    def describe(self) -> str:
        return f"Ising log odds {self._by_the_lasso()}"

    def check(self, samples: dict[str, Observations], names: Sequence[str]) -> None:
        data = pooled(samples)
        requirements.require_no_gaps(data, "Ising")
        requirements.require_no_total_covariate(data, names)
        between = (data.values > data.values.min(axis=0)) & (data.values < data.values.max(axis=0))
        if between.any():
            raise InputError(
                "The Ising estimator needs items with two answers, and there are more in "
                f"{listed(compress(names, between.any(axis=0)))}. Split them with `cutoff=`, "
                "leave them out with `exclude=`, or use `estimator='mixed'`."
            )

    def prepare(self, data: Observations) -> NodewiseFitter:
        return super().prepare(data._replace(types=["binary"] * data.values.shape[1]))


@dataclass(frozen=True)
class Mixed(_Nodewise):
    """A mixed graphical model: each node's lasso regression on the others, by the node's type.

    Continuous and ordinal nodes are standardised and Gaussian, counts Poisson, binary nodes
    logistic and nominal ones multinomial. An edge with a nominal node has no sign.
    """

    name = "mixed"

    def describe(self) -> str:
        return f"regression weights of a mixed graphical model {self._by_the_lasso()}"

    def check(self, samples: dict[str, Observations], names: Sequence[str]) -> None:
        data = pooled(samples)
        requirements.require_no_gaps(data, "mixed")
        scores = ~data.of_type("binary", "nominal")
        for where, sample in samples.items():
            named = list(compress(names, scores))
            requirements.require_variation(sample.values[:, scores], named, where)
        ordered = ~data.of_type("nominal")
        part, named = data._replace(values=data.values[:, ordered]), list(compress(names, ordered))
        if scores.any():
            requirements.require_independent(part, named, "the data")
        else:
            requirements.require_no_total_covariate(part, named)
        widths = np.ones(len(names), np.intp)
        for j in np.flatnonzero(data.of_type("nominal")):
            widths[j] = len(np.unique(data.values[:, j])) - 1
        if (count := widths.max() * widths.sum()) > _MOST_COEFFICIENTS:
            raise InputError(
                f"The regression of {names[int(widths.argmax())]!r} would have {count:,} slopes; "
                f"the limit is {_MOST_COEFFICIENTS:,}. Merge its categories, or use fewer nodes."
            )
