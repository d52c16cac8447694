"""A result's tables as plain text."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from edgewise.results import text

if TYPE_CHECKING:
    from edgewise.results.result import Result

Row = dict[Any, Any]

_SHOWN_AT_LEAST, _SHOWN_AT_MOST = 8, 30
_MOST_VALUE_COLUMNS = 6


def printed_tables(result: "Result") -> Iterator[str]:
    def node(row: Row) -> str:
        return f"{text.node(row)}: {_words(row['measure'])}"

    def test(row: Row) -> str:
        return _words(row["test"])

    if result.settings["method"] == "dynamics":
        yield from _of_recordings(result)
        return
    if result.settings["method"] == "power":
        yield _of_power(result.power)
        return
    if result.tests.empty:  # one network on its own
        yield _largest("Edge", result.edges, text.edge, "weight")
        for _, table in result.nodes.groupby("measure", sort=False):
            yield _largest("Node", table, node, "value")
        return
    yield _groups(result)
    if "verdict" in result.edges:
        yield from _by_evidence(result)
        return
    yield _tests(result.tests)
    if "network" in result.edges:
        for network, table in result.edges.groupby("network", sort=False):
            yield _ranked(str(network).capitalize(), table, text.edge, result)
        return
    for title, table, name in [
        ("Pair of groups", result.test_contrasts, test),
        ("Edge", result.edges, text.edge),
        ("Edge in a pair", result.contrasts, text.edge),
        ("Node", result.nodes, node),
        ("Node in a pair", result.node_contrasts, node),
    ]:
        if len(table):
            yield _ranked(title, table, name, result)


def lowest(table: pd.DataFrame, count: int, among: Any = True) -> pd.DataFrame:
    """The rows with the lowest p-values, then the largest differences, without sorting them all."""
    rows = np.flatnonzero(np.broadcast_to(among, len(table)))
    size = table["difference" if "difference" in table else "statistic"]
    keys = [table["pvalue_adjusted"].to_numpy(), table["pvalue"].to_numpy()]
    if len(rows) > count:
        last = np.partition(keys[0][rows], count - 1)[count - 1]
        ahead, tied = rows[keys[0][rows] < last], rows[keys[0][rows] == last]
        place = min(count, len(tied)) - 1
        rows = np.append(ahead, tied[keys[1][tied] <= np.partition(keys[1][tied], place)[place]])
    order = np.lexsort([-np.abs(size.to_numpy()[rows]), keys[1][rows], keys[0][rows]])
    return table.iloc[rows[order[:count]]]


def _words(name: object) -> str:
    return str(name).replace("_", " ")


def _groups(result: "Result") -> str:
    rows = [
        (
            text.cell(name, " at " if result.settings["waves"] else ", "),
            f"{net.n:,}",
            f"{net.edge_count:,}",
            *map(text.weight, [net.global_strength, *net.measures.values()]),
        )
        for name, net in result.networks.items()
    ]
    measures = [_words(name).capitalize() for name in next(iter(result.networks.values())).measures]
    tested = any(str(test).endswith("global_strength") for test in result.tests.index)
    strength = "Global strength" + " (not tested)" * (not tested)
    return text.table(["Group", "Rows", "Edges", strength, *measures], rows)


def _tests(tests: pd.DataFrame) -> str:
    subsampled, drawn = "subsample_share" in tests, bool(tests["pvalue_mcse"].any())
    rows = [
        (
            _words(name),
            text.weight(test["statistic"]),
            text.pvalue(test["pvalue"]),
            *[f"{test['pvalue_mcse']:.4f}"] * drawn,
            *([f"{test['subsample_share']:.0%}"] if subsampled else []),
            "unsettled" if test["unsettled"] else "",
        )
        for name, test in tests.to_dict("index").items()
    ]
    optional = [*["Monte Carlo error"] * drawn, *["Subsamples"] * subsampled]
    headers = ["Test", "Statistic", "p", *optional, ""]
    return text.table(headers, rows, words=(0, len(headers) - 1))


def _interval(row: Row, kind: str) -> str:
    low, high = row[f"{kind}low"], row[f"{kind}high"]
    return "" if np.isnan(low) else f"{text.weight(low)} to {text.weight(high)}"


def _ranked(title: str, table: pd.DataFrame, name: Callable[[Row], str], result: "Result") -> str:
    """The rows with the lowest p-values."""
    alpha, size = result.settings["alpha"], "difference" if "difference" in table else "statistic"
    notable = int(((table["pvalue_adjusted"] <= alpha) | table.get("unsettled", False)).sum())
    shown = lowest(table, min(max(notable, _SHOWN_AT_LEAST), _SHOWN_AT_MOST))
    values = [column for column in table if str(column).startswith(("weight_", "value_"))]
    paired, bounded = "group_a" in table, "low" in table and bool(shown["low"].notna().any())
    if paired or len(values) > _MOST_VALUE_COLUMNS:
        values = []
    rows = []
    for row in shown.to_dict("records"):
        remarks = ["robust" if row.get("robust") else "differs"] * (row["pvalue_adjusted"] <= alpha)
        remarks += [remark for remark in ("equivalent", "unsettled") if row.get(remark)]
        remarks += [row["presence"]] if row.get("presence", "").startswith("absent") else []
        rows.append(
            [
                f"{row['group_b']} - {row['group_a']}: {name(row)}" if paired else name(row),
                *(text.weight(row[column]) for column in values),
                text.weight(row[size], "+" * (size == "difference")),
                *([_interval(row, "")] if bounded else []),
                *(text.pvalue(row[column]) for column in ("pvalue", "pvalue_adjusted")),
                ", ".join(remarks),
            ]
        )
    if len(shown) < len(table):
        title += f" (lowest {len(shown)} of {len(table):,} by corrected p)"
    groups = [str(column).partition("_")[2] for column in values]
    if values and result.settings.get("waves"):
        groups = list(map(text.cell, result.networks))
    headers = [title, *groups, size.capitalize(), *["Interval"] * bounded, "p", "Corrected p", ""]
    return text.table(headers, rows, words=(0, len(headers) - 1))


def _of_recordings(result: "Result") -> Iterator[str]:
    def entry(row: Row) -> str:
        if row["reason"]:
            return "not estimable"
        return (
            f"{row['mse']:.2f} ({text.pvalue(row['pvalue_adjusted'])}){'*' * row['beats_chance']}"
        )

    def feature(row: Row) -> str:
        return f"{row['band']}, {row['mode']}: {row['feature']}"

    for outcome, table in (
        result.predictions.groupby("outcome", sort=False) if len(result.predictions) else ()
    ):
        bands, by_mode = list(result.settings["bands"]), table.groupby("mode", sort=False)
        rows = [[str(mode), *map(entry, own.to_dict("records"))] for mode, own in by_mode]
        rows.append(["mean only", *[f"{table['baseline'].iloc[0]:.2f}"] * len(bands)])
        yield text.table([f"{outcome}: error (corrected p)", *bands], rows)
    for title, table, name in [
        ("Edge", result.edges, text.edge),
        ("Feature", result.feature_tests, feature),
    ]:
        if len(table):
            yield _ranked(title, table, name, result)


def _of_power(power: pd.DataFrame) -> str:
    rows = [
        [
            _words(row["test"]) if not row["test"].startswith("edge") else row["test"],
            f"{row['n']:,}",
            f"{row['n_second']:,}",
            f"{row['power']:.2f}",
            f"{row['low']:.2f} to {row['high']:.2f}",
        ]
        for _, curve in power.groupby("test", sort=False)
        for row in curve.to_dict("records")
    ]
    return text.table(["Test", "First group", "Second group", "Power", "95% interval"], rows)


def _by_evidence(result: "Result") -> Iterator[str]:
    edges, groups = result.edges, list(map(text.cell, result.networks))
    values = list(edges.filter(regex="^weight_"))[
        : len(groups) * (len(groups) <= _MOST_VALUE_COLUMNS)
    ]
    count = min(max(int((edges["verdict"] == "different").sum()), _SHOWN_AT_LEAST), _SHOWN_AT_MOST)
    parts = {"Most evidence of a difference": edges.nlargest(count, "bayes_factor")}
    parts["Most evidence of none"] = edges[edges["verdict"] == "same"].nsmallest(
        _SHOWN_AT_LEAST, "bayes_factor"
    )
    if not (tested := result.settings["select_differences"]):
        parts = {"Largest differences": edges.loc[edges["difference"].abs().nlargest(count).index]}
    for title, shown in parts.items():
        rows = [
            [
                text.edge(row),
                *(text.weight(row[column]) for column in values),
                _interval(row, ""),
                *[f"{row['inclusion']:.2f}", text.factor(row["bayes_factor"])] * tested,
                ", ".join(
                    [row["verdict"]] * tested
                    + [_words(m) for m in ("unsettled", "empty_cell") if row[m]]
                ),
            ]
            for row in shown.to_dict("records")
        ]
        headers = [
            title,
            *groups[: len(values)],
            "Interval of difference",
            *["Inclusion", "Bayes factor"] * tested,
            "",
        ]
        if rows:
            yield text.table(headers, rows, words=(0, len(headers) - 1))


def _largest(title: str, table: pd.DataFrame, name: Callable[[Row], str], value: str) -> str:
    shown = table.loc[table[value].abs().nlargest(_SHOWN_AT_LEAST).index]
    kind = "" if "low" in shown and shown["low"].notna().all() else "draws_"
    selected = "selection" in table and bool(kind)
    rows = [
        [
            name(row),
            text.weight(row[value]),
            _interval(row, kind),
            *([f"{row['selection']:.0%}"] if selected else []),
        ]
        for row in shown.to_dict("records")
    ]
    if len(shown) < len(table):
        title += f" (largest {len(shown)} of {len(table):,})"
    ends = "Range of the draws" if kind else "Interval"
    return text.table([title, value.capitalize(), ends, *["Present in"] * selected], rows)
