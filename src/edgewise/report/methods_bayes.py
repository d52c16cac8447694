"""The methods paragraph of the Bayesian comparison."""

from collections.abc import Iterator
from typing import Any

from edgewise.errors import joined
from edgewise.report import methods_shared as shared
from edgewise.report.methods_shared import Settings
from edgewise.results.result import Result


def bayes(result: Result) -> Iterator[str]:
    settings = result.settings
    yield from shared.sample(result)
    yield (
        "The groups were modelled by a Markov random field with a difference parameter for every "
        "edge, fitted by its pseudolikelihood (Marsman et al., 2025)."
    )
    if "continuous" in settings["types"].values():
        unit = "pooled" if settings["classic"] else "group's residual"
        yield f"Continuous variables were conditionally normal, in units of the {unit} SD."
    yield from _priors(settings)
    if not settings["classic"]:
        yield (
            "Because a pseudolikelihood overstates the evidence, its logarithm was divided by "
            f"{settings['calibration']['edges']:.2f}, a factor based on sandwich variances."
        )
    yield from _sampling(result)
    yield from _verdicts(result)


def _priors(settings: Settings) -> Iterator[str]:
    shape = settings["family"].replace("cauchy", "Cauchy")
    narrowed = ", narrowed for edges between widely spread variables" * (not settings["classic"])
    yield (
        f"Edges' means over the groups had {shape} priors with scale "
        f"{settings['interaction_scale']:g}, and differences had {shape} priors with scale "
        f"{settings['difference_scale']:g}{narrowed}."
    )
    if settings["select_differences"]:
        yield f"Whether an edge differs had {_inclusion_prior(settings['difference_prior'])}."


def _inclusion_prior(prior: dict[str, Any]) -> str:
    def beta(first: float, second: float) -> str:
        return f"Beta({first:g}, {second:g})"

    if prior["name"] == "bernoulli":
        return f"a prior probability of {prior['probability']:g}"
    if prior["name"] == "beta_bernoulli":
        return f"a shared probability with a {beta(prior['alpha'], prior['beta'])} prior"
    return (
        f"a stochastic block prior, with {beta(*prior['within'])} probabilities within clusters "
        f"of nodes and {beta(*prior['between'])} between them"
    )


def _sampling(result: Result) -> Iterator[str]:
    settings, edges = result.settings, result.edges
    yield (
        f"The posterior was sampled by {settings['chains']} Metropolis-Hastings chains of "
        f"{settings['sweeps']:,} sweeps each, warm-up included (largest R-hat of an edge "
        f"{edges['rhat'].max():.2f}, smallest effective sample size {edges['ess'].min():,.0f})."
    )
    if not settings["converged"]:
        yield "The chains stopped at their limit before meeting the convergence criteria."


def _verdicts(result: Result) -> Iterator[str]:
    settings, bar = result.settings, result.settings["min_bayes_factor"]
    tested = [shared.family(result)] * settings["select_differences"]
    tested += ["each variable's thresholds"] * settings["select_thresholds"]
    if tested:
        yield (
            f"For {joined(tested)}, an inclusion Bayes factor of at least {bar:g} was taken as "
            f"evidence of a difference, one of at most 1/{bar:g} as evidence of equality, and any "
            "other as undecided."
        )
    if settings["select_differences"] and settings["check_scales"]:
        factors = joined([f"{factor:g}" for factor in settings["check_scales"]])
        yield f"The analysis was repeated with {factors} times the prior scale of the differences."
    wider = ", under a prior twice as wide" * (not settings["classic"])
    yield (
        f"The {shared.level(settings)} credible intervals come from a model in which every edge "
        f"differs{wider}."
    )
