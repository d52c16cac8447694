"""From recordings to the paper's table, and to a comparison of groups."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from edgewise import __version__
from edgewise.data.description import described
from edgewise.data.selection import as_list
from edgewise.data.tables import find_columns
from edgewise.dynamics import checks, findings, study
from edgewise.dynamics.comparison import People
from edgewise.dynamics.extraction import (
    Extractor,
    common_channels,
    feature_tables,
    mode_name,
)
from edgewise.dynamics.filters import BANDS, Band, band_of
from edgewise.dynamics.graphs import Measures, require_functions
from edgewise.dynamics.prediction import error_table
from edgewise.dynamics.recordings import Recording, is_array, quiet_mne
from edgewise.dynamics.series import series_table
from edgewise.errors import InputError, listed
from edgewise.methods import cautions, options
from edgewise.methods.resources import Folder, Resources
from edgewise.methods.wording import Wording
from edgewise.resampling.threads import one_blas_thread
from edgewise.results.result import Result


@one_blas_thread
def analyse(
    recordings: Any,
    participants: Any = None,
    *,
    outcome: Hashable | Iterable[Hashable] | None = None,
    group: Hashable | None = None,
    groups: Iterable[Hashable] | None = None,
    task: str | None = None,
    session: str | None = None,
    sfreq: float | None = None,
    channels: Iterable[str] | None = None,
    preprocess: bool = True,
    line_freq: float | None = None,
    ica: str | Mapping[str, Sequence[int]] | None = None,
    bands: Iterable[str] | Mapping[str, Band] | None = None,
    window: float = 3.0,
    step: float = 0.5,
    p_ref: float = 0.02,
    thresholds: Iterable[float] = (0, 0.2, 0.5, 0.7),
    measures: Measures | None = None,
    order: int = 1,
    ridge: bool = False,
    correction: str = "max",
    alpha: float = 0.05,
    types: Mapping[Any, str] | None = None,
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    n_resamples: int = 4999,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: Folder = None,
    progress: bool | None = None,
) -> Result:
    """Predict outcomes from the dynamics of each person's EEG network, or compare groups on them.

    Parameters
    ----------
    recordings
        Files or a folder, whose names hold the people's ids; a BIDS folder; or a mapping from id
        to a file, an MNE Raw, a `Recording` or an array (channels, samples).
    participants
        A table or file with a row for each person. A BIDS folder's own by default.
    outcome, group, groups
        Columns of numbers to predict; a column of labels to compare, and which of them.
    task, session
        Which of a BIDS folder's recordings.
    sfreq
        The sampling rate of arrays.
    channels
        The nodes; by default the EEG channels that are good in every recording.
    preprocess, line_freq, ica
        See `preprocess`. Arrays and `Recording`s are taken as they are. `ica` may map ids to
        components.
    bands
        Some of `BANDS` by name, or a mapping from name to (low, high) in Hz.
    window, step, p_ref
        See `synchronization_likelihood`.
    thresholds, measures, order
        The edge modes beside the weighted one, further measures, and the VAR's order. See
        `graph_measures` and `var_features`.
    ridge
        Ridge regression in place of least squares.
    correction
        For the comparison of groups. The table of errors is always corrected by "max".
    types, missing_codes
        Whether a value such as 99 in an outcome is a score, or a gap.
    encoding, sheet
        Of the participants' file; see `read`.
    """
    for option, flag in {"preprocess": preprocess, "ridge": ridge}.items():
        options.require_flag(option, flag)
    require_functions(measures)
    options.require_alpha(alpha)
    options.require_resamples(n_resamples)
    options.require_correction(correction, resampled=True)
    named = (
        BANDS
        if bands is None
        else bands
        if isinstance(bands, Mapping)
        else {b: b for b in as_list(bands)}
    )
    ends = {str(name): band_of(band, np.inf) for name, band in named.items()}
    cuts = list(
        dict.fromkeys(options.number_within("thresholds", t, 0, 1) for t in as_list(thresholds))
    )
    resources = Resources(n_jobs, progress, client, checkpoint)
    lags, seed = options.whole_number("order", order, 1, 20), resources.seed(rng)
    if not ends or (outcome is None and group is None):
        raise InputError(
            "Name a column to predict with `outcome=`, or one of "
            "labels with `group=`, and some band."
        )

    notes: list[str] = []
    found, own_sheet = study.find_recordings(recordings, task, session)
    if participants is None and own_sheet is None:
        raise InputError("Give the table of the people's ids and outcomes with `participants=`.")
    participants = own_sheet if participants is None else participants
    table, files = study.matched(found, participants, notes, encoding, sheet)
    names = find_columns(as_list(outcome), table.columns, "outcome")
    codes = as_list(missing_codes)
    outcomes = study.outcomes_of(table, names, codes, types, notes)
    labels = None if group is None else table[find_columns([group], table.columns, "group")[0]]
    groups, used = None if groups is None else as_list(groups), outcomes.notna().any(axis=1)
    if labels is not None:
        used |= (everyone := People.of(labels, groups, [], codes)).labels >= 0
        notes, labels = notes + everyone.notes, labels[used]
    # Those who are in no analysis must not cost the others a channel.
    outcomes, sources = (
        outcomes[used],
        {person: found[files[person]] for person in table.index[used]},
    )
    ica = (
        {str(person): as_list(own) for person, own in ica.items()}
        if isinstance(ica, Mapping)
        else ica
    )
    steps = (
        sfreq,
        bool(preprocess),
        line_freq,
        ica,
        ends,
        window,
        step,
        p_ref,
        [None, *cuts],
        lags,
        measures,
    )
    extractor = Extractor(sources, *steps)
    _require_ica_applies(extractor)

    wanted = None if channels is None else list(map(str, as_list(channels)))
    plain = all(is_array(source) or isinstance(source, Recording) for source in sources.values())
    # MNE's log level is one for all threads, so it is set around them.
    quietly = nullcontext if plain else quiet_mne
    with quietly(), Resources(n_jobs, progress).runner("Checking") as runner:
        surveys = extractor.each(partial(Extractor.survey, channels=wanted), runner)
    checks.require_distinct(surveys)
    nodes = common_channels(surveys, wanted, notes)

    settings = {
        "method": "dynamics",
        "version": __version__,
        "outcome": names,
        "group": group,
        "groups": groups,
        "task": task,
        "session": session,
        "sfreq": sfreq,
        "channels": nodes,
        "preprocess": bool(preprocess),
        "line_freq": line_freq,
        "ica": ica,
        "bands": ends,
        "window": window,
        "step": step,
        "p_ref": p_ref,
        "thresholds": cuts,
        "measures": list(measures or {}),
        "order": lags,
        "ridge": bool(ridge),
        "correction": correction,
        "alpha": float(alpha),
        "types": dict(types or {}),
        "missing_codes": codes,
        "encoding": encoding,
        "sheet": sheet,
        "n_resamples": int(n_resamples),
        "seed": seed,
    }
    people = None if labels is None else People.of(labels, groups, list(nodes), codes)
    data = [surveys, outcomes.to_numpy(float), people and people.labels]
    resources.claim(settings | {"data": data, "your functions": extractor.probed()})
    with quietly(), warnings.catch_warnings(), resources.runner("Recordings") as runner:
        warnings.filterwarnings("ignore", "FastICA did not converge")  # one note says so
        extracts = extractor.each(partial(Extractor.extract, channels=nodes), runner)
    features = feature_tables(
        extracts, [(band, mode_name(t)) for band in ends for t in (None, *cuts)]
    )
    means = np.array([extract.means for extract in extracts.values()])
    tables: dict[str, Any] = {
        "edges": pd.DataFrame(),
        "diagnostics": checks.diagnostics(files, surveys, extracts),
        "series": series_table(list(extracts.values()), people, step),
    }
    summary: list[str] = []
    if names:
        errors = error_table(features, outcomes, ridge, alpha, n_resamples, seed, resources)
        tables["predictions"] = _by_band_and_mode(errors)
        tables["description"] = _of_outcomes(outcomes, people)
        summary += findings.on_predictions(tables["predictions"])
    if people is not None:
        with resources.runner("Relabelling") as runner:
            tables |= findings.group_tables(people, features, means, settings, runner)
        summary += findings.on_groups(Wording(people, settings), tables)
    cleaned = any(map(extractor.cleans, sources))
    notes += checks.on_recordings(extractor, surveys, cleaned) + checks.on_cells(
        features, tables.get("predictions")
    )
    notes += checks.on_bridges(means, list(sources), nodes) + checks.on_ica(extracts)
    usable = {cell: table for cell, table in features.items() if not isinstance(table, str)}
    if usable:
        long = pd.concat(usable, names=["band", "mode", "participant"])
        tables["features"] = long.reset_index()
    return Result(
        summary=(*summary, findings.method(settings, tables["diagnostics"], cleaned)),
        networks=findings.mean_networks(means, list(ends), nodes, people),
        notes=(*notes, *cautions.on_unsettled(tables.values())),
        settings=settings | {"cleaned": cleaned},
        **tables,
    )


def _of_outcomes(outcomes: pd.DataFrame, people: People | None) -> pd.DataFrame:
    cells = np.zeros(len(outcomes), np.intp) if people is None else people.labels
    groups: list[Hashable] = [None] if people is None else people.groups
    return described(outcomes.to_numpy(float), cells, groups, [], outcomes.columns)


def _require_ica_applies(extractor: Extractor) -> None:
    ica = extractor.ica
    if ica is not None and not all(map(extractor.cleans, extractor.sources)):
        raise InputError(
            "`ica=` is a step of the preprocessing, which these recordings do not get."
        )
    if not (
        ica in (None, "auto") or (isinstance(ica, Mapping) and set(ica) <= set(extractor.sources))
    ):
        raise InputError(
            "`ica=` must be 'auto', or map ids such as "
            f"{listed(extractor.sources, 2)} to their components."
        )


def _by_band_and_mode(table: pd.DataFrame) -> pd.DataFrame:
    bands, modes = zip(*table.pop("features"), strict=True)
    table.insert(1, "band", list(bands))
    table.insert(2, "mode", list(modes))
    return table
