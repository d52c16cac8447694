"""A permutation test's findings in plain words."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from edgewise.data.dataset import Dataset
from edgewise.errors import counted, joined
from edgewise.methods.cautions import selection_bias, share_decided_by_sum
from edgewise.resampling.corrections import CORRECTIONS, smallest_reachable
from edgewise.resampling.relabelling import Relabelling, Tally
from edgewise.results import text
from edgewise.results.network import Network

# Power falls with the rows that can change label; docs/calibration.md has the measurements.
_TOO_FEW_MOVED, _LITTLE_OVERLAP, _SOME_OVERLAP = 30, 0.25, 0.6
_ASPECTS = {"structure": "structure", "global_strength": "global strength"}


@dataclass(frozen=True)
class Findings:
    dataset: Dataset
    settings: dict[str, Any]
    networks: dict[Hashable, Network]
    tests: pd.DataFrame
    edges: pd.DataFrame
    test: Relabelling
    tally: Tally
    scale_matters: bool  # standardising changed the networks

    @property
    def moved(self) -> float:
        """Rows that change label in an average draw."""
        return self.tally.moved / max(self.tally.usable, 1)

    @property
    def overlap(self) -> float:
        """Those rows, as a share of what a plain shuffle would move."""
        return 1 if self.test.log_odds is None else self.moved / self.test.design.freely_moved()

    @property
    def answerable(self) -> bool:
        return self.moved >= _TOO_FEW_MOVED or self.overlap >= _LITTLE_OVERLAP

    @cached_property
    def decided_by_sum(self) -> float | None:
        return share_decided_by_sum(self.dataset)

    def pvalue(self, test: str) -> float:
        return float(self.tests["pvalue"][test])

    def rejects(self, test: str) -> bool:
        return bool(self.pvalue(test) <= self.settings["alpha"])

    @property
    def differing(self) -> pd.DataFrame:
        passed: pd.DataFrame = self.edges[self.edges["pvalue_adjusted"] <= self.settings["alpha"]]
        return passed.sort_values(["pvalue_adjusted", "pvalue"], kind="stable")


def summary(found: Findings) -> tuple[str, ...]:
    if not found.answerable:
        return (_cannot_answer(found), _compared(found))
    paragraphs = [_headline(found), _structure(found), _strength(found)]
    if unclear := [words for test, words in _ASPECTS.items() if not found.rejects(test)]:
        paragraphs.append(
            f"Finding no difference in {' or '.join(unclear)} does not show that the networks are "
            "the same: the samples may be too small to reveal one. Evidence of equality needs a "
            "Bayesian test (`bayes_test`, which is planned)."
        )
    return (*paragraphs, _compared(found))


def _name(found: Findings, position: int) -> str:
    """A group as a sentence names it: "sex 1", but "'women'"."""
    name, column = found.dataset.groups[position], found.settings["group"]
    return (
        repr(name) if isinstance(name, str) else f"{'group' if column is None else column} {name}"
    )


def _both(found: Findings) -> str:
    return f"{_name(found, 0)} and {_name(found, 1)}"


def _cannot_answer(found: Findings) -> str:
    cause = "The answers themselves all but decide which group a row is in"
    if found.decided_by_sum:
        cause += f" (their sum alone does for {found.decided_by_sum:.0%} of the rows)"
    return (
        f"These data cannot answer whether the networks of {_both(found)} differ. {cause}. A fair "
        "test swaps people who could have been in either group, and here only about "
        f"{found.moved:.0f} of {len(found.dataset.labels):,} rows can change group. Even a large "
        "difference would go unnoticed, so the p-values below are evidence neither of a difference "
        "nor that the networks are the same. An answer needs groups whose scores overlap more."
    )


def _headline(found: Findings) -> str:
    differing = [words for test, words in _ASPECTS.items() if found.rejects(test)]
    scope = "" if found.settings["edges"] == "all" else "Among the chosen edges, "
    if differing:
        finding = f"the networks of {_both(found)} differ in {joined(differing)}."
    elif len(found.differing) and (found.settings["correction"] != "none" or len(found.edges) == 1):
        finding = f"the networks of {_both(found)} show a local difference, in single edges only."
    else:
        finding = f"there is no clear evidence that the networks of {_both(found)} differ."
    if not any(network.global_strength for network in found.networks.values()):
        finding += " Both networks are empty: no edge is strong enough to detect in these samples."
    return scope + finding if scope else finding[0].upper() + finding[1:]


def _structure(found: Findings) -> str:
    differing, correction = found.differing, found.settings["correction"]
    p, largest = text.pvalue(found.pvalue("structure")), found.tests["statistic"]["structure"]
    verdict = (
        "At least one connection differs by more than chance would explain"
        if found.rejects("structure")
        else "No connection stands out from what chance would give"
    )
    how = (
        "without correction"
        if correction == "none"
        else f"after correction by {CORRECTIONS[correction][1]}"
    )
    names = [f"{a} -- {b}" for a, b in zip(differing["node_a"], differing["node_b"], strict=True)]
    which = f": {joined(names, 5)}" if names else ""
    if correction == "none" and len(found.edges) > 1:
        which += (
            f". Uncorrected, chance alone would pass up to {found.settings['alpha']:.0%} of them"
        )
    return (
        f"Structure: {verdict} (p = {p}; the largest difference is {text.weight(largest)}). Of "
        f"{counted(len(found.edges), 'edge')} tested, {len(names) or 'none'} "
        f"{'differ' if len(names) > 1 else 'differs'} {how}{which}."
    )


def _strength(found: Findings) -> str:
    first, second = (found.edges[f"weight_{g}"].abs().sum() for g in found.dataset.groups)
    values = found.test.network_values(found.tally)["global_strength"]
    expected = found.test.statistics[1].centre(values)
    if found.rejects("global_strength"):
        stronger = int(values[0] > expected)
        verdict = f"The network of {_name(found, stronger)} is more strongly connected"
        if stronger != (second > first):
            verdict += " than expected"
    else:
        verdict = "Neither network is clearly more strongly connected"
    title = (
        "Global strength" if found.settings["edges"] == "all" else "Strength of the chosen edges"
    )
    if found.settings["edges"] != "all":
        verdict += " there"
    sentence = (
        f"{title}: {verdict} (p = {text.pvalue(found.pvalue('global_strength'))}). The "
        f"absolute weights sum to {text.weight(first)} in {_name(found, 0)} and "
        f"{text.weight(second)} in {_name(found, 1)}, a difference of "
        f"{text.weight(second - first, '+')}."
    )
    if found.settings["classic"]:
        return sentence
    causes = "sizes" if found.test.log_odds is None else "sizes and answer frequencies"
    return (
        f"{sentence} With equal networks, a difference of {expected:+.3f} is expected from the "
        f"groups' {causes} alone; the test allows for that."
    )


def _compared(found: Findings) -> str:
    settings = found.settings
    null = (
        "The classic test assumes that the groups also agree in their means and spreads"
        if settings["classic"]
        else "The test lets the groups differ in means, spreads and prevalences"
    )
    return (
        f"Method: Networks of {len(found.dataset.nodes)} nodes; edges are "
        f"{next(iter(found.networks.values())).estimator}. Permutation test with "
        f"{counted(settings['n_resamples'], 'relabelling')}, seed {settings['seed']}, alpha "
        f"{settings['alpha']:g}. {null}. Differences are {_name(found, 1)} minus {_name(found, 0)}."
    )


def notes(found: Findings) -> tuple[str, ...]:
    of_networks = [note for network in found.networks.values() for note in network.notes]
    return (
        *found.dataset.notes,
        *of_networks,
        *_on_power(found),
        *_on_fits(found),
        *_on_pvalues(found),
    )


def _on_power(found: Findings) -> Iterator[str]:
    rows = len(found.dataset.labels)
    moved = f"about {found.moved:,.0f} of {rows:,} rows change group in a relabelling"
    if not found.answerable:
        yield f"These data cannot answer the question: only {moved}."
    elif found.overlap < _SOME_OVERLAP:
        yield (
            f"The groups' answers overlap little: {moved}, against "
            f"{found.test.design.freely_moved():,.0f} if they were alike. That lowers the power."
        )
    if found.decided_by_sum:
        yield selection_bias(found.decided_by_sum)
    if found.scale_matters:
        yield (
            "The estimator depends on the columns' means or scales. The weights shown are from the "
            "data as given; the p-values, from columns standardised within each group."
        )


def _on_fits(found: Findings) -> Iterator[str]:
    tally, draws = found.tally, found.settings["n_resamples"]
    if tally.usable < draws:
        yield (
            f"The estimator failed in {draws - tally.usable:,} of {draws:,} relabellings. The "
            f"p-values rest on the other {tally.usable:,}."
        )
    if tally.isolated.any():
        worst = [j for j in np.argsort(-tally.isolated, kind="stable") if tally.isolated[j]]
        counts = [f"{found.dataset.names[j]!r} in {tally.isolated[j]:,}" for j in worst]
        yield (
            "In some relabellings an item varied too little in one group, and had no edges there: "
            f"{joined(counts)} of {draws:,} draws."
        )
    if tally.empty.sum() > 0.01 * tally.usable:
        shares = [
            f"{count / tally.usable:.0%} for {_name(found, g)}"
            for g, count in enumerate(tally.empty)
        ]
        yield (
            f"{tally.empty.mean() / tally.usable:.0%} of the relabelled networks were empty "
            f"({joined(shares)}). Edges this weak need larger groups, so the power is low."
        )


def _on_pvalues(found: Findings) -> Iterator[str]:
    edges, settings = found.edges, found.settings
    if absent := int((edges["presence"] == "absent in both").sum()):
        yield (
            f"Edges absent in both networks: {absent:,} of {len(edges):,}. These have p = 1, as "
            "there is no difference to test; they may still exist but be too weak to detect."
        )
    if not found.answerable:
        return  # more draws would not help
    correction, alpha = settings["correction"], settings["alpha"]
    lowest = smallest_reachable(correction, len(edges), found.tally.usable)
    if lowest > alpha:
        needed = np.ceil(smallest_reachable(correction, len(edges), 10**9 - 1) * 1e9 / alpha)
        other = "" if correction in ("max", "none") else ", or use `correction='max'`"
        yield (
            f"With {counted(found.tally.usable, 'relabelling')} and {CORRECTIONS[correction][1]}, "
            f"an edge on its own cannot reach alpha = {alpha:g}: its p-value is at least "
            f"{text.pvalue(lowest)}. Raise `n_resamples=` to well over {needed:,.0f}{other}."
        )
    if unsettled := int(edges["unsettled"].sum() + found.tests["unsettled"].sum()):
        yield (
            f"{counted(unsettled, 'decision')} marked unsettled could change with another seed, "
            "as the p-value is within Monte Carlo error of alpha. Raise `n_resamples=`."
        )
