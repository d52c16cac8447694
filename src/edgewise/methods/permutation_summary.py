"""A permutation test's findings in plain words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from edgewise.errors import counted, joined
from edgewise.methods.cautions import CANNOT_ANSWER
from edgewise.methods.permutation_findings import Findings
from edgewise.results import text

_ASPECTS = {"structure": "structure", "global_strength": "global strength"}


def summary(found: Findings) -> tuple[str, ...]:
    if not found.answerable:
        return (_cannot_answer(found), _method(found))
    paragraphs = [_headline(found), _structure(found), _strength(found)]
    paragraphs += [*_follow_ups(found), *_measures(found), *_nodes(found), *_subsamples(found)]
    if unclear := [words for test, words in _ASPECTS.items() if not found.rejects(test)]:
        paragraphs.append(found.no_proof(f" in {' or '.join(unclear)}"))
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
        f"{CANNOT_ANSWER} whether the networks of {found.everyone} differ. {cause}. A "
        "fair test swaps people who could have been in either group, and here only about "
        f"{found.moved.sum():.0f} of {len(found.dataset.plan.labels):,} {found.units} can change "
        "group. Even a large difference would go unnoticed, so the p-values below are evidence "
        "neither of a difference nor that the networks are the same. An answer needs groups whose "
        "scores overlap more."
    )


def _headline(found: Findings) -> str:
    aspects = joined([words for test, words in _ASPECTS.items() if found.rejects(test)])
    finding = found.headline(found.pvalue("overall"), aspects, [found.edges, found.contrasts])
    alone = found.rejects("overall") and not aspects
    finding += ", though neither structure nor strength shows it alone." if alone else "."
    if found.tests["unsettled"]["overall"]:
        finding += " That is a close call, which another seed could reverse: raise `n_resamples=`."
    if not any(network.global_strength for network in found.networks.values()):
        every = "Both" if len(found.networks) == 2 else "All"
        finding += (
            f" {every} networks are empty: no edge is strong enough to detect in these samples."
        )
    return finding


def _structure(found: Findings) -> str:
    p, largest = text.pvalue(found.pvalue("structure")), found.tests["statistic"]["structure"]
    verdict = (
        "At least one connection differs by more than chance would explain"
        if found.rejects("structure")
        else "No connection stands out from what chance would give"
    )
    return (
        f"Structure: {verdict} (p = {p}; the largest difference is {text.weight(largest)}). "
        f"{found.how_many(found.edges, 'edge', text.edge)}"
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
    overall = found.test_contrasts[found.test_contrasts["test"] == "overall"]
    yield (
        f"Pairs of groups, overall: {found.how_many(overall, 'pair', found.pair)} Edge by edge: "
        f"{found.how_many(found.contrasts, 'contrast', found.edge_in_pair)}"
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


def node_name(row: dict[Any, Any]) -> str:
    return f"{row['measure'].replace('_', ' ')} of {text.node(row)}"


def _nodes(found: Findings) -> Iterator[str]:
    if len(found.nodes):
        yield f"Nodes: {found.how_many(found.nodes, 'node measure', node_name)}"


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
    settings, test = found.settings, found.verdicts.test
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
    networks = found.estimated(next(iter(found.networks.values())).estimator)
    return f"Method: {networks} {draws}, alpha {settings['alpha']:g}. {null}. {found.direction}"
