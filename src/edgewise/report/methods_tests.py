"""The methods paragraphs of the permutation test, the direct tests and `stability`."""

from collections.abc import Iterator

from edgewise.errors import counted, joined, listed
from edgewise.report import methods_shared as shared
from edgewise.report.methods_shared import Settings, in_words
from edgewise.resampling.intervals import INTERVALS
from edgewise.results.result import Result

_MAIN_TESTS = ("overall", "structure", "global_strength", "edge_sum")
_SENSITIVITY = {
    "without_covariates": "without the covariates",
    "ranks": "with Spearman correlations",
    "values": "with Pearson correlations",
    "ridge": "with a ridge penalty",
    "without_influential_rows": "without its two most influential observations",
}


def permutation(result: Result) -> Iterator[str]:
    settings = result.settings
    yield from shared.sample(result)
    yield from shared.estimation(settings)
    yield from _network_comparison_test(result)
    yield from _measures(result, settings["correction"])
    if settings["subsamples"]:
        yield (
            f"As a check on unequal group sizes, the whole-network tests were repeated in "
            f"{counted(settings['subsamples'], 'subsample')} with larger groups cut to the "
            "smallest."
        )
    yield from shared.decisions(result)


def _network_comparison_test(result: Result) -> Iterator[str]:
    settings, classic = result.settings, result.settings["classic"]
    yield (
        f"Networks were compared by {shared.comparison_test(settings)}, using "
        f"{shared.relabellings(settings, shared.swapped(settings))}."
    )
    among = " among the tested edges" * (settings["edges"] != "all")
    name = settings["estimator"]["name"]
    penalised = name in ("glasso", "ising", "mixed") and settings.get("weighted", True)
    difference = "difference in change" if settings["waves"] else "difference"
    yield (
        f"The statistics were the largest {difference} in an edge (structure) and the "
        f"{difference} in the sum of absolute weights (global strength){among}. An added overall "
        f"test combined these with the sum of squared differences"
        f"{' in unpenalised estimates' * penalised}."
    )
    if classic:
        yield "As published, the test assumes that the groups also agree in means and spreads."
    else:
        yield from shared.null_model(settings)
        changes = ["strength differences were centred on their mean over the permutations"]
        if penalised and name != "glasso":
            changes.append("edge differences were divided by a standard error")
        if len(settings["groups"]) > 2:
            changes.append("groups were weighted by their size")
        yield f"Unlike in the published test, {joined(changes)}."
    yield f"We tested {shared.family(result)} singly, {shared.corrected(settings['correction'])}."


def _measures(result: Result, correction: str) -> Iterator[str]:
    if further := [name for name in result.tests.index if name not in _MAIN_TESTS]:
        yield f"The same permutations tested {in_words(further)}, without correction."
    if len(result.nodes):
        measures = result.nodes["measure"].unique()
        bridges = " (Jones et al., 2021)"
        cited = bridges * any(str(name).startswith("bridge_") for name in measures)
        yield (
            f"Differences in the {in_words(measures)} of "
            f"{counted(len(result.nodes) // len(measures), 'node')}{cited} were tested as one "
            f"family, {shared.corrected(correction)}."
        )


def _whole_network(result: Result) -> str:
    summed = ", and that with a test of the sum of their statistics" * (
        "edge_sum" in result.tests.index
    )
    return f"The overall test combined the edges' p-values by Simes's rule (Simes, 1986){summed}."


def likelihood_ratio(result: Result) -> Iterator[str]:
    settings = result.settings
    yield from shared.sample(result)
    yield from shared.estimation(settings)
    test = "Wald tests on Fisher's z" if settings["wald"] else "likelihood-ratio tests"
    yield (
        f"We tested {shared.family(result)} for equality across groups by {test}, "
        f"{shared.corrected(settings['correction'])}."
    )
    if not settings["classic"]:
        allowed = ["the number of variables"]
        allowed += ["each edge's fourth moments"] * ("variance_ratio" in result.diagnostics)
        allowed += ["the differences that unequal floors and ceilings alone produce"] * (
            "expected_difference" in result.edges
        )
        yield f"The statistics were corrected for {joined(allowed)}."
    if "variance_ratio" not in result.diagnostics:
        yield "The tests assume multivariate normality."
    if "low" in result.edges:
        yield f"Differences were given {shared.level(settings)} confidence intervals (Zou, 2007)."
    yield _whole_network(result)
    yield from shared.decisions(result)


def debiased(result: Result) -> Iterator[str]:
    settings = result.settings
    yield from shared.sample(result)
    yield from shared.estimation(
        settings,
        "partial correlations of normal scores, estimated from the residuals of scaled-lasso "
        "regressions (Ren et al., 2015)",
    )
    reference = "the chi-square distribution, which is approximate"
    if not settings["classic"]:
        draws = shared.relabellings(settings, shared.swapped(settings))
        reference = f"a null distribution pooled over the edges of {draws}"
    yield (
        f"We tested {shared.family(result)} by Wald statistics on Fisher's z against {reference}, "
        f"{shared.corrected(settings['correction'])}."
    )
    yield from shared.null_model(settings)
    yield _whole_network(result)
    yield from shared.decisions(result)


def bootstrap(result: Result) -> Iterator[str]:
    settings, penalised = result.settings, "draws_low" in result.edges
    yield from shared.sample(result)
    yield from shared.estimation(settings)
    yield from _draws(result)
    if penalised:
        yield from _network_comparison_test(result)
    else:
        yield (
            f"We tested {shared.family(result)} by Wald tests with bootstrap standard errors, "
            f"{shared.corrected(settings['correction'])}."
        )
        yield _whole_network(result)
        if "relabellings" in settings:
            draws = shared.relabellings(settings, shared.swapped(settings))
            yield f"Measures were tested by {draws}."
            yield from shared.null_model(settings)
    yield from _measures(result, settings["correction"] if penalised else "max")
    yield _robustness(result)
    if "equivalent" in result.edges:
        yield (
            f"Equivalence within ±{settings['min_difference']:g} was tested by two one-sided "
            f"tests, {shared.corrected(settings['correction'].replace('max', 'holm'))}."
        )
    yield from _case_dropping(result)
    yield from shared.decisions(result)


def stability(result: Result) -> Iterator[str]:
    yield from shared.sample(result)
    yield from shared.estimation(result.settings)
    yield from _draws(result)
    yield from _case_dropping(result)


def _resampled(settings: Settings) -> str:
    units = "observations" if settings["pair"] is None else "people"
    if settings["cluster"] is not None:
        units = f"clusters of {str(settings['cluster'])!r}"
    independent = len(settings["groups"]) > 1 and (settings["pair"] is None or settings["waves"])
    within = ["each group"] * bool(independent)
    within += [f"each stratum of {listed(settings['strata'])}"] * bool(settings["strata"])
    return units + f" within {joined(within)}" * bool(within)


def _draws(result: Result) -> Iterator[str]:
    settings, failed = result.settings, int(result.diagnostics["failed_draws"].max())
    lost = ", leaving out those that could not be fitted" * bool(failed)
    yield (
        f"We drew {settings['n_resamples']:,} nonparametric bootstrap samples of "
        f"{_resampled(settings)}{lost}."
    )
    if "draws_low" in result.edges:
        yield (
            f"The central {shared.level(settings)} of the draws describe each edge's stability, "
            "and are not a confidence interval."
        )
        return
    scale = " on Fisher's z scale" * (settings["scale"] == "fisher")
    yield (
        f"They gave {shared.level(settings)} {INTERVALS[settings['interval']]} confidence "
        f"intervals{scale} for {shared.family(result)}."
    )
    if not settings["classic"]:
        crowding = " and variables" * (settings["estimator"]["name"] == "partial_correlation")
        yield (
            f"The spread of the draws was corrected for the number of sampling units{crowding}, "
            "and Student's t was used in place of the normal distribution."
        )


def _robustness(result: Result) -> str:
    settings, margin = result.settings, result.settings["min_difference"]
    names = [str(c).removeprefix("difference_") for c in result.edges.filter(regex="^difference_")]
    runs = [_SENSITIVITY.get(name, name.replace("gamma_", "with gamma = ")) for name in names]
    floors = " (also after allowing for unequal floors)" * ("expected_difference" in result.edges)
    size = f", exceeded {margin:g}" if margin else ""
    return (
        f"A difference was called robust if it was significant{floors}{size}, and kept its sign in "
        f"at least {100 * settings['min_sign_stability']:g}% of the draws and when estimated "
        f"{joined(runs)}."
    )


def _case_dropping(result: Result) -> Iterator[str]:
    if len(table := result.case_dropping):
        yield (
            f"The stability of the {in_words(table['measure'].unique())} was assessed by dropping "
            f"{table['dropped'].min():.0%} to {table['dropped'].max():.0%} of the cases, and "
            "summarised by the correlation stability coefficient "
            "(Epskamp, Borsboom, & Fried, 2018)."
        )
