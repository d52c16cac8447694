"""The matrices that a figure of networks shows, and their places in it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgewise.report.figures.lettering import plain
from edgewise.report.figures.view import Floats, Positions, View


@dataclass(frozen=True)
class Panel:
    """One network, or the differences. Every matrix runs over the nodes that are shown."""

    title: str
    subtitle: str
    values: Floats
    #: Each pair's position in the table of edges, or -1.
    rows: Positions
    #: Which pairs were found to differ; None without a test.
    found: NDArray[np.bool_] | None
    directed: bool
    is_difference: bool = False

    def _present(self) -> NDArray[np.bool_]:
        present = self.values != 0
        if self.is_difference and self.found is not None:
            present |= self.found  # a penalty can hide a difference that the test sees
        return present if self.directed else np.triu(present, 1)

    @property
    def edge_count(self) -> int:
        return int(self._present().sum())

    def strongest(self, count: int) -> tuple[Positions, Positions]:
        a, b = np.nonzero(self._present())
        found = np.zeros(len(a), bool) if self.found is None else self.found[a, b]
        order = np.lexsort((-np.abs(self.values[a, b]), ~found))[:count]
        return a[order], b[order]


def panels_of(view: View, shown: Positions) -> list[Panel]:
    """Part by part, each group's network and then the differences."""
    edges, panels = view.result.edges, []
    found = view.found(edges)
    for part, by_cell in view.parts.items():
        directed, own = view.is_directed(part), view.rows(part)
        rows = _row_matrix(view, own, shown, directed)
        marked = (rows >= 0) & found[rows] if view.is_tested else None
        named = plain(part)
        for cell, network in by_cell.items():
            values = np.nan_to_num(network.weights.to_numpy(float)[np.ix_(shown, shown)])
            title = ": ".join(filter(None, [named, view.group_name(cell)]))
            size = f"n = {network.n:,}" if network.n else "population"
            panels.append(Panel(title, size, values, rows, marked, directed))
        if "difference" in edges and len(own):
            values = np.where(rows >= 0, np.nan_to_num(edges["difference"].to_numpy()[rows]), 0)
            title = f"{named}: differences" if named else "Differences"
            title += f" ({found[own].sum():,} of {len(own):,} found)" * view.is_tested
            panels.append(Panel(title, view.difference_words, values, rows, marked, directed, True))
    return panels


def _row_matrix(view: View, own: Positions, shown: Positions, directed: bool) -> Positions:
    rows = np.full((len(shown), len(shown)), -1)
    if len(own):
        place = np.full(len(view.nodes), -1)
        place[shown] = np.arange(len(shown))
        a, b = (place[ends] for ends in view.ends(own))
        both = (a >= 0) & (b >= 0)
        rows[a[both], b[both]] = own[both]
    return rows if directed else np.maximum(rows, rows.T)


def arranged(view: View, panels: list[Panel], widest: int) -> tuple[list[tuple[float, float]], int]:
    """Each panel's row and column, and the number of columns. Parts and arms start a new row."""
    widest = min(widest, max(1, int(view.width // 115)))
    if view.has_waves and widest > 2:
        networks = len(panels) - 1
        return [*(divmod(k, 2) for k in range(networks)), ((networks / 2 - 1) / 2, 2)], 3
    run = len(panels) // len(view.parts)
    run = len(panels) if run == 1 else run
    columns = min(run, widest)
    columns = 2 if (run, columns) == (4, 3) else columns
    cells: list[tuple[float, float]] = []
    for position in range(len(panels)):
        block, within = divmod(position, run)
        row, column = divmod(within, columns)
        spare = max(0, (row + 1) * columns - run)
        cells.append((block * math.ceil(run / columns) + row, column + spare / 2))
    return cells, columns
