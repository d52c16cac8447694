import json

import dynamics_rates
import numpy as np
import pandas as pd
import pytest
from dynamics_rates import COLUMNS, diaries
from edge_populations import Case
from helpers import note
from oracles import partial_correlation
from typer.testing import CliRunner

import edgewise as ew
from edgewise.cli.app import app

ITEMS = ["x0", "x1", "x2"]


def study(sizes=(15, 20), kind="", planted=0.0, seed=0):
    return diaries(np.random.default_rng(seed), Case(kind, 3, sizes), planted)


def temporal(table, **options):
    return ew.temporal_test(table, "group", **COLUMNS | {"n_resamples": 199, "rng": 1} | options)


def plain_networks(table, between=True):
    centred = table[ITEMS] - table.groupby("subject")[ITEMS].transform("mean")
    rows = table[["subject", "day", "beep"]].join(centred)
    both = rows.assign(beep=rows["beep"] + 1).merge(rows, on=["subject", "day", "beep"]).to_numpy()
    before, after = both[:, 3:6], both[:, 6:]
    slopes = np.linalg.lstsq(before, after)[0]
    left = after - before @ slopes
    return {
        "temporal": slopes,
        "contemporaneous": partial_correlation(np.vstack([left, -left])),  # about zero
        "between": between
        and partial_correlation(table.groupby("subject")[ITEMS].mean().to_numpy()),
    }


def test_classic_networks_against_least_squares_on_merged_rows():
    table = study()
    result = temporal(table.sample(frac=1, random_state=0), classic=True)
    for group, rows in table.groupby("group"):
        for name, expected in plain_networks(rows).items():
            np.testing.assert_allclose(result.networks[group, name].weights, expected, atol=1e-9)
    edges = result.edges.set_index(["network", "node_a", "node_b"])
    assert (
        edges["weight_1"]["temporal", "x2", "x0"]
        == result.networks[1, "temporal"].weights.loc["x2", "x0"]
    )
    assert result.edges["network"].value_counts().to_dict() == {
        "temporal": 9,
        "contemporaneous": 3,
        "between": 3,
    }


def test_a_small_study_is_enumerated_as_a_plain_loop_would():
    table = study((3, 4))
    result = temporal(table, classic=True, correction="none")
    differences = []
    for members in range(2**7):
        if members.bit_count() == 3:
            first = (members >> table["subject"].to_numpy()) % 2 == 1
            differences.append(
                np.abs(
                    plain_networks(table[first], False)["temporal"]
                    - plain_networks(table[~first], False)["temporal"]
                )
            )
    expected = np.mean(np.array(differences) >= differences[0] - 1e-9, axis=0)
    np.testing.assert_allclose(result.edges["pvalue"][:9], expected.ravel())
    assert note(result, "between-person networks are left out")


def test_short_series_do_not_seem_less_persistent():
    table = study((400, 400), "Fewer beeps in one group")
    loops = [
        np.diag(
            temporal(table, classic=c, n_resamples=1)
            .edges["difference"][:9]
            .to_numpy()
            .reshape(3, 3)
        ).mean()
        for c in (True, False)
    ]
    assert loops[0] > 0.025 > 0.012 > abs(loops[1])


@pytest.mark.parametrize(
    ("kind", "sizes"), [("", (40, 40)), ("Two phases", (40, 40)), ("", (30, 30, 30))]
)
def test_a_planted_change_is_found_the_right_way_round(kind, sizes):
    result = temporal(study(sizes, kind, 0.25))
    edges = result.edges[result.edges["network"] == "temporal"]
    passed = edges[edges["pvalue_adjusted"] <= 0.05]
    assert passed[["node_a", "node_b"]].to_numpy().tolist() == [["x0", "x1"]]
    assert passed["difference"].iloc[0] == pytest.approx(0.25, abs=0.07)
    assert "x0 -> x1" in result.summary[1]
    assert result.tests["pvalue"]["overall"] <= 0.05
    assert (result.settings["pair"] == "subject") == bool(kind)
    assert len(result.contrasts) == 45 * (len(sizes) > 2)


def test_the_level_holds_with_fewer_beeps_in_one_group():
    rates = dynamics_rates.TABLES["diaries"].rates(
        Case("Fewer beeps in one group", 3, (15, 30)), 60
    )
    assert max(rates["Overall"], rates["Reversed"]) <= 0.12 < rates["Found"]


def test_other_ways_to_write_the_same_diary():
    table = study()
    expected = temporal(table).edges
    dates = (pd.Timestamp("2024-03-01") + pd.to_timedelta(table["day"], "D")).dt.strftime(
        "%d.%m.%Y"
    )
    for same in [
        table.assign(beep=table["beep"] % 10, day=dates),
        table.assign(
            beep=2 * table["beep"],
            age=20 + table["subject"] % 7 * 1.5,
            slept=table["day"] * table["subject"] % 5,
            n=table["beep"] + 0.5,
        ),
        table.assign(subject=table["subject"].map("P{:02}".format), x1=table["x1"] * 1e3 + 5),
    ]:
        pd.testing.assert_frame_equal(temporal(same).edges, expected, atol=1e-7)
    holed = table.assign(x0=table["x0"].mask(table.index % 7 == 0))
    pd.testing.assert_frame_equal(temporal(holed).edges, temporal(holed.dropna()).edges)
    days = pd.Timestamp("2024-03-01") + pd.to_timedelta(table["beep"], "D")
    for same in (
        days,
        days.dt.tz_localize("Europe/Berlin"),
        days.dt.strftime("%Y%m%d").astype(int),
    ):
        pd.testing.assert_frame_equal(
            temporal(table.assign(beep=same), day=None).edges, temporal(table, day=None).edges
        )


def test_subjects_with_too_few_beeps_are_named():
    table = study()
    result = temporal(table[(table["subject"] != 3) | (table["beep"] % 2 == 0)])
    assert "'3'" in note(result, "fewer than 3 pairs")
    assert result.diagnostics["subjects"].tolist() == [14, 20]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(beep=t["beep"] % 10), {"day": None}, "add `day=`"),
        (lambda t: t.assign(beep=t["beep"] * 1.37), {}, "each beep's number"),
        (
            lambda t: t.assign(group=t["group"].mask(t["subject"] == 0, t["day"] % 2)),
            {},
            r"\('0'\) are in several",
        ),
        (lambda t: t.assign(total=t["x0"] + t["x1"]), {}, "follows from the others"),
        (lambda t: t.assign(subject=t["subject"] % 24), {}, "different ids"),
        (lambda t: t, {"time": None}, "`time=`"),
        (lambda t: t, {"pair": "subject"}, "each subject in every group"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(ew.InputError, match=message):
        temporal(change(study()), **options)


def test_the_command_on_the_emotions_diaries(shared):
    file = shared("data/emotions_esm.csv")
    flags = (
        "--group group --method temporal --subject subject --time beep "
        "--day day --resamples 199 --seed 1 --json"
    )
    printed = json.loads(CliRunner().invoke(app, ["compare", str(file), *flags.split()]).stdout)
    assert printed["edges"] == temporal(file, n_jobs=1).edges.to_dict("records")
    assert [row["subjects"] for row in printed["diagnostics"]] == [62, 33]
