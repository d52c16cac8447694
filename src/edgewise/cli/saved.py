"""The command that opens a saved result."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import edgewise as ew
from edgewise.cli.running import Run


def report(
    saved_result: Annotated[Path, Argument(help="From --save, or --out's result.edgewise.")],
) -> Run:
    """Print a saved result, and write its report or any other output."""
    beside = saved_result.expanduser().parent / f"{saved_result.stem}.html"
    return Run(lambda: ew.load(saved_result), [saved_result], default_report=beside)
