"""Edges and node measures as dots in rows, with their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from edgewise.errors import counted, require_choice
from edgewise.methods.options import whole_number
from edgewise.report.figures.canvas import charts, key
from edgewise.report.figures.lettering import heading, wrapped
from edgewise.report.figures.style import GREY, HIGHER, INK, series_style
from edgewise.report.figures.view import Positions, View

_ROW = 9.5
_FRAME = 36  # an axis and its label
_MOST_ROWS = 1000
_FOUND = {"color": HIGHER, "marker": "o"}
_OTHER = {"color": GREY, "marker": "o", "markerfacecolor": "white"}


def differences(view: View, *, top: int = 30) -> Figure:
    rows, subset = _leading_edges(view, top)
    rows = rows[np.argsort(-view.result.edges["difference"].to_numpy()[rows], kind="stable")]
    table = view.result.edges.iloc[rows]
    found, ends = view.found(table), _interval_columns(view, table, None)
    legend = [
        key(f"Found to differ ({view.found_words})", linestyle="none", **_FOUND),
        key("Not found to differ", linestyle="none", **_OTHER),
    ] * view.is_tested
    margin = view.settings.get("min_difference")
    if margin:
        legend.append(key(f"Less than {margin:g}", color="#EFEFEF", linewidth=7))
    bars = (
        _interval_words(view, ends)
        if ends
        else "The result has no intervals for them." * view.is_tested
    )
    height = len(rows) * _ROW + _FRAME
    figure, (axes,) = charts(view, 1, 1, height, legend, [f"{subset} {bars}".strip()])
    for chosen, look in [(found, _FOUND), (~found, _OTHER)]:
        _dots(axes, table[chosen], np.flatnonzero(chosen), "difference", ends, look)
    if margin:
        axes.axvspan(-margin, margin, color="#EFEFEF", linewidth=0, zorder=0)
    _rows(axes, view.edge_names(rows, 0.5 * view.width))
    axes.set_xlabel(wrapped(f"Difference ({view.difference_words})", 0.45 * view.width))
    return figure


def weights(view: View, *, top: int = 30) -> Figure:
    rows, subset = _leading_edges(view, top)
    columns = [view.column("weight", cell) for cell in view.cells]
    rows = rows[np.argsort(-view.result.edges[columns].iloc[rows].mean(axis=1), kind="stable")]
    table = view.result.edges.iloc[rows]
    notes = [subset, _by_group_words(view, table)]
    height = len(rows) * _row_height(view) + _FRAME
    figure, (axes,) = charts(view, 1, 1, height, _groups(view), [" ".join(notes).strip()])
    _by_group(axes, view, table, np.arange(len(rows)), "weight")
    _rows(axes, view.edge_names(rows, 0.5 * view.width))
    axes.set_xlabel("Edge weight")
    return figure


def nodes(view: View, *, top: int = 40, measures: str | Sequence[str] | None = None) -> Figure:
    table = view.result.nodes
    known = list(table["measure"].unique())
    chosen = measures if isinstance(measures, list | tuple) else [measures]
    chosen = known if measures is None or not chosen else chosen
    for measure in chosen:
        require_choice("measures", measure, known)
    table = table[table["measure"].isin(chosen)]
    table = table.assign(at=view.positions(table))
    values = table[[view.column("value", cell) for cell in view.cells]].mean(axis=1)
    order = table["at"][values[table["measure"] == chosen[0]].sort_values(ascending=False).index]
    found = order.isin(table["at"][view.found(table)]).to_numpy()
    kept = np.argsort(~found, kind="stable")[: whole_number("top", top, 1, _MOST_ROWS)]
    shown = pd.Index(order.iloc[np.sort(kept)])
    note = _by_group_words(view, table)
    if len(shown) < len(order):
        first = "any that were found to differ, then " * view.is_tested
        highest = f"the highest in {heading(chosen[0]).lower()}"
        note = f"{len(shown)} of {len(order):,} nodes: {first}{highest}. {note}"
    columns = min(len(chosen), max(1, int(view.width // 125)))
    height = len(shown) * _row_height(view) + _FRAME + 10
    figure, panels = charts(view, len(chosen), columns, height, _groups(view), [note], sharey=True)
    for axes, measure in zip(panels, chosen, strict=True):
        own = table[(table["measure"] == measure) & table["at"].isin(shown)]
        _by_group(axes, view, own, shown.get_indexer(pd.Index(own["at"])), "value")
        _rows(axes, view.short_names(shown, 0.33 * view.width))
        axes.xaxis.set_major_locator(MaxNLocator(4 if columns > 2 else 7, steps=[1, 2, 5, 10]))
        axes.set_title(wrapped(heading(measure), 0.65 * view.width / columns, 8, 2))
    return figure


def _leading_edges(view: View, top: int) -> tuple[Positions, str]:
    """The rows to show, and a sentence on them if they are not all."""
    every = view.rows()
    rows = view.leading(every, whole_number("top", top, 1, _MOST_ROWS))
    if len(rows) == len(every):
        return rows, ""
    if not view.is_tested:
        return rows, f"The {len(rows)} largest of {len(every):,} edges."
    found = view.found(view.result.edges)[every].sum()
    return rows, (
        f"The {len(rows)} of {len(every):,} edges with the most evidence of a difference; "
        f"{counted(found, 'edge') if found else 'none'} found to differ."
    )


def _interval_columns(view: View, table: pd.DataFrame, cell: Any) -> list[str]:
    """An interval, or else the range of the draws, or nothing."""
    for prefix in ("", "draws_"):
        columns = [f"{prefix}{end}" for end in ("low", "high")]
        columns = columns if cell is None else [view.column(name, cell) for name in columns]
        if columns[0] in table and table[columns[0]].notna().any():
            return columns
    return []


def _interval_words(view: View, columns: list[str]) -> str:
    level = f"{100 * (1 - view.settings['alpha']):g}%"
    if columns[0].startswith("draws_"):
        return f"Bars hold {level} of the bootstrap draws, and are not confidence intervals."
    if view.settings["method"] == "bayes":
        return (
            f"Bars are {level} credible intervals that assume no edge to be equal; dots average "
            "over equal and different, so they can lie outside."
        )
    return f"Bars are {level} confidence intervals, not corrected for their number."


def _by_group_words(view: View, table: pd.DataFrame) -> str:
    parts = table.groupby("measure", sort=False) if "measure" in table else [("", table)]
    by_words: dict[str, list[str]] = {}
    for measure, own in parts:
        if columns := _interval_columns(view, own, view.cells[0]):
            by_words.setdefault(_interval_words(view, columns), []).append(heading(measure))
    sentences = [
        f"{', '.join(measures)}: {words}" if len(by_words) > 1 else words
        for words, measures in by_words.items()
    ]
    star = [f"* Found to differ ({view.found_words})."] * bool(view.found(table).any())
    return " ".join([*sentences, *star])


def _row_height(view: View) -> float:
    return _ROW + 2 * min(len(view.cells) - 1, 3)


def _groups(view: View) -> list[Line2D]:
    looks = (series_style(k) | {"linestyle": "none"} for k in range(len(view.cells)))
    pairs = zip(view.cells, looks, strict=True)
    return [key(view.group_name(cell), **look) for cell, look in pairs if cell is not None]


def _by_group(axes: Axes, view: View, table: pd.DataFrame, rows: Positions, prefix: str) -> None:
    count = len(view.cells)
    if not _interval_columns(view, table, view.cells[0]):  # ties each row's dots together
        values = table[[view.column(prefix, cell) for cell in view.cells]]
        axes.hlines(rows, values.min(axis=1), values.max(axis=1), color="#D5D5D5", linewidth=2.2)
    for position, cell in enumerate(view.cells):
        ends = _interval_columns(view, table, cell)
        shift = (position - (count - 1) / 2) * (0.6 if ends else 0.25) / count
        _dots(axes, table, rows + shift, view.column(prefix, cell), ends, series_style(position))
    for row in rows[view.found(table)]:
        axes.text(1, row + 0.12, "*", transform=axes.get_yaxis_transform(), size=11, va="center")


def _dots(
    axes: Axes, table: pd.DataFrame, rows: Any, column: str, ends: list[str], look: dict[str, Any]
) -> None:
    if ends:
        axes.hlines(rows, table[ends[0]], table[ends[1]], color=look["color"], linewidth=0.9)
    look = look | {"linestyle": "none", "markeredgewidth": 0.8, "markersize": 3.2}
    axes.plot(table[column].to_numpy(), rows, **look)


def _rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")
    axes.axvline(0, color=INK, linewidth=0.5, zorder=1)
