"""A result as an Excel workbook."""

import math
import zipfile
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from edgewise.results import files
from edgewise.results.result import Result

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_EXACT_UP_TO = 10**15  # Excel keeps 15 digits
_PROSE_WIDTH = 110
# The zip file's comment. Excel drops it on saving, so a workbook with a user's edits is safe too.
_MARK = b"Written by edgewise"


def _is_unedited(file: Path) -> bool:
    with file.open("rb") as opened:
        opened.seek(max(file.stat().st_size - len(_MARK), 0))
        return opened.read() == _MARK


WORKBOOK = files.Kind("a workbook", (".xlsx",), _is_unedited)


def write(result: Result, path: files.PathLike) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    settings = pd.DataFrame(_flattened(result.settings), columns=["setting", "value"], dtype=object)
    with files.replacing(path, WORKBOOK) as staged:
        options = {"constant_memory": True, "tmpdir": staged.parent, "use_zip64": True}
        try:
            with Workbook(staged, options) as book:
                _add_prose(book, "summary", result.summary)
                _add_prose(book, "notes", result.notes)
                for name, table in result.written_tables().items():
                    _add_table(book, name, table)
                _add_table(book, "settings", settings)
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError
        with zipfile.ZipFile(staged, "a") as marked:
            marked.comment = _MARK


def _flattened(settings: Mapping[Any, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    """A row for each item of a list or mapping, as thousands of names would not fit in a cell."""
    for key, value in settings.items():
        if isinstance(value, Mapping) and value:
            yield from _flattened(value, f"{above}{key}: ")
        else:
            items = value if isinstance(value, list | tuple | Mapping) else [value]
            yield from ((f"{above}{key}", item) for item in items or [None])


def _add_prose(book: Any, name: str, paragraphs: tuple[str, ...]) -> None:
    sheet = book.add_worksheet(name)
    sheet.set_column(0, 0, _PROSE_WIDTH, book.add_format({"text_wrap": True, "valign": "top"}))
    pieces = (
        paragraph[at : at + _MOST_CHARACTERS]
        for paragraph in paragraphs
        for at in range(0, len(paragraph), _MOST_CHARACTERS)
    )
    for row, piece in enumerate(pieces):
        _write_cell(sheet, row, 0, piece)


def _add_table(book: Any, name: str, table: pd.DataFrame) -> None:
    """What one sheet cannot hold continues on "edges 2" and so on."""
    height, bold = _MOST_ROWS - 1, book.add_format({"bold": True})
    corners = product(range(0, len(table), height), range(0, table.shape[1], _MOST_COLUMNS))
    for number, (top, left) in enumerate(corners, 1):
        part = table.iloc[top : top + height, left : left + _MOST_COLUMNS]
        sheet = book.add_worksheet(name if number == 1 else f"{name} {number}")
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(part), part.shape[1] - 1)
        sheet.set_row(0, None, bold)
        for j, (header, column) in enumerate(part.head(100).items()):
            longest = max(len(str(cell)) for cell in [header, *column] if type(cell) is not float)
            sheet.set_column(j, j, min(max(longest + 3, 12), 50))
            _write_cell(sheet, 0, j, str(header))
        writers = [_writer(sheet, column) for _, column in part.items()]
        for i, row in enumerate(part.itertuples(index=False, name=None), 1):
            for j, cell in enumerate(row):
                writers[j](i, j, cell)


def _writer(sheet: Any, column: "pd.Series[Any]") -> Any:
    """Most columns are finite floats, whose cells need no look one by one."""
    is_plain = column.dtype == np.float64 and np.isfinite(column).all()
    return sheet.write_number if is_plain else partial(_write_cell, sheet)


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    """Text is never taken for a formula or a link. A gap stays empty, and infinity is "inf"."""
    if isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, column, bool(cell))
    elif (isinstance(cell, float | np.floating) and math.isfinite(cell)) or (
        isinstance(cell, int | np.integer) and abs(int(cell)) < _EXACT_UP_TO
    ):
        sheet.write_number(row, column, cell)
    elif pd.isna(cell) is not True and (text := str(cell)):
        if text.startswith("<r>"):  # which XlsxWriter would pass on as its own markup
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)
