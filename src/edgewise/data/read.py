"""Delimited text files, as spreadsheets and statistics programs save them."""

import csv
import io
import os
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

from edgewise.errors import InputError, listed

_SEPARATORS = [",", ";", "\t", "|", " "]
_OTHER_FORMATS = {
    ".xlsx",
    ".xls",
    ".ods",
    ".sav",
    ".dta",
    ".sas7bdat",
    ".rds",
    ".rda",
    ".rdata",
    ".parquet",
    ".zip",
    ".gz",
}
_HEAD_ROWS = 60
MOST_BYTES = 2 * 1024**3


def read(path: str | os.PathLike[str], *, encoding: str | None = None) -> pd.DataFrame:
    """Read a CSV or TSV file. The index holds each row's number as a spreadsheet shows it.

    The separator is detected; title lines and empty rows are skipped. `encoding` is needed only
    for files that are not UTF-8, UTF-16 or Windows-1252.
    """
    return read_table(path, encoding, text_columns=0)


def read_table(
    path: str | os.PathLike[str], encoding: str | None, text_columns: int
) -> pd.DataFrame:
    """So many leading columns are not parsed as numbers."""
    file = Path(path).expanduser()
    text = _decode(file, encoding).replace("\r\n", "\n").replace("\r", "\n")
    try:
        separator = _separator(text)
        head = list(
            islice(
                csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True),
                _HEAD_ROWS,
            )
        )
        header_row, names = _header(head, file)
        first_row = header_row + 1 + _qualtrics_rows(head[header_row:])
        table: pd.DataFrame = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            header=None,
            skiprows=first_row,
            names=range(len(names)),
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            dtype=dict.fromkeys(range(text_columns), str),
            **_number_format(head[first_row:], len(names), separator),
        )
    except (csv.Error, pd.errors.ParserError) as error:
        problem = str(error).rpartition("error: ")[2].strip()
        raise InputError(
            f"{file} is not a regular table: {problem}. Look for a stray separator or quote there."
        ) from None
    if not isinstance(table.index, pd.RangeIndex):
        raise InputError(f"Row {first_row + 1} of {file} has more cells than the header.")
    table.index = pd.RangeIndex(first_row + 1, first_row + 1 + len(table))
    if '"' in text and len(table) + first_row < text.count("\n") + (text[-1] != "\n"):
        _require_no_swallowed_rows(table, separator, file)
    table.columns = pd.Index(names)
    unused = (table.columns == "") & table.isna().all().to_numpy()
    table = table.loc[:, ~unused].dropna(how="all")
    table.columns = pd.Index([n or f"Unnamed: {j}" for j, n in enumerate(table.columns)])
    return table


def _number_format(rows: list[list[str]], width: int, separator: str) -> dict[str, Any]:
    """Let pandas parse the usual forms of numbers. The rest stay text, to be read cell by cell."""
    numeric = {j for row in rows for j, cell in enumerate(row) if re.fullmatch(r"-?[\d.,]+", cell)}
    cells = (cell for row in rows for cell in row)
    commas = separator != "," and any(re.fullmatch(r"-?\d+,(\d\d?|\d{4,})", c) for c in cells)
    return {
        "decimal": "," if commas else ".",
        "keep_default_na": False,  # "None" and "NA" may be a group's name
        "na_values": {j: ["", "NA", " "] if j in numeric else [""] for j in range(width)},
    }


def _qualtrics_rows(head: list[list[str]]) -> int:
    """Qualtrics puts each question's text and import id below the header."""
    return 2 if len(head) > 2 and "".join(head[2]).startswith('{"ImportId"') else 0


def _require_no_swallowed_rows(table: pd.DataFrame, separator: str, file: Path) -> None:
    """A quote that is not closed takes in every row up to the next quote."""
    for _, column in table.select_dtypes(exclude="number").items():
        for row, cell in column[column.astype(str).str.contains("\n")].items():
            pieces = cell.split(separator)
            if len(pieces) >= table.shape[1] and median(len(p.split()) for p in pieces) <= 2:
                raise InputError(
                    f"A quote in row {row} of {file} is not closed, and takes in the rows below "
                    "it. Remove or close it."
                )


def _decode(file: Path, encoding: str | None) -> str:
    if file.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{file} is not a text table. Save or export it as CSV first.")
    try:
        if file.stat().st_size > MOST_BYTES:
            raise InputError(f"{file} is larger than the limit of 2 GB.")
        content = file.read_bytes()
        if encoding:
            return content.decode(encoding).removeprefix("\ufeff")
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot read {file} as {encoding}: {error}.") from None

    from charset_normalizer import from_bytes

    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None or "\0" in str(match):
        raise InputError(
            f"{file} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8, or name "
            "its encoding with `encoding=`."
        )
    return str(match)


def _separator(text: str) -> str:
    from clevercsv import Detector

    sample = "\n".join(line for line in text[:200_000].split("\n")[:_HEAD_ROWS] if line.strip())
    dialect = Detector().detect(sample, delimiters=_SEPARATORS)
    return str(dialect.delimiter or ",") if dialect else ","


def _header(head: list[list[str]], file: Path) -> tuple[int, list[str]]:
    """The header's position and names. A title above it fills far fewer cells than the rows do."""
    filled = {i: sum(bool(cell.strip()) for cell in row) for i, row in enumerate(head)}
    filled = {i: count for i, count in filled.items() if count}
    if len(filled) < 2:
        raise InputError(f"{file} has no rows of data below a header.")
    usual = Counter(filled.values()).most_common(1)[0][0]
    position = next(i for i, count in filled.items() if count >= min(usual, max(2, 0.6 * usual)))
    names = [cell.strip() for cell in head[position]]
    widths = Counter(len(head[i]) for i in filled if i > position)
    if widths and min(widths) == len(names) + 1:
        # R writes no name over its row names; some programs end every row with a separator.
        ends_empty = not any(head[i][-1].strip() for i in filled if i > position)
        names = [*names, ""] if ends_empty else ["", *names]

    numbers = [name for name in names if re.fullmatch(r"-?[\d.,]+", name)]
    if len(numbers) > len(names) / 2 and len(set(numbers)) < len(numbers):
        raise InputError(f"{file} starts with numbers. Add a first row that names the columns.")
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if repeated:
        raise InputError(
            f"More than one column of {file} is named {listed(repeated)}. Rename them."
        )
    return position, names
