"""The test's arithmetic, its options, and what must not change its answer."""

import dataclasses
import pickle

import numpy as np
import oracles
import pandas as pd
import pytest
import scenarios
from helpers import run
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from precision import in_double_precision
from scipy.stats import false_discovery_control

import edgewise as ew
from edgewise.resampling.corrections import adjust
from edgewise.resampling.designs import Shuffle


@pytest.fixture
def different(continuous):
    """Group b has an extra edge between q0 and q5."""
    return continuous.assign(q5=continuous["q5"] + (continuous["group"] == "b") * continuous["q0"])


@pytest.mark.parametrize("name", ["correlation", "partial_correlation"])
def test_classic_against_the_definitions(monkeypatch, different, name):
    drawn, draw = [], Shuffle.draw
    monkeypatch.setattr(Shuffle, "draw", lambda *a: drawn.append(draw(*a)) or drawn[-1])
    result = run(different, estimator=name, classic=True, n_resamples=300)
    rows, labels = (
        different.drop(columns="group").to_numpy(),
        (different["group"] == "b").to_numpy(),
    )
    relabellings = np.concatenate(drawn)
    assert relabellings.shape == (300, 400)
    assert (relabellings.sum(axis=1) == labels.sum()).all()
    tests, edges, adjusted = oracles.permutation_pvalues(
        rows, labels, relabellings, getattr(oracles, name)
    )
    np.testing.assert_allclose(result.tests["pvalue"][1:], tests)
    # A draw within single precision of the observed value counts as a tie.
    for column, expected in [("pvalue", edges), ("pvalue_adjusted", adjusted)]:
        extra = np.round((result.edges[column] - expected) * 301)
        assert extra.between(0, 1).all()
        assert extra.sum() <= 3


@pytest.fixture
def enumerated(binary):
    rng = np.random.default_rng(2)
    ising = ew.simulate.Ising.random(6, 0.6, rng=rng)
    rows = oracles.enumerated_ising_rows(rng, 500, ising.matrix, ising.thresholds.to_numpy())
    return pd.DataFrame(rows).assign(group=binary["group"])


@pytest.mark.parametrize("data", ["survey", "enumerated"])
def test_single_precision_leaves_the_pvalues_unchanged(request, data):
    """On rows with no near tie in EBIC. validation/precision.py counts what those change."""
    table = request.getfixturevalue(data)
    single = run(table)
    with in_double_precision():
        double = run(table)
    assert_frame_equal(single.tests, double.tests, check_exact=True)
    assert_frame_equal(single.edges, double.edges, check_exact=True)


def test_draws_that_repeat_the_observed_labels_are_ties():
    first = np.random.default_rng(0).normal(size=(5, 2)) @ [[1, 1], [0, 0.01]]
    result = ew.permutation_test(
        {1: first, 2: first * [1, -1] + [0.1, 0]}, estimator="correlation", classic=True, rng=1
    )
    # Of the 252 labellings, the observed one and its mirror image are the most extreme.
    assert result.tests["pvalue"]["structure"] == 2 / 252


@pytest.mark.parametrize("data", ["continuous", "survey", "binary"])
def test_one_seed_gives_one_result_on_any_number_of_threads(request, data):
    results = [run(request.getfixturevalue(data), n_resamples=700, n_jobs=n) for n in (1, 2, 5)]
    for other in results[1:]:
        assert other.to_json() == results[0].to_json()
        assert_frame_equal(other.null_distribution, results[0].null_distribution, check_exact=True)


@pytest.mark.parametrize("rng", [None, np.random.default_rng(5)])
def test_the_recorded_seed_repeats_the_run(survey, rng):
    result = run(survey, rng=rng)
    assert run(survey, rng=result.settings["seed"]).to_json() == result.to_json()
    assert not run(survey, rng=result.settings["seed"] + 1).edges.equals(result.edges)


def test_monte_carlo_errors_match_the_spread_between_seeds(continuous):
    results = [run(continuous, rng=seed, estimator="correlation") for seed in range(150)]
    for table, column in [("tests", "pvalue"), ("edges", "pvalue"), ("edges", "pvalue_adjusted")]:
        values, errors = (
            np.array([getattr(r, table)[c] for r in results]) for c in (column, f"{column}_mcse")
        )
        assert values.std(axis=0).mean() == pytest.approx(errors.mean(), rel=0.15)


@pytest.mark.parametrize("estimator", ["glasso", "partial_correlation"])
def test_overall_against_its_definition(monkeypatch, continuous, estimator):
    drawn, draw = [], Shuffle.draw
    monkeypatch.setattr(Shuffle, "draw", lambda *a: drawn.append(draw(*a)) or drawn[-1])
    result = run(continuous, estimator=estimator, classic=True, n_jobs=1)
    rows, upper = continuous.drop(columns="group").to_numpy(), np.triu_indices(6, 1)
    q = []
    for labels in [continuous["group"] == "b", *np.concatenate(drawn)]:
        shrunk = [
            np.eye(6) + (1 - (6 / 160) ** 2) * oracles.correlation(rows[labels == g])
            for g in (0, 1)
        ]
        z = [np.arctanh(oracles.from_precision(np.linalg.inv(c))[upper]) for c in shrunk]
        q.append(np.sum((z[1] - z[0]) ** 2))
    m, s = (
        np.append(result.tests["statistic"][name], result.null_distribution[name].abs())
        for name in ("structure", "global_strength")
    )
    ties = [(m, 2e-5), (s, 2e-5 * np.sqrt(15)), (np.sqrt(q), 2e-5)]
    combined = sum(1 / (x >= x[:, None] - tie).mean(axis=1) for x, tie in ties)
    assert result.tests["statistic"]["overall"] == pytest.approx(combined[0])
    assert result.tests["pvalue"]["overall"] == np.mean(combined >= combined[0] - 1e-9)
    assert result.tests.index.tolist() == ["overall", "structure", "global_strength"]


def test_the_headline_is_the_overall_test_and_never_denies_an_edge(different):
    result = run(different)
    assert "differ in structure" in result.summary[0]
    assert f"overall test, p = {result.tests['pvalue']['overall']:.3f}" in result.summary[0]
    outcomes = [run(pd.concat(data)) for data in one_weak_change()]
    local = [
        r
        for r in outcomes
        if r.edges["pvalue_adjusted"].min() <= 0.05 < r.tests["pvalue"]["overall"]
    ]
    assert local
    assert all("local difference" in r.summary[0] for r in local)


def one_weak_change():
    for seed in range(40):
        parts = scenarios.gaussian((120, 120), change=scenarios.cut_strongest)(
            np.random.default_rng(seed)
        )
        yield [pd.DataFrame(rows).assign(group=g) for g, rows in enumerate(parts)]


def test_local_fdr_against_the_least_concave_majorant():
    p = np.sort(np.random.default_rng(0).beta(0.3, 1, 200))
    x, y, corner, density = np.append(0, p), np.arange(201) / 200, 0, []
    while corner < 200:
        slopes = (y[corner + 1 :] - y[corner]) / (x[corner + 1 :] - x[corner])
        density += [slopes.max()] * (slopes.argmax() + 1)
        corner += slopes.argmax() + 1
    expected = (2 * (1 + np.sum(p > 0.5)) / 200 / np.array(density)).clip(p, 1)
    np.testing.assert_allclose(adjust(p[::-1], "local_fdr"), expected[::-1])


def test_local_fdr_finds_a_planted_edge_and_little_under_the_null(different):
    edges = run(different, correction="local_fdr", n_resamples=1999).edges
    assert edges.set_index(["node_a", "node_b"])["pvalue_adjusted"]["q0", "q5"] < 0.05
    nulls = np.random.default_rng(1).random((2000, 45))
    assert np.mean([adjust(p, "local_fdr").min() <= 0.05 for p in nulls]) < 0.065


def test_a_decision_within_monte_carlo_error_of_alpha_is_marked(different):
    p = run(different).edges["pvalue_adjusted"]
    borderline = p[(p > 0.1) & (p < 0.9)].index[0]
    result = run(different, alpha=p[borderline] + 0.01)
    assert result.edges["unsettled"][borderline]
    assert not result.edges["unsettled"][p.idxmin()]
    assert "unsettled" in result.notes[-1]


@pytest.mark.parametrize("data", ["different", "survey", "binary"])
@pytest.mark.parametrize("classic", [False, True])
def test_the_default_correction_agrees_with_the_structure_test(request, data, classic):
    result = run(request.getfixturevalue(data), classic=classic)
    assert result.edges["pvalue_adjusted"].min() == result.tests["pvalue"]["structure"]
    assert (result.edges["pvalue_adjusted"] >= result.edges["pvalue"]).all()
    assert result.tests["statistic"]["structure"] == result.edges["difference"].abs().max()


def test_corrections_against_their_definitions(different):
    def adjusted(correction):
        return (
            run(different, correction=correction, estimator="correlation")
            .edges["pvalue_adjusted"]
            .to_numpy()
        )

    p = adjusted("none")
    order, m = np.argsort(p), len(p)
    stepped = np.minimum(p[order] * np.arange(m, 0, -1), 1)
    np.testing.assert_allclose(adjusted("bonferroni"), np.minimum(p * m, 1))
    np.testing.assert_allclose(adjusted("holm")[order], np.maximum.accumulate(stepped))
    np.testing.assert_allclose(
        adjusted("hochberg")[order], np.minimum.accumulate(stepped[::-1])[::-1]
    )
    for method in ("bh", "by"):
        np.testing.assert_allclose(adjusted(method), false_discovery_control(p, method=method))

    # Hommel's is the closure of Simes's test; the worst set of a size has the largest p-values.
    def simes(values):
        return (np.sort(values) * len(values) / np.arange(1, len(values) + 1)).min()

    closed = [max(simes([p[i], *np.sort(np.delete(p, i))[k:]]) for k in range(m)) for i in range(m)]
    np.testing.assert_allclose(adjusted("hommel"), closed)


def test_a_correction_that_cannot_reach_alpha_says_so(different):
    assert any(
        "cannot reach alpha" in note and "300" in note
        for note in run(different, correction="holm").notes
    )
    assert not any("cannot reach" in note for note in run(different).notes)


def test_a_chosen_family_keeps_its_pvalues_and_is_corrected_alone(different):
    everything = run(different).edges.set_index(["node_a", "node_b"])
    result = run(
        different, edges=[("q5", "q0"), ("q1", "q2"), ("q0", "q5")], correction="bonferroni"
    )
    chosen = result.edges.set_index(["node_a", "node_b"])
    assert chosen.index.tolist() == [("q0", "q5"), ("q1", "q2")]
    np.testing.assert_array_equal(chosen["pvalue"], everything.loc[chosen.index, "pvalue"])
    np.testing.assert_allclose(chosen["pvalue_adjusted"], np.minimum(2 * chosen["pvalue"], 1))
    assert result.summary[0].startswith("Among the chosen edges")


def test_differences_are_second_minus_first_with_both_weights(different):
    result, swapped = run(different), run(different, groups=["b", "a"])
    planted = result.edges.set_index(["node_a", "node_b"]).loc["q0", "q5"]
    assert planted["difference"] == planted["weight_b"] - planted["weight_a"] > 0.3
    assert planted["pvalue_adjusted"] == 1 / 200
    assert "q0 -- q5" in result.summary[1]
    assert "'b' minus 'a'" in result.summary[-1]
    np.testing.assert_allclose(swapped.edges["difference"], -result.edges["difference"], atol=1e-7)
    np.testing.assert_array_equal(swapped.edges["pvalue"], result.edges["pvalue"])


@pytest.mark.parametrize("data", ["continuous", "survey", "binary"])
def test_observed_networks_depend_on_neither_the_null_nor_the_other_group(request, data):
    table = request.getfixturevalue(data)
    alone = ew.estimate(table[table["group"] == "a"], exclude="group").weights
    for classic in (False, True):
        assert_frame_equal(
            run(table, classic=classic, n_resamples=1).networks["a"].weights, alone, atol=1e-6
        )


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(
    order=st.permutations(range(5)), powers=st.lists(st.integers(-150, 150), min_size=5, max_size=5)
)
def test_reordering_and_rescaling_columns_moves_labels_with_numbers(order, powers):
    rows = np.random.default_rng(6).normal(size=(200, 5)).cumsum(axis=1)
    table, group = pd.DataFrame(rows, columns=list("vwxyz")), np.arange(200) % 2

    def by_pair(result):
        edges = result.edges
        pairs = [
            "".join(sorted(pair)) for pair in zip(edges["node_a"], edges["node_b"], strict=True)
        ]
        return edges.set_axis(pairs).sort_index()[["difference", "pvalue", "pvalue_adjusted"]]

    changed = ((table + 100) * 10.0 ** np.array(powers)).iloc[:, order]
    assert_frame_equal(by_pair(run(changed, group)), by_pair(run(table, group)), atol=1e-6)


def test_the_default_ignores_one_groups_means_and_spreads(continuous):
    moved = continuous.copy()
    moved.loc[moved["group"] == "a", ["q1", "q2"]] = moved[["q1", "q2"]] * 7 + 30
    assert_frame_equal(run(moved).tests, run(continuous).tests, atol=1e-6)


def test_a_users_function_gives_the_built_in_result(different):
    ours, theirs = (
        run(different, estimator=e) for e in ("partial_correlation", oracles.partial_correlation)
    )
    np.testing.assert_allclose(theirs.edges["difference"], ours.edges["difference"], atol=1e-10)
    np.testing.assert_allclose(theirs.tests["pvalue"], ours.tests["pvalue"], atol=0.12)
    assert (
        theirs.to_json()
        == run(different, estimator=oracles.partial_correlation, n_jobs=2).to_json()
    )


def test_a_function_that_depends_on_scale_is_tested_on_standardised_columns(continuous):
    wide = continuous.copy()
    wide.loc[wide["group"] == "a", wide.columns[:-1]] *= 3
    result = run(wide, estimator=lambda rows: np.cov(rows, rowvar=False))
    expected = wide[wide["group"] == "a"][["q0", "q1"]].cov().iloc[0, 1]
    assert result.edges["weight_a"][0] == pytest.approx(expected)
    assert result.tests["pvalue"].min() > 0.05
    assert any("standardised" in note for note in result.notes)


def test_draws_in_which_a_function_fails_are_counted_and_left_out(continuous):
    calls = iter(range(10**6))

    def fragile(rows):
        if next(calls) % 20 == 19:
            raise np.linalg.LinAlgError("singular")
        return oracles.correlation(rows)

    result = run(continuous, estimator=fragile, n_resamples=100)
    assert len(result.null_distribution) == 90
    assert any("failed in 10 of 100" in note for note in result.notes)
    np.testing.assert_allclose(result.edges["pvalue"] * 91, np.round(result.edges["pvalue"] * 91))


def test_a_result_is_frozen_and_can_be_pickled(survey):
    result = run(survey)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.notes = ()
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_names_stay_text_in_a_notebook_and_a_terminal(survey):
    result = run(
        survey[["q0", "q1", "group"]].set_axis(["<i>mood</i>", "[bold]:smile:", "group"], axis=1)
    )
    assert "<i>mood</i> -- [bold]:smile:" in str(result)
    assert "&lt;i&gt;mood" in result._repr_html_()
    assert "<i>" not in result._repr_html_()


def test_the_stronger_group_is_the_one_that_the_test_found_stronger():
    rng = np.random.default_rng(0)
    tight, loose = (rng.normal(size=(300, 4)) + w * rng.normal(size=(300, 1)) for w in (1.5, 0.5))
    # As given, the loose group's covariances are the larger ones, through its scale alone.
    result = run({"tight": tight, "loose": 10 * loose}, None, estimator=lambda rows: np.cov(rows.T))
    assert result.networks["loose"].global_strength > result.networks["tight"].global_strength
    assert "'tight' is more strongly connected" in result.summary[2]
