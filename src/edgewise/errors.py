"""The error that edgewise raises on purpose, and help with wording it."""

import os
from collections.abc import Hashable, Iterable, Sequence
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any, SupportsInt


class InputError(ValueError):
    """The data or an option cannot be used. The message names the cause and a remedy."""


def extra(module: str, name: str) -> Any:
    """Import a library that one of the optional extras brings."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'This needs {module}, of the {name} extra: python -m pip install "edgewise[{name}]"'
        ) from None


def as_path(given: object) -> Path:
    """With ~ as the home folder. `Path.expanduser` would raise at a name such as ~draft."""
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise InputError(f"This needs the path of a file or folder; got {given!r:.60}.")
    return Path(os.path.expanduser(given))


def listed(names: Iterable[Hashable], most: int = 8) -> str:
    """Quote names for a message, cutting a long list short."""
    return joined([repr(str(name)) for name in names], most)


def joined(phrases: Sequence[str], most: int = 8) -> str:
    if len(phrases) > most:
        return f"{', '.join(phrases[:most])} and {len(phrases) - most:,} more"
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if int(count) == 1 else 's'}"


def suggestion(wanted: Hashable, known: Iterable[Hashable], most: int = 12) -> str:
    """A sentence that offers the nearest of the `known` names, or else lists them."""
    by_folded = {str(name).casefold(): name for name in known}
    close = get_close_matches(str(wanted).casefold(), by_folded, n=1)
    if close:
        return f"Did you mean {str(by_folded[close[0]])!r}?"
    return f"The choices are {listed(by_folded.values(), most)}."


def require_choice(option: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(
            f"`{option}=` must be one of {', '.join(map(repr, choices))}; got {value!r:.60}."
        )
