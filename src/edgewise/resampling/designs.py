"""Designs say who may swap labels with whom."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats

Labels = NDArray[np.int8]  # each row's group, as its position among the groups


class Design(Protocol):
    @property
    def labels(self) -> Labels:
        """The labels as observed."""

    def draw(self, rng: np.random.Generator, count: int, log_odds: Floats | None) -> Labels:
        """Relabel `count` times, as (draw, row), leaning by the second group's `log_odds`."""

    def freely_moved(self) -> float:
        """How many rows change label in an average draw that does not lean."""


@dataclass(frozen=True)
class Independent:
    """Two groups of unrelated rows: any row may take either label, and the sizes are kept."""

    labels: Labels

    def draw(self, rng: np.random.Generator, count: int, log_odds: Floats | None) -> Labels:
        # Drawing the first row's group makes the draws the same however the groups are named.
        lead = self.labels[0]
        size = np.count_nonzero(self.labels == lead)
        keys = rng.random((count, len(self.labels)))
        if log_odds is not None:
            # Pareto sampling (Rosén, 1997): logistic noise less the log odds, exponentiated.
            keys /= 1 - keys
            keys *= np.exp(-log_odds if lead else log_odds)
        in_lead = keys <= np.partition(keys, size - 1, axis=1)[:, size - 1, None]
        return (in_lead if lead else ~in_lead).view(np.int8)

    def freely_moved(self) -> float:
        share = float(self.labels.mean())
        return 2 * len(self.labels) * share * (1 - share)


def row_weights(labels: Labels, groups: int = 2) -> Floats:
    """From labels (draw, row) to the 0/1 weights (draw, group, row) that estimators take."""
    return np.asarray(labels[:, None, :] == np.arange(groups, dtype=np.int8)[:, None], np.float32)
