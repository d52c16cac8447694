"""Nodes that belong to a layer, and how nodes appear in tables."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

SHEET = "samples"  # the layer of a node that comes from the sample sheet


@dataclass(frozen=True)
class Feature:
    """A layer's column. A gene and its protein often share a name."""

    layer: str
    name: Hashable

    def __str__(self) -> str:
        return f"{self.layer}/{self.name}"


def spelled(name: Any) -> str:
    """A node as a user named it, perhaps as (layer, name)."""
    return str(Feature(*name) if isinstance(name, tuple | list) and len(name) == 2 else name)


def node_index(nodes: Sequence[Hashable]) -> "pd.Index[Any]":
    """With layers, a level for the layer and one for the name."""
    if not any(isinstance(node, Feature) for node in nodes):
        return pd.Index(nodes, tupleize_cols=False)
    pairs = [(n.layer, n.name) if isinstance(n, Feature) else (SHEET, n) for n in nodes]
    return pd.MultiIndex.from_tuples(pairs, names=["layer", "node"])


def name_columns(nodes: "pd.Index[Any]", **positions: NDArray[np.intp]) -> dict[str, Any]:
    """A table's columns that name nodes: `node_a=positions` gives `node_a` and its `layer_a`."""
    names = nodes.get_level_values(nodes.nlevels - 1)
    columns = {column: names.take(at) for column, at in positions.items()}
    if nodes.nlevels > 1:
        layers = nodes.get_level_values(0)
        columns |= {c.replace("node", "layer"): layers.take(at) for c, at in positions.items()}
    return columns
