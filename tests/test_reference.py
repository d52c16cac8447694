"""Agreement with R: qgraph 1.9.8, IsingFit 0.4, NetworkComparisonTest 2.2.3, networktools, mgm."""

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


@pytest.mark.parametrize("name", ["boredom", "bfi", "adhd", "depression_anxiety_paired"])
def test_classic_statistics_and_pvalues(shared, name):
    expected = pd.read_csv(shared("reference/permutation_tests.csv"), index_col=0).loc[name]
    paired = {"pair": "id"} if name.endswith("paired") else {}
    table = pd.read_csv(shared("data/depression_anxiety.csv")) if paired else None
    result = (
        ew.permutation_test(table, "wave", classic=True, rng=1, **paired)
        if paired
        else compare(shared, name, classic=True)
    )
    for test, row in result.tests.drop("overall").iterrows():
        assert row["statistic"] == pytest.approx(expected[test], abs=2e-3)
        theirs = expected[f"{test}_pvalue"]
        assert_within_monte_carlo_error(row["pvalue"], theirs, expected["n_resamples"])


def test_classic_edge_pvalues(shared):
    expected = pd.read_csv(shared("reference/boredom_edge_pvalues.csv"))
    edges = compare(shared, "boredom", classic=True).edges
    both = edges.merge(expected, on=["node_a", "node_b"], suffixes=("", "_r"))
    assert len(both) == 28
    assert_within_monte_carlo_error(both["pvalue"], both["pvalue_r"], 5000)


def test_node_measures(shared):
    expected = pd.read_csv(shared("reference/bfi_node_measures.csv"), index_col=["group", "node"])
    communities = {node: node[0] for node in expected.index.unique("node")}
    options = {"measures": list(expected.columns), "communities": communities, "n_resamples": 1}
    nodes = compare(shared, "bfi", **options).nodes
    assert len(nodes) == 25 * 8
    for group in (1, 2):
        ours = nodes.pivot(index="node", columns="measure", values=f"value_{group}")
        theirs = expected.loc[group]
        np.testing.assert_allclose(
            ours.loc[theirs.index, theirs.columns], theirs, atol=1e-5, rtol=0
        )


def test_chosen_nodes_keep_their_own_values(shared):
    some = compare(shared, "bfi", measures="strength", nodes=["O5", "N1"], n_resamples=99).nodes
    every = compare(shared, "bfi", measures="strength", n_resamples=99).nodes.set_index("node")
    assert some["node"].tolist() == ["N1", "O5"]
    np.testing.assert_allclose(some["difference"], [0.1871, -0.1268], atol=1e-4)
    np.testing.assert_array_equal(some["pvalue"], every.loc[["N1", "O5"], "pvalue"])


def test_polychoric_correlations(shared):
    expected = pd.read_csv(shared("reference/boredom_polychoric_correlations.csv"))
    estimator = ew.Correlation(correlation="polychoric")
    edges = compare(shared, "boredom", estimator=estimator, n_resamples=1).edges[expected.columns]
    np.testing.assert_allclose(edges.iloc[:, 2:], expected.iloc[:, 2:], atol=1e-5, rtol=0)


def test_mixed_network(shared):
    expected = pd.read_csv(shared("reference/bfi_mixed.csv"))
    nodes = list(dict.fromkeys([*expected["node_a"], *expected["node_b"]]))
    network = ew.estimate(shared("data/bfi.csv"), variables=nodes, types={"education": "nominal"})
    pairs = zip(expected["node_a"], expected["node_b"], strict=True)
    ours, theirs = np.abs([network.weights[a][b] for a, b in pairs]), expected["weight_all"]
    nominal = expected[["node_a", "node_b"]].isin(["gender", "education"]).any(axis=1)
    np.testing.assert_allclose(ours[~nominal], theirs[~nominal], atol=0.01, rtol=0)
    assert (ours[nominal & (theirs > 0.1)] > 0.05).all()
    assert not ours[nominal & (theirs == 0)].any()


def test_adhd_cannot_answer_and_says_why(shared):
    result = compare(shared, "adhd", n_resamples=499)
    assert str(result).startswith("These data cannot answer")
    assert "97% of the rows" in result.summary[0]
    assert re.search("about [789] of 355 rows", result.summary[0])
    assert "p =" not in " ".join(result.summary)
    assert any("Berkson" in note for note in result.notes)
