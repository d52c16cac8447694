"""Whether groups of people differ in any of many values, by relabelling the people."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.assembly import compared_groups
from edgewise.data.dataset import Study
from edgewise.dynamics.graphs import numbers_of, table_of
from edgewise.errors import InputError
from edgewise.estimators.base import Floats
from edgewise.methods import options
from edgewise.methods.edge_tables import Columns
from edgewise.methods.resources import Resources
from edgewise.methods.subject_tables import SubjectTables
from edgewise.resampling.designs import Plan
from edgewise.resampling.runner import Runner
from edgewise.resampling.subjects import compare_subjects

_FEWEST = 3


@dataclass(frozen=True)
class People(Study):
    labels: NDArray[np.intp]  # -1 for those who are not compared

    @property
    def sizes(self) -> list[int]:
        return [int(size) for size in np.bincount(self.labels[self.labels >= 0])]

    @classmethod
    def of(
        cls,
        column: "pd.Series[Any]",
        groups: Iterable[Hashable] | None,
        nodes: list[Hashable],
        codes: list[object],
    ) -> "People":
        grouping = compared_groups(column, groups, codes, f"Column {str(column.name)!r}")
        people = cls(nodes, grouping.names, [], [], grouping.notes, grouping.labels)
        for size, where in zip(people.sizes, people.phrases, strict=True):
            if size < _FEWEST:
                raise InputError(f"A group needs at least {_FEWEST} people; {where} has {size}.")
        return people

    def means(self, values: Floats) -> Floats:
        """From (person, ...) to (group, ...)."""
        return np.array([values[self.labels == g].mean(axis=0) for g in range(len(self.groups))])

    def compared(
        self, values: Floats, names: Columns, prefix: str, settings: dict[str, Any], runner: Runner
    ) -> SubjectTables:
        """The means of `values` (person, item), as one family."""
        own, labels = values[self.labels >= 0], self.labels[self.labels >= 0]
        # In units of their spread, all items count alike, and one that is constant stays at zero.
        scaled = (own - own[0]) / np.where(np.ptp(own, axis=0) > 0, own.std(axis=0), np.inf)
        plan = Plan(labels.astype(np.int8), np.zeros(len(labels), np.intp))

        def estimate(weights: Floats) -> Floats:
            return np.asarray(weights @ scaled / weights.sum(axis=-1, keepdims=True))

        verdicts = compare_subjects(
            estimate, np.ones(len(own)), plan, settings | {"classic": False}, runner
        )
        return SubjectTables.of(
            self, verdicts, names, prefix, self.means(values), settings["alpha"], own.std(axis=0)
        )


def compare_groups(
    features: pd.DataFrame,
    group: "pd.Series[Any]",
    *,
    groups: Iterable[Hashable] | None = None,
    correction: str = "max",
    alpha: float = 0.05,
    n_resamples: int = 4999,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Each column's mean in each group, with corrected p-values. Rows are matched by index."""
    options.require_alpha(alpha)
    options.require_resamples(n_resamples)
    options.require_correction(correction, resampled=True)
    if np.ndim(group) > 1:
        raise InputError("`group` must hold one label for each person.")
    table, labels = table_of(features, "features"), pd.Series(group)
    if labels.index.has_duplicates or not np.isfinite(numbers_of(table, "features")).all():
        raise InputError("Each person needs one group and a finite value of every feature.")
    people = People.of(labels.reindex(table.index), groups, [], [])
    settings = {
        "correction": correction,
        "alpha": alpha,
        "n_resamples": n_resamples,
        "seed": options.seed_from(rng),
    }
    with Resources(n_jobs, progress, client).runner("Relabelling") as runner:
        names = {"feature": table.columns.to_flat_index()}
        return people.compared(table.to_numpy(float), names, "value", settings, runner).items
