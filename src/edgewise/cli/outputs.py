"""The flags that say where a result goes, checked before the run and served after it."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, combinations, count
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

from edgewise.errors import InputError
from edgewise.results import files
from edgewise.results.files import SAVED

if TYPE_CHECKING:
    from edgewise.results.result import Result

_ALWAYS_IN_FOLDER = ("tests.csv", "networks.csv", "edges.csv", "diagnostics.csv", "description.csv")
# In rows of tables, and in edges: up to here, a file adds a few seconds to --out.
_QUICK_CELL_BY_CELL, _QUICK_TO_DRAW = 20_000, 200_000


class File(NamedTuple):
    path: Path
    kind: files.Kind
    write: Callable[["Result", Path], Any]
    #: Of a file that only --out asks for: it is left out where this is false.
    is_quick: Callable[["Result"], bool] | None = None


def _path(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, show_default=False)


@dataclass(frozen=True)
class Outputs:
    """Each field is a flag of every command."""

    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False
    report: Annotated[Path | None, _path("FILE.html", "Write a report for the browser.")] = None
    figure: Annotated[Path | None, _path("FILE.pdf|svg|png", "Write the main figure.")] = None
    excel: Annotated[Path | None, _path("FILE.xlsx", "Write the tables as a workbook.")] = None
    graphml: Annotated[Path | None, _path("FILE", "Write the networks as GraphML.")] = None
    save: Annotated[Path | None, _path("FILE", "Save the result, for edgewise report.")] = None
    out: Annotated[
        Path | None, _path("FOLDER", "Write all of these here, with the methods and CSV tables.")
    ] = None

    def refuse_unusable(self, inputs: Sequence[Path]) -> None:
        named, folder = self._named(), self.out and files.real(self.out)
        sources = [source for source in map(files.real, inputs) if os.path.exists(source)]
        paths = [file.path for file in named + self._in_folder()] + self._table_paths()
        for path in paths:
            if os.path.exists(real := files.real(path)) and any(map(real.samefile, sources)):
                raise InputError(f"Writing {path} would overwrite the input. Choose another name.")
        folders = [folder, *folder.parents] if folder else []
        for first, second in combinations([*paths, *folders], 2):
            if _is_same(first, second):
                raise InputError(f"Two outputs would be written to {first}. Rename one.")
        for file in named:
            if (parent := files.real(file.path).parent) in folders and not os.path.exists(parent):
                file.kind.require_suffix(file.path)  # --out makes its folder
            else:
                files.require_writable(file.path, file.kind)
        if self.out:
            self._refuse_unusable_folder(self.out)

    def deliver(self, result: "Result", default_report: Path | None) -> None:
        """Print and write everything. What fails does not stop the rest, or lose the result."""
        from edgewise.results.archive import ARCHIVE

        asked = self._named() + self._in_folder()
        failures: list[Exception] = []
        saved = False
        with _collecting(failures):
            self._print(result)
        if self.out:
            with _collecting(failures):
                _write_folder(result, self.out)
        for file in asked:
            with _collecting(failures):
                _write(result, file)
                saved |= file.kind is ARCHIVE
        if default_report and not asked:
            with _collecting(failures):
                self.say(f"\nReport: {_new_report(result, default_report)}")
        if not failures:
            return
        rescue = "" if saved else _rescued(result)
        if unforeseen := [error for error in failures if not isinstance(error, InputError)]:
            unforeseen[-1].add_note(rescue)
            raise unforeseen[-1]
        raise InputError(" ".join([*map(str, failures), rescue]).strip())

    def say(self, words: str) -> None:
        """Print beside the result, where it cannot spoil the JSON."""
        print(words, file=sys.stderr if self.as_json else None, flush=True)

    def _print(self, result: "Result") -> None:
        try:
            sys.stdout.writelines(result.json_pieces() if self.as_json else [str(result)])
            print(flush=True)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit fails again
            if not isinstance(error, BrokenPipeError):  # a reader such as `head` has had enough
                raise InputError(f"Cannot print the result: {error.strerror}.") from None

    def _named(self) -> list[File]:
        return [
            file._replace(path=path, is_quick=None)
            for flag, file in _files().items()
            if (path := getattr(self, flag, None))
        ]

    def _in_folder(self) -> list[File]:
        """What --out adds to the tables. `--out x --report x/report.html` is one file."""
        if self.out is None:
            return []
        usual = {flag: f._replace(path=self.out / f.path) for flag, f in _files().items()}
        return [
            file
            for flag, file in usual.items()
            if not ((own := getattr(self, flag, None)) and _is_same(own, file.path))
        ]

    def _table_paths(self) -> list[Path]:
        from edgewise.results.folder import TABLE_FILES

        names = ("summary.txt", "result.json", *TABLE_FILES)
        return [self.out / name for name in names] if self.out else []

    def _refuse_unusable_folder(self, out: Path) -> None:
        from edgewise.results.folder import TABLE

        folder = files.real(out)
        with files.explained(out):
            nearest = next(path for path in (folder, *folder.parents) if path.exists())
            TemporaryFile(dir=nearest).close()
        if nearest != folder:
            return
        for path in self._table_paths():
            # Whether the result has the other tables is not known yet, and a user's own may stay.
            if path.name in _ALWAYS_IN_FOLDER or path.suffix != ".csv" or path.is_dir():
                files.require_writable(path, TABLE if path.suffix == ".csv" else files.TEXT)
        for file in self._in_folder():
            files.require_writable(file.path, file.kind)
            if files.real(file.path).exists() and not (folder / SAVED).exists():
                raise InputError(
                    f"{file.path} is not from an earlier run, and --out would overwrite it. "
                    "Choose another folder, or move that file."
                )


def _files() -> dict[str, File]:
    """By flag, with their names under --out."""
    from edgewise.results import archive, graphs, workbook
    from edgewise.results.result import Result

    def methods(result: Result, path: Path) -> None:
        files.write_text(path, files.TEXT, f"{result.methods_text()}\n")

    def figure(result: Result, path: Path) -> None:
        result.plot(path=path)

    def few_rows(result: Result) -> bool:
        return sum(map(len, result.tables().values())) <= _QUICK_CELL_BY_CELL

    def few_edges(result: Result) -> bool:
        return len(result.edges) <= _QUICK_TO_DRAW

    return {
        "save": File(Path(SAVED), archive.ARCHIVE, Result.save),
        "methods": File(Path("methods.txt"), files.TEXT, methods),
        "excel": File(Path("tables.xlsx"), workbook.WORKBOOK, Result.to_excel, few_rows),
        "graphml": File(Path("networks.graphml"), graphs.GRAPHML, Result.to_graphml, few_rows),
        "report": File(Path("report.html"), files.REPORT, Result.report, few_edges),
        "figure": File(Path("figure.pdf"), files.FIGURE, figure, few_edges),
    }


def _is_same(first: Path, second: Path) -> bool:
    # Most disks of Windows and macOS ignore case.
    return str(files.real(first)).casefold() == str(files.real(second)).casefold()


@contextmanager
def _collecting(failures: list[Exception]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        failures.append(error)


def _rescued(result: "Result") -> str:
    """Save it among the temporary files, which may be on another disk, and say so."""
    try:
        result.save(path := Path(mkdtemp(prefix="edgewise-"), SAVED))
    except (OSError, InputError):
        return "The result could not be saved among the temporary files either."
    return f"The result is kept in {path}; edgewise report writes any output from that file."


def _write_folder(result: "Result", folder: Path) -> None:
    from edgewise.results.folder import write_tables

    texts = {"summary.txt": [f"{result}\n"], "result.json": chain(result.json_pieces(), "\n")}
    write_tables(result, folder, texts)


def _write(result: "Result", file: File) -> None:
    if file.is_quick is None or file.is_quick(result):
        file.write(result, file.path)
        return
    with files.explained(file.path):
        Path(os.path.expanduser(file.path)).unlink(missing_ok=True)  # an earlier run's
    print(
        f"Left out {file.path.name}, which takes long for so large a result. edgewise report "
        f"writes it from {file.path.with_name(SAVED)} if you ask for it.",
        file=sys.stderr,
    )


def _new_report(result: "Result", wanted: Path) -> Path:
    """Nobody chose this name, so it replaces nothing, and a read-only folder is no failure."""
    from edgewise.report.page import html

    page = html(result)
    try:
        return _write_beside(wanted.absolute(), page)
    except InputError:
        with files.explained(wanted):
            return _write_beside(Path(mkdtemp(prefix="edgewise-"), wanted.name), page)


def _write_beside(wanted: Path, page: str) -> Path:
    numbered: Iterator[Path] = (wanted.with_stem(f"{wanted.stem}-{n}") for n in count(2))
    with files.explained(wanted):
        path = next(
            path
            for path in chain([wanted], numbered)
            if not os.path.lexists(path) or (path.is_file() and path.read_bytes() == page.encode())
        )
    files.write_text(path, files.REPORT, page)
    return path
