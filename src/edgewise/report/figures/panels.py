"""The matrices that a figure of networks shows, and their places in it."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from edgewise.report.figures.lettering import plain, shortened
from edgewise.report.figures.style import FONT, INCH
from edgewise.report.figures.view import Floats, Positions, View

_TITLE = 28
GUTTER = 10


@dataclass(frozen=True)
class Panel:
    """One network, or the differences. Every matrix runs over the nodes that are shown."""

    title: str
    subtitle: str
    part: str
    values: Floats
    #: Each pair's position in the table of edges, or -1; and whether it was found to differ.
    rows: Positions
    found: NDArray[np.bool_]
    directed: bool
    is_difference: bool = False


def shown_nodes(view: View, most: int) -> tuple[Positions, str]:
    """All, or the ends of a larger network's leading edges; and a sentence that says so."""
    if len(view.nodes) <= most:
        return np.arange(len(view.nodes)), ""
    shown, which = np.arange(most), "that come first"
    if len(view.result.edges):
        ends = np.column_stack(view.ends(view.leading(view.rows(), most**2)))
        shown = np.sort(pd.unique(ends.ravel())[:most])
        which = "with the most evident differences" if view.is_tested else "with the largest edges"
    return shown, f"Drawn are the {len(shown)} of {len(view.nodes):,} nodes {which}."


def panels_of(view: View, shown: Positions) -> list[Panel]:
    """Part by part, each group's network and then the differences."""
    edges, panels = view.result.edges, []
    found = np.append(view.found(edges), False)  # the last is that of row -1
    for part, by_cell in view.parts.items():
        directed, own = view.is_directed(part), view.rows(part)
        rows = _row_matrix(view, own, shown, directed)
        shared = rows, found[rows], directed
        for cell, network in by_cell.items():
            values = np.nan_to_num(network.weights.to_numpy(float)[np.ix_(shown, shown)])
            size = f"n = {network.n:,}" if network.n else "true weights"
            subtitle = ", ".join(filter(None, [plain(part), size]))
            panels.append(Panel(view.group_name(cell), subtitle, part, values, *shared))
        if "difference" in edges and len(own):
            values = np.where(rows >= 0, np.nan_to_num(edges["difference"].to_numpy()[rows]), 0)
            count = f" ({found[own].sum():,} of {len(own):,} found)" * view.is_tested
            words = ", ".join(filter(None, [plain(part), view.difference_words]))
            panels.append(Panel(f"Differences{count}", words, part, values, *shared, True))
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


class Grid:
    """Square axes under their titles, with `margin` for labels to their left and below them."""

    def __init__(
        self, view: View, panels: list[Panel], most_columns: int, largest: float, margin: float = 0
    ) -> None:
        self.panels, self.width, self.margin = panels, view.width, margin
        self.cells, self.columns = _arranged(view, len(panels), most_columns)
        if margin:  # a panel between two rows would have no labels to its left
            self.cells = [(math.ceil(row), column) for row, column in self.cells]
        self.side = min((view.width - margin) / self.columns - GUTTER, largest)
        self.row_height = _TITLE + self.side + margin
        self.height = self.row_height * (1 + max(row for row, _ in self.cells)) + 4

    def axes(self, figure: Figure) -> list[Axes]:
        height, pitch, side = figure.get_figheight() * INCH, self.side + GUTTER, self.side
        left, every = (self.width + self.margin + GUTTER - pitch * self.columns) / 2, []
        for panel, (row, column) in zip(self.panels, self.cells, strict=True):
            x, y = left + column * pitch, height - row * self.row_height - _TITLE - side
            axes = figure.add_axes((x / self.width, y / height, side / self.width, side / height))
            axes.set_title(
                shortened(panel.title, pitch - 4, FONT + 1.5), size=FONT + 1.5, y=1, pad=14
            )
            subtitle = shortened(panel.subtitle, pitch - 4)
            axes.text(0.5, 1 + 4 / side, subtitle, ha="center", c="#555", transform=axes.transAxes)
            every.append(axes)
        return every


def _arranged(view: View, count: int, most: int) -> tuple[list[tuple[float, float]], int]:
    """Each panel's row and column, and the number of columns. Parts and arms start a new row."""
    if view.has_waves and most > 2:
        return [*(divmod(k, 2) for k in range(count - 1)), ((len(view.groups) - 1) / 2, 2)], 3
    run = count if count == len(view.parts) else count // len(view.parts)
    columns = 2 if (run, most) == (4, 3) else min(run, most)
    cells: list[tuple[float, float]] = []
    for position in range(count):
        block, within = divmod(position, run)
        row, column = divmod(within, columns)
        spare = max(0, (row + 1) * columns - run)
        cells.append((block * math.ceil(run / columns) + row, column + spare / 2))
    return cells, columns
