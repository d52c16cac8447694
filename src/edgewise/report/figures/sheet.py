"""Several drawings of the same nodes, side by side on one layout."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from edgewise.data.features import spelled
from edgewise.errors import InputError, listed, require_choice
from edgewise.report.figures import placement, scalp
from edgewise.report.figures.canvas import canvas
from edgewise.report.figures.edge_marks import edge_mark
from edgewise.report.figures.node_marks import NodeMarks
from edgewise.report.figures.panels import GUTTER, Grid, Panel
from edgewise.report.figures.view import Floats, Positions, View

Layout = str | Mapping[Any, Any] | None
Stroke = tuple[int, int, dict[str, Any]]  # an edge's ends and its look
_MOST_ON_A_CIRCLE, _MOST_IF_DENSE = 6, 12
_MOST_IN_SMALL_PANELS = 30
_LARGEST_SMALL_PANEL = 260


class Sheet:
    """`links` says how strongly each pair of the `shown` nodes pulls together."""

    def __init__(
        self, view: View, shown: Positions, panels: list[Panel], links: Floats, layout: Layout
    ) -> None:
        self.view, self.panels = view, panels
        is_small = len(shown) <= _MOST_IN_SMALL_PANELS
        columns = 4 if len(shown) <= _MOST_IF_DENSE and len(view.cells) > 8 else 2 + is_small
        columns = min(columns, max(1, int(view.width // 115)))
        self.grid = Grid(view, panels, columns, _LARGEST_SMALL_PANEL if is_small else math.inf)
        directed = any(panel.directed for panel in panels)
        names = [str(view.nodes[node]) for node in shown]
        if layout is None and view.part_column == "band":
            layout = scalp.places(names)
        if layout is None:  # in a dense network, only a circle keeps every edge clear of the nodes
            is_dense = len(shown) <= _MOST_IF_DENSE and (links > 0).mean() > 0.6
            is_round = directed or is_dense or len(shown) <= _MOST_ON_A_CIRCLE
            layout = "circle" if is_round else "spring"
        communities = view.communities and [view.communities[node] for node in shown]
        self.nodes = NodeMarks(
            _places(names, communities, links, layout),
            self.grid.side / 2,
            [view.names[node] for node in shown],
            communities,
            links,
            _priority(panels, links),
            directed,
        )
        self.widest = float(np.clip(0.11 * self.grid.side / math.sqrt(len(shown)), 1.8, 4.5))
        self.widest = min(self.widest, 2.8) if directed else self.widest

    def figure(
        self,
        strokes: Sequence[Iterable[Stroke]],
        legends: list[list[Line2D]],
        notes: list[str],
    ) -> Figure:
        nodes, half = self.nodes, self.grid.side / 2
        if len(nodes.label_places) < len(nodes.names):
            notes = [*notes, f"Named are {len(nodes.label_places)} of the leading nodes."]
        legends = [*legends, nodes.legend(), nodes.numbered()]
        figure, _ = canvas(self.view, self.grid.height, legends, [" ".join(filter(None, notes))])
        for number, (axes, panel) in enumerate(
            zip(self.grid.axes(figure), self.panels, strict=True)
        ):
            axes.set(xlim=(-half, half), ylim=(-half, half), xticks=[], yticks=[], facecolor="none")
            axes.spines["bottom"].set_visible(False)
            divided = self.grid.cells[number][1] >= 1
            axes.spines["left"].set(
                visible=divided, color="#E0E0E0", position=("outward", GUTTER / 2)
            )
            for a, b, look in strokes[number]:
                mark, row = edge_mark(nodes, a, b, panel.directed, look), panel.rows[a, b]
                mark.set_gid(f"edge-{number}-{row}" if row >= 0 else f"untested-{number}-{a}-{b}")
                axes.add_artist(mark).set_clip_on(False)
            nodes.draw(axes)
        return figure


def _priority(panels: list[Panel], links: Floats) -> list[int]:
    """The nodes most worth a name: those with found differences, then the strongest."""
    found = sum(panel.found.sum(axis=0) for panel in panels)
    return [int(node) for node in np.lexsort((-links.sum(axis=0), -found))]


def _places(
    names: list[str], communities: list[str] | None, links: Floats, layout: Layout
) -> Floats:
    if isinstance(layout, Mapping):
        return _given_places(names, layout)
    require_choice("layout", layout, ["spring", "circle"])
    if layout == "circle" or len(names) < 3:
        return placement.circle(np.argsort(communities or [0] * len(names), kind="stable"))
    return placement.spring(links)


def _given_places(names: list[str], layout: Mapping[Any, Any]) -> Floats:
    by_name = {spelled(name): place for name, place in layout.items()}
    if lacking := [name for name in names if name not in by_name]:
        raise InputError(f"`layout=` has no place for {listed(lacking)}.")
    try:
        places = np.array([(x, y) for x, y in map(by_name.__getitem__, names)], float)
    except (TypeError, ValueError):
        places = np.array([np.nan])
    if not np.isfinite(places).all():
        raise InputError("`layout=` must give each node two numbers, x and y.")
    spans = np.ptp(places, axis=0)
    return np.asarray(placement.filling(places) * spans / (spans.max() or 1))
