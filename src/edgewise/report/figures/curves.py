"""Curves over the size of the sample: power, and stability as cases are dropped."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from edgewise.report.figures.canvas import charts, key
from edgewise.report.figures.lettering import heading, shortened
from edgewise.report.figures.style import GREY, series_style
from edgewise.report.figures.view import View
from edgewise.results import text

_STABLE = 0.7
_GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.6, "linestyle": (0, (2, 2)), "zorder": 1}


def power(view: View) -> Figure:
    table, sizes = view.result.power, view.result.sample_sizes.set_index("test")
    looks = {test: series_style(k) for k, test in enumerate(table["test"].unique())}
    target, legend = sizes["target"].max(), []
    for test, look in looks.items():
        needed = sizes["n"].get(test, np.nan)
        reach = "" if np.isnan(needed) else f" (n ≈ {needed:,.0f})"
        legend.append(key(("Likelihood ratio" if test == "lrt" else heading(test)) + reach, **look))
    legend.append(key(f"Target, {100 * target:g}%", **_GUIDE))
    studies = table["n_datasets"].max()
    note = f"From {studies:,} simulated studies at each size. Shading is the 95% interval."
    figure, (axes,) = charts(view, 1, 1, 200, legend, [note])
    for test, look in looks.items():
        _curve(axes, table[table["test"] == test], ["n", "power", "low", "high"], look)
    axes.axhline(target, **_GUIDE)
    is_even = (table["n"] == table["n_second"]).all()
    axes.set_xlabel(f"People in {'each' if is_even else 'the first'} group")
    axes.set(ylabel="Power", ylim=(0, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def stability(view: View) -> Figure:
    table = view.result.case_dropping
    looks = {measure: series_style(k) for k, measure in enumerate(table["measure"].unique())}
    legend = [key(heading(measure), **look) for measure, look in looks.items()]
    note = (
        "Shading holds 95% of the subsamples. The CS coefficient is the largest "
        f"share at which 95% of them still correlate {_STABLE} (the dotted line)."
    )
    columns = min(2 if len(view.cells) == 4 else 3, len(view.cells), max(1, int(view.width // 150)))
    figure, panels = charts(view, len(view.cells), columns, 170, legend, [note], sharey=True)
    for position, (axes, cell) in enumerate(zip(panels, view.cells, strict=True)):
        label = text.cell(cell) if view.has_waves else cell
        own = table if cell is None else table[table["group"] == label]
        for measure, look in looks.items():
            names = ["dropped", "correlation", "draws_low", "draws_high"]
            _curve(axes, own[own["measure"] == measure], names, look)
        axes.axhline(_STABLE, **_GUIDE)
        axes.set_title(shortened(view.group_name(cell), view.width / columns - 40, 8))
        axes.set(xlabel="Cases dropped", ylim=(min(0, table["draws_low"].min()), 1.02))
        axes.set_ylabel("" if position % columns else "Correlation with the whole sample")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def _curve(axes: Axes, table: pd.DataFrame, columns: list[str], look: dict[str, Any]) -> None:
    x, y, low, high = table.sort_values(columns[0])[columns].to_numpy(float).T
    axes.plot(x, y, markersize=3, **look)
    axes.fill_between(x, low, high, color=look["color"], alpha=0.15, linewidth=0)
    if len(x) == 1:  # shading would have no width
        axes.vlines(x, low, high, color=look["color"], alpha=0.4)
    axes.grid(True, axis="y")
