"""Short seeded versions of validation/calibration.py."""

import numpy as np
import pytest
import scenarios
from calibration import rates
from scipy.stats import binom

from edgewise.resampling.designs import Independent
from edgewise.resampling.label_model import label_log_odds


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
    assert max(found["Default M"], found["Default S"]) <= binom.ppf(0.999, 150, 0.05) / 150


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


def test_groups_that_barely_overlap_cannot_answer():
    assert rates("overlap", named(scenarios.SHRINKING_OVERLAP, "2.2"), 5)["Cannot answer"] == 1


def test_many_items_and_few_rows_still_leave_the_labels_free():
    rows = np.vstack(scenarios.ratings((60, 60), 25)(np.random.default_rng(0)))
    assert label_log_odds(rows, np.zeros(25, bool), np.repeat(np.int8([0, 1]), 60)) is None


def test_leaning_labels_keep_each_groups_margins():
    rng = np.random.default_rng(0)
    rows, labels = (
        np.vstack(scenarios.binary((300, 500), lower=0.7)(rng)),
        np.repeat(np.int8([0, 1]), [300, 500]),
    )
    draws = Independent(labels).draw(rng, 2000, label_log_odds(rows, np.zeros(6, bool), labels))
    assert (draws.sum(axis=1) == 500).all()
    np.testing.assert_allclose(draws.mean(axis=0) @ rows / 500, rows[300:].mean(axis=0), atol=0.003)
