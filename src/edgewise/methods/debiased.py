"""Which edges differ, with more features than samples? The debiased test."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.data.assembly import in_groups
from edgewise.data.dataset import Dataset
from edgewise.data.design import DesignOptions
from edgewise.data.selection import MOST_FEATURES, Selection
from edgewise.errors import InputError, counted, listed
from edgewise.estimators import requirements
from edgewise.estimators.base import Cancel, Floats
from edgewise.estimators.correlations import fisher_z
from edgewise.estimators.debiased import DESCRIPTION, Debiased, debiased
from edgewise.estimators.influence import Adjusted
from edgewise.measures.edges import EdgeIndex
from edgewise.measures.equality import chi_square_tail, scatter
from edgewise.methods import cautions, detectable, direct, edge_tables, options
from edgewise.methods.edge_tables import Columns
from edgewise.methods.families import EdgesOption, edge_family
from edgewise.methods.resources import Folder, Resources
from edgewise.methods.wording import Wording
from edgewise.resampling.corrections import adjust, adjust_resampled
from edgewise.resampling.nulls import free_margins
from edgewise.resampling.pooled import PooledRelabelling, Tally
from edgewise.resampling.runner import Runner
from edgewise.resampling.threads import one_blas_thread
from edgewise.results.result import Result


@one_blas_thread
def debiased_test(
    data: Any,
    group: Any = None,
    *,
    variables: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    types: Mapping[Any, str] | None = None,
    groups: Iterable[Hashable] | None = None,
    pair: Hashable | None = None,
    cluster: Hashable | None = None,
    strata: Hashable | Iterable[Hashable] | None = None,
    covariates: Hashable | Iterable[Hashable] | None = None,
    classic: bool = False,
    edges: EdgesOption = "all",
    communities: Mapping[Any, Any] | None = None,
    correction: str = "bh",
    alpha: float = 0.05,
    missing: str = "listwise",
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    n_resamples: int = 199,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    checkpoint: Folder = None,
    progress: bool | None = None,
) -> Result:
    """Test which partial correlations differ between groups, also with more nodes than rows.

    Edges are estimated from normal scores, so the data need no logarithms. Options that are not
    listed here are those of `permutation_test`.

    Parameters
    ----------
    cluster
        Refused, with what to do instead.
    classic
        Take p-values from the chi-square distribution, without relabelling. That is quick, but
        only approximate: it finds false differences more often than `alpha` says.
    n_resamples
        How many times to relabel the rows. All edges are pooled into one null distribution, so
        few are needed.
    """
    options.require_flag("classic", classic)
    options.require_alpha(alpha)
    options.require_resamples(n_resamples)
    options.require_correction(correction, resampled=not classic)
    resources = Resources(n_jobs, progress, client, checkpoint)
    seed, design = resources.seed(rng), DesignOptions(pair, None, cluster, strata, covariates)
    if design.cluster:
        raise InputError(
            "The debiased test does not hold its level with `cluster=`. Average each cluster's "
            "rows, or use `permutation_test` or `bootstrap_test` on fewer features."
        )
    if classic and (design.pair or design.strata):
        raise InputError("`pair=` and `strata=` need relabelling. Drop `classic=`.")
    selection = Selection(
        variables,
        exclude,
        types,
        missing,
        missing_codes,
        encoding,
        most_nodes=MOST_FEATURES,
        sheet=sheet,
    )
    dataset = in_groups(data, group, groups, selection, design)
    family = edge_family(edges, dataset, communities)
    options.require_room(dataset, family.edges)
    _require_usable(dataset)
    settings = options.settings("debiased", group, dataset, design, selection) | {
        "classic": bool(classic),
        **family.settings,
        "correction": correction,
        "alpha": float(alpha),
        "n_resamples": 0 if classic else int(n_resamples),
        "seed": seed,
    }
    resources.claim(settings, dataset)
    size = len(dataset.nodes) // 4 + 1, len(dataset.groups)
    with resources.runner("Relabelling", True, *size) as runner:
        return _run(dataset, settings, family.edges, runner)


def _require_usable(dataset: Dataset) -> None:
    requirements.require_no_categories(dataset.observations, dataset.names, "a correlation")
    if dataset.observations.has_gaps:
        raise InputError(
            "The debiased test needs complete rows. Use `missing='listwise'`, leave out the "
            "features with many gaps, or fill the gaps first in a way that suits the assay."
        )
    for where, data in dataset.samples().items():
        requirements.require_variation(data.values, dataset.names, where)
        left = Adjusted.of(data.values.T, data.covariates).columns.any(axis=1)  # before any ranking
        if not left.all():
            names = listed(dataset.nodes[j] for j in np.flatnonzero(~left))
            raise InputError(f"The covariates leave nothing of {names} in {where}. Leave it out.")


def _fit_groups(dataset: Dataset, cancel: Cancel) -> tuple[list[Floats], Floats, list[str]]:
    """The networks, the groups' weights in the test, and notes."""
    estimator, p = Debiased(dataset.observations), len(dataset.nodes)
    every_edge = EdgeIndex.undirected(np.ones((p, p), np.bool_))
    networks, weights, correlations = [], [], []
    for group, where in enumerate(dataset.phrases):
        sample = estimator.sample(dataset.labels == group)
        matrix, rows = sample.correlations(), len(sample.leverages)
        if (partials := debiased(matrix, rows, every_edge, cancel)) is None:
            raise InputError(
                f"The regressions do not settle in {where}, as many nodes follow almost exactly "
                "from others. Leave out copies and totals with `exclude=`."
            )
        networks.append(every_edge.matrix(partials, p))
        weights.append(rows - sample.covariates - 3.0)
        correlations.append(matrix.astype(np.float32))
    return networks, np.array(weights), cautions.on_data(dataset, correlations)


def _run(dataset: Dataset, settings: dict[str, Any], edges: EdgeIndex, runner: Runner) -> Result:
    matrices, weights, notes = runner.call(lambda cancel: _fit_groups(dataset, cancel))
    partials = np.array([edges.read(matrix[None]) for matrix in matrices])
    shared = edge_tables.edge_names(dataset, edges)
    shared |= edge_tables.value_columns(dataset, "weight", partials)

    def compared(values: Floats, own_weights: Floats) -> Columns:
        statistics, mean = scatter(fisher_z(values), own_weights[:, None])
        found = {"difference": direct.differences(values), "statistic": statistics}
        return found | {"df": np.full(len(mean), len(values) - 1), "common": np.tanh(mean)}

    own, alpha = compared(partials, weights), settings["alpha"]
    if settings["classic"]:
        calibration = _by_chi_square(own["statistic"], len(weights), settings["correction"])
    else:
        calibration = _by_relabelling(dataset, settings, edges, weights, own["statistic"], runner)
    own |= calibration.columns
    level = detectable.lone_level(settings, len(edges.a))
    critical = detectable.critical_statistic(calibration.of_all, level)
    critical = np.nan if calibration.headline else critical
    own["detectable"] = detectable.between_correlations(partials, 1 / weights[:, None], critical)

    def of_pair(number: int, pair: list[int], rows: NDArray[np.intp]) -> Columns:
        found = compared(partials[np.ix_(np.array(pair), rows)], weights[pair])
        return found | {"pvalue": calibration.of_pair(number, found["statistic"])}

    networks = edge_tables.plain_networks(dataset, matrices, DESCRIPTION)
    # The statistics' sum is not tested: the least flaw in the null model would add up in it.
    tests = direct.whole_network_tests(
        own["statistic"], len(weights) - 1, own["pvalue"], None, alpha
    )
    tables = {
        "tests": tests,
        "edges": edge_tables.frame(shared | own),
        "contrasts": direct.follow_ups(dataset, settings, shared, own, of_pair),
        "diagnostics": edge_tables.diagnostics(dataset, networks),
    }
    words, notes = Wording(dataset, settings | calibration.as_run), notes + calibration.notes
    return direct.direct_result(
        words, tables, networks, calibration.method, notes, headline=calibration.headline
    )


class _Calibration(NamedTuple):
    columns: Columns
    of_all: Callable[[Floats], Floats]  # from statistics for all groups to p-values
    of_pair: Callable[[int, Floats], Floats]  # from a pair's number and statistics to p-values
    method: str
    notes: list[str]
    as_run: dict[str, Any]  # for the settings
    headline: str | None = None


def _by_chi_square(statistics: Floats, groups: int, correction: str) -> _Calibration:
    pvalues = chi_square_tail(statistics, groups - 1)
    caution = (
        "The chi-square p-values are approximate, and give false edges more often than alpha "
        "says. Use them for a first look, and report a run without `classic=`."
    )
    return _Calibration(
        {"pvalue": pvalues, "pvalue_adjusted": adjust(pvalues, correction)},
        lambda own: chi_square_tail(own, groups - 1),
        lambda _, own: chi_square_tail(own, 1),
        "Wald test of each edge, with approximate chi-square p-values.",
        [caution],
        {},
    )


def _by_relabelling(
    dataset: Dataset,
    settings: dict[str, Any],
    edges: EdgeIndex,
    weights: Floats,
    statistics: Floats,
    runner: Runner,
) -> _Calibration:
    null, correction = (
        free_margins(dataset.observations, dataset.plan, "spacing"),
        settings["correction"],
    )
    pairs = edge_tables.pairs_of(dataset)
    test = PooledRelabelling(
        null, dataset.plan, edges, weights, pairs, statistics, correction == "max"
    )
    tally = test.run(runner, settings["n_resamples"], settings["seed"])
    raw = test.edge_pvalues(tally)
    if correction == "max":
        adjusted = test.family.pvalues(tally.steps, tally.usable, False, correction)[1]
    else:
        adjusted = adjust_resampled(raw, correction)
    columns = edge_tables.resampled_pvalues(raw, adjusted, settings["alpha"])
    moved, free = test.moved(tally)
    null_model = {"standardised": null.standardised, "leaning": null.log_odds is not None}
    declined = (
        f"{cautions.CANNOT_ANSWER} whether the networks differ: the answers themselves all but "
        "decide which group a row is in. The p-values below are evidence neither of a difference "
        "nor that the networks are the same."
    )
    return _Calibration(
        columns,
        lambda own: test.pvalues(tally, 0, own),
        lambda number, own: test.pvalues(tally, 1 + number if pairs else 0, own),
        f"Wald test of each edge, against all tested edges in "
        f"{counted(tally.usable, 'relabelling')}, seed {settings['seed']}.",
        [*_on_relabelling(settings, test, tally), *cautions.on_unsettled([columns])],
        {"relabellings": tally.usable, "null_model": null_model},
        None if cautions.is_answerable(moved, moved / free) else declined,
    )


def _on_relabelling(
    settings: dict[str, Any], test: PooledRelabelling, tally: Tally
) -> Iterator[str]:
    usable, wanted = tally.usable, settings["n_resamples"]
    if usable < wanted:
        yield f"{wanted - usable:,} of {wanted:,} relabellings could not be fitted."
    if 1 / (usable + 1) > settings["alpha"]:
        yield (
            f"With {counted(usable, 'relabelling')}, neither the whole network nor an edge on its "
            f"own can reach alpha = {settings['alpha']:g}. Raise `n_resamples=`."
        )
    moved, free = test.moved(tally)
    if moved < cautions.SOME_OVERLAP * free:
        yield (
            f"The groups' answers overlap little: about {moved:,.0f} rows change group in a "
            f"relabelling, against {free:,.0f} if they were alike. That lowers the power."
        )
