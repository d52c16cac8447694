"""An empty figure of a set size, with its legend and caption underneath."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, NullLocator

from edgewise.report.figures.lettering import height_of, shortened, width_of, wrapped
from edgewise.report.figures.style import FONT, INCH, StyledFigure
from edgewise.report.figures.view import View

_MARGIN = 4
_HANDLE = 4.2 * FONT  # a legend entry's symbol and gaps
_LEGEND_ROW = 1.55 * FONT
_CAPTION = 6.5


def key(label: str, **style: Any) -> Line2D:
    """An entry of a legend."""
    return Line2D([], [], label=label, solid_capstyle="butt", **style)


def canvas(
    view: View,
    height: float,
    legends: Sequence[Sequence[Line2D]] = (),
    notes: Sequence[str] = (),
) -> tuple[Figure, float]:
    """A figure with `height` free at its top, and the height of what stands below that."""
    figure = StyledFigure((view.width / INCH, 1), dpi=150)
    room, used = view.width - 2 * _MARGIN, float(_MARGIN)
    sentences = [*view.cautions, *notes] if view.caption else []
    if caption := "\n".join(wrapped(note, room, _CAPTION) for note in sentences if note):
        figure.text(
            _MARGIN / INCH,
            used / INCH,
            caption,
            size=_CAPTION,
            color="#444444",
            va="bottom",
            gid="caption",
            transform=figure.dpi_scale_trans,
        )
        used += height_of(caption, _CAPTION) + _MARGIN
    for entries in filter(None, reversed(legends)):
        labels = [shortened(str(entry.get_label()), room - _HANDLE) for entry in entries]
        widths = [width_of(label) + _HANDLE for label in labels]
        columns = len(labels) if sum(widths) <= room else max(1, int(room // max(widths)))
        rows = math.ceil(len(labels) / columns)
        legend = figure.legend(
            entries,
            [" "] * len(labels),
            loc="lower center",
            ncols=math.ceil(len(labels) / rows),
            bbox_to_anchor=(view.width / 2 / INCH, used / INCH),
            bbox_transform=figure.dpi_scale_trans,
            borderaxespad=0,
            borderpad=0,
            handletextpad=0.6,
            columnspacing=1.5,
        )
        for shown, label in zip(legend.get_texts(), labels, strict=True):
            shown.set_text(label)  # Matplotlib before 3.10 drops labels that start with "_"
        used += rows * _LEGEND_ROW + 2
    figure.set_figheight((height + used) / INCH)
    return figure, used


def charts(
    view: View,
    count: int,
    columns: int,
    row_height: float,
    legend: Sequence[Line2D] = (),
    notes: Sequence[str] = (),
    **shared: Any,
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes in a grid."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure, below = canvas(view, rows * row_height, [legend], notes)
    bottom = below / (below + rows * row_height)
    figure.set_layout_engine(ConstrainedLayoutEngine(hspace=0.06, rect=(0, bottom, 1, 1 - bottom)))
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for position, spare in enumerate(axes[count:], count):
        spare.remove()
        axes[position - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def logarithmic(axes: Axes, which: str) -> None:
    """With plain numbers, as Matplotlib's own labels need its mathematical text."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter("{x:,g}")
    axis.set_minor_locator(NullLocator())
    axis.set_minor_formatter(NullFormatter())
