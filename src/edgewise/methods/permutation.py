"""Do the networks differ, and where? The Network Comparison Test."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from edgewise import __version__
from edgewise.data.dataset import Dataset, two_groups
from edgewise.data.selection import Selection
from edgewise.errors import InputError, require_choice
from edgewise.estimators.base import Fits, Fitter, Floats
from edgewise.estimators.choose import EstimatorOption
from edgewise.measures.edges import EdgeIndex
from edgewise.methods import options
from edgewise.methods.estimation import as_networks, checked_estimator, fit_groups
from edgewise.methods.permutation_wording import Findings, notes, summary
from edgewise.resampling.corrections import CORRECTIONS, PValues
from edgewise.resampling.designs import Independent
from edgewise.resampling.nulls import NullModel, free_margins, identical_groups
from edgewise.resampling.progress import showing_progress
from edgewise.resampling.relabelling import Relabelling
from edgewise.resampling.runner import Runner
from edgewise.resampling.statistics import EdgeDifferences, GlobalStrength, Structure
from edgewise.results.result import Result


def permutation_test(
    data: Any,
    group: Any = None,
    *,
    variables: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    types: Mapping[Any, str] | None = None,
    groups: Iterable[Hashable] | None = None,
    estimator: EstimatorOption = "auto",
    classic: bool = False,
    edges: str | Iterable[Sequence[Hashable]] = "all",
    correction: str = "max",
    alpha: float = 0.05,
    missing: str = "listwise",
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    n_resamples: int = 4999,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Test whether two independent groups' networks differ in structure, strength or any edge.

    Parameters
    ----------
    data
        A pandas or polars DataFrame, the path of a CSV file, or a mapping from each group's name
        to one of those.
    group
        The column that holds each row's group. Leave it out with a mapping.
    variables, exclude
        The columns that become nodes, or those that do not. By default every column does, apart
        from ids, dates and text.
    types
        A mapping from column to "binary", "ordinal", "count" or "continuous", where the type
        read from the values is wrong.
    groups
        The two groups to compare; sorted by default. A difference is second minus first.
    estimator
        "auto" (Ising if all nodes are binary, else Glasso), an estimator such as
        `Glasso(gamma=0.25)`, its name in snake case, or a function from a 2-D array to a
        symmetric matrix.
    classic
        Run the test exactly as van Borkulo and colleagues published it. That assumes that the
        groups also agree in their means, spreads and prevalences; the default does not.
    edges
        "all", or a list of name pairs. Every test and the correction then cover these alone.
    correction
        For the edge tests: "max" (step-down on the resampled maximum), "holm", "bonferroni",
        "hochberg", "hommel", "bh", "by" or "none".
    alpha
        The level of the decisions.
    missing, missing_codes
        Rows with a gap are left out ("listwise"). `missing_codes` lists values, such as -99,
        that mean a gap.
    encoding
        A file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    n_resamples
        How many times to relabel the rows.
    rng
        A seed or a NumPy Generator. `result.settings["seed"]` repeats any run.
    n_jobs
        Threads; all usable cores by default. The result does not depend on it.
    progress
        Show the time left. By default, only in a terminal or notebook.

    Raises
    ------
    InputError
        Before any long work, if the data or an option cannot be used.
    """
    require_choice("correction", correction, list(CORRECTIONS))
    options.require_flag("classic", classic)
    options.require_alpha(alpha)
    options.require_resamples(n_resamples)
    seed = options.seed_from(rng)
    selection = Selection(variables, exclude, types, missing, missing_codes, encoding)
    dataset = two_groups(data, group, groups, selection)
    family = options.edge_family(edges, dataset.nodes)
    chosen = checked_estimator(estimator, dataset)
    fitter = chosen.prepare(dataset.values, dataset.types)
    threads = options.thread_count(n_jobs, fitter.compiled, len(dataset.nodes))

    with showing_progress("Relabelling", progress) as shown:
        runner = Runner(threads, shown)
        reported = tested = fit_groups(fitter, dataset, runner)
        null = _null_model(dataset, classic)
        if null.standardised:
            fitter = chosen.prepare(null.values, dataset.types)
            tested = _fit_standardised(fitter, dataset, runner)
        test = _relabelling(fitter, dataset, null, family, tested.networks, classic)
        tally = test.run(runner, n_resamples, seed)

    settings = {
        "method": "permutation",
        "version": __version__,
        "group": group if isinstance(group, Hashable) else None,
        "groups": dataset.groups,
        "variables": dataset.nodes,
        "types": dict(zip(dataset.names, dataset.types, strict=True)),
        **selection.settings(),
        "estimator": chosen.settings(),
        "classic": bool(classic),
        "edges": edges if isinstance(edges, str) else _pairs(family, dataset),
        "correction": correction,
        "alpha": float(alpha),
        "n_resamples": int(n_resamples),
        "seed": seed,
    }
    findings = Findings(
        dataset=dataset,
        settings=settings,
        networks=as_networks(reported, dataset, chosen),
        tests=_tests_table(reported.networks, family, test.network_pvalues(tally), alpha),
        edges=_edges_table(
            reported.networks, family, dataset, *test.edge_pvalues(tally, correction), alpha
        ),
        test=test,
        tally=tally,
        scale_matters=not np.allclose(reported.networks, tested.networks, rtol=1e-3, atol=1e-4),
    )
    return _result(findings)


def _result(found: Findings) -> Result:
    columns = [f"value_{group}" for group in found.dataset.groups]
    return Result(
        summary=summary(found),
        tests=found.tests,
        edges=found.edges,
        nodes=pd.DataFrame(
            columns=["node", "measure", *columns, "difference", "pvalue", "pvalue_adjusted"]
        ),
        contrasts=pd.DataFrame(columns=["group_a", "group_b", *found.edges.columns]),
        networks=found.networks,
        notes=notes(found),
        settings=found.settings,
        null_distribution=pd.DataFrame(
            np.concatenate(found.tally.values), columns=list(found.tests.index)
        ),
    )


def _pairs(family: EdgeIndex, dataset: Dataset) -> list[list[Hashable]]:
    return [[dataset.nodes[a], dataset.nodes[b]] for a, b in zip(family.a, family.b, strict=True)]


def _null_model(dataset: Dataset, classic: bool) -> NullModel:
    if classic:
        return identical_groups(dataset.values)
    return free_margins(dataset.values, dataset.types, dataset.labels)


def _fit_standardised(fitter: Fitter, dataset: Dataset, runner: Runner) -> Fits:
    try:
        return fit_groups(fitter, dataset, runner)
    except InputError as error:
        raise InputError(
            f"{error} This happened on columns standardised within each group, which the default "
            "test needs. Transform the data before the test, not in the estimator."
        ) from error


def _relabelling(
    fitter: Fitter,
    dataset: Dataset,
    null: NullModel,
    family: EdgeIndex,
    observed: Floats,
    classic: bool,
) -> Relabelling:
    scales = None if classic else fitter.edge_scales()
    differences = EdgeDifferences(
        family, np.ones(len(family.a)) if scales is None else family.read(scales[None])
    )
    statistics = [Structure(differences), GlobalStrength(family, centred=not classic)]
    design = Independent(dataset.labels)
    return Relabelling(fitter, design, null.log_odds, differences, statistics, observed)


def _tests_table(
    networks: Floats, family: EdgeIndex, pvalues: PValues, alpha: float
) -> pd.DataFrame:
    """The statistics are shown as published, however they were scaled or centred for the test."""
    plain = [
        Structure(EdgeDifferences(family, np.ones(len(family.a)))),
        GlobalStrength(family, centred=False),
    ]
    return pd.DataFrame(
        {
            "statistic": [abs(statistic(networks)[0]) for statistic in plain],
            "pvalue": pvalues.value,
            "pvalue_mcse": pvalues.mcse,
            "unsettled": pvalues.unsettled(alpha),
        },
        index=pd.Index([statistic.name for statistic in plain], name="test"),
    )


def _edges_table(
    networks: Floats,
    family: EdgeIndex,
    dataset: Dataset,
    raw: PValues,
    adjusted: PValues,
    alpha: float,
) -> pd.DataFrame:
    first, second = family.read(networks)[0] + 0.0
    nodes = pd.Index(dataset.nodes, tupleize_cols=False)
    presence = np.array(
        ["absent in both", *(f"only in {g}" for g in dataset.groups), "in both"], object
    )
    return pd.DataFrame(
        {
            "node_a": nodes[family.a],
            "node_b": nodes[family.b],
            f"weight_{dataset.groups[0]}": first,
            f"weight_{dataset.groups[1]}": second,
            "difference": second - first,
            "pvalue": raw.value,
            "pvalue_adjusted": adjusted.value,
            "pvalue_mcse": raw.mcse,
            "pvalue_adjusted_mcse": adjusted.mcse,
            "unsettled": adjusted.unsettled(alpha),
            "presence": presence[(first != 0) + 2 * (second != 0)],
        }
    )
