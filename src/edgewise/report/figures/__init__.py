"""Figures of a result or a network."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from edgewise.data.features import name_columns
from edgewise.errors import InputError, joined, suggestion
from edgewise.report.figures import curves, evidence, intervals, matrix, networks, null, recordings
from edgewise.report.figures.style import styled
from edgewise.report.figures.view import View, has_verdicts
from edgewise.results.network import Network
from edgewise.results.result import Result

_DRAW: dict[str, Callable[..., Figure]] = {
    "power": curves.power,
    "evidence": evidence.evidence,
    "errors": recordings.errors,
    "networks": networks.networks,
    "differences": intervals.differences,
    "bayes_factors": evidence.bayes_factors,
    "weights": intervals.weights,
    "nodes": intervals.nodes,
    "null": null.null,
    "matrix": matrix.matrix,
    "series": recordings.series,
    "stability": curves.stability,
    "traces": evidence.traces,
}
# Without a date, the same figure gives the same file.
_METADATA = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def kinds(result: Result) -> list[str]:
    """The figures that this result has, the main one first."""
    is_planned = bool(len(result.power))
    applies = {
        "power": is_planned,
        "evidence": has_verdicts(result),
        "errors": len(result.predictions),
        "differences": len(result.edges) and "difference" in result.edges and not is_planned,
        "bayes_factors": has_verdicts(result),
        "weights": len(result.edges) and not is_planned,
        "nodes": len(result.nodes) and "measure" in result.nodes,
        "null": len(result.null_distribution) and "as_tested" in result.tests,
        "series": len(result.series),
        "stability": len(result.case_dropping),
        "traces": "weight" in result.draws,
    }
    return [kind for kind in _DRAW if applies.get(kind, True)]


def plot(result: Result, kind: str | None = None, **options: Any) -> Figure:
    available = kinds(result)
    kind = available[0] if kind is None else kind
    if not isinstance(kind, str) or kind not in available:
        is_file = Path(str(kind)).suffix.lower() in (".pdf", ".svg", ".png")
        raise InputError(
            f"This result has no figure of the kind {kind!r:.60}. It has "
            f"{joined(list(map(repr, available)), len(_DRAW))}."
            + " To write a file, name it with `path=`."
            * is_file
        )
    shared, own = _keywords(View), _keywords(_DRAW[kind])
    for name in options:
        if name not in shared + own:
            raise InputError(
                f"The figure {kind!r} has no option `{name}=`. {suggestion(name, own + shared)}"
            )
    with styled():
        view = View(result, **{name: options.pop(name) for name in shared if name in options})
        return _DRAW[kind](view, **options)


def plot_network(network: Network, **options: Any) -> Figure:
    names = name_columns(network.nodes.index, node=np.arange(len(network.nodes)))
    by_measure = [
        pd.DataFrame(names | {"measure": measure, "value": values.to_numpy()})
        for measure, values in network.nodes.items()
    ]
    alone = Result(
        summary=(),
        edges=network.edges,
        networks={None: network},
        nodes=pd.concat(by_measure or [pd.DataFrame()], ignore_index=True),
        notes=(),
        settings={"method": "estimate"},
        diagnostics=pd.DataFrame(),
    )
    return plot(alone, **options)


def save(figure: Figure, path: Any, format: str | None = None) -> None:
    """`path` may be an open file, if `format` is given."""
    format = (format or Path(path).suffix[1:]).lower()
    figure.savefig(path, format=format, metadata=_METADATA.get(format))


def _keywords(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
