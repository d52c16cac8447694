"""From a path to a table, by the kind of file."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from edgewise.data import qualtrics
from edgewise.data.files.delimited import read_text
from edgewise.data.files.packages import read_sas, read_spss, read_stata, read_xport
from edgewise.data.files.parquet import read_parquet
from edgewise.data.files.r import read_r
from edgewise.data.files.source import Source
from edgewise.data.files.workbooks import read_workbook
from edgewise.errors import InputError, as_path, suggestion

NOTES = "edgewise_notes"  # their key in a table's `attrs`


class _Kind(NamedTuple):
    suffixes: tuple[str, ...]
    read: Callable[[Source], pd.DataFrame]
    starts: tuple[bytes, ...]  # only to tell the user what a misnamed file is


_KINDS = [
    _Kind((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook, (b"PK\3\4", b"\xd0\xcf\x11")),
    _Kind((".sav", ".zsav", ".por"), read_spss, (b"$FL2", b"$FL3")),
    _Kind((".dta",), read_stata, (b"<stata_dta>",)),
    _Kind((".sas7bdat",), read_sas, (bytes(12) + b"\xc2\xea\x81\x60",)),
    _Kind((".xpt",), read_xport, (b"HEADER RECORD*******LIB",)),
    _Kind((".rds", ".rda", ".rdata"), read_r, (b"\x1f\x8b", b"RDX2\n", b"RDX3\n")),
    _Kind((".parquet", ".pq"), read_parquet, (b"PAR1",)),
]
_ARCHIVES = (".zip", ".gz", ".bz2", ".xz", ".7z", ".rar", ".tar")


def read(
    path: str | os.PathLike[str], *, encoding: str | None = None, sheet: str | int | None = None
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, OpenDocument, SPSS, Stata, SAS, R or Parquet file.

    The index holds each row's number as the file's own program shows it. Columns with value labels
    become categoricals in the order of their codes, and SPSS's user-missing values become gaps.
    What was skipped or recoded is listed in `.attrs["edgewise_notes"]`, and in the notes of any
    result that is made from the table.

    Parameters
    ----------
    encoding
        Needed only for text that is not UTF-8, UTF-16 or Windows-1252.
    sheet
        A workbook's sheet or an R file's data frame, by name or by number from 1.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"`read` takes the path of a file; got {type(path).__name__}.")
    return read_source(Source(as_path(path), encoding, sheet))


def read_source(source: Source) -> pd.DataFrame:
    try:
        reader = _reader(source)
        table = reader(source)
    except OSError as error:
        raise InputError(
            f"Cannot read {source}: {error.strerror}.{_similar(source.path)}"
        ) from None
    if table.empty:
        raise InputError(f"{source} has no rows of data.")
    if reader not in (read_text, read_workbook):
        table = _numbered(table)
    if source.sheet is not None and reader not in (read_workbook, read_r):
        source.note("there are no sheets to choose from")
    table = qualtrics.without_previews(table, source.note)
    table.attrs = {NOTES: source.notes} if source.notes else {}
    return table


def _reader(source: Source) -> Callable[[Source], pd.DataFrame]:
    suffix, size = source.path.suffix.lower(), source.path.stat().st_size
    source.require_few_bytes(size)
    if suffix in _ARCHIVES:
        raise InputError(f"{source} is an archive. Unpack it, and give the file that it holds.")
    named = next((kind for kind in _KINDS if suffix in kind.suffixes), None)
    if source.path.is_file():  # a pipe can be read only once
        with source.path.open("rb") as file:
            start = file.read(32)
        if not start:
            raise InputError(f"{source} is empty: it has no rows. Save or download it again.")
        seen = next((kind for kind in _KINDS if start.startswith(kind.starts)), named)
        if seen and seen is not named:
            raise InputError(
                f"{source} is not what its name says: it starts like a {seen.suffixes[0]} file. "
                "Rename it or, if it is an archive, unpack it."
            )
    return named.read if named else read_text


def _similar(path: Path) -> str:
    if os.path.exists(path) or not os.access(path.parent, os.R_OK) or not path.parent.is_dir():
        return ""
    offer = suggestion(path.name, os.listdir(path.parent))
    return f" {offer}" if offer.endswith("?") else ""


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    """With rows numbered from 1. Their own names become a first column, as in a CSV file."""
    index = table.index
    for level, name in reversed(list(enumerate(index.names))):
        labels = index.get_level_values(level)
        title = f"Unnamed: {level}" if name is None else name
        if (name is not None or labels.dtype.kind not in "iu") and title not in table.columns:
            table = pd.concat([pd.Series(labels, index, name=title), table], axis=1)
    table.index = pd.RangeIndex(1, len(table) + 1)
    return table
