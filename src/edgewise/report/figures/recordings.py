"""Of recordings: the graph measures over time, and the errors of prediction."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from edgewise.report.figures.canvas import charts, key
from edgewise.report.figures.lettering import heading, plain, pvalue, shortened
from edgewise.report.figures.style import GREY, HIGHER, INK, series_style, tint
from edgewise.report.figures.view import View

_BEATS, _UNDER, _OVER = HIGHER, tint(HIGHER, 0.18), "#F2F2F2"


def series(view: View) -> Figure:
    table = view.result.series
    measures, bands = list(table["measure"].unique()), list(view.parts)
    looks: dict[Any, dict[str, Any]] = {
        group: series_style(position) | {"marker": ""}
        for position, group in enumerate(view.groups)
        if group is None or (table["group"] == group).any()
    }
    legend = [key(view.group_name(g), **look) for g, look in looks.items() if g is not None]
    note = (
        "Lines are means over people of the weighted graphs' measures; "
        "shading holds the middle half of the people."
    )
    count, columns = len(bands) * len(measures), len(measures)
    figure, panels = charts(view, count, columns, 70 + 35 / len(bands), legend, [note], sharex=True)
    for position, axes in enumerate(panels):
        row, column = divmod(position, columns)
        own = table[(table["band"] == bands[row]) & (table["measure"] == measures[column])]
        for group, look in looks.items():
            line = own if group is None else own[own["group"] == group]
            axes.plot(line["time"], line["mean"], **look)
            ends = line["time"], line["low"], line["high"]
            axes.fill_between(*ends, color=look["color"], alpha=0.16, linewidth=0)
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.set_title(
            "" if row else shortened(heading(measures[column]), view.width / columns - 40)
        )
        axes.set_ylabel("" if column else shortened(plain(bands[row]), 60), size=8)
        axes.set_xlabel("Time (s)" if row == len(bands) - 1 else "")
    figure.align_ylabels()
    return figure


def errors(view: View) -> Figure:
    table = view.result.predictions
    table = table[table["band"].isin(list(view.parts))]
    legend = [
        key(name, marker="s", markersize=7, linestyle="none", color=colour)
        for name, colour in [
            (f"Beats chance ({view.found_words})", _BEATS),
            ("Under the baseline, within chance", _UNDER),
            ("Not under the baseline", _OVER),
        ]
    ]
    note = (
        "Leave-one-out mean squared errors, with their adjusted p-values. The "
        "baseline predicts the others' mean. A dash: not estimable."
    )
    by_outcome = table.groupby("outcome", sort=False)
    height = 24 * len(view.parts) + 38
    figure, panels = charts(view, by_outcome.ngroups, 1, height, legend, [note])
    for axes, (outcome, own) in zip(panels, by_outcome, strict=True):
        _error_table(axes, own, view.width)
        baseline = f"(baseline {_number(own['baseline'].max())})"
        axes.set_title(f"{shortened(plain(outcome), view.width / 2, 8)} {baseline}")
    return figure


def _number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e7 else f"{value:#.3g}"


def _error_table(axes: Axes, table: pd.DataFrame, width: float) -> None:
    (rows, bands), (columns, modes) = pd.factorize(table["band"]), pd.factorize(table["mode"])
    size = 7 if width / len(modes) > 50 else 5.5
    for y, x, cell in zip(rows.tolist(), columns.tolist(), table.to_dict("records"), strict=True):
        fill, words, ink = _cell_look(cell)
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=fill, ec="white", linewidth=1.5))
        axes.text(x, y, words, ha="center", va="center", color=ink, size=size)
    headers = [plain(mode).replace(">=", "≥") for mode in modes]
    axes.set_xticks(range(len(modes)), headers, size=size)
    axes.set_yticks(range(len(bands)), [shortened(plain(band), 0.2 * width) for band in bands])
    axes.set(xlim=(-0.5, len(modes) - 0.5), ylim=(len(bands) - 0.5, -0.5))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set(visible=False)


def _cell_look(cell: dict[Any, Any]) -> tuple[Any, str, str]:
    if np.isnan(cell["mse"]):
        return "white", "\N{EN DASH}", GREY
    words = f"{_number(cell['mse'])}\n{pvalue(cell['pvalue_adjusted'])}"
    if cell["beats_chance"]:
        return _BEATS, words, "white"
    return _UNDER if cell["mse"] < cell["baseline"] else _OVER, words, INK
