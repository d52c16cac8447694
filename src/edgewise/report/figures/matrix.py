"""Every edge as a cell of a matrix, which stays readable where lines would not."""

from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from edgewise.report.figures.canvas import canvas, key
from edgewise.report.figures.lettering import shortened, width_of
from edgewise.report.figures.panels import Grid, Panel, panels_of, shown_nodes
from edgewise.report.figures.style import FONT, HIGHER, INCH, INK, LOWER, NEGATIVE, POSITIVE
from edgewise.report.figures.view import Positions, View

_MOST_NODES = 600
_MOST_MARKS = 2000
_FONT, _SMALLEST_FONT = 6.5, 5
_COLOUR_BAR = 34
_UNTESTED = "#E2E2E2"
_MARK: dict[str, Any] = {
    "marker": "o",
    "linestyle": "none",
    "color": INK,
    "markerfacecolor": "white",
}
_WEIGHTS = LinearSegmentedColormap.from_list("weights", [NEGATIVE, "white", POSITIVE], 255)
_DIFFERENCES = LinearSegmentedColormap.from_list("differences", [LOWER, "white", HIGHER], 255)


def matrix(view: View) -> Figure:
    shown, subset = shown_nodes(view, _MOST_NODES)
    if view.communities:
        shown = shown[np.argsort(np.array(view.communities)[shown], kind="stable")]
    communities = [view.communities[node] for node in shown] if view.communities else []
    panels, count = panels_of(view, shown), len(shown)
    grid, names, size = _fitted(view, panels, shown)

    tested = [panel for panel in panels if panel.is_difference]
    is_marked = any(panel.found.any() for panel in tested)
    legend = [key(f"Found to differ ({view.found_words})", **_MARK)] * is_marked
    if any((panel.rows < 0).sum() > count * (not panel.directed) for panel in tested):
        legend.append(key("Not tested", color=_UNTESTED, marker="s", linestyle="none", ms=6))
    notes = [
        subset,
        f"The {count} nodes are in the data's order{' within each block' * bool(communities)}."
        * (not names),
        "Directed edges run from row to column." * any(panel.directed for panel in panels),
    ]
    note = " ".join(filter(None, notes))
    figure, below = canvas(view, grid.height + _COLOUR_BAR, [legend], [note])
    top, images = max(float(np.abs(panel.values).max()) for panel in panels) or 1.0, {}
    for axes, panel, cell in zip(grid.axes(figure), panels, grid.cells, strict=True):
        images["Difference" if panel.is_difference else "Weight"] = _cells(axes, panel, top, grid)
        ticks, labels = _outline_communities(axes, communities, grid.side)
        ticks, labels = ([*map(float, range(count))], names) if names else (ticks, labels)
        axes.set_xticks(ticks, labels, rotation=90 * bool(names), size=size)
        axes.set_yticks(ticks, labels, rotation=90 * (not names), size=size, va="center")
        axes.tick_params(length=0, pad=2, labelleft=cell[1] < 1)
    _colour_bars(figure, images, below)
    return figure


def _fitted(view: View, panels: list[Panel], shown: Positions) -> tuple[Grid, list[str], float]:
    """The most compact grid in which every node can be named, the names, and their size."""
    most, count = max(1, int(view.width // 150)), len(shown)
    if 0.95 * view.width / count >= _SMALLEST_FONT:
        names = view.short_names(shown, 0.18 * view.width, _FONT)
        margin = max(width_of(name, _FONT) for name in names) + 6
        for columns in (3, 2):
            grid = Grid(view, panels, min(columns, most), 90 + 12 * count, margin)
            if (size := min(_FONT, 0.95 * grid.side / count)) >= _SMALLEST_FONT:
                return grid, names, size
    return Grid(view, panels, min(2, most), view.width, 12 * bool(view.communities)), [], FONT


def _cells(axes: Axes, panel: Panel, top: float, grid: Grid) -> AxesImage:
    values, colours = panel.values, _WEIGHTS
    if panel.is_difference:
        is_blank = (panel.rows < 0) & (panel.directed | ~np.eye(len(values), dtype=bool))
        values, colours = np.where(is_blank, np.nan, values), _DIFFERENCES
    image = axes.imshow(
        values, colours.with_extremes(bad=_UNTESTED), vmin=-top, vmax=top, interpolation="none"
    )
    if panel.is_difference:
        a, b = np.nonzero(panel.found)
        many = len(a) > _MOST_MARKS
        size = 0.6 if many else float(np.clip(0.5 * grid.side / len(values), 3, 5))
        axes.plot(b, a, ms=size, mew=0.6, rasterized=many, scalex=False, scaley=False, **_MARK)
    axes.spines[:].set(visible=True, color="#999999")
    return image


def _outline_communities(
    axes: Axes, communities: list[str], side: float
) -> tuple[list[float], list[str]]:
    """Returns the middle and the name of each that has room for one."""
    start, middles, names = -0.5, [], []
    for name, members in groupby(communities):
        length = len(list(members))
        if start > 0:
            axes.axhline(start, color="#777777", linewidth=0.4)
            axes.axvline(start, color="#777777", linewidth=0.4)
        if (room := side * length / len(communities) - 2) >= min(width_of(name), 24):
            middles.append(start + length / 2)
            names.append(shortened(name, room))
        start += length
    return middles, names


def _colour_bars(figure: Figure, images: dict[str, AxesImage], below: float) -> None:
    width, height = figure.get_size_inches() * INCH
    length = min(120 / width, 0.4)
    for position, (label, image) in enumerate(images.items()):
        middle = 0.5 + (position - (len(images) - 1) / 2) * 1.2 * length
        axes = figure.add_axes((middle - length / 2, (below + 25) / height, length, 5 / height))
        ticks = MaxNLocator(4, steps=[1, 2, 5, 10], symmetric=True)
        figure.colorbar(image, axes, orientation="horizontal", ticks=ticks)
        axes.set_xlabel(label, labelpad=1)
