"""A permutation test's findings in plain words."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from edgewise.errors import counted, joined, listed
from edgewise.methods.permutation_findings import Findings
from edgewise.resampling.corrections import CORRECTIONS
from edgewise.results import text

_ASPECTS = {"structure": "structure", "global_strength": "global strength"}


def summary(found: Findings) -> tuple[str, ...]:
    if not found.answerable:
        return (_cannot_answer(found), _method(found))
    paragraphs = [_headline(found), _structure(found), _strength(found)]
    paragraphs += [*_follow_ups(found), *_measures(found), *_nodes(found), *_subsamples(found)]
    if unclear := [words for test, words in _ASPECTS.items() if not found.rejects(test)]:
        same = "changed in the same way" if found.dataset.waves else "are the same"
        paragraphs.append(
            f"Finding no difference in {' or '.join(unclear)} does not show that the networks "
            f"{same}: the samples may be too small to reveal one. Evidence of equality needs a "
            "Bayesian test (`bayes_test`, which is planned)."
        )
    return (*paragraphs, _method(found))


def _cannot_answer(found: Findings) -> str:
    cause = "The answers themselves all but decide which group a row is in"
    if found.decided_by_sum:
        cause += f" (their sum alone does for {found.decided_by_sum:.0%} of the rows)"
    if found.dataset.covariate_names:
        cause = cause.replace("themselves", "and the covariates")
    if found.dataset.observations.has_gaps:
        cause = cause.replace(" all but", ", with their gaps, all but")
    return (
        f"These data cannot answer whether the networks of {found.everyone} differ. {cause}. A "
        "fair test swaps people who could have been in either group, and here only about "
        f"{found.moved.sum():.0f} of {len(found.dataset.plan.labels):,} {found.units} can change "
        "group. Even a large difference would go unnoticed, so the p-values below are evidence "
        "neither of a difference nor that the networks are the same. An answer needs groups whose "
        "scores overlap more."
    )


def _headline(found: Findings) -> str:
    subject, verb = f"the networks of {found.everyone}", "differ"
    if waves := found.dataset.waves:
        subject = f"the changes from wave {waves[0]!r} to {waves[1]!r} in {subject}"
    overall = f"(overall test, p = {text.pvalue(found.pvalue('overall'))})"
    aspects = joined([words for test, words in _ASPECTS.items() if found.rejects(test)])
    corrected = found.settings["correction"] != "none" or len(found.edges) == 1
    local = corrected and len(found.passing(found.edges)) + len(found.passing(found.contrasts))
    if found.rejects("overall") and aspects:
        finding = f"{subject} {verb} in {aspects} {overall}."
    elif found.rejects("overall"):
        finding = (
            f"{subject} {verb} {overall}, though neither structure nor strength shows it alone."
        )
    elif local:
        finding = (
            f"{subject} show a local difference, in single edges only: as wholes they do not "
            f"clearly {verb} {overall}."
        )
    else:
        finding = f"there is no clear evidence that {subject} {verb} {overall}."
        if aspects:
            finding += f" The test of {aspects} does point to a difference, if taken on its own."
    if not any(network.global_strength for network in found.networks.values()):
        every = "Both" if len(found.networks) == 2 else "All"
        finding += (
            f" {every} networks are empty: no edge is strong enough to detect in these samples."
        )
    scope = "" if found.settings["edges"] == "all" else "Among the chosen edges, "
    return scope + finding if scope else finding[0].upper() + finding[1:]


def _how_many(found: Findings, table: pd.DataFrame, noun: str, names: list[str]) -> str:
    """A sentence on the rows of a corrected `table` that pass, which have these `names`."""
    correction = found.settings["correction"]
    how = (
        "without correction"
        if correction == "none"
        else f"after correction by {CORRECTIONS[correction][1]}"
    )
    which, percent = f": {joined(names, 5)}" if names else "", 100 * found.settings["alpha"]
    if correction == "none" and len(table) > 1:
        which += f". Uncorrected, chance alone would pass up to {percent:g}% of them"
    return (
        f"Of {counted(len(table), noun)} tested, {len(names) or 'none'} "
        f"{'differ' if len(names) > 1 else 'differs'} {how}{which}."
    )


def _structure(found: Findings) -> str:
    p, largest = text.pvalue(found.pvalue("structure")), found.tests["statistic"]["structure"]
    verdict = (
        "At least one connection differs by more than chance would explain"
        if found.rejects("structure")
        else "No connection stands out from what chance would give"
    )
    names = [text.edge(row) for row in found.passing(found.edges).to_dict("records")]
    return (
        f"Structure: {verdict} (p = {p}; the largest difference is {text.weight(largest)}). "
        f"{_how_many(found, found.edges, 'edge', names)}"
    )


def _strength(found: Findings) -> str:
    names, verdicts, waved = found.names, found.verdicts, bool(found.dataset.waves)
    columns = [name for name in found.edges.columns if name.startswith("weight_")]
    sums = verdicts.comparison.by_group(found.edges[columns].abs().sum().to_numpy()[None])[0]
    tested = verdicts.summaries.of_networks[:, :, 0]
    expected = verdicts.expected(tested)
    most = "more" if len(names) == 2 else "most"
    if found.rejects("global_strength"):
        stronger = int(np.argmax(tested[0] - expected))
        how = f"gained {most} strength, or lost less" if waved else f"is {most} strongly connected"
        verdict = f"The network of {names[stronger]} {how}"
        verdict += "" if stronger == sums.argmax() else " than expected"
    else:
        how = "clearly changed more in strength" if waved else "is clearly more strongly connected"
        verdict = f"{'Neither' if len(names) == 2 else 'No'} network {how}"
    title = "Global strength"
    if found.settings["edges"] != "all":
        title, verdict = "Strength of the chosen edges", f"{verdict} there"
    each = [f"{text.weight(s, '+' * waved)} in {name}" for s, name in zip(sums, names, strict=True)]
    sentence = (
        f"{title}: {verdict} (p = {text.pvalue(found.pvalue('global_strength'))}). The "
        f"{'sum of the absolute weights changed by' if waved else 'absolute weights sum to'} "
        f"{joined(each)}"
    )
    sentence += (
        f", a difference of {text.weight(sums[1] - sums[0], '+')}." if len(names) == 2 else "."
    )
    if found.settings["classic"]:
        return sentence
    causes = "sizes and answer frequencies" if verdicts.test.leans else "sizes"
    gap = (
        f"of {round(expected[1] - expected[0], 3) + 0.0:+.3f}"
        if len(names) == 2
        else f"of up to {np.ptp(expected):.3f}"
    )
    return (
        f"{sentence} With equal networks, a difference {gap} is expected from the groups' "
        f"{causes} alone; the test allows for that."
    )


def _follow_ups(found: Findings) -> Iterator[str]:
    if not len(found.contrasts):
        return

    def pair(row: dict[Any, Any]) -> str:
        return f"{found.name(row['group_a'])} against {found.name(row['group_b'])}"

    overall = found.test_contrasts[found.test_contrasts["test"] == "overall"]
    pairs = [pair(row) for row in found.passing(overall).to_dict("records")]
    edges = [
        f"{text.edge(r)} ({pair(r)})" for r in found.passing(found.contrasts).to_dict("records")
    ]
    yield (
        f"Pairs of groups, overall: {_how_many(found, overall, 'pair', pairs)} Edge by edge: "
        f"{_how_many(found, found.contrasts, 'contrast', edges)}"
    )


def _measures(found: Findings) -> Iterator[str]:
    further = [name for name in found.tests.index if name not in ("overall", *_ASPECTS)]
    parts = []
    for passes, verdict in [(True, "a difference in"), (False, "no clear difference in")]:
        named = [
            f"{name.replace('_', ' ')} (p = {text.pvalue(found.pvalue(name))})"
            for name in further
            if found.rejects(name) == passes
        ]
        parts += [f"{verdict} {joined(named, 20)}"] if named else []
    if parts:
        yield f"Other measures, each tested on its own: There is {', and '.join(parts)}."


def _nodes(found: Findings) -> Iterator[str]:
    if len(found.nodes):
        passed = found.passing(found.nodes).to_dict("records")
        names = [f"{row['measure'].replace('_', ' ')} of {row['node']}" for row in passed]
        yield f"Nodes: {_how_many(found, found.nodes, 'node measure', names)}"


def _subsamples(found: Findings) -> Iterator[str]:
    count, draws = found.subsamples
    if count:
        shares = [
            f"{str(test).replace('_', ' ')} {share:.0%}"
            for test, share in found.tests["subsample_share"].items()
        ]
        yield (
            f"Equal sizes: Larger groups were cut down to the smallest in "
            f"{counted(count, 'subsample')}, with {counted(draws, 'relabelling')} each. The share "
            f"with a difference: {joined(shares, 20)}."
        )


def _swaps(found: Findings) -> str:
    """What was relabelled, unless it was single rows, freely."""
    settings, plan = found.settings, found.dataset.plan
    what = " of the conditions within each person" if plan.paired else ""
    if settings["cluster"] is not None:
        what += ", cluster by cluster" if plan.paired else " of clusters"
    elif plan.waves > 1:
        what = " of whole people"
    return what + (" within strata" if settings["strata"] else "")


def _method(found: Findings) -> str:
    settings, names, test = found.settings, found.names, found.verdicts.test
    null = (
        "The classic test assumes that the groups also agree in their means and spreads"
        if settings["classic"]
        else "The test lets the groups differ in means, spreads and prevalences"
    )
    draws = f"Permutation test with {counted(test.draws, 'relabelling')}{_swaps(found)}"
    if test.exact:
        draws = f"Exact permutation test over all {test.draws + 1:,} labellings{_swaps(found)}"
    else:
        draws += f", seed {settings['seed']}"
    covariates = found.dataset.covariate_names
    direction = f"{names[1]} minus {names[0]}"
    if len(names) > 2:
        direction = "the largest minus the smallest, and in a pair the second minus the first"
    return (
        f"Method: Networks of {len(found.dataset.nodes)} nodes; edges are "
        f"{next(iter(found.networks.values())).estimator}"
        f"{f', adjusted for {listed(covariates)}' if covariates else ''}. {draws}, alpha "
        f"{settings['alpha']:g}. {null}. Differences "
        f"{'in change ' * bool(found.dataset.waves)}are {direction}."
    )
