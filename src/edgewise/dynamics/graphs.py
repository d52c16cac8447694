"""From any series of graphs to series of measures, and from those to a VAR's coefficients."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.magnitudes import real_array, require_workable
from edgewise.errors import InputError, listed
from edgewise.estimators.base import Floats, varying
from edgewise.kernels.cliques import count_cliques
from edgewise.measures.chosen import UserFunction
from edgewise.methods.options import number_within, whole_number
from edgewise.resampling.progress import Progress
from edgewise.resampling.runner import Runner

Measures: TypeAlias = Mapping[str, Callable[[Floats], float]]

_NUMBERS_AT_ONCE = 1_000_000


class NotEstimableError(InputError):
    """This series has no VAR. In a table, that marks one cell and stops nothing."""


def table_of(given: Any, what: str) -> pd.DataFrame:
    try:
        table = pd.DataFrame(given)
    except (TypeError, ValueError):
        table = pd.DataFrame()
    if not table.shape[1]:
        raise InputError(f"The {what} must be a table with at least one column.")
    return table


def numbers_of(given: Any, what: str) -> Floats:
    table = table_of(given, what)
    try:
        if any(dtype.kind == "c" for dtype in table.dtypes):
            raise TypeError
        values = np.asarray(table.to_numpy(float, na_value=np.nan))
    except (TypeError, ValueError):
        raise InputError(f"The {what} must be a table of real numbers only.") from None
    require_workable(values, what)
    return values


def require_functions(measures: Any) -> None:
    if measures is not None and not (
        isinstance(measures, Mapping) and all(map(callable, measures.values()))
    ):
        raise InputError(
            "`measures=` must map names to functions of a matrix, as in `{'top': np.max}`; got "
            f"{measures!r:.60}."
        )


def exact(value: float) -> Fraction:
    """The decimal that the user wrote: 0.07 * 100 is 7, and not a little more."""
    return Fraction(repr(float(value)))


@dataclass(frozen=True, eq=False)
class Graphs:
    """A series of undirected, weighted graphs on the same nodes."""

    values: NDArray[Any]  # (time, node, node): the weights or, with `recurrences`, counts
    times: Floats | None = None  # in seconds
    channels: Sequence[Hashable] | None = None
    #: Graphs on either side of a gap have different numbers here.
    segments: NDArray[np.intp] | None = None
    recurrences: int | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def weights(self) -> Floats:
        """As (time, node, node), with a zero diagonal."""
        return np.asarray(self.values / (self.recurrences or 1))


def _as_graphs(series: Any) -> Graphs:
    graphs = series if isinstance(series, Graphs) else Graphs(series)
    if graphs.recurrences is not None:
        return graphs
    try:
        items: Any = graphs.values
        if hasattr(next(iter(items)), "adj"):  # NetworkX graphs, aligned by node
            nodes = list(dict.fromkeys(node for graph in items for node in graph))
            items = [
                [
                    [g.adj.get(a, {}).get(b, {"weight": 0}).get("weight", 1) for b in nodes]
                    for a in nodes
                ]
                for g in items
            ]
        values = real_array(items)
    except (TypeError, ValueError, StopIteration):
        values = np.zeros(0)
    square = values.ndim == 3 and values.shape[1] == values.shape[2] > 1
    if (
        not square
        or not np.isfinite(values).all()
        or not np.allclose(values, values.swapaxes(1, 2))
    ):
        raise InputError(
            "Graphs must be finite, symmetric matrices of one size, as (time, node, node)."
        )
    require_workable(values.reshape(-1, 1), "graphs' weights")
    values *= 1 - np.eye(values.shape[1])
    return Graphs(values, graphs.times, graphs.channels, graphs.segments)


def _edges(graphs: Graphs, part: slice, threshold: float | None) -> NDArray[Any]:
    values, scale = graphs.values[part], graphs.recurrences
    if threshold is None:
        return np.asarray(values / (scale or 1))
    if not threshold:
        return np.asarray(values > 0)
    return np.asarray(values >= (math.ceil(exact(threshold) * scale) if scale else threshold))


def _cliques(present: NDArray[np.bool_], runner: Runner) -> Floats:
    padded = np.pad(present, ((0, 0), (0, 0), (0, -present.shape[2] % 64)))
    counts = np.full(len(present), np.nan)
    words = np.ascontiguousarray(np.packbits(padded, axis=2, bitorder="little")).view("<u8")
    runner.call(lambda cancel: count_cliques(words, counts, cancel))
    if np.isnan(counts).any():
        raise NotEstimableError("a graph has too many cliques to count")
    return counts


def graph_measures(
    graphs: Any, threshold: float | None = None, *, measures: Measures | None = None
) -> pd.DataFrame:
    """Each graph's `cliques`, `density` and `change`, indexed by segment and time.

    `graphs` is `Graphs`, an array (time, node, node), or a list of matrices or NetworkX graphs.
    Without a `threshold` the edges keep their weights. With one, an edge is 1 from that weight up
    (for 0, above it). `measures` adds columns: functions from a matrix to a number, by name.

    `cliques` counts the maximal ones of two or more nodes, `density` is the mean weight, and
    `change` the sum of squared changes from the graph before, each edge once.
    """
    threshold = None if threshold is None else number_within("threshold", threshold, 0, 1e300)
    require_functions(measures)
    return measures_of(_as_graphs(graphs), threshold, measures, Runner(1, Progress()))


def measures_of(
    graphs: Graphs, threshold: float | None, measures: Measures | None, runner: Runner
) -> pd.DataFrame:
    (count, nodes, _), parts = graphs.values.shape, []
    own = [UserFunction(str(name), function) for name, function in (measures or {}).items()]
    for at in range(0, count, size := max(2, _NUMBERS_AT_ONCE // nodes**2)):
        edges = _edges(graphs, slice(max(at - 1, 0), at + size), threshold)
        flat = edges.reshape(len(edges), -1).astype(float, copy=False)
        steps = np.diff(flat, axis=0)
        columns = [_cliques(edges > 0, runner), flat.sum(axis=1) / (nodes * (nodes - 1))]
        columns.append(np.append(np.nan, np.vecdot(steps, steps) / 2))
        columns += [np.array([function.number(matrix) for matrix in edges]) for function in own]
        parts.append(np.column_stack(columns)[bool(at) :])
    table = np.concatenate(parts)
    segments = np.zeros(count, np.intp) if graphs.segments is None else np.asarray(graphs.segments)
    table[1:, 2][np.diff(segments) != 0] = np.nan
    times = np.arange(count) if graphs.times is None else graphs.times
    index = pd.MultiIndex.from_arrays([segments, times], names=["segment", "time"])
    return pd.DataFrame(table, index, ["cliques", "density", "change", *(f.name for f in own)])


def var_features(series: Any, order: int = 1) -> "pd.Series[float]":
    """The slopes of a vector autoregression with an intercept: lag by lag, then row by row.

    `series` is a table or array (time, measure). No lag crosses a row with NaN or, if the index has
    a level `segment`, a change in that. A constant series raises an `InputError`.
    """
    order, table = whole_number("order", order, 1, 20), table_of(series, "series")
    values, count = numbers_of(table, "series"), max(len(table) - order, 0)
    stacked = np.hstack([values[order - lag :][:count] for lag in range(order + 1)])
    usable, width = np.isfinite(stacked).all(axis=1), table.shape[1]
    if "segment" in table.index.names:
        segments = np.asarray(table.index.get_level_values("segment"))
        usable &= segments[order:] == segments[:count]
    if usable.sum() < (needed := 2 * (width * order + 1)):
        raise NotEstimableError(f"a VAR({order}) needs {needed} steps without a gap")
    stacked = stacked[usable]
    if not (varies := varying(stacked).reshape(-1, width).all(axis=0)).all():
        raise NotEstimableError(
            f"the series of {listed(table.columns[np.flatnonzero(~varies)])} is constant"
        )
    centred = stacked - stacked.mean(axis=0)
    scales = np.abs(centred[:, width:]).max(axis=0)
    slopes, _, rank, _ = np.linalg.lstsq(
        centred[:, width:] / scales, centred[:, :width], rcond=1e-9
    )
    if rank < width * order:
        raise NotEstimableError("one series follows from the others")
    ordered = (slopes / scales[:, None]).reshape(order, width, width).swapaxes(1, 2)
    names = [
        f"{cause} -> {effect}, lag {lag + 1}"
        for lag in range(order)
        for effect in table
        for cause in table
    ]
    return pd.Series(ordered.ravel(), names)
