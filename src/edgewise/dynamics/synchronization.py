"""Synchronization likelihood (Stam and van Dijk, 2002), as a series of graphs."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from edgewise.dynamics.filters import Band, band_filter, band_of
from edgewise.dynamics.graphs import Graphs, exact
from edgewise.dynamics.recordings import Recording, read_recording
from edgewise.errors import InputError, joined
from edgewise.estimators.base import Cancel
from edgewise.kernels.recurrences import shared_recurrences
from edgewise.methods.options import number_within, whole_number
from edgewise.methods.resources import Resources
from edgewise.resampling.runner import Block, Runner

_MOST_COUNTS, _FEW_RECURRENCES = 4_000_000_000, 10


def _rounded(value: Fraction) -> int:
    return math.floor(value + Fraction(1, 2))


class Embedding(NamedTuple):
    """All in samples."""

    lag: int
    dimension: int
    inner: int  # candidates are further away than this
    outer: int
    recurrences: int
    step: int

    @classmethod
    def of(
        cls,
        sfreq: float,
        band: Band | None,
        window: float,
        step: float,
        p_ref: float,
        lag: int | None = None,
        dimension: int | None = None,
        exclude: int | None = None,
    ) -> "Embedding":
        rate = exact(sfreq)
        if band is not None:
            low, high = map(exact, band)
            lag = max(_rounded(rate / (3 * high)), 1) if lag is None else lag
            dimension = _rounded(3 * high / low) + 1 if dimension is None else dimension
        if lag is None or dimension is None:
            raise InputError("Give a `band=`, or `lag=` and `dimension=` for signals as they are.")
        lag, dimension = whole_number("lag", lag, 1), whole_number("dimension", dimension, 1)
        inner = lag * (dimension - 1) if exclude is None else whole_number("exclude", exclude, 0)
        outer = _rounded(exact(number_within("window", window, 0, 1e6)) * rate / 2)
        if outer <= inner:
            raise InputError(
                f"A `window=` of {window:g} s leaves no candidates, as states within "
                f"{inner / sfreq:.2f} s to either side are excluded. Make it longer."
            )
        share = exact(number_within("p_ref", p_ref, 1e-6, 0.5))
        stride = max(_rounded(exact(number_within("step", step, 1e-9, 1e6)) * rate), 1)
        return cls(lag, dimension, inner, outer, math.ceil(share * 2 * (outer - inner)), stride)

    def times(self, segment: slice) -> range:
        last = segment.stop - (self.dimension - 1) * self.lag - self.outer
        return range(segment.start + self.outer, last, self.step)

    def notes(self, name: str) -> list[str]:
        few = (
            f"In {name}, each state has only {self.recurrences} "
            "recurrences, so its weights move in "
            f"steps of 1/{self.recurrences}. A longer `window=` gives more."
        )
        return [few] * (self.recurrences < _FEW_RECURRENCES)


def synchronization_likelihood(
    signals: Any,
    sfreq: float | None = None,
    *,
    band: str | Band | None = None,
    window: float = 3.0,
    step: float = 0.5,
    p_ref: float = 0.02,
    lag: int | None = None,
    dimension: int | None = None,
    exclude: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Graphs:
    """A graph every `step` seconds, of the share of recurrences that two channels share.

    Parameters
    ----------
    signals, sfreq
        An array (channels, samples) and its sampling rate; or an MNE Raw, a file or a `Recording`.
        No window crosses a gap, a bad segment or a flat stretch.
    band
        A name or (low, high) in Hz. The signals are filtered to it, and it sets the next three.
    lag, dimension, exclude
        A state is `dimension` values, `lag` samples apart. Those within `exclude` samples of it,
        by default its own length, are no candidates.
    window
        The full length in seconds in which candidates lie.
    p_ref
        The share of the candidates, the nearest, that count as recurrences.
    """
    recording = read_recording(signals, sfreq)
    ends = None if band is None else band_of(band, recording.sfreq)
    embedding = Embedding.of(recording.sfreq, ends, window, step, p_ref, lag, dimension, exclude)
    if ends is not None:
        recording = band_filter(recording, band=ends)
    with Resources(n_jobs, progress).runner("Synchronization") as runner:
        return graphs_of(recording, embedding, runner)


def graphs_of(recording: Recording, embedding: Embedding, runner: Runner) -> Graphs:
    """The blocks fill one array, so the `runner` has no cluster and no checkpoint."""
    spans, channels = list(map(embedding.times, recording.segments())), len(recording.channels)
    times = np.concatenate([np.zeros(0, np.intp), *(np.array(span, np.intp) for span in spans)])
    if not len(times):
        needed = (
            2 * embedding.outer + 1 + (embedding.dimension - 1) * embedding.lag
        ) / recording.sfreq
        raise InputError(
            f"No stretch without gaps is as long as the {needed:.2f} s that one window needs."
        )
    if len(times) * channels**2 > _MOST_COUNTS:
        raise InputError(
            f"{len(times):,} graphs of {channels} channels would not fit in memory. Raise `step=`."
        )
    counts = np.zeros((len(times), channels, channels), np.min_scalar_type(embedding.recurrences))
    # A power of two changes no distance's rank, and keeps squares from overflowing.
    exponents = np.frexp(np.nanmax(np.abs(recording.signals), axis=1, keepdims=True))[1]
    signals = np.ascontiguousarray(np.ldexp(recording.signals, -exponents))

    def work(block: Block, cancel: Cancel) -> None:
        part = slice(block.start, block.start + block.size)
        lag, dimension, inner, outer, recurrences, _ = embedding
        shared_recurrences(
            signals, times[part], lag, dimension, inner, outer, recurrences, counts[part], cancel
        )

    runner.run_blocks(work, lambda _: None, draws=len(times), block_size=256, seed=0)
    segments = np.repeat(np.arange(len(spans)), list(map(len, spans)))
    left_out = [f"{name!r} ({reason})" for name, reason in recording.left_out.items()]
    notes = (*[f"Left out {joined(left_out)}."] * bool(left_out), *embedding.notes("this band"))
    return Graphs(
        counts, times / recording.sfreq, recording.channels, segments, embedding.recurrences, notes
    )
