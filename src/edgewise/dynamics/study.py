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
from edgewise.data.text import fold, id_key
from edgewise.dynamics.prediction import z_scores
from edgewise.dynamics.recordings import SUFFIXES, quiet_mne
from edgewise.errors import InputError, as_path, counted, extra, listed, require_choice

_AFTER_SUBJECT = re.compile(r"(?<![a-z])(?:sub(?:j|ject)?|participant|id|pp|vp)[-_ ]?(\d+)", re.I)


def find_recordings(
    given: Any, task: str | None, session: str | None
) -> tuple[dict[str, Any], Path | None]:
    """By the name that tells whose each is; and a BIDS folder's participants file."""
    if isinstance(given, Mapping):
        # A cluster's workers may stand in another folder.
        return {
            str(name): as_path(own).absolute() if isinstance(own, str | os.PathLike) else own
            for name, own in given.items()
        }, None
    if not all(isinstance(path, str | os.PathLike) for path in as_list(given)):
        raise InputError("Recordings that are not files must be a mapping from each person's id.")
    paths = [as_path(path).absolute() for path in as_list(given)]
    if absent := [path for path in paths if not os.path.exists(path)]:
        raise InputError(f"There is no file or folder {listed(absent)}.")
    if len(paths) == 1 and (paths[0] / "dataset_description.json").exists():
        return _in_bids(paths[0], task, session), paths[0] / "participants.tsv"
    if task or session:
        raise InputError("`task=` and `session=` choose among the recordings of a BIDS folder.")
    files = [
        file.absolute()
        for path in paths
        for file in (sorted(filter(_is_recording, path.rglob("*"))) if path.is_dir() else [path])
    ]
    if not files:
        raise InputError(
            f"There are no recordings. The formats are {', '.join(SUFFIXES)}; unpack any archives."
        )
    shared = os.path.commonpath([file.parent for file in files])
    return {file.relative_to(shared).as_posix(): file for file in files}, None


def _in_bids(root: Path, task: str | None, session: str | None) -> dict[str, Any]:
    with quiet_mne():
        found = extra("mne_bids", "eeg").find_matching_paths(
            root, suffixes="eeg", extensions=list(SUFFIXES[:-1]), ignore_nosub=True
        )
    for option, wanted in {"task": task, "session": session}.items():
        if wanted is not None:
            require_choice(option, str(wanted), sorted({str(getattr(b, option)) for b in found}))
            found = [bids for bids in found if getattr(bids, option) == str(wanted)]
    return {bids.basename: bids for bids in sorted(found, key=str)}


def _is_recording(file: Path) -> bool:
    return file.name.lower().endswith(SUFFIXES) and not file.name.startswith(".")


def _numbers(names: list[str]) -> list[list[str]]:
    """For each name, the numbers that may be its id: after a word such as "sub", or that vary."""
    marked = [_AFTER_SUBJECT.findall(name) for name in names]
    if all(marked):
        return marked
    numbers = [re.findall(r"\d+", name) for name in names]
    places = [
        [own[k] if k < len(own) else "" for own in numbers] for k in range(max(map(len, numbers)))
    ]
    most = max((len(set(place)) for place in places), default=0)
    return [[place[k] for place in places if len(set(place)) == most] for k in range(len(names))]


def _candidates(names: list[str], ids: Axis) -> list[list[int]]:
    """For each name, the rows whose id it holds."""
    if not ids.is_text:
        wanted = [{id_key(number) for number in own if number} for own in _numbers(names)]
        return [[row for row, key in enumerate(ids.keys) if key in own] for own in wanted]

    def holds(name: str, key: str) -> bool:  # S1 is in S1rest, but not in S10
        ending = r"(?!\d)" if key[-1].isdigit() else r"(?![^\W\d_])"
        return bool(re.search(rf"(?<![^\W_]){re.escape(key)}{ending}", name))

    keys = [fold(label) if key else "" for label, key in zip(ids.labels, ids.keys, strict=True)]
    found = [
        [r for r, key in enumerate(keys) if key and key in name and holds(name, key)]
        for name in map(fold, names)
    ]
    return [
        [r for r in rows if not any(keys[r] in keys[o] != keys[r] for o in rows)] for rows in found
    ]


def _ids(table: pd.DataFrame, names: list[str]) -> tuple[Axis, list[list[int]]]:
    """Row numbers, ages and scores may match numbers in the names by chance, so they come last."""
    axes = row_axes(table, table.shape[1])
    named, texts = [a for a in axes if a.is_named_as_id], [a for a in axes if a.is_text]
    for kind in (named, texts, [] if named else axes[:1]):
        options = [(axis, _candidates(names, axis)) for axis in kind]
        scores = [len({rows[0] for rows in own if len(rows) == 1}) + any(own) for _, own in options]
        if best := [
            o for o, score in zip(options, scores, strict=True) if 0 < score == max(scores)
        ]:
            if any(own != best[0][1] for _, own in best):
                raise InputError(
                    f"The participants' {listed(a.labels.name for a, _ in best)} all match the "
                    "recordings' names, but not alike. Keep only the right one."
                )
            return best[0]
    raise InputError(
        f"No recording's name ({listed(names, 3)}) holds a participant's id "
        f"({listed((named or axes)[0].labels[:3])})."
    )


def matched(
    recordings: dict[str, Any],
    participants: Any,
    notes: list[str],
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The rows of those who have a recording, by id; and the name of each one's."""
    if not recordings:
        raise InputError("There are no recordings.")
    table, rows = table_of(participants, encoding, sheet, notes), dict[int, str]()
    ids, candidates = _ids(table, list(recordings))
    require_distinct_ids(ids, "the participants")
    for name, own in zip(recordings, candidates, strict=True):
        if len(own) > 1:
            raise InputError(
                f"{name} could belong to {listed(ids.labels[own])}. Leave only the id in its name, "
                "or put 'sub-' before it."
            )
        if own and (other := rows.setdefault(own[0], name)) != name:
            raise InputError(
                f"{other} and {name} both belong to {str(ids.labels[own[0]])!r}. "
                "Give one recording "
                "for each person; in a BIDS folder, choose with `task=` or `session=`."
            )
    people = {str(ids.labels[row]): rows[row] for row in sorted(rows)}
    first, source = next(iter(people)), "index" if ids.column is None else repr(str(ids.column))
    notes.append(
        f"Matched recordings by the participants' {source}, as {people[first]} to {first!r}."
    )
    if strangers := [name for name in recordings if name not in rows.values()]:
        notes.append(
            f"Left out {counted(len(strangers), 'recording')} of "
            f"no participant: {listed(strangers)}."
        )
    if absent := [name for row, name in enumerate(ids.labels) if row not in rows and ids.keys[row]]:
        notes.append(
            f"Left out {counted(len(absent), 'participant')} without a recording: {listed(absent)}."
        )
    return table.iloc[sorted(rows)].set_axis(list(people)), people


def outcomes_of(
    table: pd.DataFrame, names: list[Hashable], codes: list[object], types: Any, notes: list[str]
) -> pd.DataFrame:
    columns, declared = {}, declared_types(types, table)
    for name in names:
        reading = read_column(table[name], np.zeros(len(table), np.intp), codes, declared.get(name))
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
