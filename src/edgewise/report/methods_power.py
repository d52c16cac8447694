"""The methods paragraph of a power analysis."""

from collections.abc import Iterator

from edgewise.errors import counted, joined
from edgewise.report import methods_shared as shared
from edgewise.report.methods_shared import Settings
from edgewise.results.result import Result

_POPULATIONS = {
    "gaussian": "Gaussian graphical models",
    "ising": "Ising models",
    "ordinal": "ordinal Markov random fields",
}
_TESTS = {
    "overall": "the networks overall",
    "structure": "structure",
    "global_strength": "global strength",
    "edge": "single edges",
}


def power(result: Result) -> Iterator[str]:
    settings, sizes = result.settings, result.power["n"].unique()
    yield from _populations(settings)
    second = f", and {settings['ratio']:g} times as many in the second"
    yield (
        f"We simulated {counted(settings['n_datasets'], 'data set')} at each of "
        f"n = {joined([f'{n:,}' for n in sizes], 30)} "
        f"{'per group' if settings['ratio'] == 1 else f'in the first group{second}'}."
    )
    yield from _tests(settings)
    yield (
        f"Power was the share of data sets with p ≤ {settings['alpha']:g}, with 95% Wilson "
        "intervals; one that a test could not analyse counted as a miss."
    )
    if (result.sample_sizes["n"] > sizes[0]).any():
        yield (
            f"The sample size for {100 * settings['target']:g}% power was interpolated between the "
            "simulated sizes."
        )


def _populations(settings: Settings) -> Iterator[str]:
    kind = _POPULATIONS.get(settings["population"], f"{settings['population']} networks")
    source = "with weights that we specified"
    if pilot := settings["pilot"]:
        source = f"with the weights estimated in a pilot study (n = {pilot[0]:,} and {pilot[1]:,})"
    yield (
        f"We estimated power by simulation from two {kind} of {len(settings['variables']):,} "
        f"variables, {source}."
    )
    if cuts := settings["parameters"][0].get("cuts"):
        yield f"Scores were cut into {len(cuts) + 1} ordered answers."
    if settings["shrink"]:
        yield f"Their difference was first reduced by {100 * settings['shrink']:g}%."


def _tests(settings: Settings) -> Iterator[str]:
    correction: str = settings["correction"] or ""
    if relabelled := [_TESTS[test] for test in settings["tests"] if test in _TESTS]:
        yield f"In each data set, edges were {shared.estimator(settings['estimator'])}."
        yield (
            f"We applied {shared.comparison_test(settings)}, with "
            f"{counted(settings['n_resamples'], 'permutation')}, to test {joined(relabelled)}."
        )
    if "edge" in settings["tests"]:
        whole = any(test not in ("edge", "lrt") for test in settings["tests"])
        family = "all edges" if whole else "the chosen edges"
        yield f"Single edges were tested among {family}, {shared.corrected(correction or 'max')}."
    if "lrt" in settings["tests"]:
        used = {"": "bh", "max": "holm"}.get(correction, correction)
        yield (
            "Likelihood-ratio tests of the partial correlations counted as rejecting if any "
            f"tested edge did, {shared.corrected(used)}."
        )
