"""Writing a file whole or not at all, and never over somebody's data."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from edgewise.errors import InputError

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Kind:
    """A kind of output, and which existing files it may replace.

    Going by the file itself also protects data that pandas read, or that a saved result came from.
    """

    name: str
    #: Files that end so are never data.
    suffixes: tuple[str, ...] = ()
    #: Recognises an earlier output, whatever its name.
    is_ours: Callable[[Path], bool] = lambda path: False

    def may_replace(self, path: Path) -> bool:
        return path.suffix.lower() in self.suffixes or not path.stat().st_size or self.is_ours(path)


def starts_with(mark: bytes, offset: int = 0) -> Callable[[Path], bool]:
    def check(path: Path) -> bool:
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(len(mark)).lower() == mark

    return check


REPORT = Kind("a report", (".html", ".htm"), starts_with(b"<!doctype html"))
FIGURE = Kind("a figure", (".pdf", ".svg", ".png"))


def real(path: PathLike) -> Path:
    """The file that a write would reach, through any links."""
    return Path(os.path.realpath(os.path.expanduser(path)))


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def require_suffix(path: PathLike, suffixes: tuple[str, ...]) -> None:
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: the name must end in {' or '.join(suffixes)}.")


def require_writable(path: PathLike, kind: Kind) -> None:
    with _explained(path):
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


@contextmanager
def replacing(path: PathLike, kind: Kind) -> Iterator[Path]:
    """Gives a path to write to. That file takes the place of `path` once the block has ended."""
    require_writable(path, kind)
    target = real(path)
    with (
        _explained(path),
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".edgewise-") as staging,
    ):
        staged = Path(staging, Path(path).name)
        yield staged
        with staged.open("rb+") as file:
            os.fsync(file)
        if target.exists():
            shutil.copymode(target, staged)
        os.replace(staged, target)
