import json

import edge_tests
import numpy as np
import pandas as pd
import pytest
from edge_populations import Case, equal_networks
from helpers import note
from oracles import partial_correlation
from populations import gaussian_rows, random_precision
from scipy import stats

import edgewise as ew
from edgewise.resampling.bootstrap import Units, crowding_excess
from edgewise.resampling.designs import Plan


def boot(table, group="group", **options):
    return ew.bootstrap_test(table, group, **{"n_resamples": 499, "rng": 1} | options)


def planted(n=300, groups=2, seed=0):
    """Only the last group has the edge x0 -- x1."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n * groups, 4))).add_prefix("x")
    table["group"] = np.arange(len(table)) // n
    table["x1"] += 0.6 * table["x0"] * (table["group"] == groups - 1)
    return table


@pytest.mark.parametrize("interval", ["wald", "percentile", "bca"])
def test_classic_intervals_against_scipy(interval):
    rng = np.random.default_rng(1)
    a, b = (np.exp(0.6 * gaussian_rows(rng, n, random_precision(rng, 3, 1))) for n in (60, 90))

    def differences(first, second):
        return (partial_correlation(b[second]) - partial_correlation(a[first]))[
            [0, 0, 1], [1, 2, 2]
        ]

    edges = boot({1: a, 2: b}, None, interval=interval, classic=True, n_resamples=40_000).edges
    for k, edge in edges.iterrows():
        expected = stats.bootstrap(
            (np.arange(60), np.arange(90)),
            lambda first, second, k=k: differences(first, second)[k],
            n_resamples=4000,
            method=interval.replace("wald", "basic"),
            random_state=np.random.default_rng(2),
        )
        ends = expected.confidence_interval
        if interval == "wald":
            ends = edge["difference"] + np.array([-1, 1]) * 1.959964 * expected.standard_error
        assert edge["se"] == pytest.approx(expected.standard_error, rel=0.04)
        assert [edge["low"], edge["high"]] == pytest.approx(list(ends), abs=0.16 * edge["se"])
    np.testing.assert_allclose(
        edges["pvalue"], 2 * stats.norm.sf(abs(edges["difference"] / edges["se"])), rtol=1e-4
    )


def test_units_are_drawn_whole_and_within_their_group_and_stratum():
    rows = np.arange(48)
    plan = Plan((rows // 24).astype(np.int8), rows // 12 % 2, rows // 3)
    weights = Units(plan).resampled(np.random.default_rng(0), 2000)
    assert not weights[:, 0, 24:].any()
    counts = weights.sum(axis=1)
    assert (np.ptp(counts.reshape(2000, 16, 3), axis=2) == 0).all()
    assert (counts.reshape(2000, 4, 12).sum(axis=2) == 12).all()
    np.testing.assert_allclose(counts.mean(axis=0), 1, atol=0.07)
    kept = Units(plan).thinned(np.random.default_rng(0), np.full(50, 0.25)).sum(axis=1)
    assert (kept.reshape(50, 4, 12).sum(axis=2) == 9).all()


def test_the_excess_of_crowded_draws_against_simulation():
    rng, n, p = np.random.default_rng(0), 400, 160
    rows, upper = rng.normal(size=(n, p)), np.triu_indices(p, 1)
    draws = [
        np.arctanh(partial_correlation(rows[rng.integers(n, size=n)])[upper]) for _ in range(60)
    ]
    assert np.var(draws, axis=0, ddof=1).mean() * (n - p) == pytest.approx(
        crowding_excess(p, n), rel=0.06
    )


@pytest.mark.parametrize(
    "case",
    [
        Case("Normal", 25, (100, 100)),
        Case("Pairs", 10, (150, 150)),
        Case("Clusters of 10", 10, (200, 200)),
    ],
    ids=str,
)
def test_default_intervals_cover(case):
    covered = []
    for seed in range(40):
        table, options, _ = equal_networks(np.random.default_rng(seed), case)
        edges = boot(table, n_resamples=199, rng=seed, **options).edges
        covered.append((edges["low"] * edges["high"] < 0).mean())
    assert 0.93 < np.mean(covered) < 0.97


def test_intervals_cover_true_differences_edges_and_strengths():
    rates = edge_tests.TABLES["unequal"].rates(Case("Normal", 10, (200, 200)), 120)
    assert min(rates.values()) > 0.92


def test_pairs_and_waves_are_resampled_as_people():
    table, options, _ = equal_networks(np.random.default_rng(0), Case("Pairs", 4, (300, 300)))
    paired, apart = boot(table, **options), boot(table, exclude="id")
    assert (paired.edges["se"] < 0.9 * apart.edges["se"]).all()
    trial = table.rename(columns={"group": "wave"}).assign(group=table["id"] % 2)
    edges = boot(trial, pair="id", wave="wave").edges
    np.testing.assert_allclose(edges["difference"], edges["change_1"] - edges["change_0"])
    np.testing.assert_allclose(edges["se"], 2 * paired.edges["se"], rtol=0.25)


def test_fisher_scale():
    raw, fisher = boot(planted()).edges, boot(planted(), scale="fisher").edges
    np.testing.assert_allclose(
        fisher["difference"], np.arctanh(raw["weight_1"]) - np.arctanh(raw["weight_0"])
    )
    np.testing.assert_allclose(fisher["se"], np.sqrt(2 / 295), rtol=0.2)
    np.testing.assert_allclose(fisher["low_1"], raw["low_1"], atol=0.01)


def test_a_clear_difference_is_robust_and_each_failed_condition_is_named():
    result = boot(planted())
    assert result.edges["robust"].tolist() == [True] + [False] * 5
    assert result.edges["failed"][0] == ""
    assert result.edges["failed"][1:].str.startswith("correction").all()
    assert "Robust: 1 of the 1 edge that differs: x0 -- x1" in " ".join(result.summary)
    assert boot(planted(), min_difference=0.9).edges["failed"][0] == "min_difference"
    weak = boot(planted(12), correction="none", alpha=0.5, min_sign_stability=1).edges
    assert weak["failed"].str.startswith("sign_stability").any()


def test_a_difference_that_only_adjustment_shows_is_not_robust():
    table = planted()
    table["age"] = np.random.default_rng(5).normal(size=len(table))
    table["x0"] += 3 * table["age"]
    table["x1"] += np.where(table["group"], -3, 3) * table["age"]
    edge = boot(table, covariates="age").edges.iloc[0]
    assert edge["failed"] == "without_covariates"
    plain = boot(table, exclude="age").edges["difference"][0]
    assert edge["difference_without_covariates"] == pytest.approx(plain)


def test_the_rows_that_dominate_an_edge_are_named_and_left_out():
    table = planted(60, seed=3)
    table.loc[[70, 80], ["x2", "x3"]] = 25
    result = boot(table, correction="none", alpha=0.3)
    edge = result.edges.iloc[5]
    assert edge["influential_row"] in (70, 80)
    without = boot(table.drop(index=[70, 80])).edges["difference"][5]
    assert edge["difference_without_influential_rows"] == pytest.approx(without, abs=1e-4)
    assert "x2 -- x3" in note(result, "over half of the difference")
    assert note(result, "skewed or heavy-tailed")


def test_floors_alone_are_not_robust():
    table, _, _ = equal_networks(
        np.random.default_rng(1), Case("Binary, unequal prevalences", 8, (30_000, 30_000))
    )
    result = boot(table, n_resamples=199)
    assert result.edges["failed"].str.contains("floors").any()
    assert not result.edges["robust"].any()
    assert result.tests["pvalue"]["overall"] > 0.05


def test_equivalence_by_two_one_sided_tests():
    result = boot(planted(3000), min_difference=0.12, classic=True)
    edges = result.edges
    sides = [stats.norm.sf((0.12 + sign * edges["difference"]) / edges["se"]) for sign in (1, -1)]
    np.testing.assert_allclose(edges["pvalue_equivalence"], np.max(sides, axis=0), rtol=1e-6)
    assert edges["equivalent"].tolist() == [False] + [True] * 5
    assert "For 5 of 6 edges, any difference is shown to be under 0.12" in " ".join(result.summary)


@pytest.mark.parametrize("correction", ["bh", "max"])
def test_three_groups(correction):
    result = boot(planted(groups=3), correction=correction, min_difference=0.2, interval="bca")
    edges, contrasts = result.edges, result.contrasts
    np.testing.assert_allclose(edges["difference"], np.ptp(edges.filter(regex="^weight"), axis=1))
    assert ((edges["low"] < edges["difference"]) & (edges["difference"] < edges["high"])).all()
    robust = contrasts[contrasts["robust"]]
    assert robust[["group_a", "group_b", "node_b"]].to_numpy().tolist() == [
        [0, 2, "x1"],
        [1, 2, "x1"],
    ]
    other = ew.likelihood_ratio_test(planted(groups=3), "group").edges
    np.testing.assert_allclose(edges["pvalue"], other["pvalue"], atol=0.08)


def test_penalised_edges_get_stability_and_the_permutation_tests_pvalues():
    result = boot(planted(), estimator="glasso")
    relabelled = ew.permutation_test(planted(), "group", n_resamples=499, rng=1)
    edges = result.edges
    pd.testing.assert_series_equal(edges["pvalue_adjusted"], relabelled.edges["pvalue_adjusted"])
    pd.testing.assert_frame_equal(result.tests, relabelled.tests)
    assert edges["low"].isna().all()
    assert edges["selection_1"][0] == 1 > 0.3 > edges["selection_0"][0]
    assert edges["robust"][0]
    assert {"difference_gamma_0", "difference_ranks"} < set(edges)
    assert json.loads(result.to_json())["edges"][0]["low"] is None


def test_a_rare_item_is_counted_and_the_run_ends(binary):
    binary["q0"] = (np.arange(len(binary)) < 4).astype(int)
    assert "'q0' in" in note(boot(binary, estimator="ising", n_resamples=99), "In some draws")


@pytest.mark.parametrize(
    "options",
    [
        {"estimator": lambda rows: np.corrcoef(rows.T)},
        {"estimator": ew.Correlation("spearman"), "interval": "bca"},
        {"estimator": ew.PartialCorrelation("polychoric"), "interval": "bca"},
        {"missing": "pairwise", "interval": "bca"},
        {"missing": "impute", "measures": "all"},
    ],
)
def test_every_estimator_and_rule_for_gaps(survey, options):
    survey["q0"] = survey["q0"].mask(np.arange(len(survey)) % 9 == 0)
    result = boot(survey, n_resamples=99, **options)
    assert result.edges["se"].between(0.03, 0.2).all()
    assert "Bootstrap of rows with 99 draws" in " ".join(str(result).split())


def test_threads_do_not_change_the_result(continuous):
    one, two = (boot(continuous, n_jobs=jobs, stability=True) for jobs in (1, 2))
    assert one.to_json() == two.to_json()
    assert {"stability_edges", "stability_strength"} < set(one.diagnostics)
    assert {"low_a", "high_b", "pvalue_adjusted"} < set(one.nodes)


def test_case_dropping_against_a_plain_loop(continuous):
    rows, rng = continuous.drop(columns="group").to_numpy(), np.random.default_rng(0)
    result = ew.stability(rows, "partial_correlation", n_resamples=4000, rng=1)
    table = result.case_dropping.set_index(["measure", "dropped"])

    def strength(sample):
        return np.abs(partial_correlation(sample)).sum(axis=0)

    for dropped in (0.25, 0.75):
        parts = [rng.permutation(rows)[: round(400 * (1 - dropped))] for _ in range(400)]
        plain = np.mean([np.corrcoef(strength(part), strength(rows))[0, 1] for part in parts])
        assert table["correlation"]["strength", dropped] == pytest.approx(plain, abs=0.03)
    shares = table["share_above"]["strength"]
    coefficient = result.diagnostics["stability_strength"][0]
    assert (shares[:coefficient] >= 0.95).all()
    assert coefficient == 0.75 or shares[round(coefficient + 0.05, 2)] < 0.95
    np.testing.assert_allclose(result.networks[None].weights, partial_correlation(rows), atol=1e-12)


def test_noise_is_not_stable():
    result = ew.stability(np.random.default_rng(0).normal(size=(80, 6)), rng=1, n_resamples=199)
    assert (
        "Do not interpret the order of edges, strength and expected influence" in result.summary[1]
    )
    assert "Range of the draws" in str(result)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (8, {}, "63% of the 8 rows.*likelihood_ratio_test"),
        (50, {"scale": "fisher", "estimator": "glasso"}, "unpenalised"),
        (50, {"min_difference": -1}, "from 0 to"),
        (50, {"interval": "basic"}, "bca"),
        (50, {"n_resamples": 5}, "at least 19"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(ew.InputError, match=message):
        boot(planted(rows), **options)
