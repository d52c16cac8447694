"""The one shape of every test's result."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.results import files, text
from edgewise.results.files import PathLike
from edgewise.results.network import Network, saved
from edgewise.results.tables import printed_tables

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

TABLES = (
    "edges",
    "nodes",
    "contrasts",
    "test_contrasts",
    "node_contrasts",
    "diagnostics",
    "case_dropping",
    "thresholds",
    "cluster_counts",
    "predictions",
    "features",
    "feature_tests",
    "series",
    "description",
    "power",
    "sample_sizes",
)
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result(text.Printable):
    """The outcome of a comparison. Print it for the finding in plain words, then the tables.

    A table that a method has no use for is empty.
    """

    #: The finding in plain words, paragraph by paragraph.
    summary: tuple[str, ...]
    #: Whole-network tests, indexed by name.
    tests: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: One row for each tested pair of nodes. A difference is second group minus first.
    edges: pd.DataFrame
    #: Each group's network, in the order compared. With waves, the keys are (group, wave).
    networks: dict[Hashable, Network]
    #: What was done to the data, and what limits the reading.
    notes: tuple[str, ...]
    #: Everything needed to repeat the run.
    settings: dict[str, Any]
    #: One row for each network, with what to check before reading the tests.
    diagnostics: pd.DataFrame
    #: Each whole-network statistic in every usable relabelling.
    null_distribution: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: One row for each tested node and measure.
    nodes: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: With more than two groups, the follow-ups for each pair of them: of the edges, of the
    #: whole-network tests and of the node measures.
    contrasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    test_contrasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    node_contrasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: How well each network's edges and node measures hold up in smaller samples.
    case_dropping: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: Of a Bayesian comparison: the table of thresholds, and draws as (chain, draw, row, ...).
    thresholds: pd.DataFrame = field(default_factory=pd.DataFrame)
    draws: dict[str, NDArray[Any]] = field(default_factory=dict)
    #: Under its block prior: the chances that two nodes share a cluster, and of their number.
    co_clustering: pd.DataFrame = field(default_factory=pd.DataFrame)
    cluster_counts: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: Of recordings: leave-one-out errors, each person's features, and the groups' tests of those.
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)
    features: pd.DataFrame = field(default_factory=pd.DataFrame)
    feature_tests: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: Also of recordings: the graph measures over time.
    series: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: One row for each group and node: n, mean, SD, floor and gaps.
    description: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: Of a power analysis: each test's power at each n, and the n that reaches the target.
    power: pd.DataFrame = field(default_factory=pd.DataFrame)
    sample_sizes: pd.DataFrame = field(default_factory=pd.DataFrame)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables apart from `tests`, by the name of their field."""
        return {name: getattr(self, name) for name in TABLES}

    def written_tables(self) -> dict[str, pd.DataFrame]:
        """What goes into CSV files and workbooks: the tables with rows, and no index."""
        networks = pd.DataFrame(self._network_rows())
        tables = {"tests": self.tests.reset_index(), "networks": networks, **self.tables()}
        return {name: table for name, table in tables.items() if len(table)}

    def _network_rows(self) -> list[dict[str, Any]]:
        return [
            {"group": name, "n": net.n, "global_strength": net.global_strength, **net.measures}
            for name, net in self.networks.items()
        ]

    def plot(
        self, kind: str | None = None, path: PathLike | None = None, **options: Any
    ) -> "Figure":
        """The main figure, or that of another `kind`. A `path` ends in .pdf, .svg or .png."""
        from edgewise.report import figures

        return saved(figures.plot(self, kind, **options), path)

    def report(self, path: PathLike) -> None:
        """Write one HTML file that works offline: the finding, figures, tables and methods."""
        from edgewise.report.page import html

        files.require_writable(path, files.REPORT)
        files.write_text(path, files.REPORT, html(self))

    def methods_text(self) -> str:
        """A methods paragraph with references, written from what ran."""
        from edgewise.report.methods_text import methods_text

        return methods_text(self)

    def save(self, path: PathLike) -> None:
        """Write the whole result to one file, which `load` opens in this and any later release."""
        from edgewise.results import archive

        archive.save(self, path)

    def to_csv(self, folder: PathLike) -> None:
        """Write a file for each table that has rows, in place of an earlier result's."""
        from edgewise.results.folder import write_tables

        write_tables(self, folder)

    def to_excel(self, path: PathLike) -> None:
        """Write a workbook of the summary, the tables, the notes and the settings."""
        from edgewise.results import workbook

        workbook.write(self, path)

    def to_networkx(self, network: str | None = None) -> "nx.Graph[Any]":
        """One graph for all groups, with the columns of `edges` and `nodes` as attributes.

        The networks of a diary, or the bands of recordings, make a multigraph unless `network`
        names one of them.
        """
        from edgewise.results import graphs

        return graphs.of_result(self, network)

    def to_graphml(self, path: PathLike, network: str | None = None) -> None:
        """Write `to_networkx(network)` for programs such as Cytoscape and Gephi."""
        from edgewise.results import graphs

        graphs.write(self.to_networkx(network), path)

    def to_json(self) -> str:
        """Summary, tables, notes and settings as one JSON object. NaN and infinity become null."""
        return "".join(self.json_pieces())

    def json_pieces(self) -> Iterator[str]:
        """`to_json` bit by bit, for tables too large to hold as text."""
        tests = dict(zip(self.tests.index, _records(self.tests), strict=True))
        opening = {"summary": self.summary, "tests": tests}
        yield _dumps(opening, 2).removesuffix("\n}")
        for name, table in self.tables().items():
            yield f',\n  "{name}": ['
            for position, part in enumerate(in_parts(table)):
                yield f"{',' * bool(position)}\n    {_dumps(_records(part), None)[1:-1]}"
            yield "]"
        networks = _records(pd.DataFrame(self._network_rows()))
        closing = {"networks": networks, "notes": self.notes, "settings": self.settings}
        yield f",{_dumps(closing, 2)[1:]}"

    def __str__(self) -> str:
        paragraphs = [text.paragraph(paragraph) for paragraph in self.summary]
        return "\n\n".join([*paragraphs, *printed_tables(self), *text.notes_section(self.notes)])


def in_parts(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (table.iloc[at : at + _ROWS_AT_ONCE] for at in range(0, len(table), _ROWS_AT_ONCE))


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    columns = [_cells(column) for _, column in table.items()]
    return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]


def _cells(column: "pd.Series[Any]") -> list[Any]:
    known = np.isfinite(column) if column.dtype.kind == "f" else column.notna()
    return (column if known.all() else column.astype(object).where(known, None)).tolist()


def _dumps(content: Any, indent: int | None) -> str:
    return json.dumps(content, indent=indent, allow_nan=False, default=_plain)


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else str(value)
