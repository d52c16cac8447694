"""Frequency bands. The filters are MNE's default ones, built here so that arrays need no MNE."""

from dataclasses import replace
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from scipy import signal

from edgewise.dynamics.recordings import Recording, read_recording
from edgewise.errors import InputError
from edgewise.estimators.base import Floats

Band = tuple[float, float]

BANDS: dict[str, Band] = {
    "delta": (1, 4),
    "theta": (4, 7),
    "alpha": (8, 12),
    "beta": (13, 30),
    "gamma": (30, 50),
}
_HAMMING_LENGTH = 3.3  # times the reciprocal of the transition's width
_ALWAYS_AFFORDABLE = 100_000  # taps


def band_of(band: Any, sfreq: float) -> Band:
    """From a name or a pair of frequencies."""
    ends: Any = BANDS.get(band) if isinstance(band, str) else band
    numbers = np.shape(ends) == (2,) and all(isinstance(end, Real) for end in ends)
    if not numbers or not 0.1 <= ends[0] < ends[1] < sfreq / 2:
        raise InputError(
            f"A band is one of {', '.join(BANDS)}, or (low, high) in Hz, from 0.1 up to under half "
            f"the sampling rate{f' of {sfreq:g} Hz' * (sfreq < np.inf)}; got {band!r}."
        )
    return float(ends[0]), float(ends[1])


def _transitions(low: float, high: float, sfreq: float) -> Band:
    return min(max(low / 4, 2), low), min(max(high / 4, 2), sfreq / 2 - high)


@cache
def _taps(low: float, high: float, sfreq: float) -> Floats:
    """One low-pass less another, each as long as its own transition needs."""
    widths = _transitions(low, high, sfreq)
    lower, upper = (
        signal.firwin(round(_HAMMING_LENGTH * sfreq / width) | 1, cutoff, fs=sfreq)
        for width, cutoff in zip(widths, (low - widths[0] / 2, high + widths[1] / 2), strict=True)
    )
    length = max(len(lower), len(upper))
    return np.pad(upper, (length - len(upper)) // 2) - np.pad(lower, (length - len(lower)) // 2)


def band_filter(source: Any, sfreq: float | None = None, *, band: str | Band) -> Recording:
    """A copy in one band, by a zero-phase FIR filter that never reaches across a gap."""
    recording = read_recording(source, sfreq)
    rate, (low, high) = recording.sfreq, band_of(band, recording.sfreq)
    seconds = _HAMMING_LENGTH / min(_transitions(low, high, rate))
    if seconds * rate > max(recording.signals.shape[1], _ALWAYS_AFFORDABLE):
        raise InputError(
            f"A filter for {low:g} to {high:g} Hz is {seconds:,.0f} s long, and the recording only "
            f"{recording.signals.shape[1] / rate:g} s at {rate:g} Hz. Check `sfreq=`, or move the "
            "band away from 0 and from half that rate."
        )
    taps = _taps(low, high, rate)
    filtered, reach = np.full_like(recording.signals, np.nan), len(taps) // 2
    for segment in recording.segments():
        padded = np.pad(
            recording.signals[:, segment], ((0, 0), (reach, reach)), "reflect", reflect_type="odd"
        )
        filtered[:, segment] = signal.oaconvolve(padded, taps[None], "valid", axes=1)
    return replace(recording, signals=filtered)
