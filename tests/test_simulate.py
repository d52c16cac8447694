import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import edgewise as ew
from edgewise.simulate import Gaussian, Ising, Ordinal, fields, random_weights
from edgewise.simulate.pilot import with_prevalences

ROWS = 40_000


def enumerated(weights, thresholds):
    """Every pattern of answers with its chance, from the model's definition."""
    scales = [[0.0, *row[~np.isnan(row)]] for row in thresholds]
    states = list(itertools.product(*(range(len(scale)) for scale in scales)))
    logs = [
        sum(scale[answer] for scale, answer in zip(scales, state, strict=True))
        + sum(weights[a, b] * state[a] * state[b] for a in range(len(state)) for b in range(a))
        for state in states
    ]
    mass = np.exp(logs - np.max(logs))
    return states, mass / mass.sum()


def fit_pvalue(rows, states, chances):
    counts = pd.Series(map(tuple, rows.astype(int))).value_counts().to_dict()
    assert counts.keys() <= set(states)
    seen, expected = np.array([counts.get(state, 0) for state in states]), chances * len(rows)
    rare = expected < 5
    pooled = [np.append(c[~rare], c[rare].sum() + 1e-9) for c in (seen, expected)]
    return stats.chisquare(*pooled).pvalue


def field(name):
    rng = np.random.default_rng(len(name))
    weights, everywhere = random_weights(6, 0.6, low=0.3, high=1.5, rng=rng), 1 - np.eye(6)
    if name == "ising":
        return Ising(weights, rng.normal(size=6) - 1)
    if name == "two far modes":  # which single updates hardly ever travel between
        return Ising(4 * everywhere, -10 + np.linspace(0, 0.3, 6))
    if name == "strong edges of both signs":
        return Ising(5 * weights)
    if name == "ordinal":
        return Ordinal(weights[:4, :4] / 2, categories=4)
    if name == "strong ordinal":
        return Ordinal(1.5 * everywhere[:4, :4], np.outer(np.linspace(-4.6, -4.3, 4), [1, 2]))
    return Ordinal(weights[:3, :3], [[0.5, np.nan, np.nan], [0, -1, np.nan], [0.3, -1, -3]])


FIELDS = ["ising", "two far modes", "strong edges of both signs", "ordinal", "strong ordinal"]


@pytest.mark.parametrize("chains", [False, True])
@pytest.mark.parametrize("name", [*FIELDS, "unequal scales"])
def test_fields_against_enumeration(name, chains, monkeypatch):
    if chains:  # as for a network that is too dense to sum over
        monkeypatch.setattr(fields, "_MOST_ENTRIES", 0)
    population = field(name)
    thresholds = population.thresholds.to_numpy().reshape(len(population.nodes), -1)
    states, chances = enumerated(population.matrix, thresholds)
    rows = population.sample(ROWS // (1 + chains), rng=1).to_numpy()
    assert fit_pvalue(rows, states, chances) > 0.001
    assert fit_pvalue(rows, *enumerated(population.matrix * 0.9, thresholds)) < 0.001
    assert abs(np.corrcoef(rows[1:, 0], rows[:-1, 0])[0, 1]) < 0.03


def test_gaussian_rows_have_the_stated_partial_correlations():
    population = Gaussian({("a", "b"): 0.9, ("b", "c"): -0.3, ("c", "d"): 0.2})
    rows = population.sample(ROWS, rng=1)
    for a, b in itertools.combinations("abcd", 2):
        others = rows.drop(columns=[a, b])
        left = rows[[a, b]] - others.to_numpy() @ np.linalg.lstsq(others, rows[[a, b]])[0]
        assert left.corr().iloc[0, 1] == pytest.approx(population.weights[a][b], abs=0.02)
    assert min(stats.kstest(rows[node], "norm").pvalue for node in rows) > 0.001


def test_cut_scores_against_the_normal_distribution():
    rows = Gaussian([[0, 0.6], [0.6, 0]], cuts=[-0.5, 1]).sample(ROWS, rng=1).to_numpy()
    ends, normal = [-8, -0.5, 1, 8], stats.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]])
    states = list(itertools.product([1, 2, 3], repeat=2))
    chances = np.array(
        [normal.cdf([ends[a], ends[b]], lower_limit=[ends[a - 1], ends[b - 1]]) for a, b in states]
    )
    assert fit_pvalue(rows, states, chances / chances.sum()) > 0.001


def test_default_thresholds_keep_items_at_one_half_after_a_change():
    changed = Ising.random(8, 0.5, rng=1).cut_edges(0.5, rng=1)
    states, chances = enumerated(changed.matrix, changed.thresholds.to_numpy()[:, None])
    np.testing.assert_allclose(chances @ np.array(states), 0.5)


@pytest.mark.parametrize("strength", [0.5, 2])
def test_thresholds_are_found_for_given_prevalences(strength):
    weights = Ising(strength * random_weights(8, 0.6, low=0.5, high=1.5, negative=0, rng=2)).weights
    wanted = np.linspace(0.05, 0.6, 8)
    found = with_prevalences(weights, wanted)
    states, chances = enumerated(found.matrix, found.thresholds.to_numpy()[:, None])
    np.testing.assert_allclose(chances @ np.array(states), wanted, atol=0.015)


@pytest.mark.parametrize("kind", [Gaussian, Ising, Ordinal])
def test_alterations_change_what_they_name_and_leave_the_original(kind):
    population = kind.random(12, 0.3, rng=3)
    before, (a, b) = population.weights, population.strongest_edge
    assert abs(before[a][b]) == before.abs().to_numpy().max()
    change = population.scale_strongest(0.5).weights - before
    assert (np.count_nonzero(change), change[b][a]) == (2, -before[a][b] / 2)
    fewer = population.cut_edges(0.25, rng=1).weights
    assert np.count_nonzero(fewer) == pytest.approx(0.75 * np.count_nonzero(before), abs=1)
    assert ((fewer == before) | (fewer == 0)).all(axis=None)
    pd.testing.assert_frame_equal(population.weights, before)
    pd.testing.assert_frame_equal(population.sample(9, rng=4), population.sample(9, rng=4))


def test_weights_from_a_file_a_triangle_or_an_estimate(tmp_path, continuous):
    (file := tmp_path / "w.csv").write_text(";a;b;c\na;;;\nb;0,3;;\nc;0;-0,2;\n")
    stated = Gaussian({("a", "b"): 0.3, ("b", "c"): -0.2})
    pd.testing.assert_frame_equal(Gaussian(file).weights, stated.weights)
    network = ew.estimate(continuous.drop(columns="group"))
    np.testing.assert_array_equal(Gaussian(network).weights, network.weights)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Gaussian(0.6 * (1 - np.eye(3))), "Multiplying all by 0.82"),
        (lambda: Gaussian(np.eye(3)), "diagonal"),
        (lambda: Gaussian([[0, 0.1], [0.2, 0]]), "differs between the two triangles"),
        (lambda: Gaussian([[0, 0.1, 0], [0.1, 0]]), "square"),
        (lambda: Ising([[0, np.inf], [np.inf, 0]]), "too large"),
        (lambda: Ising(np.zeros((3, 3)), [0, 1]), "a row for each of the 3 nodes"),
        (lambda: Ising({("a", "b"): 1}, {"a": 0, "bb": 1}), "Did you mean 'bb'"),
        (lambda: Ising.random(5, 2), "density"),
        (lambda: Ising.random(5, 0.5).sample(10**12), "`n=`"),
        (lambda: Ising.random(5, 0.5).with_edge("x1", "x9", 1), "x9"),
    ],
)
def test_bad_populations_are_refused(make, message):
    with pytest.raises(ew.InputError, match=message):
        make()
