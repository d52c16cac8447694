import edge_tests
import numpy as np
import pandas as pd
import pytest
from edge_populations import Case, equal_networks, flipped_pairs
from helpers import note
from oracles import partial_correlation
from populations import gaussian_rows, random_precision
from scipy import stats
from sklearn.linear_model import Lasso

import edgewise as ew


def normal_scores(rows):
    scores = stats.norm.ppf(stats.rankdata(rows, axis=0) / (len(rows) + 1))
    return stats.zscore(scores)


def scaled_lasso_residual(target, predictors, rate):
    noise = 1.0
    for _ in range(200):
        residual = target - Lasso(rate * noise, tol=1e-12, max_iter=10**5).fit(
            predictors, target
        ).predict(predictors)
        if abs(noise - (noise := residual.std())) < 1e-9:
            break
    return residual


def groups_of(sizes, p, seed=0):
    rng = np.random.default_rng(seed)
    return {g: gaussian_rows(rng, n, random_precision(rng, p, 0.3)) for g, n in enumerate(sizes)}


@pytest.mark.parametrize(("n", "p"), [(14, 16), (90, 12)])
def test_estimates_against_two_scaled_lassos_for_each_pair(n, p):
    rows = groups_of((n, n + 5), p)
    rows[0][:, 1] += 2 * rows[0][:, 0]
    edges = ew.debiased_test(rows, classic=True).edges
    scores, rate = normal_scores(rows[0]), np.sqrt(2 * np.log(p / np.sqrt(n)) / n)
    for a, b, weight in edges[["node_a", "node_b", "weight_0"]][:40].itertuples(index=False):
        others = np.delete(scores, [a, b], axis=1)
        residuals = [scaled_lasso_residual(scores[:, j], others, rate) for j in (a, b)]
        assert weight == pytest.approx(np.corrcoef(residuals)[0, 1], abs=1e-5)
    z = np.arctanh(edges["weight_1"]) - np.arctanh(edges["weight_0"])
    np.testing.assert_allclose(edges["statistic"], z**2 / (1 / (n - 3) + 1 / (n + 2)))
    np.testing.assert_allclose(edges["pvalue"], stats.chi2.sf(edges["statistic"], 1))


def test_few_nodes_need_no_penalty_and_the_chi_square_says_it_is_approximate():
    rows = groups_of((100, 120), 6)
    result = ew.debiased_test(rows, classic=True, covariates=[5])
    expected = partial_correlation(np.column_stack([normal_scores(rows[0][:, :5]), rows[0][:, 5]]))
    np.testing.assert_allclose(result.networks[0].weights, expected[:5, :5], atol=1e-7)
    assert note(result, "approximate")


def test_pooled_pvalues_against_a_plain_loop():
    rows, rng = groups_of((25, 35), 10), np.random.default_rng(0)
    edges = ew.debiased_test(rows, n_resamples=1999, rng=1).edges
    pooled = np.vstack([normal_scores(part) for part in rows.values()])
    null = np.concatenate(
        [
            ew.debiased_test(
                dict(enumerate(np.split(rng.permutation(pooled), [25]))), classic=True
            ).edges["statistic"]
            for _ in range(150)
        ]
    )
    expected = [(null >= statistic).mean() for statistic in edges["statistic"]]
    np.testing.assert_allclose(edges["pvalue"], expected, atol=0.02)
    np.testing.assert_allclose(
        edges["pvalue_adjusted"], stats.false_discovery_control(edges["pvalue"])
    )


def test_the_monte_carlo_error_is_the_spread_between_seeds():
    rows = groups_of((25, 35), 10)
    runs = [ew.debiased_test(rows, n_resamples=49, rng=seed).edges for seed in range(40)]
    spread = np.std([run["pvalue"] for run in runs], axis=0, ddof=1)
    assert np.median(spread / runs[0]["pvalue_mcse"]) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("correction", ["bh", "max"])
def test_planted_edges_are_found_and_located_among_three_groups(correction):
    rng = np.random.default_rng(2)
    rows = flipped_pairs(rng, 130, 120, 3)
    rows[2] = flipped_pairs(rng, 130, 120, 3)[1]
    result = ew.debiased_test(rows, correction=correction, n_resamples=39, rng=1)
    found = result.contrasts[result.contrasts["pvalue_adjusted"] <= 0.05]
    expected = {(0, other, a, a + 1) for other in (1, 2) for a in (0, 2, 4)}
    assert (
        set(found[["group_a", "group_b", "node_a", "node_b"]].itertuples(index=False)) == expected
    )
    assert result.tests["pvalue"]["overall"] <= 0.05


def test_relabelling_holds_the_level_where_the_chi_square_does_not():
    rates = edge_tests.TABLES["debiased"].rates(Case("t, 4 df", 40, (20, 30)), 30)
    assert 0.04 < rates["Each edge"] < 0.06
    assert rates["Any edge"] <= 0.2 < rates["Chi-square, any"]


def test_monotone_changes_threads_and_the_family_leave_an_edge_alone():
    rows = groups_of((20, 30), 40)
    plain = ew.debiased_test(rows, n_resamples=19, rng=1, n_jobs=1).edges
    changed = {0: np.exp(rows[0]), 1: 5 + rows[1] ** 3}
    pd.testing.assert_frame_equal(
        ew.debiased_test(changed, n_resamples=19, rng=1, n_jobs=2).edges, plain
    )
    some = ew.debiased_test(rows, edges=[(0, 2), (1, 0)], classic=True).edges
    np.testing.assert_allclose(some["statistic"], plain["statistic"][:2])


def test_copies_and_nearly_constant_features_give_finite_results():
    rows = groups_of((20, 30), 30)
    for part in rows.values():
        part[:, 1], part[:, 2], part[:, 3] = part[:, 0], -part[:, 0], np.arange(len(part)) == 0
    result = ew.debiased_test(rows, n_resamples=19, rng=1)
    assert np.isfinite(result.edges.select_dtypes("number")).all(axis=None)
    assert "'0' and '1' (1.000)" in note(result, "Near-duplicate")


def test_a_covariate_that_copies_a_node_is_refused(continuous):
    with pytest.raises(ew.InputError, match="leave nothing of 'q1'"):
        ew.debiased_test(continuous.assign(copy=2.5 * continuous["q1"]), "group", covariates="copy")


def test_ratings_that_decide_the_group_get_no_answer():
    table, _, _ = equal_networks(
        np.random.default_rng(0), Case("Likert, unequal floors", 60, (30, 50))
    )
    assert (
        ew.debiased_test(table, "group", n_resamples=19, rng=1)
        .summary[0]
        .startswith("These data cannot")
    )


def test_clusters_are_refused(continuous):
    with pytest.raises(ew.InputError, match="Average each cluster"):
        ew.debiased_test(continuous.assign(ward=continuous.index // 5), "group", cluster="ward")
