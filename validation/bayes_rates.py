"""Coverage, false evidence and power of the Bayesian comparison.

    python validation/bayes_rates.py [--datasets 200] [--only TEXT] [TABLE ...]

Prints the tables of docs/bayes.md. The model is the default one; the chains are shorter.
"""

from functools import cache, partial

import numpy as np
from edge_populations import Case, partials_of
from populations import gaussian_rows, likert, random_precision, shared_table
from tabulating import Table, main

import edgewise as ew
from edgewise import simulate

QUICK = {"chains": 16, "max_sweeps": 256, "check_scales": (), "n_jobs": 1, "progress": False}


def population(rng, case):
    """A function from (rows, whether the first edge is removed) to values; and the options."""
    kind, p, _ = case
    if kind == "Binary":
        ising = simulate.Ising.random(p, 0.3, rng=rng)
        return lambda n, removed: ising.with_edge("x1", "x2", 1.5 * (not removed)).rows(n, rng), {}
    if kind == "Ordinal, unequal means":
        return partial(
            _shifted_ratings, rng, simulate.random_weights(p, 0.6, low=0.05, high=0.15, rng=rng)
        ), {}
    precision = random_precision(rng, p, 0.4)
    precision[0, 1] = precision[1, 0] = 0
    precision[:2, :2] += 0.45 * np.array([[1, -1], [-1, 1]])

    def cut(n, removed):
        own = precision.copy()
        own[0, 1] = own[1, 0] = precision[0, 1] * (not removed)
        values = gaussian_rows(rng, n, own)
        if kind.startswith("Ordinal"):
            values = likert(values)
        elif kind == "Mixed":
            values[:, 1::3], values[:, 2::3] = likert(values[:, 1::3]), values[:, 2::3] > 0.3
        elif kind == "Continuous, unequal spreads":
            values = values * rng.uniform(0.5, 2, p) + rng.normal(size=p)
        return np.where(rng.random(values.shape) < 0.1 * ("gaps" in kind), np.nan, values)

    assert 0.3 < partials_of(precision)[0, 1] < 0.32
    return cut, {"missing": "impute"} if "gaps" in kind else {}


def _shifted_ratings(rng, weights, n, removed):
    """Seven answers from the model itself. Every call has other thresholds."""
    weights, scores = weights.copy(), np.arange(7)
    weights[0, 1] = weights[1, 0] = 0.2 * (not removed)
    slopes = rng.uniform(-0.4, 0.4, len(weights)) - 3 * weights.sum(axis=1)
    return ordinal_rows(rng, n, weights, np.outer(slopes, scores) - 0.3 * (scores - 3) ** 2)


def _covered(table):
    return (table["low"] * table["high"] <= 0).mean()


def identical(rng, case):
    draw, options = population(rng, case)
    rows = {g: draw(n, False) for g, n in enumerate(case.sizes)}
    test = partial(ew.bayes_test, rng=rng, **options, **QUICK)
    default, classic = test(rows), test(rows, classic=True, max_sweeps=128)
    changed = test(rows | {0: draw(case.sizes[0], True)}, max_sweeps=128).edges
    by_pair = [r.contrasts if len(rows) > 2 else r.edges for r in (default, classic)]
    comparable = len(rows) == 2 and "unequal" not in case.kind
    return [
        _covered(by_pair[0]),
        _covered(default.thresholds) if comparable else np.nan,
        (default.edges["verdict"] == "different").any(),
        changed["verdict"][0] == "different",
        _covered(by_pair[1]),
        (classic.edges["verdict"] == "different").any(),
    ]


@cache
def like_boredom():
    """The weights, thresholds (node, category) and means of the boredom items, over both groups."""
    table = shared_table("boredom")
    fit = ew.bayes_test(table, "language", select_differences=False, classic=True, rng=1, **QUICK)
    weights = np.mean([network.weights for network in fit.networks.values()], axis=0)
    thresholds = fit.thresholds.filter(regex="^weight_").mean(axis=1).to_numpy().reshape(8, 6)
    return weights, np.pad(thresholds, ((0, 0), (1, 0))), table.iloc[:, 1:].mean().to_numpy() - 1


def ordinal_rows(rng, n, weights, thresholds):
    """With a threshold for the lowest answer too."""
    return simulate.Ordinal(weights, thresholds[:, 1:] - thresholds[:, :1]).rows(n, rng)


def removed(rng, case):
    """One of the four edges nearest the median goes; the thresholds keep the items' means."""
    weights, thresholds, means = like_boredom()
    a, b = np.triu_indices(8, 1)
    edge = rng.choice(np.argsort(weights[a, b])[12:16])
    fewer, shifted = weights.copy(), thresholds.copy()
    for i, j in [(a[edge], b[edge]), (b[edge], a[edge])]:
        fewer[i, j] = 0
        shifted[i] += weights[i, j] * means[j] * np.arange(7)
    models = [(weights, thresholds), (fewer, shifted)]
    rows = {g: ordinal_rows(rng, n, *models[g]) for g, n in enumerate(case.sizes)}
    found = []
    for classic in (False, True):
        edges = ew.bayes_test(rows, classic=classic, rng=rng, **QUICK).edges
        found += [edges["verdict"][edge] == verdict for verdict in ("same", "different")]
        truth = (fewer - weights)[a, b]
        found.append(np.mean((edges["low"] <= truth) & (truth <= edges["high"])))
    return found


TABLES = {
    "identical": Table(
        identical,
        200,
        ["Covered", "Thresholds", "Any different", "Power", "Classic, covered", "Classic, any"],
        [
            Case("Binary", 8, (500, 500)),
            Case("Ordinal", 6, (300, 300)),
            Case("Continuous", 6, (300, 300)),
            Case("Mixed", 6, (300, 300)),
            Case("Binary", 6, (200, 400, 600)),
            Case("Ordinal, unequal means", 4, (300, 300)),
            Case("Continuous, unequal spreads", 6, (150, 450)),
            Case("Ordinal, 10% gaps", 6, (300, 300)),
        ],
    ),
    "removed": Table(
        removed,
        200,
        ["Same", "Different", "Covered", "Classic, same", "Classic, different", "Classic, covered"],
        [Case("Like boredom", 8, (496, 490))],
    ),
}

if __name__ == "__main__":
    main(TABLES, __doc__)
