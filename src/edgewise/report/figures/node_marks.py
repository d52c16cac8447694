"""The nodes of a network figure, with labels that fit their number and their names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy.spatial.distance import pdist

from edgewise.report.figures import placement
from edgewise.report.figures.canvas import key
from edgewise.report.figures.lettering import height_of, shortened, width_of, word_counts, wrapped
from edgewise.report.figures.style import FONT, INK, series_style, tint
from edgewise.report.figures.view import Floats

_SMALLEST_FONT = 5.5
_MOST_BESIDE = 15
_ROOM_OF_A_NODE = 26  # a panel numbers its nodes if each has a square of this side
_SMALLEST_NUMBERED = 4.6  # the radius that two digits need
_NAMED_DOTS = 20
_HALO = {"boxstyle": "round,pad=0.08", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}


class NodeMarks:
    """Names go in the nodes, or else beside them, or else into a key by number.

    Where even numbers would crowd, nodes are dots, and the first few of `priority` get names.
    """

    def __init__(
        self,
        unit_places: Floats,
        half: float,
        names: Sequence[str],
        communities: Sequence[str] | None,
        links: Floats,
        priority: Sequence[int],
        loops: bool,
    ) -> None:
        self.unit_places, self.half, self.names, self.loops = unit_places, half, names, loops
        self.communities, self.links = communities, links
        self.labels: dict[int, str] = {}
        self.label_places: dict[int, Floats] = {}
        self.is_numbered = False
        self.size, self.is_inside = FONT, True
        cell = 2 * half / np.sqrt(len(names))
        # Neighbours keep a gap between them, also on a circle or in the user's own layout.
        nearest = 0.37 * pdist(unit_places).min()
        clear = nearest * (half - 1 - 10 * loops) / (1 + nearest)
        largest = min(0.25 * cell, 16, clear)
        self.are_dots = cell < _ROOM_OF_A_NODE or largest < _SMALLEST_NUMBERED
        if self.are_dots:
            self.size, self.radius = 6, min(0.12 * cell, 3.5)
            among = word_counts(names)
            named = {node: shortened(names[node], 60, 6, among) for node in priority[:_NAMED_DOTS]}
            self._label_beside(named, 4)
        elif not self._label_inside(names, largest) and not self._label_all_beside():
            numbers = [str(number) for number in range(1, len(names) + 1)]
            self._label_inside(numbers, min(largest, 8))
            self.is_numbered = True

    def _place(self, margin: float) -> None:
        reach = self.radius + (self.loop_reach if self.loops else 0)
        self.places = self.unit_places * (self.half - reach - margin)

    @property
    def loop_reach(self) -> float:
        return max(0.65 * self.radius, 8)

    def _label_inside(self, labels: Sequence[str], largest: float) -> bool:
        widest = max(width_of(label, 1) for label in labels) or 1
        fitting = (2 * largest - 3) / widest
        self.size, self.is_inside = float(np.clip(fitting, _SMALLEST_FONT, FONT)), True
        self.radius = min(largest, max(widest * self.size / 2 + 3, 0.65 * largest))
        self._place(1)
        self.labels, self.label_places = dict(enumerate(labels)), dict(enumerate(self.places))
        return fitting >= _SMALLEST_FONT

    def _label_all_beside(self) -> bool:
        if len(self.names) > _MOST_BESIDE or self.loops:
            return False
        self.size, self.radius = 6.5, 5
        labels = [wrapped(name, 0.7 * self.half, self.size) for name in self.names]
        lines = max(label.count("\n") for label in labels) + 1
        self._label_beside(dict(enumerate(labels)), 3 + 8.5 * lines)
        return lines <= 2 and len(self.label_places) == len(labels)

    def _label_beside(self, labels: dict[int, str], margin: float) -> None:
        self._place(margin)
        self.labels, self.is_inside = labels, False
        sizes = {n: (width_of(s, self.size), height_of(s, self.size)) for n, s in labels.items()}
        self.label_places = placement.beside(
            self.places, self.links, self.radius, sizes, self.half + 3, solid=not self.are_dots
        )

    def _look(self, node: int, size: float) -> dict[str, Any]:
        look = {"marker": "o", "markersize": size, "markeredgewidth": 0.6}
        if self.communities is None:
            return look | {"markerfacecolor": "#F4F4F4", "markeredgecolor": "#555555"}
        position = sorted(set(self.communities)).index(self.communities[node])
        style = series_style(position + 1)  # blue, the first, is that of the edges
        fill = tint(style["color"], 0.4 if self.is_inside else 0.8)
        # Dots are too small to tell by colour alone, and after seven the colours repeat.
        shape = series_style(position)["marker"] if self.are_dots else "ohsp"[position // 7 % 4]
        look["marker"] = shape
        return look | {"markerfacecolor": fill, "markeredgecolor": style["color"]}

    def _members(self) -> dict[str, list[int]]:
        members: dict[str, list[int]] = {}
        for node, community in enumerate(self.communities or [""] * len(self.names)):
            members.setdefault(community, []).append(node)
        return dict(sorted(members.items()))

    def legend(self) -> list[Line2D]:
        members = self._members() if self.communities else {}
        return [key(name, linestyle="none", **self._look(n[0], 6)) for name, n in members.items()]

    def numbered(self) -> list[Line2D]:
        return [
            key(f"{node + 1}  {name}", linestyle="none", **self._look(node, 5))
            for node, name in enumerate(self.names if self.is_numbered else ())
        ]

    def draw(self, axes: Axes) -> None:
        for nodes in self._members().values():
            look = self._look(nodes[0], 2 * self.radius)
            axes.plot(*self.places[nodes].T, linestyle="none", zorder=4, clip_on=False, **look)
        if self.are_dots:  # a ring shows which dot a name belongs to
            ring: dict[str, Any] = {
                "mfc": "none",
                "mec": INK,
                "mew": 0.6,
                "ms": 2 * self.radius + 3,
            }
            axes.plot(*self.places[list(self.label_places)].T, "o", zorder=4, **ring)
        for node, (x, y) in self.label_places.items():
            axes.text(
                x,
                y,
                self.labels[node],
                size=self.size,
                color=INK,
                ha="center",
                va="center_baseline" if self.is_inside else "center",
                zorder=5,
                bbox=None if self.is_inside else _HALO,
            )
