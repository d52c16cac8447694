"""Different, the same, or too little data to say? The Bayesian comparison."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from edgewise.bayes import priors
from edgewise.bayes.chains import LANES, STRETCHES
from edgewise.bayes.model import Model
from edgewise.bayes.priors import DifferencePrior, StochasticBlock
from edgewise.data.assembly import in_groups
from edgewise.data.dataset import Dataset
from edgewise.data.description import describe
from edgewise.data.design import DesignOptions
from edgewise.data.selection import Selection, as_list
from edgewise.errors import InputError, require_choice
from edgewise.measures.edges import EdgeIndex
from edgewise.methods import bayes_data, bayes_summary, cautions, edge_tables, options
from edgewise.methods.bayes_run import Runs
from edgewise.methods.bayes_tables import Tables
from edgewise.methods.families import EdgesOption, edge_family
from edgewise.methods.resources import Folder, Resources
from edgewise.methods.wording import Wording
from edgewise.resampling.threads import one_blas_thread
from edgewise.results.result import Result


@one_blas_thread
def bayes_test(
    data: Any,
    group: Any = None,
    *,
    variables: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    types: Mapping[Any, str] | None = None,
    reference: float | str | Mapping[Any, float | str] | None = None,
    cutoff: float | Mapping[Any, float] | None = None,
    groups: Iterable[Hashable] | None = None,
    pair: Hashable | None = None,
    cluster: Hashable | None = None,
    difference_prior: DifferencePrior | str = "bernoulli",
    difference_scale: float = 1.0,
    interaction_scale: float = 1.0,
    family: str = "cauchy",
    select_differences: bool = True,
    select_thresholds: bool = False,
    min_bayes_factor: float = 10.0,
    check_scales: Iterable[float] = (0.5, 2.0),
    classic: bool = False,
    edges: EdgesOption = "all",
    communities: Mapping[Any, Any] | None = None,
    alpha: float = 0.05,
    missing: str = "listwise",
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    chains: int = 32,
    max_error: float = 0.01,
    max_sweeps: int = 16_384,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: Folder = None,
    progress: bool | None = None,
) -> Result:
    """Weigh the evidence that each edge differs between the groups against that it is the same.

    Nodes may be binary, ordinal or continuous. Options that are not listed here are those of
    `permutation_test`.

    Parameters
    ----------
    types, reference
        A node declared "blume_capel" has two thresholds in all, around its neutral answer
        `reference`: one number, or one for each such node.
    difference_prior
        On which edges differ: `Bernoulli`, `BetaBernoulli`, `StochasticBlock`, or its name in
        snake case.
    difference_scale, interaction_scale, family
        The scales of the priors on a difference and on an edge's mean over the groups, and their
        shape: "cauchy" or "normal".
    select_differences, select_thresholds
        Whether to test the edges, and each node's thresholds. What is not tested may differ.
    min_bayes_factor
        What a verdict of "different" or "same" takes.
    check_scales
        Repeat the verdicts with `difference_scale` multiplied by each of these.
    classic
        The posterior of R's bgms, which is too sure of itself. The default calibrates it, and
        fits the prior to the spread of the items.
    edges
        Which edges to report. All are modelled.
    missing
        "listwise", or "impute" to redraw every gap as the chains run.
    pair, cluster
        Refused, with what to use instead: the model needs independent rows.
    chains
        Rounded up to a multiple of 16, which run side by side in one thread.
    max_error, max_sweeps
        Chains run until every inclusion probability's Monte Carlo error is within `max_error`,
        but for no more than `max_sweeps`.
    """
    flags = {
        "select_differences": select_differences,
        "select_thresholds": select_thresholds,
        "classic": classic,
    }
    for option, flag in flags.items():
        options.require_flag(option, flag)
    scales = [options.number_within("check_scales", f, 0.01, 100) for f in as_list(check_scales)]
    own: dict[str, Any] = {option: bool(flag) for option, flag in flags.items()} | {
        "difference_scale": options.number_within("difference_scale", difference_scale, 1e-3, 100),
        "interaction_scale": options.number_within(
            "interaction_scale", interaction_scale, 1e-3, 100
        ),
        "min_bayes_factor": options.number_within("min_bayes_factor", min_bayes_factor, 1, 1e9),
        "check_scales": list(dict.fromkeys(scales)),
        "chains": LANES * math.ceil(options.number_within("chains", chains, 1, 1024) / LANES),
        "max_error": options.number_within("max_error", max_error, 1e-4, 0.5),
        "max_sweeps": int(options.number_within("max_sweeps", max_sweeps, 2 * STRETCHES, 1e8)),
    }
    require_choice("family", family, ["cauchy", "normal"])
    require_choice("missing", missing, ["listwise", "impute"])
    options.require_alpha(alpha)
    resources = Resources(n_jobs, progress, client, checkpoint)
    prior, seed = _prior(difference_prior, bool(select_differences)), resources.seed(rng)
    design = DesignOptions(pair, None, cluster)
    options.require_independent_rows(design, "The Bayesian comparison")
    selection = Selection(
        variables,
        exclude,
        bayes_data.as_ordinal(types),
        missing,
        missing_codes,
        encoding,
        cutoff,
        most_nodes=bayes_data.MOST_NODES,
        imputation="each is redrawn from its distribution given the rest of its row",
        sheet=sheet,
    )
    dataset = in_groups(data, group, groups, selection, design)
    reported = edge_family(edges, dataset, communities)
    bayes_data.require_usable(dataset)
    references = bayes_data.references(types, reference, dataset)
    settings = options.settings("bayes", group, dataset, design, selection) | own
    settings["types"] |= {dataset.names[j]: bayes_data.BLUME_CAPEL for j in references}
    settings |= {
        "reference": {str(n): a for n, a in reference.items()}
        if isinstance(reference, Mapping)
        else reference,
        "difference_prior": prior.settings(),
        "family": family,
        **reported.settings,
        "alpha": float(alpha),
        "seed": seed,
    }
    model = Model.of(dataset.observations, dataset.labels, references, bool(classic))
    resources.claim(settings, dataset)
    with resources.runner("Sampling") as runner:
        runs = Runs.of(model, prior, settings, runner)
    return _result(dataset, settings, runs, prior, reported.edges)


def _prior(option: DifferencePrior | str, selecting: bool) -> DifferencePrior:
    if isinstance(option, type) and issubclass(option, DifferencePrior):
        option = option()
    if not isinstance(option, DifferencePrior):
        require_choice("difference_prior", option, list(priors.BY_NAME))
        option = priors.BY_NAME[option]()
    if isinstance(option, StochasticBlock) and not selecting:
        raise InputError(
            "The block prior is on which edges differ, so it needs `select_differences=`."
        )
    return option


def _result(
    dataset: Dataset, settings: dict[str, Any], runs: Runs, prior: DifferencePrior, edges: EdgeIndex
) -> Result:
    found = Tables(dataset, settings, runs, prior, edges)
    networks = edge_tables.plain_networks(dataset, found.networks(), bayes_summary.ESTIMATOR)
    tables = {
        "tests": found.tests(),
        "edges": found.edges(),
        "contrasts": found.contrasts(),
        "thresholds": found.thresholds(),
        "description": describe(dataset),
        "diagnostics": edge_tables.diagnostics(dataset, networks),
    }
    if isinstance(prior, StochasticBlock):
        tables |= found.clusters()
        tables["edges"]["same_cluster"] = edges.read(tables["co_clustering"].to_numpy()[None])
    outcome = {
        "sweeps": runs.main.posterior.sweeps,
        "converged": all(check.converged for check in runs.checked),
        "calibration": {"edges": runs.excess.edges, "thresholds": runs.excess.thresholds},
    }
    words = Wording(dataset, settings | outcome)
    notes = [
        *dataset.notes,
        *bayes_data.on_categories(dataset, runs.model),
        *cautions.on_data(dataset, runs.model.correlations()),
    ]
    return Result(
        summary=tuple(bayes_summary.summary(words, runs, prior, tables)),
        networks=networks,
        notes=(*notes, *bayes_summary.notes(words, prior, tables)),
        settings=words.settings,
        draws=found.draws(),
        **tables,
    )
