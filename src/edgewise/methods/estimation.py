"""What is this sample's network?"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.dataset import Dataset, one_sample, phrase
from edgewise.data.selection import Selection
from edgewise.errors import InputError, listed
from edgewise.estimators.base import Estimator, Fits, Fitter
from edgewise.estimators.choose import EstimatorOption, choose_estimator
from edgewise.resampling.designs import row_weights
from edgewise.resampling.progress import showing_progress
from edgewise.resampling.runner import Runner
from edgewise.results.network import Network


def estimate(
    data: Any,
    estimator: EstimatorOption = "auto",
    *,
    variables: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    types: Mapping[Any, str] | None = None,
    missing: str = "listwise",
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    progress: bool | None = None,
) -> Network:
    """Estimate one sample's network. The options are those of `permutation_test`."""
    selection = Selection(variables, exclude, types, missing, missing_codes, encoding)
    dataset = one_sample(data, selection)
    chosen = checked_estimator(estimator, dataset)
    fitter = chosen.prepare(dataset.values, dataset.types)
    with showing_progress("Estimating", progress) as shown:
        fits = fit_groups(fitter, dataset, Runner(int(fitter.compiled), shown))
    return as_networks(fits, dataset, chosen, dataset.notes)[None]


def checked_estimator(option: EstimatorOption, dataset: Dataset) -> Estimator:
    samples = dataset.samples()
    estimator = choose_estimator(option, samples, dataset.names, dataset.types)
    estimator.check(samples, dataset.names)
    return estimator


def fit_groups(fitter: Fitter, dataset: Dataset, runner: Runner) -> Fits:
    """Fit the groups as observed: one draw, in full precision."""
    weights = row_weights(dataset.labels[None], len(dataset.groups))
    fits = runner.call(lambda cancel: fitter.fit(weights, cancel, precise=True))
    for group, failed in zip(dataset.groups, fits.failed[0], strict=True):
        if failed:
            raise InputError(
                f"The network of {phrase(group)} cannot be estimated, as some nodes follow almost "
                "exactly from others. Use fewer nodes or more rows."
            )
    return fits


def as_networks(
    fits: Fits, dataset: Dataset, estimator: Estimator, shared_notes: Iterable[str] = ()
) -> dict[Hashable, Network]:
    networks = {}
    nodes = pd.Index(dataset.nodes, tupleize_cols=False)
    for g, (group, size) in enumerate(zip(dataset.groups, dataset.sizes, strict=True)):
        notes = list(shared_notes)
        if fits.isolated[0, g].any():
            notes.append(
                f"In {phrase(group)}, no edges were estimated for "
                f"{listed(nodes[fits.isolated[0, g]])}: fewer than two rows give the rarer answer."
            )
        matrix = np.array(fits.networks[0, g, 0], np.float64) + 0.0  # no negative zeros
        weights = pd.DataFrame(matrix, index=nodes, columns=nodes)
        networks[group] = Network(weights, size, estimator.describe(), tuple(notes))
    return networks
