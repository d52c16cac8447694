"""What is doubtful in a study's recordings, and which of its cells have no estimate."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from edgewise.dynamics.cleaning import RATE
from edgewise.dynamics.extraction import Extract, Extractor, Survey
from edgewise.errors import InputError, counted, joined

_BRIDGED = 0.95


def require_distinct(surveys: dict[str, Survey]) -> None:
    owners: dict[tuple[int, float], str] = {}
    for person, own in surveys.items():
        if (other := owners.setdefault((own.fingerprint, own.seconds), person)) != person:
            raise InputError(
                f"{other!r} and {person!r} have the very same recording. Remove the copy."
            )


def diagnostics(
    files: dict[str, str], surveys: dict[str, Survey], extracts: dict[str, Extract]
) -> pd.DataFrame:
    rows = [
        (person, files[person], own.sfreq, own.seconds, own.usable, found.graphs, found.components)
        for (person, own), found in zip(surveys.items(), extracts.values(), strict=True)
    ]
    columns = ["sfreq", "seconds", "usable_seconds", "graphs", "components_removed"]
    return pd.DataFrame(rows, columns=["participant", "recording", *columns])


def on_bridges(means: np.ndarray, people: list[str], nodes: list[str]) -> list[str]:
    bridged = np.argwhere(np.triu(means.min(axis=1)) > _BRIDGED)
    named = [f"{nodes[a]!r} and {nodes[b]!r} in {people[person]!r}" for person, a, b in bridged]
    return [f"Some channels are all but identical, as if bridged: {joined(named)}."] * bool(named)


def on_recordings(extractor: Extractor, surveys: dict[str, Survey], cleaned: bool) -> list[str]:
    notes, usual = [], np.median([own.seconds for own in surveys.values()])
    if lost := {
        p: own.seconds - own.usable for p, own in surveys.items() if own.usable < own.seconds
    }:
        worst = max(lost, key=lost.__getitem__)
        notes.append(
            f"In {counted(len(lost), 'recording')}, up to "
            f"{lost[worst]:.1f} s ({worst!r}) are flat, "
            "missing or marked bad. No window or lag crosses those gaps."
        )
    if short := [
        f"{p!r} ({own.seconds:.0f} s)" for p, own in surveys.items() if own.seconds < 0.8 * usual
    ]:
        notes.append(
            f"Much shorter than the usual {usual:.0f} s, and perhaps cut off: {joined(short)}."
        )
    if len(rates := {own.sfreq for own in surveys.values()}) > 1 and not cleaned:
        notes.append(
            f"The sampling rates differ ({min(rates):g} to {max(rates):g} Hz), and so do the "
            "states that are compared. Resample the recordings to one rate."
        )
    if rate := RATE if cleaned else extractor.sfreq:
        for name, band in extractor.bands.items():
            notes += extractor.embedding(band, rate).notes(name)
    return notes


def on_ica(extracts: dict[str, Extract]) -> list[str]:
    rough = sum(extract.rough_ica for extract in extracts.values())
    return [
        f"In {counted(rough, 'recording')}, ICA had not converged, so the removed components may "
        "hold some brain activity. Short recordings are the usual cause. Compare a run without "
        "`ica=`."
    ] * bool(rough)


def on_cells(features: Mapping[Any, Any], predictions: pd.DataFrame | None) -> list[str]:
    reasons = {cell: reason for cell, reason in features.items() if isinstance(reason, str)}
    if predictions is not None:
        reasons |= {
            (row["band"], row["mode"]): row["reason"]
            for row in predictions.to_dict("records")
            if row["reason"]
        }
    by_reason: dict[str, list[str]] = {}
    for (band, mode), reason in reasons.items():
        cause, whose, people = reason.partition(" (no VAR for ")
        by_reason.setdefault(cause, []).append(f"{band} with {mode}{whose}{people}")
    return [f"Not estimable, as {cause}: {joined(cells)}." for cause, cells in by_reason.items()]
