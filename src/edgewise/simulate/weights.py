"""Weight matrices: stated ones, checked, and random ones."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from edgewise.data.magnitudes import real_array
from edgewise.data.matrices import stated_network
from edgewise.data.selection import MOST_FEATURES
from edgewise.errors import InputError
from edgewise.estimators.base import Floats
from edgewise.methods import options
from edgewise.results.network import Network

Seed: TypeAlias = int | np.random.Generator | None


def generator(rng: Seed) -> np.random.Generator:
    return (
        rng
        if isinstance(rng, np.random.Generator)
        else np.random.default_rng(options.seed_from(rng))
    )


def labelled(weights: Any) -> pd.DataFrame:
    """From a matrix, a file, a `Network`, or a mapping from pairs of names to weights."""
    if isinstance(weights, Network):
        weights = weights.weights
    if isinstance(weights, Mapping):
        weights = _from_pairs(weights)
    if isinstance(weights, list | tuple | np.ndarray):
        try:
            weights = pd.DataFrame(real_array(weights))
        except (TypeError, ValueError):
            raise InputError("The weights must be a square matrix of numbers.") from None
        weights = weights.rename(columns=lambda position: f"x{position + 1}")
    return stated_network(weights)


def _from_pairs(edges: Mapping[Any, float]) -> pd.DataFrame:
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in edges):
        raise InputError("A mapping of weights looks like {('sleep', 'worry'): 0.3}.")
    nodes = list(dict.fromkeys(node for pair in edges for node in pair))
    table = pd.DataFrame(0.0, index=nodes, columns=nodes)
    for (a, b), weight in edges.items():
        if a == b or edges.get((b, a), weight) != weight:
            raise InputError(f"The pair {(a, b)!r} must join two nodes, and have one weight.")
        table.loc[a, b] = table.loc[b, a] = options.number_within("weights", weight, -1e3, 1e3)
    return table


def random_weights(
    nodes: int,
    density: float,
    *,
    low: float,
    high: float,
    negative: float = 0.2,
    rng: Seed = None,
) -> Floats:
    """A symmetric matrix in which each pair has an edge with the chance `density`.

    An edge's size is uniform from `low` to `high`, and it is `negative` with that chance.
    """
    shape, draw = (options.whole_number("nodes", nodes, 2, MOST_FEATURES),) * 2, generator(rng)
    options.number_within("density", density, 0, 1)
    options.number_within("negative", negative, 0, 1)
    options.number_within("high", high, options.number_within("low", low, 0, 1e3), 1e3)
    sizes = draw.uniform(low, high, shape) * draw.choice([1, -1], shape, p=[1 - negative, negative])
    upper = np.triu(sizes * (draw.random(shape) < density), 1)
    return np.asarray(upper + upper.T + 0.0)
