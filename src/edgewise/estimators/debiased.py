"""Nearly unbiased partial correlations, also with more nodes than rows."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Cancel, Floats, Observations
from edgewise.estimators.influence import Adjusted, Inverse
from edgewise.estimators.scoring import Scorer
from edgewise.kernels.scaled_lasso import debiased_partials, regression_space
from edgewise.measures.edges import EdgeIndex

DESCRIPTION = "partial correlations of normal scores by the debiased scaled lasso"


class Debiased:
    """Prepared once for a table. Its fits are too large to batch, so it takes one at a time."""

    def __init__(self, data: Observations) -> None:
        self.scorer, self.covariates = Scorer(data.values, "normal_scores"), data.covariates

    def sample(self, members: NDArray[np.bool_]) -> Adjusted:
        return Adjusted.of(self.scorer(members), self.covariates[members])


def debiased(matrix: NDArray[Any], rows: int, edges: EdgeIndex, cancel: Cancel) -> Floats | None:
    """The edges' weights from a correlation matrix, which gets a unit diagonal; None on failure."""
    p = len(matrix)
    np.fill_diagonal(matrix, 1)
    if p * p <= rows and (inverse := Inverse.of(matrix)):
        return edges.read(inverse.partials[None])
    rate = math.sqrt(2 * max(math.log(p / math.sqrt(rows)), 1e-3) / rows)
    partials, space = np.empty(len(edges.a)), regression_space(p)
    settled = debiased_partials(matrix, rate, edges.a, edges.b, partials, space, cancel)
    return partials.clip(-1, 1, out=partials) if settled else None
