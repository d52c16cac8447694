"""A result's tables as plain text."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from edgewise.results import text

if TYPE_CHECKING:
    from edgewise.results.result import Result

_SHOWN_AT_LEAST, _SHOWN_AT_MOST = 8, 30
_MOST_VALUE_COLUMNS = 6


def printed_tables(result: "Result") -> Iterator[str]:
    def node(row: dict[Any, Any]) -> str:
        return f"{row['node']}: {_words(row['measure'])}"

    def test(row: dict[Any, Any]) -> str:
        return _words(row["test"])

    yield _groups(result)
    yield _tests(result.tests)
    for title, table, name in [
        ("Pair of groups", result.test_contrasts, test),
        ("Edge", result.edges, text.edge),
        ("Edge in a pair", result.contrasts, text.edge),
        ("Node", result.nodes, node),
        ("Node in a pair", result.node_contrasts, node),
    ]:
        if len(table):
            yield _ranked(title, table, name, result)


def _words(name: object) -> str:
    return str(name).replace("_", " ")


def _groups(result: "Result") -> str:
    rows = [
        (
            text.cell(name),
            f"{net.n:,}",
            f"{(net.weights != 0).sum().sum() // 2:,}",
            *map(text.weight, [net.global_strength, *net.measures.values()]),
        )
        for name, net in result.networks.items()
    ]
    measures = [_words(name).capitalize() for name in next(iter(result.networks.values())).measures]
    return text.table(["Group", "Rows", "Edges", "Global strength", *measures], rows)


def _tests(tests: pd.DataFrame) -> str:
    subsampled = "subsample_share" in tests
    rows = [
        (
            _words(name),
            text.weight(test["statistic"]),
            text.pvalue(test["pvalue"]),
            f"{test['pvalue_mcse']:.4f}",
            *([f"{test['subsample_share']:.0%}"] if subsampled else []),
            "unsettled" if test["unsettled"] else "",
        )
        for name, test in tests.to_dict("index").items()
    ]
    headers = ["Test", "Statistic", "p", "Monte Carlo error", *["Subsamples"] * subsampled, ""]
    return text.table(headers, rows, words=(0, len(headers) - 1))


def _ranked(
    title: str, table: pd.DataFrame, name: Callable[[dict[Any, Any]], str], result: "Result"
) -> str:
    """The rows with the lowest p-values."""
    alpha, size = result.settings["alpha"], "difference" if "difference" in table else "statistic"
    ranked = table.assign(size=-table[size].abs()).sort_values(
        ["pvalue_adjusted", "pvalue", "size"], kind="stable"
    )
    notable = int(((table["pvalue_adjusted"] <= alpha) | table["unsettled"]).sum())
    shown = ranked.head(min(max(notable, _SHOWN_AT_LEAST), _SHOWN_AT_MOST))
    values = [column for column in table if str(column).startswith(("weight_", "value_"))]
    paired = "group_a" in table
    if paired or len(values) > _MOST_VALUE_COLUMNS:
        values = []
    rows = []
    for row in shown.to_dict("records"):
        remarks = ["differs"] * (row["pvalue_adjusted"] <= alpha) + ["unsettled"] * row["unsettled"]
        remarks += [row["presence"]] if row.get("presence", "").startswith("absent") else []
        rows.append(
            [
                f"{row['group_b']} - {row['group_a']}: {name(row)}" if paired else name(row),
                *(text.weight(row[column]) for column in values),
                text.weight(row[size], "+" * (size == "difference")),
                *(text.pvalue(row[column]) for column in ("pvalue", "pvalue_adjusted")),
                ", ".join(remarks),
            ]
        )
    if len(shown) < len(table):
        title += f" (lowest {len(shown)} of {len(table):,} by p)"
    groups = map(text.cell, result.networks) if values else []
    headers = [title, *groups, size.capitalize(), "p", "Corrected p", ""]
    return text.table(headers, rows, words=(0, len(headers) - 1))
