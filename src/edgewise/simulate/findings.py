"""A power analysis in tables and words."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.data.dataset import Dataset
from edgewise.errors import counted
from edgewise.measures.edges import EdgeIndex
from edgewise.methods import edge_tables
from edgewise.results import text
from edgewise.results.network import Network
from edgewise.results.power import PowerResult, sample_sizes
from edgewise.simulate.pilot import Scenario
from edgewise.simulate.repetition import second_size
from edgewise.simulate.trial import Trial

_IN_WORDS = {
    "overall": "The overall test",
    "structure": "The test of structure",
    "global_strength": "The test of global strength",
    "lrt": "The likelihood-ratio test",
}


def _chosen_edges(trial: Trial, study: Dataset) -> list[str]:
    pairs = zip(trial.chosen.a, trial.chosen.b, strict=True)
    return [f"{study.names[a]} -- {study.names[b]}" for a, b in pairs] * ("edge" in trial.tests)


def test_names(trial: Trial, study: Dataset) -> list[str]:
    edges = _chosen_edges(trial, study)
    own = ["edge"] if len(edges) == 1 else [f"edge: {edge}" for edge in edges]
    return [*trial.whole, *own, *["lrt"] * ("lrt" in trial.tests)]


def can_find(trial: Trial, scenario: Scenario) -> NDArray[np.bool_]:
    """For each test, whether the true networks differ in what it looks at."""
    first, second = (population.matrix[None] for population in scenario.populations)
    differs = np.abs(second - first).round(12)
    strength = not math.isclose(np.abs(first).sum(), np.abs(second).sum())
    found = [strength if test == "global_strength" else differs.any() for test in trial.whole]
    found += [*trial.chosen.read(differs)] * ("edge" in trial.tests)
    found += [trial.family.read(differs).any()] * ("lrt" in trial.tests)
    return np.array(found, np.bool_)


def result(
    scenario: Scenario,
    trial: Trial,
    study: Dataset,
    settings: dict[str, Any],
    power: pd.DataFrame,
    refusals: Mapping[int, Counter[str]],
) -> PowerResult:
    pairs = EdgeIndex.undirected(np.ones((len(study.nodes),) * 2, np.bool_))
    columns, networks = edge_tables.edge_names(study, pairs), {}
    for group, population in zip(scenario.groups, scenario.populations, strict=True):
        networks[group] = Network(population.weights, 0, f"true {population.unit}")
        columns[f"weight_{group}"] = pairs.read(population.matrix[None])
    first, second = (population.matrix for population in scenario.populations)
    edges = edge_tables.frame(columns | {"difference": pairs.read((second - first)[None])})
    sizes, findable = sample_sizes(power, settings["target"]), can_find(trial, scenario)
    names = [_IN_WORDS[test] for test in trial.whole]
    names += [f"The test of the edge {edge}" for edge in _chosen_edges(trial, study)]
    names += [_IN_WORDS["lrt"]] * ("lrt" in trial.tests)
    by_test = zip(names, findable, sizes.to_dict("records"), strict=True)
    summary = [_verdict(*each, power, settings["ratio"]) for each in by_test]
    further = f"To find the size for {settings['target'] * 100:g}% power, try a larger `n=`."
    advice = [further] * bool(sizes["n"][findable].isna().any())
    return PowerResult(
        summary=(" ".join(summary), *advice, _simulated(scenario, trial, settings, edges)),
        edges=edges,
        networks=networks,
        notes=(*scenario.notes, *_notes(scenario, trial, settings, refusals)),
        settings=settings,
        diagnostics=pd.DataFrame(),
        power=power,
        sample_sizes=sizes,
    )


def _people(n: float, ratio: float) -> str:
    if ratio == 1:
        return f"{n:,.0f} people a group"
    return f"{n:,.0f} and {second_size(int(n), ratio):,} people"


def _verdict(
    name: str, findable: bool, row: dict[Any, Any], power: pd.DataFrame, ratio: float
) -> str:
    curve, target = power[power["test"] == row["test"]], f"{row['target'] * 100:g}% power"
    if not findable:
        rate = curve["power"].mean()
        return f"{name} has no true difference to find, and rejects in {rate:.1%} of the data sets."
    if math.isnan(row["n"]):
        last = curve.iloc[-1]
        people = _people(last["n"], ratio)
        return f"{name} has {last['power']:.0%} power with {people}, the most simulated."
    if row["n"] == curve["n"].iloc[0]:
        return f"{name} has {target} with {_people(row['n'], ratio)}, the fewest simulated."
    low = f"{curve['n'].iloc[0]:,} or less" if math.isnan(row["low"]) else f"{row['low']:,.0f}"
    high = f"over {curve['n'].iloc[-1]:,}" if math.isnan(row["high"]) else f"{row['high']:,.0f}"
    return f"{name} reaches {target} with about {_people(row['n'], ratio)} ({low} to {high})."


def _simulated(
    scenario: Scenario, trial: Trial, settings: dict[str, Any], edges: pd.DataFrame
) -> str:
    gaps, population = edges["difference"].abs(), scenario.populations[0]
    differing = int((gaps > 1e-12).sum())
    how = f"differ in {counted(differing, 'edge')}, by up to {text.weight(gaps.max())}"
    words = (
        f"This is from {counted(settings['n_datasets'], 'simulated data set')} at each size, "
        f"tested at the {trial.alpha:g} level. The true networks of {len(population.nodes):,} "
        f"nodes, in {population.unit}, {how if differing else 'are equal'}."
    )
    if trial.relabelled:
        words += (
            f" Each {'classic ' * trial.classic}permutation test relabelled the rows "
            f"{trial.n_resamples:,} times, and estimated {trial.estimator.describe()}."
        )
    return words


def _notes(
    scenario: Scenario, trial: Trial, settings: dict[str, Any], refusals: Mapping[int, Counter[str]]
) -> Iterator[str]:
    if scenario.sizes is not None:
        remedy = "To plan for half of it, use `shrink=0.5`."
        if settings["shrink"]:
            remedy = f"Here, {settings['shrink']:.0%} of it was taken away."
        yield (
            f"The networks are those of a pilot of {scenario.sizes[0]:,} and {scenario.sizes[1]:,} "
            "people. A pilot's difference includes its sampling error, so it overstates the true "
            f"difference, and with that the power. {remedy}"
        )
        if settings["population"] == "gaussian":
            yield "The simulated scores are normal. Skewed or coarse answers may need more people."
    elif settings["shrink"]:
        yield f"{settings['shrink']:.0%} of the stated networks' difference was taken away."
    if "edge" in trial.tests and isinstance(settings["edges"], str):
        yield (
            "The edge test is of the edge that differs most. Its power holds only if that edge is "
            "named before the study."
        )
    if "lrt" in trial.tests and len(trial.family.a) > 1:
        yield (
            f"The likelihood-ratio test counts as rejecting if it finds any of its "
            f"{len(trial.family.a):,} edges, after the correction."
        )
    for n, messages in sorted(refusals.items()):
        if messages:
            yield (
                f"With n = {n:,}, a test refused {messages.total():,} of the data sets, which "
                f"count as finding nothing. {messages.most_common(1)[0][0]}"
            )
