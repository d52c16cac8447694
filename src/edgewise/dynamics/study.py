"""Which recording is whose, and what is known of those people."""

import os
import re
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.axes import Axis, require_distinct_ids, row_axes
from edgewise.data.columns import read_column
from edgewise.data.layers import table_of
from edgewise.data.nodes import declared_types
from edgewise.data.selection import as_list
from edgewise.data.suspects import require_no_stray_codes
from edgewise.data.text import id_key
from edgewise.dynamics.prediction import z_scores
from edgewise.dynamics.recordings import SUFFIXES, quiet_mne
from edgewise.errors import InputError, counted, extra, listed


def find_recordings(
    given: Any, task: str | None, session: str | None
) -> tuple[dict[str, Any], Path | None]:
    """By the name that tells whose each is; and a BIDS folder's participants file."""
    if isinstance(given, Mapping):
        return {str(name): source for name, source in given.items()}, None
    if not all(isinstance(path, str | os.PathLike) for path in as_list(given)):
        raise InputError("Recordings that are not files must be a mapping from each person's id.")
    paths = [Path(path).expanduser() for path in as_list(given)]
    if len(paths) == 1 and (paths[0] / "dataset_description.json").exists():
        with quiet_mne():
            found = extra("mne_bids", "eeg").find_matching_paths(
                paths[0],
                tasks=task,
                sessions=session,
                suffixes="eeg",
                extensions=list(SUFFIXES[:-1]),
                ignore_nosub=True,
            )
        return {bids.basename: bids for bids in sorted(found, key=str)}, paths[
            0
        ] / "participants.tsv"
    if task or session:
        raise InputError("`task=` and `session=` choose among the recordings of a BIDS folder.")
    files = [
        file
        for path in paths
        for file in (sorted(filter(_is_recording, path.iterdir())) if path.is_dir() else [path])
    ]
    names_differ = len({file.name for file in files}) == len(files)
    return {file.name if names_differ else file.as_posix(): file for file in files}, None


def _is_recording(file: Path) -> bool:
    return file.name.lower().endswith(SUFFIXES) and not file.name.startswith(".")


def _readings(name: str) -> list[str]:
    """What in a name may be the id, the longest first: S01_rest.edf gives S01_rest and S01."""
    marks = list(re.finditer(r"[^\W_]+", name))
    spans = [name[a.start() : b.end()] for k, a in enumerate(marks) for b in marks[k:]]
    # The first number comes last, as later ones count sessions or runs.
    words = [span for span in sorted(spans, key=len, reverse=True) if not span.isdecimal()]
    return [id_key(span) for span in (name, *words, *re.findall(r"\d+", name)[:1])]


def matched(
    recordings: dict[str, Any], participants: Any, notes: list[str]
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The recordings by id, and those people's rows."""
    if not recordings:
        raise InputError(
            f"There are no recordings. The formats are {', '.join(SUFFIXES)}; unpack any archives."
        )
    table, readings = table_of(participants, None), {name: _readings(name) for name in recordings}
    # Ages and scores may match the numbers in names by chance.
    axes = row_axes(table, table.shape[1])
    axes = [axis for k, axis in enumerate(axes) if not k or axis.is_text or axis.is_named_as_id]
    seen = {key for keys in readings.values() for key in keys}
    most = max(axis.matches(seen) for axis in axes)
    ids: Axis = next(axis for axis in axes if axis.matches(seen) == most)
    require_distinct_ids(ids, "the participants")
    rows: dict[int, str] = {}
    for name, keys in readings.items():
        if (key := next((key for key in keys if key and key in ids.keys), None)) is None:
            continue
        if (other := rows.setdefault(row := list(ids.keys).index(key), name)) != name:
            raise InputError(
                f"{other} and {name} both belong to {str(ids.labels[row])!r}. "
                "Give one recording for "
                "each person; in a BIDS folder, choose with `task=` or `session=`."
            )
    if not rows:
        raise InputError(
            f"No recording's name ({listed(recordings, 3)}) holds a "
            f"participant's id ({listed(ids.labels[:3])})."
        )
    if strangers := [name for name in recordings if name not in rows.values()]:
        notes.append(
            f"Left out {counted(len(strangers), 'recording')} of "
            f"no participant: {listed(strangers)}."
        )
    if absent := [name for row, name in enumerate(ids.labels) if row not in rows]:
        notes.append(
            f"Left out {counted(len(absent), 'participant')} without a recording: {listed(absent)}."
        )
    order = sorted(rows)
    people = [str(ids.labels[row]) for row in order]
    return {
        person: recordings[rows[row]] for person, row in zip(people, order, strict=True)
    }, table.iloc[order].set_axis(people)


def outcomes_of(
    table: pd.DataFrame, names: list[Hashable], codes: list[object], types: Any, notes: list[str]
) -> pd.DataFrame:
    columns, declared = {}, declared_types(types or {}, table)
    for name in names:
        reading = read_column(table[name], np.zeros(len(table), np.intp), codes, False)
        if reading.values is None or reading.categories or reading.fault:
            raise InputError(
                reading.fault
                or f"The outcome {str(name)!r} holds no numbers. For labels, use `group=`."
            )
        require_no_stray_codes([name], reading.values[:, None], vouched=declared)
        gaps = np.isnan(reading.values)
        z_scores(reading.values[~gaps], name)
        notes += [f"{str(name)!r} is missing for {listed(table.index[gaps])}."] * bool(gaps.any())
        notes += [f"Read {str(name)!r} as binary: {reading.coding}."] * bool(reading.coding)
        columns[name] = reading.values
    return pd.DataFrame(columns, table.index)
