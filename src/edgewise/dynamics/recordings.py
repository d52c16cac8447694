"""From a file, an MNE Raw or an array to signals in which every gap is NaN."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise.data.magnitudes import LARGEST, real_array
from edgewise.errors import InputError, as_path, extra, listed
from edgewise.estimators.base import Floats
from edgewise.methods.options import number_within

MOST_CHANNELS = 512
SUFFIXES = (".edf", ".bdf", ".vhdr", ".set", ".fif", ".fif.gz")
_FLAT_SECONDS, _FLAT_SAMPLES = 0.25, 25
_CUTS = ("edge", "boundary", "new segment")
# Many formats call every channel EEG. The last pattern is one earlobe or mastoid against the other.
_KINDS_BY_NAME = {
    "ecg": r".*E[CK]G.*",
    "eog": r".*EOG.*",
    "misc": r".*(EMG|RESP|GSR|TRIG|STATUS|PHOTIC).*|EXG\d|(EEG )?[AM][12]-[AM][12]",
}


@dataclass(frozen=True, eq=False)
class Recording:
    """EEG channels, with NaN throughout every gap."""

    signals: Floats  # (channel, sample)
    sfreq: float
    channels: list[str]
    #: ECG and EOG signals, by their kind and name, for finding artefacts.
    auxiliary: dict[tuple[str, str], Floats] = field(default_factory=dict)
    #: Each channel that is not among `channels`, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    line_freq: float | None = None
    #: Components were removed from an ICA that had not converged.
    rough_ica: bool = False

    def segments(self) -> list[slice]:
        """The stretches between gaps."""
        return [slice(start, stop) for start, stop in runs(~np.isnan(self.signals[0]))]

    def picked(self, channels: Sequence[str]) -> "Recording":
        """With these channels only, in this order, ignoring case."""
        position = {name.casefold(): k for k, name in enumerate(self.channels)}
        if lacking := [name for name in channels if name.casefold() not in position]:
            raise InputError(
                f"There is no usable channel {listed(lacking)} among {listed(self.channels)}."
            )
        rows = [position[name.casefold()] for name in channels]
        return replace(self, signals=self.signals[rows], channels=list(channels))


def runs(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The (start, stop) of each run of True."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


@contextmanager
def quiet_mne() -> Iterator[Any]:
    mne = extra("mne", "eeg")
    with mne.use_log_level("ERROR"):
        yield mne


def is_array(source: Any) -> bool:
    return isinstance(source, np.ndarray | list | tuple)


def read_recording(
    source: Any, sfreq: float | None = None, *, channels: Sequence[str] | None = None
) -> Recording:
    """The good EEG channels of a file, a BIDS path or an MNE Raw; or an array (channel, sample).

    Bad segments, cuts, NaN and flat stretches become gaps. With `channels`, the others are ignored.
    The source is not changed.
    """
    if isinstance(source, Recording):
        return source
    if is_array(source):
        return _from_array(source, sfreq)
    with quiet_mne() as mne:
        try:
            return _from_raw(
                source if isinstance(source, mne.io.BaseRaw) else _opened(source, mne), channels
            )
        except (InputError, MemoryError):
            raise
        except Exception as error:  # each of MNE's readers fails in ways of its own
            raise InputError(
                f"Cannot read {source}: {str(error) or type(error).__name__}"
            ) from None


def _opened(source: Any, mne: Any) -> Any:
    if type(source).__name__ == "BIDSPath":
        return extra("mne_bids", "eeg").read_raw_bids(source)
    if not isinstance(source, str | os.PathLike) or not str(source).lower().endswith(SUFFIXES):
        raise InputError(
            f"{source!s:.200} is no recording. The formats are {', '.join(SUFFIXES)}; unpack an "
            "archive first."
        )
    prefixed = {"infer_types": True} if str(source).lower().endswith((".edf", ".bdf")) else {}
    return mne.io.read_raw(as_path(source), verbose="ERROR", **prefixed)


def _from_array(source: Any, sfreq: float | None) -> Recording:
    try:
        signals = real_array(source)
    except (TypeError, ValueError):
        signals = np.zeros(0)
    if signals.ndim != 2 or not 2 <= len(signals) <= min(MOST_CHANNELS, signals.shape[1]):
        raise InputError(
            f"Signals must be real numbers shaped (channels, samples), with 2 to {MOST_CHANNELS} "
            f"channels; got the shape {signals.shape}."
        )
    rate, names = number_within("sfreq", sfreq, 1e-3, 1e6), list(map(str, range(len(signals))))
    if (dead := _mark_gaps(signals, rate)).any():
        raise InputError(
            f"Channel {listed(compress(names, dead))} is flat or missing, and two such would seem "
            "perfectly synchronized. Leave it out."
        )
    return Recording(signals, rate, names)


def _from_raw(raw: Any, wanted: Sequence[str] | None) -> Recording:
    kinds, rate = {}, float(raw.info["sfreq"])
    for name, kind in zip(raw.ch_names, raw.get_channel_types(), strict=True):
        guesses = (
            k for k, pattern in _KINDS_BY_NAME.items() if re.fullmatch(pattern, name, re.IGNORECASE)
        )
        kinds[name] = (
            "marked bad"
            if name in raw.info["bads"]
            else next(guesses, kind)
            if kind in ("eeg", "misc")
            else kind
        )
    names = [name for name, kind in kinds.items() if kind == "eeg"]
    if wanted is not None:
        names = [name for name in names if name.casefold() in map(str.casefold, wanted)]
    others = [(kind, name) for name, kind in kinds.items() if kind in ("ecg", "eog")]
    if not 2 <= len(names) <= MOST_CHANNELS:
        raise InputError(
            f"A network needs 2 to {MOST_CHANNELS} good EEG channels; "
            f"got {len(names)} of {listed(kinds)}."
        )
    values = raw.get_data(
        [raw.ch_names.index(name) for name in (*names, *(name for _, name in others))]
    )
    signals, marks = values[: len(names)], raw.annotations
    for onset, duration, description in zip(
        marks.onset, marks.duration, marks.description, strict=True
    ):
        start = round((onset - raw.first_time) * rate)
        label = description.lower().removeprefix("comment/")  # as in BrainVision files
        if label.startswith("bad") or (label.startswith(_CUTS) and start > 0):
            # An EEGLAB boundary's duration is that of what was cut out.
            length = duration * label.startswith("bad")
            signals[:, max(start, 0) : max(start + max(round(length * rate), 1), 0)] = np.nan
    dead = _mark_gaps(signals, rate)
    if np.sum(~dead) < 2:
        raise InputError("The recording is flat, or marked as bad, almost throughout.")
    reasons = {
        name: kind if kind == "marked bad" else "not EEG"
        for name, kind in kinds.items()
        if kind != "eeg"
    }
    return Recording(
        signals[~dead],
        rate,
        list(compress(names, ~dead)),
        dict(zip(others, values[len(names) :], strict=True)),
        reasons | dict.fromkeys(compress(names, dead), "flat"),
        raw.info["line_freq"],
    )


def _mark_gaps(signals: Floats, sfreq: float) -> NDArray[np.bool_]:
    """Make NaN what any live channel lacks or is flat in, and return the dead channels."""
    lacking, least = ~(np.abs(signals) <= LARGEST), max(_FLAT_SAMPLES, _FLAT_SECONDS * sfreq)
    for channel, steady in zip(lacking, signals[:, 1:] == signals[:, :-1], strict=True):
        stretches = runs(steady)
        for start, stop in stretches[stretches[:, 1] - stretches[:, 0] >= least]:
            channel[start : stop + 1] = True
    somewhere = ~lacking.all(axis=0)
    dead = lacking[:, somewhere].sum(axis=1) >= somewhere.sum() / 2
    signals[:, lacking[~dead].any(axis=0)] = np.nan
    return np.asarray(dead)
