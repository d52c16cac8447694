"""The steps from signals to predictions, on arrays."""

import subprocess
import sys

import networkx as nx
import numpy as np
import oracles
import pandas as pd
import pytest
from dynamics_rates import coupled_recordings
from helpers import note
from scipy import stats
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.tsa.api import VAR

import edgewise as ew
from edgewise.dynamics.prediction import PENALTIES
from edgewise.dynamics.study import matched
from edgewise.dynamics.synchronization import Embedding

dynamics = ew.dynamics
likelihood = dynamics.synchronization_likelihood


@pytest.fixture
def signals():
    noise = np.random.default_rng(0).normal(size=(6, 3000))
    return noise[1:] + noise[0] * np.arange(5)[:, None]


@pytest.mark.parametrize(
    ("lag", "dimension", "exclude", "p_ref", "recurrences"),
    [(7, 6, 35, 0.02, 14), (1, 1, 0, 0.5, 375), (3, 4, 25, 0.07, 49), (2, 3, 372, 0.01, 1)],
)
def test_synchronization_against_its_definition(
    signals, lag, dimension, exclude, p_ref, recurrences
):
    given = signals.copy()
    graphs = likelihood(
        signals, 250, lag=lag, dimension=dimension, exclude=exclude, p_ref=p_ref, step=0.02
    )
    np.testing.assert_array_equal(
        graphs.weights,
        oracles.synchronization(signals, lag, dimension, exclude, 375, recurrences, 5),
    )
    np.testing.assert_allclose(graphs.times[:2], [1.5, 1.52])
    np.testing.assert_array_equal(signals, given)


def test_a_band_sets_the_embedding():
    found = {
        name: Embedding.of(250, band, 3, 0.5, 0.02)[:5] for name, band in dynamics.BANDS.items()
    }
    assert found["delta"] == (21, 13, 252, 375, 5)
    assert found["alpha"] == (7, 6, 35, 375, 14)
    assert found["gamma"] == (2, 6, 10, 375, 15)


def test_independent_channels_share_what_chance_gives_and_copies_everything():
    noise = np.random.default_rng(1).normal(size=(6, 20_000))
    weights = likelihood(np.vstack([noise, -1e200 * noise[:1]]), 250, band="beta").weights
    assert weights[:, 0, 1:6].mean() == pytest.approx(0.02, abs=0.005)
    assert (weights[:, 0, 6] == 1).all()


@pytest.mark.parametrize("filling", [np.nan, 0.0])
def test_no_window_or_lag_crosses_a_gap(filling):
    signals = np.random.default_rng(2).normal(size=(6, 12_000))
    signals[1, 6000:6200] = filling
    whole = likelihood(signals, 250, band="alpha")
    parts = [likelihood(part, 250, band="alpha") for part in (signals[:, :6000], signals[:, 6200:])]
    np.testing.assert_array_equal(whole.weights, np.concatenate([part.weights for part in parts]))
    rows = np.vstack(
        [
            np.hstack([v[2:], v[1:-1]])
            for v in (dynamics.graph_measures(p).to_numpy() for p in parts)
        ]
    )
    expected = LinearRegression().fit(rows[:, 3:], rows[:, :3]).coef_
    np.testing.assert_allclose(
        dynamics.var_features(dynamics.graph_measures(whole)), expected.ravel(), rtol=1e-6
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda s: s * (np.arange(5) != 2)[:, None], {}, "'2' is flat"),
        (lambda s: s[:, :700], {}, "one window needs"),
        (lambda s: s.T, {}, "channels, samples"),
        (lambda s: s, {"band": (100, 130)}, "half the sampling rate"),
        (lambda s: s, {"band": "delta", "window": 2}, "no candidates"),
        (lambda s: s, {"band": None}, "`lag=`"),
    ],
)
def test_refusals(signals, change, options, message):
    with pytest.raises(ew.InputError, match=message):
        likelihood(change(signals), 250, **{"band": "alpha"} | options)


@pytest.mark.parametrize(("nodes", "threshold"), [(12, None), (12, 0), (70, 0.7), (130, 0.9)])
def test_measures_against_networkx(nodes, threshold):
    upper = np.triu(np.random.default_rng(3).integers(-4, 11, (4, nodes, nodes)).clip(0), 1)
    counts = (upper + upper.swapaxes(1, 2)).astype(np.uint8)
    edges = counts / 10 if threshold is None else 1.0 * (counts >= max(round(10 * threshold), 1))
    table = dynamics.graph_measures(
        dynamics.Graphs(counts, recurrences=10), threshold, measures={"top": np.max}
    )
    graphs, pairs = (
        [nx.from_numpy_array(matrix) for matrix in edges],
        edges[:, *np.triu_indices(nodes, 1)],
    )
    assert table["cliques"].tolist() == [
        sum(len(c) > 1 for c in nx.find_cliques(g)) for g in graphs
    ]
    np.testing.assert_allclose(table["density"], pairs.mean(axis=1))
    np.testing.assert_allclose(
        table["change"], [np.nan, *(np.diff(pairs, axis=0) ** 2).sum(axis=1)]
    )
    for series in (edges, list(edges), graphs):
        pd.testing.assert_frame_equal(
            dynamics.graph_measures(series, measures={"top": np.max}), table
        )


def test_a_graph_with_too_many_cliques_is_given_up():
    parts = np.arange(60) // 3
    with pytest.raises(ew.InputError, match="too many cliques"):
        dynamics.graph_measures([parts[:, None] != parts])


@pytest.mark.parametrize("order", [1, 2])
def test_var_against_statsmodels(order):
    series = np.random.default_rng(4).normal(size=(100, 3)).cumsum(axis=0) * [1, 100, 0.01]
    features = dynamics.var_features(pd.DataFrame(series, columns=list("abc")), order)
    coefficients = VAR(series).fit(order).coefs
    np.testing.assert_allclose(features, coefficients.ravel(), rtol=1e-8)
    assert features["b -> a, lag 1"] == pytest.approx(coefficients[0, 0, 1])
    with pytest.raises(ew.InputError, match="'1' is constant"):
        dynamics.var_features(series * [1, 0, 1], order)


@pytest.mark.parametrize("ridge", [False, True])
def test_leave_one_out_against_scikit_learn(ridge):
    rng = np.random.default_rng(5)
    features = rng.normal(size=(33, 9)) * np.logspace(-2, 2, 9)
    outcome = 50 + 100 * features[:, 0] + rng.normal(size=33)
    model = make_pipeline(StandardScaler(), RidgeCV(PENALTIES) if ridge else LinearRegression())
    misses = cross_val_predict(
        model, features, stats.zscore(outcome), cv=LeaveOneOut()
    ) - stats.zscore(outcome)
    assert dynamics.leave_one_out(features, outcome, ridge=ridge) == pytest.approx(
        np.mean(misses**2)
    )


def test_the_table_has_baselines_reasons_and_pvalues_corrected_over_all_cells():
    rng = np.random.default_rng(6)
    sets = {
        name: pd.DataFrame(rng.normal(size=(20, k)))
        for name, k in [("a", 2), ("b", 4), ("wide", 18)]
    }
    outcomes = pd.DataFrame(
        {"y": sets["a"][0] + 1.2 * rng.normal(size=20), "z": rng.normal(size=20)}
    )
    table = dynamics.predict(sets | {"none": "constant"}, outcomes[::-1], rng=1).set_index(
        ["outcome", "features"]
    )
    least = [
        min(
            dynamics.leave_one_out(sets[name].to_numpy(), shuffled[:, k])
            for name in "ab"
            for k in (0, 1)
        )
        for shuffled in (rng.permutation(outcomes.to_numpy()) for _ in range(1000))
    ]
    assert table["pvalue_adjusted"].min() == pytest.approx(
        np.mean(np.array(least) <= table["mse"].min()), abs=0.04
    )
    assert table["mse"]["y", "a"] == pytest.approx(dynamics.leave_one_out(sets["a"], outcomes["y"]))
    assert table["baseline"].iloc[0] == pytest.approx((20 / 19) ** 2)
    assert table["reason"]["y"].tolist()[2:] == [
        "18 features need 21 people, or `ridge=True`",
        "constant",
    ]
    holed = dynamics.predict(sets["a"], outcomes.assign(z=outcomes["z"][3:]), n_resamples=19)
    assert holed["n"].tolist() == [20, 17]


def test_groups_are_compared_much_as_by_welchs_test():
    rng, labels = np.random.default_rng(7), pd.Series(["a"] * 25 + ["b"] * 60)
    features = pd.DataFrame(
        rng.normal(size=(85, 6)) * np.where(labels == "a", 3, 1)[:, None]
    ).assign(flat=1.0)
    table = dynamics.compare_groups(features, labels[::-1], rng=1)
    expected = stats.ttest_ind(features.iloc[25:, :6], features.iloc[:25, :6], equal_var=False)
    np.testing.assert_allclose(table["pvalue"], [*expected.pvalue, 1], atol=0.05)
    np.testing.assert_allclose(table["difference"], features[25:].mean() - features[:25].mean())


def test_the_pipeline_finds_an_outcome_that_drives_the_coupling_and_not_a_shuffled_one():
    recordings, people = coupled_recordings(np.random.default_rng(0), 40, 8)
    people = people.assign(shuffled=people["score"].to_numpy()[::-1], half=people["score"] > 0.5)
    options = {
        "sfreq": 100,
        "bands": ["beta"],
        "thresholds": [0.2, 1],
        "n_resamples": 199,
        "rng": 1,
    }
    result = dynamics.analyse(
        recordings, people[::-1], outcome=["score", "shuffled"], group="half", **options
    )
    found = result.predictions.groupby("outcome")["beats_chance"].any()
    assert found.to_dict() == {"score": True, "shuffled": False}
    assert result.tests["pvalue"]["features"] <= 0.05
    assert "SL >= 1" in note(result, "Not estimable")
    graphs = likelihood(recordings["P3"], 100, band="beta")
    own = result.features.set_index(["mode", "participant"]).loc["weighted", "P3"].drop("band")
    np.testing.assert_allclose(
        own.astype(float), dynamics.var_features(dynamics.graph_measures(graphs))
    )
    alone = dynamics.analyse(recordings, people, outcome="shuffled", n_jobs=1, **options)
    assert str(alone).startswith("Nothing beats chance")
    assert "mean only" in str(alone)


@pytest.mark.parametrize(
    ("pattern", "ids"),
    [
        ("sub-{:02}_run-1.edf", [10, 1, 2]),
        ("study2_sub{}.edf", [10, 1, 2]),
        ("T1_{:03}_2.edf", ["10", "01", "02"]),
        ("S{}rest.edf", ["S10", "S1", "s2"]),
        ("sub-{}/eeg.edf", ["sub-10", "sub-1", "sub-2"]),
    ],
)
def test_recordings_are_matched_by_id_and_never_by_row_number(pattern, ids):
    people = pd.DataFrame({"No": [1, 2, 10], "participant_id": ids, "truth": [10, 1, 2]})
    table, files = matched(dict.fromkeys(pattern.format(k) for k in (1, 2, 10)), people, [])
    assert list(files.values()) == [pattern.format(k) for k in table["truth"]]


def test_a_name_that_fits_two_people_is_refused():
    with pytest.raises(ew.InputError, match="could belong to '1' and '5'"):
        matched(dict.fromkeys(["T1_05.edf", "T2_07.edf"]), pd.DataFrame({"id": [1, 2, 5, 7]}), [])


def test_arrays_need_no_mne():
    code = (
        "import sys; sys.modules['mne'] = None; import numpy as np, edgewise as ew; "
        "ew.dynamics.synchronization_likelihood(np.random.rand(3, 900), 250, band='beta'); "
        "ew.dynamics.read_recording('a.edf')"
    )
    assert (
        "edgewise[eeg]"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
