"""What holds for any input. validation/hostile.py tries many more tables of the same kinds."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from hostile import DAMAGE, FEW, METHODS, outcome, require_finite, scores
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import edgewise as ew
from edgewise import dynamics, simulate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
TABLE = scores(np.random.default_rng(0))
NODES = list(TABLE.columns[:-1])
# One that is quick, and refuses least
QUICK = dict.fromkeys(["estimate", "stability", "permutation", "power"], "correlation")


def options_of(method):
    return {"estimator": QUICK[method]} if method in QUICK else {}


@cache
def usual(method):
    return outcome(method, TABLE, **options_of(method))


def weights(result):
    networks = {None: result} if isinstance(result, ew.Network) else result.networks
    return {key: network.weights.loc[NODES, NODES] for key, network in networks.items()}


@pytest.mark.parametrize("damage", DAMAGE)
def test_any_table_gives_a_finite_result_or_an_input_error(damage):
    """Each kind of damage meets the cheapest method, and two of the others in turn."""
    table, turn = DAMAGE[damage](TABLE), list(DAMAGE).index(damage)
    before = table.copy()
    for method in {"estimate", *np.roll(list(METHODS), -2 * turn)[:2]}:
        outcome(method, table, **options_of(method))
    assert_frame_equal(table, before)


@pytest.mark.parametrize(
    ("method", "damage", "message"),
    [
        ("temporal", "largest float", "as good as infinite, in row 0"),
        ("permutation", "far outlier", "'q0' runs from .* but varies by only .* in group '1'"),
        ("bayes", "far other units in a group", "the same units"),
        ("bayes", "groups far apart", "spread of 'q0'"),
        ("lrt", "zero in a group", "no variation in 'q0'"),
    ],
)
def test_what_cannot_be_computed_with_is_named(method, damage, message):
    with pytest.raises(ew.InputError, match=message):
        METHODS[method](DAMAGE[damage](TABLE))


def test_extreme_units_are_rescaled_with_a_note_also_in_clusters():
    table, design = TABLE.assign(school=TABLE.index % 24), {"cluster": "school"}
    huge, plain = (outcome("permutation", t, **design) for t in (DAMAGE["huge"](table), table))
    assert_frame_equal(huge.edges, plain.edges, atol=1e-6)
    assert [note for note in huge.notes if "Rescaled" in note and "'q0'" in note]
    assert not [note for note in plain.notes if "Rescaled" in note]


def test_the_likelihood_ratio_settles_as_a_copy_comes_nearer():
    for seed in range(5):
        table = scores(np.random.default_rng(seed))
        near, nearer = (
            outcome("lrt", table.assign(q0=table["q1"] + gap * table["q0"])) for gap in (3e-4, 3e-5)
        )
        assert_allclose(nearer.edges["pvalue"], near.edges["pvalue"], atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_order_names_and_units_leave_the_networks_as_they_are(method):
    rng = np.random.default_rng(1)
    changed = TABLE.assign(**(TABLE[NODES] + rng.normal(size=4)) * [1e-200, 1e-9, 1e9, 1e200])
    changed = changed.sample(frac=1, random_state=rng).iloc[:, ::-1]
    changed["group"] = 1 - changed["group"]
    found = weights(outcome(method, changed, **options_of(method)))
    swapped = {0: 1, 1: 0}
    assert len(found) == len(weights(usual(method))) > 0
    for key, expected in weights(usual(method)).items():
        other = (swapped[key[0]], key[1]) if isinstance(key, tuple) else swapped.get(key, key)
        # The Bayesian weights are means of a few thousand draws.
        assert_allclose(found[other], expected, atol=0.03 if method == "bayes" else 1e-6)


@pytest.mark.parametrize("method", ["lrt", "bootstrap", "debiased", "temporal"])
def test_a_reversed_item_turns_the_signs_of_its_edges_and_no_pvalue(method):
    edges = outcome(method, TABLE.assign(q2=5 - 3 * TABLE["q2"])).edges
    signs = np.where((edges["node_a"] == "q2") != (edges["node_b"] == "q2"), -1, 1)
    assert_allclose(edges["difference"] * signs, usual(method).edges["difference"], atol=1e-6)
    # In the debiased test the relabelled fits change a little, as with another seed.
    leeway = edges["pvalue_mcse"] if method == "debiased" else 1e-4
    assert (abs(edges["pvalue"] - usual(method).edges["pvalue"]) <= leeway).all()


def test_calls_at_once_give_what_they_give_alone():
    def run(method):
        return METHODS[method](TABLE, **options_of(method)).to_json()

    methods = [method for method in METHODS if method != "estimate"]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, methods)) == [usual(method).to_json() for method in methods]


def test_the_outputs_of_equal_groups_are_the_same_at_once_and_alone(tmp_path):
    result = outcome("lrt", DAMAGE["equal groups"](TABLE))

    def written(turn):
        result.save(file := tmp_path / str(turn))
        ew.load(file).plot(path=file.with_suffix(".svg"))
        result.report(file.with_suffix(".html"))
        return [file.with_suffix(suffix).read_bytes() for suffix in ("", ".svg", ".html")]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(written, [0, 1])) == [written(2)] * 2


def odd_arrays(values):
    with np.errstate(all="ignore"):
        largest = values / np.abs(values).max() * 1.7e308
        scaled = [values * factor for factor in (1e160, 1e-170, 0, np.nan, np.inf, 1j)]
    shaped = [values[:0], values[:1], values[..., :0], values[..., :1], values[None]]
    return [largest, *scaled, *shaped, np.ones_like(values), np.full(values.shape, "a"), None, 3]


_rng = np.random.default_rng(2)
SIGNALS, FEATURES, OUTCOME = (_rng.normal(size=shape) for shape in [(4, 900), (20, 3), 20])
GRAPHS = np.array([simulate.random_weights(4, 1, low=0, high=0.3, rng=k) for k in range(9)])
STEPS = {
    "read_recording": (SIGNALS, lambda x: dynamics.read_recording(x, 100).signals),
    "band_filter": (SIGNALS, lambda x: dynamics.band_filter(x, 100, band="beta").signals),
    "synchronization": (
        SIGNALS,
        lambda x: dynamics.synchronization_likelihood(x, 100, band="beta").weights,
    ),
    "graph_measures": (GRAPHS, lambda x: dynamics.graph_measures(x)[1:]),
    "var_features": (FEATURES, dynamics.var_features),
    "leave_one_out": (FEATURES, lambda x: dynamics.leave_one_out(x, OUTCOME, ridge=True)),
    "outcome": (OUTCOME, lambda y: dynamics.predict(FEATURES, y, **FEW)["pvalue"]),
    "predict": (FEATURES, lambda x: dynamics.predict(x, OUTCOME, **FEW)["mse"].dropna()),
    "compare_groups": (FEATURES, lambda x: dynamics.compare_groups(x, OUTCOME > 0, **FEW)),
    "Gaussian": (GRAPHS[0], lambda x: simulate.Gaussian(x).sample(9)),
    "Ising": (GRAPHS[0], lambda x: simulate.Ising(x).sample(9)),
    "thresholds": (GRAPHS[0], lambda x: simulate.Ordinal(GRAPHS[0], x).sample(9)),
    "Correlations": (
        np.corrcoef(FEATURES.T),
        lambda x: ew.likelihood_ratio_test(dict.fromkeys("ab", ew.Correlations(x, n=50))).tests,
    ),
}


@pytest.mark.parametrize("step", STEPS)
def test_any_array_gives_finite_numbers_or_an_input_error(step):
    values, call = STEPS[step]
    assert np.size(call(values))
    for odd in odd_arrays(values):
        with suppress(ew.InputError):
            found = call(odd)
            numbers = found.select_dtypes("float") if isinstance(found, pd.DataFrame) else found
            assert np.isfinite(np.asarray(numbers)).all()


def test_preprocessing_refuses_what_it_cannot_do():
    pytest.importorskip("mne")
    for message, call in {
        "ICA needs": partial(dynamics.preprocess, SIGNALS[:2], 100, ica=[0]),
        "signals for ICA": partial(dynamics.preprocess, SIGNALS * 1e160, 100, ica=[0]),
        "Check `sfreq=`": partial(dynamics.preprocess, SIGNALS, 0.01),
        "s long": partial(dynamics.band_filter, SIGNALS, 100, band=(1, 49.9999999)),
        "map names to functions": partial(dynamics.graph_measures, GRAPHS, measures="density"),
    }.items():
        with pytest.raises(ew.InputError, match=message):
            call()


def test_the_order_and_units_of_channels_people_and_features_do_not_matter():
    order, units = [2, 0, 3, 1], np.array([1e-30, -1, 1e30])
    plain, changed = (
        dynamics.synchronization_likelihood(signals, 100, band="beta")
        for signals in (SIGNALS, SIGNALS[order] * [[2**-20], [-1], [2**90], [8]])
    )
    assert_array_equal(changed.weights, plain.weights[:, order][:, :, order])
    assert_frame_equal(dynamics.graph_measures(changed), dynamics.graph_measures(plain))
    slopes = dynamics.var_features(FEATURES * units).to_numpy().reshape(3, 3)
    assert_allclose((slopes * units / units[:, None]).ravel(), dynamics.var_features(FEATURES))
    for ridge in (False, True):
        assert dynamics.leave_one_out(
            (FEATURES * units)[::-1, ::-1], 7 - 3 * OUTCOME[::-1], ridge=ridge
        ) == pytest.approx(dynamics.leave_one_out(FEATURES, OUTCOME, ridge=ridge))
    plain, changed = (
        dynamics.compare_groups(features, labels, **FEW)
        for features, labels in [(FEATURES, OUTCOME > 0), (FEATURES * units, OUTCOME > 0)]
    )
    assert_allclose(changed["difference"], plain["difference"] * units)
    assert_allclose(changed["pvalue_adjusted"], plain["pvalue_adjusted"])


def test_a_study_of_recordings_does_not_depend_on_their_order_and_units():
    signals = dict(zip("abcdef", np.random.default_rng(3).normal(size=(6, 3, 1500)), strict=True))
    people = pd.DataFrame({"participant_id": list(signals), "score": OUTCOME[:6]})
    options = {"sfreq": 100, "bands": "beta", "thresholds": [], "ridge": True, "outcome": "score"}
    changed = {person: signals[person] * 2.0**-600 for person in reversed(signals)}
    plain, found = (dynamics.analyse(own, people, **options, **FEW) for own in (signals, changed))
    require_finite(found)
    assert_frame_equal(found.predictions, plain.predictions)


@pytest.mark.parametrize("name", ["~draft", "~draft/a.csv", "a\0b", "x" * 5000, None])
def test_any_path_is_read_or_refused(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for opening in (
        ew.read,
        ew.load,
        ew.estimate,
        lambda path: ew.estimate(f"{path}.h5ad"),
        lambda path: ew.estimate(ew.Layers({"rna": path}, TABLE)),
        lambda path: dynamics.read_recording(f"{path}.edf"),
        lambda path: dynamics.analyse(path, TABLE, group="group"),
    ):
        with pytest.raises(ew.InputError):
            opening(name)


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("./~draft.csv", index=False)
    result = METHODS["debiased"]("~draft.csv", checkpoint="~kept")
    assert_frame_equal(result.edges, usual("debiased").edges)
    assert (tmp_path / "~kept").is_dir()
