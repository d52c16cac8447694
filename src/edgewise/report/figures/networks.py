"""The groups' networks and the network of their differences, on one layout and one edge scale."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from edgewise.data.features import spelled
from edgewise.errors import InputError, listed, require_choice
from edgewise.methods.options import number_within, whole_number
from edgewise.report.figures import placement
from edgewise.report.figures.canvas import canvas, key
from edgewise.report.figures.edge_marks import edge_mark
from edgewise.report.figures.lettering import shortened
from edgewise.report.figures.node_marks import NodeMarks, tint
from edgewise.report.figures.panels import Panel, arranged, panels_of
from edgewise.report.figures.style import FONT, GREY, HIGHER, LOWER, NEGATIVE, POSITIVE
from edgewise.report.figures.view import Floats, Positions, View

_MOST_NODES = 200
_MOST_EDGES, _EDGES_IN_ALL = 450, 3000
_MOST_ON_A_CIRCLE = 6
_TITLE = 26
_THINNEST = 0.25
_UNFOUND = 0.25  # how much of its colour a difference keeps if the test did not find it


def networks(
    view: View,
    *,
    layout: str | Mapping[Any, Any] | None = None,
    max_edges: int | None = None,
    max_weight: float | None = None,
) -> Figure:
    shown = _shown_nodes(view)
    panels = panels_of(view, shown)
    most = min(_MOST_EDGES, _EDGES_IN_ALL // len(panels))
    most = most if max_edges is None else whole_number("max_edges", max_edges, 1, 100_000)
    drawn = [panel.strongest(most) for panel in panels]
    top = max(float(np.abs(panel.values).max()) for panel in panels) or 1.0
    top = top if max_weight is None else number_within("max_weight", max_weight, 1e-12, 1e12)

    cells, columns = arranged(view, panels, 3 if len(shown) <= 40 else 2)
    side = min(view.width / columns, 260 if len(shown) <= 40 else math.inf)
    nodes = NodeMarks(
        _places(view, shown, panels, layout),
        side / 2,
        [view.names[node] for node in shown],
        view.communities and [view.communities[node] for node in shown],
        _priority(panels),
        any(panel.directed for panel in panels),
    )
    widest = float(np.clip(0.085 * side / math.sqrt(len(shown)), 1.8, 4.5))
    widest = min(widest, 2.6) if nodes.loops else widest
    height = (side + _TITLE) * (1 + max(row for row, _ in cells))
    legends = [_edge_legend(panels, top, widest), _difference_legend(view, panels), nodes.legend()]
    notes = _notes(view, nodes, panels, drawn, top)
    figure, below = canvas(view, height, [*legends, nodes.numbered], notes)
    left, total = (view.width - side * columns) / 2, height + below
    for number, (panel, (row, column)) in enumerate(zip(panels, cells, strict=True)):
        x, y = left + column * side, total - (row + 1) * (side + _TITLE)
        axes = figure.add_axes((x / view.width, y / total, side / view.width, side / total))
        _frame(axes, panel, side)
        for a, b in zip(*drawn[number], strict=True):
            share = min(abs(panel.values[a, b]) / top, 1)
            width, tested = max(widest * share, _THINNEST), panel.rows[a, b] >= 0
            mark = edge_mark(nodes, a, b, panel.directed, width, **_look(panel, a, b, share))
            mark.set_gid(
                f"edge-{number}-{panel.rows[a, b]}" if tested else f"link-{number}-{a}-{b}"
            )
            axes.add_artist(mark).set_clip_on(False)
        nodes.draw(axes)
    return figure


def _frame(axes: Axes, panel: Panel, side: float) -> None:
    axes.set(xlim=(-side / 2, side / 2), ylim=(-side / 2, side / 2), aspect="equal")
    axes.set_axis_off()
    axes.set_title(shortened(panel.title, side - 8, FONT + 2), size=FONT + 1.5, y=1, pad=13)
    axes.text(0, side / 2 + 3.5, shortened(panel.subtitle, side - 4), ha="center", color="#555555")


def _look(panel: Panel, a: int, b: int, share: float) -> dict[str, Any]:
    """Strong edges lie on weak ones, and found differences on all others."""
    positive = panel.values[a, b] > 0
    if not panel.is_difference:
        colour = tint(POSITIVE if positive else NEGATIVE, min(0.2 + 1.2 * share, 1))
        return {"color": colour, "zorder": 1 + share}
    found = panel.found is None or panel.found[a, b]
    colour = tint(HIGHER if positive else LOWER, 1 if found else _UNFOUND)
    return {"color": colour, "zorder": 1 + share + found}


def _shown_nodes(view: View) -> Positions:
    """All, or in a very large network the ends of its leading edges."""
    if len(view.nodes) <= _MOST_NODES:
        return np.arange(len(view.nodes))
    if not len(view.result.edges):
        parts = view.parts.values()
        strength = sum(np.abs(n.weights.to_numpy()).sum(axis=0) for p in parts for n in p.values())
        return np.sort(np.argsort(-strength, kind="stable")[:_MOST_NODES])
    ends = np.column_stack(view.ends(view.leading(view.rows(), _MOST_NODES**2)))
    return np.sort(pd.unique(ends.ravel())[:_MOST_NODES])


def _priority(panels: list[Panel]) -> list[int]:
    """The nodes most worth a name: those with found differences, then the strongest."""
    found = np.zeros(len(panels[0].values))
    strength = np.zeros_like(found)
    for panel in panels:
        sizes = np.abs(panel.values)
        strength += sizes.sum(axis=0)
        found += 0 if panel.found is None else (sizes * panel.found).sum(axis=0)
    return [int(node) for node in np.lexsort((-strength, -found))]


def _places(view: View, shown: Positions, panels: list[Panel], layout: Any) -> Floats:
    if isinstance(layout, Mapping):
        return _given_places([str(view.nodes[node]) for node in shown], layout)
    if layout is None:
        is_round = len(shown) <= _MOST_ON_A_CIRCLE or any(panel.directed for panel in panels)
        layout = "circle" if is_round else "spring"
    require_choice("layout", layout, ["spring", "circle"])
    if layout == "circle" or len(shown) < 3:
        communities = [view.communities[node] if view.communities else "" for node in shown]
        return placement.circle(sorted(range(len(shown)), key=communities.__getitem__))
    own = [np.abs(panel.values) for panel in panels if not panel.is_difference]
    return placement.spring(np.mean(own, axis=0))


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


def _edge_legend(panels: list[Panel], top: float, widest: float) -> list[Line2D]:
    own = [panel.values for panel in panels if not panel.is_difference]
    entries = [
        key(name, color=colour, linewidth=2)
        for name, colour, sign in [("Positive", POSITIVE, 1), ("Negative", NEGATIVE, -1)]
        if any((sign * values > 0).any() for values in own)
    ]
    steps = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, top))
    return entries + [
        key(f"{step:.3g}", color=GREY, linewidth=widest * step / top, solid_capstyle="butt")
        for step in steps[(steps > 0) & (steps <= top)]
        if entries
    ]


def _difference_legend(view: View, panels: list[Panel]) -> list[Line2D]:
    if not any(panel.is_difference for panel in panels):
        return []
    second = view.short_group_name(view.groups[-1])
    signs = {f"Higher in {second}": HIGHER, f"Lower in {second}": LOWER}
    if view.has_waves:
        signs = {f"Change higher in {second}": HIGHER, f"Change lower in {second}": LOWER}
    signs = signs if len(view.groups) == 2 else {"Differs": HIGHER}
    entries = [key(name, color=colour, linewidth=2) for name, colour in signs.items()]
    if view.is_tested:
        name = f"Pale: not found to differ (found: {view.found_words})"
        entries.append(key(name, color=tint(HIGHER, _UNFOUND), linewidth=2))
    return entries


def _notes(
    view: View,
    nodes: NodeMarks,
    panels: list[Panel],
    drawn: list[tuple[Positions, Positions]],
    top: float,
) -> list[str]:
    notes, count = [], len(nodes.names)
    if count < len(view.nodes):
        leading = "the most evident differences" if view.is_tested else "the strongest edges"
        notes.append(f"Drawn are the {count} of {len(view.nodes):,} nodes with {leading}.")
    pairs = zip(panels, drawn, strict=True)
    if cut := [len(ends) for panel, (ends, _) in pairs if len(ends) < panel.edge_count]:
        first = ": any that were found to differ, then" * view.is_tested or ","
        notes.append(f"A panel shows at most {cut[0]:,} edges{first} the largest.")
    if any(np.abs(panel.values).max() > top for panel in panels):
        notes.append(f"Edges beyond {top:g} are drawn as {top:g}.")
    if len(nodes.label_places) < count:
        notes.append(f"{len(nodes.label_places)} of the leading nodes are named.")
    return [" ".join(notes)]
