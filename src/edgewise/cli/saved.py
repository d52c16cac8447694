"""The command that opens a saved result."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument

import edgewise as ew
from edgewise.cli.outputs import SAVED
from edgewise.cli.running import Run


def report(
    saved_result: Annotated[Path, Argument(help="The file from --save, or the folder from --out.")],
) -> Run:
    """Print a saved result, and write its report or any other output."""
    given = Path(os.path.expanduser(saved_result))
    file = given / SAVED if os.path.isdir(given) else given
    return Run(lambda: ew.load(file), [file], default_report=file.with_suffix(".html"))
