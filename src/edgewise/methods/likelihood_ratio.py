"""Is this partial correlation equal in all groups? The likelihood-ratio test."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from edgewise.data.assembly import in_groups
from edgewise.data.dataset import Dataset, Study
from edgewise.data.design import DesignOptions
from edgewise.data.matrices import from_matrices, has_matrices
from edgewise.data.selection import MOST_FEATURES, Selection
from edgewise.errors import InputError
from edgewise.estimators import floors
from edgewise.estimators.base import Floats
from edgewise.estimators.choose import EstimatorOption, named_estimator
from edgewise.estimators.gaussian import PartialCorrelation
from edgewise.measures import equality
from edgewise.measures.edges import EdgeIndex
from edgewise.methods import cautions, detectable, direct, edge_tables, likelihood_fits, options
from edgewise.methods.edge_tables import Columns
from edgewise.methods.families import EdgesOption, edge_family
from edgewise.methods.likelihood_fits import GroupFit, RowFitter
from edgewise.methods.wording import Wording
from edgewise.resampling.corrections import adjust
from edgewise.resampling.progress import showing_progress
from edgewise.resampling.runner import Runner
from edgewise.results.result import Result


def likelihood_ratio_test(
    data: Any,
    group: Any = None,
    *,
    variables: Iterable[Hashable] | None = None,
    exclude: Iterable[Hashable] | None = None,
    types: Mapping[Any, str] | None = None,
    groups: Iterable[Hashable] | None = None,
    covariates: Hashable | Iterable[Hashable] | None = None,
    pair: Hashable | None = None,
    cluster: Hashable | None = None,
    estimator: EstimatorOption = "partial_correlation",
    wald: bool = False,
    classic: bool = False,
    edges: EdgesOption = "all",
    communities: Mapping[Any, Any] | None = None,
    correction: str = "bh",
    alpha: float = 0.05,
    missing: str = "listwise",
    missing_codes: Iterable[object] | float | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Test for every edge whether its partial correlation is equal in all groups.

    Each group needs more rows than there are nodes. Options that are not listed here are those of
    `permutation_test`.

    Parameters
    ----------
    data
        As for `permutation_test`. In a mapping, a group may also be `Correlations(matrix, n=)`.
    estimator
        `PartialCorrelation`, with Pearson, Spearman or normal-score correlations.
    wald
        Use Wald's test on Fisher's z in place of the likelihood ratio.
    classic
        The textbook test. It assumes normal data, and finds false differences unless the rows
        far outnumber the nodes.
    correction
        Any but "max", which needs resampling.
    pair, cluster
        Refused, with what to use instead: this test needs independent rows.
    rng, n_jobs
        Without effect, as nothing is drawn. They let one set of options serve every test.
    """
    options.require_flag("wald", wald)
    options.require_flag("classic", classic)
    options.require_alpha(alpha)
    options.require_correction(correction, resampled=False)
    chosen, design = _unpenalised(estimator), DesignOptions(pair, None, cluster, None, covariates)
    options.require_independent_rows(design, "The likelihood-ratio test")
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
    study: Study
    if has_matrices(data):
        if group is not None or chosen.kind != "pearson":
            raise InputError("With correlation matrices, leave out `group=` and `correlation=`.")
        study = matrices = from_matrices(data, groups, selection, design.covariates)
        held = len(study.covariate_names)
    else:
        study = dataset = in_groups(data, group, groups, selection, design)
        held = dataset.observations.covariates.shape[1]
    family = edge_family(edges, study, communities)
    options.require_room(study, family.edges)
    likelihood_fits.require_spare_rows(study, held)

    with showing_progress("Fitting", progress) as shown:
        if isinstance(study, Dataset):
            pending = RowFitter(study, chosen.kind, family.edges, bool(classic)).fits()
        else:
            pending = likelihood_fits.from_matrices(matrices)
        fits = Runner(1, shown).call(lambda cancel: [*takewhile(lambda _: not cancel[0], pending)])

    settings = options.settings("lrt", group, study, design, selection) | {
        "estimator": chosen.settings(),
        "wald": bool(wald),
        "classic": bool(classic),
        **family.settings,
        "correction": correction,
        "alpha": float(alpha),
    }
    return _result(Wording(study, settings), fits, family.edges, chosen.describe())


def _unpenalised(option: EstimatorOption) -> PartialCorrelation:
    estimator = named_estimator(option) or PartialCorrelation()
    if not isinstance(estimator, PartialCorrelation) or estimator.kind == "polychoric":
        raise InputError(
            "The likelihood-ratio test is for unpenalised partial correlations of values, ranks "
            f"or normal scores, not for {estimator.describe()}. Use `permutation_test` or "
            "`bootstrap_test` for those."
        )
    return estimator


@dataclass(frozen=True)
class _Test:
    """Arrays are (group, edge)."""

    partials: Floats
    tested: Floats  # less what unequal floors give
    excess: Floats
    weights: Floats  # (group, 1), as for normal rows
    precisions: Floats  # the same, of Fisher's z
    wald: bool
    alpha: float

    @classmethod
    def of(
        cls, fits: list[GroupFit], edges: EdgeIndex, sizes: list[int], settings: dict[str, Any]
    ) -> "_Test":
        tested = partials = np.array([edges.read(fit.inverse.partials[None]) for fit in fits])
        if by_group := [fit.loadings for fit in fits if fit.loadings is not None]:
            shifts = floors.expected_shifts([f.correlations for f in fits], by_group, sizes, True)
            tested = np.tanh(np.arctanh(partials) - edges.read(shifts[:, None]))
        spare = np.array([[fit.spare] for fit in fits], float)
        excess = np.broadcast_to(np.array([fit.excess for fit in fits]), partials.shape)
        rows = np.array(sizes, float)[:, None] if settings["classic"] else spare - 0.5
        return cls(partials, tested, excess, rows, spare - 1, settings["wald"], settings["alpha"])

    def columns(self, groups: Any = slice(None), edges: Any = slice(None)) -> Columns:
        partials, tested, excess = (
            values[:, edges][groups] for values in (self.partials, self.tested, self.excess)
        )
        if self.wald:
            statistics, mean = equality.scatter(
                np.arctanh(tested), self.precisions[groups] / excess
            )
            common = np.tanh(mean)
        else:
            statistics, common = equality.likelihood_ratio(tested, self.weights[groups] / excess)
        found, df = {"difference": direct.differences(partials)}, len(partials) - 1
        if df == 1:
            found["low"], found["high"] = self._interval(partials, self.precisions[groups] / excess)
        if self.tested is not self.partials:
            found["expected_difference"] = direct.differences(partials - tested)
        found |= {"statistic": statistics, "df": np.full(len(common), df), "common": common}
        return found | {"pvalue": equality.chi_square_tail(statistics, df)}

    def detectable(self, level: float) -> Floats:
        critical = float(special.chdtri(len(self.partials) - 1, level))
        variances = self.excess / (self.precisions if self.wald else self.weights)
        return detectable.between_correlations(self.partials, variances, critical, not self.wald)

    def _interval(self, partials: Floats, precisions: Floats) -> tuple[Floats, Floats]:
        """Zou's (2007), from each group's own on Fisher's scale."""
        reach = np.tanh(-special.ndtri(self.alpha / 2) / np.sqrt(precisions))
        below = partials - (partials - reach) / (1 - partials * reach)
        above = (partials + reach) / (1 + partials * reach) - partials
        middle = partials[1] - partials[0]
        return middle - np.hypot(below[1], above[0]), middle + np.hypot(above[1], below[0])


def edge_pvalues(dataset: Dataset, edges: EdgeIndex, classic: bool) -> Floats:
    """The uncorrected p-values alone, for simulated data sets."""
    likelihood_fits.require_spare_rows(dataset, 0)
    fits = list(RowFitter(dataset, "pearson", edges, classic).fits())
    test = _Test.of(fits, edges, dataset.sizes, {"classic": classic, "wald": False, "alpha": 0.05})
    return np.asarray(test.columns()["pvalue"])


def _variance_of_mean(fits: list[GroupFit], edges: EdgeIndex) -> float:
    """Of the edges' statistics over their degrees of freedom, under the null.

    Edges whose nodes have strong edges move together. All edges also share each row, and any
    error in the calibration, which the last term allows for.
    """
    noise = 1 / np.array([fit.spare for fit in fits])
    shares = noise / noise.sum()
    links = 1 + shares @ [np.vecdot(f.inverse.partials, f.inverse.partials) for f in fits]
    dependence = np.mean(links[edges.a] * links[edges.b]) / (len(edges.a) * (len(fits) - 1))
    return float(2 * dependence + shares @ (noise * [fit.excess.mean() for fit in fits]))


def _result(words: Wording, fits: list[GroupFit], edges: EdgeIndex, estimator: str) -> Result:
    study, settings = words.dataset, words.settings
    test = _Test.of(fits, edges, study.sizes, settings)
    shared = edge_tables.edge_names(study, edges)
    shared |= edge_tables.value_columns(study, "weight", test.partials)
    own = test.columns()
    own["pvalue_adjusted"] = adjust(own["pvalue"], settings["correction"])
    own["detectable"] = test.detectable(detectable.lone_level(settings, len(edges.a)))

    def of_pair(_: int, pair: list[int], rows: NDArray[np.intp]) -> Columns:
        return test.columns(pair, rows)

    networks = edge_tables.plain_networks(study, [f.inverse.partials for f in fits], estimator)
    checks: Columns = {"largest_inflation": [fit.inverse.inflation.max() for fit in fits]}
    if robust := fits[0].outliers is not None:
        checks["variance_ratio"] = [fit.excess.mean() for fit in fits]
        checks["outliers"] = [len(fit.outliers) for fit in fits if fit.outliers is not None]
    variance = _variance_of_mean(fits, edges)
    tables = {
        "tests": direct.whole_network_tests(
            own["statistic"], len(fits) - 1, own["pvalue"], variance, settings["alpha"]
        ),
        "edges": edge_tables.frame(shared | own),
        "contrasts": direct.follow_ups(study, settings, shared, own, of_pair),
        "diagnostics": edge_tables.diagnostics(study, networks, **checks),
    }
    method = f"{'Wald' if test.wald else 'Likelihood-ratio'} test of each edge"
    if robust:
        method += (
            ", with weights corrected for the number of nodes and for the edge's fourth moments"
        )
    elif not settings["classic"]:
        method += ", with weights corrected for the number of nodes"
    notes = [*_on_assumptions(words, own), *likelihood_fits.on_fits(study, fits)]
    notes += cautions.on_data(study, [fit.correlations for fit in fits])
    return direct.direct_result(words, tables, networks, f"{method}.", notes)


def _on_assumptions(words: Wording, own: Columns) -> Iterator[str]:
    if words.settings["classic"]:
        yield (
            "The classic test assumes normal data and far more rows than nodes. Otherwise it finds "
            "many false differences."
        )
    elif not isinstance(words.dataset, Dataset):
        yield (
            "From correlation matrices, the test has to assume normal data. With heavy tails, or "
            "ratings with unequal floors, it finds too many differences; the rows would avoid that."
        )
    if "expected_difference" in own:
        yield from cautions.on_floors(own["expected_difference"], "The test allows for that.")
