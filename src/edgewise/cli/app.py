"""The `edgewise` program and its commands."""

from typing import Annotated

import typer
from typer import Option

import edgewise as ew
from edgewise.cli.compare import compare, stability
from edgewise.cli.demo import demo
from edgewise.cli.dynamics import dynamics
from edgewise.cli.power import power
from edgewise.cli.running import command
from edgewise.cli.saved import report

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"edgewise {ew.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Do your groups' networks differ, where, and how sure can you be?"""


for plan in (demo, compare, stability, dynamics, power, report):
    app.command()(command(plan))
