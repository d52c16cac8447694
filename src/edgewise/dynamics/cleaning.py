"""The paper's preprocessing, by MNE, one stretch between gaps at a time."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edgewise.data.magnitudes import require_workable
from edgewise.data.selection import as_list
from edgewise.dynamics.recordings import Recording, quiet_mne, read_recording
from edgewise.errors import InputError
from edgewise.methods.options import number_within

RATE, _HIGH_PASS, _LOW_PASS, _SHORTEST = 250.0, 1.0, 95.0, 1.0
_ARTEFACT = 0.5  # a component's correlation with an ECG or EOG channel


def preprocess(
    source: Any,
    sfreq: float | None = None,
    *,
    line_freq: float | None = None,
    ica: str | Sequence[int] | None = None,
) -> Recording:
    """Pass 1 to 95 Hz without the mains, take the average as the reference, and resample to 250 Hz.

    `line_freq` is the recording's own by default, or else 50. `ica` removes components of
    `fit_ica`: these numbers or, with "auto", those that follow the ECG and EOG channels.
    """
    recording = read_recording(source, sfreq)
    rate, count = recording.sfreq, len(recording.channels)
    if rate <= 2 * _HIGH_PASS:
        raise InputError(
            f"At {rate:g} Hz there is nothing above {_HIGH_PASS:g} Hz. Check `sfreq=`."
        )
    mains = number_within("line_freq", line_freq or recording.line_freq or 50, 10, 100)
    # ECG and EOG only serve to find components.
    auxiliary = recording.auxiliary if ica is not None else {}
    values = np.vstack([recording.signals, *auxiliary.values()])
    cleaned = np.full((len(values), math.ceil(values.shape[1] * RATE / rate)), np.nan)
    with quiet_mne() as mne:
        for segment in recording.segments():
            if segment.stop - segment.start < _SHORTEST * rate:
                continue
            low_pass = _LOW_PASS if rate / 2 > 1.25 * _LOW_PASS else None
            part = mne.filter.filter_data(
                np.nan_to_num(values[:, segment]), rate, _HIGH_PASS, low_pass, copy=False
            )
            if rate != RATE:
                part = mne.filter.resample(part, RATE, rate, npad="auto")
            part = mne.filter.notch_filter(part, RATE, mains, copy=False)
            part[:count] -= part[:count].mean(axis=0)
            start = math.ceil(segment.start * RATE / rate)
            # A gap of one sample must survive the lower rate.
            stop = min(start + part.shape[1], math.floor(segment.stop * RATE / rate))
            cleaned[:, start:stop] = part[:, : stop - start]
    kept = dict(zip(auxiliary, cleaned[count:], strict=True))
    recording = replace(
        recording, signals=cleaned[:count], sfreq=RATE, auxiliary=kept, line_freq=mains
    )
    return recording if ica is None else _without_components(recording, ica)


def fit_ica(recording: Recording) -> tuple[Any, Any]:
    """MNE's ICA of a preprocessed recording, always the same; and the Raw to inspect it with."""
    recording = recording if isinstance(recording, Recording) else preprocess(recording)
    with quiet_mne() as mne:
        names = [*recording.channels, *(name for _, name in recording.auxiliary)]
        kinds = ["eeg"] * len(recording.channels) + [kind for kind, _ in recording.auxiliary]
        values = np.vstack([recording.signals, *recording.auxiliary.values()])
        require_workable(values.T, "signals for ICA")
        raw = mne.io.RawArray(
            values[:, ~np.isnan(values[0])], mne.create_info(names, recording.sfreq, kinds)
        )
        try:
            # The average reference takes one dimension. A share of the variance leaves that out.
            return mne.preprocessing.ICA(0.999999, random_state=0).fit(raw), raw
        except (RuntimeError, ValueError) as error:
            raise InputError(
                "ICA needs three or more channels that differ, none of them vastly larger than "
                "the rest. Leave out `ica=`, or the channel at fault."
            ) from error


def _without_components(recording: Recording, chosen: str | Sequence[int]) -> Recording:
    if isinstance(chosen, str) and (chosen != "auto" or not recording.auxiliary):
        raise InputError(
            "`ica='auto'` needs an ECG or EOG channel. Else give the components' numbers."
        )
    ica, raw = fit_ica(recording)
    with quiet_mne():
        numbers = [] if isinstance(chosen, str) else as_list(chosen)
        for kind, name in recording.auxiliary if isinstance(chosen, str) else ():
            own = {"method": "correlation"} if kind == "ecg" else {}
            find = getattr(ica, f"find_bads_{kind}")
            # MNE's default, an outlier among the components' scores, needs many channels.
            numbers += find(raw, ch_name=name, measure="correlation", threshold=_ARTEFACT, **own)[0]
        if not set(numbers) <= set(range(ica.n_components_)):
            raise InputError(
                f"The components are numbered 0 to {ica.n_components_ - 1}; got {numbers}."
            )
        signals = recording.signals.copy()
        signals[:, ~np.isnan(signals[0])] = ica.apply(raw, exclude=numbers).get_data("eeg")
    removed = {f"component {number}": "removed by ICA" for number in sorted(set(numbers))}
    rough = bool(removed) and ica.n_iter_ >= ica.max_iter
    left_out = recording.left_out | removed
    return replace(recording, signals=signals, left_out=left_out, rough_ica=rough)
