import json

import edge_tests
import numpy as np
import pandas as pd
import pytest
from edge_populations import Case
from helpers import note
from oracles import partial_correlation
from populations import gaussian_rows, likert, random_precision
from scipy import optimize, stats

import edgewise as ew
from edgewise.estimators.influence import Adjusted, Influence, Inverse
from edgewise.measures.edges import EdgeIndex
from edgewise.measures.equality import likelihood_ratio

lrt = ew.likelihood_ratio_test


def groups_of(sizes, p=4, seed=0):
    rng = np.random.default_rng(seed)
    return {
        name: pd.DataFrame(gaussian_rows(rng, n, random_precision(rng, p, 0.8))).add_prefix("x")
        for name, n in zip("abcde", sizes, strict=False)
    }


def constrained_fit(tables, a, b):
    """D and the common value, by maximising the Gaussian likelihood over all other parameters."""
    covariances = [np.cov(table.to_numpy().T, bias=True) for table in tables]
    p = len(covariances[0])
    free = [(i, j) for i in range(p) for j in range(i, p) if (i, j) != (a, b)]

    def deviance(parameters):
        total = 0
        for table, s, own in zip(
            tables, covariances, parameters[1:].reshape(len(tables), -1), strict=True
        ):
            k = np.zeros((p, p))
            k[tuple(np.transpose(free))] = own
            k[a, b] = -parameters[0] * np.sqrt(abs(k[a, a] * k[b, b]))
            k += np.triu(k, 1).T
            if np.linalg.eigvalsh(k)[0] <= 0:
                return 1e6
            total += len(table) * (np.trace(s @ k) - np.linalg.slogdet(s @ k)[1] - p)
        return total

    start = [0, *(float(i == j) for _ in tables for i, j in free)]
    best = optimize.minimize(deviance, start, method="BFGS", jac="3-point", options={"gtol": 1e-7})
    return best.fun, best.x[0]


@pytest.mark.parametrize("sizes", [(40, 90), (30, 50, 70)])
def test_classic_statistic_against_a_constrained_maximum_likelihood_fit(sizes):
    tables = groups_of(sizes)
    edges = lrt(tables, classic=True).edges
    for row, (a, b) in [(0, (0, 1)), (4, (1, 3))]:
        statistic, common = constrained_fit(list(tables.values()), a, b)
        assert edges["statistic"][row] == pytest.approx(statistic, abs=1e-7)
        assert edges["common"][row] == pytest.approx(common, abs=1e-6)
    np.testing.assert_allclose(edges["pvalue"], stats.chi2.sf(edges["statistic"], len(sizes) - 1))
    np.testing.assert_allclose(
        edges["pvalue_adjusted"], stats.false_discovery_control(edges["pvalue"])
    )


def test_newton_finds_the_minimum_for_extreme_correlations_and_weights():
    rng = np.random.default_rng(1)
    z, w = rng.uniform(-5, 5, (3, 200)), np.exp(rng.uniform(0, 9, (3, 200)))
    statistics, _ = likelihood_ratio(np.tanh(z), w)
    for k in range(200):
        best = optimize.minimize_scalar(
            lambda t, k=k: 2 * w[:, k] @ np.log(np.cosh(z[:, k] - t)), (-5, 5)
        )
        assert statistics[k] == pytest.approx(best.fun, rel=1e-7)


def test_weights_and_covariates_against_least_squares():
    tables = groups_of((60, 80), p=6)
    result = lrt(tables, covariates=["x4", "x5"])
    for name, table in tables.items():
        expected = partial_correlation(table.to_numpy())[:4, :4]
        np.testing.assert_allclose(result.networks[name].weights, expected, atol=1e-12)
    edges = result.edges
    np.testing.assert_allclose(edges["difference"], edges["weight_b"] - edges["weight_a"])
    assert ((edges["low"] < edges["difference"]) & (edges["difference"] < edges["high"])).all()


def test_influence_against_refits_without_each_row():
    rows = np.random.default_rng(2).standard_t(8, (300, 5)) @ np.triu(np.ones((5, 5)))
    sample = Adjusted.of(rows.T.copy(), np.zeros((300, 0)))
    influence = Influence.on_partials(sample, Inverse.of(sample.correlations()))
    edges = EdgeIndex.undirected(np.ones((5, 5), bool))
    without = np.array([partial_correlation(np.delete(rows, k, 0)) for k in range(300)])
    changes = (partial_correlation(rows) - without)[:, edges.a, edges.b].T
    np.testing.assert_allclose(
        influence.by_row(edges.a, edges.b), changes, atol=0.02 * np.abs(changes).max()
    )
    np.testing.assert_allclose(influence.variances(edges), (changes**2).sum(axis=1), rtol=0.08)


def test_single_precision_moments_of_a_large_sample_agree_with_double(monkeypatch):
    tables = groups_of((300, 400), p=30)
    exact = lrt(tables).edges["statistic"]
    monkeypatch.setattr("edgewise.estimators.influence._LARGE", 0)
    rough = lrt(tables).edges["statistic"]
    assert not rough.equals(exact)
    np.testing.assert_allclose(rough, exact, rtol=1e-4)


def as_in_a_paper(matrix):
    body = matrix.where(np.tri(4, k=-1, dtype=bool)).astype(object).mask(np.eye(4) > 0, "(.85)")
    body = body.set_axis(["1", "2", "3", "4"], axis=1).iloc[:, :3].assign(SD=1.2)
    body.index = [f"{k + 1}. {name}" for k, name in enumerate(matrix)]
    body.loc["Note. * p < .05"] = np.nan
    return body.rename_axis("Variable").reset_index()


def as_matrices(tables, reshape=lambda matrix: matrix):
    return {name: ew.Correlations(reshape(t.corr()), n=len(t)) for name, t in tables.items()}


def test_matrices_use_the_corrected_weights_and_wald_the_textbook_ones():
    tables = groups_of((30, 50), p=6)
    options = {"covariates": "x5", "exclude": "x4"}
    edges = lrt(as_matrices(tables), **options).edges
    z = np.arctanh(edges[["weight_a", "weight_b"]].to_numpy())
    np.testing.assert_allclose(
        z, np.arctanh(lrt(tables, **options).edges[["weight_a", "weight_b"]])
    )
    w = np.array([30, 50]) - 4 - 1 - 0.5
    least = [optimize.minimize_scalar(lambda t, e=e: 2 * w @ np.log(np.cosh(e - t))).fun for e in z]
    np.testing.assert_allclose(edges["statistic"], least, atol=1e-9)
    wald = (z[:, 1] - z[:, 0]) ** 2 / (1 / (30 - 3 - 3) + 1 / (50 - 3 - 3))
    for data, classic in [(as_matrices(tables), False), (tables, True)]:
        np.testing.assert_allclose(
            lrt(data, wald=True, classic=classic, **options).edges["statistic"], wald
        )


@pytest.mark.parametrize(
    "reshape",
    [
        lambda m: m.iloc[::-1],
        as_in_a_paper,
        lambda m: m * np.outer([1, 2, 3, 4], [1, 2, 3, 4]),
        lambda m: m.where(np.tri(4, k=-1, dtype=bool)),
        lambda m: m.where(np.tri(4, dtype=bool), 0),
        lambda m: m.map(lambda r: f"{r:.15f}**").reset_index(),
    ],
)
def test_a_matrix_may_come_as_papers_print_it(reshape):
    tables = groups_of((30, 50))
    pd.testing.assert_frame_equal(
        lrt(as_matrices(tables, reshape)).edges, lrt(as_matrices(tables)).edges
    )


def test_matrices_are_aligned_by_name_and_mix_with_rows():
    tables = groups_of((30, 50))
    mixed = {"a": tables["a"], "b": ew.Correlations(tables["b"].iloc[:, ::-1].corr(), n=50)}
    pd.testing.assert_frame_equal(lrt(mixed).edges, lrt(as_matrices(tables)).edges)


@pytest.mark.parametrize(
    ("reshape", "message"),
    [
        (lambda m: m - np.eye(4), "network weights"),
        (lambda m: m + np.tri(4, k=-1) * 0.1, "'x0' and 'x1' differs between"),
        (lambda m: m.mask(np.eye(4) > 0, 0.85), "reliabilities"),
        (lambda m: m.rename(index=lambda name: f"item {name}"), "no row for 'x0'"),
        (lambda m: m.iloc[:2], "must be square"),
        (lambda m: m.mask(np.eye(4)[::-1] > 0), "is missing"),
        (lambda m: m * 0 - 0.9 + 1.9 * np.eye(4), "not positive definite"),
    ],
)
def test_a_faulty_matrix_is_named(reshape, message):
    with pytest.raises(ew.InputError, match=message):
        lrt(as_matrices(groups_of((30, 50)), reshape))


def test_other_tests_send_matrices_here():
    for test in (ew.permutation_test, ew.bootstrap_test, ew.debiased_test):
        with pytest.raises(ew.InputError, match="likelihood_ratio_test"):
            test(as_matrices(groups_of((30, 50))))


@pytest.mark.parametrize("correlation", ["pearson", "normal_scores"])
def test_a_singular_covariance_is_refused_with_its_cause(correlation):
    estimator, tables = ew.PartialCorrelation(correlation), groups_of((60, 80))
    with pytest.raises(ew.InputError, match=r"singular.*12 in group 'a'.*debiased_test"):
        lrt(groups_of((12, 80), p=11), estimator=estimator)
    for digits in (15, 2):
        totals = {n: t.assign(total=(t["x0"] + t["x1"]).round(digits)) for n, t in tables.items()}
        with pytest.raises(ew.InputError, match=r"singular.*'total'.*debiased_test"):
            lrt(totals, estimator=estimator)


def test_near_copies_and_outliers_are_named_and_kept():
    tables, rng = groups_of((60, 80)), np.random.default_rng(0)
    tables["b"].loc[7, "x2"] = 40
    result = lrt(
        {n: t.assign(twin=t["x0"] + rng.normal(0, 0.01, len(t))) for n, t in tables.items()}
    )
    assert "'x0' and 'twin'" in note(result, "Near-duplicate")
    assert "'7 of b'" in note(result, "outliers")
    assert "'twin'" in note(result, "nearly singular")
    assert len(result.edges) == 10


def test_follow_ups_are_the_tests_of_each_pair_and_never_contradict_the_edge():
    tables = groups_of((100, 150, 120, 90), p=6)
    result = lrt(tables)
    weights = result.edges.filter(like="weight_")
    np.testing.assert_allclose(result.edges["difference"], np.ptp(weights, axis=1))
    for (a, b), contrasts in result.contrasts.groupby(["group_a", "group_b"]):
        alone = lrt(tables, groups=[a, b]).edges
        for column in ("difference", "low", "statistic", "pvalue"):
            np.testing.assert_allclose(contrasts[column], alone[column])
        assert (contrasts["pvalue_adjusted"].to_numpy() >= result.edges["pvalue_adjusted"]).all()
    assert "Pairs of groups" in str(result)


def test_of_very_many_follow_ups_only_those_of_differing_edges_are_listed(monkeypatch):
    tables = groups_of((100, 150, 120), p=8)
    whole = lrt(tables).contrasts
    monkeypatch.setattr("edgewise.methods.direct._MOST_CONTRASTS", 80)
    result = lrt(tables)
    assert 0 < len(result.contrasts) < len(whole)
    assert note(result, "follow-ups are limited")
    pd.testing.assert_frame_equal(
        *(t[t["pvalue_adjusted"] <= 0.05].reset_index(drop=True) for t in (result.contrasts, whole))
    )


def test_the_whole_network_test_sees_many_small_differences():
    rng, p = np.random.default_rng(3), 20
    signs = np.triu(rng.choice([-1, 1], (p, p)), 1)
    changed = np.eye(p) + 0.035 * (signs + signs.T)
    result = lrt(
        {1: gaussian_rows(rng, 800, np.eye(p)), 2: gaussian_rows(rng, 800, changed)},
        correction="by",
    )
    assert result.tests["pvalue"]["overall"] < 0.001
    assert result.tests["pvalue"]["edge_sum"] < result.tests["pvalue"]["structure"]


def test_order_and_units_do_not_matter():
    tables = groups_of((60, 80), p=5)
    moved = {
        n: (t.iloc[::-1] * [1e-200, 1, 1e200, 3, 5] + [0, 1e3, 0, 0, 0]) for n, t in tables.items()
    }
    pd.testing.assert_frame_equal(lrt(moved).edges, lrt(tables).edges, atol=1e-9)
    assert json.loads(lrt(tables).to_json())["settings"]["method"] == "lrt"


def test_the_expected_difference_is_what_unequal_floors_give():
    rng = np.random.default_rng(4)
    precision = random_precision(rng, 5, 1)
    rows = {
        g: likert(gaussian_rows(rng, 500_000, precision), floor) for g, floor in enumerate([0, 2])
    }
    edges = lrt(rows).edges
    assert edges["difference"].abs().max() > 0.04
    np.testing.assert_allclose(edges["expected_difference"], edges["difference"], atol=0.01)


@pytest.mark.parametrize(
    "case",
    [
        Case("Normal", 40, (50, 50)),
        Case("t, 6 df", 15, (200, 200, 200)),
        Case("Log-normal", 15, (80, 300)),
        Case("Binary, unequal prevalences", 12, (1000, 1000)),
    ],
    ids=str,
)
def test_the_default_holds_its_level_where_the_classic_test_does_not(case):
    rates = edge_tests.TABLES["lrt"].rates(case, 50)
    assert 0.03 < rates["Each edge"] < 0.065 < 0.08 < rates["Classic, each"]
    assert rates["Overall"] <= 0.12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": "glasso"}, "unpenalised"),
        ({"correction": "max"}, "holm"),
        ({"cluster": "x0"}, "bootstrap_test"),
        ({"edges": "cross_layer"}, "Layers"),
    ],
)
def test_options_that_do_not_apply_say_what_does(options, message):
    with pytest.raises(ew.InputError, match=message):
        lrt(groups_of((30, 50)), **options)
