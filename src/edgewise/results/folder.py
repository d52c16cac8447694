"""A result as a folder of files."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from edgewise.errors import InputError
from edgewise.results.result import TABLES, Result

_FILES = ("summary.txt", "result.json", "tests.csv", *(f"{name}.csv" for name in TABLES))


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
    contents = [
        f"{result}\n",
        f"{result.to_json()}\n",
        _csv(result.tests.reset_index()),
        *map(_csv, result.tables().values()),
    ]
    empty = [f"{name}.csv" for name, table in result.tables().items() if not len(table)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as staging:
            for name, content in zip(_FILES, contents, strict=True):
                Path(staging, name).write_text(content, encoding="utf-8")
            for name in _FILES:
                if name not in empty or _is_earlier_table(folder / name):
                    os.replace(Path(staging, name), folder / name)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


def _is_earlier_table(path: Path) -> bool:
    """Such a file must not pass for this run's, while a user's own of that name must stay."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        return b"pvalue_adjusted_mcse" in file.readline()


def _csv(table: pd.DataFrame) -> str:
    content = table.map(_as_text).to_csv(index=False, lineterminator="\n")
    # Without the mark, Excel takes UTF-8 for the local code page.
    return content if content.isascii() else f"\ufeff{content}"


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running a name such as =1+1 as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]", cell) else cell
