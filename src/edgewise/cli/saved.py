"""The command that opens a saved result."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import edgewise as ew
from edgewise.cli.running import Run
from edgewise.results.files import saved_in


def report(
    saved_result: Annotated[Path, Argument(help="The file from --save, or the folder from --out.")],
) -> Run:
    """Print a saved result, and write its report or any other output."""
    file = saved_in(saved_result)
    return Run(lambda: ew.load(file), [file], default_report=file.with_suffix(".html"))
