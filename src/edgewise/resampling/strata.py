"""Relabelling within strata, each of which keeps its groups' sizes."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats

Labels = NDArray[np.int8]  # each row's group, as its position among the groups
Codes = NDArray[np.intp]

# Up to here every arrangement gets its exact chance; Pareto sampling needs larger strata.
_MOST_ARRANGEMENTS, _MOST_CHANCES = 720, 20_000_000


def in_order_of_appearance(labels: Labels) -> Labels:
    """The groups by their first rows, so that draws do not depend on their names."""
    return np.asarray(labels[np.sort(np.unique(labels, return_index=True)[1])])


class Alike:
    """Strata that hold the same number of each group, and so are drawn together."""

    def __init__(self, members: Codes, pattern: Labels, numbers: Codes) -> None:
        self.members = members  # (stratum, position): rows, sorted by group
        self.pattern = pattern  # (position,): their observed labels
        self.numbers = numbers  # (stratum,)
        self.groups, self.sizes = in_order_of_appearance(pattern), []
        self.log_count = math.lgamma(len(pattern) + 1)
        for group in self.groups:
            self.sizes.append(int(np.sum(pattern == group)))
            self.log_count -= math.lgamma(self.sizes[-1] + 1)

    @cached_property
    def arrangements(self) -> Labels:
        """Every labelling of one stratum, the observed one first."""
        found = np.full((1, len(self.pattern)), -1, np.int8)
        for group, size in zip(self.groups, self.sizes, strict=True):
            free = np.nonzero(found < 0)[1].reshape(len(found), -1)
            choices = np.array(list(combinations(range(free.shape[1]), size)))
            found = found.repeat(len(choices), axis=0)
            np.put_along_axis(found, free[:, choices].reshape(len(found), size), group, axis=1)
        return found

    @property
    def is_small(self) -> bool:
        most = min(_MOST_ARRANGEMENTS, _MOST_CHANCES / len(self.members))
        return self.log_count < math.log(most + 0.5)

    def bounds(self, log_odds: Floats | None) -> Floats:
        """The cumulative chances of the arrangements, with each stratum's a unit further up."""
        logs = np.zeros((len(self.members), len(self.arrangements)))
        if log_odds is not None:
            for rows, labels in zip(self.members.T, self.arrangements.T, strict=True):
                logs += log_odds[rows][:, labels]
        chances = np.exp(logs - logs.max(axis=1, keepdims=True)).cumsum(axis=1)
        return np.asarray(chances / chances[:, -1:] + np.arange(len(logs))[:, None]).ravel()

    def pick(self, bounds: Floats, uniforms: Floats) -> Labels:
        """From (draw, stratum) to (draw, stratum, position)."""
        count, strata = len(self.arrangements), np.arange(len(self.members))
        picks = np.searchsorted(bounds, (uniforms + strata).T, side="right").T - strata * count
        return np.asarray(self.arrangements[picks.clip(0, count - 1)])

    def odds_against(self, log_odds: Floats) -> list[Floats]:
        """For each group but the last, the odds (stratum, position) of a later one instead."""
        logs = log_odds[self.members][:, :, self.groups]
        later = np.logaddexp.accumulate(logs[:, :, ::-1], axis=2)[:, :, -2::-1]
        return list(np.moveaxis(np.exp(later - logs[:, :, :-1]), 2, 0))

    def deal(self, against: list[Floats] | None, uniforms: Iterator[Floats]) -> Labels:
        """Fill one group after another by Pareto sampling (Rosén, 1997)."""
        labels = None
        for turn, size in enumerate(self.sizes[:-1]):
            keys = next(uniforms)
            if against is not None:
                keys /= 1 - keys
                keys *= against[turn]
            if labels is None:
                labels = np.full(keys.shape, self.groups[-1])
            else:
                keys[labels != self.groups[-1]] = np.inf
            chosen = keys <= np.partition(keys, size - 1, axis=2)[:, :, size - 1, None]
            labels += chosen * (self.groups[turn] - self.groups[-1])
        assert labels is not None
        return labels


def alike_strata(labels: Labels, strata: Codes) -> list[Alike]:
    """The strata that hold more than one group."""
    ranks = np.argsort(in_order_of_appearance(labels))[labels]
    counts = np.zeros((strata.max() + 1, ranks.max() + 1), np.intp)
    np.add.at(counts, (strata, ranks), 1)
    order, sizes = np.lexsort([ranks, strata]), counts.sum(axis=1)
    shapes, shape_of = np.unique(counts, axis=0, return_inverse=True)
    starts, found = np.cumsum(sizes) - sizes, []
    for number in np.flatnonzero((shapes > 0).sum(axis=1) > 1):
        numbers = np.flatnonzero(shape_of.ravel() == number)
        members = order[starts[numbers, None] + np.arange(shapes[number].sum())]
        found.append(Alike(members, labels[members[0]], numbers))
    return found
