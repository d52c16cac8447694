"""Do the networks differ, and where? The Network Comparison Test."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.assembly import in_groups
from edgewise.data.dataset import Dataset
from edgewise.data.description import describe
from edgewise.data.design import DesignOptions
from edgewise.data.selection import Selection
from edgewise.estimators.base import Estimator, Floats
from edgewise.estimators.choose import EstimatorOption, named_estimator, takes_categories
from edgewise.measures.edges import EdgeIndex
from edgewise.methods import detectable, options
from edgewise.methods.cautions import of_nodes
from edgewise.methods.edge_tables import diagnostics
from edgewise.methods.estimation import as_networks, checked_estimator, fit_groups
from edgewise.methods.families import EdgesOption, edge_family
from edgewise.methods.measure_options import (
    MeasuresOption,
    StatisticOption,
    Wanted,
    wanted_measures,
)
from edgewise.methods.permutation_findings import Findings
from edgewise.methods.permutation_notes import notes
from edgewise.methods.permutation_run import Procedure, require_unequal_groups
from edgewise.methods.permutation_summary import summary
from edgewise.methods.permutation_tables import Tables
from edgewise.methods.resources import Folder, Resources
from edgewise.resampling.threads import one_blas_thread
from edgewise.resampling.verdicts import Verdicts
from edgewise.results.result import Result


@one_blas_thread
def permutation_test(
    data: Any,
    group: Any = None,
    *,
    variables: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    types: Mapping[Any, str] | None = None,
    cutoff: float | Mapping[Any, float] | None = None,
    groups: Iterable[Hashable] | None = None,
    pair: Hashable | None = None,
    wave: Hashable | None = None,
    waves: Iterable[Hashable] | None = None,
    cluster: Hashable | None = None,
    strata: Hashable | Iterable[Hashable] | None = None,
    covariates: Hashable | Iterable[Hashable] | None = None,
    estimator: EstimatorOption = "auto",
    weighted: bool = True,
    classic: bool = False,
    edges: EdgesOption = "all",
    measures: MeasuresOption = None,
    nodes: Iterable[Hashable] | None = None,
    communities: Mapping[Any, Any] | None = None,
    statistic: StatisticOption = None,
    correction: str = "max",
    alpha: float = 0.05,
    missing: str = "listwise",
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    n_resamples: int = 4999,
    subsamples: int = 0,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: Folder = None,
    progress: bool | None = None,
) -> Result:
    """Test whether groups' networks differ: overall, in structure, in strength or in any edge.

    Parameters
    ----------
    data
        A pandas or polars DataFrame, the path of a data file, a mapping from each group's name to
        one of those, `Layers`, an AnnData or a MuData.
    group
        The column that holds each row's group. Leave it out with a mapping.
    variables, exclude
        The columns that become nodes, or those that do not. By default every column does, apart
        from ids, dates and free text.
    types
        A mapping from column to "binary", "ordinal", "nominal", "count" or "continuous", where
        the type read from the values is wrong.
    cutoff
        Make nodes binary: 1 from this score up, else 0. One number, or one for each named node.
    groups
        The groups to compare; all, sorted, by default. A difference is second minus first.
    pair
        The id column, if the groups are the same people in several conditions.
    wave, waves
        With `pair`, the column that holds each row's wave, and which two to use. The groups are
        then compared on their change from the first to the second.
    cluster
        A column, such as a school, whose rows are alike and are relabelled together.
    strata
        Columns within whose levels rows are relabelled.
    covariates
        Columns, such as age, for which the networks are adjusted.
    estimator
        "auto" (Ising if all nodes are binary, Glasso if all are scores, else Mixed), an estimator
        such as `Glasso(correlation="polychoric")`, its name in snake case, or a function from a
        2-D array to a symmetric matrix.
    weighted
        If False, every edge counts as 1.
    classic
        Run the test exactly as van Borkulo and colleagues published it. That assumes that the
        groups also agree in their means, spreads and prevalences; the default does not.
    edges
        "all", "cross_layer", `Between` two layers or communities, or a list of name pairs. The
        three main tests and the correction then cover these.
    measures
        Further tests, by name ("all" for every one) or as functions of a weight matrix. Of nodes:
        "strength", "expected_influence", "closeness", "betweenness", each also with "bridge_" in
        front, and "predictability". Of networks: "global_expected_influence", "path_length",
        "clustering" and "density".
    nodes
        The nodes whose measures are tested; all by default.
    communities
        A mapping from each node to its community, for the bridge measures.
    statistic
        A function of the groups' weight matrices, larger the more they differ, to test as well.
    correction
        For edges, nodes and follow-ups: "max" (step-down on the resampled maximum), "holm",
        "bonferroni", "hochberg", "hommel", "bh", "by", "local_fdr" or "none".
    alpha
        The level of the decisions.
    missing, missing_codes
        Leave out rows with a gap ("listwise"), correlate each pair on the rows that have both
        ("pairwise"), or estimate by EM ("impute"). `missing_codes` lists values, such as -99, that
        mean a gap.
    encoding
        A file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    sheet
        Which sheet of a workbook, or data frame of an R file, if there are several.
    n_resamples
        How many times to relabel the rows. If there are no more labellings, each is taken once.
    subsamples
        Repeat the whole-network tests this often, with larger groups cut down to the smallest.
    rng
        A seed or a NumPy Generator. `result.settings["seed"]` repeats any run.
    n_jobs
        Threads; all usable cores by default. The result does not depend on it.
    client
        A `dask.distributed.Client`, whose workers then do the draws, with the same result.
    checkpoint
        A folder that keeps finished draws. The same call resumes from it after a stop.
    progress
        Show the time left. By default, only in a terminal or notebook.

    Raises
    ------
    InputError
        Before any long work, if the data or an option cannot be used.
    """
    options.require_correction(correction, resampled=True)
    options.require_flag("classic", classic)
    options.require_alpha(alpha)
    options.require_resamples(n_resamples)
    options.require_subsamples(subsamples)
    resources = Resources(n_jobs, progress, client, checkpoint)
    seed, named = resources.seed(rng), named_estimator(estimator)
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
    design = DesignOptions(pair, wave, cluster, strata, covariates, waves)
    dataset = in_groups(data, group, groups, selection, design)
    if subsamples:
        require_unequal_groups(dataset)
    wanted = wanted_measures(measures, nodes, communities, statistic, dataset.nodes)
    family = edge_family(edges, dataset, communities)
    options.require_room(dataset, family.edges, follow_all=True)
    chosen = checked_estimator(named, weighted, dataset)
    settings = options.settings("permutation", group, dataset, design, selection) | {
        "estimator": chosen.settings(),
        "weighted": bool(weighted),
        "classic": bool(classic),
        **family.settings,
        **wanted.settings(),
        "correction": correction,
        "alpha": float(alpha),
        "n_resamples": int(n_resamples),
        "subsamples": int(subsamples),
        "seed": seed,
    }
    resources.claim(settings, dataset)
    return relabelled(dataset, settings, chosen, family.edges, wanted, resources)


def relabelled(
    dataset: Dataset,
    settings: dict[str, Any],
    chosen: Estimator,
    family: EdgeIndex,
    wanted: Wanted,
    resources: Resources,
) -> Result:
    """The test of a checked data set."""
    alpha, n_resamples, seed = settings["alpha"], settings["n_resamples"], settings["seed"]
    fitter = chosen.prepare(dataset.observations)
    size = len(dataset.nodes), len(dataset.cells)
    with resources.runner("Relabelling", fitter.compiled, *size) as runner:
        fits = fit_groups(fitter, dataset, runner)
        measured = wanted.resolved(fits.networks[0, :, 0])
        procedure = Procedure(
            chosen, settings["classic"], family, measured, wanted.statistics, settings["correction"]
        )
        procedure.require_functions_work(fits.networks[:, :, 0], dataset)
        procedure.require_room(len(dataset.groups), n_resamples)
        plain = procedure.statistics(fitter, dataset, classic=True)
        observed = runner.call(lambda cancel: plain(fits, cancel)[1])
        values = runner.call(lambda cancel: measured(fits, fitter.column_nodes, cancel))
        if not fitter.compiled or measured.has_functions or wanted.statistics:
            resources.claim({"your functions": [fits.networks, observed.own, *values]})
        verdicts, tested = procedure.run(dataset, runner, n_resamples, seed, (fitter, fits))
        each = min(n_resamples, options.enough_resamples(alpha))
        repeats = procedure.subsampled(dataset, runner, settings["subsamples"], each, seed)

    tables = Tables(dataset, verdicts, plain, observed, alpha)
    tests = tables.tests()
    if len(repeats):
        tests["subsample_share"] = (repeats <= alpha).mean(axis=0)
    findings = Findings(
        dataset,
        settings | _as_run(verdicts, standardised=tested is not fits),
        verdicts,
        as_networks(fits, dataset, chosen, measured, values),
        tests,
        tables.test_contrasts(),
        *tables.edges(fits.networks),
        *tables.node_measures(values[1]),
        correlations=of_nodes(fits),
        subsamples=(len(repeats), each),
        scale_matters=not np.allclose(fits.networks, tested.networks, rtol=1e-3, atol=1e-4),
    )
    if not findings.scale_matters:  # else the weights shown are not in the units of the test
        findings.edges["detectable"] = _detectable(findings)
    return _result(findings)


def _as_run(verdicts: Verdicts, standardised: bool) -> dict[str, Any]:
    null_model = {"standardised": standardised, "leaning": verdicts.test.leans}
    usable = verdicts.tally.usable
    return {"exact": verdicts.test.exact, "relabellings": usable, "null_model": null_model}


def _detectable(found: Findings) -> Floats:
    sizes = detectable.by_relabelling(found.verdicts, found.settings["alpha"])
    most = np.inf if found.settings["weighted"] else found.dataset.plan.waves
    return np.where(found.answerable & (sizes < most), sizes, np.nan)


def _result(found: Findings) -> Result:
    values = found.verdicts.values()
    draws = {name: own[1:] for name, own in values.items()}
    if found.verdicts.test.exact and found.verdicts.test.leans:
        draws["odds"] = found.verdicts.odds[1:]
    return Result(
        summary=summary(found),
        tests=found.tests.assign(as_tested=[own[0] for own in values.values()]),
        edges=found.edges,
        nodes=found.nodes,
        contrasts=found.contrasts,
        test_contrasts=found.test_contrasts,
        node_contrasts=found.node_contrasts,
        networks=found.networks,
        notes=notes(found),
        settings=found.settings,
        diagnostics=diagnostics(found.dataset, found.networks),
        description=describe(found.dataset),
        null_distribution=pd.DataFrame(draws),
    )
