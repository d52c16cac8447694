"""Designs say who may swap labels with whom."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from itertools import count as endlessly
from typing import NamedTuple

import numpy as np

from edgewise.estimators.base import Floats
from edgewise.resampling.strata import Codes, Labels, alike_strata, in_order_of_appearance


class Plan(NamedTuple):
    """How the rows were collected. A unit is a row or, with waves, a person's adjacent rows."""

    labels: Labels  # (unit,): its group
    strata: Codes  # (unit,); with `paired`, the person
    clusters: Codes | None = None
    paired: bool = False
    waves: int = 1

    @property
    def groups(self) -> int:
        return int(self.labels.max()) + 1

    def cells(self, labels: Labels) -> Labels:
        """From labels (..., unit) to each row's network (..., row): one for a group and wave."""
        if self.waves == 1:
            return labels
        cells = labels[..., None] * np.int8(self.waves) + np.arange(self.waves, dtype=np.int8)
        return cells.reshape(*labels.shape[:-1], -1)

    def weights(self, labels: Labels) -> Floats:
        """From labels (draw, unit) to the 0/1 weights (draw, cell, row) that estimators take."""
        every_cell = np.arange(self.groups * self.waves, dtype=np.int8)[:, None]
        return np.asarray(self.cells(labels)[:, None, :] == every_cell, np.float32)

    def units(self, chosen: Codes) -> "Plan":
        return self._replace(
            labels=self.labels[chosen],
            strata=_renumbered(self.strata[chosen]),
            clusters=None if self.clusters is None else _renumbered(self.clusters[chosen]),
        )

    def least_pvalue(self) -> float:
        """What whole units and clusters allow. Renaming groups of one size changes nothing."""
        labellings = self.design(None).labellings
        clusters = np.arange(len(self.labels)) if self.clusters is None else self.clusters
        sizes = [len(np.unique(clusters[self.labels == group])) for group in range(self.groups)]
        ties = math.prod(map(math.factorial, Counter(sizes).values()))
        return min(ties / labellings, 1.0) if labellings else 0.0

    def design(self, log_odds: Floats | None) -> "Design":
        """`log_odds` (unit, group) make the labels lean."""
        if self.clusters is None or self.paired:
            return Shuffle(self.labels, self.strata, log_odds, self.clusters)
        return Clusters(self.labels, self.strata, log_odds, self.clusters)


def _renumbered(codes: Codes) -> Codes:
    return np.unique(codes, return_inverse=True)[1]


class Design(ABC):
    #: How many labellings there are, if they can be listed and are under 10 ** 12.
    labellings: int | None

    @abstractmethod
    def draw(self, rng: np.random.Generator, count: int) -> Labels:
        """Relabel `count` times, as (draw, unit)."""

    @abstractmethod
    def numbered(self, numbers: Codes) -> Labels:
        """The labellings with these numbers, as (draw, unit). The observed one is 0."""

    def odds(self, labels: Labels) -> Floats:
        """How many times as likely as the observed one each numbered labelling is."""
        return np.ones(len(labels))

    @abstractmethod
    def freedom(self) -> Floats:
        """Each unit's chance to change group, if the labels did not lean."""


class Shuffle(Design):
    """Units swap within strata: one for independent groups, and one for each person in pairs.

    Strata in the same one of the `clusters` must be alike, and are all rearranged in one way.
    """

    exact_log_odds: Floats | None = None

    def __init__(
        self, labels: Labels, strata: Codes, log_odds: Floats | None, clusters: Codes | None = None
    ) -> None:
        self.labels, self.alike = labels, alike_strata(labels, strata)
        if log_odds is not None:
            # A model with a term for each stratum overstates the odds by size / (size - 1).
            self.exact_log_odds = log_odds * (1 - 1 / np.bincount(strata)[strata, None])
        self.leaders = [
            np.arange(len(a.members)) if clusters is None else clusters[a.members[:, 0]]
            for a in self.alike
        ]
        self.bounds = [a.bounds(self.exact_log_odds) if a.is_small else None for a in self.alike]
        self.against = [
            None if log_odds is None or a.is_small else a.odds_against(log_odds) for a in self.alike
        ]
        log_count = sum(
            a.log_count * (leaders.max() + 1)
            for a, leaders in zip(self.alike, self.leaders, strict=True)
        )
        countable = (log_odds is None or clusters is None) and log_count < math.log(1e12)
        self.labellings = round(math.exp(log_count)) if countable else None
        positions = [a.members.ravel() for a in self.alike]
        fixed = np.setdiff1d(np.arange(len(labels)), np.concatenate([[], *positions]))
        self.fixed, self.places = labels[fixed], np.argsort(np.concatenate([*positions, fixed]))

    def draw(self, rng: np.random.Generator, count: int) -> Labels:
        parts = []
        for alike, leaders, bounds, against in zip(
            self.alike, self.leaders, self.bounds, self.against, strict=True
        ):
            free = leaders.max() + 1
            shape = (count, free) if bounds is not None else (count, free, len(alike.pattern))
            shared = slice(None) if free == len(leaders) else leaders
            uniforms = (rng.random(shape)[:, shared] for _ in endlessly())
            parts.append(
                alike.deal(against, uniforms)
                if bounds is None
                else alike.pick(bounds, next(uniforms))
            )
        return self._in_row_order(parts, count)

    def numbered(self, numbers: Codes) -> Labels:
        parts, rest = [], numbers
        for alike, leaders in zip(self.alike, self.leaders, strict=True):
            base, free = len(alike.arrangements), leaders.max() + 1
            digits, rest = rest[:, None] // base ** np.arange(free) % base, rest // base**free
            parts.append(alike.arrangements[digits[:, leaders]])
        return self._in_row_order(parts, len(numbers))

    def odds(self, labels: Labels) -> Floats:
        if self.exact_log_odds is None:
            return super().odds(labels)
        logs, units = self.exact_log_odds, np.arange(len(self.labels))
        return np.asarray(np.exp((logs[units, labels] - logs[units, self.labels]).sum(axis=1)))

    def _in_row_order(self, parts: list[Labels], count: int) -> Labels:
        pieces = [*(part.reshape(count, -1) for part in parts), np.tile(self.fixed, (count, 1))]
        return np.hstack(pieces).take(self.places, axis=1)

    def freedom(self) -> Floats:
        chances = np.zeros(len(self.labels))
        for alike in self.alike:
            chances[alike.members] = 1 - np.repeat(alike.sizes, alike.sizes) / len(alike.pattern)
        return chances


class Clusters(Design):
    """Whole clusters swap within strata.

    Leaning labels would pin whole clusters, whose means all but give their group away. So each
    unit keeps its own odds, and the units of a cluster share the random number that they are
    held against: a cluster splits only as far as its members' odds differ.
    """

    def __init__(
        self, labels: Labels, strata: Codes, log_odds: Floats | None, clusters: Codes
    ) -> None:
        firsts = np.unique(clusters, return_index=True)[1]
        self.clusters, self.strata = clusters, strata[firsts]
        self.whole = Shuffle(labels[firsts], self.strata, None)
        self.labellings = self.whole.labellings if log_odds is None else None
        self.groups = in_order_of_appearance(labels)
        self.bounds = None
        if log_odds is not None:
            chances = np.exp(log_odds[:, self.groups]).cumsum(axis=1)
            self.bounds = (chances[:, :-1] / chances[:, -1:]).T

    def draw(self, rng: np.random.Generator, count: int) -> Labels:
        if self.bounds is None:
            return self.whole.draw(rng, count).take(self.clusters, axis=1)
        # Evenly spaced numbers in a random order keep the groups' sizes steady.
        sizes = np.bincount(self.strata)
        places = (self.strata + rng.random((count, len(self.strata)))).argsort().argsort()
        ranks = places - (np.cumsum(sizes) - sizes)[self.strata]
        uniforms = ((ranks + rng.random((count, 1))) / sizes[self.strata])[:, self.clusters]
        return np.asarray(self.groups[sum(uniforms > bound for bound in self.bounds)])

    def numbered(self, numbers: Codes) -> Labels:
        return self.whole.numbered(numbers).take(self.clusters, axis=1)

    def freedom(self) -> Floats:
        return self.whole.freedom()[self.clusters]


def equal_subsample(plan: Plan, rng: np.random.Generator) -> Codes:
    """Units such that every group has as many as the smallest, or as many clusters."""
    clusters = np.arange(len(plan.labels)) if plan.clusters is None else plan.clusters
    by_group = [np.unique(clusters[plan.labels == group]) for group in range(plan.groups)]
    size = min(map(len, by_group))
    by_group.sort(key=lambda members: members[0])
    kept = np.concatenate([rng.choice(members, size, replace=False) for members in by_group])
    return np.flatnonzero(np.isin(clusters, kept))
