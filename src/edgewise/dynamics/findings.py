"""The tables of a study of recordings, and its findings in plain words."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from edgewise.dynamics.comparison import People
from edgewise.dynamics.extraction import Cell
from edgewise.errors import counted, joined, listed
from edgewise.estimators.base import Floats
from edgewise.measures.edges import EdgeIndex
from edgewise.methods import edge_tables
from edgewise.methods.wording import Row, Wording
from edgewise.resampling.runner import Runner
from edgewise.results import text
from edgewise.results.network import Network


def mean_networks(
    means: Floats, bands: list[str], channels: list[str], people: People | None
) -> dict[Hashable, Network]:
    """From `means` (person, band, channel, channel); by group if there are `people`."""
    by_group = means.mean(axis=0)[None] if people is None else people.means(means)
    return {
        band if people is None else (people.groups[g], band): Network(
            pd.DataFrame(matrices[b], channels, channels),
            len(means) if people is None else people.sizes[g],
            "mean synchronization likelihoods",
        )
        for b, band in enumerate(bands)
        for g, matrices in enumerate(by_group)
    }


def group_tables(
    people: People,
    features: dict[Cell, pd.DataFrame | str],
    means: Floats,
    settings: dict[str, Any],
    runner: Runner,
) -> dict[str, pd.DataFrame]:
    """The edges of all bands are one family, and the features of all cells another."""
    edges, bands = EdgeIndex.undirected(np.ones(means.shape[2:], np.bool_)), list(settings["bands"])
    again = np.tile(np.arange(len(edges.a)), len(bands))
    names: dict[str, Any] = {"band": np.repeat(np.array(bands, object), len(edges.a))}
    names |= {name: column[again] for name, column in edge_tables.edge_names(people, edges).items()}
    values = edges.read(means[:, :, None]).reshape(len(means), -1)
    found = {"edges": people.compared(values, names, "weight", settings, runner)}
    tables = {"edges": found["edges"].items, "contrasts": found["edges"].contrasts}
    if usable := {cell: table for cell, table in features.items() if not isinstance(table, str)}:
        wide = pd.concat(usable, axis=1, names=["band", "mode", "feature"])
        names = {
            str(level): wide.columns.get_level_values(level)
            for level in map(str, wide.columns.names)
        }
        found["features"] = people.compared(wide.to_numpy(), names, "value", settings, runner)
        tables["feature_tests"] = found["features"].items
    tests = {name: own.tests.loc["structure"] for name, own in found.items()}
    rows = pd.DataFrame(list(tests.values()), pd.Index(list(tests), name="test"))
    return tables | {"tests": rows.astype({"unsettled": bool})}


def _cell(row: Row) -> str:
    return (
        f"{row['outcome']} from {row['band']}, {row['mode']} (error {row['mse']:.2f}, "
        f"corrected p = {text.pvalue(row['pvalue_adjusted'])})"
    )


def on_predictions(table: pd.DataFrame) -> Iterator[str]:
    fitted, outcomes = table[table["mse"].notna()], listed(table["outcome"].unique())
    if fitted.empty:
        yield f"No model of {outcomes} could be estimated; the notes say why."
        return
    ranked = fitted.assign(ratio=fitted["mse"] / fitted["baseline"]).sort_values("ratio")
    if (winners := ranked[ranked["beats_chance"]]).empty:
        yield (
            f"Nothing beats chance: of {counted(len(fitted), 'model')} of {outcomes}, none "
            "predicts clearly better than the best model does with shuffled outcomes."
        )
        yield (
            f"The lowest error is for {_cell(ranked.to_dict('records')[0])}. There may still be "
            f"a link that {fitted['n'].max():,} people are too few to show."
        )
    else:
        yield (
            f"Of {counted(len(fitted), 'model')}, {len(winners):,} "
            f"{'beats' if len(winners) == 1 else 'beat'} chance after correction over the whole "
            f"table: {joined(list(map(_cell, winners.to_dict('records'))), 5)}."
        )
    yield (
        f"Predicting the others' mean gives an error of {fitted['baseline'].mean():.2f}, and "
        f"{np.sum(ranked['ratio'] >= 1):,} of the {len(fitted):,} did no better than that."
        f"{_on_weights(fitted, winners.empty)}"
    )


def _on_weights(fitted: pd.DataFrame, at_chance: bool) -> str:
    is_weighted, keys = fitted["mode"] == "weighted", ["outcome", "band"]
    pairs = fitted[~is_weighted].merge(fitted[is_weighted], on=keys, suffixes=("", "_weighted"))
    wins, caveat = np.sum(pairs["mse_weighted"] < pairs["mse"]), ", which says little at chance"
    return (
        f" Weighted edges do better than thresholded ones in {wins:,} of "
        f"{counted(len(pairs), 'comparison')}{caveat * at_chance}."
    ) * bool(len(pairs))


def on_groups(words: Wording, tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    def feature(row: Row) -> str:
        return f"{row['feature']} ({row['band']}, {row['mode']})"

    yield (
        f"Mean synchronization: The groups are {words.everyone}. "
        f"{words.how_many(tables['edges'], 'edge', text.edge)}"
    )
    if "feature_tests" in tables:
        yield (
            "Dynamics: "
            f"{words.how_many(tables['feature_tests'], 'feature', feature)} {words.direction}"
        )
    if (tables["tests"]["pvalue"] > words.settings["alpha"]).all():
        yield "Finding no difference does not show that the groups are alike."


def method(settings: dict[str, Any], recordings: pd.DataFrame, cleaned: bool) -> str:
    people, removed = len(recordings), np.count_nonzero(recordings["components_removed"])
    ica = (
        ", without ICA"
        if settings["ica"] is None
        else f", with ICA components removed from {removed:,} of them"
    )
    cleaning = (
        f"filtered to 1-95 Hz without the mains, average-referenced and resampled to 250 Hz{ica}"
    )
    regression = "ridge regression tuned inside the folds" if settings["ridge"] else "least squares"
    measures = joined(["cliques", "density", "change", *settings["measures"]])
    errors = f"Errors are leave-one-out mean squares of the z-scored outcome, by {regression}. "
    return (
        f"Method: {people:,} recordings, {cleaning if cleaned else 'taken as they are'}. "
        f"Synchronization likelihood (SL) in windows of {settings['window']:g} s, every "
        f"{settings['step']:g} s, with p_ref {settings['p_ref']:g}. The features are the slopes "
        f"of a VAR({settings['order']}) on the graphs' {measures}. "
        f"{errors * bool(settings['outcome'])}{settings['n_resamples']:,} permutations of the "
        f"people, seed {settings['seed']}, alpha {settings['alpha']:g}."
    )
