"""Signs of life on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from edgewise.kernels.compiling import announcing_compiles

_SECONDS_BETWEEN_LINES = 15


class Progress:
    """Counts finished draws. This base class shows nothing."""

    def start(self, total: int, activity: str | None = None) -> None:
        pass

    def advance(self, done: int) -> None:
        pass


class _Lines(Progress):
    """Occasional plain lines, for a log file."""

    def __init__(self, activity: str) -> None:
        self.activity = activity

    def start(self, total: int, activity: str | None = None) -> None:
        self.total, self.done, self.activity = total, 0, activity or self.activity
        self.started = self.next_line = time.monotonic()

    def advance(self, done: int) -> None:
        self.done += done
        now = time.monotonic()
        if now >= self.next_line or self.done == self.total:
            left = timedelta(seconds=round((now - self.started) * (self.total / self.done - 1)))
            print(f"{self.activity}: {self.done:,} of {self.total:,}, {left} left", file=sys.stderr)
            self.next_line = now + _SECONDS_BETWEEN_LINES


class _Bar(Progress):
    def __init__(self, activity: str) -> None:
        from rich import console, progress

        self.activity = activity
        self.bar = progress.Progress(
            "{task.description}",
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            "{task.fields[unit]}",
            # Rich's notebook mode needs ipywidgets; notebooks redraw a terminal's line without.
            console=console.Console(stderr=True, force_terminal=True, force_jupyter=False),
            speed_estimate_period=3600,
            transient=True,
            redirect_stdout=False,
        )
        self.task = self.bar.add_task("Estimating", total=None, unit="")

    def start(self, total: int, activity: str | None = None) -> None:
        self.bar.reset(self.task, total=total, description=activity or self.activity, unit="left")
        self.bar.advance(self.task, 0)  # the first sample of the speed

    def advance(self, done: int) -> None:
        self.bar.advance(self.task, done)


@contextmanager
def showing_progress(activity: str, wanted: bool | None) -> Iterator[Progress]:
    """A bar in a terminal or notebook unless `wanted` is False; elsewhere lines if it is True."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if wanted is None else wanted):
        yield Progress()
        return
    with announcing_compiles():
        if watched:
            shown = _Bar(activity)
            with shown.bar:
                yield shown
        else:
            yield _Lines(activity)
