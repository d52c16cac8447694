"""Where nodes and their labels go. Nothing here is random."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from edgewise.report.figures.view import Floats, Positions

_STEPS = 120
_NEIGHBOURS = 3
_MOST_CLEARED = 90  # beyond it nodes are dots, which hide no edge
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_HEADINGS = _SIDES / np.hypot(*_SIDES.T)[:, None]


def circle(order: ArrayLike) -> Floats:
    """Clockwise from the top."""
    angles = 2 * np.pi * np.argsort(order) / np.size(order)
    return np.column_stack([np.sin(angles), np.cos(angles)])


def spring(strengths: Floats) -> Floats:
    """Strongly linked nodes lie close (stress majorisation), and none lies on another."""
    wanted = _path_lengths(strengths)
    count = len(wanted)
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-centring @ wanted**2 @ centring / 2)
    start = vectors[:, :-3:-1] * np.sqrt(np.abs(values[:-3:-1]))
    start *= np.where(np.cos(np.arange(count)) @ start < 0, -1, 1)  # eigenvectors have no sign
    places = start + 0.1 * circle(np.arange(count))
    pull = (1 - np.eye(count)) / (wanted + np.eye(count)) ** 2
    for _ in range(_STEPS):
        push = pull * wanted / cdist(places, places).clip(1e-9)
        moved = (pull - push) @ places + push.sum(axis=1, keepdims=True) * places
        places = (places + moved / pull.sum(axis=1, keepdims=True)) / 2
    return _spread(filling(places), strengths)


def _path_lengths(strengths: Floats) -> Floats:
    """Along each node's strongest edges, since a dense network would otherwise be one ball."""
    strengths = np.maximum(strengths, strengths.T) * (1 - np.eye(len(strengths)))
    least = np.sort(strengths, axis=1)[:, -min(_NEIGHBOURS, len(strengths)), None]
    kept = (strengths >= least) & (strengths > 0)
    lengths = 1 / (0.3 + strengths / (strengths.max() or 1))
    paths = shortest_path(np.where(kept, lengths, 0), directed=False)
    reached = np.isfinite(paths)
    return np.where(reached, paths, max(0.6 * paths[reached].max(), 2))


def _spread(places: Floats, strengths: Floats) -> Floats:
    count = len(places)
    gap = 1.85 / np.sqrt(count)
    a, b = np.nonzero(np.triu(strengths, 1) * (count <= _MOST_CLEARED))
    strongest = np.argsort(-strengths[a, b], kind="stable")[: 3 * count]
    a, b = a[strongest], b[strongest]
    forces = np.minimum(3 * strengths[a, b] / (strengths.max() or 1), 1) / 4
    for _ in range(_STEPS):
        distances = cdist(places, places).clip(1e-9)
        push = (gap - distances).clip(0) / distances * (1 - np.eye(count)) / 4
        moves = push.sum(axis=1, keepdims=True) * places - push @ places
        places = (places + moves + _off_edges(places, a, b, forces, 0.55 * gap)).clip(-1, 1)
    return places


def _off_edges(places: Floats, a: Positions, b: Positions, forces: Floats, gap: float) -> Floats:
    """Moves that part nodes from others' edges. An edge under a node reads as two of its own."""
    along = places[b] - places[a]
    lengths = np.hypot(*along.T).clip(1e-9)[:, None]
    across = along[:, ::-1] * [-1, 1] / lengths
    offsets = places - places[a, None]  # (edge, node, 2)
    shares = np.einsum("enx,ex->en", offsets, along) / lengths**2
    sides = np.einsum("enx,ex->en", offsets, across)
    is_between = np.abs(shares - 0.5) < 0.49
    pushes = np.copysign((gap - np.abs(sides)).clip(0), sides) * is_between * forces[:, None]
    moves = pushes.T @ across
    for ends, share in [(a, 1 - shares), (b, shares)]:
        np.subtract.at(moves, ends, (pushes * share).sum(axis=1, keepdims=True) * across)
    return np.asarray(moves)


def filling(places: Floats) -> Floats:
    """Stretched to run from -1 to 1 both ways."""
    middle, span = (places.max(axis=0) + places.min(axis=0)) / 2, np.ptp(places, axis=0)
    return np.asarray(2 * (places - middle) / np.where(span > 1e-9, span, 1))


def beside(
    places: Floats,
    links: Floats,
    radius: float,
    sizes: dict[int, tuple[float, float]],
    half: float,
    solid: bool,
) -> dict[int, Floats]:
    """The centres of those labels that find room by their nodes, within `half` of the middle.

    Labels take their turn in order, face away from their node's edges, and cover no `solid` node.
    """
    centres = list(places) if solid else []
    halves, found = [np.full(2, radius)] * len(centres), {}
    for node, size in sizes.items():
        own = np.array(size) / 2
        towards = (places - places[node]) / cdist(places, places[[node]]).clip(1e-9)
        pulls = links[node] / (links[node].max() or 1) + 0.1 / len(places)
        crossed = (_HEADINGS @ towards.T + 0.2).clip(0) ** 2 @ pulls
        for k in np.argsort(crossed.round(9), kind="stable"):
            side = _SIDES[k]
            centre = places[node] + side * (
                own + radius + 1 - (not solid) * side.all() * radius / 2
            )
            centre[0] = np.clip(centre[0], own[0] - half, half - own[0]) if side[1] else centre[0]
            gaps = np.abs(np.reshape(centres, (-1, 2)) - centre) - np.reshape(halves, (-1, 2)) - own
            if (np.abs(centre) + own <= half + 1e-6).all() and (gaps.max(axis=1) > 0).all():
                found[node] = centre
                centres.append(centre)
                halves.append(own + 1)
                break
    return found
