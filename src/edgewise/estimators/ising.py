"""The Ising network of binary items, by nodewise logistic lasso (eLasso)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from edgewise.errors import InputError, listed, require_choice
from edgewise.estimators.base import Cancel, Estimator, Floats, VariableType, require_gamma
from edgewise.estimators.batched import BatchedFitter, LaneFits, by_sample
from edgewise.kernels.lanes import LaneArray
from edgewise.kernels.lasso import PathRules
from edgewise.kernels.nodewise import nodewise_slopes, nodewise_space
from edgewise.kernels.patterns import find_patterns


class IsingFitter(BatchedFitter):
    accuracy = 2e-4

    def __init__(self, values: Floats, estimator: "Ising") -> None:
        self.estimator = estimator
        high = values > values.min(axis=0)
        # The kernel's work grows with the number of ones, so each item's rarer answer gets the 1.
        flipped = high.mean(axis=0) > 0.5
        self.signs = np.where(flipped[:, None] != flipped, -1, 1).astype(np.float32)
        self.patterns = find_patterns(high ^ flipped)

    def fit_lanes(self, weights: LaneArray, cancel: Cancel) -> LaneFits:
        dtype, batches, p = weights.values.dtype, len(weights.values), len(self.signs)
        slopes = LaneArray(dtype, batches, p, p)
        too_rare, failed = LaneArray(dtype, batches, p), LaneArray(dtype, batches)
        rules = self.estimator.path_rules(dtype, len(self.patterns.of_row))
        space = nodewise_space(dtype, self.patterns)
        nodewise_slopes(self.patterns, weights, rules, slopes, too_rare, failed, space, cancel)

        forward = by_sample(slopes)
        backward = forward.swapaxes(1, 2)
        rule = np.logical_and if self.estimator.rule == "and" else np.logical_or
        networks = np.where(rule(forward, backward), (forward + backward) / 2 * self.signs, 0)
        return LaneFits(networks, by_sample(failed) > 0, by_sample(too_rare) > 0)

    def edge_scales(self) -> Floats:
        """The standard error of each pair's log odds ratio in the pooled 2x2 table."""
        bits, counts = self.patterns.bits, np.bincount(self.patterns.of_row).astype(float)
        both = (bits * counts) @ bits.T
        first_only = both.diagonal()[:, None] - both
        cells = [both, first_only, first_only.T, counts.sum() - both - first_only - first_only.T]
        return np.asarray(np.sqrt(sum(1 / (cell + 0.5) for cell in cells)))


@dataclass(frozen=True)
class Ising(Estimator):
    """Log odds ratios between binary items, by logistic lasso with the penalty chosen by EBIC.

    Under the "and" `rule` an edge needs both of its nodes' regressions to keep it; under "or",
    one. Matches R's `IsingFit`.
    """

    gamma: float = 0.25
    rule: str = "and"
    name = "ising"

    def __post_init__(self) -> None:
        require_gamma(self.gamma)
        require_choice("rule", self.rule, ["and", "or"])

    def describe(self) -> str:
        return f"Ising log odds by the lasso (EBIC, gamma {self.gamma:g}, {self.rule.upper()} rule)"

    def check(self, samples: dict[str, Floats], names: Sequence[str]) -> None:
        pooled = np.concatenate(list(samples.values()))
        between = (pooled > pooled.min(axis=0)) & (pooled < pooled.max(axis=0))
        if between.any():
            raise InputError(
                "The Ising estimator needs items with two answers, and there are more in "
                f"{listed(compress(names, between.any(axis=0)))}. Recode them, "
                "leave them out with `exclude=`, or use `estimator='glasso'`."
            )

    def prepare(self, values: Floats, types: Sequence[VariableType]) -> IsingFitter:
        return IsingFitter(values, self)

    def path_rules(self, dtype: np.dtype[Any], rows: int) -> PathRules:
        # In standard errors, which shrink with more rows while rounding does not.
        tolerance = (1e-7 if dtype == np.float64 else 3e-4) * max(1.0, (rows / 1500) ** 0.5)
        return PathRules(float(self.gamma), tolerance, roughness=0.03, slack=2.0)
