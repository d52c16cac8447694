"""How many people do I need? Power by simulation."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from edgewise import __version__
from edgewise.data.assembly import in_groups
from edgewise.data.dataset import Dataset
from edgewise.data.design import DesignOptions
from edgewise.data.selection import MOST_NODES, Selection, as_list
from edgewise.errors import InputError, require_choice
from edgewise.estimators.choose import EstimatorOption, named_estimator
from edgewise.measures.edges import EdgeIndex
from edgewise.methods import options
from edgewise.methods.estimation import checked_estimator
from edgewise.methods.families import EdgesOption, edge_family
from edgewise.methods.resources import Folder, Resources
from edgewise.resampling.threads import one_blas_thread
from edgewise.results.power import PowerResult
from edgewise.results.result import Result
from edgewise.simulate import findings, pilot
from edgewise.simulate.pilot import Scenario
from edgewise.simulate.populations import Population
from edgewise.simulate.repetition import Study, Tally
from edgewise.simulate.trial import TESTS, WHOLE, Trial, simulated

_SEARCHED = (25, 50, 100, 200, 400, 800, 1600, 3200, 6400)
_FEWEST_ROWS, _MOST_CELLS, _MOST_DATASETS, _MOST_SIZES, _MOST_CHOSEN = 5, 10**8, 100_000, 100, 20


@one_blas_thread
def power(
    first: Any,
    second: Population | None = None,
    *,
    n: int | Iterable[int] | None = None,
    ratio: float = 1,
    tests: str | Iterable[str] | None = None,
    edges: EdgesOption = "all",
    target: float = 0.8,
    shrink: float = 0,
    estimator: EstimatorOption = "auto",
    classic: bool = False,
    correction: str | None = None,
    alpha: float = 0.05,
    group: Any = None,
    groups: Iterable[Hashable] | None = None,
    variables: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    types: Mapping[Any, str] | None = None,
    cutoff: float | Mapping[Any, float] | None = None,
    missing: str = "listwise",
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    n_datasets: int = 200,
    n_resamples: int | None = None,
    stop_early: bool = True,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: Folder = None,
    progress: bool | None = None,
) -> PowerResult:
    """Simulate studies of two groups, and count how often each test finds their difference.

    Options that are not listed here are those of `permutation_test`. Those from `group` to `sheet`
    are for pilot data.

    Parameters
    ----------
    first, second
        Two populations of `edgewise.simulate`. Or `first` alone: a pilot's result, its saved
        file, or its data.
    n
        The first group's sizes. By default they double from 25 until `target` is reached, up to
        6,400.
    ratio
        The second group's size over the first's.
    tests
        Of "overall", "structure", "global_strength", "edge" (each of `edges`, by permutations) and
        "lrt" (any of `edges`, by likelihood ratios). By default the first three, and "edge" if
        `edges` are named.
    edges
        Name pairs, chosen before the study. Otherwise "edge" takes the one that differs most, and
        "lrt" all. The first three tests always cover the whole network.
    target
        The power for which to find `n`.
    shrink
        The share of the networks' difference to take away, from 0 to 1.
    estimator
        By default the pilot's, or the one that suits the populations.
    n_datasets
        Simulated studies at each size.
    n_resamples
        Relabellings of each: 199 by default, and more for an `alpha` below 0.05.
    stop_early
        Leave a data set once no test can reject any more. The result does not depend on it.
    """
    options.require_flag("classic", classic)
    options.require_flag("stop_early", stop_early)
    options.require_alpha(alpha)
    if correction is not None:
        options.require_correction(correction, resampled=True)
    draws = options.enough_resamples(alpha) if n_resamples is None else n_resamples
    options.require_resamples(draws)
    resources, wanted = Resources(n_jobs, progress, client, checkpoint), _tests(tests, edges)
    if wanted != ["lrt"] and 1 / (draws + 1) > alpha:
        raise InputError(f"With `n_resamples={draws}`, no p-value can be as low as {alpha:g}.")
    asked = {
        "ratio": options.number_within("ratio", ratio, 0.01, 100),
        "tests": wanted,
        "target": options.number_within("target", target, 0.01, 0.999),
        "shrink": options.number_within("shrink", shrink, 0, 1),
        "classic": bool(classic),
        "correction": correction,
        "alpha": float(alpha),
        "n_datasets": options.whole_number("n_datasets", n_datasets, 1, _MOST_DATASETS),
        "n_resamples": int(draws),
        "seed": resources.seed(rng),
    }
    named = named_estimator(estimator)
    reading = Selection(
        variables, exclude, types, missing, missing_codes, encoding, cutoff, sheet=sheet
    )
    first = pilot.opened_if_saved(first)
    if second is None and not isinstance(first, Population | Result):
        dataset = in_groups(first, group, groups, reading, DesignOptions())
        scenario = pilot.of_data(dataset, named, shrink)
    elif reading != Selection() or group is not None or groups is not None:
        raise InputError("`group=`, `variables=` and the like are for a pilot's data alone.")
    elif second is None and isinstance(first, Result):
        scenario = pilot.of_result(first, shrink)
    else:
        scenario = pilot.stated(first, second, shrink)
    sizes, probe = _sizes(n, ratio, len(scenario.populations[0].nodes)), _probe(scenario)
    chosen = checked_estimator(named or scenario.estimator, True, probe)
    family = edge_family(edges, probe, None)
    watched = _watched(family.edges, edges, scenario, wanted)
    trial = Trial(
        chosen, wanted, watched, family.edges, classic, correction, alpha, draws, stop_early
    )
    settings = {
        "method": "power",
        "version": __version__,
        "groups": scenario.groups,
        "variables": probe.nodes,
        "population": type(scenario.populations[0]).__name__.lower(),
        "parameters": [population.parameters() for population in scenario.populations],
        "pilot": scenario.sizes,
        "n": None if n is None else sizes,
        "estimator": chosen.settings(),
        "edges": family.settings["edges"],
        **asked,
    }
    networks = [population.matrix for population in scenario.populations]
    resources.claim(settings | {"parameters": str(settings["parameters"]), "networks": networks})
    study, tally = Study(scenario.populations, trial, ratio, settings["seed"]), Tally()
    names = findings.test_names(trial, probe)
    compiled = chosen.prepare(probe.observations).compiled
    with resources.runner("Simulating", compiled, len(probe.nodes), 2) as runner:
        for stage in [sizes] if n is not None else [[size] for size in sizes]:
            tally.run(study, runner, stage, n_datasets)
            table = tally.table(names, n_datasets, ratio)
            latest = table["low"].to_numpy()[-len(names) :]
            if (latest >= target)[findings.can_find(trial, scenario)].all():
                break
    return findings.result(scenario, trial, probe, settings, table, tally.refusals)


def _tests(tests: str | Iterable[str] | None, edges: EdgesOption) -> list[str]:
    if tests is None:
        return [*WHOLE] if isinstance(edges, str) else [*WHOLE, "edge"]
    named = ["global_strength" if test == "strength" else test for test in as_list(tests)]
    for test in named or [None]:
        require_choice("tests", test, TESTS)
    return [test for test in TESTS if test in named]


def _sizes(n: Any, ratio: float, nodes: int) -> list[int]:
    if nodes > MOST_NODES:
        raise InputError(f"Power is for networks of up to {MOST_NODES:,} nodes; got {nodes:,}.")
    least, most = int(np.ceil(_FEWEST_ROWS / min(ratio, 1))), _MOST_CELLS // nodes // (1 + ratio)
    if n is None:
        return [size for size in _SEARCHED if least <= size <= most]
    sizes = sorted({options.whole_number("n", size, least, most) for size in as_list(n)})
    if not 1 <= len(sizes) <= _MOST_SIZES:
        raise InputError(f"`n=` takes 1 to {_MOST_SIZES} sizes; got {len(sizes):,}.")
    return sizes


def _probe(scenario: Scenario) -> Dataset:
    """So large that only a fault of the populations or options can get it refused."""
    rows = 1000 + 2 * len(scenario.populations[0].nodes)
    return simulated(scenario.populations, [rows, rows], np.random.default_rng(0))


def _watched(
    family: EdgeIndex, edges: EdgesOption, scenario: Scenario, tests: list[str]
) -> EdgeIndex:
    if "edge" in tests and not isinstance(edges, str):
        if len(family.a) > _MOST_CHOSEN:
            raise InputError(f"The edge test takes up to {_MOST_CHOSEN} pairs in `edges=`.")
        return family
    first, second = (family.read(own.matrix[None]) for own in scenario.populations)
    largest = np.lexsort([-np.abs(first), -np.abs(second - first)])[:1]
    return EdgeIndex._make(part[largest] for part in family)
