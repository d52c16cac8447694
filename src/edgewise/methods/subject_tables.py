"""The tables of a test that relabels whole subjects."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from edgewise.data.dataset import Study
from edgewise.estimators.base import Floats
from edgewise.methods import detectable, edge_tables
from edgewise.methods.edge_tables import Columns
from edgewise.resampling.verdicts import Verdicts


class SubjectTables(NamedTuple):
    tests: pd.DataFrame
    items: pd.DataFrame
    contrasts: pd.DataFrame

    @classmethod
    def of(
        cls,
        study: Study,
        verdicts: Verdicts,
        names: Columns,
        prefix: str,
        values: Floats,
        alpha: float,
        units: Floats | float = 1.0,
    ) -> "SubjectTables":
        """For one family of items, with their `names` and `values` (group, item).

        The test saw each item's values divided by its `units`.
        """
        differences = verdicts.comparison.differences(values[None])[0]
        sizes = [
            verdicts.overall_statistics()[0],
            np.abs(differences[0]).max(),
            np.ptp(np.abs(values).sum(axis=1)),
        ]
        shared = names | edge_tables.value_columns(study, prefix, values)
        repeated = edge_tables.for_each_pair(study, shared, np.arange(values.shape[1]))
        omnibus, pairwise = (
            edge_tables.resampled_pvalues(*corrected, alpha)
            for corrected in (verdicts.edges(), verdicts.edge_contrasts())
        )
        omnibus["detectable"] = units * detectable.by_relabelling_subjects(verdicts, alpha)
        return cls(
            edge_tables.tests_table(list(verdicts.values()), sizes, verdicts.networks(), alpha),
            edge_tables.frame(shared | {"difference": differences[0]} | omnibus),
            edge_tables.frame(repeated | {"difference": differences[1:].ravel()} | pairwise),
        )
