"""What Qualtrics adds to the answers in an export."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable

import pandas as pd

from edgewise.data.text import fold, value_of
from edgewise.errors import counted

_RECORDS = re.compile(
    "(start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|responseid"
    "|recipient(lastname|firstname|email)|external(data)?reference|location(lat|long)itude"
    "|distributionchannel|userlanguage"
)
_ADDED = re.compile(
    r".*[_.](first.?click|last.?click|page.?submit|click.?count)|.*_do(_.+)?|.*_\d+_text"
    r"|q_(recaptcha|relevantid|totalduration|ballotbox|duplicate|straightlining|unanswered).*"
)
_TRIALS = {"survey preview": 1, "survey test": 2}  # and their codes in a numeric export


def _key(name: Hashable) -> str:
    """SPSS and R respell "Duration (in seconds)"."""
    return re.sub("[^a-z]", "", str(name).lower())


def is_export(names: Iterable[Hashable]) -> bool:
    found = {key for name in names if _RECORDS.fullmatch(key := _key(name))}
    return len(found - {"status", "startdate", "enddate", "progress"}) > 1 and len(found) > 2


def own_columns(names: Collection[Hashable]) -> set[Hashable]:
    """Those that describe a response, its timing or its display, and are no answers."""
    if not is_export(names):
        return set()
    return {n for n in names if _RECORDS.fullmatch(_key(n)) or _ADDED.fullmatch(str(n).lower())}


def extra_headers(rows: list[list[str]]) -> int:
    """Below the names stand the questions' texts and, but for Excel, their import ids."""
    for position, row in enumerate(rows[1:3], 1):
        if any(re.match("""{["']ImportId""", cell) for cell in row[:2]):
            return position
    return int(len(rows) > 1 and is_export(rows[0]) and is_export(rows[1]))


def without_previews(table: pd.DataFrame, note: Callable[[str], None]) -> pd.DataFrame:
    """Without the author's own trial runs, unless there is nothing else."""
    if "Status" not in table.columns or not is_export(table.columns):
        return table
    status = table["Status"].astype(object)
    trials = [
        cell
        for cell in status.dropna().unique()
        if fold(cell) in _TRIALS or value_of(cell) in _TRIALS.values()
    ]
    flags = status.isin(trials)
    if flags.all() or not flags.any():
        return table
    note(f"left out {counted(flags.sum(), 'row')} that Qualtrics marks as a preview or test")
    return table[~flags]
