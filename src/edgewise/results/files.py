"""Writing a file whole or not at all, and never over somebody's data."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from edgewise.errors import InputError, as_path

PathLike = str | os.PathLike[str]
#: The saved result in a folder from --out.
SAVED = "result.edgewise"


@dataclass(frozen=True)
class Kind:
    """A kind of output, and which existing files it may replace.

    Going by the file itself also protects data that pandas read, or that a saved result came from.
    """

    name: str
    #: The endings that its name may have; any, if there are none.
    suffixes: tuple[str, ...] = ()
    #: Recognises an earlier output, where the ending does not rule out that a file holds data.
    is_ours: Callable[[Path], bool] | None = None

    def may_replace(self, file: Path) -> bool:
        ours = self.is_ours(file) if self.is_ours else file.suffix.lower() in self.suffixes
        return ours or not file.stat().st_size

    def require_suffix(self, path: PathLike) -> None:
        if self.suffixes and as_path(path).suffix.lower() not in self.suffixes:
            raise InputError(
                f"Cannot write {path}: the name of {self.name} ends in "
                f"{' or '.join(self.suffixes)}."
            )


REPORT = Kind("a report", (".html", ".htm"))
FIGURE = Kind("a figure", (".pdf", ".svg", ".png"))
TEXT = Kind("a text", (".txt", ".json"))


def real(path: PathLike) -> Path:
    """The file that a write would reach, through any links."""
    return Path(os.path.realpath(as_path(path)))


def saved_in(path: PathLike) -> Path:
    """The saved result of a folder from --out; any other path stands for itself."""
    given = as_path(path)
    return given / SAVED if os.path.isdir(given) else given


@contextmanager
def explained(path: PathLike) -> Iterator[None]:
    """A full disk, or a missing right, ends in one message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def require_writable(path: PathLike, kind: Kind) -> None:
    with explained(path):
        target = real(path)
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only.")
        if target.exists() and not kind.may_replace(target):
            raise InputError(
                f"{path} exists and is not {kind.name} as edgewise wrote it, so it may be an "
                "input, which is never overwritten. Choose another name, or move that file."
            )
        tempfile.TemporaryFile(dir=target.parent).close()
    kind.require_suffix(path)


@contextmanager
def replacing(path: PathLike, kind: Kind) -> Iterator[Path]:
    """Gives a path to write to. That file takes the place of `path` once the block has ended."""
    with explained(path), replacing_all({path: kind}) as (staged,):
        yield staged


@contextmanager
def replacing_all(kinds: Mapping[PathLike, Kind]) -> Iterator[list[Path]]:
    """No file is replaced until all the new ones are on the disk."""
    with ExitStack() as cleanup:
        targets = {}
        for path, kind in kinds.items():
            require_writable(path, kind)
            staging = tempfile.TemporaryDirectory(dir=real(path).parent, prefix=".edgewise-")
            targets[Path(cleanup.enter_context(staging), Path(path).name)] = real(path)
        yield list(targets)
        for staged, target in targets.items():
            with staged.open("rb+") as file:
                os.fsync(file)
            if target.exists():
                shutil.copymode(target, staged)
        for staged, target in targets.items():
            os.replace(staged, target)


def write_text(path: PathLike, kind: Kind, text: str) -> None:
    with replacing(path, kind) as staged:
        staged.write_bytes(text.encode(errors="backslashreplace"))
