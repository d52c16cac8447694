"""Rank and latent correlations, mixed nodes, cut-offs, gaps and covariates."""

import numpy as np
import oracles
import pandas as pd
import pytest
from helpers import note, run
from pandas.testing import assert_frame_equal
from populations import likert, observations
from scipy.stats import norm, rankdata

import edgewise as ew

TYPES = ["continuous", "nominal", "count", "binary", "continuous", "nominal"]


def mixed_rows(n, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(n, 6)) + rng.normal(size=(n, 1)) * [1, 1, -0.7, 1, 0.3, -1]
    scores[:, 1], scores[:, 5] = np.digitize(scores[:, 1], [-1, 0.7]), likert(scores[:, 5], 0.3, 4)
    scores[:, 2], scores[:, 3] = rng.poisson(np.exp(0.5 + scores[:, 2] / 3)), scores[:, 3] > -0.6
    return scores


@pytest.fixture
def gappy(continuous):
    items = continuous.drop(columns="group")
    gaps = np.random.default_rng(0).random(items.shape) < 0.08
    return items.mask(gaps).assign(group=continuous["group"])


def weights(data, estimator, **options):
    return ew.estimate(data, estimator, **options).weights.to_numpy()


def test_rank_correlations_against_scipy(survey, continuous):
    rows = np.column_stack([survey.iloc[:, :3], np.exp(3 * continuous.iloc[:, 3:6])])
    ranks = rankdata(rows, axis=0)
    for kind, scores in [("spearman", ranks), ("normal_scores", norm.ppf(ranks / 401))]:
        found = weights(rows, ew.PartialCorrelation(correlation=kind))
        np.testing.assert_allclose(found, oracles.partial_correlation(scores), atol=1e-12)


@pytest.mark.parametrize("rho", [-0.9, 0.0, 0.45, 0.97])
def test_latent_correlations_against_numerical_integration(rho):
    rng = np.random.default_rng(1)
    x, y = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], 600).T
    rows = np.column_stack([likert(x, 0.6, 6), likert(y, -0.2, 7), y + rng.normal(size=600) / 3])
    found = weights(rows, ew.Correlation(correlation="polychoric"))
    assert found[0, 1] == pytest.approx(oracles.polychoric(rows[:, 0], rows[:, 1]), abs=1e-6)
    for j in (0, 1):
        assert found[j, 2] == pytest.approx(oracles.polyserial(rows[:, j], rows[:, 2]), abs=1e-6)


def test_rare_items_that_never_meet_are_not_perfectly_opposed():
    rows = np.column_stack([np.arange(300) < 4, np.arange(300) > 294]).astype(int)
    assert -0.3 < weights(rows, ew.Correlation(correlation="polychoric"))[0, 1] < 0


def test_a_matrix_that_is_not_positive_definite_is_repaired_and_reported():
    rng = np.random.default_rng(2)
    rows = likert(rng.normal(size=(60, 12)) + 2 * rng.normal(size=(60, 1)), 1, 3)
    plain = weights(rows[::2], ew.Correlation(correlation="polychoric"))
    assert np.linalg.eigvalsh(plain + np.eye(12))[0] < 0
    result = run(rows, np.arange(60) % 2, estimator=ew.Glasso(correlation="polychoric"))
    assert "not positive definite" in note(result, "In group '0', the correlations")
    assert "of 199 relabellings" in note(result, "a group's correlations")


@pytest.mark.parametrize("adjusted", [False, True])
def test_mixed_against_a_general_optimiser(adjusted):
    rows = mixed_rows(500)
    covariates = rows[:, :1] + np.random.default_rng(1).normal(0, 2, (500, 1)) if adjusted else None
    expected = oracles.mixed(rows, TYPES, covariates)
    table = pd.DataFrame(rows).assign(**{"z": covariates} if adjusted else {})
    options = {"types": dict(enumerate(TYPES)), "covariates": "z" if adjusted else None}
    assert np.count_nonzero(expected) >= 16
    np.testing.assert_allclose(weights(table, ew.Mixed(rule="or"), **options), expected, atol=2e-5)


def test_mixed_on_binary_items_is_ising(binary):
    items = binary.drop(columns="group")
    np.testing.assert_array_equal(weights(items, "mixed"), weights(items, "ising"))


@pytest.mark.parametrize(
    ("estimator", "missing"),
    [
        (ew.Mixed(), "listwise"),
        (ew.Glasso(correlation="spearman"), "listwise"),
        (ew.Correlation(correlation="normal_scores"), "pairwise"),
        (ew.Glasso(correlation="polychoric"), "pairwise"),
        (ew.Glasso(), "pairwise"),
        (ew.PartialCorrelation(), "impute"),
    ],
)
def test_every_resample_is_estimated_afresh(estimator, missing):
    rng, rows = np.random.default_rng(3), mixed_rows(300)
    types = TYPES if estimator.name == "mixed" else [t.replace("nominal", "ordinal") for t in TYPES]
    if missing != "listwise":
        rows[rng.random(rows.shape) < 0.05] = np.nan
    age, counts = rng.normal(size=(300, 1)), rng.poisson(1, (3, 2, 300))
    fitter = estimator.prepare(observations(rows, types, age)._replace(missing=missing))
    fits = fitter.fit(counts.astype(np.float32), np.zeros(1, np.uint8), precise=False)
    options = {"types": dict(enumerate(types)), "missing": missing, "covariates": "age"}
    for sample in np.ndindex(3, 2):
        table = pd.DataFrame(rows).assign(age=age).loc[np.arange(300).repeat(counts[sample])]
        expected = weights(table, estimator, **options)
        # Which category is the commonest, and so the reference, can differ in a sample.
        ordered = np.ix_(*[np.array(types) != "nominal"] * 2)
        tolerance = 0.05 if estimator.name == "mixed" else fitter.accuracy
        np.testing.assert_allclose(
            fits.networks[sample][0][ordered], expected[ordered], atol=tolerance
        )


def test_categories_may_be_rare_or_absent_in_a_group():
    table = pd.DataFrame(mixed_rows(400)).add_prefix("q").assign(group=np.arange(400) % 2)
    table["q1"] = table["q1"].map({0: "single", 1: "married", 2: "divorced"})
    table.loc[(table["group"] == 1) & (table["q1"] == "married"), "q1"] = "single"
    table.loc[0, "q1"] = "widowed"
    result = run(table, classic=True)
    assert result.settings["types"]["q1"] == "nominal"
    assert len(result.null_distribution) == 199
    assert all(network.weights["q1"]["q0"] > 0 for network in result.networks.values())
    renamed = run(table.replace({"married": "zz", "widowed": "aa"}), classic=True)
    assert_frame_equal(renamed.edges, result.edges, atol=1e-6)


def test_text_is_a_node_only_for_an_estimator_that_can_use_it(survey, refused):
    table = survey.assign(diet=["meat", "fish", "vegan"] * 133 + ["meat"])
    assert "'diet' (3 categories)" in note(run(table), "as nominal")
    assert "'diet'" in note(run(table, estimator="glasso"), "Left out")
    refused("'diet' have no order", table, estimator="glasso", variables=["q0", "diet"])
    refused("declared ordinal and holds words", table, types={"diet": "ordinal"})
    words = survey.replace(dict(enumerate(["never", "rarely", "sometimes", "often", "always"], 1)))
    refused("share answers in words", words)


def test_a_cutoff_equals_splitting_by_hand(survey, refused):
    items = survey.columns[:-1]
    by_hand = run(survey.assign(**(survey[items] >= 3).astype(int)))
    for cutoff in (3, 2.5, dict.fromkeys(items, 3)):
        result = run(survey, cutoff=cutoff)
        assert_frame_equal(result.edges, by_hand.edges)
    assert result.settings["estimator"]["name"] == "ising"
    assert "at 3" in note(result, "Split")
    assert run(survey, cutoff={"q0": 3}).settings["estimator"]["name"] == "mixed"
    refused(r"all of 'q0' \(1 to 5\) on one side", survey, cutoff=1)
    refused("must be a number", survey, cutoff="3")


def test_pairwise_against_pandas(gappy):
    items = gappy.drop(columns="group")
    found = weights(items, "correlation", missing="pairwise")
    np.testing.assert_allclose(found + np.eye(6), items.corr(), atol=1e-12)
    result = run(gappy, missing="pairwise")
    assert [network.n for network in result.networks.values()] == [160, 240]
    assert "both answers" in note(result, "rows with gaps")


def test_imputation_maximises_the_likelihood_and_undoes_selective_gaps():
    rows = np.random.default_rng(4).multivariate_normal(np.zeros(3), 0.4 * np.eye(3) + 0.6, 1500)
    rows[rows[:, 0] > 0.3, 1], rows[::7, 2] = np.nan, np.nan
    found = weights(rows, "correlation", missing="impute")
    np.testing.assert_allclose(found, oracles.correlations_with_gaps(rows), atol=1e-5)
    assert found[0, 1] == pytest.approx(0.6, abs=0.05)
    assert weights(rows, "correlation", missing="pairwise")[0, 1] < 0.5


def test_without_gaps_every_rule_gives_one_result(survey):
    for missing in ("pairwise", "impute"):
        assert_frame_equal(run(survey, missing=missing).edges, run(survey).edges)


def test_a_function_gets_the_gaps_under_pairwise(gappy):
    result = run(gappy, missing="pairwise", estimator=lambda rows: pd.DataFrame(rows).corr())
    expected = run(gappy, missing="pairwise", estimator="correlation")
    np.testing.assert_allclose(result.edges["difference"], expected.edges["difference"], atol=1e-9)


def test_combinations_that_cannot_work_give_the_reason(gappy, binary, continuous, refused):
    holed = binary.assign(q0=binary["q0"].mask(binary.index < 9))
    polychoric = ew.Glasso(correlation="polychoric")
    refused("needs complete rows", holed, missing="pairwise")
    refused("pair by pair", holed, missing="impute", estimator=polychoric)
    refused("all continuous", continuous, estimator=polychoric)
    refused("not rows for a function", gappy, missing="impute", estimator=oracles.correlation)
    refused("gets residuals", binary, covariates="q0", estimator=oracles.correlation)
    apart = gappy.assign(q0=gappy["q0"].where(gappy["q1"].isna()))
    refused("'q0' and 'q1' are both answered in 0 rows", apart, missing="pairwise")
    refused("declared count and holds -", continuous, types={"q0": "count"})


def test_covariates_give_the_network_of_the_residuals_on_fewer_degrees_of_freedom(continuous):
    rng, items = np.random.default_rng(5), continuous.iloc[:70, :5]
    age, site = rng.normal(50, 10, 70), rng.choice(["x", "y", "z"], 70)
    table = items.add(age / 10 + (site == "y"), axis=0).assign(age=age, site=site)
    left = oracles.residuals(table.iloc[:, :5].to_numpy(), np.c_[age, site == "y", site == "z"])
    for estimator, expected in [
        (ew.Glasso(gamma=0), oracles.glasso(left, 0, spent=3)),
        (oracles.partial_correlation, oracles.partial_correlation(left)),
    ]:
        assert expected.any()
        found = weights(table, estimator, covariates=["age", "site"])
        np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("cutoff", [None, 0.0])
def test_groups_that_differ_in_age_alone_stop_differing_once_adjusted(cutoff):
    rng, group = np.random.default_rng(6), np.arange(1600) % 2
    age = rng.normal(size=1600) * (0.4 + group)
    items = pd.DataFrame(rng.normal(size=(1600, 5)) + age[:, None])
    table = items.assign(group=group, age=45 + 9 * age, sex=rng.choice(["f", "m"], 1600))
    assert run(table, exclude=["age", "sex"], cutoff=cutoff).tests["pvalue"]["overall"] < 0.02
    result = run(table, covariates=["age", "sex"], cutoff=cutoff)
    assert result.tests["pvalue"]["overall"] > 0.05
    assert "'age' (as a number) and 'sex' (2 categories)" in note(result, "adjusted for")


def test_a_covariate_that_separates_an_item_leaves_every_fit_finite(binary):
    table = binary.assign(sex=np.arange(500) % 2)
    result = run(table.assign(q0=table["q0"] * table["sex"]), covariates="sex")
    assert len(result.null_distribution) == 199
    assert np.abs(result.edges[["weight_a", "weight_b"]]).max(axis=None) < 3


@pytest.mark.parametrize("data", ["survey", "binary"])
def test_the_items_own_total_is_no_covariate(request, refused, data):
    table = request.getfixturevalue(data)
    table = table.assign(severity=table[["q0", "q1", "q2"]].mean(axis=1).round(2))
    refused("total or mean of 'q.', 'q.' and 'q.'", table, covariates="severity")


@pytest.mark.parametrize("answers", [["yes", "no", "unsure", "no"], ["0", "1", "2", "3+"]])
def test_a_declared_nominal_column_is_taken_as_it_is(survey, refused, answers):
    table = survey.assign(z=answers * 100)
    refused("types={'z': 'nominal'}", table, covariates="z")
    assert "categories" in note(run(table, covariates="z", types={"z": "nominal"}), "adjusted")
    assert run(table, types={"z": "nominal"}).settings["types"]["z"] == "nominal"


def test_the_names_of_a_covariates_categories_do_not_matter(gappy):
    results = [
        run(gappy.assign(town=np.resize(names, 400)), covariates="town", missing="pairwise").edges
        for names in (["Bern", "Oslo", "Rome"], ["Zug", "Oslo", "Rome"])
    ]
    assert_frame_equal(*results, check_exact=True)


def test_single_precision_holds_over_many_rows():
    rng = np.random.default_rng(7)
    rows = np.column_stack([rng.normal(size=60_000), rng.integers(0, 4, 60_000)])
    rows[:, 0] += rows[:, 1] / 15
    fitter = ew.Mixed().prepare(observations(rows, ["continuous", "nominal"]))
    single, double = (
        fitter.fit(np.ones((1, 1, 60_000)), np.zeros(1, np.uint8), precise=precise).networks
        for precise in (False, True)
    )
    assert double.max() > 0.05
    np.testing.assert_allclose(single, double, atol=2e-5)


def test_bad_covariates(survey, refused):
    refused("no column 'agee' for `covariates=`", survey.assign(age=1), covariates="agee")
    refused("does not vary within any group", survey.assign(z=survey["group"]), covariates="z")
    refused("is the group", survey, covariates="group")
    refused("cannot be among `variables=`", survey, covariates="q0", variables=["q0", "q1", "q2"])
    refused("too many", survey.assign(z=[f"town {k}" for k in range(400)]), covariates="z")
    refused("missing_codes", survey.assign(age=[30, 41, 55, -99] * 100), covariates="age")
