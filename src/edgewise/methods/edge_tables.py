"""The columns that every method's tables share."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.dataset import Study
from edgewise.data.features import name_columns
from edgewise.estimators.base import Floats
from edgewise.measures.chosen import Measures
from edgewise.measures.edges import EdgeIndex
from edgewise.resampling.corrections import PValues
from edgewise.results import text
from edgewise.results.network import Network

Columns = dict[str, Any]


def frame(columns: Columns) -> pd.DataFrame:
    return pd.DataFrame(columns, copy=False)  # it may have millions of rows


def edge_names(study: Study, edges: EdgeIndex) -> Columns:
    return name_columns(study.index, node_a=edges.a, node_b=edges.b)


def node_names(study: Study, measures: Measures) -> Columns:
    names = name_columns(study.index, node=measures.nodes.repeat(len(measures.of_nodes)))
    return names | {"measure": pd.Index(measures.node_names * len(measures.nodes))}


def by_cell(study: Study, prefix: str, values: Floats) -> Columns:
    """From `values` (cell, item), a column for each network."""
    labels = [text.cell(cell, "_") if study.waves else cell for cell in study.cells]
    names = [prefix if label is None else f"{prefix}_{label}" for label in labels]
    return dict(zip(names, values, strict=True))


def value_columns(study: Study, prefix: str, values: Floats) -> Columns:
    """As `by_cell`, and with waves each group's change."""
    changes = zip(study.groups, values[1::2] - values[::2], strict=True) if study.waves else ()
    return by_cell(study, prefix, values) | {f"change_{g}": column for g, column in changes}


def pairs_of(study: Study) -> list[list[int]]:
    """The groups of each follow-up; two groups need none."""
    groups = len(study.groups)
    return [[a, b] for a in range(groups) for b in range(a + 1, groups) if groups > 2]


def for_each_pair(study: Study, columns: Columns, rows: NDArray[np.intp]) -> Columns:
    """These `rows` of the `columns` once for each pair of groups, after the pair's names."""
    groups = pd.Index(study.groups, tupleize_cols=False)
    pairs = np.array(pairs_of(study), np.intp).reshape(-1, 2)
    first, second = pairs.repeat(len(rows), axis=0).T
    again = np.tile(rows, len(pairs))
    named = {"group_a": groups[first], "group_b": groups[second]}
    return named | {name: column[again] for name, column in columns.items()}


def resampled_pvalues(raw: PValues, adjusted: PValues, alpha: float) -> Columns:
    return {
        "pvalue": raw.value,
        "pvalue_adjusted": adjusted.value,
        "pvalue_mcse": raw.mcse,
        "pvalue_adjusted_mcse": adjusted.mcse,
        "unsettled": adjusted.unsettled(alpha),
    }


def tests_table(names: list[str], statistics: Any, pvalues: PValues, alpha: float) -> pd.DataFrame:
    columns = {
        "statistic": statistics,
        "pvalue": pvalues.value,
        "pvalue_mcse": pvalues.mcse,
        "unsettled": pvalues.unsettled(alpha),
    }
    return pd.DataFrame(columns, index=pd.Index(names, name="test"))


def plain_networks(study: Study, matrices: list[Floats], estimator: str) -> dict[Hashable, Network]:
    return {
        cell: Network(pd.DataFrame(matrix, study.index, study.index, copy=False), n, estimator)
        for cell, matrix, n in zip(study.cells, matrices, study.sizes, strict=True)
    }


def diagnostics(study: Study, networks: dict[Hashable, Network], **columns: Any) -> pd.DataFrame:
    """A row for each network."""
    p = len(study.nodes)
    shared = {
        "group": [text.cell(cell) if study.waves else cell for cell in study.cells],
        "n": study.sizes,
        "nodes_per_row": p / np.array(study.sizes),
        "density": [2 * network.edge_count / (p * (p - 1)) for network in networks.values()],
    }
    return pd.DataFrame(shared | columns).drop(columns=["group"] * (study.groups == [None]))
