"""Which edges a statistic reads, and in what order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats


class EdgeIndex(NamedTuple):
    """Positions (network, a, b) in a stack of networks."""

    network: NDArray[np.intp]
    a: NDArray[np.intp]
    b: NDArray[np.intp]

    @classmethod
    def undirected(cls, chosen: NDArray[np.bool_]) -> "EdgeIndex":
        """The pairs marked in either triangle of `chosen`: upper triangle, row by row."""
        a, b = np.divmod(np.flatnonzero(np.triu(chosen | chosen.T, 1)), len(chosen))
        return cls(np.zeros(len(a), np.intp), a, b)

    def read(self, networks: Floats) -> Floats:
        """From (..., network, node, node) to (..., edge), in double precision."""
        p, flat = networks.shape[-1], networks.reshape(*networks.shape[:-3], -1)
        places = self.a * p
        places += self.b if networks.shape[-3] == 1 else self.b + self.network * p * p
        return np.asarray(flat.take(places, axis=-1), float)

    def matrix(self, weights: Floats, nodes: int) -> Floats:
        """The symmetric network with these `weights` (edge,), and no others."""
        network = np.zeros((nodes, nodes))
        network[self.a, self.b] = network[self.b, self.a] = weights
        return network

    def between(self, column_nodes: NDArray[np.intp]) -> "EdgeIndex":
        """The pairs of columns whose nodes these undirected edges join."""
        chosen = np.zeros((column_nodes.max() + 1,) * 2, np.bool_)
        chosen[self.a, self.b] = True
        return self.undirected(chosen[np.ix_(column_nodes, column_nodes)])
