"""A whole result as one file. docs/output.md describes the format."""

import json
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise import __version__
from edgewise.errors import InputError
from edgewise.results import files
from edgewise.results.codec import Decoder, Encoder, UnknownContent
from edgewise.results.result import Result

FORMAT_VERSION = 1
_MANIFEST = "edgewise.json"
_LARGEST_DEFLATED = 2**20  # in bytes, of floats, which take long and hardly shrink


def _is_archive(file: Path) -> bool:
    """By the name of its first member, which even a truncated archive has."""
    with file.open("rb") as opened:
        head = opened.read(30 + len(_MANIFEST))
    return head.startswith(b"PK") and head.endswith(_MANIFEST.encode())


ARCHIVE = files.Kind("a saved result", is_ours=lambda f: f.suffix == ".edgewise" or _is_archive(f))


def save(result: Result, path: files.PathLike) -> None:
    encoder = Encoder()
    manifest = {
        "format": "edgewise result",
        "format_version": FORMAT_VERSION,
        "edgewise_version": __version__,
        "result": encoder.value(result),
    }
    with files.replacing(path, ARCHIVE) as staged, zipfile.ZipFile(staged, "w") as archive:
        content = json.dumps(manifest, allow_nan=False)
        archive.writestr(zipfile.ZipInfo(_MANIFEST), content, zipfile.ZIP_DEFLATED)
        for name, array in encoder.arrays.items():
            entry = zipfile.ZipInfo(name)
            if array.dtype.kind != "f" or array.nbytes <= _LARGEST_DEFLATED:
                entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: files.PathLike) -> Result:
    """Open a result that `Result.save` wrote, in this release or an earlier one.

    `path` may also be a folder from the command's --out.
    """
    path = files.saved_in(path)
    file = files.real(path)
    try:
        marked = _is_archive(file)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with zipfile.ZipFile(file) as archive:
            marked |= _MANIFEST in archive.namelist()
            return _opened(archive)
    except UnknownContent as error:
        raise InputError(
            f"{path} was saved by a newer release than edgewise {__version__}: it has {error}. "
            "Upgrade with: python -m pip install --upgrade edgewise"
        ) from None
    except MemoryError:
        raise
    except Exception as error:  # zipfile, zlib, json, NumPy and pandas each have their own
        if marked:
            raise InputError(
                f"{path} is damaged or incomplete. Copy it again, or repeat the run."
            ) from error
        raise InputError(
            f"{path} is not a saved result, or is damaged. `result.save` and --save write one."
        ) from None


def _opened(archive: zipfile.ZipFile) -> Result:
    def array(name: str) -> NDArray[Any]:
        with archive.open(name) as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format_version"] > FORMAT_VERSION:
        raise UnknownContent(f"format {manifest['format_version']}")
    if _release(manifest["edgewise_version"]) > _release(__version__):
        raise UnknownContent(f"version {manifest['edgewise_version']}")
    if damaged := archive.testzip():
        raise ValueError(f"The checksum of {damaged} is wrong.")
    result = Decoder(array).value(manifest["result"])
    if not isinstance(result, Result):
        raise TypeError("It holds no result.")
    return result


def _release(version: str) -> list[int]:
    """Major and minor: a patch does not change what a result means."""
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
