"""From each person's recording to a few numbers, with only a few recordings in memory at a time."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from edgewise.dynamics.cleaning import RATE, preprocess
from edgewise.dynamics.filters import Band, band_filter, band_of
from edgewise.dynamics.graphs import Measures, NotEstimableError, measures_of, var_features
from edgewise.dynamics.recordings import Recording, is_array, read_recording
from edgewise.dynamics.synchronization import Embedding, graphs_of
from edgewise.errors import InputError, joined, listed
from edgewise.estimators.base import Cancel, Floats
from edgewise.measures.chosen import UserFunction
from edgewise.resampling.runner import Runner

Cell = tuple[str, str]  # a band and an edge mode
Outcome = TypeVar("Outcome")

_MOST_AT_ONCE = 4


def mode_name(threshold: float | None) -> str:
    return "weighted" if threshold is None else f"SL >= {threshold:g}" if threshold else "SL > 0"


class Survey(NamedTuple):
    """What a first reading shows of a recording."""

    channels: list[str]
    left_out: dict[str, str]
    seconds: float
    usable: float
    sfreq: float
    fingerprint: int


class Extract(NamedTuple):
    features: dict[Cell, "pd.Series[float] | str"]  # or why there are none
    means: Floats  # (band, channel, channel)
    graphs: int  # in the band that has fewest
    components: int
    series: dict[str, pd.DataFrame]  # each band's measures of the weighted graphs, by time
    rough_ica: bool = False


@dataclass(frozen=True)
class Extractor:
    sources: Mapping[str, Any]
    sfreq: float | None
    cleaning: bool
    line_freq: float | None
    ica: Any
    bands: Mapping[str, Band]
    window: float
    step: float
    p_ref: float
    thresholds: list[float | None]
    order: int
    measures: Measures | None

    def cleans(self, person: str) -> bool:
        source = self.sources[person]
        return self.cleaning and not (is_array(source) or isinstance(source, Recording))

    def embedding(self, band: Band, sfreq: float) -> Embedding:
        return Embedding.of(sfreq, band, self.window, self.step, self.p_ref)

    def probed(self) -> Floats:
        """The user's measures of one fixed graph, which tell a checkpoint if they have changed."""
        places = np.linspace(0.1, 0.9, 12)
        graph = np.outer(places, places) * (1 - np.eye(12))
        own = [UserFunction(*named) for named in (self.measures or {}).items()]
        return np.array([function.over([[graph]], (), np.zeros(1, np.uint8)) for function in own])

    def each(
        self, task: Callable[["Extractor", str, Cancel], Outcome], runner: Runner
    ) -> dict[str, Outcome]:
        """A person's recording goes only to the worker that needs it."""

        def work(own: Extractor, cancel: Cancel) -> Outcome:
            (person,) = own.sources
            try:
                return task(own, person, cancel)
            except InputError as error:
                raise InputError(f"In the recording of {person!r}: {error}") from None

        found: list[Outcome] = []
        alone = [replace(self, sources={person: own}) for person, own in self.sources.items()]
        replace(runner, threads=min(runner.threads, _MOST_AT_ONCE)).run(work, found.append, alone)
        return dict(zip(self.sources, found, strict=True))

    def survey(self, person: str, cancel: Cancel, channels: list[str] | None) -> Survey:
        """Raises whatever would otherwise stop the long work halfway."""
        recording = read_recording(self.sources[person], self.sfreq, channels=channels)
        rate, segments = recording.sfreq, recording.segments()
        for band in self.bands.values():
            band_of(band, min(rate, RATE) if self.cleans(person) else rate)
            embedding = self.embedding(band, rate)
            if not any(len(embedding.times(segment)) > 1 for segment in segments):
                raise InputError(
                    f"No stretch without gaps is long enough for windows of {self.window:g} s."
                )
        if self.ica == "auto" and not recording.auxiliary:
            raise InputError("`ica='auto'` needs an ECG or EOG channel.")
        usable = sum(segment.stop - segment.start for segment in segments) / rate
        return Survey(
            recording.channels,
            recording.left_out,
            recording.signals.shape[1] / rate,
            usable,
            rate,
            zlib.crc32(np.ascontiguousarray(recording.signals).data),
        )

    def extract(self, person: str, cancel: Cancel, channels: list[str]) -> Extract:
        recording = read_recording(self.sources[person], self.sfreq, channels=channels).picked(
            channels
        )
        marked = len(recording.left_out)
        if self.cleans(person):
            ica = self.ica.get(person) if isinstance(self.ica, Mapping) else self.ica
            recording = preprocess(recording, line_freq=self.line_freq, ica=ica)
        features: dict[Cell, pd.Series[float] | str] = {}
        means, counts, weighted, runner = [], [], {}, Runner.within(cancel)
        for name, band in self.bands.items():
            embedding = self.embedding(band, recording.sfreq)
            graphs = graphs_of(band_filter(recording, band=band), embedding, runner)
            means.append(graphs.values.mean(axis=0) / embedding.recurrences)
            counts.append(len(graphs.values))
            for threshold in () if cancel[0] else self.thresholds:
                try:
                    series = measures_of(graphs, threshold, self.measures, runner)
                    if threshold is None:
                        weighted[name] = series.droplevel("segment")
                    features[name, mode_name(threshold)] = var_features(series, self.order)
                except NotEstimableError as reason:
                    features[name, mode_name(threshold)] = str(reason)
        removed = len(recording.left_out) - marked
        return Extract(
            features, np.array(means), min(counts), removed, weighted, recording.rough_ica
        )


def common_channels(
    surveys: dict[str, Survey], wanted: list[str] | None, notes: list[str]
) -> list[str]:
    """Those of the `wanted` that every recording has, in the first one's order; with notes."""
    spelled: dict[str, str] = {}
    for survey in surveys.values():
        spelled = spelled | {name.casefold(): name for name in survey.channels} | spelled
    lacking, other = defaultdict(list), dict[str, None]()
    for person, survey in surveys.items():
        reasons = {name.casefold(): reason for name, reason in survey.left_out.items()}
        for key in spelled.keys() - set(map(str.casefold, survey.channels)):
            lacking[key].append(f"{reasons.get(key, 'absent')} in {person!r}")
        other |= {name: None for name in survey.left_out if name.casefold() not in spelled}
    keys = list(spelled) if wanted is None else list(dict.fromkeys(map(str.casefold, wanted)))
    lost = [
        f"{spelled.get(key, key)!r} ({joined(lacking.get(key, ['in no recording']), 2)})"
        for key in keys
        if key in lacking or key not in spelled
    ]
    common = [spelled[key] for key in keys if key in spelled and key not in lacking]
    if (wanted is not None and lost) or len(common) < 3:
        raise InputError(
            f"Networks need three or more channels that are good in every recording; there are "
            f"{len(common)}. {f'Not in all: {joined(lost)}.' * bool(lost)}".strip()
        )
    notes.append(
        f"Used {len(common)} channels that every recording has."
        + f" Not EEG, or bad throughout: {listed(other)}." * bool(other)
        + f" Left out for everyone: {joined(lost)}." * bool(lost)
    )
    return common


def feature_tables(
    extracts: dict[str, Extract], cells: Iterable[Cell]
) -> dict[Cell, pd.DataFrame | str]:
    """Each cell's features by person. All compare the same people, so one failure marks a cell."""
    tables: dict[Cell, pd.DataFrame | str] = {}
    for cell in cells:
        own = {person: extract.features[cell] for person, extract in extracts.items()}
        failed = {person: reason for person, reason in own.items() if isinstance(reason, str)}
        tables[cell] = (
            f"{next(iter(failed.values()))} (no VAR for {listed(failed, 2)})"
            if failed
            else pd.DataFrame(own).T
        )
    return tables
