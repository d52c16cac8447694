"""Finding the table among the rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from edgewise.data import qualtrics
from edgewise.data.files.source import Source
from edgewise.data.text import GAP_MARKS, fold
from edgewise.errors import InputError, counted, joined, listed

HEAD_ROWS = 60  # in which the header is looked for
_JUDGED_COLUMNS, _MOST_HEADERS, _MOST_FOOTERS = 200, 8, 30
_JUDGED_TOTALS = 12  # columns

_FIGURE = re.compile(r"[-+\N{MINUS SIGN}(<>]?[\d.,\s]*\d([eE][-+]?\d+)?[)%*\s]*")
_SUMMARY = re.compile(
    r"((grand|column) )?(totals?|sum|means?|average|median|sd|std\.? ?dev|standard deviation"
    r"|summe|gesamt|mittelwert|totaal|gemiddelde|moyenne):?"
)

Rows = list[list[str]]


class Layout(NamedTuple):
    names: list[str]
    first_row: int  # of data, from 0


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell.strip()))


def find_layout(head: Rows, source: Source) -> Layout:
    """A title above the header fills far fewer cells than the rows do."""
    head = [[cell.strip() for cell in row] for row in head]
    filled = {i: count for i, row in enumerate(head) if (count := sum(map(bool, row)))}
    if len(filled) < 2:
        raise InputError(f"{source} has no rows of data below a header.")
    usual, _ = max(Counter(filled.values()).items(), key=lambda pair: pair[0] * pair[1])
    start = next(i for i, count in filled.items() if count >= min(usual, max(2, 0.6 * usual)))
    headers = _header_like(head, [i for i in filled if i >= start])
    position = start
    if not qualtrics.is_export(head[start]):
        position = max([start, *headers], key=lambda i: _distinct_words(head[i]))
    first_row = position + 1 + qualtrics.extra_headers(head[position:])
    while first_row in headers:
        first_row += 1
    if titles := [i + 1 for i in filled if i < position]:
        source.note(f"skipped {_numbered(titles)} above the column names")
    if extra := range(position + 2, first_row + 1):
        source.note(f"skipped {_numbered(extra)} of questions or units below the column names")
    names = _names(head[position], [head[i] for i in filled if i >= first_row], source)
    return Layout(names, first_row)


def _distinct_words(row: list[str]) -> int:
    return len({cell for cell in row[:_JUDGED_COLUMNS] if cell and not is_figure(cell)})


def _header_like(head: Rows, used: list[int]) -> list[int]:
    """The top rows that have words over columns of numbers, and nothing that the data repeat."""
    cells = {
        i: {j: cell for j, cell in enumerate(head[i][:_JUDGED_COLUMNS]) if _is_filled(cell)}
        for i in used
    }
    figures = {i: {j for j, cell in row.items() if is_figure(cell)} for i, row in cells.items()}
    data = [i for i in used[1:] if len(figures[i]) > 1]
    counts = Counter(j for i in data for j in cells[i])
    numeric = {
        j for j, n in Counter(j for i in data for j in figures[i]).items() if n > 0.8 * counts[j]
    }
    seen = {entry for i in data for entry in cells[i].items() if entry[0] not in figures[i]}
    return [
        i
        for i in used[:_MOST_HEADERS]
        if data
        and i < data[0]
        and not (figures[i] & numeric) - {0}  # R numbers these rows too
        and len(numeric & set(cells[i]) - figures[i]) > 1
        and not seen & set(cells[i].items())
    ]


def _is_filled(cell: str) -> bool:
    return cell.casefold() not in GAP_MARKS


def _names(header: list[str], rows: Rows, source: Source) -> list[str]:
    names = [" ".join(name.splitlines()) for name in header]
    if rows and min(map(len, rows)) == len(names) + 1:
        # R writes no name over its row names; some programs end every row with a separator.
        names = ["", *names] if any(row[-1] for row in rows) else [*names, ""]
    numbers = [name for name in names if re.fullmatch(r"-?[\d.,]+", name)]
    fractions = [name for name in numbers if re.fullmatch(r"-\d.*|0[.,]\d+", name)]
    repeats = len(set(numbers)) < len(numbers) or (rows and _continues(names, rows))
    if len(numbers) > len(names) / 2 and (repeats or len(fractions) > len(numbers) / 4):
        raise InputError(
            f"{source} starts with numbers. Add a header: a first row that names the columns."
        )
    require_distinct_names(names, source)
    return names


def _continues(names: list[str], rows: Rows) -> bool:
    """Whether a supposed name, such as a group's, also stands in the cells below it."""
    words = [(j, name) for j, name in enumerate(names[:_JUDGED_COLUMNS]) if not is_figure(name)]
    return any(name and sum(row[j : j + 1] == [name] for row in rows) > 1 for j, name in words)


def require_distinct_names(names: Iterable[str], source: Source) -> None:
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(
            f"More than one column of {source} is named {listed(repeated)}. Rename them."
        )


def trimmed(body: pd.DataFrame, layout: Layout, source: Source) -> pd.DataFrame:
    """The rows below the header, named and numbered, without those that are no data."""
    body.index = pd.RangeIndex(layout.first_row + 1, layout.first_row + 1 + len(body))
    body.columns = pd.Index(layout.names)
    gaps = body.isna().to_numpy()
    used, filled = ~((body.columns == "") & gaps.all(axis=0)), ~np.asarray(gaps.all(axis=1))
    table = body if used.all() and filled.all() else body.loc[filled, used]
    if table.empty:
        raise InputError(f"{source} has no rows of data below a header.")
    if empty := int((~filled[: table.index[-1] - layout.first_row]).sum()):
        source.note(f"skipped {counted(empty, 'empty row')}")
    table.columns = pd.Index([name or f"Unnamed: {j}" for j, name in enumerate(table.columns)])

    repeats, footers = _repeated_headers(table), _footers(table) or _bare_totals(table)
    if repeats:
        source.note(f"skipped the column names repeated in {_numbered(repeats)}")
    if footers:
        source.note(f"skipped {_numbered(footers)} of totals or remarks below the data")
    return table.drop(index=repeats + footers) if repeats or footers else table


def _repeated_headers(table: pd.DataFrame) -> list[int]:
    """As files that were pasted together have them."""
    last = table.iloc[:, -3:]
    if last.shape[1] < 2 or any(dtype.kind != "O" for dtype in last.dtypes):
        return []
    return list(table.index[(last == list(last.columns)).all(axis=1)])


def _footers(table: pd.DataFrame) -> list[int]:
    """The rows from the first total or remark on, if no participant follows."""
    first = table.iloc[:, 0]
    if first.dtype.kind != "O" or table.shape[1] < 3:
        return []
    names, rows = set(map(fold, table.columns)), table.tail(min(_MOST_FOOTERS, len(table) - 2))
    start = None
    for row, cells in zip(rows.index[::-1], rows.to_numpy(object)[::-1], strict=True):
        label: Any = cells[0]
        # A matrix's rows have the columns' names, and a group's name comes many times.
        if not isinstance(label, str) or fold(label) in names or (first == label).sum() > 1:
            break
        alone, set_off = pd.isna(cells[1:]).all(), row - 1 not in table.index
        remark = alone and not label[:1].isdigit() and (set_off or " " in label.strip())
        if remark or _SUMMARY.fullmatch(fold(label)):
            start = row
        elif fold(label) not in ("n", "min", "max", "count"):  # MAX alone may be the gene
            break
    return [] if start is None else list(table.index[table.index >= start])


def _bare_totals(table: pd.DataFrame) -> list[int]:
    """The last row, or a few below an empty one, if they start with the columns' sums or means."""
    tail = table.index[-_MOST_HEADERS:]
    start = max((row for row in tail if row - 1 not in table.index), default=tail[-1])
    if len(table) < 2 * _MOST_HEADERS:
        return []
    judged = table.iloc[:, :_JUDGED_TOTALS].apply(pd.to_numeric, errors="coerce").astype(float)
    judged = judged.loc[:, judged.nunique() > 1]
    above, cells = judged[judged.index < start], judged.loc[start]
    with np.errstate(invalid="ignore", over="ignore"):
        # Two decimals are near enough, unless many ordinary values would be too.
        spread = above.quantile(0.75) - above.quantile(0.25)
        margin = (spread / 50).clip(upper=0.0051) + 1e-9 * cells.abs()
        fits = ((cells - above.sum()).abs() < margin) | ((cells - above.mean()).abs() < margin)
    if (fits & (cells != 0)).sum() < max(3, 0.75 * cells.count()):
        return []
    return list(table.index[table.index >= start])


def _numbered(rows: Iterable[int]) -> str:
    numbers = [str(row) for row in rows]
    return f"{counted(len(numbers), 'row')} (no. {joined(numbers)})"
