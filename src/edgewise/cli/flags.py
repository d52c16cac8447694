"""Between the library's options and the command's flags."""

import ast
import csv
import inspect
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from edgewise.errors import InputError, require_choice

_RENAMED = {"n_resamples": "resamples", "rng": "seed", "n_jobs": "jobs"}


def items(flag: Sequence[str] | None) -> list[str] | None:
    """A flag's comma-separated values. Double quotes protect a comma in a name."""
    if flag is None:
        return None
    return [
        item.strip()
        for row in csv.reader(flag, skipinitialspace=True)
        for item in row
        if item.strip()
    ]


def pairs(flag: Sequence[str] | None, name: str, mark: str, example: str) -> list[tuple[str, str]]:
    found = []
    for item in items(flag) or []:
        left, _, right = item.rpartition(mark)
        if not left or not right:
            raise InputError(f"--{name} takes pairs such as {example}; got {item!r}.")
        found.append((left.strip(), right.strip()))
    return found


def cutoff_from(flag: Sequence[str] | None) -> float | dict[str, float] | None:
    if flag is None:
        return None
    try:
        if len(flag) == 1 and "=" not in flag[0]:
            return float(flag[0])
        return {node: float(cut) for node, cut in pairs(flag, "cutoff", "=", "sleep=2")}
    except ValueError:
        given = ",".join(flag)
        raise InputError(
            f"--cutoff takes a number, or pairs such as sleep=2; got {given!r}."
        ) from None


def communities_from(flag: Sequence[str] | None) -> dict[str, list[str]] | None:
    members = defaultdict(list)
    for node, community in pairs(flag, "communities", "=", "sleep=body"):
        members[community].append(node)
    return dict(members) or None


def data_from(files: Sequence[Path]) -> Path | dict[str, Path]:
    """One file, or one for each group, named after it."""
    if len(files) == 1:
        return files[0]
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("The same file is given twice.")
    stems_differ = len({file.stem.casefold() for file in files}) == len(files)
    return {file.stem if stems_differ else str(file): file for file in files}


def estimator_from(name: str, **options: Any) -> Any:
    from edgewise.estimators.choose import BY_NAME

    name = name.replace("-", "_")
    require_choice("estimator", name, ["auto", *BY_NAME])
    given = {option: value for option, value in options.items() if value is not None}
    if name == "auto" and "correlation" in given:
        name = "glasso"  # the only one of its choices that starts from correlations
    for option in given:
        takers = [n for n, kind in BY_NAME.items() if option in inspect.signature(kind).parameters]
        if name not in takers:
            raise InputError(f"--{option} needs --estimator {' or '.join(takers)}.")
    return BY_NAME[name](**given) if given else name


def _as_flag_value(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={kind}" for name, kind in value.items())
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def in_flags(message: str) -> str:
    """Reword the library's `option=value` as the command's `--option value`."""

    def reword(match: re.Match[str]) -> str:
        try:
            value = _as_flag_value(ast.literal_eval(match[2] or "''"))
        except (SyntaxError, ValueError):  # the backticks are part of a user's own text
            return match[0]
        flag = "--" + _RENAMED.get(match[1], match[1]).replace("_", "-")
        return f'{flag} "{value}"' if re.search(r"[ ']", value) else f"{flag} {value}".strip()

    return re.sub(r"`(\w+)=([^`]*)`", reword, message)
