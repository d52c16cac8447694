"""One edge as a line, an arrow or a loop."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from edgewise.report.figures.node_marks import NodeMarks
from edgewise.report.figures.view import Floats

_BEND = 0.14  # keeps the two directions of a pair apart


def edge_mark(nodes: NodeMarks, a: int, b: int, directed: bool, look: dict[str, Any]) -> Artist:
    start, end = nodes.places[a], nodes.places[b]
    if not directed:
        return Line2D(*np.transpose([start, end]), solid_capstyle="butt", **look)
    path = (
        _loop(start, nodes.radius, nodes.loop_reach) if a == b else _arc(start, end, nodes.radius)
    )
    return FancyArrowPatch(
        path=path,
        arrowstyle="-|>,head_length=1,head_width=0.42",
        mutation_scale=3.2 - 0.25 * look["linewidth"],
        joinstyle="miter",
        capstyle="butt",
        **look,
    )


def _turned(direction: Floats, angle: float) -> Floats:
    heading = np.arctan2(direction[1], direction[0]) + angle
    return np.array([np.cos(heading), np.sin(heading)])


def _arc(start: Floats, end: Floats, radius: float) -> Path:
    bend = (start + end) / 2 + _BEND * np.hypot(*(end - start)) * _turned(end - start, np.pi / 2)
    first, last = (place + radius * _turned(bend - place, 0) for place in (start, end))
    return Path([first, bend, last], [Path.MOVETO, Path.CURVE3, Path.CURVE3])


def _loop(place: Floats, radius: float, reach: float) -> Path:
    """On the side of the node that faces outwards."""
    spread, far = min(6 / radius, 0.5), radius + reach
    stops = [(radius, spread), (far, spread), (far, -spread), (radius, -spread)]
    points = [place + distance * _turned(place, angle) for distance, angle in stops]
    points.insert(2, (points[1] + points[2]) / 2)
    return Path(points, [Path.MOVETO, *[Path.CURVE3] * 4])
