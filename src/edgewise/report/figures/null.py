"""What each whole-network statistic would be if the networks were equal."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from edgewise.report.figures.canvas import charts, key, logarithmic
from edgewise.report.figures.lettering import heading, pvalue, shortened
from edgewise.report.figures.style import HIGHER
from edgewise.report.figures.view import Floats, View

_BARS = 30
_BAR_COLOUR = "#B4BCC4"
_AXIS = {"overall": "Combined evidence (log scale)", "structure": "Largest difference, as tested"}


def null(view: View) -> Figure:
    draws, tests = view.result.null_distribution, view.result.tests
    names = [name for name in tests.index if name in draws]
    odds = draws["odds"].to_numpy() if "odds" in draws and "odds" not in names else None
    shares = np.full(len(draws), 1 / len(draws)) if odds is None else odds / odds.sum()
    legend = [
        key(f"{len(draws):,} relabellings", color=_BAR_COLOUR, linewidth=6),
        key("Observed", color=HIGHER, linewidth=1.5),
    ]
    columns = min(2 if len(names) == 4 else 3, max(1, int(view.width // 150)))
    figure, panels = charts(view, len(names), columns, 135, legend, [_note(view)])
    own = {str(name) for name in view.settings.get("statistic") or ()}
    for position, (axes, name) in enumerate(zip(panels, names, strict=True)):
        observed = float(tests["as_tested"][name])
        _histogram(axes, draws[name].to_numpy(float), shares, observed, name == "overall")
        title = shortened(heading(name), view.width / columns - 90, 8)
        axes.set_title(f"{title}, {pvalue(tests['pvalue'][name])}")
        difference = "Difference" if len(view.groups) == 2 else "Largest minus smallest"
        axes.set_xlabel(_AXIS.get(name, "Statistic" if name in own else difference))
        axes.set_ylabel("" if position % columns else "Share of relabellings")
    return figure


def _note(view: View) -> str:
    words = f"Differences: {view.difference_words}."
    if view.settings["classic"]:
        return words
    if len(view.groups) > 2:
        return f"{words} Their p-values also weigh each group by its size."
    return f"{words} They are tested by their distance from the mean of the relabellings."


def _histogram(axes: Axes, draws: Floats, shares: Floats, observed: float, is_log: bool) -> None:
    scaled = np.log10(draws) if is_log else draws
    distinct = np.unique(scaled.round(10))
    bins = np.histogram_bin_edges(distinct, _BARS)
    steps = np.diff(distinct)
    if len(steps) and np.allclose(multiples := steps / steps.min(), multiples.round(), atol=1e-3):
        # Counts come in steps, and bars that held unequal numbers of them would form a comb.
        width = steps.min() * np.ceil(multiples.sum() / _BARS - 1e-3)
        bins = np.arange(distinct[0] - steps.min() / 2, distinct[-1] + width, width)
    heights, _ = np.histogram(scaled.round(10), bins, weights=shares)
    axes.stairs(heights, 10**bins if is_log else bins, fill=True, color=_BAR_COLOUR, linewidth=0)
    axes.axvline(observed, color=HIGHER, linewidth=1.5)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if is_log:
        logarithmic(axes, "x")
