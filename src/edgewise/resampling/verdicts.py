"""P-values of everything that a relabelling tested."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from edgewise.estimators.base import Floats
from edgewise.resampling.corrections import Family, PValues, from_counts
from edgewise.resampling.relabelling import Relabelling, Tally
from edgewise.resampling.statistics import Summaries

_DRAWS_AT_ONCE = 256
_FOLDS = 20
_RELATIVE_ROUNDING = 1e-5  # of a measure, which may be on any scale

Corrected = tuple[PValues, PValues]  # before and after the correction


class _Test(NamedTuple):
    sizes: Floats  # (1 + draw, contrast), with the observed labelling first
    rounding: float
    centred: bool = False

    def ranks(self, odds: Floats) -> Floats:
        """For every labelling, how many are at least as large."""
        ranks = np.empty(self.sizes.shape)
        for contrast, order in enumerate(np.argsort(self.sizes, axis=0).T):
            ordered = self.sizes[order, contrast]
            from_here_up = np.cumsum(odds[order[::-1]])[::-1]
            ranks[order, contrast] = from_here_up[np.searchsorted(ordered, ordered - self.rounding)]
        return ranks


def _combined(parts: list[_Test], odds: Floats) -> _Test:
    """The sum of the reciprocals of the p-values that each labelling would get."""
    return _Test(np.sum([odds.sum() / part.ranks(odds) for part in parts], axis=0), 1e-9)


class Verdicts:
    def __init__(self, test: Relabelling, tally: Tally, correction: str) -> None:
        self.test, self.tally, self.correction = test, tally, correction
        self.comparison = test.statistics.comparison
        self.odds = np.concatenate([[1.0], *tally.odds]).clip(1e-200)  # the observed one first
        self.draws = float(self.odds[1:].sum())
        self.summaries = kept = Summaries.joined([test.observed, *tally.summaries])
        if test.shortfall > 1:  # bring the observed differences to the scale of the draws
            kept.structure[0] /= test.shortfall
            kept.scatter[0] /= test.shortfall
            floor = kept.own.min(axis=0).clip(max=0)
            kept.own[0] = floor + (kept.own[0] - floor) / test.shortfall
            # Leaning labels err in their centre, which measures are compared with anyway.
            for values in () if test.leans else (kept.of_networks, kept.of_nodes):
                values[0] += (values.mean(axis=0) - values[0]) * (1 - 1 / test.shortfall)

    def expected(self, values: Floats) -> Floats:
        """What each group's measures are with equal networks, up to a part that all share.

        A penalty shrinks the smaller group more, which moves the null off zero.
        """
        means = np.einsum("d,d...->...", self.odds, values) / (1 + self.draws)
        return np.asarray(means * (not self.comparison.classic))

    @cached_property
    def _whole(self) -> dict[str, _Test]:
        test, kept = self.test, self.summaries
        sizes = self.comparison(kept.of_networks - self.expected(kept.of_networks))
        centred = not self.comparison.classic
        tests = {
            "structure": _Test(kept.structure, test.edge_rounding),
            "global_strength": _Test(sizes[:, :, 0], test.strength_rounding, centred),
        }
        tests = {"overall": _combined(self._parts(tests), self.odds)} | tests
        for m, name in enumerate(test.statistics.measures.network_names, 1):
            rounding = _rounding(kept.of_networks[0, :, m]).item()
            tests[name] = _Test(sizes[:, :, m], rounding, centred)
        for f, function in enumerate(test.statistics.functions):
            tests[function.name] = _Test(kept.own[:, :, f], _rounding(kept.own[0, :, f]).item())
        return tests

    def _parts(self, tests: dict[str, _Test]) -> list[_Test]:
        """Of the overall test. Each tells most about another kind of change."""
        scatter = _Test(self.summaries.scatter, self.test.accuracy)
        return [tests["structure"], tests["global_strength"], scatter]

    def _overall_variance(self) -> float:
        """By the jackknife, as the observed value itself depends on the draws."""
        folds, draws, pvalues = _FOLDS, self.tally.usable, []
        if self.test.exact or draws < 2 * folds:
            return 0.0
        for fold in range(folds):
            kept = np.append(True, np.arange(draws) % folds != fold)
            parts = [p._replace(sizes=p.sizes[kept, :1]) for p in self._parts(self._whole)]
            sizes, rounding, _ = _combined(parts, self.odds[kept])
            pvalues.append(np.mean(sizes >= sizes[0] - rounding))
        return (folds - 1) * float(np.var(pvalues))

    def values(self) -> dict[str, Floats]:
        """Each whole-network test's value for the observed labelling, then for every draw."""
        found = {name: test.sizes[:, 0] for name, test in self._whole.items()}
        names = ["global_strength", *self.test.statistics.measures.network_names]
        differences = self.comparison.differences(self.summaries.of_networks)[:, 0]
        return found | dict(zip(names, differences.T, strict=True))

    def overall_statistics(self) -> Floats:
        return np.asarray(self._whole["overall"].sizes[0])

    def networks(self) -> PValues:
        counts, variances = [], []
        for all_sizes, rounding, centred in self._whole.values():
            sizes = all_sizes[:, 0]
            counts.append(self.odds[1:][sizes[1:] >= sizes[0] - rounding].sum())
            # A centre taken from the draws errs by SD / sqrt(draws), which moves the p-value by
            # that times the density of the draws there. Ties move with the observed value.
            gaps = np.abs(sizes - sizes[0])
            density = 2 * np.mean((gaps > rounding) & (gaps < np.sqrt(np.mean(sizes**2)) / 4))
            variances.append(centred * density**2 / len(sizes))
        draws, exact = self.draws, self.test.exact
        share = (counts[0] + 1) / (draws + 1)
        variances[0] = max(self._overall_variance() - share * (1 - share) / max(draws, 1), 0)
        return from_counts(self._floored(np.array(counts)), draws, exact, np.array(variances))

    def network_contrasts(self) -> Iterator[Corrected]:
        """For each whole-network test, its pairs of groups."""
        for sizes, rounding, _ in self._whole.values():
            family = Family(sizes[0, 1:] - rounding)
            yield self._pvalues(family, family.count(sizes[1:, 1:], self.odds[1:]))

    def edges(self) -> Corrected:
        return self._pvalues(self.test.edges, self.tally.edge_counts)

    def edge_contrasts(self) -> Corrected:
        return self._pvalues(self.test.contrasts, self.tally.contrast_counts)

    def nodes(self, contrasts: slice) -> Corrected:
        """All nodes and measures are one family, in which each has the same typical size."""
        values, measures = self.summaries.of_nodes, len(self.test.statistics.measures.of_nodes)
        expected = self.expected(values)

        def sizes(first: int, count: int = _DRAWS_AT_ONCE) -> Floats:
            return self.comparison(values[first : first + count] - expected)[:, contrasts]

        squares = sum((sizes(at) ** 2).sum(axis=0) for at in range(0, len(values), _DRAWS_AT_ONCE))
        scales = np.ones((1, values.shape[2]))
        if np.size(squares):
            # A node that is nearly always alone has next to no variance, so borrow the others'.
            by_node = np.mean(squares, axis=0).reshape(-1, measures) / len(values)
            scales = np.sqrt(by_node + by_node.mean(axis=0) + 1e-300).reshape(1, -1)
        family = Family((sizes(0, 1)[0] - _rounding(values[0])) / scales)
        counts = family.count(sizes(0, 0), self.odds[:0])
        for at in range(1, len(values), _DRAWS_AT_ONCE):
            counts += family.count(sizes(at) / scales, self.odds[at : at + _DRAWS_AT_ONCE])
        return self._pvalues(family, counts)

    def _pvalues(self, family: Family, counts: Floats) -> Corrected:
        draws, exact = self.draws, self.test.exact
        return family.pvalues(self._floored(counts), draws, exact, self.correction)

    def _floored(self, counts: Floats) -> Floats:
        return counts.clip(math.ceil(self.test.least_pvalue * (self.tally.usable + 1)) - 1)


def _rounding(observed: Floats) -> Floats:
    return np.asarray(_RELATIVE_ROUNDING * np.abs(observed).max(axis=0))
