"""The measures that a user asked for, their own functions among them."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.errors import InputError
from edgewise.estimators.base import Cancel, Fits, Floats
from edgewise.measures.graph import NETWORK_MEASURES, NODE_MEASURES, Graphs

# A user's function need not be safe to call from several threads.
_ONE_AT_A_TIME = threading.Lock()


class UserFunction(NamedTuple):
    """A function of one or more weight matrices, which gives one number or one for each node."""

    name: str
    function: Callable[..., Any]

    def checked(self, *matrices: Floats) -> Floats:
        """Its value, or an `InputError` that says what is wrong with it."""
        try:
            with _ONE_AT_A_TIME:
                returned = self.function(*(np.array(matrix, float) for matrix in matrices))
        except Exception as error:
            raise self.refusal(f"raised {type(error).__name__}: {error}") from error
        try:
            value = np.asarray(returned).astype(float, casting="same_kind")
        except (TypeError, ValueError):
            raise self.refusal(f"returned {type(returned).__name__}, not numbers") from None
        if not np.isfinite(value).all():
            raise self.refusal("returned a missing or infinite value")
        return value

    def number(self, *matrices: Floats) -> float:
        if (value := self.checked(*matrices)).shape:
            raise self.refusal(f"returned an array of shape {value.shape}")
        return float(value)

    def refusal(self, problem: str) -> InputError:
        return InputError(
            f"Your function {self.name} {problem}. One in `measures=` gets a square array of "
            "weights, and returns one finite number or one for each node. One in `statistic=` gets "
            "such an array for each group, and returns one finite number."
        )

    def over(self, calls: Sequence[Any], shape: tuple[int, ...], cancel: Cancel) -> Floats:
        """Its value for the matrices of each of the `calls`; NaN where it fails."""
        values = np.full((len(calls), *shape), np.nan)
        for position, matrices in enumerate(calls):
            if cancel[0]:
                break
            try:
                value = self.checked(*matrices)
            except InputError:
                continue
            values[position] = value if value.shape == shape else np.nan
        return values


@dataclass(frozen=True)
class Measures:
    of_networks: Sequence[str | UserFunction] = ()
    of_nodes: Sequence[str | UserFunction] = ()
    nodes: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))
    communities: NDArray[np.intp] | None = None

    @property
    def network_names(self) -> list[str]:
        return [m if isinstance(m, str) else m.name for m in self.of_networks]

    @property
    def node_names(self) -> list[str]:
        return [m if isinstance(m, str) else m.name for m in self.of_nodes]

    @property
    def has_functions(self) -> bool:
        return any(isinstance(m, UserFunction) for m in (*self.of_networks, *self.of_nodes))

    def __call__(
        self, fits: Fits, column_nodes: NDArray[np.intp], cancel: Cancel
    ) -> tuple[Floats, Floats]:
        """The values (draw, group, network measure), and (draw, group, node * node measure)."""
        draws, groups, _, p, _ = fits.networks.shape
        whole = np.zeros((draws * groups, len(self.of_networks)))
        by_node = np.zeros((draws * groups, len(self.nodes), len(self.of_nodes)))
        if whole.size or by_node.size:
            weights = fits.networks[:, :, 0].reshape(-1, p, p)
            correlations = fits.correlations.reshape(-1, *fits.correlations.shape[2:])
            graphs = Graphs(weights, correlations, column_nodes, self.communities, cancel)
            for m, measure in enumerate(self.of_networks):
                whole[:, m] = _values(measure, graphs, ())
            for m, measure in enumerate(self.of_nodes):
                by_node[:, :, m] = _values(measure, graphs, (p,))[:, self.nodes]
        return whole.reshape(draws, groups, -1), by_node.reshape(draws, groups, -1)


def _values(measure: str | UserFunction, graphs: Graphs, shape: tuple[int, ...]) -> Floats:
    if isinstance(measure, str):
        return (NODE_MEASURES | NETWORK_MEASURES)[measure](graphs)
    return measure.over([[weights] for weights in graphs.weights], shape, graphs.cancel)
