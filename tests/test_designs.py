"""More groups, pairs, waves, clusters, strata, exact tests and subsampling."""

from itertools import combinations, permutations, product

import numpy as np
import oracles
import pandas as pd
import pytest
import studies
from helpers import note, run
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

import edgewise as ew
from edgewise.resampling.designs import Plan
from edgewise.resampling.multinomial import Regressor


def study(text, kind="continuous", changed=False, seed=0):
    (make,) = (make for name, make in studies.DESIGNS.items() if name.startswith(text))
    return make(studies.Population(np.random.default_rng(seed), kind, changed))


def noise(n, **columns):
    return pd.DataFrame(np.random.default_rng(n).normal(size=(n, 3))).assign(**columns)


def exact_pvalue(table, labellings, waves=None):
    """Of the largest range in a correlation, or in its change. The observed labelling is first."""
    rows, values = table[[0, 1, 2]].to_numpy(), []
    for labels in map(np.array, labellings):
        signs = {True: 1} if waves is None else {1: 1, 0: -1}
        networks = [
            sum(
                sign * oracles.correlation(rows[(labels == g) & (waves is None or waves == wave)])
                for wave, sign in signs.items()
            )
            for g in np.unique(labels)
        ]
        values.append(np.ptp(networks, axis=0).max())
    return len(values), np.mean(np.array(values) >= values[0] - 1e-9)


def halves(n):
    return [~np.isin(np.arange(n), chosen) for chosen in combinations(range(n), n // 2)]


EXACT = {
    "independent": (noise(10, group=np.arange(10) // 5), {}, halves(10)),
    "pairs": (
        noise(16, group=np.arange(16) % 2, id=np.arange(16) // 2),
        {"pair": "id"},
        [np.ravel(orders) for orders in product(permutations(range(2)), repeat=8)],
    ),
    "three conditions in clusters": (
        noise(27, group=np.arange(27) % 3, id=np.arange(27) // 3, ward=np.arange(27) // 9),
        {"pair": "id", "cluster": "ward"},
        [np.repeat(o, 3, axis=0).ravel() for o in product(permutations(range(3)), repeat=3)],
    ),
    "clusters": (
        noise(32, group=np.arange(32) // 16, ward=np.arange(32) // 4),
        {"cluster": "ward"},
        [half.repeat(4) for half in halves(8)],
    ),
    "strata": (
        noise(12, group=np.arange(12) // 3 % 2, site=np.arange(12) // 6),
        {"strata": "site"},
        [np.concatenate(both) for both in product(halves(6), repeat=2)],
    ),
    "waves": (
        noise(20, group=np.arange(20) // 10, id=np.arange(20) // 2, wave=np.arange(20) % 2),
        {"pair": "id", "wave": "wave"},
        [half.repeat(2) for half in halves(10)],
    ),
}


@pytest.mark.parametrize("name", EXACT)
def test_small_designs_are_enumerated_and_draws_approach_that(name):
    table, options, labellings = EXACT[name]
    count, expected = exact_pvalue(table, labellings, table.get("wave"))
    options = options | {"estimator": "correlation", "classic": True}
    result = run(table, n_resamples=4999, **options)
    assert result.settings["exact"]
    assert len(result.null_distribution) == count - 1
    assert result.tests["pvalue"]["structure"] == pytest.approx(expected, abs=1e-12)
    assert not result.tests["pvalue_mcse"].any()
    assert f"all {count} labellings" in result.summary[-1]
    drawn = [run(table, n_resamples=60, rng=seed, **options) for seed in range(25)]
    assert not drawn[0].settings["exact"]
    mean = np.mean([r.tests["pvalue"]["structure"] for r in drawn])
    assert mean == pytest.approx((1 + 60 * expected) / 61, abs=0.045)


def test_leaning_labellings_are_enumerated_with_their_odds():
    table = noise(24, group=np.arange(24) % 2, id=np.arange(24) // 2)
    table[[0, 1, 2]] = table[[0, 1, 2]].add(table["group"] * 1.6, axis=0).round().clip(-2, 2)
    options = {"pair": "id", "estimator": "correlation", "measures": "strength"}
    exact = run(table, n_resamples=4999, **options)
    assert len(exact.null_distribution) == 2**12 - 1
    assert exact.null_distribution["odds"].std() > 0.01
    drawn = [run(table, n_resamples=4000, rng=seed, **options) for seed in range(5)]
    for field in ("tests", "edges", "nodes"):
        mean = np.mean([getattr(result, field)["pvalue"] for result in drawn], axis=0)
        np.testing.assert_allclose(getattr(exact, field)["pvalue"], mean, atol=0.03)


def test_too_few_clusters_for_any_finding_says_so():
    table = noise(60, group=np.arange(60) // 30, ward=np.arange(60) // 10)
    assert "below 0.100" in note(run(table, cluster="ward"), "only 20 possible labellings")
    table = noise(600, group=np.arange(600) // 300, ward=np.arange(600) // 100)
    table[0] += table[1] * (2 * table["group"] - 1)
    table[[0, 1, 2]] = table[[0, 1, 2]].add(table["group"] / 2, axis=0).round().clip(-2, 2)
    result = run(table, cluster="ward")
    assert "approximate" in note(result, "move together")
    assert result.tests["pvalue"].min() == result.edges["pvalue"].min() == 0.1


@pytest.mark.parametrize("leaning", [False, True])
def test_draws_keep_every_stratums_sizes(leaning):
    rng = np.random.default_rng(0)
    strata = np.sort(np.concatenate([rng.integers(0, 30, 120), np.full(200, 30), np.arange(30)]))
    labels = rng.integers(0, 3, 350).astype(np.int8)
    log_odds = rng.normal(size=(350, 3)) if leaning else None
    draws = Plan(labels, strata).design(log_odds).draw(rng, 50)
    assert (draws != labels).mean() > 0.4
    for draw in draws:
        np.testing.assert_array_equal(np.sort(strata * 3 + draw), np.sort(strata * 3 + labels))


def test_the_label_model_against_scikit_learn_and_the_conditional_logit():
    rng = np.random.default_rng(1)
    terms = rng.normal(size=(900, 4)).astype(np.float32)
    labels = np.argmax(terms[:, :3] + rng.gumbel(size=(900, 3)), axis=1).astype(np.int8)
    model = Regressor(labels, np.zeros(900, int))
    expected = LogisticRegression(C=5, tol=1e-9).fit(terms, labels).predict_proba(terms)
    np.testing.assert_allclose(
        np.exp(model.fit(terms, model.baseline).log_odds), expected, atol=1e-3
    )

    terms[1::2] += 0.4
    model = Regressor(np.int8([0, 1] * 450), np.arange(900) // 2)
    changes = terms[1::2] - terms[::2]
    conditional = LogisticRegression(C=1e6, fit_intercept=False, tol=1e-9)
    conditional.fit(np.vstack([changes, -changes]), np.repeat([1, 0], 450))
    found = np.exp(model.fit(terms, model.baseline).log_odds[1::2, 1])
    np.testing.assert_allclose(found, conditional.predict_proba(changes)[:, 1], atol=3e-3)


@pytest.mark.parametrize("text", ["Three groups", "300 people in three", "40 clusters", "Four"])
def test_leaning_labels_keep_the_margins_in_every_design(monkeypatch, text):
    table, options = study(text, "ordinal")
    drawn, weights = [], Plan.weights
    monkeypatch.setattr(Plan, "weights", lambda *a: drawn.append(weights(*a)) or drawn[-1])
    run(table, n_resamples=999, **options)
    rows = table.sort_values(["id", "group"]) if "id" in table else table
    observed, draws = drawn[0][0], np.concatenate(drawn[1:]).mean(axis=0)
    before, after = (
        w @ rows.filter(like="q").to_numpy() / w.sum(1)[:, None] for w in (observed, draws)
    )
    assert np.ptp(before, axis=0).mean() > 0.4
    np.testing.assert_allclose(after, before, atol=0.04)


@pytest.mark.parametrize("text", [name[:14] for name in studies.DESIGNS])
@pytest.mark.parametrize("kind", studies.KINDS)
def test_threads_and_the_order_of_groups_change_nothing(text, kind):
    table, options = study(text, kind)
    options |= {"measures": "all", "n_resamples": 40}
    result = run(table, n_jobs=1, **options)
    assert run(table, n_jobs=3, **options).to_json() == result.to_json()
    if not text.startswith("300 people in"):
        reversed_ = run(table, groups=result.settings["groups"][::-1], **options)
        np.testing.assert_allclose(reversed_.tests["pvalue"], result.tests["pvalue"], atol=0.03)


def test_three_groups_get_one_test_and_then_corrected_pairs():
    table, _ = study("Three groups")
    table["q0"] += (table["group"] == 2) * table["q7"]
    result = run(table, measures="strength")
    weights = result.edges.filter(like="weight_")
    np.testing.assert_allclose(
        result.edges["difference"], weights.max(axis=1) - weights.min(axis=1)
    )
    assert result.tests["pvalue"]["overall"] < 0.02
    contrasts = result.contrasts.set_index(["group_a", "group_b", "node_a", "node_b"])
    assert len(contrasts) == 3 * 28
    planted = contrasts.xs(("q0", "q7"), level=["node_a", "node_b"])
    assert planted["difference"][0, 2] == planted["weight_2"][0, 2] - planted["weight_0"][0, 2]
    assert (planted["pvalue_adjusted"] <= 0.05).tolist() == [False, True, True]
    assert contrasts.loc[0, 1]["pvalue_adjusted"].min() > 0.05
    overall = result.test_contrasts.query("test == 'overall'")
    assert (overall["pvalue_adjusted"] <= 0.05).tolist() == [False, True, True]
    assert len(result.node_contrasts) == 3 * 8
    bonferroni = run(table, correction="bonferroni").contrasts
    np.testing.assert_allclose(
        bonferroni["pvalue_adjusted"], (84 * bonferroni["pvalue"]).clip(0, 1)
    )


def test_a_small_third_group_does_not_hide_a_difference_between_the_large_ones():
    found = []
    for seed in range(15):
        world = studies.Population(np.random.default_rng(seed), "continuous", True)
        table, _ = studies.groups((500, 50, 500), (0, 0, 0))(world)
        found.append([run(table, classic=c).tests["pvalue"]["structure"] for c in (False, True)])
    default, classic = (np.array(found) <= 0.05).mean(axis=0)
    assert default > 2 * classic


def test_a_group_that_cannot_swap_is_named():
    world = studies.Population(np.random.default_rng(0), "ordinal", False)
    table, _ = studies.groups((200, 200, 200), (0, 0, -2.6))(world)
    table = table.assign(
        **{f"q{j}": table[f"q{j}"].mask(table.index % 67 == j, 4) for j in range(8)}
    )
    assert "group 2" in note(run(table), "cannot answer for")


def test_pairs_are_matched_by_id_and_the_incomplete_counted():
    table, options = study("300 people twice", "ordinal")
    expected = run(table[~table["id"].isin([3, 4, 5])], **options)
    table.loc[5, "q0"] = np.nan
    messy = table.drop(index=[3, 304]).sample(frac=1, random_state=0)
    files = {g: part.drop(columns="group") for g, part in messy.groupby("group")}
    files[1] = files[1].assign(id=files[1]["id"].map("{:04}".format))
    for result in [
        run(messy, **options),
        run(files, None, **options),
        run(messy.set_index("id"), **options),
    ]:
        assert_frame_equal(result.edges, expected.edges)
        assert note(result, "Matched") == (
            "Matched 297 people by 'id'. Left out 3 without a usable row: 2 in group '0' and 1 in "
            "group '1'."
        )


def test_a_trial_tests_the_difference_of_the_changes():
    table, options = study("Two arms")
    table["wave"] = table["wave"].map({0: "pre", 1: "post"})
    table["q0"] += (table["wave"] == "post") * table["q7"]  # in both arms
    table["q1"] += (table["group"] == 1) * table["q6"] / 2  # in both waves
    assert run(table, **options).tests["pvalue"]["overall"] > 0.05
    table["q2"] += ((table["wave"] == "post") & (table["group"] == 1)) * table["q5"]
    result = run(table, **options)
    assert list(result.networks) == [(0, "pre"), (0, "post"), (1, "pre"), (1, "post")]
    edge = result.edges.set_index(["node_a", "node_b"]).loc["q2", "q5"]
    assert edge["change_1"] == edge["weight_1_post"] - edge["weight_1_pre"]
    assert edge["difference"] == edge["change_1"] - edge["change_0"] > 0.2
    assert edge["pvalue_adjusted"] == 1 / 200
    assert result.summary[0].startswith("The changes from wave 'pre' to 'post'")
    backwards = run(table, waves=["post", "pre"], **options)
    np.testing.assert_allclose(
        backwards.edges["difference"], -result.edges["difference"], atol=1e-6
    )


@pytest.mark.parametrize("data", ["continuous", "survey", "binary"])
def test_copies_of_a_row_in_one_cluster_are_no_evidence(request, data):
    copies = (
        request.getfixturevalue(data)
        .rename_axis("ward")
        .reset_index()
        .loc[np.arange(400).repeat(8)]
    )
    assert run(copies, exclude="ward").tests["pvalue"]["overall"] < 0.02
    assert run(copies, cluster="ward").tests["pvalue"]["overall"] > 0.05


def test_subsampling_reports_the_share_of_significant_runs(continuous, refused):
    null = run(continuous, subsamples=20)
    assert_frame_equal(null.tests.drop(columns="subsample_share"), run(continuous).tests)
    assert null.tests["subsample_share"].max() < 0.25
    changed = continuous.assign(
        q5=continuous["q5"] + (continuous["group"] == "b") * continuous["q0"]
    )
    result = run(changed, subsamples=20)
    assert result.tests["subsample_share"]["structure"] == 1
    assert "20 subsamples" in str(result).replace("\n", " ")
    refused("equally many rows", continuous.groupby("group").head(100), subsamples=20)


def test_designs_that_cannot_work_give_the_reason(refused):
    pairs, trial, schools = (study(text)[0] for text in ("300 people twice", "Two arms", "40 clu"))
    refused("needs `pair=`", trial, wave="wave")
    refused("has 2 rows in group '0'.*add `wave=`", trial, pair="id")
    refused("Use `cluster='id'` or, for two waves", trial)
    refused("No 'id' occurs in both", pairs.assign(id=pairs.index), pair="id")
    refused("must stay in one group", trial.assign(id=trial["id"] % 400), pair="id", wave="wave")
    refused("has 3 waves", trial.assign(wave=trial.index % 3), pair="id", wave="wave")
    refused("nothing to add", pairs, pair="id", strata="q0")
    refused("`strata=`", schools.assign(school=schools["school"] % 40), cluster="school")
    refused("only one 'school'", schools.assign(school=schools["group"]), cluster="school")
    refused("use `cluster=`", schools, strata="school")
    refused("takes the name of one column", pairs, pair=pairs["id"])
    refused(
        "'id'",
        {"pre": pairs, "post": pairs.drop(columns="id")},
        None,
        pair="id",
        variables=["q0", "q1"],
    )


def test_strata_must_link_all_groups(refused):
    table = noise(300, group=np.arange(300) % 3)
    table["site"] = np.where(table["group"] == 2, 2, np.arange(300) % 2)
    refused("links group '0' and group '1' with group '2'", table, strata="site")


@pytest.mark.parametrize(
    "names",
    [
        ("pre", "post"),
        ("Pretest", "Posttest"),
        ("T2", "T10"),
        ("6 weeks", "12 weeks"),
        ("1 month", "10 months"),
        ("initial", "final"),
        ("BL", "6m"),
        (-1, 0),
        (pd.Timestamp("2020-01-15"), pd.Timestamp("2020-06-03")),
    ],
)
def test_waves_are_put_in_the_order_of_time(names):
    table = noise(80, group=np.arange(80) // 40, id=np.arange(80) // 2, wave=names[::-1] * 40)
    waves = run(table, pair="id", wave="wave", n_resamples=1).settings["waves"]
    assert list(map(str, waves)) == [str(name).removesuffix(" 00:00:00") for name in names]


@pytest.mark.parametrize(
    "names", [("March", "April"), ("15/01/20", "03/06/20"), ("2 weeks", "1 year")]
)
def test_waves_whose_order_is_in_doubt_are_refused(refused, names):
    table = noise(80, group=np.arange(80) // 40, id=np.arange(80) // 2, wave=names * 40)
    refused("which came first", table, pair="id", wave="wave")
    assert run(table, pair="id", wave="wave", waves=names).settings["waves"] == list(names)


def test_long_files_as_people_keep_them(refused):
    table, options = study("Two arms")
    later, dropouts = table["wave"] == 1, table["id"] >= 750
    result = run(table[~(later & dropouts)], **options)
    assert "50 in group '1' at wave '1'" in note(result, "Matched 750")
    refused("Every row needs its group", table.assign(group=table["group"].mask(later)), **options)
    once = table.assign(age=(table["id"] % 40 + 20).mask(later))
    refused("repeat it in their other rows", once, covariates="age", **options)
    assert "'wave' (an occasion)" in note(run(table, cluster="id"), "Left out")
    unknown = table.assign(id=table["id"].mask(dropouts, -99))
    assert_frame_equal(run(unknown, missing_codes=-99, **options).edges, result.edges)
    one_arm = (
        table[table["group"] == 0].drop(columns="group").replace({"wave": {0: "pre", 1: "post"}})
    )
    assert "groups=['pre', 'post']" in note(run(one_arm, "wave", pair="id"), "sorted by name")


def test_estimate_takes_covariates_as_the_test_does():
    table, options = study("Two covariates")
    alone = ew.estimate(table[table["group"] == 1], exclude="group", **options)
    assert_frame_equal(run(table, **options).networks[1].weights, alone.weights, atol=1e-6)
