"""Node and network measures, and a user's own."""

from itertools import combinations

import networkx as nx
import numpy as np
import oracles
import pandas as pd
import pytest
from helpers import note, run
from pandas.testing import assert_frame_equal

import edgewise as ew
from edgewise import simulate
from edgewise.measures.graph import NETWORK_MEASURES, NODE_MEASURES, Graphs

COMMUNITIES = {f"q{j}": "body" if j < 3 else "mind" for j in range(6)}


def by_networkx(weights, communities):
    p, found = len(weights), {}
    graph, positive = (
        nx.from_numpy_array(np.divide(1, w, out=np.zeros((p, p)), where=w > 0))
        for w in (np.abs(weights), weights)
    )
    reach = [nx.single_source_dijkstra_path_length(graph, j) for j in range(p)]
    closeness = nx.closeness_centrality(graph, distance="weight")
    found["closeness"] = [closeness[j] / (p - 1) for j in range(p)]
    found["betweenness"] = list(nx.betweenness_centrality(graph, None, False, "weight").values())
    distances = [d for j in range(p) for k, d in reach[j].items() if k != j]
    found["path_length"], found["density"] = np.mean(distances or [0]), nx.density(graph)
    found["bridge_closeness"], found["bridge_betweenness"] = np.zeros(p), np.zeros(p)
    for j in range(p):
        lengths = nx.single_source_dijkstra_path_length(positive, j)
        across = {k: d for k, d in lengths.items() if communities[k] != communities[j]}
        found["bridge_closeness"][j] = len(across) / sum(across.values()) if across else 0
        for k in (k for k in across if k > j):
            paths = list(nx.all_shortest_paths(positive, j, k, "weight"))
            for path in paths:
                found["bridge_betweenness"][path[1:-1]] += 1 / len(paths)
    triplets = [
        (abs(weights[j, a]) + abs(weights[j, b]), weights[a, b] != 0)
        for j in range(p)
        for a, b in combinations(graph[j], 2)
    ]
    closed = sum(weight * shut for weight, shut in triplets)
    found["clustering"] = closed and closed / sum(weight for weight, _ in triplets)
    found["strength"], found["expected_influence"] = np.abs(weights).sum(0), weights.sum(0)
    for name, matrix in [("strength", np.abs(weights)), ("expected_influence", weights)]:
        found[f"bridge_{name}"] = [matrix[j, communities != communities[j]].sum() for j in range(p)]
    return found | {"global_expected_influence": np.triu(weights).sum()}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("unweighted", [False, True])
def test_against_networkx_from_empty_to_complete(dtype, unweighted):
    rng, communities = np.random.default_rng(0), np.arange(9) % 3
    networks = np.array(
        [
            simulate.random_weights(9, share, low=0.05, high=0.5, rng=rng)
            for share in np.linspace(0, 1, 19)
        ]
    )
    networks = np.sign(networks) if unweighted else networks
    graphs = Graphs(networks.astype(dtype), None, None, communities, np.zeros(1, np.uint8))
    for sample, weights in enumerate(networks):
        for name, expected in by_networkx(weights, communities).items():
            ours = (NODE_MEASURES | NETWORK_MEASURES)[name](graphs)[sample]
            np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("data", ["continuous", "binary"])
def test_predictability_is_r_squared_on_the_neighbours(request, data):
    items = request.getfixturevalue(data).drop(columns="group")
    network = ew.estimate(items, measures="predictability")
    assert network.nodes["predictability"].max() > 0.05
    for node, share in network.nodes["predictability"].items():
        left = oracles.residuals(items[node], items.loc[:, network.weights[node] != 0])
        assert share == pytest.approx(1 - left.var() / items[node].var(), abs=1e-9)
    assert "predictability" in str(network)


def test_empty_networks_give_zeros_and_no_findings():
    rows = np.random.default_rng(0).normal(size=(60, 6))
    table = pd.DataFrame(rows).add_prefix("q").assign(group=np.arange(60) % 2)
    result = run(table, measures="all", communities=COMMUNITIES, estimator=ew.Glasso(gamma=5))
    assert len(result.nodes) == 6 * 9
    assert not result.nodes[["value_0", "value_1"]].any(axis=None)
    assert set(result.nodes["pvalue"]) == set(result.tests["pvalue"][1:]) == {1}
    assert len(result.null_distribution) == 199


def test_a_node_that_gains_edges_is_found_and_others_are_not(continuous):
    in_b, others = continuous["group"] == "b", continuous[["q0", "q1", "q2"]].sum(axis=1)
    table = continuous.assign(hub=np.random.default_rng(0).normal(size=400) + in_b * others)
    result = run(table, measures=["strength", "betweenness"])
    first = result.nodes.sort_values(["pvalue_adjusted", "difference"], ascending=[True, False])
    hub = first[(first["node"] == "hub") & (first["measure"] == "strength")].iloc[0]
    assert hub["difference"] == hub["value_b"] - hub["value_a"] > 0.5
    assert hub["pvalue_adjusted"] == 1 / 200
    assert "strength of hub" in str(result).replace("\n", " ")
    assert run(continuous, measures="all").nodes["pvalue_adjusted"].min() > 0.05


def test_communities_may_have_any_labels_and_either_form(survey):
    forms = [
        COMMUNITIES,
        pd.Series(COMMUNITIES),
        {node: int(name == "body") for node, name in reversed(COMMUNITIES.items())},
        {("a", 1): ["q0", "q1", "q2"], 7.5: ("q5", "q4", "q3")},
    ]
    first, *others = (run(survey, measures="bridge_strength", communities=c).nodes for c in forms)
    assert first["value_a"].max() > 0
    for other in others:
        assert_frame_equal(other, first)


def test_a_users_measures_equal_the_built_in_ones(survey):
    own = {"degree": lambda w: np.abs(w).sum(axis=0), "signed": lambda w: w.sum() / 2}
    ours = run(survey, measures=["strength", "global_expected_influence"])
    theirs = run(survey, measures=own, statistic={"largest": lambda a, b: np.abs(b - a).max()})
    columns = ["difference", "pvalue", "pvalue_adjusted"]
    assert_frame_equal(theirs.nodes[columns], ours.nodes[columns])
    np.testing.assert_allclose(
        theirs.tests.loc[["signed", "largest"], ["statistic", "pvalue"]],
        ours.tests.loc[["global_expected_influence", "structure"], ["statistic", "pvalue"]],
    )
    assert theirs.networks["a"].measures["signed"] == pytest.approx(
        ours.networks["a"].edges["weight"].sum()
    )


def test_draws_in_which_a_users_statistic_fails_are_counted(survey):
    calls = iter(range(10**6))
    result = run(survey, statistic=lambda a, b: np.nan if next(calls) % 20 == 19 else 1.0)
    assert len(result.null_distribution) == 189
    assert "10 of 199" in note(result, "your function failed")


def test_unweighted_networks_count_edges(survey):
    weighted = run(survey)
    result = run(survey, weighted=False, measures="strength")
    for group, network in result.networks.items():
        present = weighted.networks[group].weights != 0
        assert_frame_equal(network.weights, present.astype(float))
        np.testing.assert_array_equal(result.nodes[f"value_{group}"], present.sum())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measures": "betweeness"}, "Did you mean 'betweenness'"),
        ({"measures": "bridge_closeness"}, "without `communities=`"),
        ({"measures": "all", "communities": {"q0": 1, "q1": 2}}, "lacks 'q2', 'q3'"),
        ({"measures": "all", "communities": [1, 1, 1, 2, 2, 2]}, "must map each node"),
        ({"communities": {1: list(COMMUNITIES), 2: ["q0"]}}, "'q0' in more than one"),
        ({"nodes": "q0"}, "needs a node measure"),
        ({"measures": "strength", "nodes": "q9"}, "no column 'q9' for `nodes=`"),
        ({"measures": lambda w: w}, r"custom returned an array of shape \(6, 6\)"),
        ({"measures": {"density": np.sum}}, "'density' is taken"),
        ({"statistic": lambda w: 0}, "raised TypeError"),
        ({"statistic": lambda a, b: "large"}, "returned str"),
        ({"statistic": "strength"}, "takes functions"),
        ({"weighted": False, "estimator": "correlation"}, "never exactly zero"),
    ],
)
def test_bad_options(survey, refused, options, message):
    refused(message, survey, **options)
