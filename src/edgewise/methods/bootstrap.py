"""How large is each difference, and is it robust? And how steady is one network?"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.assembly import in_groups, one_sample
from edgewise.data.description import describe
from edgewise.data.design import DesignOptions
from edgewise.data.selection import Selection
from edgewise.errors import counted, require_choice
from edgewise.estimators.choose import EstimatorOption, named_estimator, takes_categories
from edgewise.methods import cautions, direct, edge_tables, options
from edgewise.methods.bootstrap_findings import Differences
from edgewise.methods.bootstrap_run import Bootstrapped, require_unpenalised, stability_words
from edgewise.methods.estimation import checked_estimator
from edgewise.methods.families import EdgesOption, edge_family
from edgewise.methods.measure_options import MeasuresOption, wanted_measures
from edgewise.methods.permutation import relabelled
from edgewise.methods.permutation_summary import node_name
from edgewise.methods.resources import Folder, Resources
from edgewise.methods.wording import Wording
from edgewise.resampling.intervals import INTERVALS
from edgewise.resampling.threads import one_blas_thread
from edgewise.results.result import Result

_CENTRALITIES = ("strength", "expected_influence")


@one_blas_thread
def bootstrap_test(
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
    estimator: EstimatorOption = "partial_correlation",
    interval: str = "wald",
    scale: str = "raw",
    min_difference: float | None = None,
    min_sign_stability: float = 0.95,
    stability: bool = False,
    classic: bool = False,
    edges: EdgesOption = "all",
    measures: MeasuresOption = None,
    nodes: Iterable[Hashable] | None = None,
    communities: Mapping[Any, Any] | None = None,
    correction: str | None = None,
    alpha: float = 0.05,
    missing: str = "listwise",
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    n_resamples: int = 1999,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: Folder = None,
    progress: bool | None = None,
) -> Result:
    """Give every edge's difference an interval, a p-value and a verdict on whether it is robust.

    Options that are not listed here are those of `permutation_test`.

    Parameters
    ----------
    estimator
        Unpenalised partial correlations by default. Intervals around penalised edges do not
        cover, so those get stability figures only, and p-values from relabelling.
    interval
        "wald", "percentile" or "bca".
    scale
        "raw", or "fisher" for differences between the weights' inverse hyperbolic tangents.
    min_difference
        The least difference that matters. A robust edge must exceed it, and every edge is also
        tested for differing by less.
    min_sign_stability
        The share of the draws in which a robust difference keeps its sign.
    stability
        Add each network's case-dropping stability, and intervals for its node measures: strength
        and expected influence, unless `measures` names others.
    classic
        Take the draws as they are. They vary too much when the nodes are many, and too little
        when clusters are few; the default corrects both.
    measures
        Their differences are tested by relabelling, as the bootstrap misses their bias.
    correction
        "bh" by default, or "max" for a penalised estimator.
    """
    _require_options(interval, scale, classic, alpha, n_resamples)
    options.require_flag("stability", stability)
    if min_difference is not None:
        min_difference = options.number_within("min_difference", min_difference, 0, 100) or None
    steadiness = options.number_within("min_sign_stability", min_sign_stability, 0, 1)
    options.require_correction(correction or "bh", resampled=True)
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
    measures = _CENTRALITIES if stability and measures is None else measures
    wanted = wanted_measures(measures, nodes, communities, None, dataset.nodes)
    family = edge_family(edges, dataset, communities)
    chosen = checked_estimator(named, True, dataset)
    require_unpenalised(interval, scale, chosen)
    correction = correction or ("max" if chosen.sparse else "bh")
    options.require_room(dataset, family.edges, follow_all=True)
    settings = options.settings("bootstrap", group, dataset, design, selection) | {
        "estimator": chosen.settings(),
        "interval": interval,
        "scale": scale,
        "min_difference": min_difference,
        "min_sign_stability": steadiness,
        "stability": bool(stability),
        "classic": bool(classic),
        **family.settings,
        **wanted.settings(),
        "correction": correction,
        "alpha": float(alpha),
        "n_resamples": int(n_resamples),
        "seed": seed,
    }
    resources.claim(settings, dataset)
    run = Bootstrapped.of(dataset, settings, chosen, family.edges, wanted, resources)
    shuffled = None
    if chosen.sparse or wanted.measures:
        more = {
            "weighted": True,
            "subsamples": 0,
            "correction": correction if chosen.sparse else "max",
        }
        shuffled = relabelled(dataset, settings | more, chosen, family.edges, wanted, resources)
    return _comparison(run, shuffled)


def _comparison(run: Bootstrapped, shuffled: Result | None) -> Result:
    settings, sparse = run.settings, run.estimator.sparse
    if shuffled is not None:
        as_run = ("relabellings", "null_model", "exact")
        settings = settings | {name: shuffled.settings[name] for name in as_run}
    words, differences = Wording(run.dataset, settings), Differences(run, shuffled)
    tables = differences.tables()
    findings = list(differences.findings(words, tables["edges"]))
    notes = [*run.notes(), *differences.notes(tables["edges"])]
    method = run.method()
    if not sparse:
        scale = " on Fisher's scale" * (settings["scale"] == "fisher")
        method += f" Wald tests and {INTERVALS[settings['interval']]} intervals{scale}."
    if shuffled is not None:
        tested = "P-values" if sparse else "The measures' p-values"
        method += f" {tested} are from relabelling, as in the permutation test."
        further = shuffled.tests.loc[run.reader.measures.network_names].drop(columns="as_tested")
        tables["tests"] = shuffled.tests if sparse else pd.concat([tables["tests"], further])
        tables["nodes"] = shuffled.nodes.assign(**run.node_columns())
        tables["node_contrasts"] = shuffled.node_contrasts
        if sparse:
            tables["test_contrasts"] = shuffled.test_contrasts
            tables["null_distribution"] = shuffled.null_distribution
        if len(shuffled.nodes):
            of_nodes = Wording(run.dataset, shuffled.settings)
            findings.append(
                f"Nodes: {of_nodes.how_many(shuffled.nodes, 'node measure', node_name)}"
            )
        notes += [note for note in shuffled.notes if "unsettled" not in note]
    notes += cautions.on_unsettled(tables.values())
    coefficients: dict[str, Any] = {}
    if settings["stability"]:
        tables["case_dropping"], coefficients = run.case_dropping()
        findings.append(stability_words(run.dataset, coefficients))
    tables["diagnostics"] = run.diagnostics(coefficients)
    opening = shuffled.summary[0] if sparse and shuffled is not None else ""
    declined = opening if opening.startswith(cautions.CANNOT_ANSWER) else None
    return direct.direct_result(words, tables, run.networks, method, notes, findings, declined)


@one_blas_thread
def stability(
    data: Any,
    estimator: EstimatorOption = "auto",
    *,
    variables: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    types: Mapping[Any, str] | None = None,
    cutoff: float | Mapping[Any, float] | None = None,
    cluster: Hashable | None = None,
    covariates: Hashable | Iterable[Hashable] | None = None,
    interval: str = "wald",
    scale: str = "raw",
    classic: bool = False,
    edges: EdgesOption = "all",
    measures: MeasuresOption = _CENTRALITIES,
    nodes: Iterable[Hashable] | None = None,
    communities: Mapping[Any, Any] | None = None,
    alpha: float = 0.05,
    missing: str = "listwise",
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    n_resamples: int = 1999,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: Folder = None,
    progress: bool | None = None,
) -> Result:
    """One sample's network, with intervals for its edges and nodes, and case-dropping stability.

    The network is that of `estimate`. The options are those of `bootstrap_test`.
    """
    _require_options(interval, scale, classic, alpha, n_resamples)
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
    design = DesignOptions(cluster=cluster, covariates=covariates)
    dataset = one_sample(data, selection, design)
    wanted = wanted_measures(measures, nodes, communities, None, dataset.nodes)
    family = edge_family(edges, dataset, communities)
    chosen = checked_estimator(named, True, dataset)
    require_unpenalised(interval, scale, chosen)
    settings = options.settings("stability", None, dataset, design, selection) | {
        "estimator": chosen.settings(),
        "interval": interval,
        "scale": scale,
        "classic": bool(classic),
        **family.settings,
        **wanted.settings(),
        "alpha": float(alpha),
        "n_resamples": int(n_resamples),
        "seed": seed,
    }
    resources.claim(settings, dataset)
    run = Bootstrapped.of(dataset, settings, chosen, family.edges, wanted, resources)
    return _one_network(run)


def _one_network(run: Bootstrapped) -> Result:
    dataset, network, split = run.dataset, run.networks[None], len(run.reader.edges.a)
    of_edges = edge_tables.edge_names(dataset, run.reader.edges) | {
        "weight": run.observed[0, :split]
    }
    of_nodes = edge_tables.node_names(dataset, run.reader.measures) | {
        "value": run.observed[0, split:]
    }
    edges = edge_tables.frame(of_edges | run.edge_columns())
    dropping, coefficients = run.case_dropping()
    if run.estimator.sparse:
        steady = f"{np.sum(edges['selection'] >= 0.95):,} are present in at least 95% of the draws"
    else:
        level = f"{100 * (1 - run.settings['alpha']):g}% {INTERVALS[run.settings['interval']]}"
        clear = np.sum(edges["low"] * edges["high"] > 0)
        steady = f"the {level} interval excludes zero for {clear:,}, without correction"
    summary = (
        f"Of {counted(len(edges), 'possible edge')}, estimated from {network.n:,} rows, {steady}.",
        stability_words(dataset, coefficients),
        f"Method: {Wording(dataset, run.settings).estimated(network.estimator)} {run.method()}",
    )
    return Result(
        summary=summary,
        edges=edges,
        networks=run.networks,
        notes=(*dataset.notes, *network.notes, *run.notes()),
        settings=run.settings,
        nodes=edge_tables.frame(of_nodes | run.node_columns()),
        diagnostics=run.diagnostics(coefficients),
        case_dropping=dropping,
        description=describe(dataset),
    )


def _require_options(interval: str, scale: str, classic: bool, alpha: float, draws: int) -> None:
    require_choice("interval", interval, list(INTERVALS))
    require_choice("scale", scale, ["raw", "fisher"])
    options.require_flag("classic", classic)
    options.require_alpha(alpha)
    options.require_resamples(draws)
