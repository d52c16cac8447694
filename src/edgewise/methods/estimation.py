"""What is this sample's network?"""

from collections.abc import Hashable, Iterable, Mapping
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.assembly import one_sample
from edgewise.data.dataset import Dataset
from edgewise.data.design import DesignOptions
from edgewise.data.selection import Selection
from edgewise.errors import InputError, listed
from edgewise.estimators.base import Estimator, Fits, Fitter, Floats
from edgewise.estimators.choose import (
    EstimatorOption,
    named_estimator,
    suited_estimator,
    takes_categories,
)
from edgewise.estimators.nodewise import Mixed
from edgewise.estimators.unweighted import Unweighted
from edgewise.measures.chosen import Measures
from edgewise.methods.measure_options import MeasuresOption, wanted_measures
from edgewise.methods.options import require_flag
from edgewise.resampling.progress import showing_progress
from edgewise.resampling.runner import Runner
from edgewise.resampling.threads import one_blas_thread
from edgewise.results.network import Network


@one_blas_thread
def estimate(
    data: Any,
    estimator: EstimatorOption = "auto",
    *,
    variables: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    types: Mapping[Any, str] | None = None,
    cutoff: float | Mapping[Any, float] | None = None,
    covariates: Iterable[Hashable] | None = None,
    weighted: bool = True,
    measures: MeasuresOption = None,
    communities: Mapping[Any, Any] | None = None,
    missing: str = "listwise",
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    progress: bool | None = None,
) -> Network:
    """Estimate one sample's network. The options are those of `permutation_test`."""
    named = named_estimator(estimator)
    selection = Selection(
        variables,
        exclude,
        types,
        missing,
        missing_codes,
        encoding,
        cutoff,
        takes_categories(named),
        sheet=sheet,
    )
    dataset = one_sample(data, selection, DesignOptions(covariates=covariates))
    wanted = wanted_measures(measures, None, communities, None, dataset.nodes)
    chosen = checked_estimator(named, weighted, dataset)
    fitter = chosen.prepare(dataset.observations)
    with showing_progress("Estimating", progress) as shown:
        runner = Runner(int(fitter.compiled), shown)
        fits = fit_groups(fitter, dataset, runner)
        resolved = wanted.resolved(fits.networks[0, :, 0])
        values = runner.call(lambda cancel: resolved(fits, fitter.column_nodes, cancel))
    return as_networks(fits, dataset, chosen, resolved, values, dataset.notes)[None]


def checked_estimator(named: Estimator | None, weighted: bool, dataset: Dataset) -> Estimator:
    """Adds a note to the data set if a few nodes decide the choice."""
    require_flag("weighted", weighted)
    data = dataset.observations
    estimator = named or suited_estimator(data)
    if named is None and isinstance(estimator, Mixed) and not data.of_type("nominal").any():
        dataset.notes.append(
            "Used the mixed estimator, as there are only two answers in "
            f"{listed(compress(dataset.names, data.of_type('binary')))}, and more in the other "
            "nodes. To treat all of them as scores, use `estimator='glasso'`."
        )
    estimator = estimator if weighted else Unweighted(estimator)
    estimator.check(dataset.samples(), dataset.names)
    return estimator


def fit_groups(fitter: Fitter, dataset: Dataset, runner: Runner) -> Fits:
    """Fit the groups as observed: one draw, in full precision."""
    weights = dataset.plan.weights(dataset.plan.labels[None])
    fits = runner.call(lambda cancel: fitter.fit(weights, cancel, precise=True))
    data = dataset.observations
    for phrase, failed in zip(dataset.phrases, fits.failed[0], strict=True):
        if failed and data.has_gaps and data.missing == "impute":
            raise InputError(
                f"The gaps in {phrase} cannot be imputed, as too few rows are nearly complete. "
                "Use `missing='pairwise'`, or leave out the nodes with the most gaps."
            )
        if failed:
            raise InputError(
                f"The network of {phrase} cannot be estimated, as some nodes follow almost "
                "exactly from others. Use fewer nodes or more rows."
            )
    return fits


def as_networks(
    fits: Fits,
    dataset: Dataset,
    estimator: Estimator,
    measures: Measures,
    values: tuple[Floats, Floats],
    shared_notes: Iterable[str] = (),
) -> dict[Hashable, Network]:
    """`values` are those of the `measures`."""
    networks, nodes = {}, dataset.index
    cause = "fewer than two rows give the rarer answer"
    if dataset.observations.covariates.size:
        cause += ", or the covariates explain all of it"
    for c, (cell, phrase) in enumerate(zip(dataset.cells, dataset.phrases, strict=True)):
        notes = list(shared_notes)
        if fits.isolated[0, c].any():
            alone = listed(compress(dataset.nodes, fits.isolated[0, c]))
            notes.append(f"In {phrase}, no edges were estimated for {alone}: {cause}.")
        if fits.repaired[0, c]:
            notes.append(
                f"In {phrase}, the correlations were not positive definite. Their smallest "
                "eigenvalues were raised, which shrinks them; read that network with care."
            )
        matrix = np.array(fits.networks[0, c, 0], np.float64) + 0.0  # no negative zeros
        by_node = values[1][0, c].reshape(len(measures.nodes), len(measures.of_nodes))
        networks[cell] = Network(
            weights=pd.DataFrame(matrix, index=nodes, columns=nodes),
            n=dataset.sizes[c],
            estimator=estimator.describe(),
            notes=tuple(notes),
            measures=dict(zip(measures.network_names, values[0][0, c].tolist(), strict=True)),
            nodes=pd.DataFrame(by_node, index=nodes[measures.nodes], columns=measures.node_names),
        )
    return networks
