"""One sample's network."""

from dataclasses import dataclass, field
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from edgewise.data.features import name_columns, spelled
from edgewise.errors import counted
from edgewise.results import files, text
from edgewise.results.files import PathLike

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

_SHOWN = 10


@dataclass(frozen=True, repr=False, eq=False)
class Network(text.Printable):
    """An estimated network."""

    #: Edge weights, labelled by node in both directions, with a zero diagonal.
    weights: pd.DataFrame
    #: The number of rows it was estimated from.
    n: int
    #: The estimator and its options, in words.
    estimator: str
    notes: tuple[str, ...] = ()
    #: The network measures that were asked for.
    measures: dict[str, float] = field(default_factory=dict)
    #: The node measures that were asked for, with a row for each node.
    nodes: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: If so, `weights` run from row to column, and the diagonal holds self-loops.
    directed: bool = False

    @property
    def edges(self) -> pd.DataFrame:
        """One row for each pair of nodes: `node_a`, `node_b` and `weight`."""
        a, b = np.triu_indices(p := len(self.weights), -p if self.directed else 1)
        nodes, weights = self.weights.columns, self.weights.to_numpy()
        return pd.DataFrame(name_columns(nodes, node_a=a, node_b=b) | {"weight": weights[a, b]})

    @property
    def edge_count(self) -> int:
        """How many weights are not zero, each edge once."""
        return int(np.count_nonzero(self.weights.to_numpy())) // (2 - self.directed)

    @property
    def global_strength(self) -> float:
        """The sum of the absolute weights, each edge once."""
        return float(np.abs(self.weights.to_numpy()).sum() / (2 - self.directed))

    def plot(self, path: PathLike | None = None, **options: Any) -> "Figure":
        """The network as a figure. A `path` ends in .pdf, .svg or .png."""
        from edgewise.report import figures

        return saved(figures.plot_network(self, **options), path)

    def to_networkx(self) -> "nx.Graph[Any]":
        """Every node with its measures, and every edge whose `weight` is not zero."""
        from edgewise.results import graphs

        return graphs.of_network(self)

    def to_graphml(self, path: PathLike) -> None:
        """Write `to_networkx()` for programs such as Cytoscape and Gephi."""
        from edgewise.results import graphs

        graphs.write(self.to_networkx(), path)

    def __str__(self) -> str:
        edges = self.edges
        present = edges[edges["weight"] != 0].sort_values("weight", key=abs, ascending=False)
        parts = [
            text.paragraph(
                f"A network of {len(self.weights)} nodes from {counted(self.n, 'row')}: "
                f"{self.estimator}. It has {len(present):,} of {len(edges):,} possible edges, and "
                f"a global strength of {text.weight(self.global_strength)}."
            )
        ]
        if len(present):
            rows = [
                (text.edge(row, self.directed), text.weight(row["weight"]))
                for row in present.head(_SHOWN).to_dict("records")
            ]
            parts.append(text.table(["Strongest edges", "Weight"], rows))
        if self.measures:
            values = [(name, text.weight(value)) for name, value in self.measures.items()]
            parts.append(text.table(["Measure", "Value"], values))
        if self.nodes.size:
            by_node = [(spelled(n), *map(text.weight, row)) for n, *row in self.nodes.itertuples()]
            headers = [name.replace("_", " ") for name in self.nodes.columns]
            parts.append(text.table(["Node", *headers], by_node))
        return "\n\n".join([*parts, *text.notes_section(self.notes)])


def saved(figure: "Figure", path: PathLike | None) -> "Figure":
    from edgewise.report import figures

    if path is not None:
        with files.replacing(path, files.FIGURE) as staged:
            # Matplotlib's PDF writer hides a full disk behind an error of its own.
            figures.save(figure, drawn := BytesIO(), staged.suffix[1:])
            staged.write_bytes(drawn.getvalue())
    return figure
