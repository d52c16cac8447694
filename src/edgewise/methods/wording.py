"""The phrases that every method's summary shares."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from edgewise.data.dataset import Dataset, Study
from edgewise.errors import counted, joined, listed
from edgewise.methods import bayes_data
from edgewise.resampling.corrections import CORRECTIONS
from edgewise.results import text
from edgewise.results.tables import lowest

Row = dict[Any, Any]
_NAMED = 5


@dataclass(frozen=True)
class Wording:
    dataset: Study
    settings: dict[str, Any]

    def name(self, group: Hashable) -> str:
        """A group as a sentence names it: "sex 1", but "'women'"."""
        column = self.settings["group"]
        return (
            repr(group)
            if isinstance(group, str)
            else f"{'group' if column is None else column} {group}"
        )

    @property
    def names(self) -> list[str]:
        return [self.name(group) for group in self.dataset.groups]

    @property
    def everyone(self) -> str:
        return joined(self.names) if len(self.names) <= 6 else f"the {len(self.names)} groups"

    def pair(self, row: Row) -> str:
        return f"{self.name(row['group_a'])} against {self.name(row['group_b'])}"

    def edge_in_pair(self, row: Row) -> str:
        return f"{text.edge(row)} ({self.pair(row)})"

    def passes(self, table: pd.DataFrame) -> "pd.Series[bool]":
        return table["pvalue_adjusted"].le(self.settings["alpha"])

    def first_few(self, table: pd.DataFrame, chosen: Any, name: Callable[[Row], str]) -> str:
        """The `chosen` rows with the lowest p-values, after a colon; and how many more."""
        if not chosen.any():
            return ""
        names = [name(row) for row in lowest(table, _NAMED, chosen).to_dict("records")]
        more = int(chosen.sum()) - len(names)
        return f": {joined(names + [f'{more:,} more'] * bool(more))}"

    def how_many(self, table: pd.DataFrame, noun: str, name: Callable[[Row], str]) -> str:
        """A sentence on the rows of a corrected `table` that pass."""
        correction, passes = self.settings["correction"], self.passes(table)
        how = (
            "without correction"
            if correction == "none"
            else f"after correction by {CORRECTIONS[correction][1]}"
        )
        which, percent = self.first_few(table, passes, name), 100 * self.settings["alpha"]
        if correction == "none" and len(table) > 1:
            which += f". Uncorrected, chance alone would pass up to {percent:g}% of them"
        count = int(passes.sum())
        return (
            f"Of {counted(len(table), noun)} tested, {f'{count:,}' if count else 'none'} "
            f"{'differ' if count > 1 else 'differs'} {how}{which}."
        )

    def headline(self, pvalue: float, aspects: str, tables: list[pd.DataFrame]) -> str:
        """From the overall test, the `aspects` whose own tests reject, and the edges' `tables`."""
        subject = f"the networks of {self.everyone}"
        if waves := self.dataset.waves:
            subject = f"the changes from wave {waves[0]!r} to {waves[1]!r} in {subject}"
        overall = f"(overall test, p = {text.pvalue(pvalue)})"
        corrected = self.settings["correction"] != "none" or len(tables[0]) == 1
        if pvalue <= self.settings["alpha"]:
            finding = f"{subject} differ{f' in {aspects}' * bool(aspects)} {overall}"
        elif corrected and any(self.passes(table).any() for table in tables):
            finding = (
                f"{subject} show a local difference, in single edges only: as wholes they do not "
                f"clearly differ {overall}"
            )
        else:
            finding = f"there is no clear evidence that {subject} differ {overall}"
            if aspects:
                finding += (
                    f". The test of {aspects} does point to a difference, if taken on its own"
                )
        edges = self.settings["edges"]
        if edges == "all":
            return finding[0].upper() + finding[1:]
        if isinstance(edges, dict):
            return f"Among the edges between {listed(edges['between'])}, {finding}"
        return f"Among the {'cross-layer' if edges == 'cross_layer' else 'chosen'} edges, {finding}"

    def no_proof(self, what: str) -> str:
        same = "changed in the same way" if self.dataset.waves else "are the same"
        tests = ", or ".join(self._tests_of_equality())
        return (
            f"Finding no difference{what} does not show that the networks {same}: the samples may "
            f"be too small to reveal one.{f' Evidence of equality needs {tests}.' * bool(tests)}"
        )

    def _tests_of_equality(self) -> Iterator[str]:
        """Those that take these data and this design, and were not just run."""
        settings, nodes = self.settings, len(self.dataset.nodes)
        if not isinstance(self.dataset, Dataset):  # correlation matrices
            return
        types = set(settings["types"].values())
        is_plain = not any(settings.get(key) for key in ("pair", "cluster", "strata", "covariates"))
        if is_plain and nodes <= bayes_data.MOST_NODES and not types & {"count", "nominal"}:
            yield "`bayes_test`"
        has_rows = min(self.dataset.sizes) >= 2 * nodes
        if has_rows and "nominal" not in types and not settings.get("min_difference"):
            yield "`bootstrap_test` with a `min_difference=`"

    def estimated(self, estimator: str) -> str:
        covariates = self.dataset.covariate_names
        return (
            f"Networks of {len(self.dataset.nodes):,} nodes; edges are {estimator}"
            f"{f', adjusted for {listed(covariates)}' if covariates else ''}."
        )

    @property
    def direction(self) -> str:
        direction = f"{self.names[1]} minus {self.names[0]}"
        if len(self.names) > 2:
            direction = "the largest minus the smallest, and in a pair the second minus the first"
        return f"Differences {'in change ' * bool(self.dataset.waves)}are {direction}."
