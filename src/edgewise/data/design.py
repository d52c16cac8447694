"""The columns that say how the rows were collected: people, waves, clusters and strata."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.selection import as_list
from edgewise.data.tables import find_columns
from edgewise.data.text import Column, fold, id_key, levels_of, number
from edgewise.errors import InputError, counted, joined, listed
from edgewise.resampling.designs import Plan
from edgewise.resampling.strata import Codes

_DIARY = ("subject", "time", "day")
_SINGLE, _SEVERAL = ("pair", "wave", "cluster", *_DIARY), ("strata", "covariates")


@dataclass(frozen=True)
class DesignOptions:
    """Each option as a list of columns, and the waves to compare."""

    pair: Any = None
    wave: Any = None
    cluster: Any = None
    strata: Any = None
    covariates: Any = None
    waves: Iterable[Hashable] | None = None
    subject: Any = None
    time: Any = None
    day: Any = None

    def __post_init__(self) -> None:
        for option in (*_SINGLE, *_SEVERAL):
            given = getattr(self, option)
            names = as_list(given)
            if hasattr(given, "iloc") or (option in _SINGLE and len(names) > 1):
                what = "the name of one column" if option in _SINGLE else "the names of columns"
                raise InputError(f"`{option}=` takes {what} in the data.")
            object.__setattr__(self, option, list(dict.fromkeys(names)))
        if self.waves is not None:
            object.__setattr__(self, "waves", as_list(self.waves))
            if not self.wave:
                raise InputError("`waves=` needs `wave=`, the column that holds each row's wave.")
        if self.wave and not self.pair:
            raise InputError("`wave=` needs `pair=`, the id column that matches a person's rows.")
        if self.pair and self.strata and not self.wave:
            raise InputError(
                "With `pair=`, rows already swap only within a person, so `strata=` has nothing "
                "to add. Leave it out."
            )

    def by_option(self) -> dict[str, list[Hashable]]:
        return {option: getattr(self, option) for option in (*_SINGLE, *_SEVERAL)}

    def columns(self) -> list[Hashable]:
        return list(dict.fromkeys(name for names in self.by_option().values() for name in names))

    def found_in(self, table: pd.DataFrame) -> "DesignOptions":
        """With the names as the table spells them."""
        found = {o: find_columns(names, table.columns, o) for o, names in self.by_option().items()}
        for option in ("pair", "wave", *_DIARY):
            for other, names in found.items():
                if other != option and set(names) & set(found[option]):
                    raise InputError(
                        f"{listed(found[option])} cannot be both `{option}=` and `{other}=`. Leave "
                        f"it out of `{other}=`."
                    )
        return DesignOptions(**found, waves=self.waves)

    def settings(self) -> dict[str, Any]:
        return {
            option: (names[0] if names else None) if option in _SINGLE else names
            for option, names in self.by_option().items()
            if self.subject or option not in _DIARY
        }

    def diary_columns(self) -> list[Hashable]:
        return [name for option in _DIARY for name in getattr(self, option)]


class Keys(NamedTuple):
    """Each row's value in an id column, as its rank; -1 for a gap."""

    codes: Codes
    names: list[Any]

    @classmethod
    def of(cls, column: Column, missing_codes: Sequence[object] = ()) -> "Keys":
        levels = levels_of(column, missing_codes)
        keys = [id_key(key) for key in levels.keys]
        _, firsts, ranks = np.unique(np.array(keys, object), return_index=True, return_inverse=True)
        return cls(np.append(ranks, -1)[levels.codes], [levels.spellings[k][0] for k in firsts])


class Sampling:
    """The design's columns for the rows of `table`, whose groups and waves are known."""

    def __init__(
        self,
        table: pd.DataFrame,
        options: DesignOptions,
        labels: Codes,
        waves: Codes,
        missing_codes: Sequence[object],
    ) -> None:
        self.options, self.labels, self.waves = options, labels, waves
        negative = [code for code in missing_codes if not number(fold(code)) >= 0]  # 99 is an id
        self.people = Keys.of(table[options.pair[0]], negative) if options.pair else None
        self.clusters = Keys.of(table[options.cluster[0]], negative) if options.cluster else None
        self.diary = [Keys.of(table[name], negative) for name in options.diary_columns()]
        self.strata = [Keys.of(table[name], missing_codes) for name in options.strata]

    def gaps(self) -> dict[Hashable, NDArray[np.bool_]]:
        names = [
            *self.options.pair,
            *self.options.cluster,
            *self.options.strata,
            *self.options.diary_columns(),
        ]
        keys = [
            key
            for key in (self.people, self.clusters, *self.strata, *self.diary)
            if key is not None
        ]
        return {name: key.codes < 0 for name, key in zip(names, keys, strict=True)}

    def ids(self) -> list[Codes]:
        """The ids whose repeats the design allows for."""
        return [
            key.codes for key in (self.people, self.clusters, *self.diary[:1]) if key is not None
        ]

    def matched_rows(self, usable: NDArray[np.bool_], phrases: list[str]) -> tuple[Codes, str]:
        """The rows of everyone who is complete, by id and occasion; and a note on the others."""
        assert self.people is not None
        waved, people = bool(self.options.wave), self.people.codes
        when, known = self.waves if waved else self.labels, np.flatnonzero(people >= 0)
        seen = np.zeros((len(self.people.names), 2 if waved else len(phrases)), np.intp)
        first_cells = np.zeros(len(seen), np.intp)
        if waved:
            self._require_within(self.people, "pair", self.labels, known, "group", _RENUMBER)
            first_cells[people[known]] = 2 * self.labels[known]
        np.add.at(seen, (people[known], when[known]), 1)
        cells = first_cells[:, None] + np.arange(seen.shape[1])
        self._require_one_row_each(seen, cells, phrases)
        rows = np.full(seen.shape, -1)
        rows[people[usable], when[usable]] = np.flatnonzero(usable)
        complete = (rows >= 0).all(axis=1)
        note = f"Matched {complete.sum():,} people by {listed(self.options.pair)}."
        if not complete.all():
            lacking = np.bincount(cells[rows < 0], minlength=len(phrases))
            where = [f"{n:,} in {phrase}" for n, phrase in zip(lacking, phrases, strict=True) if n]
            note += f" Left out {np.sum(~complete):,} without a usable row: {joined(where)}."
        return rows[complete].ravel(), note

    def _require_one_row_each(self, seen: Codes, cells: Codes, phrases: list[str]) -> None:
        """`seen` (person, occasion) counts rows, and `cells` says where those are."""
        assert self.people is not None
        name, names = str(self.options.pair[0]), self.people.names
        if seen.max(initial=0) > 1:
            person, occasion = np.unravel_index(seen.argmax(), seen.shape)
            remedy = "Remove the extra rows, or tell the ids apart by more than case or zeros."
            if np.mean(seen[seen > 0] > 1) > 0.5 and not self.options.wave:
                several = "strata" if (seen > 0).sum(axis=1).max() > 1 else "cluster"
                remedy = (
                    "If those are two waves, add `wave=`. For many rows of each person, use "
                    f"`{several}={name!r}` in place of `pair=`."
                )
            raise InputError(
                f"{name!r} {names[person]} has {seen.max()} rows in "
                f"{phrases[cells[person, occasion]]}, and `pair=` matches one with one. {remedy}"
            )
        if not seen.all(axis=1).any():
            examples = listed([names[k] for k in seen.argmax(axis=0)] if len(seen) else [])
            raise InputError(
                f"No {name!r} occurs in {'both' if seen.shape[1] == 2 else 'all'} "
                f"{'waves' if self.options.wave else 'groups'}; the first ids are {examples}. Make "
                "the ids match or, if the people differ, leave out `pair=`."
            )

    def plan(self, rows: Codes, phrases: list[str]) -> tuple[Plan, list[str]]:
        """The plan for these `rows`, which `matched_rows` gave if there are people; and notes."""
        waves = 2 if self.options.wave else 1
        paired = self.people is not None and waves == 1
        strata = np.zeros(len(self.labels), np.intp)
        for keys in self.strata:
            strata = np.unique(
                strata * (len(keys.names) + 1) + keys.codes + 1, return_inverse=True
            )[1]
        if self.people is not None:
            if self.clusters is not None:
                self._require_within(self.people, "pair", self.clusters.codes, rows, "cluster", "")
            self._require_within(self.people, "pair", strata, rows, "stratum", "")
            strata = self.people.codes if paired else strata
        if self.clusters is not None and not paired:
            self._require_within(self.clusters, "cluster", self.labels, rows, "group", _SPLIT)
            self._require_within(self.clusters, "cluster", strata, rows, "stratum", "")
        clusters = None if self.clusters is None else self.clusters.codes
        whole = Plan(self.labels.astype(np.int8), strata, clusters, paired, waves)
        plan = whole.units(rows[::waves])
        return plan, [*self._on_clusters(plan, phrases), *self._on_strata(plan, phrases)]

    def _require_within(
        self, keys: Keys, option: str, sets: Codes, rows: Codes, noun: str, remedy: str
    ) -> None:
        some = np.zeros(len(keys.names), np.intp)
        some[keys.codes[rows]] = sets[rows]
        split = np.unique(keys.codes[rows][some[keys.codes[rows]] != sets[rows]])
        if split.size:
            raise InputError(
                f"Each {listed(getattr(self.options, option))} must stay in one {noun}, and "
                f"{listed([keys.names[k] for k in split], 3)} {'do' if len(split) > 1 else 'does'} "
                f"not.{remedy}"
            )

    def _on_clusters(self, plan: Plan, phrases: list[str]) -> list[str]:
        if plan.clusters is None:
            return []
        counts = [len(np.unique(plan.clusters[plan.labels == g])) for g in range(plan.groups)]
        name = listed(self.options.cluster)
        if min(counts) < 2:
            raise InputError(
                f"There is only one {name} in {phrases[int(np.argmin(counts))]}, so the group's "
                "effect cannot be told from the cluster's. `cluster=` needs at least two in each "
                "group, and usually ten or more."
            )
        if plan.paired:
            return [f"The people are in {counts[0]:,} clusters ({name})."]
        where = [f"{count:,} in {group}" for count, group in zip(counts, phrases, strict=True)]
        return [f"Clusters ({name}): {joined(where)}."]

    def _on_strata(self, plan: Plan, phrases: list[str]) -> list[str]:
        if not self.strata:
            return []
        name, fixed = listed(self.options.strata), np.sum(plan.design(None).freedom() == 0)
        if fixed == len(plan.labels):
            raise InputError(
                f"No stratum of {name} holds more than one group, so nothing can be relabelled "
                "within strata. If whole strata were assigned to groups, use `cluster=`; for a "
                "measurement such as age, `covariates=`."
            )
        present = np.zeros((plan.strata.max() + 1, plan.groups))
        present[plan.strata, plan.labels] = 1
        linked = np.linalg.matrix_power(np.sign(present.T @ present), plan.groups)[0] > 0
        if not linked.all():
            sides = [joined(list(compress(phrases, side))) for side in (linked, ~linked)]
            raise InputError(
                f"No stratum of {name} links {sides[0]} with {sides[1]}, so they cannot be "
                "compared within strata. Choose linked groups with `groups=`."
            )
        note = f"Labels swap only within the {plan.strata.max() + 1:,} strata of {name}."
        if fixed:
            rows = counted(fixed * plan.waves, "row")
            note += f" Strata with one group only hold {rows}, which never change group."
        return [note]


_RENUMBER = " If each group numbers its people from 1, give them ids of their own."
_SPLIT = (
    " If clusters hold several groups, compare within them by `strata=`; if they are different "
    "clusters with one name, rename them."
)
