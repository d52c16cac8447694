"""Excel and OpenDocument workbooks."""

import zipfile
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.files.cells import typed, whole
from edgewise.data.files.grid import HEAD_ROWS, Rows, find_layout, is_figure, trimmed
from edgewise.data.files.marks import without_thousands
from edgewise.data.files.source import Source
from edgewise.errors import InputError, listed

_FEWEST_FIGURES = 10  # in the head of a sheet that holds data


def read_workbook(source: Source) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook, CellError

    with source.read_as("a workbook"), source.path.open("rb") as file:
        parts = zipfile.ZipFile(file).infolist() if zipfile.is_zipfile(file) else []
        source.require_few_bytes(sum(part.file_size for part in parts), " when unpacked")
        merges = all(part.filename != "content.xml" for part in parts)  # calamine has none for ODS
        file.seek(0)
        sheet = _sheet(CalamineWorkbook.from_filelike(file), merges, source)
        cells = np.array(
            sheet.to_python(skip_empty_area=False, preserve_errors=True), object, ndmin=2
        )
        merged = sheet.merged_cell_ranges if merges else []
    if CellError in set(map(type, cells.flat)):  # as text, as in a CSV file
        cells = np.frompyfunc(lambda c: c.value if isinstance(c, CellError) else c, 1, 1)(cells)
    downward = [(top, bottom, j) for (top, j), (bottom, right) in merged if j == right]
    for top, bottom, j in downward:
        if top < len(cells) and j < cells.shape[1]:
            cells[top : bottom + 1, j] = cells[top, j]
    layout = find_layout(_as_text(cells[:HEAD_ROWS].tolist()), source)
    if count := sum(top >= layout.first_row for top, _, _ in downward):
        source.note(f"repeated the value of merged cells in each of their rows ({count:,} times)")
    body = cells[layout.first_row :]
    body[body == ""] = np.nan
    table = trimmed(pd.DataFrame(body, dtype=object), layout, source)
    columns = zip(table.columns, table.to_numpy().T, strict=True)
    table = pd.DataFrame({name: typed(column) for name, column in columns}, table.index)
    texts = [[cell for cell in row if isinstance(cell, str)] for row in body[:HEAD_ROWS].tolist()]
    return without_thousands(table, texts, source)


def _sheet(book: Any, merges: bool, source: Source) -> Any:
    """Without a choice, the largest, if no other holds a table of numbers."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
    names = [tab.name for tab in tabs]
    load = partial(book.get_sheet_by_name, load_merged_cells=merges)
    if source.sheet is not None:
        sheet = load(source.chosen(names, "sheet"))
    else:
        shown = [tab.name for tab in tabs if tab.visible == SheetVisibleEnum.Visible]
        filled = [sheet for sheet in map(load, shown) if sheet.height]
        if not filled:
            raise InputError(f"{source} has no rows of data on any visible sheet.")
        sheet = max(filled, key=lambda sheet: sheet.height * sheet.width)
        if len(filled) > 1 and [other for other in filled if _holds_numbers(other)] != [sheet]:
            source.chosen([other.name for other in filled], "sheet")
    if others := [name for name in names if name != sheet.name]:
        source.note(f"read sheet {sheet.name!r}, not {listed(others)}")
    return sheet


def _holds_numbers(sheet: Any) -> bool:
    rows = _as_text(sheet.to_python(nrows=HEAD_ROWS))
    return sum(is_figure(cell) for row in rows for cell in row) >= _FEWEST_FIGURES


def _as_text(rows: list[list[Any]]) -> Rows:
    return [[str(whole(cell)) for cell in row] for row in rows]
