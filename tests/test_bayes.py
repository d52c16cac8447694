import json
import sys

import bayes_rates
import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from edge_populations import Case
from helpers import note
from oracles import partial_correlation
from populations import gaussian_rows, shared_table
from typer.testing import CliRunner

import edgewise as ew
from edgewise.cli.app import app


def bayes(table, group="group", **options):
    return ew.bayes_test(
        table, group, **{"rng": 1, "check_scales": (), "max_error": 0.02} | options
    )


def ratings(rng, n, weights):
    """Answers from 1 to 3, from the model itself, with thresholds that favour neither end."""
    thresholds = np.outer(-weights.sum(axis=1), [0, 1, 2])
    return 1 + bayes_rates.ordinal_rows(rng, n, weights, thresholds)


def planted(n, groups=2, seed=0):
    """A chain. Only the last group has the edge x0 -- x2."""
    rng, parts = np.random.default_rng(seed), []
    for group in range(groups):
        weights = 0.4 * (np.eye(4, k=1) + np.eye(4, k=-1))
        weights[0, 2] = weights[2, 0] = 0.6 * (group == groups - 1)
        parts.append(pd.DataFrame(ratings(rng, n, weights)).add_prefix("x").assign(group=group))
    return pd.concat(parts, ignore_index=True)


def reference_run(name, shared):
    if name.startswith("bfi"):
        table = pd.read_csv(shared("data/bfi.csv"))[["education", "N1", "N2", "N3", "N4", "N5"]]
        return table, {"groups": [1, 2, 4], "family": "normal"}
    table = shared_table(name.partition("_")[0])
    if name.endswith("blume_capel"):
        return table.iloc[:, :6], {
            "types": dict.fromkeys(table.columns[1:6], "blume_capel"),
            "reference": 4,
        }
    if name.endswith("selection"):
        return table.iloc[:, :10], {"select_thresholds": True}
    return table, {"difference_prior": ew.BetaBernoulli(1, 1)} if "beta" in name else {}


@pytest.mark.parametrize(
    "name",
    [
        "adhd",
        "adhd_beta_bernoulli",
        "adhd_threshold_selection",
        "boredom",
        "boredom_blume_capel",
        "bfi_three_groups_normal",
    ],
)
def test_classic_against_bgms(name, shared):
    expected = pd.read_csv(shared(f"reference/bayes/{name}.csv"))
    table, options = reference_run(name, shared)
    result = ew.bayes_test(table, table.columns[0], classic=True, rng=1, check_scales=(), **options)
    tables = [(result.edges, expected)]
    if name.endswith("selection"):
        tables.append(
            (result.thresholds, pd.read_csv(shared(f"reference/bayes/{name}_thresholds.csv")))
        )
    for ours, theirs in tables:
        errors = np.hypot(ours["inclusion_mcse"], theirs["inclusion_mcse"].fillna(0))
        assert (
            (ours["inclusion"] - theirs["inclusion"]).abs() <= 4 * errors + 5e-5
        ).all()  # R's rounding
    weights = expected.filter(like="weight_")
    np.testing.assert_allclose(
        result.edges[weights.columns], weights, atol=0.1 if "adhd" in name else 0.03
    )
    assert result.settings["converged"]


def test_three_verdicts_with_their_errors_and_the_check_of_the_scale():
    result = ew.bayes_test(planted(8000), "group", rng=1)
    edges = result.edges
    assert edges["verdict"][1] == "different"
    assert "different" not in set(edges["verdict"].drop(1))
    assert (edges["inclusion_mcse"] <= 0.01).all()
    same = edges[edges["verdict"] == "same"]
    assert len(same) >= 2
    assert (same["largest_plausible"] < 0.2).all()
    np.testing.assert_allclose(
        same["bayes_factor"], same["inclusion"] / (1 - same["inclusion"]), rtol=1e-4
    )
    # A prior twice as wide spreads its mass twice as thin around zero.
    np.testing.assert_allclose(same["bayes_factor_x2"] / same["bayes_factor"], 0.5, atol=0.1)
    assert "still plausible" in str(result)
    assert set(bayes(planted(15)).edges["verdict"]) == {"undecided"}


def test_bayes_factors_use_the_prior_odds_in_use():
    table = planted(150)[["x0", "x2", "group"]]
    priors = [
        ew.Bernoulli(),
        ew.Bernoulli(0.1),
        ew.BetaBernoulli(1, 4),
        ew.StochasticBlock((3, 1), (1, 3)),
    ]
    factors = [
        bayes(table, difference_prior=p, max_error=0.002).edges["bayes_factor"][0] for p in priors
    ]
    np.testing.assert_allclose(factors, factors[0], rtol=0.15)


def test_the_error_is_the_spread_between_seeds():
    runs = [bayes(planted(100), rng=seed, max_sweeps=128, chains=16).edges for seed in range(30)]
    spread = np.var([run["inclusion"] for run in runs], axis=0, ddof=1).sum()
    assert np.sqrt(
        spread / np.mean([(run["inclusion_mcse"] ** 2).sum() for run in runs])
    ) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("classic", [False, True])
def test_renaming_or_reordering_groups_changes_nothing_beyond_the_error(classic):
    table = planted(80, groups=3)
    first = bayes(table, classic=classic, max_error=0.005)
    second = bayes(
        table.assign(group=table["group"].map({0: "z", 1: "b", 2: "a"})),
        classic=classic,
        max_error=0.005,
        rng=2,
    )
    errors = np.hypot(first.edges["inclusion_mcse"], second.edges["inclusion_mcse"])
    assert ((first.edges["inclusion"] - second.edges["inclusion"]).abs() < 4 * errors + 1e-4).all()
    np.testing.assert_allclose(first.edges["weight_2"], second.edges["weight_a"], atol=0.02)
    assert len(first.contrasts) == 18


def test_threads_do_not_change_the_result_and_arviz_reads_the_draws():
    one, two = (bayes(planted(100), n_jobs=jobs) for jobs in (1, 2))
    assert one.to_json() == two.to_json()
    assert one.draws["weight"].shape == (32, 50, 6, 2)
    assert (
        array_stats.rhat(one.draws["weight"], chain_axis=0, draw_axis=1).max()
        <= one.edges["rhat"].max()
    )
    np.testing.assert_allclose(
        one.draws["indicator"].mean(axis=(0, 1)), one.edges["inclusion"], atol=0.06
    )
    np.testing.assert_allclose(
        one.draws["difference"].mean(axis=(0, 1)), one.edges["difference"], atol=0.04
    )


def test_a_run_that_has_not_converged_says_so_first():
    result = bayes(planted(100), max_error=0.0005, max_sweeps=128)
    assert "NOT converged" in result.summary[0]
    assert "`max_sweeps=512`" in result.summary[0]
    assert not result.settings["converged"]


def test_continuous_weights_are_partial_correlations_whatever_the_spreads():
    rng, precision = np.random.default_rng(0), np.eye(4) - 0.4 * (np.eye(4, k=1) + np.eye(4, k=-1))
    rows = {
        0: gaussian_rows(rng, 1500, precision),
        1: gaussian_rows(rng, 1500, precision) * [3, 1, 0.2, 1] + 2,
    }
    result = bayes(rows, None, select_differences=False)
    for group, values in rows.items():
        np.testing.assert_allclose(
            result.networks[group].weights, partial_correlation(values), atol=0.02
        )
    assert set(result.edges["verdict"]) == {"not tested"}
    assert "No edge was tested" in str(result)
    assert "different" not in set(bayes(rows, None).edges["verdict"])
    assert note(result, "equal partial correlation")


@pytest.mark.parametrize("rated", [True, False])
def test_imputation_recovers_the_weights_and_widens_their_intervals(rated):
    rng, chain = np.random.default_rng(0), np.eye(3, k=1) + np.eye(3, k=-1)
    full = (
        ratings(rng, 4000, 0.6 * chain)
        if rated
        else gaussian_rows(rng, 4000, np.eye(3) - 0.45 * chain)
    )
    full = pd.DataFrame(full).assign(group=np.arange(4000) % 2)
    holed = full.copy()
    extreme = (full[1] - full[1].mean()).abs() > 0.5
    holed.loc[extreme & (rng.random(4000) < 0.7), 0] = np.nan
    options = {"select_differences": False, "classic": True, "max_error": 0.05}
    imputed, truth = bayes(holed, missing="impute", **options), bayes(full, **options).edges
    assert (imputed.edges["weight_0"] - truth["weight_0"]).abs().max() < 0.12
    assert imputed.edges["high"][0] - imputed.edges["low"][0] > 1.15 * (
        truth["high"][0] - truth["low"][0]
    )
    assert imputed.diagnostics["n"].tolist() == [2000, 2000]
    assert note(imputed, "redrawn")


def test_a_category_that_a_group_never_uses_is_kept_with_a_note():
    table = planted(150)
    table.loc[table["group"] == 0, "x1"] = table["x1"].clip(upper=2)
    result = bayes(table, select_thresholds=True)
    top = result.thresholds.set_index(["node", "parameter"]).loc["x1", "category 3"]
    assert top["low"] > 0
    assert top["verdict"] == "different"
    assert "3 on 'x1' in group '0'" in note(result, "No categories were merged")


def test_means_and_the_direction_of_coding_do_not_pass_for_edges():
    rng, weights, scores = np.random.default_rng(0), 0.15 * (1 - np.eye(4)), np.arange(7)
    even = -0.45 * 3 * scores - 0.25 * (scores - 3) ** 2
    shifts = [np.zeros(4), np.array([0.6, 0.6, -0.2, 0])]
    rows = {
        g: bayes_rates.ordinal_rows(rng, 300, weights, even + np.outer(s, scores))
        for g, s in enumerate(shifts)
    }
    plain, turned = (
        bayes({g: code(r) for g, r in rows.items()}, None, max_error=0.005).edges
        for code in (abs, lambda r: 6 - r)
    )
    assert plain["bayes_factor"].max() < 3
    np.testing.assert_allclose(turned["inclusion"], plain["inclusion"], atol=0.04)


def test_thresholds_are_reported_for_scores_from_zero():
    thresholds = bayes(planted(8000)).thresholds
    np.testing.assert_allclose(
        thresholds["weight_0"], np.outer([-0.4, -0.8, -0.8, -0.4], [1, 2]).ravel(), atol=0.15
    )


def test_strong_continuous_edges_are_told_apart():
    rng = np.random.default_rng(0)
    rows = {r: gaussian_rows(rng, 300, np.array([[1, -r], [-r, 1]])) for r in (0.7, 0.92)}
    assert bayes(rows, None).edges["verdict"][0] == "different"


def test_a_near_copy_is_named_and_left_out_of_the_calibration():
    table = planted(400)
    result = bayes(table.assign(twin=table["x1"].mask(np.arange(800) % 90 == 0, 2)), max_sweeps=128)
    assert "'x1' and 'twin'" in note(result, "Near-duplicate")
    assert (
        result.settings["calibration"]["edges"]
        > 0.9 * bayes(table).settings["calibration"]["edges"]
    )


def test_answers_in_words_keep_their_words():
    table, words = planted(100), ["never", "sometimes", "often"]
    worded = table.assign(
        **{
            n: pd.Categorical.from_codes(table[n].astype(int) - 1, words, True)
            for n in ("x0", "x1")
        }
    )
    result = bayes(worded, types={"x0": "blume_capel"}, reference="sometimes")
    pd.testing.assert_frame_equal(
        result.edges, bayes(table, types={"x0": "blume_capel"}, reference=2).edges
    )
    assert result.thresholds["parameter"][2] == "category sometimes"


def test_an_empty_cell_is_marked(binary):
    binary.loc[(binary["group"] == "a") & (binary["q0"] == 1), "q1"] = 0
    result = bayes(binary)
    assert result.edges["empty_cell"].tolist() == [True] + [False] * 14
    assert result.settings["calibration"]["edges"] >= 2
    assert "from an empty cell" in result.summary[1]


def test_the_block_prior_finds_the_nodes_whose_edges_differ():
    rng, changed = np.random.default_rng(0), np.eye(9)
    changed[:5, :5] += 0.35 * (1 - np.eye(5))
    rows = {0: gaussian_rows(rng, 500, np.eye(9)), 1: gaussian_rows(rng, 500, changed)}
    result = bayes(rows, None, difference_prior="stochastic_block", edges=[(0, 1), (0, 8)])
    clusters = result.nodes["cluster"]
    assert set(clusters[:5]) == {1}
    assert 1 not in set(clusters[5:])
    assert result.co_clustering.loc[0, 1] == result.edges["same_cluster"][0] > 0.9
    assert result.cluster_counts["probability"][0] < 0.05
    assert result.cluster_counts["probability"].sum() == pytest.approx(1, abs=1e-3)


def test_the_default_covers_where_the_classic_posterior_does_not():
    rates = bayes_rates.TABLES["identical"].rates(Case("Binary", 6, (500, 500)), 30)
    assert rates["Classic, covered"] < 0.88 < 0.92 < rates["Covered"] < 0.985
    assert rates["Any different"] <= 0.15


def test_the_command(tmp_path):
    planted(100).to_csv(file := tmp_path / "study.csv", index=False)
    flags = (
        "--types x0=blume_capel --reference 2 --difference-prior beta_bernoulli:1,3 --chains 16 "
        "--select-thresholds --family normal --difference-scale 2 --check-scales 3 --seed 1 "
        "--max-error 0.03"
    )
    printed = CliRunner().invoke(
        app,
        f"compare {file} --group group --method bayes --json --out {tmp_path} {flags}".split(),
    )
    options = {
        "select_thresholds": True,
        "family": "normal",
        "difference_scale": 2,
        "check_scales": [3],
        "max_error": 0.03,
        "chains": 16,
    }
    expected = bayes(
        file,
        types={"x0": "blume_capel"},
        reference=2,
        difference_prior=ew.BetaBernoulli(1, 3),
        **options,
    )
    assert json.loads(printed.stdout)["edges"] == expected.edges.to_dict("records")
    assert pd.read_csv(tmp_path / "thresholds.csv")["parameter"][:3].tolist() == [
        "alpha",
        "beta",
        "category 2",
    ]


def test_progress_is_shown(capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    bayes(planted(50), progress=True)
    assert "Sampling: 128 of 128" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"types": {"x0": "blume_capel"}}, "neutral answer"),
        ({"types": {"x0": "blume_capel"}, "reference": 7}, "from 1 to 3"),
        ({"reference": 2}, "neutral answer"),
        ({"types": {"x0": "nominal"}}, "unordered categories"),
        ({"missing": "pairwise"}, "impute"),
        ({"difference_scale": 0}, "from 0.001"),
        ({"difference_prior": "flat"}, "beta_bernoulli"),
        ({"pair": "x0"}, "bootstrap_test"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ew.InputError, match=message):
        bayes(planted(30), **options)
