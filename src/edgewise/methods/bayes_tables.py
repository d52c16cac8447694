"""A Bayesian comparison's tables and draws."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.bayes.chains import Posterior
from edgewise.bayes.priors import DifferencePrior, cluster_counts
from edgewise.data.dataset import Dataset
from edgewise.data.features import name_columns
from edgewise.estimators.base import Floats
from edgewise.measures.edges import EdgeIndex
from edgewise.methods import direct, edge_tables
from edgewise.methods.bayes_data import parameter_names
from edgewise.methods.bayes_run import Runs
from edgewise.methods.edge_tables import Columns
from edgewise.resampling.corrections import DOUBT

VERDICTS = np.array(["same", "undecided", "different"], object)


class Tables:
    def __init__(
        self,
        dataset: Dataset,
        settings: dict[str, Any],
        runs: Runs,
        prior: DifferencePrior,
        family: EdgeIndex,
    ) -> None:
        self.dataset, self.settings, self.runs, self.prior, self.family = (
            dataset,
            settings,
            runs,
            prior,
            family,
        )
        self.pairs, p = len(runs.model.pairs), len(dataset.nodes)
        self.every_edge = EdgeIndex.undirected(np.ones((p, p), np.bool_))
        numbers = self.every_edge.matrix(np.arange(self.pairs, dtype=float), p)
        self.chosen = family.read(numbers[None]).astype(np.intp)
        self.free = np.concatenate(runs.unselected.posterior.draws("last"), dtype=float)
        thresholds = self.free[:, self.pairs :]
        shrink = np.sqrt(runs.excess.by_threshold / runs.excess.edges)[:, None]
        thresholds += (thresholds.mean(axis=0) - thresholds) * (1 - shrink)

    def _ends(self, draws: Floats, intervals: int = 1) -> Floats:
        tail = self.settings["alpha"] / 2 / intervals
        return np.asarray(np.quantile(draws, [tail, 1 - tail], axis=0))

    def _estimates(self, means: Floats, places: NDArray[np.intp]) -> Columns:
        """From `means` (group, row). More than two groups get their widest pair's interval."""
        free, rows, groups = self.free[:, places], np.arange(len(places)), len(means)
        centres = free.mean(axis=0)
        first, second = (centres.argmin(axis=1), centres.argmax(axis=1)) if groups > 2 else (0, 1)
        low, high = self._ends(
            free[:, rows, second] - free[:, rows, first], groups * (groups - 1) // 2
        )
        own = {"difference": direct.differences(means), "low": low, "high": high}
        return edge_tables.value_columns(self.dataset, "weight", means) | own

    def _own_intervals(self, places: NDArray[np.intp]) -> Columns:
        low, high = self._ends(self.free[:, places]).swapaxes(1, 2)
        checks = self.runs.main, self.runs.unselected
        return (
            edge_tables.by_cell(self.dataset, "low", low)
            | edge_tables.by_cell(self.dataset, "high", high)
            | {"rhat": np.max([check.rhat for check in checks], axis=0)[places]}
            | {"ess": np.min([check.ess for check in checks], axis=0)[places]}
        )

    def _evidence(self, posterior: Posterior, blocks: NDArray[np.intp], chance: float) -> Columns:
        inclusion, exclusion = posterior.inclusion[blocks], posterior.exclusion[blocks]
        error, bar = posterior.mcse[blocks], self.settings["min_bayes_factor"]

        def judged(shift: Floats | float) -> tuple[Floats, NDArray[np.intp]]:
            odds = np.maximum(inclusion + shift, 1e-30) / np.maximum(exclusion - shift, 1e-30)
            factors = odds * (1 - chance) / chance
            return factors, (factors > 1 / bar).astype(np.intp) + (factors >= bar)

        factors, verdicts = judged(0)
        return {
            "inclusion": inclusion.clip(0, 1),
            "inclusion_mcse": error,
            "bayes_factor": factors,
            "verdict": VERDICTS[verdicts],
            "unsettled": judged(-DOUBT * error)[1] != judged(DOUBT * error)[1],
            "switches": posterior.switches[blocks],
        }

    def _selection(
        self, option: str, posterior: Posterior, blocks: NDArray[np.intp], chance: float
    ) -> Columns:
        if self.settings[option]:
            return self._evidence(posterior, blocks, chance)
        always = {
            "inclusion": 1.0,
            "inclusion_mcse": 0.0,
            "bayes_factor": np.nan,
            "verdict": "not tested",
            "unsettled": False,
        }
        return {name: np.full(len(blocks), value) for name, value in always.items()}

    def edges(self) -> pd.DataFrame:
        main, chosen, chance = self.runs.main.posterior, self.chosen, self.prior.chances[0]
        columns = edge_tables.edge_names(self.dataset, self.family)
        columns |= self._estimates(main.means[chosen].T, chosen)
        columns |= self._selection("select_differences", main, chosen, chance)
        columns["largest_plausible"] = np.maximum(-columns["low"], columns["high"])
        columns["empty_cell"] = self.runs.model.least_cells()[chosen] == 0
        for factor, posterior in self.runs.rescaled.items():
            found = self._evidence(posterior, chosen, chance)
            columns |= {f"{name}_x{factor:g}": found[name] for name in ("bayes_factor", "verdict")}
        return edge_tables.frame(columns | self._own_intervals(chosen))

    def contrasts(self) -> pd.DataFrame:
        """The size of each edge's difference in each pair of groups."""
        if not (pairs := edge_tables.pairs_of(self.dataset)):
            return pd.DataFrame()
        means, free = self.runs.main.posterior.means[self.chosen].T, self.free[:, self.chosen]
        shared = edge_tables.edge_names(self.dataset, self.family)
        shared |= edge_tables.value_columns(self.dataset, "weight", means)
        low, high = np.hstack([self._ends(free[..., b] - free[..., a]) for a, b in pairs])
        own = {
            "difference": np.concatenate([means[b] - means[a] for a, b in pairs]),
            "low": low,
            "high": high,
        }
        own["largest_plausible"] = np.maximum(-low, high)
        return edge_tables.frame(
            edge_tables.for_each_pair(self.dataset, shared, np.arange(len(self.chosen))) | own
        )

    def thresholds(self) -> pd.DataFrame:
        variables, posterior = self.runs.model.variables, self.runs.of_thresholds.posterior
        nodes = np.repeat(np.arange(len(variables)), self.runs.model.widths[self.pairs :])
        places = self.pairs + np.arange(len(nodes))
        columns = name_columns(self.dataset.index, node=nodes)
        columns["parameter"] = list(parameter_names(self.dataset, self.runs.model))
        columns |= self._estimates(posterior.means[places].T, places)
        columns |= self._selection(
            "select_thresholds", posterior, self.pairs + nodes, self.prior.chances[1]
        )
        return edge_tables.frame(columns | self._own_intervals(places))

    def tests(self) -> pd.DataFrame:
        """No p-value, but how many of the edges differ."""
        counts = self.runs.main.posterior.draws("included")[:, :, self.chosen].sum(axis=2).ravel()
        low, high = self._ends(counts).round()
        row = {"statistic": counts.mean(), "low": low, "high": high}
        row["prior"] = len(self.chosen) * (
            self.prior.chances[0] if self.settings["select_differences"] else 1
        )
        return pd.DataFrame(row, index=pd.Index(["differing_edges"], name="test"))

    def networks(self) -> list[Floats]:
        means = self.runs.main.posterior.means[: self.pairs].T
        return [self.every_edge.matrix(weights, len(self.dataset.nodes)) for weights in means]

    def draws(self) -> dict[str, NDArray[Any]]:
        """Laid out (chain, draw, row of the table, group)."""
        main, of_thresholds = self.runs.main.posterior, self.runs.of_thresholds.posterior
        weights = np.asarray(main.draws("last")[:, :, self.chosen], float)
        indicators = main.draws("included")[:, :, self.chosen]
        return {
            "weight": weights,
            "difference": direct.differences(np.moveaxis(weights, 3, 0)) * indicators,
            "indicator": indicators.astype(np.int8),
            "threshold": np.asarray(of_thresholds.draws("last")[:, :, self.pairs :], float),
        }

    def clusters(self) -> dict[str, pd.DataFrame]:
        """The block prior's summaries. The partition is the draw nearest to the co-clustering."""
        labels = np.concatenate(self.runs.main.posterior.draws("labels"))
        together = labels[:, :, None] == labels[:, None]
        shares, index = together.mean(axis=0), self.dataset.index
        best = labels[np.einsum("dij,ij->d", together, 1 - 2 * shares).argmin()]
        chances = cluster_counts(labels)
        chances = chances[: np.flatnonzero(chances > 1e-4).max() + 1]
        names = name_columns(index, node=np.arange(len(index)))
        return {
            "co_clustering": pd.DataFrame(shares, index, index),
            "cluster_counts": pd.DataFrame(
                {"clusters": 1 + np.arange(len(chances)), "probability": chances}
            ),
            "nodes": pd.DataFrame(names | {"cluster": 1 + pd.factorize(best)[0]}),
        }
