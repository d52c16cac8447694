"""The values, ranks or normal scores of some of a table's rows, as a matrix."""

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats
from edgewise.kernels import scores

SCORINGS = {"spearman": scores.RANKS, "normal_scores": scores.NORMAL_SCORES}


class Scorer:
    def __init__(self, values: Floats, kind: str) -> None:
        self.values, self.coded = values, None
        if kind in SCORINGS:
            self.coded = scores.encode(values, np.full(values.shape[1], SCORINGS[kind], np.intp))

    def __call__(self, members: NDArray[np.bool_]) -> Floats:
        """A new array (node, row) for the rows that are `members`."""
        if self.coded is None:
            return self.values.T.take(np.flatnonzero(members), axis=1, mode="clip")  # unchecked
        weights = members.astype(np.float64)
        sample = scores.sample_space(self.coded, weights[None])
        scores.score_rows(self.coded, weights, sample)
        return sample.scores
