"""The one shape of every test's result."""

import json
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from edgewise.results import text
from edgewise.results.network import Network
from edgewise.results.tables import printed_tables

TABLES = ("edges", "nodes", "contrasts", "test_contrasts", "node_contrasts")


@dataclass(frozen=True, repr=False, eq=False)
class Result(text.Printable):
    """The outcome of a comparison. Print it for the finding in plain words, then the tables."""

    #: The finding in plain words, paragraph by paragraph.
    summary: tuple[str, ...]
    #: Whole-network tests, indexed by name.
    tests: pd.DataFrame
    #: One row for each tested pair of nodes. A difference is second group minus first.
    edges: pd.DataFrame
    #: Each group's network, in the order compared. With waves, the keys are (group, wave).
    networks: dict[Hashable, Network]
    #: What was done to the data, and what limits the reading.
    notes: tuple[str, ...]
    #: Everything needed to repeat the run.
    settings: dict[str, Any]
    #: Each whole-network statistic in every usable resample.
    null_distribution: pd.DataFrame
    #: One row for each tested node and measure.
    nodes: pd.DataFrame
    #: With more than two groups, the follow-ups for each pair of them: of the edges, of the
    #: whole-network tests and of the node measures.
    contrasts: pd.DataFrame
    test_contrasts: pd.DataFrame
    node_contrasts: pd.DataFrame

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables of corrected tests, by the name of their field."""
        return {name: getattr(self, name) for name in TABLES}

    def to_json(self) -> str:
        """The summary, tables, notes and settings as one JSON object."""
        networks = [
            {"group": name, "n": net.n, "global_strength": net.global_strength, **net.measures}
            for name, net in self.networks.items()
        ]
        content = {
            "summary": self.summary,
            "tests": self.tests.to_dict("index"),
            **{name: table.to_dict("records") for name, table in self.tables().items()},
            "networks": networks,
            "notes": self.notes,
            "settings": self.settings,
        }
        return json.dumps(content, indent=2, allow_nan=False, default=_plain)

    def __str__(self) -> str:
        paragraphs = [text.paragraph(paragraph) for paragraph in self.summary]
        return "\n\n".join([*paragraphs, *printed_tables(self), *text.notes_section(self.notes)])


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else str(value)
