"""The files of SPSS, Stata and SAS."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from edgewise.data.files.cells import typed
from edgewise.data.files.source import MOST_CELLS, Source
from edgewise.data.labels import Codebook, with_codebooks
from edgewise.errors import InputError

_XPORT_RECORD = 80
_STATA_START, _STATA_END = b"<stata_dta>", b"</stata_dta>"
_PACKED = (".zsav", ".sas7bdat")


def read_spss(source: Source) -> pd.DataFrame:
    if source.path.suffix.lower() == ".por":
        return _read(source, "an SPSS portable file", "read_por")
    return _read(source, "an SPSS file", "read_sav", user_missing=True)


def read_stata(source: Source) -> pd.DataFrame:
    table = _read(source, "a Stata file", "read_dta")
    with source.path.open("rb") as file:  # the value labels come last, and could be lost unseen
        tagged = file.read(len(_STATA_START)) == _STATA_START
        file.seek(-len(_STATA_END), os.SEEK_END)
        _require_whole(not tagged or file.read() == _STATA_END, source)
    return table


def read_sas(source: Source) -> pd.DataFrame:
    """SAS keeps value labels in a catalogue of their own."""
    beside = [source.path.with_suffix(".sas7bcat"), source.path.with_name("formats.sas7bcat")]
    return _read(source, "a SAS file", "read_sas7bdat", next(filter(Path.exists, beside), None))


def read_xport(source: Source) -> pd.DataFrame:
    table = _read(source, "a SAS transport file", "read_xport")
    # The format does not count its rows.
    _require_whole(source.path.stat().st_size % _XPORT_RECORD == 0, source)
    return table


def _require_whole(is_whole: bool, source: Source) -> None:
    if not is_whole:
        raise InputError(f"{source} is cut off. Save or download it again.")


def _read(
    source: Source, kind: str, function: str, catalogue: Path | None = None, **options: Any
) -> pd.DataFrame:
    import pyreadstat

    read = getattr(pyreadstat, function)
    if source.encoding and function != "read_por":
        options["encoding"] = source.encoding
    with source.read_as(kind):
        # A second pass is slow on wide files, and unpacked, a cell takes at least a byte.
        if source.path.stat().st_size > MOST_CELLS or source.path.suffix.lower() in _PACKED:
            _, about = read(str(source.path), metadataonly=True, **options)
            source.require_few_cells(about.number_rows or 0, about.number_columns)
        table, about = read(str(source.path), **options)
    for name in table.columns[table.dtypes == "object"]:  # dates, and Stata's integers with gaps
        table[name] = typed(table[name].to_numpy())
    labels = dict(about.variable_value_labels)
    if catalogue:
        with Source(catalogue).read_as("a SAS catalogue"):
            formats = pyreadstat.read_sas7bcat(str(catalogue), source.encoding)[1].value_labels
        used = {
            name: formats[key] for name, key in about.variable_to_label.items() if key in formats
        }
        if used:
            source.note(f"took the value labels from {catalogue.name}")
        labels |= used
    books = {
        name: Codebook(
            labels.get(name, {}),
            [(span["lo"], span["hi"]) for span in about.missing_ranges.get(name, [])],
            about.variable_measure.get(name) == "nominal",
        )
        for name in table.columns
        if name in labels or name in about.missing_ranges
    }
    return with_codebooks(table, books, source.note)
