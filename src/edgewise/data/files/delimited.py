"""Delimited text, as spreadsheets and statistics programs save it."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice, zip_longest
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.files.grid import HEAD_ROWS, Layout, Rows, find_layout, trimmed
from edgewise.data.files.marks import has_points_of_thousands, shows_decimals, without_thousands
from edgewise.data.files.source import MOST_CELLS, Source
from edgewise.errors import InputError

_SEPARATORS = [",", ";", "\t", "|", " "]
_USUAL_GAPS = ["", " ", ".", "NA", "N/A", "n/a", "NaN", "#N/A", "#NULL!"]  # the rest are slower
_PLAIN_NUMBER = re.compile(r"\s*-?[\d.,]+\s*")
_QUOTED_CELL = re.compile(r'(?<![^,;\t| \n])"(?:[^"]++|"")*+"(?![^,;\t| \n])')
_QUICKLY_READ, _CHUNK = 2**26, 2**20  # in bytes


def read_text(source: Source) -> pd.DataFrame:
    if source.path.stat().st_size > _QUICKLY_READ:
        _require_within_limits(source)
    text = _decode(source).replace("\r\n", "\n").replace("\r", "\n")
    try:
        separator = _separator(text)
        head = _split(text, separator)
        layout = find_layout(head, source)
        body: pd.DataFrame = pd.read_csv(
            io.BytesIO(text.encode(errors="replace")),
            sep=separator,
            header=None,
            skiprows=layout.first_row,
            names=range(len(layout.names)),
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            **_number_format(head, layout, separator, source.text_columns),
        )
    except (csv.Error, pd.errors.ParserError) as error:
        problem = str(error).rpartition("error: ")[2].strip()
        raise InputError(
            f"{source} is not a regular table: {problem}. Look for a stray separator or "
            "quote there."
        ) from None
    if not isinstance(body.index, pd.RangeIndex):
        raise InputError(f"Row {layout.first_row + 1} of {source} has more cells than the header.")
    last_row = layout.first_row + len(body)
    table = trimmed(body, layout, source)
    if '"' in text and last_row < text.count("\n") + (text[-1] != "\n"):
        _require_no_swallowed_rows(table, separator, source)
    elif text[-1] != "\n" and last_row in table.index:
        _require_whole_last_row(text, head[layout.first_row :], separator, last_row, source)
    if len(table) < len(body):  # a skipped row's words may have made text of numbers
        table = _numbers_again(table, source.text_columns)
    return without_thousands(table, head[layout.first_row :], source)


def _require_within_limits(source: Source) -> None:
    """By counting marks outside quotes, as parsing takes many times the file's size in memory."""
    wide = source.path.stat().st_size > MOST_CELLS  # a cell takes at least a byte
    marks = b"\n,;\t|" if wide else b"\n"
    counts, quoted = np.zeros(len(marks), np.int64), False
    with source.path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            codes = np.frombuffer(chunk, np.uint8)
            if quoted or b'"' in chunk:
                inside = np.logical_xor.accumulate(codes == ord('"')) ^ quoted
                codes, quoted = codes[~inside], bool(inside[-1])
            counts += [np.count_nonzero(codes == mark) for mark in marks]
            # With room for the empty rows that spreadsheets leave at the end
            if source.most_rows and counts[0] > 2 * source.most_rows:
                raise InputError(
                    f"{source} has over {2 * source.most_rows:,} rows; the limit is "
                    f"{source.most_rows:,}."
                )
            if counts[0] + counts[1:].max(initial=0) > MOST_CELLS:
                raise InputError(
                    f"{source} has more cells than the limit of {MOST_CELLS:,}. Save only the "
                    "rows and columns that you need."
                )


def _numbers_again(table: pd.DataFrame, as_text: int) -> pd.DataFrame:
    parsed = {}
    for name, column in table.iloc[:, as_text:].select_dtypes(exclude="number").items():
        if not has_points_of_thousands(column.dropna().astype(str)):
            with suppress(ValueError):
                parsed[name] = pd.to_numeric(column)
    return pd.DataFrame(dict(table.items()) | parsed) if parsed else table


def _split(text: str, separator: str) -> Rows:
    """The first rows' cells."""
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), HEAD_ROWS))


def _number_format(head: Rows, layout: Layout, separator: str, as_text: int) -> dict[str, Any]:
    """Let pandas parse the usual forms of numbers. The rest stay text, to be read cell by cell."""
    rows = head[layout.first_row :]
    columns = list(zip_longest(*rows, fillvalue=""))[: len(layout.names)]
    numeric = {j for j, cells in enumerate(columns) if any(map(_PLAIN_NUMBER.fullmatch, cells))}
    commas = separator != "," and shows_decimals(rows, ",")
    # Where semicolons separate, a point may mark thousands; the whole column has to tell.
    doubtful = [j for j in numeric if separator == ";" and has_points_of_thousands(columns[j])]
    return {
        "decimal": "," if commas else ".",
        "dtype": dict.fromkeys([*range(as_text), *doubtful], str) or None,
        "keep_default_na": False,  # "None" and "NA" may be a group's name
        "na_values": {j: _USUAL_GAPS if j in numeric else [""] for j in range(len(layout.names))},
    }


def _require_no_swallowed_rows(table: pd.DataFrame, separator: str, source: Source) -> None:
    """A quote that is not closed takes in every row up to the next quote."""
    for _, column in table.select_dtypes(exclude="number").items():
        for row, cell in column[column.astype(str).str.contains("\n", na=False)].items():
            pieces = cell.split(separator)
            if len(pieces) >= table.shape[1] and median(len(p.split()) for p in pieces) <= 2:
                raise InputError(
                    f"A quote in row {row} of {source} is not closed, and takes in the rows below "
                    "it. Remove or close it."
                )


def _require_whole_last_row(
    text: str, rows: Rows, separator: str, number: int, source: Source
) -> None:
    """A download that broke off ends in the middle of a line."""
    (last,) = _split(text[text.rfind("\n") + 1 :], separator)
    widths = {len(row) for row in rows[:-1] if row}
    if len(widths) == 1 and len(last) < min(widths):
        raise InputError(
            f"{source} seems to be cut off: its last row, {number}, ends after {len(last)} of "
            f"{min(widths)} cells. Save or download it again, or remove that row."
        )


def _decode(source: Source) -> str:
    content = source.path.read_bytes()
    if source.encoding:
        try:
            return content.decode(source.encoding).removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            raise InputError(f"Cannot read {source} as {source.encoding}: {error}.") from None

    from charset_normalizer import from_bytes

    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None or "\0" in str(match):
        raise InputError(
            f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8, or name "
            "its encoding with `encoding=`."
        )
    return str(match)


def _separator(text: str) -> str:
    from clevercsv import Detector

    lines = _QUOTED_CELL.sub('"x"', text[:200_000]).split("\n")  # remarks hold any mark
    sample = "\n".join(line for line in lines[:HEAD_ROWS] if line.strip())
    dialect = Detector().detect(sample, delimiters=_SEPARATORS)
    return str(dialect.delimiter or ",") if dialect else ","
