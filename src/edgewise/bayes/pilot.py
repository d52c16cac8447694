"""A first fit of each group. It starts the chains, steers their moves and calibrates them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from edgewise.bayes.model import Model, Variable
from edgewise.estimators.base import Cancel, Floats
from edgewise.estimators.requirements import NEAR_COPY

_WEIGHT_RIDGE, _THRESHOLD_RIDGE = 0.25, 0.02
_MOST_STEPS, _SETTLED, _ROWS_AT_ONCE = 40, 0.05, 500
_SPARSE = 5  # people in a cell


class _Conditional(NamedTuple):
    """For each row, with derivatives in the rest score and then in each threshold parameter."""

    log_likelihood: Floats
    slopes: Floats
    information: Floats


def _conditional(
    variable: Variable, thresholds: Floats, values: Floats, rests: Floats
) -> _Conditional:
    if not variable.highest:
        log_precision, own = np.clip(np.append(thresholds, 0)[1], -30, 30), 1 + variable.width
        precision = np.exp(log_precision)
        means = (thresholds[0] + rests) / precision
        misses = values - means
        slopes = np.column_stack([misses, misses, (1 - precision * misses * (values + means)) / 2])
        roots = np.column_stack([np.ones((len(means), 2)), -precision * means])
        information = roots[:, :, None] * roots[:, None] / precision + np.diag([0, 0, 0.5])
        return _Conditional(
            (log_precision - precision * misses**2) / 2, slopes[:, :own], information[:, :own, :own]
        )
    categories, given = np.arange(variable.highest + 1), values.astype(np.intp)
    logs = special.log_softmax(variable.basis @ thresholds + np.outer(rests, categories), axis=1)
    chances, statistics = np.exp(logs), np.column_stack([categories, variable.basis])
    means, size = chances @ statistics, statistics.shape[1]
    products = chances @ (statistics[:, :, None] * statistics[:, None]).reshape(len(categories), -1)
    information = products.reshape(-1, size, size) - means[:, :, None] * means[:, None]
    return _Conditional(logs[np.arange(len(given)), given], statistics[given] - means, information)


class GroupFit:
    """The mode of one group's pseudolikelihood under a mild ridge. Pairs come first."""

    def __init__(self, model: Model, group: int, cancel: Cancel) -> None:
        self.model, rows, p = model, model.rows(group), len(model.variables)
        self.cancel = cancel
        self.values, self.scores, self.counts = (
            model.values[rows],
            model.scores[rows],
            model.counts[rows],
        )
        starts, pairs = np.cumsum([0, *model.widths]), len(model.pairs)
        numbers = np.zeros((p, p), np.intp)
        numbers[tuple(model.pairs.T)] = np.arange(pairs)
        #: Each node's parameters: its pairs, then its thresholds.
        self.places = [
            np.append(
                np.delete((numbers + numbers.T)[j], j), range(*starts[pairs + j : pairs + j + 2])
            ).astype(np.intp)
            for j in range(p)
        ]
        self.ridge = np.where(np.arange(starts[-1]) < pairs, _WEIGHT_RIDGE, _THRESHOLD_RIDGE)
        self.mode = np.zeros(starts[-1])
        height, self.conditionals = self._evaluate(self.mode)
        for _ in range(0 if cancel[0] else _MOST_STEPS):
            slope = self._slope() - self.ridge * self.mode
            move = linalg.cho_solve(linalg.cho_factor(self._information(self.ridge)), slope)
            if move @ slope < _SETTLED or cancel[0]:
                break
            while (tried := self._evaluate(self.mode + move))[0] < height - 1e-6:
                move /= 2
            self.mode, (height, self.conditionals) = self.mode + move, tried

    def _others(self, node: int) -> Floats:
        return np.delete(self.scores, node, axis=1)

    def rests(self, parameters: Floats, node: int) -> Floats:
        return self._others(node) @ parameters[self.places[node][: len(self.places) - 1]]

    def _evaluate(self, parameters: Floats) -> tuple[float, list[_Conditional]]:
        found = [
            _conditional(
                variable,
                parameters[own[len(self.places) - 1 :]],
                self.values[:, j],
                self.rests(parameters, j),
            )
            for j, (variable, own) in enumerate(zip(self.model.variables, self.places, strict=True))
        ]
        height = (
            sum(self.counts @ part.log_likelihood for part in found)
            - self.ridge @ parameters**2 / 2
        )
        return float(np.nan_to_num(height, nan=-np.inf)), found

    def _row_slopes(self) -> Iterator[tuple[Floats, Floats]]:
        """For runs of rows: their counts, and their slopes (parameter, row)."""
        for at in range(0, len(self.counts), _ROWS_AT_ONCE):
            rows = slice(at, at + _ROWS_AT_ONCE)
            found = np.zeros((len(self.mode), len(self.counts[rows])))
            for j, (own, part) in enumerate(zip(self.places, self.conditionals, strict=True)):
                others, slopes = np.delete(self.scores[rows], j, axis=1), part.slopes[rows]
                found[own] += np.vstack([others.T * slopes[:, 0], slopes[:, 1:].T])
            yield self.counts[rows], found
            if self.cancel[0]:
                return

    def _slope(self) -> Floats:
        return np.asarray(sum(slopes @ counts for counts, slopes in self._row_slopes()))

    def _information(self, ridge: Floats) -> Floats:
        whole = np.diag(ridge)
        for j, (own, part) in enumerate(zip(self.places, self.conditionals, strict=True)):
            if self.cancel[0]:
                break
            others, weighted = self._others(j), part.information * self.counts[:, None, None]
            across = others.T @ weighted[:, 0, 1:]
            corners = (others.T * weighted[:, 0, 0]) @ others, weighted[:, 1:, 1:].sum(axis=0)
            whole[np.ix_(own, own)] += np.block([[corners[0], across], [across.T, corners[1]]])
        return whole

    def variances(self) -> Floats:
        """Of each parameter: by the sandwich, and as the pseudolikelihood claims."""
        inverse = linalg.inv(self._information(self.ridge / 100))
        spread = self.model.uncentred(inverse)
        sandwich = sum((spread @ slopes) ** 2 @ counts for counts, slopes in self._row_slopes())
        # Rows pull the fit towards themselves, which hides part of their slopes (as in HC3).
        leverage = min(np.mean([len(own) for own in self.places]) / self.counts.sum(), 0.3)
        return np.array([sandwich / (1 - leverage) ** 2, self.model.uncentred(spread.T).diagonal()])

    def offsetting_equations(self, node: int) -> Floats:
        """Normal equations (2, 2 + other) for the (a, b) that best offset each of its weights."""
        part = self.conditionals[node]
        variances, means = part.information[:, 0, 0], self.values[:, node] - part.slopes[:, 0]
        terms = np.array(
            [np.ones(len(means)), 2 * means * (self.model.variables[node].highest > 1)]
        )
        found = (terms * self.counts * variances) @ np.column_stack([terms.T, self.scores])
        found[1, 1] += 2 * self.counts @ variances**2
        return np.asarray(found)


class Excess(NamedTuple):
    """How many times too sure of itself the pseudolikelihood is."""

    edges: float
    by_threshold: Floats

    @property
    def thresholds(self) -> float:
        return float(np.median(self.by_threshold))


class Pilot(NamedTuple):
    modes: Floats  # (parameter, group)
    centres: Floats
    offsetting: Floats
    excess: Excess

    @classmethod
    def of(cls, model: Model, calibrate: bool, cancel: Cancel) -> "Pilot":
        p, fits = len(model.variables), [GroupFit(model, g, cancel) for g in range(model.groups)]
        if cancel[0]:  # nobody will read it
            return cls(np.zeros(0), np.zeros(0), np.zeros(0), Excess(1.0, np.ones(1)))
        totals = [max(fit.counts.sum(), 1) for fit in fits]
        centres = [
            [f.counts @ f.rests(f.mode, j) / n for f, n in zip(fits, totals, strict=True)]
            for j in range(p)
        ]
        offsetting = np.zeros((p, p, model.groups + 1, 2))
        for j, variable in enumerate(model.variables):
            equations = [fit.offsetting_equations(j) for fit in fits]
            # The thresholds' prior resists their moving, which counts where data are few.
            resistance = _THRESHOLD_RIDGE * variable.powers @ variable.powers.T + 1e-9 * np.eye(2)
            for g, own in enumerate([*equations, np.sum(equations, axis=0)]):
                offsetting[j, :, g] = np.linalg.solve(own[:, :2] + resistance, own[:, 2:]).T
        excess = _excess(model, fits) if calibrate else Excess(1.0, np.ones(1))
        return cls(np.array([fit.mode for fit in fits]).T, np.array(centres), offsetting, excess)


def _excess(model: Model, fits: list[GroupFit]) -> Excess:
    """Every pair counts in two conditionals, so that of the edges is at least about 2."""
    by_group = [fit.variances() for fit in fits if not fit.cancel[0]]
    if len(by_group) < len(fits):
        return Excess(1.0, np.ones(1))
    sandwich, claimed = np.sum(by_group, axis=0)
    ratios, pairs = sandwich / claimed, len(model.pairs)
    # Near copies share their edges, which gives those ratios unlike the rest.
    twins = (np.abs(np.mean(model.correlations(), axis=0)) > NEAR_COPY).sum(axis=0) > 1
    edges = ratios[:pairs][(model.least_cells() >= _SPARSE) & ~twins[model.pairs].any(axis=1)]
    of_edges = max(float(edges.mean()) if edges.size else 0, 2.0)
    return Excess(of_edges, ratios[pairs:].clip(1, 2 * of_edges))
