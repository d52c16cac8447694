"""Agreement with R: qgraph 1.9.8, IsingFit 0.4 and NetworkComparisonTest 2.2.3."""

import re

import numpy as np
import pandas as pd
import pytest
from populations import shared_table

import edgewise as ew


def compare(shared, name, **options):
    shared(f"data/{name}.csv")
    table = shared_table(name)
    return ew.permutation_test(table, table.columns[0], rng=1, **options)


@pytest.mark.parametrize(
    ("name", "reference", "estimator", "tolerance"),
    [
        ("bfi", "bfi_glasso", "auto", 1e-4),
        ("boredom", "boredom_glasso", "auto", 1e-4),
        ("adhd", "adhd_ising", "auto", 1e-3),
        ("adhd", "adhd_ising_or_gamma0", ew.Ising(gamma=0, rule="or"), 1e-3),
        ("ising36", "ising36_gamma0", ew.Ising(gamma=0), 1e-3),
    ],
)
def test_networks(shared, name, reference, estimator, tolerance):
    expected = pd.read_csv(shared(f"reference/{reference}.csv"))
    edges = compare(shared, name, estimator=estimator, n_resamples=1).edges[expected.columns]
    assert edges.iloc[:, :2].to_numpy().tolist() == expected.iloc[:, :2].to_numpy().tolist()
    np.testing.assert_allclose(edges.iloc[:, 2:], expected.iloc[:, 2:], atol=tolerance, rtol=0)
    np.testing.assert_array_equal(edges.iloc[:, 2:] != 0, expected.iloc[:, 2:] != 0)


def assert_within_monte_carlo_error(ours, theirs, their_draws):
    middle = (ours + theirs) / 2
    error = np.sqrt(middle * (1 - middle) * (1 / 4999 + 1 / their_draws))
    assert np.all(np.abs(ours - theirs) <= 3.5 * error)


@pytest.mark.parametrize("name", ["boredom", "bfi", "adhd"])
def test_classic_statistics_and_pvalues(shared, name):
    expected = pd.read_csv(shared("reference/permutation_tests.csv"), index_col=0).loc[name]
    for test, row in compare(shared, name, classic=True).tests.iterrows():
        assert row["statistic"] == pytest.approx(expected[test], abs=2e-3)
        theirs = expected[f"{test}_pvalue"]
        assert_within_monte_carlo_error(row["pvalue"], theirs, expected["n_resamples"])


def test_classic_edge_pvalues(shared):
    expected = pd.read_csv(shared("reference/boredom_edge_pvalues.csv"))
    edges = compare(shared, "boredom", classic=True).edges
    both = edges.merge(expected, on=["node_a", "node_b"], suffixes=("", "_r"))
    assert len(both) == 28
    assert_within_monte_carlo_error(both["pvalue"], both["pvalue_r"], 5000)


def test_adhd_cannot_answer_and_says_why(shared):
    result = compare(shared, "adhd", n_resamples=499)
    assert str(result).startswith("These data cannot answer")
    assert "97% of the rows" in result.summary[0]
    assert re.search("about [789] of 355 rows", result.summary[0])
    assert "p =" not in " ".join(result.summary)
    assert any("Berkson" in note for note in result.notes)
