"""The one shape of every test's result."""

import json
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from edgewise.results import text
from edgewise.results.network import Network

_SHOWN_AT_LEAST, _SHOWN_AT_MOST = 8, 30


@dataclass(frozen=True, repr=False, eq=False)
class Result(text.Printable):
    """The outcome of a comparison. Print it for the finding in plain words, then the tables."""

    #: The finding in plain words, paragraph by paragraph.
    summary: tuple[str, ...]
    #: Whole-network tests, indexed by name.
    tests: pd.DataFrame
    #: One row for each tested pair of nodes. A difference is second group minus first.
    edges: pd.DataFrame
    #: Each group's network, in the order compared.
    networks: dict[Hashable, Network]
    #: What was done to the data, and what limits the reading.
    notes: tuple[str, ...]
    #: Everything needed to repeat the run.
    settings: dict[str, Any]
    #: Each whole-network statistic in every usable resample.
    null_distribution: pd.DataFrame
    #: One row for each tested node and measure.
    nodes: pd.DataFrame
    #: Pairwise follow-ups, when more than two groups are compared.
    contrasts: pd.DataFrame

    def to_json(self) -> str:
        """The summary, tables, notes and settings as one JSON object."""
        content = {
            "summary": self.summary,
            "tests": self.tests.to_dict("index"),
            "edges": self.edges.to_dict("records"),
            "notes": self.notes,
            "settings": self.settings,
        }
        return json.dumps(content, indent=2, allow_nan=False, default=_plain)

    def __str__(self) -> str:
        paragraphs = [text.paragraph(paragraph) for paragraph in self.summary]
        tables = [self._groups_table(), self._tests_table(), self._edges_table()]
        return "\n\n".join([*paragraphs, *tables, *text.notes_section(self.notes)])

    def _groups_table(self) -> str:
        rows = [
            (
                str(name),
                f"{net.n:,}",
                f"{(net.weights != 0).sum().sum() // 2:,}",
                text.weight(net.global_strength),
            )
            for name, net in self.networks.items()
        ]
        return text.table(["Group", "Rows", "Edges", "Global strength"], rows)

    def _tests_table(self) -> str:
        rows = [
            (
                str(name).replace("_", " "),
                text.weight(test["statistic"]),
                text.pvalue(test["pvalue"]),
                f"{test['pvalue_mcse']:.4f}",
                "unsettled" if test["unsettled"] else "",
            )
            for name, test in self.tests.to_dict("index").items()
        ]
        return text.table(["Test", "Statistic", "p", "Monte Carlo error", ""], rows, words=(0, 4))

    def _edges_table(self) -> str:
        edges, alpha = self.edges, self.settings["alpha"]
        ranked = edges.assign(size=-edges["difference"].abs()).sort_values(
            ["pvalue_adjusted", "pvalue", "size"], kind="stable"
        )
        notable = int(((edges["pvalue_adjusted"] <= alpha) | edges["unsettled"]).sum())
        shown = ranked.head(min(max(notable, _SHOWN_AT_LEAST), _SHOWN_AT_MOST))
        rows = []
        for edge in shown.to_dict("records"):
            remarks = ["differs"] * (edge["pvalue_adjusted"] <= alpha) + ["unsettled"] * edge[
                "unsettled"
            ]
            remarks += [edge["presence"]] * (edge["presence"] == "absent in both")
            rows.append(
                [
                    f"{edge['node_a']} -- {edge['node_b']}",
                    *(text.weight(edge[f"weight_{name}"]) for name in self.networks),
                    text.weight(edge["difference"], "+"),
                    *(text.pvalue(edge[column]) for column in ("pvalue", "pvalue_adjusted")),
                    ", ".join(remarks),
                ]
            )
        title = (
            "Edge"
            if len(shown) == len(edges)
            else f"Edge (lowest {len(shown)} of {len(edges):,} by p)"
        )
        headers = [title, *map(str, self.networks), "Difference", "p", "Corrected p", ""]
        return text.table(headers, rows, words=(0, len(headers) - 1))


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else str(value)
