"""The groups' networks and the network of their differences, on one layout and one edge scale."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from edgewise.methods.options import number_within, whole_number
from edgewise.report.figures.canvas import key
from edgewise.report.figures.lettering import heading
from edgewise.report.figures.panels import Panel, panels_of, shown_nodes
from edgewise.report.figures.sheet import Layout, Sheet, Stroke
from edgewise.report.figures.style import GREY, HIGHER, LOWER, NEGATIVE, POSITIVE, tint
from edgewise.report.figures.view import Floats, Positions, View

_MOST_NODES = 200
_MOST_EDGES, _EDGES_IN_ALL = 300, 3000
_THINNEST = 0.3
_UNFOUND = 0.27  # how much of its colour a difference keeps if the test did not find it


def networks(
    view: View,
    *,
    layout: Layout = None,
    max_edges: int | None = None,
    max_weight: float | None = None,
) -> Figure:
    shown, subset = shown_nodes(view, _MOST_NODES)
    panels = panels_of(view, shown)
    most = min(_MOST_EDGES, _EDGES_IN_ALL // len(panels))
    most = most if max_edges is None else whole_number("max_edges", max_edges, 1, 100_000)
    tops = _largest_weights(view, panels)
    notes = [subset]
    if max_weight is not None:
        top = number_within("max_weight", max_weight, 1e-12, 1e12)
        notes.append(f"Edges beyond {top:g} are drawn as {top:g}." * (max(tops.values()) > top))
        tops = dict.fromkeys(tops, top)
    ranked = [_ranked(panel, panels) for panel in panels]
    if max(map(len, ranked)) > most:
        first = "any found to differ, then " * view.is_tested
        same = ", and the same pairs in every group" * (len(view.cells) > 1)
        notes.append(f"A panel has at most {most:,} edges: {first}the largest{same}.")
    drawn = [pairs[:most] for pairs in ranked]
    sheet = Sheet(view, shown, panels, _links(panels, drawn), layout)
    strokes = [
        _strokes(panel, pairs, tops[panel.part], sheet.widest, view.is_tested)
        for panel, pairs in zip(panels, drawn, strict=True)
    ]
    legends = [*_edge_legends(panels, tops, sheet.widest), _difference_legend(view, panels)]
    return sheet.figure(strokes, legends, notes)


def _largest_weights(view: View, panels: list[Panel]) -> dict[str, float]:
    """By part. A diary's slopes and partial correlations have different units, but bands do not."""
    tops = {
        part: max(float(np.abs(panel.values).max()) for panel in panels if panel.part == part) or 1
        for part in view.parts
    }
    return dict.fromkeys(tops, max(tops.values())) if view.part_column == "band" else tops


def _ranked(panel: Panel, panels: list[Panel]) -> Positions:
    """The pairs to draw, best first. Groups share them, or a cut would look like a difference."""
    kin = [p for p in panels if (p.part, p.is_difference) == (panel.part, panel.is_difference)]
    sizes = np.max([np.abs(other.values) for other in kin], axis=0)
    present = (sizes > 0) | panel.found  # a penalty can hide a difference that the test sees
    a, b = np.nonzero(present if panel.directed else np.triu(present, 1))
    return np.column_stack([a, b])[np.lexsort((-sizes[a, b], ~panel.found[a, b]))]


def _links(panels: list[Panel], drawn: list[Positions]) -> Floats:
    links = np.zeros(panels[0].values.shape)
    for panel, (a, b) in zip(panels, map(np.transpose, drawn), strict=True):
        links[a, b] += np.abs(panel.values[a, b]) * (not panel.is_difference)
    return links + links.T


def _strokes(
    panel: Panel, pairs: Positions, top: float, widest: float, is_tested: bool
) -> Iterator[Stroke]:
    """Strong edges lie on weak ones, and found differences on all others."""
    for a, b in pairs:
        value, found = panel.values[a, b], panel.is_difference and bool(panel.found[a, b])
        share = min(abs(value) / top, 1)
        if panel.is_difference:
            colour = tint(
                HIGHER if value >= 0 else LOWER, 1 if found or not is_tested else _UNFOUND
            )
        else:
            colour = tint(POSITIVE if value > 0 else NEGATIVE, min(0.25 + 1.3 * share, 1))
        if value or found:
            width = max(widest * share, _THINNEST * (1 + found))
            yield a, b, {"color": colour, "linewidth": width, "zorder": 1 + share + found}


def _edge_legends(panels: list[Panel], tops: dict[str, float], widest: float) -> list[list[Line2D]]:
    own = [panel.values for panel in panels if not panel.is_difference]
    signs = [
        key(name, color=colour, linewidth=2)
        for name, colour, sign in [("Positive", POSITIVE, 1), ("Negative", NEGATIVE, -1)]
        if any((sign * values > 0).any() for values in own)
    ]
    if not signs:
        return []
    if len(set(tops.values())) == 1:
        return [signs + _widths("", max(tops.values()), widest)]
    return [signs + [_widths(f"{heading(part)} ", top, widest)[-1] for part, top in tops.items()]]


def _widths(prefix: str, top: float, widest: float) -> list[Line2D]:
    steps = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, top))
    return [
        key(f"{prefix}{step:.3g}", color=GREY, linewidth=widest * step / top)
        for step in steps[(steps > 0) & (steps <= top * 1.000001)]
    ]


def _difference_legend(view: View, panels: list[Panel]) -> list[Line2D]:
    if not any(panel.is_difference for panel in panels):
        return []
    second, change = view.short_group_name(view.groups[-1]), "change " * view.has_waves
    signs = {
        f"{heading(change + word)} in {second}": colour
        for word, colour in [("higher", HIGHER), ("lower", LOWER)]
    }
    signs = signs if len(view.groups) == 2 else {"Differs": HIGHER}
    entries = [key(name, color=colour, linewidth=2) for name, colour in signs.items()]
    if view.is_tested:
        name = f"Pale: {view.found_words.replace('≤', '>').replace('≥', '<')}"
        entries.append(key(name, color=tint(HIGHER, _UNFOUND), linewidth=2))
    return entries
