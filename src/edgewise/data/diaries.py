"""From a diary's rows to subjects, and to which beeps follow each other."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.dataset import Dataset, Study
from edgewise.data.design import Keys
from edgewise.data.text import fold, value_of
from edgewise.errors import InputError, counted, joined, listed
from edgewise.estimators import requirements
from edgewise.estimators.base import Floats, varying
from edgewise.resampling.designs import Plan
from edgewise.resampling.strata import Codes

_FEWEST_PAIRS, _FEWEST_SUBJECTS = 3, 3
_MOSTLY = 0.75


@dataclass(frozen=True)
class Diary(Study):
    """A unit is a subject in one group: in two phases, a person is two units."""

    values: Floats  # (row, node), by unit and time
    units: Codes  # (row,)
    follows: NDArray[np.bool_]  # (row,): it is the beep right after the row before
    plan: Plan  # of the units

    @property
    def sizes(self) -> list[int]:
        return [int(size) for size in np.bincount(self.plan.labels[self.units])]

    @classmethod
    def of(cls, dataset: Dataset, day_given: bool, phases: bool) -> "Diary":
        """`dataset.keys` holds the subject, the time and perhaps the day.

        `phases` insists that an id in several groups is one person.
        """
        requirements.require_no_categories(dataset.observations, dataset.names, "a regression")
        keys, notes, groups = dataset.keys, list(dataset.notes), len(dataset.groups)
        people, (times, daily) = Keys.of(keys.iloc[:, 0]), _times(keys.iloc[:, 1])
        days = Keys.of(keys.iloc[:, 2]).codes if day_given else np.zeros(len(times), np.intp)
        order = np.lexsort([times, days, dataset.labels, people.codes])
        series = (people.codes * groups + dataset.labels)[order]
        steps = np.diff(times[order], prepend=np.nan)
        steps[(np.diff(series, prepend=-1) != 0) | (np.diff(days[order], prepend=-1) != 0)] = np.nan
        if (steps == 0).any():
            row = keys.iloc[order[np.argmax(steps == 0)]]
            remedy = "Remove one" if day_given else "If beeps are counted within days, add `day=`"
            raise InputError(
                f"Subject {str(row.iloc[0])!r} has {str(keys.columns[1])!r} {row.iloc[1]} twice. "
                f"{remedy}."
            )
        follows = steps == _usual_step(steps, keys.columns[1], notes)
        pairs = np.bincount(series, follows, len(people.names) * groups).reshape(-1, groups)
        present = np.bincount(series, minlength=pairs.size).reshape(-1, groups) > 0
        paired = _is_paired(present, people, keys.columns[0], phases, notes)
        kept = pairs >= _FEWEST_PAIRS
        kept &= kept.all(axis=1, keepdims=True) if paired else True
        if lost := list(compress(people.names, kept.sum(axis=1) == 0)):
            notes.append(
                f"Left out {counted(len(lost), 'subject')} with fewer "
                f"than {_FEWEST_PAIRS} pairs of "
                f"adjacent beeps{' in some group' * paired}: {listed(lost)}."
            )
        for count, where in zip(kept.sum(axis=0), dataset.phrases, strict=True):
            if count < _FEWEST_SUBJECTS:
                raise InputError(
                    f"The test needs at least {_FEWEST_SUBJECTS} subjects with adjacent beeps in "
                    f"each group, and usually dozens; {where} has {count}. "
                    f"{'Check that `day=` is the same for all beeps of a day. ' * day_given}"
                    f"{' '.join(dataset.notes)}".strip()
                )
        used = [
            f"{n:,} subjects with {int(lags):,} pairs of adjacent beeps in {where}"
            for n, lags, where in zip(
                kept.sum(axis=0), (pairs * kept).sum(axis=0), dataset.phrases, strict=True
            )
        ]
        nights = (
            "No pair crosses a day." if day_given else "Without `day=`, pairs may cross nights."
        )
        notes.append(f"Used {joined(used)}." + f" {nights}" * (not daily))
        rows, (person, labels) = kept.ravel()[series], np.nonzero(kept)
        strata = np.unique(person, return_inverse=True)[1] * paired
        units, values = (
            np.unique(series[rows], return_inverse=True)[1],
            dataset.observations.values[order[rows]],
        )
        nodes, values = _changing(dataset, values, follows[rows], labels[units], notes)
        plan = Plan(labels.astype(np.int8), strata, None, paired)
        return cls(nodes, dataset.groups, [], [], notes, values, units, follows[rows], plan)


def _times(column: "pd.Series[Any]") -> tuple[Floats, bool]:
    """Beep numbers as they are, and dates as days; and whether they were dates."""
    codes, written = pd.factorize(column)
    times = np.array([value_of(value) for value in written])
    if daily := bool(np.isnan(times).any() or ((times > 19e6) & (times < 21e6)).all()):
        # Without its time zone, a day has 24 hours also when the clocks change.
        local = [
            re.sub(r"(?<=:\d\d)(Z|[-+]\d\d:?\d\d)$", "", fold(value).upper()) for value in written
        ]
        dates = pd.to_datetime(local, format="ISO8601", errors="coerce")
        times = np.asarray((dates - dates.min()) / pd.Timedelta(days=1), float)
    if (odd := ~(times % 1 == 0)).any():
        raise InputError(
            "`time=` needs each beep's number, or a date such as "
            "2024-03-31 for daily diaries, but "
            f"{str(column.name)!r} holds {listed(written[odd], 3)}. Number the scheduled beeps, so "
            "that a missed one leaves a gap."
        )
    return times[codes], daily


def _usual_step(steps: Floats, name: Hashable, notes: list[str]) -> float:
    sizes = np.unique(steps[steps > 0])
    if not len(sizes) or sizes[0] == 1:
        return 1.0
    if (sizes % sizes[0]).any():
        raise InputError(
            f"The steps in {str(name)!r} are irregular, so adjacent beeps cannot be told. Number "
            "the scheduled beeps, so that a missed one leaves a gap."
        )
    notes.append(f"Beeps count as adjacent if {str(name)!r} rises by {sizes[0]:g}.")
    return float(sizes[0])


def _is_paired(
    present: NDArray[np.bool_], people: Keys, name: Hashable, insisted: bool, notes: list[str]
) -> bool:
    shared = present.sum(axis=1) > 1
    if shared.any() and not insisted and present.all(axis=1).mean() < _MOSTLY:
        raise InputError(
            f"Some {str(name)!r} ({listed(compress(people.names, shared), 4)}) are in several "
            "groups, but many are not. If these are different people, give them different ids. If "
            f"the groups are phases, pass `pair={str(name)!r}`."
        )
    if shared.any():
        notes.append(
            f"The same {str(name)!r} in several groups counts as one person in several phases. If "
            "each group is numbered on its own, give its people ids of their own."
        )
    return bool(shared.any())


def _changing(
    dataset: Dataset, values: Floats, follows: NDArray[np.bool_], labels: Codes, notes: list[str]
) -> tuple[list[Hashable], Floats]:
    """Without traits, ratings of a whole day and counters, which have no dynamics."""
    steps, groups = np.diff(values, axis=0)[follows[1:]], labels[follows]
    by_group = np.array([varying(steps[groups == g]) for g in range(len(dataset.groups))])
    kept = by_group.sum(axis=0) > 0
    for group, where in enumerate(dataset.phrases):
        if flat := list(compress(dataset.names, kept & ~by_group[group])):
            raise InputError(
                f"Nobody in {where} ever changes in {listed(flat)}. Leave it out with `exclude=`."
            )
    if kept.sum() < 2:
        raise InputError("A temporal network needs at least two nodes that change within subjects.")
    if not kept.all():
        names = listed(compress(dataset.names, ~kept))
        notes.append(f"Left out {names} (constant, or counting up, from beep to beep).")
    return list(compress(dataset.nodes, kept)), values[:, kept]
