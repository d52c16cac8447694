"""A result as a folder of files."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from edgewise.errors import InputError
from edgewise.results.result import TABLES, Result, in_parts

_FILES = ("summary.txt", "result.json", "tests.csv", *(f"{name}.csv" for name in TABLES))
_OURS = rb"pvalue,pvalue_|draws_low|difference,low,|mode,participant|^clusters,prob|,cluster\s"


def prepare_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before the run, a folder that cannot be written or whose files include an input."""
    existing = [folder / name for name in _FILES if (folder / name).exists()]
    for target in existing:
        if any(source.exists() and source.samefile(target) for source in inputs):
            raise InputError(f"Writing to {folder} would overwrite the input {target.name}.")
        if not target.is_file():
            raise InputError(f"Cannot write {target}: it is not a file.")
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


def write_folder(result: Result, folder: Path) -> None:
    """Earlier files are replaced only once all the new ones are complete."""
    tables = {"tests": result.tests.reset_index(), **result.tables()}
    contents: dict[str, Iterable[str]] = {
        "summary.txt": [f"{result}\n"],
        "result.json": chain(result.json_pieces(), "\n"),
    }
    contents |= {f"{name}.csv": _csv(table) for name, table in tables.items() if len(table)}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as staging:
            for name, pieces in contents.items():
                with Path(staging, name).open("w", encoding="utf-8") as file:
                    file.writelines(pieces)
            for name in reversed(_FILES):
                if name in contents:
                    os.replace(Path(staging, name), folder / name)
                elif _is_earlier_table(folder / name):
                    (folder / name).unlink()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


def _is_earlier_table(path: Path) -> bool:
    """Such a file must not pass for this run's, while a user's own of that name must stay.

    An earlier run also left a summary, which is the last file to be replaced.
    """
    if not (path.exists() and path.with_name("summary.txt").exists()):
        return False
    with path.open("rb") as file:
        return bool(re.search(_OURS, file.readline()))


def _csv(table: pd.DataFrame) -> Iterator[str]:
    words = [name for name, kind in table.dtypes.items() if kind.kind not in "biuf"]
    spelled = {name: {cell: _as_text(cell) for cell in table[name].unique()} for name in words}
    # Without the mark, Excel takes UTF-8 for the local code page.
    if not all(str(cell).isascii() for cell in chain(table, *spelled.values())):
        yield "\ufeff"
    for position, part in enumerate(in_parts(table)):
        safe = part.assign(**{str(name): part[name].map(spelled[name]) for name in words})
        yield safe.to_csv(index=False, header=not position, lineterminator="\n")


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running a name such as =1+1 as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]", cell) else cell
