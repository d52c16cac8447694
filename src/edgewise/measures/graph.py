"""Measures of a batch of networks and of their nodes. None is ever NaN."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Cancel, Floats
from edgewise.kernels.graphs import explained_shares, shortest_paths
from edgewise.kernels.lanes import LaneArray, by_sample, in_lanes


class _Routes(NamedTuple):
    reached: NDArray[np.bool_]  # (sample, node, node), not counting a node itself
    distances: Floats  # 0 where not reached
    betweenness: Floats


class Graphs:
    """Networks (sample, node, node), with the work that several measures share."""

    def __init__(
        self,
        weights: Floats,
        correlations: Floats,
        column_nodes: NDArray[np.intp],
        communities: NDArray[np.intp] | None,
        cancel: Cancel,
    ) -> None:
        self.weights, self.sizes, self.cancel = weights, np.abs(weights), cancel
        self.correlations, self.column_nodes = correlations, column_nodes
        self.others = weights.shape[1] - 1
        communities = np.arange(weights.shape[1]) if communities is None else communities
        self.bridges = communities[:, None] != communities

    @cached_property
    def routes(self) -> _Routes:
        return self._find_routes(self.sizes, np.ones_like(self.bridges))

    @cached_property
    def bridge_routes(self) -> _Routes:
        """Between communities, along positive edges only, as R's networktools has it."""
        return self._find_routes(self.weights, self.bridges)

    def _find_routes(self, weights: Floats, counted: NDArray[np.bool_]) -> _Routes:
        count, p, _ = weights.shape
        lanes = in_lanes(weights, weights.dtype)
        through, paths = (
            LaneArray(weights.dtype, len(lanes.values), p),
            LaneArray(weights.dtype, p, p),
        )
        shortest_paths(lanes, counted, through, paths, self.cancel)
        distances = by_sample(lanes)[:count]
        reached = (distances < np.inf) & counted & ~np.eye(p, dtype=bool)
        return _Routes(reached, np.where(reached, distances, 0), by_sample(through)[:count])


def _ratio(above: NDArray[np.number], below: NDArray[np.number]) -> Floats:
    return np.asarray(np.divide(above, below, out=np.zeros(below.shape), where=below > 0))


def _closeness(graphs: Graphs) -> Floats:
    """Wasserman and Faust's form, which does not reward a node for being cut off."""
    reached, distances, _ = graphs.routes
    return _ratio((reached.sum(axis=2) / graphs.others) ** 2, distances.sum(axis=2))


def _mean_closeness(routes: _Routes) -> Floats:
    return _ratio(routes.reached.sum(axis=2), routes.distances.sum(axis=2))


def _predictability(graphs: Graphs) -> Floats:
    """R squared on the node's neighbours; for a nominal node, the mean over its columns."""
    nodes, dtype = graphs.column_nodes, graphs.correlations.dtype
    neighbours = in_lanes(graphs.sizes[:, nodes[:, None], nodes] > 0, dtype)
    shares = LaneArray(dtype, len(neighbours.values), len(nodes))
    work = LaneArray(dtype, len(nodes), len(nodes))
    explained_shares(in_lanes(graphs.correlations, dtype), neighbours, shares, work, graphs.cancel)
    members = nodes[:, None] == np.arange(graphs.others + 1)
    return np.asarray(by_sample(shares)[: len(graphs.sizes)] @ (members / members.sum(axis=0)))


def _path_length(graphs: Graphs) -> Floats:
    reached, distances, _ = graphs.routes
    return _ratio(distances.sum(axis=(1, 2)), reached.sum(axis=(1, 2)))


def _clustering(graphs: Graphs) -> Floats:
    present = (graphs.sizes > 0).astype(graphs.sizes.dtype)
    closed = (graphs.sizes * (present @ present)).sum(axis=(1, 2))
    return _ratio(closed, (graphs.sizes.sum(axis=2) * (present.sum(axis=2) - 1)).sum(axis=1))


Measure = Callable[[Graphs], Floats]

# From networks to (sample, node)
NODE_MEASURES: dict[str, Measure] = {
    "strength": lambda graphs: graphs.sizes.sum(axis=2),
    "expected_influence": lambda graphs: graphs.weights.sum(axis=2),
    "closeness": _closeness,
    "betweenness": lambda graphs: graphs.routes.betweenness,
    "bridge_strength": lambda graphs: (graphs.sizes * graphs.bridges).sum(axis=2),
    "bridge_expected_influence": lambda graphs: (graphs.weights * graphs.bridges).sum(axis=2),
    "bridge_closeness": lambda graphs: _mean_closeness(graphs.bridge_routes),
    "bridge_betweenness": lambda graphs: graphs.bridge_routes.betweenness,
    "predictability": _predictability,
}

# From networks to (sample,)
NETWORK_MEASURES: dict[str, Measure] = {
    "global_expected_influence": lambda graphs: graphs.weights.sum(axis=(1, 2)) / 2,
    "path_length": _path_length,
    "clustering": _clustering,
    "density": lambda graphs: (graphs.sizes > 0).sum(axis=2).mean(axis=1) / graphs.others,
}
