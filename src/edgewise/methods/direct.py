"""What the tests that give each edge a statistic of its own have in common."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from edgewise.data.dataset import Dataset, Study
from edgewise.data.description import describe
from edgewise.errors import counted
from edgewise.estimators.base import Floats
from edgewise.measures.equality import LEAST_PVALUE
from edgewise.methods.edge_tables import Columns, for_each_pair, frame, pairs_of, tests_table
from edgewise.methods.wording import Wording
from edgewise.resampling.corrections import PValues, follow_up, simes
from edgewise.results import text
from edgewise.results.network import Network
from edgewise.results.result import Result

_MOST_CONTRASTS = 1_000_000  # about the rows of a spreadsheet


def differences(values: Floats) -> Floats:
    """From (group, edge): second minus first or, with more groups, largest minus smallest."""
    return np.asarray(values[1] - values[0] if len(values) == 2 else np.ptp(values, axis=0))


def whole_network_tests(
    statistics: Floats, df: int, pvalues: Floats, variance: float | None, alpha: float
) -> pd.DataFrame:
    """From the edges' chi-square statistics.

    The mean of those, over `df`, has this `variance` under the null; None if that is not known.
    """
    found = {"structure": (statistics.max(), simes(pvalues))}
    if variance is not None:
        tail = special.chdtrc(2 / variance, 2 / variance * statistics.mean() / df)
        found["edge_sum"] = (
            statistics.sum(),
            max(tail if len(pvalues) > 1 else pvalues[0], LEAST_PVALUE),
        )
    overall = simes(np.array([pvalue for _, pvalue in found.values()]))
    sizes, values = np.array([(-2 * np.log(overall) + 0.0, overall), *found.values()]).T
    exact = PValues(values, np.zeros_like(values), values, values)
    return tests_table(["overall", *found], sizes, exact, alpha)


def follow_ups(
    study: Study,
    settings: dict[str, Any],
    shared: Columns,
    edges: Columns,
    of_pair: Callable[[int, list[int], NDArray[np.intp]], Columns],
) -> pd.DataFrame:
    """`of_pair(number, groups, rows)` gives a pair's own columns, with `pvalue` last.

    Of too many, only those are listed whose edge passes, as no other can.
    """
    pairs, raw, adjusted = pairs_of(study), edges["pvalue"], edges["pvalue_adjusted"]
    rows = np.arange(len(raw) if pairs else 0)
    if len(pairs) * len(rows) > _MOST_CONTRASTS:
        passing = np.flatnonzero(adjusted <= settings["alpha"])
        rows = np.sort(passing[np.argsort(raw[passing])[: _MOST_CONTRASTS // len(pairs)]])
        study.notes.append(
            f"The follow-ups are limited to {counted(len(rows), 'edge')}: those that differ among "
            f"all groups{', with the lowest p-values' * (len(rows) < len(passing))}."
        )
    parts = [of_pair(k, pair, rows) for k, pair in enumerate(pairs or [[0, 1]])]
    own = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    by_pair, groups = own["pvalue"].reshape(len(parts), -1), len(study.groups)
    corrected = follow_up(
        by_pair, raw[rows], adjusted[rows], groups, len(raw), settings["correction"]
    )
    return frame(for_each_pair(study, shared, rows) | own | {"pvalue_adjusted": corrected.ravel()})


def direct_result(
    words: Wording,
    tables: dict[str, Any],
    networks: dict[Hashable, Network],
    method: str,
    notes: Iterable[str],
    findings: Iterable[str] = (),
    headline: str | None = None,
) -> Result:
    """`tables` are the result's, by field. `findings` are the method's own paragraphs."""
    tests, edges, contrasts = tables["tests"], tables["edges"], tables["contrasts"]
    pvalues = tests["pvalue"]
    summary = [
        headline or f"{words.headline(pvalues['overall'], '', [edges])}.",
        f"Edges: {words.how_many(edges, 'edge', text.edge)}",
    ]
    if not words.passes(edges).any() and pvalues["overall"] <= words.settings["alpha"]:
        summary[-1] += " The difference is spread over edges that are each too uncertain to name."
    if len(contrasts) and words.passes(edges).any():
        summary.append(
            f"Pairs of groups: {words.how_many(contrasts, 'contrast', words.edge_in_pair)}"
        )
    summary += findings
    if pvalues["overall"] > words.settings["alpha"] and not np.all(edges.get("equivalent", False)):
        summary.append(words.no_proof(""))
    estimator = next(iter(networks.values())).estimator
    summary.append(
        f"Method: {words.estimated(estimator)} {method} Alpha is {words.settings['alpha']:g}. "
        f"{words.direction} An edge is an association among the nodes measured, not a cause."
    )
    of_networks = [note for network in networks.values() for note in network.notes]
    everything = dict.fromkeys([*words.dataset.notes, *of_networks, *notes])
    if isinstance(words.dataset, Dataset):
        tables = tables | {"description": describe(words.dataset)}
    return Result(
        summary=tuple(summary),
        networks=networks,
        notes=tuple(everything),
        settings=words.settings,
        **tables,
    )
