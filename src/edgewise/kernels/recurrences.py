"""Synchronization likelihood: how many of their nearest states two channels share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import borrowing_step, kernel

Array = NDArray[Any]


@borrowing_step
def _distances(signal: Array, now: int, first: int, lag: int, dimension: int, out: Array) -> None:
    """Squared, from the state at `now` to those from `first` on."""
    for k in range(len(out)):
        out[k] = 0.0
    for place in range(dimension):
        value, others = signal[now + place * lag], signal[first + place * lag :]
        for k in range(len(out)):
            out[k] += (others[k] - value) ** 2


@borrowing_step
def _bound(distances: Array, lowest: Array) -> float:
    """The largest of `len(lowest)` interleaved sets' minima, so at least that many lie within it.

    Near states come in runs, which interleaving spreads over the sets.
    """
    count = len(lowest)
    for k in range(count):
        lowest[k] = distances[k]
    for at in range(count, len(distances) - count + 1, count):
        run = distances[at:]
        for k in range(count):
            lowest[k] = min(lowest[k], run[k])
    bound = 0.0
    for k in range(count):
        bound = max(bound, lowest[k])
    return bound


@borrowing_step
def _nearest(distances: Array, bound: float, passed: Array, values: Array, nearest: Array) -> None:
    """Fill `nearest` with the positions of the least distances. Of equal ones, the earlier wins."""
    count, wanted = np.uint64(0), len(nearest)
    for k in range(len(distances)):  # without a branch, as it could not be predicted
        passed[count] = k
        count += np.uint64(distances[k] <= bound)
    for k in range(count):
        values[k] = distances[passed[k]]
    within = values[:count]
    for k in range(len(within)):
        rank, value = 0, within[k]
        for other in range(len(within)):
            rank += (within[other] < value) | ((within[other] == value) & (other < k))
        if rank < wanted:
            nearest[rank] = passed[k]


@kernel
def shared_recurrences(
    signals: Array,
    times: Array,
    lag: int,
    dimension: int,
    inner: int,
    outer: int,
    recurrences: int,
    counts: Array,
    cancel: Array,
) -> None:
    """Fill `counts` (time, channel, channel), which holds zeros, from `signals` (channel, sample).

    The candidates are more than `inner` and at most `outer` samples away.
    """
    side, channels = outer - inner, len(signals)
    distances, values, lowest = np.empty(2 * side), np.empty(2 * side), np.empty(recurrences)
    passed, nearest = (
        np.empty(2 * side + 1, np.uint32),
        np.empty((channels, recurrences), np.uint32),
    )
    # For each candidate, the channels in which it recurs
    members = np.zeros((2 * side, channels), counts.dtype)
    for t in range(len(times)):
        if cancel[0]:
            return
        now = times[t]
        for c in range(channels):
            _distances(signals[c], now, now - outer, lag, dimension, distances[:side])
            _distances(signals[c], now, now + inner + 1, lag, dimension, distances[side:])
            _nearest(distances, _bound(distances, lowest), passed, values, nearest[c])
            for candidate in nearest[c]:
                members[candidate, c] = 1
        for c in range(channels):
            for candidate in nearest[c]:
                for other in range(channels):
                    counts[t, c, other] += members[candidate, other]
            counts[t, c, c] = 0
        for c in range(channels):
            for candidate in nearest[c]:
                members[candidate, c] = 0
