import json

import numpy as np
import pandas as pd
import pytest
from helpers import note
from scipy import stats
from typer.testing import CliRunner

import edgewise as ew
from edgewise.cli.app import app
from edgewise.measures.edges import EdgeIndex
from edgewise.results.power import sample_sizes
from edgewise.simulate import Gaussian, Ising, Ordinal
from edgewise.simulate.trial import TESTS, WHOLE, Trial, simulated

FIRST = Gaussian({("a", "b"): 0.35, ("b", "c"): 0.2, ("c", "d"): -0.25, ("d", "e"): 0.2})
SECOND = FIRST.with_edge("a", "b", 0.05)
GOING = np.zeros(1, np.uint8)


def by_fisher(n, ratio=1):
    """The power of a z-test of the one edge that differs."""
    shift = (np.arctanh(0.35) - np.arctanh(0.05)) / np.sqrt(1 / (n - 6) + 1 / (n * ratio - 6))
    return stats.norm.cdf(shift - 1.96) + stats.norm.cdf(-shift - 1.96)


@pytest.mark.parametrize("ratio", [1, 3])
def test_one_edge_against_the_formula(ratio):
    options = {
        "edges": [("b", "a")],
        "estimator": "partial_correlation",
        "n_datasets": 400,
    }
    result = ew.power(
        FIRST, SECOND, n=[60, 120, 240], ratio=ratio, tests=["edge", "lrt"], rng=1, **options
    )
    table = result.table
    assert (table["n_second"] == ratio * table["n"]).all()
    np.testing.assert_allclose(table["power"], by_fisher(table["n"], ratio), atol=0.07)
    needed = next(n for n in range(10, 999) if by_fisher(n, ratio) >= 0.8)
    np.testing.assert_allclose(result.sample_sizes["n"], needed, rtol=0.15)
    assert (result.n_for(0.6)["n"] < result.sample_sizes["low"]).all()
    for row in table.itertuples():
        exact = stats.binomtest(round(row.power * 400), 400).proportion_ci(method="wilson")
        assert (row.low, row.high) == pytest.approx(exact, abs=1e-6)


def test_equal_populations_give_the_level():
    result = ew.power(FIRST, SECOND, shrink=1, n=150, tests=TESTS, n_datasets=300, rng=1)
    assert result.table["power"].between(0.015, 0.085).all()
    assert result.summary[0].count("no true difference") == len(TESTS)


@pytest.mark.parametrize("classic", [False, True])
@pytest.mark.parametrize("kind", [Gaussian, Ising, Ordinal])
def test_a_trial_decides_as_the_tests_that_users_run(kind, classic):
    first, rng, rejections = kind.random(5, 0.7, rng=2), np.random.default_rng(0), []
    pairs, names = np.zeros((5, 5), bool), [("x1", "x2"), ("x2", "x4")]
    pairs[0, 1] = pairs[1, 3] = True
    edges, estimator = EdgeIndex.undirected(pairs), ew.Ising() if kind is Ising else ew.Glasso()
    trial = Trial(estimator, TESTS, edges, edges, classic, None, 0.3, 99)
    for seed in range(6):
        dataset = simulated([first, first.scale_strongest(0.5)], [200, 300], rng)
        table = pd.DataFrame(dataset.observations.values, columns=first.nodes)
        data = table.assign(group=dataset.labels), "group"
        options = {"classic": classic, "rng": seed, "n_resamples": 99}
        whole = ew.permutation_test(*data, **options).tests["pvalue"]
        chosen = ew.permutation_test(*data, edges=names, **options).edges["pvalue_adjusted"]
        rejections += (found := trial.relabel(dataset, seed, GOING).rejected.tolist())
        assert found == [p <= 0.3 for p in (*whole, *chosen)]
        direct = ew.likelihood_ratio_test(*data, edges=names, classic=classic).edges
        assert list(trial.likelihood_ratio(dataset)) == list(direct["pvalue_adjusted"] <= 0.3)
    assert 0 < np.mean(rejections) < 1


@pytest.mark.parametrize(
    ("tests", "classic", "correction"),
    [
        (["structure"], False, None),
        (["global_strength"], False, None),
        (["global_strength"], True, None),
        (["edge"], False, None),
        (["structure", "global_strength", "edge"], True, "bh"),
    ],
)
def test_stopping_early_keeps_every_decision(tests, classic, correction):
    edges, rng = EdgeIndex.undirected(FIRST.matrix > 0), np.random.default_rng(1)
    options = ew.Glasso(), tests, edges, edges, classic, correction, 0.1, 499
    found = []
    for seed in range(40):
        dataset = simulated([FIRST, SECOND if seed % 2 else FIRST], [100, 160], rng)
        early, full = (Trial(*options, stop).relabel(dataset, seed, GOING) for stop in (1, 0))
        assert early.rejected.tolist() == full.rejected.tolist()
        found.append((early.relabellings < full.relabellings, full.rejected.any()))
    assert (np.mean(found, axis=0) > [0.3, 0.05]).all()


def test_a_search_stops_at_the_target_and_agrees_with_named_sizes():
    options = {"tests": "lrt", "n_datasets": 60, "rng": 1}
    found = ew.power(FIRST, SECOND, **options)
    assert found.table["low"].iloc[-2] < 0.8 <= found.table["low"].iloc[-1]
    named = ew.power(FIRST, SECOND, n=found.table["n"][::-1], **options)
    pd.testing.assert_frame_equal(named.table, found.table)
    assert f"about {found.sample_sizes['n'][0]:.0f} people a group" in found.summary[0]


def test_sample_sizes_are_never_extrapolated():
    def size(*rates):
        curve = {"n": [100, 400], "test": "t", "n_datasets": 1000}
        table = pd.DataFrame(curve | dict.fromkeys(["power", "low", "high"], rates))
        return sample_sizes(table, 0.8)["n"][0]

    assert np.isnan(size(0.3, 0.79))
    assert size(0.85, 0.99) == 100
    assert size(*stats.norm.cdf(0.2 * np.sqrt([100, 400]) - 1.96)) == 197  # (2.80 / 0.2) ** 2


@pytest.mark.parametrize("kind", ["survey", "binary"])
def test_a_pilot_gives_its_networks_by_result_or_by_data(kind, request, tmp_path):
    table, options = request.getfixturevalue(kind), {"n": 100, "n_datasets": 5, "rng": 1}
    pilot = ew.permutation_test(table, "group", n_resamples=19)
    pilot.save(tmp_path / "pilot.edgewise")
    result = ew.power(ew.load(tmp_path / "pilot.edgewise"), shrink=0.25, **options)
    np.testing.assert_allclose(
        result.edges["difference"], 0.75 * pilot.edges["difference"], atol=1e-9
    )
    assert "overstates" in note(result, "25% of it")
    pd.testing.assert_frame_equal(
        ew.power(table, group="group", shrink=0.25, **options).table, result.table
    )
    if kind == "binary":
        drawn = Ising(result.networks["b"], **result.settings["parameters"][1]).sample(
            50_000, rng=1
        )
        np.testing.assert_allclose(drawn.mean(), table.groupby("group").mean().loc["b"], atol=0.02)


def test_populations_are_aligned_by_name():
    turned = Gaussian(SECOND.weights.iloc[::-1, ::-1])
    first, second = (ew.power(FIRST, s, n=50, n_datasets=5, rng=1) for s in (SECOND, turned))
    pd.testing.assert_frame_equal(first.edges, second.edges)
    pd.testing.assert_frame_equal(first.table, second.table)


def test_data_sets_that_cannot_be_tested_count_as_no_finding():
    result = ew.power(FIRST, SECOND, n=[6, 300], tests="lrt", n_datasets=10, rng=1)
    assert result.table["power"][0] == 0 < result.table["power"][1]
    assert "singular" in note(result, "With n = 6, a test refused 10 of")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([FIRST], {}, "two populations"),
        ([FIRST, Gaussian.random(5, 0.5, rng=1)], {}, "Only one of the two"),
        ([FIRST, Ising(FIRST.weights)], {}, "one kind"),
        ([FIRST, SECOND], {"tests": "size"}, "`tests=` must be one of"),
        ([FIRST, SECOND], {"n": [100, 2]}, "`n=`"),
        ([FIRST, SECOND], {"n": 10**9}, "`n=`"),
        ([FIRST, SECOND], {"target": 80}, "`target=`"),
        ([FIRST, SECOND], {"n_resamples": 9}, "no p-value can be as low"),
        ([FIRST, SECOND], {"estimator": "ising"}, "two answers"),
        ([FIRST, SECOND], {"edges": [("a", "z")]}, "'z'"),
        ([FIRST, SECOND], {"variables": ["a", "b"]}, "pilot's data alone"),
    ],
)
def test_bad_plans_are_refused(arguments, options, message):
    with pytest.raises(ew.InputError, match=message):
        ew.power(*arguments, **options)


def test_a_saved_pilot_serves_by_its_file_or_its_folder(survey, tmp_path):
    pilot = ew.likelihood_ratio_test(survey, "group")
    pilot.save(file := tmp_path / "result.edgewise")
    options = {"n": 100, "n_datasets": 5, "tests": "lrt", "rng": 1}
    expected = ew.power(pilot, **options)
    assert (
        str(ew.power(str(file), **options)) == str(ew.power(tmp_path, **options)) == str(expected)
    )
    command = ["power", str(tmp_path), "--n=100", "--datasets=5", "--tests=lrt", "--seed=1"]
    printed = CliRunner().invoke(app, [*command, "--json"]).stdout
    assert json.loads(printed)["power"] == expected.table.to_dict("records")
    refused = CliRunner().invoke(app, [*command, "--out", str(tmp_path)])
    assert "would overwrite the input" in refused.stderr


@pytest.mark.parametrize("second", [FIRST, SECOND])
def test_a_pilot_that_found_nothing_and_a_target_out_of_reach_are_said(second):
    tables = {"x": FIRST.sample(900, rng=1), "y": second.sample(900, rng=2)}
    pilot = ew.likelihood_ratio_test(tables)
    result = ew.power(pilot, n=[20, 30], n_datasets=20, tests="lrt", rng=1)
    assert ("pilot itself found no" in " ".join(result.notes)) == (second is FIRST)
    assert "try a larger `n=`" in result.summary[1]
    assert "interpolated" not in result.methods_text()


def test_pilots_that_define_no_population_are_refused(survey):
    clustered = survey.assign(school=np.arange(len(survey)) // 5 * 2 + (survey["group"] == "a"))
    for table, options, message in [
        (clustered, {"cluster": "school"}, "independent people"),
        (survey.assign(group=np.arange(400) % 3), {}, "two groups"),
        (survey, {"weighted": False}, "unweighted"),
        (survey, {"estimator": ew.Glasso(correlation="polychoric")}, "polychoric"),
    ]:
        with pytest.raises(ew.InputError, match=message):
            ew.power(ew.permutation_test(table, "group", n_resamples=1, **options))


def test_the_command_gives_the_numbers_of_the_library(tmp_path, survey):
    def table(*arguments):
        flags = ["--n", "80,160", "--datasets", "12", "--seed", "1", "--ratio", "1.5", "--json"]
        outcome = CliRunner().invoke(app, ["power", *map(str, arguments), *flags])
        assert outcome.exit_code == 0, outcome.output
        return pd.DataFrame(json.loads(outcome.stdout)["power"])

    options = {"n": [80, 160], "n_datasets": 12, "rng": 1, "ratio": 1.5}
    files = [tmp_path / name for name in ("a.csv", "b.csv", "pilot.csv")]
    for source, file in zip([FIRST.weights, SECOND.weights, survey], files, strict=True):
        source.to_csv(file, index=source is not survey)
    stated = ew.power(FIRST, SECOND, edges=[("a", "b"), ("c", "d")], **options).table
    assert list(stated["test"][:5]) == [*WHOLE, "edge: a -- b", "edge: c -- d"]
    pd.testing.assert_frame_equal(
        table(*files[:2], "--model", "gaussian", "--edges", "a:b,c:d"), stated
    )
    piloted = ew.power(survey, group="group", tests="lrt", shrink=0.5, **options).table
    flags = ["--group", "group", "--tests", "lrt", "--shrink", "0.5"]
    pd.testing.assert_frame_equal(table(files[2], *flags), piloted)
