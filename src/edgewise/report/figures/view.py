"""What the figures need to know of a result, whichever method made it."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.features import Feature, spelled
from edgewise.errors import InputError, require_choice, suggestion
from edgewise.methods.cautions import CANNOT_ANSWER
from edgewise.methods.measure_options import communities_of
from edgewise.methods.options import number_within
from edgewise.report.figures.lettering import plain, shortened, word_counts
from edgewise.report.figures.style import FONT, INCH
from edgewise.results.network import Network
from edgewise.results.result import Result

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]
_GROUP_ROOM = 68


def has_verdicts(result: Result) -> bool:
    return "verdict" in result.edges and bool(result.settings["select_differences"])


class View:
    """Its keywords are the options that every kind of figure takes."""

    def __init__(
        self,
        result: Result,
        *,
        width: float = 180,
        labels: Mapping[Any, Any] | None = None,
        communities: Any = None,
        network: str | None = None,
        caption: bool = True,
    ) -> None:
        self.result, self.settings, self.caption = result, result.settings, caption
        try:
            self.width = number_within("width", width, 80, 1000) / 25.4 * INCH
        except InputError as error:
            raise InputError(f"{error} It is in millimetres.") from None
        self.index: pd.Index[Any] = next(iter(result.networks.values())).weights.columns
        self.layered = self.index.nlevels > 1
        self.nodes: list[Hashable] = [Feature(*n) if self.layered else n for n in self.index]
        self.part_column = {"temporal": "network", "dynamics": "band"}.get(self.settings["method"])
        self.parts = self._parts(network)
        self.cells = cells = list(next(iter(self.parts.values())))
        self.has_waves = bool(self.settings.get("waves"))
        self.groups = list(dict.fromkeys(c[0] if self.has_waves else c for c in cells))
        self.labels = self._labels({} if labels is None else labels)
        self.communities = self._communities(communities)

    def _parts(self, chosen: str | None) -> dict[str, dict[Any, Network]]:
        """A diary's three networks or the bands of recordings, each by group; or one part, ""."""
        parts: dict[str, dict[Any, Network]] = {}
        for name, network in self.result.networks.items():
            grouped: Any = name if isinstance(name, tuple) else (None, name)
            cell, part = grouped if self.part_column else (name, "")
            parts.setdefault(part, {})[cell] = network
        if chosen is None:
            return parts
        if not self.part_column:
            raise InputError(
                "`network=` chooses among a diary's networks or the bands of recordings. For one "
                "group's network, use result.networks[group].plot()."
            )
        require_choice("network", chosen, list(parts))
        return {chosen: parts[chosen]}

    def _labels(self, labels: Mapping[Any, Any]) -> dict[str, str]:
        if not isinstance(labels, Mapping):
            raise InputError("`labels=` maps names to their labels, such as {'q1': 'Sleep'}.")
        names = [*self.nodes, *self.index.get_level_values(-1), *self.groups]
        known = dict.fromkeys(map(str, [*names, *(self.settings.get("waves") or ())]))
        for name in map(spelled, labels):
            if name not in known:
                raise InputError(
                    f"`labels=` names {name!r}, which is no node, group or wave. "
                    f"{suggestion(name, known)}"
                )
        return {spelled(name): plain(label) for name, label in labels.items()}

    def _communities(self, given: Any) -> list[str] | None:
        """Each node's community, or else its layer."""
        if by_node := communities_of(given, self.nodes):
            return [plain(by_node[node]) for node in self.nodes]
        if by_name := self.settings.get("communities"):
            return [plain(by_name[str(node)]) for node in self.nodes]
        return [plain(layer) for layer in self.index.get_level_values(0)] if self.layered else None

    def label(self, name: object) -> str:
        return self.labels.get(str(name)) or plain(name)

    @cached_property
    def names(self) -> list[str]:
        """The nodes' labels. A layer is named only where it tells two nodes apart."""
        own = self.index.get_level_values(-1)
        return [
            self.label(node if shared or str(node) in self.labels else name)
            for node, name, shared in zip(self.nodes, own, own.duplicated(False), strict=True)
        ]

    def group_name(self, cell: Any) -> str:
        """Of a group, or of a group and a wave. A bare number gets its column's name."""
        if cell is None:
            return ""
        group, *wave = cell if self.has_waves and isinstance(cell, tuple) else [cell]
        columns = [self.settings.get("group"), self.settings.get("wave")]
        names = [
            f"{plain(column)} {label}" if isinstance(column, str) and label.isdigit() else label
            for column, label in zip(columns, map(self.label, [group, *wave]), strict=False)
        ]
        return ", ".join(names)

    def short_group_name(self, cell: Any) -> str:
        among = word_counts(map(self.group_name, self.cells if cell in self.cells else self.groups))
        return shortened(self.group_name(cell), _GROUP_ROOM, among=among)

    @property
    def difference_words(self) -> str:
        """What the column `difference` holds."""
        names = [self.short_group_name(group) for group in self.groups]
        words = "largest minus smallest" if len(names) > 2 else " minus ".join(names[::-1])
        fisher = self.settings.get("scale") == "fisher"
        return "change, " * self.has_waves + words + ", on Fisher's z" * fisher

    @property
    def found_words(self) -> str:
        if has_verdicts(self.result):
            return f"Bayes factor ≥ {self.settings['min_bayes_factor']:g}"
        adjusted = "uncorrected" if self.settings.get("correction") == "none" else "adjusted"
        return f"{adjusted} p ≤ {self.settings.get('alpha', 0):g}"

    @property
    def is_tested(self) -> bool:
        return "pvalue_adjusted" in self.result.edges or has_verdicts(self.result)

    @property
    def cautions(self) -> list[str]:
        """What a figure must not lose when it travels without the summary."""
        if any(CANNOT_ANSWER in part for part in self.result.summary):
            return [f"{CANNOT_ANSWER} the whole question; see the summary."]
        if self.settings.get("converged") is False:
            return ["The chains had not converged; see the summary."]
        return []

    def found(self, table: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows of a table of edges or nodes were found to differ."""
        if "verdict" in table:
            return np.asarray(table["verdict"] == "different")
        if "pvalue_adjusted" in table:
            return np.asarray(table["pvalue_adjusted"] <= self.settings["alpha"])
        return np.zeros(len(table), bool)

    def rows(self, *parts: str) -> Positions:
        """The rows of the edges in these parts, or in all that are shown."""
        edges = self.result.edges
        if self.part_column not in edges:
            return np.arange(len(edges))
        return np.flatnonzero(edges[self.part_column].isin(parts or list(self.parts)))

    def leading(self, rows: Positions, count: int) -> Positions:
        """The first `count` rows: those found, then by evidence, then by size."""
        edges = self.result.edges
        size = np.abs(edges["difference" if "difference" in edges else "weight"].to_numpy()[rows])
        doubt = -size
        if has_verdicts(self.result):
            doubt = -edges["bayes_factor"].to_numpy()[rows]
        elif "pvalue" in edges:
            # An edge that a penalty nearly always drops gets a low p-value for a tiny weight.
            by_size = self.settings["correction"] == "max" and not self.part_column
            doubt = edges["pvalue_adjusted" if by_size else "pvalue"].to_numpy()[rows]
        doubt, found = np.nan_to_num(doubt, nan=np.inf), self.found(edges)[rows]
        bound = np.partition(doubt, count)[count] if count < len(rows) else np.inf
        near = np.flatnonzero(found | (doubt <= bound))  # spares sorting millions
        return np.asarray(rows[near[np.lexsort((-size[near], doubt[near], ~found[near]))[:count]]])

    def positions(self, table: pd.DataFrame, end: str = "") -> Positions:
        """Which nodes the column `node`, `node_a` or `node_b` names."""
        names: Any = table[f"node{end}"]
        if self.layered:
            names = pd.MultiIndex.from_arrays([table[f"layer{end}"], names])
        return self.index.get_indexer(names)

    def ends(self, rows: Positions) -> tuple[Positions, Positions]:
        names = self.result.edges.filter(regex="^(node|layer)_[ab]$").iloc[rows]
        return self.positions(names, "_a"), self.positions(names, "_b")

    def short_names(self, nodes: Iterable[int], room: float, size: float = FONT) -> list[str]:
        """Names that would be cut to the same words get their node's number."""
        nodes = list(nodes)
        among = word_counts(self.names)
        cut = {node: shortened(self.names[node], room, size, among) for node in set(nodes)}
        counts = Counter(cut.values())
        return [cut[node] + f" #{node + 1}" * (counts[cut[node]] > 1) for node in nodes]

    def edge_names(self, rows: Positions, room: float) -> list[str]:
        ends, names = self.short_names(np.concatenate(self.ends(rows)), room / 2), []
        for row, first, second in zip(rows, ends, ends[len(rows) :], strict=False):
            part = self.result.edges[self.part_column].iloc[row] if self.part_column else ""
            directed = self.is_directed(part)
            where = f" ({plain(part)})" if len(self.parts) > 1 and not directed else ""
            names.append(f"{first} {'→' if directed else '—'} {second}{where}")
        return names

    def is_directed(self, part: str) -> bool:
        return next(iter(self.parts[part].values())).directed

    def column(self, prefix: str, cell: Any) -> str:
        """The name of a network's own column, such as its `weight` or `low`."""
        own = cell if self.has_waves else () if cell is None else (cell,)
        return "_".join(map(str, [prefix, *own]))
