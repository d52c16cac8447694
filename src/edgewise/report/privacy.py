"""A result as it may be passed on: without anybody's row, id or file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from edgewise.results.result import Result

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_IDS = rf"{_QUOTED}(?:(?:, | and ){_QUOTED})*(?: and [\d,]+ more)?"
# Each note that names people, and what stays of it. A note that starts to name them belongs here.
_NAMING = [
    (re.compile(pattern.replace("IDS", _IDS).replace("ID", _QUOTED), re.DOTALL), kept)
    for pattern, kept in [
        (r" \((?:most of all|no VAR for) IDS\)", ""),
        (r"(adjacent beeps(?: in some group)?|samples or annotation): IDS", r"\1"),
        (r"(of no participant|without a recording): IDS", r"\1"),
        (r"(^Matched recordings by the participants' (?:index|ID)), as .*", r"\1."),
        (r"(^ID is missing for) IDS", r"\1 some participants"),
        (r" \(ID\)(?= are flat)", ""),
        (
            r"^Much shorter (than the usual .*?, and perhaps cut off): .*",
            r"Some recordings are much shorter \1.",
        ),
    ]
]
_ON_CHANNELS = re.compile(r"(as if bridged|Left out for everyone): .*", re.DOTALL)
_IN_PERSON = re.compile(rf" in {_QUOTED}")


def without_people(result: Result) -> Result:
    named = result.edges.get("influential_row", pd.Series())
    return replace(
        result,
        notes=tuple(_anonymous(_without_rows(note, named)) for note in result.notes),
        settings=_settings(result.settings),
        edges=result.edges.drop(columns="influential_row", errors="ignore"),
        features=pd.DataFrame(),
        diagnostics=_of_all_recordings(result.diagnostics),
        predictions=_without_ids_in_reasons(result.predictions),
    )


def _anonymous(sentence: str) -> str:
    for pattern, kept in _NAMING:
        sentence = pattern.sub(kept, sentence)
    return _ON_CHANNELS.sub(lambda part: _IN_PERSON.sub(" in one recording", part[0]), sentence)


def _without_rows(note: str, rows: "pd.Series[Any]") -> str:
    if " (row " in note:
        for row in rows.unique():
            note = note.replace(f" (row {row})", "")
    return note


def _settings(settings: dict[str, Any]) -> dict[str, Any]:
    if isinstance(settings.get("ica"), Mapping):
        return settings | {"ica": "chosen for each recording"}
    return settings


def _of_all_recordings(diagnostics: pd.DataFrame) -> pd.DataFrame:
    if "participant" not in diagnostics:
        return diagnostics
    numbers = diagnostics.drop(columns=["participant", "recording"])
    return numbers.agg(["min", "median", "max"]).T.reset_index(names="measure")


def _without_ids_in_reasons(predictions: pd.DataFrame) -> pd.DataFrame:
    if predictions.empty:
        return predictions
    return predictions.assign(reason=predictions["reason"].map(_anonymous))
