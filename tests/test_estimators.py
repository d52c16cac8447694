import math
import pickle

import numpy as np
import oracles
import pytest
import shortcuts
from populations import gaussian_rows, observations, random_precision

import edgewise as ew
from edgewise import simulate
from edgewise.kernels import lanes
from edgewise.kernels.compiling import kernel

NOT_CANCELLED = np.zeros(1, np.uint8)


def assert_same_network(ours, theirs, tolerance):
    np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=0)
    np.testing.assert_array_equal(np.asarray(ours) != 0, np.abs(theirs) > 1e-9)


@pytest.mark.parametrize(
    ("n", "p", "density", "gamma"),
    [(300, 6, 0.5, 0.5), (40, 9, 0.3, 0), (3000, 5, 1, 0.25), (200, 2, 1, 0.5)],
)
def test_glasso_against_scikit_learn(n, p, density, gamma):
    rng = np.random.default_rng(n)
    rows = gaussian_rows(rng, n, random_precision(rng, p, density))
    expected = oracles.glasso(rows, gamma)
    assert np.abs(expected).max() > 0.1
    assert_same_network(ew.estimate(rows, ew.Glasso(gamma=gamma)).weights, expected, 1e-6)


@pytest.mark.parametrize(
    ("n", "p", "density", "rule"),
    [(400, 6, 0.5, "and"), (120, 8, 0.4, "or"), (4000, 4, 1, "and"), (300, 2, 1, "and")],
)
def test_ising_against_a_general_optimiser(n, p, density, rule):
    rng = np.random.default_rng(n)
    even = simulate.Ising.random(p, density, rng=rng)
    rows = simulate.Ising(even.weights, even.thresholds + rng.normal(size=p)).rows(n, rng)
    expected = oracles.ising(rows, rule=rule)
    assert np.abs(expected).max() > 0.1
    assert_same_network(ew.estimate(rows, ew.Ising(rule=rule)).weights, expected, 1e-5)


def test_an_item_with_one_positive_has_no_edges_and_does_not_count(binary):
    items = binary.drop(columns="group")
    network = ew.estimate(items.assign(rare=np.arange(len(items)) == 3))
    assert not network.weights["rare"].any()
    np.testing.assert_allclose(
        network.weights.iloc[:-1, :-1], ew.estimate(items).weights, atol=1e-7
    )
    assert "'rare'" in network.notes[-1]


@pytest.mark.parametrize("name", ["correlation", "partial_correlation"])
@pytest.mark.parametrize("p", [2, 3, 4, 7, 12])
def test_unpenalised_estimators_against_numpy(name, p):
    rows = np.random.default_rng(p).exponential(size=(211, p)).cumsum(axis=1)
    np.testing.assert_allclose(
        ew.estimate(rows, name).weights, getattr(oracles, name)(rows), atol=1e-12
    )


@pytest.mark.parametrize(
    ("estimator", "data"),
    [
        (ew.Glasso(), "survey"),
        (ew.PartialCorrelation(), "survey"),
        (ew.Correlation(), "continuous"),
        (ew.Ising(), "binary"),
    ],
)
def test_a_batch_of_counts_equals_repeating_the_rows(request, estimator, data):
    rows = request.getfixturevalue(data).drop(columns="group").to_numpy(float)
    counts = np.random.default_rng(0).poisson(1, (9, 2, len(rows)))
    fitter = pickle.loads(pickle.dumps(estimator.prepare(observations(rows))))
    fits = fitter.fit(counts.astype(np.float32), NOT_CANCELLED, precise=False)
    for draw, group in np.ndindex(9, 2):
        expected = ew.estimate(np.repeat(rows, counts[draw, group], axis=0), estimator).weights
        np.testing.assert_allclose(
            fits.networks[draw, group, 0], expected, atol=fitter.accuracy, rtol=0
        )


def test_nearly_collinear_resamples_keep_their_accuracy():
    rng = np.random.default_rng(3)
    rows = rng.normal(size=(100, 1)) + 1e-3 * rng.normal(size=(100, 5))
    fits = (
        ew.PartialCorrelation()
        .prepare(observations(rows))
        .fit(np.ones((1, 1, 100)), NOT_CANCELLED, precise=False)
    )
    np.testing.assert_allclose(fits.networks[0, 0, 0], oracles.partial_correlation(rows), atol=1e-6)


def test_glasso_with_more_nodes_than_rows():
    rng = np.random.default_rng(4)
    rows = rng.normal(size=(30, 40))
    rows[:, 1] = rows[:, 0] + 0.1 * rows[:, 1]
    weights = ew.estimate(rows, ew.Glasso(gamma=0.25)).weights.to_numpy()
    assert np.unravel_index(weights.argmax(), weights.shape) == (0, 1)
    np.testing.assert_allclose(
        weights, ew.estimate(rows, shortcuts.FullGlasso(0.25)).weights, atol=1e-6
    )


@pytest.mark.parametrize(
    ("family", "kind"),
    [
        (family, kind)
        for family, (*_, kinds) in shortcuts.FAMILIES.items()
        for kind in kinds
        if kind != "real"
    ],
)
def test_shortcuts_select_the_full_paths_model(family, kind):
    for seed in range(3):
        counts = shortcuts.compare(family, kind, [7, seed])
        assert counts["differ: reported"] == counts["failed"] == 0


@kernel
def exp_and_log(x, exps, logs):
    for i in range(len(x)):
        exps[i] = lanes.exp(x[i])
        logs[i] = lanes.log(exps[i])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_vector_exp_and_log_are_exact_to_rounding(dtype):
    x, exps, logs = (lanes.LaneArray(dtype, 500) for _ in range(3))
    x.values[...] = np.random.default_rng(0).uniform(-40, 40, x.values.shape)
    exp_and_log(x, exps, logs)
    eps = np.finfo(dtype).eps
    np.testing.assert_allclose(exps.values, math.e ** x.values.astype(float), rtol=64 * eps)
    np.testing.assert_allclose(
        logs.values, np.log(exps.values.astype(float)), rtol=4 * eps, atol=eps
    )


@pytest.mark.parametrize(
    ("data", "expected"),
    [("binary", "Ising"), ("survey", "graphical lasso"), ("continuous", "graphical lasso")],
)
def test_auto_says_what_it_chose(request, data, expected):
    network = ew.estimate(request.getfixturevalue(data).drop(columns="group"))
    assert expected in str(network)
    assert network.global_strength == pytest.approx(network.edges["weight"].abs().sum())


def test_auto_names_the_columns_that_made_it_choose_mixed(survey):
    network = ew.estimate(survey.drop(columns="group").assign(smoker=np.arange(400) % 2))
    assert "mixed graphical model" in network.estimator
    assert "only two answers in 'smoker'" in network.notes[-1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ew.Glasso(gamma=-1), "gamma"),
        (lambda: ew.Ising(gamma=math.nan), "gamma"),
        (lambda: ew.Ising(rule="xor"), "'and', 'or'"),
        (lambda: ew.Correlation(correlation="kendall"), "'pearson'"),
    ],
)
def test_bad_estimator_options(make, message):
    with pytest.raises(ew.InputError, match=message):
        make()
