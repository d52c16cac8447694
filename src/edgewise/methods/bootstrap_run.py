"""Every network's bootstrap draws, and what they say of that network alone."""

from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.dataset import Dataset
from edgewise.errors import InputError, joined
from edgewise.estimators.base import Estimator, Fits, Floats
from edgewise.estimators.gaussian import PartialCorrelation
from edgewise.measures.edges import EdgeIndex
from edgewise.methods import cautions, edge_tables
from edgewise.methods.edge_tables import Columns
from edgewise.methods.estimation import as_networks, fit_groups
from edgewise.methods.measure_options import Wanted
from edgewise.methods.resources import Resources
from edgewise.methods.robustness import Influences
from edgewise.resampling import bootstrap, case_dropping
from edgewise.resampling.bootstrap import Draws, Reader, Units
from edgewise.resampling.intervals import Sampled, Spread, critical_values
from edgewise.resampling.runner import Runner
from edgewise.results import text
from edgewise.results.network import Network

_MOST_KEPT, _FEWEST_DRAWS, _FEW_CLUSTERS = 500_000_000, 19, 10
_SUMS = ("strength", "expected_influence", "bridge_strength", "bridge_expected_influence")
# The draws show this share of the bias in the size of a truly absent edge, and more of others'.
_SEEN_BIAS = np.sqrt(2) - 1


@dataclass(frozen=True)
class Bootstrapped:
    dataset: Dataset
    settings: dict[str, Any]
    estimator: Estimator
    reader: Reader
    units: Units
    resources: Resources
    fits: Fits
    networks: dict[Hashable, Network]
    observed: Floats  # (cell, item): the edges, then the node measures
    draws: Draws
    selection: Floats  # (cell, edge): the share of the draws in which it is not zero
    edges: Sampled  # on the scale asked for
    nodes: Sampled
    influences: Influences

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        settings: dict[str, Any],
        estimator: Estimator,
        family: EdgeIndex,
        wanted: Wanted,
        resources: Resources,
    ) -> "Bootstrapped":
        if not dataset.plan.paired:  # so that a fit can skip the other groups' rows in one stretch
            dataset = dataset.units(np.argsort(dataset.plan.labels, kind="stable"))
        units, count, split = Units(dataset.plan), settings["n_resamples"], len(family.a)
        items = split + len(wanted.measures) * len(dataset.nodes)
        _require_feasible(dataset, estimator, units, items * len(dataset.cells), count)
        fitter = estimator.prepare(dataset.observations)
        size = len(dataset.nodes), len(units.counts)
        with resources.runner("Resampling", fitter.compiled, *size) as runner:
            fits = fit_groups(fitter, dataset, runner)
            measures = wanted.resolved(fits.networks[0, :, 0])
            values = runner.call(lambda cancel: measures(fits, fitter.column_nodes, cancel))
            observed = np.hstack([family.read(fits.networks)[0], values[1][0]]) + 0.0
            if not fitter.compiled or measures.has_functions:
                resources.claim({"your functions' values": observed})
            reader = Reader(fitter, family, measures)
            draws = bootstrap.draw(
                reader, units, runner, observed.shape[1], count, settings["seed"]
            )
        if (usable := draws.values.shape[2]) < max(count / 2, 2):
            raise InputError(
                f"Only {usable:,} of {count:,} bootstrap draws could be fitted, too few to tell "
                "anything. Use fewer nodes, or `permutation_test`, which repeats no rows."
            )
        selection = np.array([np.count_nonzero(d[:split], axis=1) / usable for d in draws.values])
        factors = _factors(dataset, estimator, units, settings["classic"])
        edges = Sampled(observed[:, :split], draws.values[:, :split])
        edges = edges.rescale(factors, not estimator.sparse, settings["scale"] == "fisher")
        nodes = Sampled(observed[:, split:], draws.values[:, split:]).rescale(factors, False, False)
        networks = as_networks(fits, dataset, estimator, measures, values)
        parts = fits, networks, observed, draws, selection, edges, nodes
        influences = Influences(dataset, estimator, family)
        return cls(dataset, settings, estimator, reader, units, resources, *parts, influences)

    def runner(self, activity: str) -> AbstractContextManager[Runner]:
        size = len(self.dataset.nodes), len(self.units.counts)
        return self.resources.runner(activity, self.reader.fitter.compiled, *size)

    @cached_property
    def _own_dfs(self) -> Floats:
        return self.influences.degrees_of_freedom(self.units)

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        """Of each contrast's standard errors, by Welch's rule."""
        if self.settings["classic"] or self.estimator.sparse:
            return np.full(len(contrasts), np.inf)
        plan, shares = self.dataset.plan, np.abs(contrasts) / self.units.counts
        cells_per_unit = len(self.units.counts) if plan.paired else plan.waves
        together = np.minimum(np.count_nonzero(contrasts, axis=1), cells_per_unit)
        welch = shares.sum(axis=1) ** 2 / (shares**2 / self._own_dfs).sum(axis=1)
        return np.asarray(welch / together)

    def spread(self, contrasts: Floats, alpha: float) -> Spread:
        """Of weighted sums of the networks' edges. Penalised edges get the draws' own range."""
        interval = "percentile" if self.estimator.sparse else self.settings["interval"]
        critical = critical_values(alpha, self.degrees_of_freedom(contrasts))
        pulls = self.influences.accelerations(contrasts, self.units) if interval == "bca" else 0
        return self.edges.spread(contrasts, interval, critical, pulls)

    def edge_columns(self) -> Columns:
        """Each network's own intervals, as weights."""
        found = self.spread(np.eye(len(self.observed)), self.settings["alpha"])
        ends, kind = np.array([found.low, found.high]), "draws_" * self.estimator.sparse
        if not self.estimator.sparse:
            ends = np.tanh(ends) if self.settings["scale"] == "fisher" else ends.clip(-1, 1)
        columns = {"se": found.se, f"{kind}low": ends[0], f"{kind}high": ends[1]}
        return self._by_cell(columns | {"selection": self.selection})

    def node_columns(self) -> Columns:
        alone, alpha = np.eye(len(self.observed)), self.settings["alpha"]
        critical = critical_values(alpha, self.degrees_of_freedom(alone))
        found = self.nodes.spread(alone, "percentile", critical)
        columns = {"se": found.se, "draws_low": found.low, "draws_high": found.high}
        measures = self.reader.measures
        sums = np.isin(names := measures.node_names * len(measures.nodes), _SUMS)
        if sums.any() and not self.estimator.sparse:
            # Noise adds to every absolute weight, so the interval reaches back over that bias.
            values, reach = self.nodes.estimates, critical[:, None] * found.se
            bias = found.bias / _SEEN_BIAS
            least = np.where(np.char.endswith(names, "strength"), 0, -np.inf)
            columns["low"] = np.where(sums, (values - reach - bias.clip(min=0)).clip(least), np.nan)
            columns["high"] = np.where(sums, values + reach - bias.clip(max=0), np.nan)
        return self._by_cell(columns)

    def _by_cell(self, columns: dict[str, Floats]) -> Columns:
        parts = [edge_tables.by_cell(self.dataset, *column) for column in columns.items()]
        return {name: column for part in parts for name, column in part.items()}

    def case_dropping(self) -> tuple[pd.DataFrame, dict[str, Floats]]:
        """The table, and each network's coefficient for the edges and for every node measure."""
        names, split = self.reader.measures.node_names, len(self.reader.edges.a)
        sets = [slice(split), *(slice(split + m, None, len(names)) for m in range(len(names)))]
        each, seed = max(20, self.settings["n_resamples"] // 10), self.settings["seed"] + 1
        with self.runner("Dropping cases") as runner:
            found = case_dropping.correlations(
                self.reader, self.units, self.observed, sets, runner, each, seed
            )
        by_row = found.transpose(0, 2, 3, 1).reshape(each, -1)
        groups = [text.cell(c) if self.dataset.waves else c for c in self.dataset.cells]
        keys: Any = [groups, ["edges", *names], case_dropping.DROPPED]
        index: pd.MultiIndex = pd.MultiIndex.from_product(
            keys, names=["group", "measure", "dropped"]
        )
        columns = {
            "correlation": by_row.mean(axis=0),
            "draws_low": np.quantile(by_row, 0.025, axis=0),
            "draws_high": np.quantile(by_row, 0.975, axis=0),
            "share_above": (by_row >= case_dropping.ENOUGH).mean(axis=0),
        }
        table = pd.DataFrame(columns, index).reset_index()
        coefficients = case_dropping.stability_coefficients(found).T
        table = table.drop(columns=["group"] * (groups == [None]))
        return table, dict(zip(["edges", *names], coefficients, strict=True))

    def diagnostics(self, coefficients: dict[str, Floats]) -> pd.DataFrame:
        own = {f"stability_{name}": values for name, values in coefficients.items()}
        checks: Columns = {"failed_draws": self.draws.failed, **own}
        return edge_tables.diagnostics(self.dataset, self.networks, **checks)

    def method(self) -> str:
        plan, settings = self.dataset.plan, self.settings
        units = "people" if plan.paired or plan.waves > 1 else "rows"
        within = " within strata" * bool(settings["strata"])
        return (
            f"Bootstrap of {units if plan.clusters is None else 'clusters'}{within} with "
            f"{self.draws.values.shape[2]:,} draws, seed {settings['seed']}."
        )

    def notes(self) -> Iterator[str]:
        dataset, count = self.dataset, self.settings["n_resamples"]
        if lost := count - self.draws.values.shape[2]:
            yield (
                f"The fit failed in {lost:,} of {count:,} draws, which are left out."
                + " That many can make the intervals too narrow." * (lost > 0.05 * count)
            )
        yield from cautions.on_isolated(dataset, self.draws.isolated, count, "draws")
        crowding = len(dataset.nodes) / min(dataset.sizes)
        if crowding > 0.25 and isinstance(self.estimator, PartialCorrelation):
            remedy = "" if self.settings["classic"] else " They are scaled down for that."
            yield (
                f"The smallest group has only {1 / crowding:.1f} rows for each node. Draws repeat "
                f"rows, and then vary too much.{remedy} `likelihood_ratio_test` needs no draws."
            )
        if dataset.plan.clusters is not None and self.units.counts.min() < _FEW_CLUSTERS:
            yield f"With fewer than {_FEW_CLUSTERS} clusters in a group, the intervals are rough."
        if self.estimator.sparse:
            yield (
                "A penalty pulls edges towards zero, so the draws' range (draws_low to draws_high) "
                "shows how steady an estimate is, and is no confidence interval. For those, use "
                "`estimator='partial_correlation'`."
            )
        yield from cautions.on_data(dataset, cautions.of_nodes(self.fits))


def stability_words(dataset: Dataset, coefficients: dict[str, Floats]) -> str:
    def each(values: Floats) -> str:
        where = [""] if len(values) == 1 else [f" in {phrase}" for phrase in dataset.phrases]
        return joined([f"{value:.0%}{at}" for value, at in zip(values, where, strict=True)])

    parts = [f"{name.replace('_', ' ')} {each(values)}" for name, values in coefficients.items()]
    weak = [name.replace("_", " ") for name, values in coefficients.items() if values.min() < 0.25]
    return (
        f"Stability: The CS coefficient is, for {'; for '.join(parts)}. That is the share of the "
        "cases that can be dropped while 95% of subsamples still correlate 0.7 with the whole. It "
        "should be at least 25%, and better 50%; no more than 75% is tried."
        + f" Do not interpret the order of {joined(weak)}."
        * bool(weak)
    )


def require_unpenalised(interval: str, scale: str, estimator: Estimator) -> None:
    if estimator.sparse and (scale, interval) != ("raw", "wald"):
        raise InputError(
            "`interval=` and `scale=` are for unpenalised correlations and partial correlations. "
            "Penalised edges get the range of their draws."
        )


def _columns(dataset: Dataset) -> int:
    return len(dataset.nodes) + int(dataset.observations.covariates.shape[1])


def _require_feasible(
    dataset: Dataset, estimator: Estimator, units: Units, numbers: int, count: int
) -> None:
    if count < _FEWEST_DRAWS:
        raise InputError(f"`n_resamples=` must be at least {_FEWEST_DRAWS} for a bootstrap.")
    if numbers * count > _MOST_KEPT:
        raise InputError(
            f"The draws of so many edges would not fit in memory. Choose fewer `edges=`, lower "
            f"`n_resamples=` to {_MOST_KEPT // numbers:,}, or use `likelihood_ratio_test`."
        )
    if (units.spare < units.counts / 2).any():
        raise InputError(
            "The bootstrap draws within each group's strata, and most of those hold a single row "
            "or cluster. Use wider `strata=` or, for matched rows, `pair=`."
        )
    if isinstance(estimator, PartialCorrelation):
        for n, where in zip(dataset.sizes, dataset.phrases, strict=True):
            if 0.632 * n - 0.5 * np.sqrt(n) < _columns(dataset) + 1:
                raise InputError(
                    f"A bootstrap draw holds about 63% of the {n:,} rows in {where}, too few for "
                    f"the partial correlations of {len(dataset.nodes):,} nodes. Use "
                    "`likelihood_ratio_test`, `debiased_test`, or fewer nodes."
                )


def _factors(dataset: Dataset, estimator: Estimator, units: Units, classic: bool) -> Floats:
    """By which to stretch each cell's draws, so that they vary as new samples would."""
    if classic or estimator.sparse:
        return np.ones(len(units.counts))
    variances = units.counts / units.spare
    if isinstance(estimator, PartialCorrelation):
        variances /= [bootstrap.crowding_excess(_columns(dataset) - 1, n) for n in dataset.sizes]
    return np.asarray(np.sqrt(variances))
