"""Short seeded versions of validation/calibration.py."""

import changes
import designs
import numpy as np
import pytest
import scenarios
from calibration import rates
from populations import observations
from scipy.stats import binom

from edgewise.resampling.designs import Plan
from edgewise.resampling.nulls import free_margins


def named(table, text):
    (name,) = (name for name in table if text in name)
    return name


@pytest.mark.parametrize(
    "text",
    [
        "half the means",
        "SD doubled",
        "prevalence 0.2 and 0.5",
        "9 items, 400 each; floors",
        "twice as spread",
        "0-10 ratings",
        "Skewed scores",
        "field, 6 items, 400 each; spreads",
    ],
)
def test_the_default_holds_its_level(text):
    found = rates("level", named(scenarios.EQUAL_NETWORKS, text), 150, seed=9)
    # A test that rejects 5% of the time passes this 999 times in 1,000.
    assert (
        max(found["Overall"], found["Default M"], found["Default S"])
        <= binom.ppf(0.999, 150, 0.05) / 150
    )


def test_the_classic_test_does_not_with_unequal_floors():
    assert (
        rates("level", named(scenarios.EQUAL_NETWORKS, "9 items, 400 each; floors"), 40)[
            "Classic S"
        ]
        > 0.2
    )


@pytest.mark.parametrize("text", ["Continuous", "Binary, 6", "20 items, 250 each"])
def test_the_default_keeps_the_classic_power(text):
    found = rates("power", named(scenarios.EQUAL_MARGINS, text), 80, seed=9)
    assert found["Default M"] >= 0.85 * found["Classic M"] > 0.25


@pytest.mark.parametrize(("text", "test"), [("items rare", "M"), ("Continuous, 250 and 950", "S")])
def test_the_default_finds_what_the_classic_test_misses(text, test):
    found = rates("misses", named(scenarios.CLASSIC_MISSES, text), 40, seed=9)
    assert found[f"Default {test}"] > 0.5
    assert found[f"Classic {test}"] < 0.2


@pytest.mark.parametrize(
    "key",
    [
        ("Three groups of 400, 150 and 400", "ordinal"),
        ("300 people twice", "ordinal"),
        ("300 people twice", "binary"),
        ("Two arms of 400, two waves", "ordinal"),
        ("40 clusters of about 12 in each group", "continuous"),
        ("40 clusters of about 12 in each group", "ordinal"),
        ("Four strata, 450 in each group", "continuous"),
        ("Two covariates, 450 in each group", "ordinal"),
        ("Polychoric", "ordinal"),
        ("Gaps, pairwise", "continuous"),
    ],
)
def test_every_design_holds_its_level_and_has_power(key):
    level = designs.rates(key, False, 100, seed=9)
    assert np.nanmax([level[test] for test in designs.TESTS]) <= binom.ppf(0.9995, 100, 0.05) / 100
    assert designs.rates(key, True, 25, seed=9)["M"] > 0.25


@pytest.mark.parametrize("name", ["Clusters, strongly alike", "Clusters, equal margins"])
def test_splitting_clusters_that_are_much_alike_holds_the_level(name):
    level = designs.rates((name, "ordinal"), False, 200, seed=9)
    assert level["Overall"] <= binom.ppf(0.999, 200, 0.05) / 200


def test_standardising_few_clusters_is_allowed_for_only_if_their_rows_are_alike():
    rng, clusters = np.random.default_rng(0), np.arange(2000) // 100
    plan = Plan((clusters // 10).astype(np.int8), np.zeros(2000, int), clusters)
    unrelated = rng.normal(size=(2000, 6))
    copies = rng.normal(size=(20, 6))[clusters] + unrelated / 1000
    alike, apart = (free_margins(observations(v), plan, "scale") for v in (copies, unrelated))
    assert alike.shortfall == pytest.approx(np.sqrt(1 + 2 * 0.99 / 9), abs=0.002)
    assert apart.shortfall < 1.03


def test_overall_finds_many_small_changes_that_the_structure_test_misses():
    found = changes.rates(named(changes.CHANGES, "absent edges"), 80, seed=9)
    assert found["Overall"] >= 1.5 * found["M"]
    assert found["Overall"] > 0.25


def test_groups_that_barely_overlap_cannot_answer():
    assert rates("overlap", named(scenarios.SHRINKING_OVERLAP, "2.2"), 5)["Cannot answer"] == 1


def test_many_items_and_few_rows_still_leave_the_labels_free():
    rows = np.vstack(scenarios.ratings((60, 60), 25)(np.random.default_rng(0)))
    plan = Plan(np.repeat(np.int8([0, 1]), 60), np.zeros(120, int))
    assert free_margins(observations(rows, ["ordinal"] * 25), plan, "scale").log_odds is None


def test_leaning_labels_keep_each_groups_margins():
    rng = np.random.default_rng(0)
    rows, labels = (
        np.vstack(scenarios.binary((300, 500), lower=0.7)(rng)),
        np.repeat(np.int8([0, 1]), [300, 500]),
    )
    plan = Plan(labels, np.zeros(800, int))
    null = free_margins(observations(rows, ["binary"] * 6), plan, "scale")
    draws = plan.design(null.log_odds).draw(rng, 2000)
    assert (draws.sum(axis=1) == 500).all()
    np.testing.assert_allclose(draws.mean(axis=0) @ rows / 500, rows[300:].mean(axis=0), atol=0.003)
