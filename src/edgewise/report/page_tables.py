"""A result's tables, as they stand in the page.

A column is its distinct texts in rising order, and each row's place among them. The page's script
sorts and filters on those places, and so never formats a number.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from edgewise.report.columns import Column, column
from edgewise.report.sensitivity import is_unanswerable
from edgewise.results import text
from edgewise.results.result import Result

_MOST_ROWS, _MOST_CELLS = 200_000, 3_000_000
_ALL_UP_TO, _FIRST_ROWS = 32, 20
_MOST_GROUP_COLUMNS, _LONG = 4, 20
_MARKS = ("robust", "equivalent", "beats_chance", "unsettled", "empty_cell")
_DIFFERS = ("differs", "different", "beats chance")
_SIMULATED = "with Low, the 95% interval; empty if outside the simulated sizes"
_BY_KIND: dict[str, Callable[[Any], str]] = {
    "b": lambda flag: "yes" if flag else "no",
    "f": text.weight,
    "i": "{:,}".format,
}
_TITLES = {
    "groups": {"networks": "Networks", "description": "Variables"},
    "results": {
        "sample_sizes": "Sample sizes",
        "power": "Power",
        "predictions": "Predictions",
        "tests": "Whole networks",
        "edges": "Edges",
        "nodes": "Nodes",
        "test_contrasts": "Pairs of groups",
    },
    "further": {
        "contrasts": "Edges in each pair of groups",
        "node_contrasts": "Nodes in each pair of groups",
        "feature_tests": "Features of the dynamics",
        "thresholds": "Thresholds",
        "cluster_counts": "Number of clusters",
        "case_dropping": "Dropping cases",
        "diagnostics": "Diagnostics",
    },
}


@dataclass(frozen=True)
class Cells:
    column: Column
    numeric: bool
    texts: list[str]
    #: For each row, its place in `texts`; -1 if it is empty.
    places: list[int]

    @cached_property
    def is_long(self) -> bool:
        """If so, the column may break inside a word, to keep the table on the sheet."""
        words = [*self.column.heading.split(), *([] if self.numeric else self.texts)]
        return max(map(len, words)) > _LONG

    def __getitem__(self, row: int) -> str:
        return "" if (place := self.places[row]) < 0 else self.texts[place]


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: list[Cells]
    #: The rows that differ; and how many rows are in the page, and in the result.
    marked: list[int]
    rows: int
    total: int

    @property
    def first_rows(self) -> range:
        return range(self.rows if self.rows <= _ALL_UP_TO else _FIRST_ROWS)

    @property
    def content(self) -> dict[str, Any]:
        columns = [{"texts": cells.texts, "places": cells.places} for cells in self.columns]
        return {"columns": columns, "marked": self.marked, "rows": self.rows}


def tables(result: Result) -> dict[str, list[Table]]:
    """By the section of the page that they belong to."""
    frames = result.written_tables()
    frames["networks"] = _networks(result, frames["networks"])
    return {
        section: [
            _table(result, name, title, frames[name])
            for name, title in own.items()
            if name in frames
        ]
        for section, own in _TITLES.items()
    }


def edge_tips(result: Result, rows: list[int]) -> dict[str, Any]:
    """For these rows of `edges`: the edge's name, then the cells that the table shows of it."""
    edges = result.edges.iloc[rows]
    facts = _with_finding(edges, result).drop(columns=edges.filter(regex="^(node|layer)_").columns)
    shown = [
        cells
        for name, cells in _columns(result, facts, narrow=False).items()
        if cells.column.main or name.startswith("weight_")
    ]
    return {
        "headings": [cells.column.heading for cells in shown],
        "edges": {
            row: [text.edge(edge), *(cells[k] for cells in shown)]
            for k, (row, edge) in enumerate(zip(rows, edges.to_dict("records"), strict=True))
        },
    }


def _networks(result: Result, table: pd.DataFrame) -> pd.DataFrame:
    table.insert(2, "edge_count", [network.edge_count for network in result.networks.values()])
    return table.drop(columns=["n"] * (not table["n"].any()))


def _table(result: Result, name: str, title: str, frame: pd.DataFrame) -> Table:
    kept = min(_MOST_ROWS, _MOST_CELLS // frame.shape[1])
    shown = _with_layers_in_names(_with_finding(frame.iloc[_order(name, frame)[:kept]], result))
    narrow = not {"difference", "se"} & set(frame)
    marked = []
    if "finding" in shown:
        marked = np.flatnonzero(shown["finding"].str.startswith(_DIFFERS)).tolist()
    columns = list(_columns(result, shown, narrow).values())
    return Table(name, title, columns, marked, len(shown), len(frame))


def _order(name: str, frame: pd.DataFrame) -> Any:
    """The strongest findings first; and the groups of one variable together."""
    if name == "description":
        nodes = frame.groupby([c for c in ("layer", "node") if c in frame], sort=False).ngroup()
        return np.argsort(nodes.to_numpy(), kind="stable")
    keys = [-frame[size].abs() for size in ("weight", "difference") if size in frame]
    keys += [-frame["bayes_factor"]] if "bayes_factor" in frame else []
    keys += [frame["pvalue"], frame["pvalue_adjusted"]] if "pvalue_adjusted" in frame else []
    return np.lexsort(keys) if keys else np.arange(len(frame))


def _with_finding(frame: pd.DataFrame, result: Result) -> pd.DataFrame:
    """One column of words in place of the verdict and the yes-or-no columns."""
    if "verdict" in frame:
        words = frame["verdict"].fillna("").to_numpy(object)
    elif "pvalue" in frame and not is_unanswerable(result):
        passes = frame.get("pvalue_adjusted", frame["pvalue"]) <= result.settings["alpha"]
        words = np.where(passes & ("beats_chance" not in frame), "differs", "").astype(object)
    else:
        return frame
    for mark in _MARKS:
        if mark in frame:
            at = frame[mark].eq(True).to_numpy()
            words[at] = [", ".join(filter(None, [w, mark.replace("_", " ")])) for w in words[at]]
    return frame.drop(columns=["verdict", *_MARKS], errors="ignore").assign(finding=words)


def _with_layers_in_names(frame: pd.DataFrame) -> pd.DataFrame:
    ends = [end for end in ("", "_a", "_b") if f"layer{end}" in frame]
    names = {
        f"node{end}": frame[f"layer{end}"].astype(str) + "/" + frame[f"node{end}"].astype(str)
        for end in ends
    }
    return frame.assign(**names).drop(columns=[f"layer{end}" for end in ends])


def _columns(result: Result, frame: pd.DataFrame, narrow: bool) -> dict[str, Cells]:
    networks = {text.cell(name, "_"): text.cell(name) for name in result.networks}
    crowded = (
        "group_a" in frame or frame.filter(regex="^(weight|value)_").shape[1] > _MOST_GROUP_COLUMNS
    )
    found = {}
    for name, values in frame.items():
        own = column(str(name), networks, narrow)
        if name in ("low", "high") and ("power" in frame or "target" in frame):
            like = column("power" if "power" in frame else "n", networks, narrow)
            meaning = _SIMULATED if "target" in frame else "with Low, the 95% interval"
            own = Column(own.heading, meaning * (name == "high"), like.write)
        if name == "n" and "target" in frame:
            own = own._replace(meaning="the first group's size; empty if over those simulated")
        if crowded and str(name).startswith(("weight_", "value_")):
            own = own._replace(main=False)
        if any((cells := _cells(own, values)).texts) or name == "n":
            found[str(name)] = cells
    return found


def _cells(own: Column, values: "pd.Series[Any]") -> Cells:
    kind = values.dtype.kind
    write = own.write or _BY_KIND.get(kind, str)
    places, distinct = pd.factorize(values.to_numpy(), sort=kind in "fiub")
    written = np.array([write(value) for value in distinct.tolist()], np.object_)
    order = np.arange(len(written))
    if kind not in "fiub":
        order = np.argsort([name.casefold() for name in written], kind="stable")
    merged, texts = pd.factorize(written[order])
    ranks = np.full(len(written) + 1, -1)
    ranks[order] = merged
    return Cells(own, kind in "fiu" and not own.is_name, list(texts), ranks[places].tolist())
