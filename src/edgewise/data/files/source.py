"""A file that is being read: its options, its limits, and the notes on it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from edgewise.errors import InputError, listed, suggestion

MOST_BYTES = 2 * 1024**3
MOST_CELLS = 250_000_000  # as many numbers as fit in those bytes


@dataclass(frozen=True)
class Source:
    path: Path
    encoding: str | None = None
    sheet: str | int | None = None
    #: So many leading columns of a text file are not parsed as numbers.
    text_columns: int = 0
    #: Set for an analysis, which then does not wait for a file that it would refuse.
    most_rows: int | None = None
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return str(self.path)

    def note(self, done: str) -> None:
        # Results are passed around, so they don't tell the folder.
        self.notes.append(f"In {self.path.name}, {done}.")

    def require_few_bytes(self, count: int, when: str = "") -> None:
        if count > MOST_BYTES:
            raise InputError(
                f"{self} is larger than the limit of 2 GB{when}. Save only the rows and columns "
                "that you need."
            )

    def require_few_cells(self, rows: int, columns: int) -> None:
        if self.most_rows and rows > self.most_rows:
            raise InputError(f"{self} has {rows:,} rows; the limit is {self.most_rows:,}.")
        if rows * columns > MOST_CELLS:
            raise InputError(
                f"{self} has {rows:,} rows and {columns:,} columns; the limit is {MOST_CELLS:,} "
                "cells. Save only those that you need."
            )

    @contextmanager
    def read_as(self, kind: str) -> Iterator[None]:
        """The libraries raise all sorts of errors at a damaged file."""
        try:
            yield
        except (InputError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in calamine is no Exception
            cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
            raise InputError(
                f"Cannot read {self} as {kind} ({cause}). It may be damaged, cut off, locked with "
                "a password, or of another kind than its name says. Save or download it again."
            ) from None

    def chosen(self, names: Sequence[str], noun: str) -> str:
        """What `sheet` means: a name or, failing that, a number from 1."""
        if self.sheet is None:
            raise InputError(
                f"{self} has more than one {noun} ({listed(names, 20)}). Choose one with `sheet=`."
            )
        wanted = str(self.sheet)
        alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        by_number = [names[int(wanted) - 1]] if wanted in map(str, range(1, len(names) + 1)) else []
        by_name = [wanted] if wanted in names else alike
        found = by_name + by_number if isinstance(self.sheet, str) else by_number + by_name
        if not found:
            numbers = f" Numbers run from 1 to {len(names)}." * wanted.lstrip("-").isdecimal()
            raise InputError(
                f"{self} has no {noun} {wanted!r}. {suggestion(wanted, names)}{numbers}"
            )
        return found[0]
