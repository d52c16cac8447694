"""What every command does around its run. Heavy imports wait until then, so --help is quick."""

import atexit
import gc
import inspect
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import typer

from edgewise.cli import flags
from edgewise.cli.outputs import Outputs
from edgewise.errors import InputError

if TYPE_CHECKING:
    from edgewise.results.result import Result


class Run(NamedTuple):
    """What a command makes of its own flags."""

    #: Does the long work. It is called once the outputs have been checked.
    result: Callable[[], "Result"]
    #: The files that it reads.
    inputs: Sequence[Path] = ()
    introduction: str = ""
    #: Where a report goes if no output is named.
    default_report: Path | None = None


def command(plan: Callable[..., Run]) -> Callable[..., None]:
    """A Typer command with the flags and help of `plan`, and the flags of `Outputs`."""
    own, shared = (inspect.signature(source).parameters for source in (plan, Outputs))

    def run(**given: Any) -> None:
        outputs = Outputs(**{name: given.pop(name) for name in shared})
        with _ending_plainly(), _seldom_collecting():
            _carry_out(plan(**given), outputs)

    parameters = [*own.values(), *shared.values()]
    run.__name__, run.__doc__ = plan.__name__, plan.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    )
    return run


def _carry_out(run: Run, outputs: Outputs) -> None:
    from edgewise.kernels.compiling import announcing_compiles
    from edgewise.results.text import paragraph

    outputs.refuse_unusable(run.inputs)
    if run.introduction:
        outputs.say(f"{paragraph(run.introduction)}\n")
    with announcing_compiles():
        result = run.result()
    summary, notes = (tuple(map(flags.in_flags, part)) for part in (result.summary, result.notes))
    outputs.deliver(replace(result, summary=summary, notes=notes), run.default_report)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Imports make very many lasting objects. Searching them for garbage, over and over and once
    more at the exit, would take a quarter of a usual run."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def _ending_plainly() -> Iterator[None]:
    """Bad input ends in one message and status 2; Ctrl-C ends at once."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # for names outside the console's code page
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except InputError as error:
        print(f"Error: {flags.in_flags(str(error))}", file=sys.stderr)
        raise typer.Exit(2) from None
    except MemoryError:
        print("Error: Out of memory. Use fewer --jobs, nodes, rows or draws.", file=sys.stderr)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr, flush=True)
        os._exit(130)  # a normal exit would wait for a thread that is still compiling
