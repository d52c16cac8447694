"""A Bayesian comparison's verdicts, and the chains behind them."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from edgewise.methods.options import whole_number
from edgewise.report.figures.canvas import charts, key, logarithmic
from edgewise.report.figures.lettering import shortened
from edgewise.report.figures.panels import panels_of
from edgewise.report.figures.sheet import Layout, Sheet, Stroke
from edgewise.report.figures.style import HIGHER, INK, LOWER, series_style
from edgewise.report.figures.view import View

_VERDICTS: dict[str, dict[str, Any]] = {
    "different": {"color": HIGHER, "marker": "o"},
    "undecided": {"color": "#9A9A9A", "marker": "D"},
    "same": {"color": LOWER, "marker": "s"},
}
_MOST_EDGES = 600
_FARTHEST_FACTOR = 1e4  # beyond it, a Bayes factor rests on a few rare draws
_NAMED = 8
_COLOURED_CHAINS = 4


def evidence(view: View, *, layout: Layout = None) -> Figure:
    """One network for each verdict."""
    edges, shown = view.result.edges, np.arange(len(view.nodes))
    *groups, differences = panels_of(view, shown)
    least = view.settings["min_bayes_factor"]
    rules = {"different": f"{least:g} or more", "same": f"1/{least:g} or less"}
    panels, strokes, is_cut = [], [], False
    for verdict, look in _VERDICTS.items():
        rows = np.flatnonzero(edges["verdict"] == verdict)
        title = f"{verdict.capitalize()}: {len(rows):,} of {len(edges):,}"
        rule = f"Bayes factor {rules.get(verdict, 'in between')}"
        panels.append(replace(differences, title=title, subtitle=rule))
        width = float(np.clip(6 / np.sqrt(len(rows) or 1), 0.3, 2.2 if verdict in rules else 0.8))
        ranked = view.leading(rows, len(rows))[:: -1 if verdict == "same" else 1]
        line = {"color": look["color"], "linewidth": width}
        own: list[Stroke] = [(a, b, line) for a, b in zip(*view.ends(ranked), strict=True)]
        strokes.append(own[:_MOST_EDGES])
        is_cut |= len(rows) > _MOST_EDGES
    links = np.sum([np.abs(group.values) for group in groups], axis=0)
    cut = f"A panel has at most {_MOST_EDGES} edges, those with the most evidence." * is_cut
    return Sheet(view, shown, panels, links, layout).figure(strokes, [], [cut])


def bayes_factors(view: View) -> Figure:
    edges, least = view.result.edges, view.settings["min_bayes_factor"]
    farthest = max(_FARTHEST_FACTOR, 10 * least)
    factors = edges["bayes_factor"].clip(1 / farthest, farthest).to_numpy()
    legend = [
        key(f"{name.capitalize()} ({(edges['verdict'] == name).sum():,})", linestyle="none", **look)
        for name, look in _VERDICTS.items()
    ]
    note = f"Factors beyond {farthest:,g} or its inverse are drawn there."
    note *= bool((factors != edges["bayes_factor"]).any())
    figure, (axes,) = charts(view, 1, 1, 220, legend, [note])
    for verdict, look in _VERDICTS.items():
        own = (edges["verdict"] == verdict).to_numpy()
        axes.plot(edges["difference"][own], factors[own], linestyle="none", mew=0, ms=4, **look)
    for bound in (least, 1 / least):
        axes.axhline(bound, color=INK, linewidth=0.5, linestyle="--")
    axes.set_xlabel(f"Difference ({view.difference_words})")
    axes.set_ylabel("Bayes factor for a difference")
    axes.set_ylim(min(factors.min(), 1 / least, 0.2) / 3, max(factors.max(), least, 5) * 3)
    logarithmic(axes, "y")
    axes.margins(x=0.06)
    _name_the_different(axes, view, factors)
    return figure


def _name_the_different(axes: Axes, view: View, factors: np.ndarray) -> None:
    """Names face the middle, and one that would lie on another is left out."""
    rows = view.leading(np.flatnonzero(view.found(view.result.edges)), _NAMED)
    (left, right), (low, high) = axes.get_xlim(), axes.get_ylim()
    taken: list[float] = []
    for row, name in zip(rows, view.edge_names(rows, 0.3 * view.width), strict=True):
        x, level = view.result.edges["difference"].iloc[row], np.log(factors[row])
        if all(abs(level - other) > 0.05 * np.log(high / low) for other in taken):
            side, align = (-1, "right") if x > (left + right) / 2 else (1, "left")
            axes.annotate(
                name, (x, factors[row]), (3 * side, 3), textcoords="offset points", ha=align
            )
            taken.append(level)


def traces(view: View, *, top: int = 6) -> Figure:
    """Of the edges whose chains agree least."""
    edges, draws = view.result.edges, view.result.draws
    rows = np.argsort(-edges["rhat"].fillna(np.inf).to_numpy(), kind="stable")
    rows = rows[: whole_number("top", top, 1, 60)]
    chains = len(draws["weight"])
    looks = [{"color": series_style(k)["color"], "linewidth": 0.7} for k in range(_COLOURED_CHAINS)]
    rest = {"color": "#CCCCCC", "linewidth": 0.4, "zorder": 1}
    legend = [key(f"Chain {k}", **look) for k, look in enumerate(looks, 1)]
    legend.append(key(f"The other {chains - len(looks)}", **rest))
    note = (
        f"The {len(rows)} of {len(edges):,} edges with the largest R-hat, each in the group where "
        "the chains' means lie furthest apart. Chains that agree overlap and do not drift."
    )
    columns = min(len(rows), 3, max(1, int(view.width // 160)))
    figure, panels = charts(view, len(rows), columns, 115, legend, [note])
    names = view.edge_names(rows, view.width / columns - 50)
    for axes, row, name in zip(panels, rows, names, strict=True):
        weights = draws["weight"][:, :, row]
        group = int(
            (weights.mean(axis=1).std(axis=0) / (weights.std(axis=(0, 1)) + 1e-300)).argmax()
        )
        for chain, values in enumerate(weights[:, :, group]):
            look = looks[chain] if chain < len(looks) else rest
            axes.plot(np.arange(1, len(values) + 1), values, **look)
        checks = (
            f"R-hat {edges['rhat'].iloc[row]:.3f}, {edges['ess'].iloc[row]:,.0f} effective draws"
        )
        axes.set_title(f"{name}\n{checks}", size=7)
        axes.set(
            xlabel="Kept draw",
            ylabel=shortened(f"Weight, {view.group_name(view.groups[group])}", 80),
        )
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    return figure
