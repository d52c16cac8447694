"""A permutation test's tables. Statistics are shown as published, however they were tested."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from edgewise.data.dataset import Dataset
from edgewise.errors import joined
from edgewise.estimators.base import Floats
from edgewise.methods.edge_tables import (
    Columns,
    edge_names,
    for_each_pair,
    node_names,
    resampled_pvalues,
    tests_table,
    value_columns,
)
from edgewise.resampling.statistics import Statistics, Summaries
from edgewise.resampling.verdicts import Corrected, Verdicts
from edgewise.results import text


class Tables:
    """`plain` reads statistics without scaling; `observed` is what it read from the networks."""

    def __init__(
        self,
        dataset: Dataset,
        verdicts: Verdicts,
        plain: Statistics,
        observed: Summaries,
        alpha: float,
    ) -> None:
        self.dataset, self.verdicts, self.alpha = dataset, verdicts, alpha
        self.plain, self.comparison = plain, plain.comparison
        self.names = list(verdicts.values())
        self.statistics = np.column_stack(  # (contrast, test)
            [
                verdicts.overall_statistics(),
                observed.structure[0],
                self.comparison(observed.of_networks)[0],
                observed.own[0],
            ]
        )

    def tests(self) -> pd.DataFrame:
        return tests_table(self.names, self.statistics[0], self.verdicts.networks(), self.alpha)

    def test_contrasts(self) -> pd.DataFrame:
        pairs, blocks = for_each_pair(self.dataset, {}, np.arange(1)), []
        for t, corrected in enumerate(self.verdicts.network_contrasts()):
            own = {"test": self.names[t], "statistic": self.statistics[1:, t]}
            blocks.append(pd.DataFrame(pairs | own | self._pvalues(corrected)))
        return pd.concat(blocks).sort_index(kind="stable").reset_index(drop=True)

    def edges(self, networks: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The omnibus table and the contrasts."""
        family = self.plain.edges
        weights = family.read(networks) + 0.0
        names = edge_names(self.dataset, family)
        corrected = self.verdicts.edges(), self.verdicts.edge_contrasts()
        table, contrasts = self._both(names, "weight", weights, *corrected)
        present, waves = weights[0] != 0, self.dataset.plan.waves
        table["presence"] = _presence(present, self.dataset.cells)
        by_pair = [
            _presence(present[cells], [self.dataset.cells[cell] for cell in cells])
            for pair in self.comparison.contrasts()[1:]
            for cells in [[group * waves + wave for group in pair for wave in range(waves)]]
        ]
        contrasts["presence"] = np.concatenate([np.zeros(0, object), *by_pair])
        return table, contrasts

    def node_measures(self, values: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The omnibus table and the contrasts, from `values` (1, network, node * measure)."""
        names = node_names(self.dataset, self.plain.measures)
        corrected = self.verdicts.nodes(slice(0, 1)), self.verdicts.nodes(slice(1, None))
        return self._both(names, "value", values, *corrected)

    def _both(
        self, names: Columns, prefix: str, values: Floats, omnibus: Corrected, pairwise: Corrected
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        columns = names | value_columns(self.dataset, prefix, values[0])
        differences = self.comparison.differences(self.comparison.by_group(values))[0]
        table = pd.DataFrame(columns | {"difference": differences[0]} | self._pvalues(omnibus))
        repeated = for_each_pair(self.dataset, columns, np.arange(values.shape[2]))
        own = {"difference": differences[1:].ravel()} | self._pvalues(pairwise)
        return table, pd.DataFrame(repeated | own)

    def _pvalues(self, corrected: Corrected) -> Columns:
        return resampled_pvalues(*corrected, self.alpha)


def _presence(present: np.ndarray, cells: Sequence[Hashable]) -> np.ndarray:
    """For `present` (network, edge), in which networks each edge is."""
    codes = (present.T * (1 << np.arange(len(cells), dtype=np.int64))).sum(axis=1)
    _, firsts, positions = np.unique(codes, return_index=True, return_inverse=True)
    everywhere, words = "both" if len(cells) == 2 else "all", []
    for pattern in present.T[firsts]:
        some = [text.cell(cell) for cell, here in zip(cells, pattern, strict=True) if here]
        partly = f"only in {joined(some, len(cells))}" if some else f"absent in {everywhere}"
        words.append(f"in {everywhere}" if pattern.all() else partly)
    return np.asarray(np.array(words, object)[positions])
