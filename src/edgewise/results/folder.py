"""A result's tables as a folder of CSV files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from edgewise.results import files
from edgewise.results.result import TABLES, Result, in_parts

TABLE_FILES = tuple(f"{name}.csv" for name in ("tests", "networks", *TABLES))
# Runs of column names that only a result's tables have
_OURS = re.compile(
    rb"pvalue,pvalue_|draws_low|difference,low,|test,statistic|clusters,probability"
    rb"|node,(layer,)?cluster\s*$|n,global_strength|n,nodes_per_row|subjects,lagged"
    rb"|node_a,node_b,.*weight_|participant,recording,sfreq|band,mode,participant"
    rb"|n,mean,sd,floor|measure,time,n,mean|power,low,high|target,n,low"
)


def _is_earlier_table(file: Path) -> bool:
    """By its header, and by a file that is always written beside it."""
    if not any(file.with_name(name).exists() for name in ("networks.csv", "summary.txt")):
        return False
    with file.open("rb") as opened:
        return bool(_OURS.search(opened.readline()))


TABLE = files.Kind("a table", (".csv",), _is_earlier_table)


def write_tables(
    result: Result, path: files.PathLike, texts: Mapping[str, Iterable[str]] | None = None
) -> None:
    """Earlier files are replaced only once all the new ones, and any `texts`, are complete."""
    folder = files.real(path)
    contents = {name: (files.TEXT, pieces) for name, pieces in (texts or {}).items()}
    for name, table in result.written_tables().items():
        contents[f"{name}.csv"] = TABLE, _csv(table)
    # An earlier result's table must not pass for this one's. But each person's features are data,
    # and may be what this result was made from.
    others = (folder / name for name in {*TABLE_FILES} - {*contents, "features.csv"})
    with files.explained(path):
        stale = [file for file in others if file.is_file() and _is_earlier_table(file)]
        folder.mkdir(parents=True, exist_ok=True)
        with files.replacing_all(
            {folder / name: kind for name, (kind, _) in contents.items()}
        ) as new:
            for staged, (_, pieces) in zip(new, contents.values(), strict=True):
                with staged.open(
                    "w", encoding="utf-8", errors="backslashreplace", newline=""
                ) as file:
                    file.writelines(pieces)
        for earlier in stale:
            earlier.unlink()


def _csv(table: pd.DataFrame) -> Iterator[str]:
    words = [name for name, kind in table.dtypes.items() if kind.kind not in "biuf"]
    cells = chain(table, *(table[name].unique() for name in words))
    # Without the mark, Excel takes UTF-8 for the local code page.
    if not all(str(cell).isascii() for cell in cells):
        yield "\ufeff"
    unsafe = [name for name in words if any(map(_looks_like_formula, table[name].unique()))]
    header = [_as_text(str(name)) for name in table]
    for position, part in enumerate(in_parts(table)):
        safe = part.assign(**{str(name): part[name].map(_as_text) for name in unsafe})
        yield safe.to_csv(index=False, header=False if position else header, lineterminator="\n")


def _looks_like_formula(cell: Any) -> bool:
    return isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running a name such as =1+1 as a formula."""
    return f"'{cell}" if _looks_like_formula(cell) else cell
