"""Which rows are used, given their gaps, and whether they are enough."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from edgewise.data.selection import Selection
from edgewise.errors import InputError, counted, joined
from edgewise.resampling.strata import Codes

FEWEST_ROWS = 5
_PAIRWISE = "each correlation uses the rows that have both answers"

Flags = NDArray[np.bool_]


def usable_rows(
    nodes: list[Hashable],
    values: NDArray[np.float64],
    needed: dict[Hashable, Flags],
    selection: Selection,
    cells: Codes,
    phrases: list[str],
) -> tuple[Flags, list[str]]:
    """The rows that the rule for gaps keeps, and notes. No rule keeps a gap in a `needed` one."""
    gaps, notes, missing = np.isnan(values), [], selection.missing
    holed = {nodes[j]: gaps[:, j] for j in np.flatnonzero(gaps.any(axis=0))}
    fatal = needed | (holed if missing == "listwise" else {})
    blank = np.asarray(gaps.all(axis=1))
    usable = ~np.any([blank, *fatal.values()], axis=0)
    if not usable.all():
        where = _most_gaps(fatal)
        if missing != "listwise" and blank.any():
            where = f"{where} No node is answered in {counted(blank.sum(), 'row')}.".strip()
        remedy = ""
        if any(flags.mean() > 0.3 for flags in needed.values()):
            remedy = ". If that is recorded once for each person, repeat it in their other rows"
        require_rows(phrases, cells[usable], f" without gaps. {where[:-1]}{remedy}")
        used = [
            f"{np.sum(usable & (cells == c)):,} of {np.sum(cells == c):,} in {phrase}"
            for c, phrase in enumerate(phrases)
        ]
        notes.append(
            f"Left out {counted(np.sum(~usable), 'row')} with a missing value"
            f"{' (listwise deletion)' * (missing == 'listwise')}. Rows used: {joined(used)}. "
            f"{where}"
        )
    if holed and gaps[usable].any():
        rule = selection.imputation if missing == "impute" else _PAIRWISE
        shares = [f"{gaps[usable & (cells == c)].mean():.1%} in {p}" for c, p in enumerate(phrases)]
        notes.append(
            f"Kept {counted(gaps[usable].any(axis=1).sum(), 'row')} with gaps: {rule}. "
            f"Answers missing: {joined(shares)}. {_most_gaps(holed)}"
        )
    return usable, notes


def _most_gaps(gaps: dict[Hashable, Flags]) -> str:
    counts = sorted(
        ((int(flags.sum()), str(name)) for name, flags in gaps.items()), key=lambda c: -c[0]
    )
    worst = [f"{name!r} ({n:,})" for n, name in counts[:3] if n]
    return f"Most gaps are in {joined(worst)}." if worst else ""


def require_rows(phrases: list[str], cells: Codes, detail: str) -> None:
    for phrase, size in zip(phrases, np.bincount(cells, minlength=len(phrases)), strict=True):
        if size < FEWEST_ROWS:
            remedy = " Choose the groups with `groups=`." if len(phrases) > 2 and not detail else ""
            raise InputError(
                f"A network needs at least {FEWEST_ROWS} rows, and usually hundreds; "
                f"{phrase} has {counted(size, 'row')}{detail}.{remedy}"
            )
