"""A permutation test's tables. Statistics are shown as published, however they were tested."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.dataset import Dataset
from edgewise.errors import joined
from edgewise.estimators.base import Floats
from edgewise.resampling.statistics import Statistics, Summaries
from edgewise.resampling.verdicts import Corrected, Verdicts
from edgewise.results import text

Columns = dict[str, Any]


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
        self.nodes = pd.Index(dataset.nodes, tupleize_cols=False)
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
        pvalues = self.verdicts.networks()
        columns = {
            "statistic": self.statistics[0],
            "pvalue": pvalues.value,
            "pvalue_mcse": pvalues.mcse,
            "unsettled": pvalues.unsettled(self.alpha),
        }
        return pd.DataFrame(columns, index=pd.Index(self.names, name="test"))

    def test_contrasts(self) -> pd.DataFrame:
        pairs, blocks = self._pairs(1), []
        for t, corrected in enumerate(self.verdicts.network_contrasts()):
            own = {"test": self.names[t], "statistic": self.statistics[1:, t]}
            blocks.append(pd.DataFrame(pairs | own | self._pvalues(corrected)))
        return pd.concat(blocks).sort_index(kind="stable").reset_index(drop=True)

    def edges(self, networks: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The omnibus table and the contrasts."""
        family = self.plain.edges
        weights = family.read(networks) + 0.0
        names = {"node_a": self.nodes[family.a], "node_b": self.nodes[family.b]}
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
        measures = self.plain.measures
        names = {
            "node": self.nodes[measures.nodes.repeat(len(measures.of_nodes))],
            "measure": pd.Index(measures.node_names * len(measures.nodes)),
        }
        corrected = self.verdicts.nodes(slice(0, 1)), self.verdicts.nodes(slice(1, None))
        return self._both(names, "value", values, *corrected)

    def _both(
        self, names: Columns, prefix: str, values: Floats, omnibus: Corrected, pairwise: Corrected
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        cells, groups, by_group = (
            self.dataset.cells,
            self.dataset.groups,
            self.comparison.by_group(values),
        )
        waved = bool(self.dataset.waves)
        columns = names | {
            f"{prefix}_{text.cell(cell, '_') if waved else cell}": column
            for cell, column in zip(cells, values[0], strict=True)
        }
        if waved:
            columns |= {
                f"change_{g}": column for g, column in zip(groups, by_group[0], strict=True)
            }
        differences, count = self.comparison.differences(by_group)[0], values.shape[2]
        table = pd.DataFrame(columns | {"difference": differences[0]} | self._pvalues(omnibus))
        again = np.tile(np.arange(count), len(differences) - 1)
        repeated = {name: column[again] for name, column in columns.items()}
        own = {"difference": differences[1:].ravel()} | self._pvalues(pairwise)
        return table, pd.DataFrame(self._pairs(count) | repeated | own)

    def _pairs(self, each: int) -> Columns:
        groups, (first, second) = (
            pd.Index(self.dataset.groups, tupleize_cols=False),
            self.comparison.pairs,
        )
        return {"group_a": groups[first.repeat(each)], "group_b": groups[second.repeat(each)]}

    def _pvalues(self, corrected: Corrected) -> Columns:
        raw, adjusted = corrected
        return {
            "pvalue": raw.value,
            "pvalue_adjusted": adjusted.value,
            "pvalue_mcse": raw.mcse,
            "pvalue_adjusted_mcse": adjusted.mcse,
            "unsettled": adjusted.unsettled(self.alpha),
        }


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
