"""Figures of a result or a network."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from edgewise.results.network import Network
from edgewise.results.result import Result


def kinds(result: Result) -> list[str]:
    return ["networks"] if result.networks else []


def plot(result: Result, kind: str | None = None, **options: Any) -> Figure:
    return plot_network(next(iter(result.networks.values())))


def plot_network(network: Network, **options: Any) -> Figure:
    figure = Figure()
    figure.subplots().imshow(network.weights)
    return figure


def save(figure: Figure, path: Any, format: str | None = None) -> None:
    """`path` may be an open file, if `format` is given."""
    figure.savefig(Path(path) if isinstance(path, str) else path, format=format)
