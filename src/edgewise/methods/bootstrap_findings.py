"""From each network's draws to the groups' differences, their tests and the robust verdict."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from edgewise.errors import counted, joined, listed
from edgewise.estimators.base import Floats
from edgewise.estimators.correlations import fisher_z
from edgewise.methods import cautions, detectable, direct, edge_tables, robustness
from edgewise.methods.bootstrap_run import Bootstrapped
from edgewise.methods.edge_tables import Columns
from edgewise.methods.wording import Wording
from edgewise.resampling import corrections, intervals
from edgewise.resampling.corrections import Family, PValues
from edgewise.resampling.runner import Runner
from edgewise.results import text
from edgewise.results.result import Result

_PVALUES = ["pvalue", "pvalue_adjusted", "pvalue_mcse", "pvalue_adjusted_mcse", "unsettled"]
_SKEWED, _HEAVY_TAILED, _UNLIKE_DENSITY = 0.5, 1.0, 1.5
_CONDITIONS = {
    "min_difference": "no larger than the least difference that matters",
    "sign_stability": "of unsteady sign",
    "floors": "explained by unequal answer frequencies",
    "without_covariates": "lost without the covariates",
    "ranks": "lost with rank correlations",
    "values": "lost with Pearson correlations",
    "ridge": "lost with a ridge penalty",
    "without_influential_rows": "lost without their two most influential rows",
    "correction": "not located in their widest pair of groups",
}


class Differences:
    """Arrays are (pair of groups, edge). Penalised edges take their p-values from `relabelled`."""

    def __init__(self, run: Bootstrapped, relabelled: Result | None) -> None:
        self.run, self.dataset, self.settings = run, run.dataset, run.settings
        self.alpha, self.correction = run.settings["alpha"], run.settings["correction"]
        by_group: Floats = np.eye(len(run.dataset.groups))
        by_group = np.kron(by_group, [-1, 1]) if run.dataset.waves else by_group
        first, second = np.array(edge_tables.pairs_of(run.dataset) or [[0, 1]]).T
        self.contrasts = by_group[second] - by_group[first]
        self.values = self.contrasts @ run.edges.estimates + 0.0
        self.spread = run.spread(self.contrasts, self.alpha)
        self.dfs = run.degrees_of_freedom(self.contrasts)[:, None]
        self.expected = self._expected()
        if relabelled is not None and run.estimator.sparse:
            self.tests = relabelled.tests
            self.of_edges = {name: relabelled.edges[name].to_numpy() for name in _PVALUES}
            table = relabelled.contrasts if len(first) > 1 else relabelled.edges
            self.of_pairs = {n: table[n].to_numpy().reshape(len(first), -1) for n in _PVALUES}
            self.beyond_floors = None
            self.detectable: Any = relabelled.edges.get("detectable")
        else:
            self._test()
        self.leaders, self.pushes = run.influences.leading_rows(self.contrasts, self.values)
        with run.runner("Sensitivity runs") as runner:
            self.runs = self._sensitivity(runner)

    def _on_scale(self, weights: Floats) -> Floats:
        return fisher_z(weights) if self.settings["scale"] == "fisher" else weights

    def _expected(self) -> Floats | None:
        """What unequal floors add to each (cell, edge)."""
        run = self.run
        shifts = None if self.settings["classic"] else run.influences.floor_shifts(run.fits)
        if shifts is None:
            return None
        weights = run.observed[:, : shifts.shape[1]]
        return run.edges.estimates - self._on_scale(np.tanh(fisher_z(weights) - shifts))

    def _test(self) -> None:
        """Wald's tests: of all groups for each edge, of each pair, and of the whole network."""
        sampled, tested, df = self.run.edges, len(self.dataset.groups) - 1, self.dfs.min()
        (_, count, draws), stepped = sampled.draws.shape, self.correction == "max"
        statistics, totals = np.empty((2, count)), np.zeros(draws)
        null = np.empty((count * stepped, draws), np.float32)
        expected = np.zeros_like(sampled.estimates) if self.expected is None else self.expected
        for part, observed, drawn in sampled.quadratic_forms(self.contrasts[:tested], expected):
            statistics[:, part], totals = observed, totals + drawn.sum(axis=0)
            if stepped:
                null[part] = drawn
        pvalues = intervals.wald_pvalues(statistics, tested, df)
        squares = statistics if np.isinf(df) else special.chdtri(tested, pvalues)

        def corrected(which: int) -> tuple[PValues, PValues]:
            # The variance behind a statistic is itself an estimate from the draws.
            error = np.sqrt((2 + np.nan_to_num(self.spread.kurtosis).max(axis=0).clip(0)) / draws)
            lower = intervals.wald_pvalues(statistics[which] * (1 + error), tested, df)
            value = pvalues[which]
            raw = corrections.with_error(value, value * np.log(value / lower))
            if not stepped:
                return raw, corrections.adjust_resampled(raw, self.correction)
            family = Family(squares[which])
            return raw, family.pvalues(family.count(null.T, np.ones(draws)), draws, False, "max")[1]

        self.of_edges = edge_tables.resampled_pvalues(*corrected(0), self.alpha)
        self.beyond_floors = None if self.expected is None else corrected(1)[1].value <= self.alpha
        self.detectable = self._detectable(null)
        shared_rows = np.mean(1 / np.maximum(self.run.units.counts - len(self.dataset.nodes), 10))
        variance = totals.var() / (count * tested) ** 2 + shared_rows
        self.tests = direct.whole_network_tests(
            squares[1], tested, pvalues[1], variance, self.alpha
        )
        self.of_pairs = {name: column[None] for name, column in self.of_edges.items()}
        if tested > 1:
            scores = self.values / np.maximum(self.spread.se, 1e-7)
            raw = intervals.wald_pvalues(scores**2, 1, self.dfs)
            of_edges = self.of_edges["pvalue"], self.of_edges["pvalue_adjusted"]
            adjusted = corrections.follow_up(raw, *of_edges, tested + 1, count, self.correction)
            self.of_pairs = {"pvalue": raw, "pvalue_adjusted": adjusted}

    def _detectable(self, null: Floats) -> Floats:
        """`null` (edge, draw) holds the draws' statistics if the correction is their maximum."""
        groups, df = len(self.dataset.groups), self.dfs.min()
        level = detectable.lone_level(self.settings, self.values.shape[1])
        if len(null):
            largest = null.max(axis=0)
            critical = detectable.critical_maximum(largest, np.ones(len(largest)), self.alpha)
            level = float(special.chdtrc(groups - 1, critical))
        errors = intervals.critical_values(intervals.scheffe_alpha(level, groups, df), df)
        return np.asarray(errors * self.spread.se.max(axis=0))

    def _sensitivity(self, runner: Runner) -> dict[str, Floats | None]:
        run = self.run
        others = robustness.other_analyses(
            self.dataset, run.estimator, run.reader, run.fits, runner
        )
        found = {
            name: None if weights is None else self.contrasts @ self._on_scale(weights)
            for name, weights in others.items()
        }
        # Each edge has rows of its own to leave out, so only those that pass are refitted.
        pairs, edges = np.nonzero(self.of_pairs["pvalue_adjusted"] <= self.alpha)
        weights = robustness.without_rows(
            run.reader, run.units, self.leaders[pairs, edges], edges, runner
        )
        refitted = np.full(self.values.shape, np.nan)
        refitted[pairs, edges] = np.vecdot(self._on_scale(weights), self.contrasts[pairs])
        return found | {"without_influential_rows": refitted}

    @cached_property
    def failures(self) -> dict[str, np.ndarray]:
        """Where each condition of a robust difference is not met."""
        passes, settings = self.of_pairs["pvalue_adjusted"] <= self.alpha, self.settings
        found = {
            "correction": ~passes,
            "min_difference": np.abs(self.values) <= (settings["min_difference"] or -1),
            "sign_stability": self.spread.sign_stability < settings["min_sign_stability"],
        }
        if self.beyond_floors is not None:
            found["floors"] = passes & ~self.beyond_floors
        for name, values in self.runs.items():
            if values is not None:
                found[name] = ~(values * self.values > 0)
        found["without_influential_rows"] &= passes
        return found

    def _pair_columns(self) -> tuple[Columns, list[str]]:
        """And which of them change sign with the order of the pair."""
        spread, sparse = self.spread, self.run.estimator.sparse
        blank = np.full(self.values.shape, np.nan)
        columns: Columns = {"difference": self.values, "se": spread.se, "low": blank, "high": blank}
        columns |= {f"{'draws_' * sparse}{end}": getattr(spread, end) for end in ("low", "high")}
        signed = {"skew": spread.skew}
        if self.expected is not None:
            signed["expected_difference"] = self.contrasts @ self.expected
        signed |= {
            f"difference_{n}": values for n, values in self.runs.items() if values is not None
        }
        failed = np.array(list(self.failures.values()))
        codes, places = np.unique(
            np.tensordot(2 ** np.arange(len(failed)), failed, 1), return_inverse=True
        )
        words = [
            ", ".join(n for k, n in enumerate(self.failures) if code >> k & 1) for code in codes
        ]
        columns |= self.of_pairs | {
            "robust": ~failed.any(axis=0),
            "failed": np.array(words, object)[places].reshape(blank.shape),
            "sign_stability": spread.sign_stability,
        }
        if (margin := self.settings["min_difference"]) is not None and not sparse:
            columns["pvalue_equivalence"] = intervals.equivalence_pvalues(
                self.values, spread.se, margin, self.dfs
            )
        columns |= signed | {
            "kurtosis": spread.kurtosis,
            "influential_row": np.asarray(self.dataset.row_names, object)[self.leaders[..., 0]],
            "influence": self.pushes[..., 0],
        }
        return columns, ["difference", *signed]

    def _with_equivalence(self, columns: Columns) -> Columns:
        if "pvalue_equivalence" in columns:
            correction = self.correction.replace("max", "holm")
            adjusted = corrections.adjust(columns["pvalue_equivalence"], correction)
            columns |= {
                "pvalue_equivalence_adjusted": adjusted,
                "equivalent": adjusted <= self.alpha,
            }
        return columns

    @cached_property
    def widest(self) -> tuple[np.ndarray, np.ndarray]:
        """The index of each edge's pair of groups that differ most."""
        return np.abs(self.values).argmax(axis=0), np.arange(self.values.shape[1])

    def tables(self) -> dict[str, pd.DataFrame]:
        run, (by_pair, signed), pairs = self.run, self._pair_columns(), len(self.values)
        shared = edge_tables.edge_names(self.dataset, run.reader.edges)
        shared |= edge_tables.value_columns(self.dataset, "weight", run.observed[:, self.widest[1]])
        own = {name: column[self.widest] for name, column in by_pair.items()} | self.of_edges
        if self.detectable is not None:
            own["detectable"] = np.asarray(self.detectable)
        if pairs > 1:  # The widest pair is chosen from the data, which its interval allows for.
            signs, kind = np.where(own["difference"] < 0, -1, 1), "draws_" * run.estimator.sparse
            wider = run.spread(
                self.contrasts,
                intervals.scheffe_alpha(self.alpha, len(self.dataset.groups), self.dfs.min()),
            )
            ends = np.sort(
                [signs * wider.low[self.widest], signs * wider.high[self.widest]], axis=0
            )
            own |= {name: signs * own[name] for name in signed}
            own |= {f"{kind}low": ends[0], f"{kind}high": ends[1]}
            if "pvalue_equivalence" in own:
                own["pvalue_equivalence"] = by_pair["pvalue_equivalence"].max(axis=0)
        flat = {
            name: column.ravel()[: column.size * (pairs > 1)] for name, column in by_pair.items()
        }
        repeated = edge_tables.for_each_pair(self.dataset, shared, self.widest[1])
        return {
            "tests": self.tests,
            "edges": edge_tables.frame(shared | self._with_equivalence(own) | run.edge_columns()),
            "contrasts": edge_tables.frame(
                repeated | (self._with_equivalence(flat) if pairs > 1 else flat)
            ),
        }

    def findings(self, words: Wording, edges: pd.DataFrame) -> Iterator[str]:
        passes, margin = words.passes(edges).to_numpy(), self.settings["min_difference"]
        if passes.any():
            reasons = [
                f"{count:,} {_CONDITIONS.get(name, 'lost with ' + name.replace('_', ' '))}"
                for name, failed in self.failures.items()
                if (count := np.sum(failed[self.widest] & passes))
            ]
            robust, size = edges["robust"], f", differs by more than {margin:g}" if margin else ""
            yield (
                f"Robust: {robust.sum():,} of the {counted(passes.sum(), 'edge')} that "
                f"{'differ' if passes.sum() > 1 else 'differs'}"
                f"{words.first_few(edges, robust, text.edge)}. "
                + f"Not robust: {joined(reasons)}. "
                * bool(reasons)
                + f"A robust edge passes the correction{size}, keeps "
                f"its sign in {self.settings['min_sign_stability']:.0%} of the draws, and keeps it "
                "in every sensitivity run."
            )
        if "equivalent" in edges:
            same = edges["equivalent"].to_numpy()
            neither = np.sum(~same & ~passes)
            yield (
                f"Equivalence: For {f'{same.sum():,}' if same.any() else 'none'} of "
                f"{counted(len(edges), 'edge')}, any difference is shown to be under {margin:g}, "
                "by two one-sided tests with correction."
                + f" For {neither:,}, the data show neither that nor a difference."
                * bool(neither)
            )

    def notes(self, edges: pd.DataFrame) -> Iterator[str]:
        sparse, passes = self.run.estimator.sparse, edges["pvalue_adjusted"] <= self.alpha
        if sparse and self.settings["min_difference"]:
            yield (
                "Equivalence was not tested, as a penalty shrinks every difference. For that, use "
                "`estimator='partial_correlation'`."
            )
        if lost := [name for name, values in self.runs.items() if values is None]:
            yield f"These sensitivity runs could not be fitted, and do not count: {listed(lost)}."
        if self.expected is not None:
            yield from cautions.on_floors(
                self.contrasts @ self.expected,
                "The whole-network tests and the robust verdict allow for that; the edges' "
                "intervals and p-values are of the differences as observed.",
            )
        odd = (edges["skew"].abs() > _SKEWED) | (edges["kurtosis"] > _HEAVY_TAILED)
        if not sparse and (odd.mean() > 0.05 or (odd & passes).any()):
            yield (
                f"The draws are skewed or heavy-tailed for {counted(odd.sum(), 'edge')}, "
                f"with {np.sum(odd & passes):,} among those that differ. Their p-values and Wald "
                "intervals are doubtful. Look for outliers, and compare `scale='fisher'` and "
                "`interval='bca'`."
            )
        left = edges["difference_without_influential_rows"] / edges["difference"]
        if (dominated := edges[left < 0.5]).size:
            named = [
                f"{text.edge(r)} (row {r['influential_row']})" for r in dominated.to_dict("records")
            ]
            yield f"Two rows give over half of the difference in {joined(named, 5)}."
        counts = [network.edge_count for network in self.run.networks.values()]
        if sparse and max(counts) > _UNLIKE_DENSITY * min(counts) + 2:
            yield (
                f"The networks are not equally sparse, with {min(counts):,} to {max(counts):,} "
                "edges. A penalty shrinks a smaller group more, so an edge that only one network "
                "shows need not differ."
            )
