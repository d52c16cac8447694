"""The description of the groups, and the smallest detectable difference."""

import numpy as np
import pandas as pd
import pytest
from dynamics_rates import diaries
from edge_populations import Case
from helpers import run
from scipy import optimize, stats

import edgewise as ew
from edgewise.methods.detectable import lone_level
from edgewise.report import sensitivity
from edgewise.resampling import corrections


def test_the_description_is_that_of_pandas(survey):
    survey = survey.assign(q0=survey["q0"] + 100).mask(
        np.random.default_rng(0).random(survey.shape) < [*[0.03] * 6, 0]
    )
    found = run(survey, missing="pairwise", n_resamples=19).description.set_index(["group", "node"])
    items = survey.drop(columns="group")
    by_group = items.groupby(survey["group"])
    at_floor = items.eq(items.min()).where(items.notna()).astype(float).groupby(survey["group"])
    expected = {
        "n": by_group.count(),
        "mean": by_group.mean(),
        "sd": by_group.std(),
        "floor": at_floor.mean(),
        "gaps": items.isna().groupby(survey["group"]).sum(),
    }
    for name, table in expected.items():
        np.testing.assert_allclose(found[name], table.stack().loc[found.index])
    listwise = run(survey, n_resamples=19).description.set_index(["group", "node"])
    np.testing.assert_array_equal(listwise["gaps"], expected["gaps"].stack().loc[found.index])


def test_the_description_has_waves_and_no_mean_of_categories(survey):
    trial = survey.assign(id=survey.index // 2, wave=survey.index % 2, group=survey.index // 200)
    trial["job"] = np.random.default_rng(0).choice(["x", "y", "z"], len(trial))
    found = run(trial, pair="id", wave="wave", estimator="mixed", n_resamples=9).description
    means = trial.groupby(["group", "wave"])["q3"].mean()
    pd.testing.assert_series_equal(
        found[found["node"] == "q3"].set_index(["group", "wave"])["mean"], means, check_names=False
    )
    assert found[found["node"] == "job"][["mean", "sd", "floor"]].isna().all(axis=None)


def matrices(first, second, sizes):
    """Three nodes, of which only the first two are linked."""
    return {
        group: ew.Correlations(np.array([[1, r, 0], [r, 1, 0], [0, 0, 1]]), n=n)
        for group, r, n in zip("ab", (first, second), sizes, strict=True)
    }


@pytest.mark.parametrize("sizes", [(200, 200), (25, 400)])
@pytest.mark.parametrize("options", [{}, {"wald": True}, {"correction": "by"}])
def test_the_detectable_difference_is_where_the_likelihood_ratio_turns(sizes, options):
    def edge(gap):
        data = matrices(0.3 - gap / 2, 0.3 + gap / 2, sizes)
        return ew.likelihood_ratio_test(data, **options).edges.iloc[0]

    turning = optimize.brentq(lambda gap: edge(gap)["pvalue_adjusted"] - 0.05, 0.05, 1, xtol=1e-4)
    assert edge(turning)["detectable"] == pytest.approx(turning, rel=0.01)


@pytest.mark.parametrize("correction", sorted(set(corrections.CORRECTIONS) - {"max"}))
def test_a_lone_finding_passes_at_its_level(correction):
    level = lone_level({"correction": correction, "alpha": 0.05}, 28)
    adjusted = corrections.adjust(np.append(level, np.ones(27)), correction)
    assert adjusted[0] == pytest.approx(0.05)


def test_relabelling_detects_what_normal_theory_says():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 5)))
    result = run(rows.assign(group=rows.index % 2), estimator="correlation", n_resamples=1999)
    largest_of_ten = stats.norm.isf((1 - 0.95**0.1) / 2) * np.sqrt(2 / 500)
    np.testing.assert_allclose(result.edges["detectable"], largest_of_ten, rtol=0.04)


def graded(step, groups=2):
    """From step to step, one edge of the last group grows through the detectable size."""
    rows = pd.DataFrame(np.random.default_rng(1).normal(size=(400, 4))).add_prefix("q")
    group = np.minimum(rows.index % 5 // 2, groups - 1)
    rows["q1"] += 0.07 * step * rows["q0"] * (group == groups - 1)
    return rows.assign(group=group)


def graded_diary(step):
    return diaries(np.random.default_rng(0), Case("", 3, (12, 8)), planted=0.04 * step)


DIARY = {"subject": "subject", "time": "beep", "day": "day"}
ONE_FINDING = {
    "glasso": lambda step: run(graded(step)),
    "ising": lambda step: run(graded(1.5 * step), cutoff=0.3),
    "clusters": lambda step: run(graded(step).assign(site=np.arange(400) % 40), cluster="site"),
    "bootstrap": lambda step: ew.bootstrap_test(graded(step), "group", n_resamples=199, rng=1),
    "bootstrap, max": lambda step: ew.bootstrap_test(
        graded(step), "group", correction="max", n_resamples=199, rng=1
    ),
    "debiased": lambda step: ew.debiased_test(graded(step), "group", n_resamples=39, rng=1),
    "temporal": lambda step: ew.temporal_test(
        graded_diary(step), "group", n_resamples=199, rng=1, **DIARY
    ),
}


@pytest.mark.parametrize("method", ONE_FINDING)
def test_a_lone_edge_is_significant_just_if_it_exceeds_the_detectable(method):
    row = int(method == "temporal")  # after the first node's loop
    edges = pd.concat(ONE_FINDING[method](step).edges.iloc[[row]] for step in range(11))
    significant = edges["pvalue_adjusted"] <= 0.05
    assert 0 < significant.sum() < len(edges)
    assert significant.equals(edges["difference"].abs() > edges["detectable"])


@pytest.mark.parametrize("test", ["permutation_test", "likelihood_ratio_test", "bootstrap_test"])
def test_with_three_groups_the_detectable_is_enough_and_nearly_needed(test):
    options = {"estimator": "partial_correlation", "rng": 1}
    options |= {} if test.startswith("like") else {"n_resamples": 199}
    runs = [getattr(ew, test)(graded(1.5 * step, 3), "group", **options) for step in range(9)]
    edges = pd.concat(result.edges.iloc[:1] for result in runs)
    ratios, significant = edges["difference"] / edges["detectable"], edges["pvalue_adjusted"] < 0.05
    assert ratios[~significant].max() < 1 < ratios.max()
    assert ratios[significant].min() > 0.8


def test_nothing_is_detectable_if_the_correction_cannot_reach_alpha(continuous):
    assert run(continuous, correction="holm").edges["detectable"].isna().all()
    assert run(continuous, correction="holm", n_resamples=399).edges["detectable"].notna().all()


def test_a_true_difference_of_the_detectable_size_is_found_about_half_the_time():
    rng = np.random.default_rng(0)

    def edge(gap):
        samples = [rng.multivariate_normal([0, 0], [[1, r], [r, 1]], 200) for r in (0, gap)]
        first, second = (np.corrcoef(rows.T)[0, 1] for rows in samples)
        return ew.likelihood_ratio_test(matrices(first, second, (200, 200))).edges.iloc[0]

    size = edge(0)["detectable"]
    found = [edge(size)["pvalue_adjusted"] <= 0.05 for _ in range(150)]
    assert np.mean(found) == pytest.approx(0.5, abs=3 * 0.5 / np.sqrt(150))


def test_with_three_groups_the_detectable_is_enough_and_not_needed(continuous):
    result = ew.likelihood_ratio_test(continuous.assign(group=continuous.index % 3), "group")
    assert "was enough" in next(sensitivity.paragraphs(result))


def test_only_tests_that_take_the_data_are_advised_for_equality(continuous):
    def advised(table, test=ew.likelihood_ratio_test, **options):
        (advice,) = [p for p in test(table, "group", **options).summary if "Finding no" in p]
        return [name for name in ("bayes", "bootstrap") if name in advice]

    assert advised(continuous) == ["bayes", "bootstrap"]
    assert advised(continuous, covariates="q0") == ["bootstrap"]
    assert advised(continuous, ew.bootstrap_test, min_difference=0.01, rng=1) == ["bayes"]
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 101))).add_prefix("q")
    assert advised(wide.assign(group=wide.index % 2), ew.debiased_test, rng=1) == []


def test_a_headline_that_hangs_on_the_seed_says_so(continuous):
    pvalue = run(continuous).tests["pvalue"]["overall"]
    assert "close call" in run(continuous, alpha=min(pvalue, 0.49)).summary[0]
    assert "close call" not in run(continuous, alpha=pvalue / 5).summary[0]
