"""The two populations that a power analysis draws from: stated ones, or those of a pilot."""

import os
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from edgewise.data.dataset import Dataset
from edgewise.data.description import describe
from edgewise.errors import InputError, listed
from edgewise.estimators.base import Estimator, Floats
from edgewise.estimators.choose import BY_NAME
from edgewise.estimators.influence import Inverse
from edgewise.methods.estimation import checked_estimator, fit_groups
from edgewise.resampling.progress import Progress
from edgewise.resampling.runner import Runner
from edgewise.results import archive, files, text
from edgewise.results.result import Result
from edgewise.simulate.populations import Gaussian, Ising, Population

_MATCHING_ROWS, _MATCHING_STEPS = 20_000, 30
_STATE_THEM = "You can also state the two networks."


class Scenario(NamedTuple):
    groups: list[Hashable]
    populations: list[Population]
    #: Of a pilot: its estimator, and its groups' sizes.
    estimator: Estimator | None = None
    sizes: list[int] | None = None
    notes: Sequence[str] = ()


def stated(first: Any, second: Any, shrink: float) -> Scenario:
    if not isinstance(first, Population) or not isinstance(second, Population):
        raise InputError(
            "Give two populations, such as `simulate.Gaussian(weights)`, or one pilot result, or "
            "pilot data with `group=`."
        )
    if odd := {*first.nodes} ^ {*second.nodes}:
        raise InputError(f"Only one of the two networks has {listed(sorted(odd, key=str))}.")
    if first.nodes != second.nodes:
        second = second.with_weights(second.weights.loc[first.nodes, first.nodes])
    if first.unit != second.unit or first.types != second.types:
        raise InputError("The two populations must be of one kind, with the same types of answers.")
    pair = [first, second]
    if shrink:
        closer = _closer([first.matrix, second.matrix], shrink)
        pair = [own.with_weights(weights) for own, weights in zip(pair, closer, strict=True)]
    return Scenario(["first", "second"], pair)


def opened_if_saved(source: Any) -> Any:
    if isinstance(source, str | os.PathLike) and (
        files.saved_in(source).suffix.lower() == ".edgewise"
    ):
        return archive.load(source)
    return source


def of_result(pilot: Result, shrink: float) -> Scenario:
    settings = pilot.settings
    if settings["method"] not in ("permutation", "lrt", "bootstrap"):
        raise InputError(
            "A pilot is the result of a permutation, likelihood-ratio or bootstrap test, not of "
            f"the method {settings['method']!r}."
        )
    if settings["pair"] is not None or settings["cluster"] is not None:
        raise InputError(
            "Power is simulated for independent people, which would misstate it for a design with "
            "pairs or clusters."
        )
    if not settings.get("weighted", True):
        raise InputError(f"An unweighted network does not say how to draw data. {_STATE_THEM}")
    estimator = _drawable(settings["estimator"], len(pilot.networks))
    matrices = [network.weights.to_numpy() for network in pilot.networks.values()]
    populations = _populations(
        settings["variables"], matrices, estimator, pilot.description, shrink
    )
    sizes = [network.n for network in pilot.networks.values()]
    notes = []
    if (pvalue := pilot.tests["pvalue"]["overall"]) > settings["alpha"]:
        notes.append(
            f"The pilot itself found no clear difference (overall test, p = {text.pvalue(pvalue)})."
            " All of the difference that is simulated here may be its sampling error, and then no "
            "study would find it. Plan on the smallest difference that would matter, stated as "
            "two networks."
        )
    return Scenario(list(pilot.networks), populations, estimator, sizes, notes)


def of_data(dataset: Dataset, named: Estimator | None, shrink: float) -> Scenario:
    estimator = _drawable(checked_estimator(named, True, dataset).settings(), len(dataset.groups))
    fits = fit_groups(estimator.prepare(dataset.observations), dataset, Runner(1, Progress()))
    matrices = list(np.array(fits.networks[0, :, 0], float))
    populations = _populations(dataset.plain_nodes, matrices, estimator, describe(dataset), shrink)
    return Scenario(dataset.groups, populations, estimator, dataset.sizes, dataset.notes)


def _drawable(settings: dict[str, Any], groups: int) -> Estimator:
    """The pilot's estimator, if its weights define a population."""
    if groups != 2:
        raise InputError("Power is for two groups. Choose the pilot's two with `groups=`.")
    options = dict(settings)
    name = options.pop("name")
    if name in ("mixed", "function") or options.get("correlation") == "polychoric":
        what = {"mixed": "a mixed network", "function": "your function's network"}
        raise InputError(
            f"The weights of {what.get(name, 'a polychoric network')} do not say how to draw "
            f"data. Use `estimator='glasso'` for the pilot. {_STATE_THEM}"
        )
    return BY_NAME[name](**options)


def _populations(
    nodes: list[Hashable],
    matrices: list[Floats],
    estimator: Estimator,
    description: pd.DataFrame,
    shrink: float,
) -> list[Population]:
    if estimator.name == "correlation":
        matrices = [_partials(matrix) for matrix in matrices]
    tables = [pd.DataFrame(matrix, nodes, nodes) for matrix in _closer(matrices, shrink)]
    if estimator.name != "ising":
        return [Gaussian(table) for table in tables]
    floors, rows = (description[name].to_numpy(float).reshape(2, -1) for name in ("floor", "n"))
    return list(map(with_prevalences, tables, (1 - floors).clip(0.5 / rows, 1 - 0.5 / rows)))


def _closer(matrices: list[Floats], shrink: float) -> list[Floats]:
    """A mixture of two networks of partial correlations is one too."""
    step = shrink / 2 * (matrices[1] - matrices[0])
    return [matrices[0] + step, matrices[0] + step if shrink == 1 else matrices[1] - step]


def _partials(correlations: Floats) -> Floats:
    if (inverse := Inverse.of(correlations + np.eye(len(correlations)))) is None:
        raise InputError(f"The pilot's correlations are singular. {_STATE_THEM}")
    return inverse.partials


def with_prevalences(weights: pd.DataFrame, prevalences: Floats) -> Ising:
    """By Newton's method from the mean-field thresholds, on samples with one seed."""
    thresholds = special.logit(prevalences) - weights.to_numpy() @ prevalences
    for _ in range(_MATCHING_STEPS):
        rows = Ising(weights, thresholds).rows(_MATCHING_ROWS, np.random.default_rng(0))
        gaps = prevalences - rows.mean(axis=0)
        covariance = np.cov(rows.T) + np.eye(len(gaps)) / _MATCHING_ROWS
        step = np.linalg.solve(covariance, gaps)
        # Long steps can tip a strongly connected network from mostly 0 to mostly 1.
        thresholds = thresholds + step / max(1, np.sqrt(step @ gaps), np.abs(step).max())
        if step @ gaps < 4 * len(gaps) / _MATCHING_ROWS:  # about the samples' own noise
            break
    return Ising(weights, thresholds)
