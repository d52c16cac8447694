"""Groups with known partial correlations, for the direct tests of edges."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from populations import SHARED, gaussian_rows, likert, random_precision, shared_table


class Case(NamedTuple):
    kind: str
    nodes: int
    sizes: tuple[int, ...]

    def __str__(self):
        return f"{self.kind} | {self.nodes} | {', '.join(f'{n:,}' for n in self.sizes)}"


@cache
def real(name):
    if name == "bfi":
        return shared_table("bfi").iloc[:, 1:].to_numpy(float)
    file = {"teddy": "teddy/metabolites.csv", "breast proteins": "breast_tcga/protein.csv"}[name]
    return pd.read_csv(SHARED / "data" / file, index_col=0).to_numpy(float)


def partials_of(precision):
    scales = np.sqrt(np.diag(precision))
    return np.eye(len(precision)) - precision / np.outer(scales, scales)


def equal_networks(rng, case):
    """A table with a column `group`, the test's options, and the common partial correlations."""
    kind, p, sizes = case
    groups, options = np.repeat(np.arange(len(sizes)), sizes), {}
    n, later = len(groups), groups[:, None] % 2
    if kind.startswith("Splits of"):
        values = real(kind.removeprefix("Splits of "))
        values = values[rng.permutation(len(values))[:n]][:, rng.permutation(values.shape[1])[:p]]
        return pd.DataFrame(values).add_prefix("x").assign(group=groups), options, None
    precision = random_precision(rng, p, min(0.4, 4 / p))
    values, design = gaussian_rows(rng, n, precision), {}
    if kind.startswith("t, "):
        df = int(kind.split()[1])
        values /= np.sqrt(rng.chisquare(df, (n, 1)) / df)
    elif kind == "Log-normal":
        values = np.exp(values)
    elif kind == "Likert, unequal floors":
        values = likert(values, 1.5 * later - 0.3)
    elif kind == "Binary, unequal prevalences":
        values = (values > 0.9 * later).astype(float)
    elif kind == "Unequal detection limits":
        values = np.maximum(values, np.where(np.arange(p) % 3, -9, 1.3 * later - 1.3))
    elif kind == "Unequal means and spreads":
        values = values * rng.uniform(0.5, 2, p) ** later + later * rng.normal(size=p)
    elif kind == "Covariates":
        design = {
            "age": rng.normal(size=n) + groups,
            "sex": rng.random(n) < 0.3 + 0.3 * later[:, 0],
        }
        values += np.column_stack([*design.values()]) @ rng.normal(0, 0.7, (2, p))
        options = {"covariates": ["age", "sex"]}
    elif kind == "Pairs":
        design, options = {"id": np.arange(n) % sizes[0]}, {"pair": "id"}
        values = 0.6 * values + 0.8 * gaussian_rows(rng, sizes[0], precision)[design["id"]]
    elif kind == "Clusters of 10":
        design, options = {"ward": np.arange(n) // 10}, {"cluster": "ward"}
        values = 0.8 * values + 0.6 * gaussian_rows(rng, n // 10, precision)[design["ward"]]
    else:
        assert kind == "Normal", kind
    table = pd.DataFrame(values).add_prefix("x").assign(group=groups, **design)
    return table, options, partials_of(precision)


def flipped_pairs(rng, nodes, rows, count):
    """Two groups in which `count` separate pairs go from 0.5 to -0.3; the rest is a weak chain."""
    tables = {}
    for group, weight in enumerate([0.5, -0.3]):
        edges = np.zeros((nodes, nodes))
        edges[range(0, 2 * count, 2), range(1, 2 * count, 2)] = weight
        edges[range(1, nodes - 1, 2), range(2, nodes, 2)] = 0.2
        edges[range(2 * count, nodes - 1, 2), range(2 * count + 1, nodes, 2)] = 0.3
        tables[group] = gaussian_rows(rng, rows, np.eye(nodes) - edges - edges.T)
    return tables
