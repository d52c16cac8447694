"""The sentences that several methods' paragraphs share: sample, estimator and correction."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from edgewise.errors import counted, joined, listed
from edgewise.results.result import Result

Settings = dict[str, Any]

CORRECTED_BY = {
    "max": "the step-down procedure on the resampled maximum (Westfall & Young, 1993)",
    "holm": "Holm's method (Holm, 1979)",
    "bonferroni": "Bonferroni's method",
    "hochberg": "Hochberg's method (Hochberg, 1988)",
    "hommel": "Hommel's method (Hommel, 1988)",
    "bh": "control of the false discovery rate (Benjamini & Hochberg, 1995)",
    "by": "control of the false discovery rate under any dependence (Benjamini & Yekutieli, 2001)",
    "local_fdr": "the local false discovery rate (Strimmer, 2008)",
}
_CORRELATIONS = {
    "pearson": "Pearson correlations",
    "spearman": "Spearman correlations",
    "normal_scores": "correlations of normal scores",
    "polychoric": "polychoric correlations (polyserial or Pearson for continuous variables)",
}
_DROPPED = re.compile(r"Left out ([\d,]+) rows? with a missing value")
_UNMATCHED = re.compile(r"Matched [\d,]+ people .* Left out ([\d,]+) without a usable row")
_TOO_SHORT = re.compile(r"Left out ([\d,]+) subjects? with fewer")
_ALL = 30


def in_words(names: Iterable[Any]) -> str:
    return joined([str(name).replace("_", " ") for name in names], _ALL)


def level(settings: Settings) -> str:
    return f"{100 * (1 - settings['alpha']):g}%"


def group_name(settings: Settings, group: Any) -> str:
    return repr(group) if isinstance(group, str) else f"{settings['group'] or 'group'} {group}"


def variables(settings: Settings) -> str:
    count, kinds = len(settings["variables"]), Counter(settings["types"].values())
    named = {kind.replace("blume_capel", "Blume-Capel ordinal"): n for kind, n in kinds.items()}
    if len(named) > 1:
        return f"{count:,} variables ({joined([f'{n:,} {kind}' for kind, n in named.items()])})"
    return " ".join([f"{count:,}", *named, "variables"])


def sample(result: Result) -> Iterator[str]:
    """What was compared, and what happened to the data first."""
    settings, sizes = result.settings, [network.n for network in result.networks.values()]
    opening, groups = f"networks of {variables(settings)}", settings["groups"]
    names = [group_name(settings, group) for group in groups]
    each = zip(names, sizes[:: 2 if settings["waves"] else 1], strict=True)
    counts = joined([f"{name} (n = {n:,})" for name, n in each], _ALL)
    if len(groups) == 1:
        yield f"We estimated a network of {variables(settings)} (n = {sizes[0]:,})."
    elif waves := settings["waves"]:
        yield (
            f"We compared how {opening} changed from wave {waves[0]!r} to wave {waves[1]!r} "
            f"between {counts}."
        )
    elif settings["pair"] is not None:
        yield (
            f"We compared {opening} between {joined(names, _ALL)}, measured in the same "
            f"{sizes[0]:,} people."
        )
    else:
        yield f"We compared {opening} between {counts}."
    if not settings["types"]:
        yield "The analysis was based on the groups' correlation matrices."
    yield from _on_cutoff(settings["cutoff"])
    yield from on_gaps(result)


def _on_cutoff(cutoff: Any) -> Iterator[str]:
    if isinstance(cutoff, dict):
        cuts = joined([f"{node!r} from {cut:g}" for node, cut in cutoff.items()], _ALL)
        yield f"Scores were dichotomised, and counted as present for {cuts} upwards."
    elif cutoff is not None:
        yield f"Scores were dichotomised, and counted as present from {cutoff:g} upwards."


def _count_in_notes(pattern: re.Pattern[str], result: Result) -> int:
    matches = filter(None, map(pattern.match, result.notes))
    return sum(int(match[1].replace(",", "")) for match in matches)


def on_gaps(result: Result) -> Iterator[str]:
    settings, rule = result.settings, result.settings["missing"]
    if codes := settings["missing_codes"]:
        yield f"Values of {joined([str(code) for code in codes], _ALL)} were treated as missing."
    if dropped := _count_in_notes(_DROPPED, result):
        why = "with missing values (listwise deletion)" if rule == "listwise" else "as unusable"
        yield f"We excluded {counted(dropped, 'observation')} {why}."
    if unmatched := _count_in_notes(_UNMATCHED, result):
        yield f"We excluded {counted(unmatched, 'participant')} without data on every occasion."
    if short := _count_in_notes(_TOO_SHORT, result):
        yield f"We excluded {counted(short, 'participant')} with too few consecutive measurements."
    if rule == "listwise" or result.description.empty or not result.description["gaps"].any():
        return
    if settings["method"] == "bayes":
        yield "Missing values were imputed within the sampler, given a person's other answers."
    elif rule == "impute":
        yield "Missing values were handled by estimating correlations with the EM algorithm."
    elif "function" in settings.get("estimator", {}):
        yield "Missing values were left to the estimator."
    else:
        yield "Each correlation was computed from all available pairs of values."


def estimator(options: dict[str, Any]) -> str:
    """How a sentence ends that starts with "Edges were"."""
    correlations = _CORRELATIONS[options.get("correlation", "pearson")]
    if "function" in options:
        return f"estimated by a custom function ({options['function']})"
    if options["name"] == "correlation":
        return correlations
    if options["name"] == "partial_correlation":
        return f"unregularised partial correlations, based on {correlations}"
    tuning = (
        "with the penalty selected by the extended Bayesian information criterion "
        f"(gamma = {options['gamma']:g}; Foygel & Drton, 2010)"
    )
    if options["name"] == "glasso":
        return (
            f"partial correlations, estimated from {correlations} by the graphical lasso "
            f"(Friedman et al., 2008), {tuning}"
        )
    model = {
        "ising": "those of an Ising model, estimated by nodewise logistic lasso regressions "
        "(van Borkulo et al., 2014)",
        "mixed": "those of a mixed graphical model, estimated by nodewise lasso regressions "
        "(Haslbeck & Waldorp, 2020)",
    }[options["name"]]
    return f"{model} under the {options['rule'].upper()} rule, {tuning}"


def estimation(settings: Settings, edges: str | None = None) -> Iterator[str]:
    yield f"Edges were {edges or estimator(settings['estimator'])}."
    if settings["covariates"]:
        yield f"They were adjusted for {listed(settings['covariates'], _ALL)}."
    if not settings.get("weighted", True):
        yield "Networks were analysed unweighted, with every non-zero edge set to 1."


def family(result: Result) -> str:
    edges, count = result.settings["edges"], counted(len(result.edges), "edge")
    if isinstance(edges, dict):
        return f"the {count} between {listed(edges['between'])}"
    if edges == "cross_layer":
        return f"the {count} between layers"
    return f"all {count}" if edges == "all" else counted(len(result.edges), "selected edge")


def corrected(correction: str) -> str:
    if correction == "none":
        return "without correction for multiple testing"
    return f"with p-values corrected by {CORRECTED_BY[correction]}"


def decisions(result: Result) -> Iterator[str]:
    settings = result.settings
    tested = "corrected " * (settings["correction"] != "none")
    if len(result.contrasts):
        yield f"Edges were followed up in each pair of groups, with {tested}p-values."
    yield f"The significance level was alpha = {settings['alpha']:g}."


def comparison_test(settings: Settings) -> str:
    which = "the" if settings["classic"] else "a modified"
    return f"{which} Network Comparison Test (van Borkulo et al., 2023)"


def relabellings(settings: Settings, what: str) -> str:
    """The noun phrase for the draws that gave p-values."""
    count: Any = settings.get("relabellings", settings["n_resamples"])
    if settings.get("exact"):
        return f"all {count + 1:,} possible permutations of {what} (an exact test)"
    lost = settings["n_resamples"] - count
    failed = f" (another {lost:,} could not be fitted)" * bool(lost)
    return f"{counted(count, 'random permutation')} of {what}{failed}"


def swapped(settings: Settings) -> str:
    what = "the group labels"
    if settings["pair"] is not None and not settings["waves"]:
        what = "the conditions within each person"
    elif settings["waves"]:
        what += " of whole people"
    if settings["cluster"] is not None:
        what += f", by clusters of {str(settings['cluster'])!r}"
    return what + f", within strata of {listed(settings['strata'])}" * bool(settings["strata"])


def null_model(settings: Settings) -> Iterator[str]:
    """What was done so that only the edges are equal under the null."""
    model = settings.get("null_model", {})
    scalable = {"continuous", "count"} & set(settings["types"].values())
    changed = "continuous variables were rescaled" if scalable else "covariates were centred"
    steps = {
        "standardised": f"{changed} within each group before permuting",
        "leaning": "labels were drawn with odds from a logistic regression of group on the "
        "variables, which keeps each group's marginal distributions on average",
    }
    if done := [words for step, words in steps.items() if model.get(step)]:
        why = "So that differences in means or spreads alone would not count"
        yield f"{why}, {', and '.join(done)}."
    if model.get("leaning") and settings["cluster"] is not None:
        yield "A cluster's rows shared one random number in each draw, so the test is approximate."
