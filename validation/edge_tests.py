"""Error rates and power of the likelihood-ratio, bootstrap and debiased tests.

    python validation/edge_tests.py [--datasets N] [--only TEXT] [TABLE ...]

Prints the tables of docs/edge-calibration.md.
"""

from functools import partial

import numpy as np
from edge_populations import Case, equal_networks, flipped_pairs, partials_of
from populations import gaussian_rows, random_precision
from tabulating import Table, main

import edgewise as ew

QUIET = {"n_jobs": 1, "progress": False}


def _any_edge(result):
    return (result.edges["pvalue_adjusted"] <= result.settings["alpha"]).any()


def _rates(result):
    each = (result.edges["pvalue"] <= 0.05).mean()
    return [each, _any_edge(result), result.tests["pvalue"]["overall"] <= 0.05]


def likelihood_ratio(rng, case):
    table, options, _ = equal_networks(rng, case)
    test = partial(ew.likelihood_ratio_test, table, "group", **options, **QUIET)
    return [*_rates(test()), _rates(test(wald=True))[0], *_rates(test(classic=True))[:2]]


def bootstrap(rng, case):
    table, options, _ = equal_networks(rng, case)
    test = partial(ew.bootstrap_test, table, "group", n_resamples=499, rng=rng, **options, **QUIET)
    default, others = test(), [{"interval": "percentile"}, {"interval": "bca"}, {"scale": "fisher"}]
    results = [default, *(test(**other) for other in others), test(classic=True)]
    covered = [(r.edges["low"] * r.edges["high"] <= 0).mean() for r in results]
    return [*covered, *_rates(default)[1:], default.edges["robust"].any()]


def unequal(rng, case):
    """Networks that are drawn apart, so that the intervals have a true difference to cover."""
    precisions = [random_precision(rng, case.nodes, min(0.4, 4 / case.nodes)) for _ in case.sizes]
    rows = {g: gaussian_rows(rng, n, precisions[g]) for g, n in enumerate(case.sizes)}
    first, second = networks = [partials_of(precision) for precision in precisions]
    upper = np.triu_indices(case.nodes, 1)
    result = ew.bootstrap_test(rows, n_resamples=499, rng=rng, measures="strength", **QUIET)
    strength, difference = np.abs(networks[0]).sum(axis=1), (second - first)[upper]
    return [
        np.mean((table[f"low{group}"] <= truth) & (truth <= table[f"high{group}"]))
        for table, group, truth in [
            (result.edges, "", difference),
            (result.edges, "_0", first[upper]),
            (result.nodes, "_0", strength),
            (ew.likelihood_ratio_test(rows, **QUIET).edges, "", difference),
        ]
    ]


def debiased(rng, case):
    table, options, _ = equal_networks(rng, case)
    test = partial(ew.debiased_test, table, "group", alpha=0.1, rng=rng, **options, **QUIET)
    quick = np.nan if "pair" in options else _any_edge(test(classic=True))
    return [*_rates(test()), quick]


def power(rng, case):
    rows, found = flipped_pairs(rng, case.nodes, case.sizes[0], 20), []
    test = ew.debiased_test if case.kind == "Debiased" else ew.likelihood_ratio_test
    for classic in (False, True):
        edges = test(rows, alpha=0.1, classic=classic, rng=rng, **QUIET).edges
        true = (edges["node_a"] % 2 == 0) & (edges["node_b"] == edges["node_a"] + 1)
        true &= edges["node_a"] < 40
        passed = edges["pvalue_adjusted"] <= 0.1
        found += [passed[true].mean(), passed[~true].sum() / max(passed.sum(), 1)]
    return found


def _cases(*rows):
    return [Case(kind, *shape) for kind, *shapes in rows for shape in shapes]


TABLES = {
    "lrt": Table(
        likelihood_ratio,
        1000,
        ["Each edge", "Any edge", "Overall", "Wald, each", "Classic, each", "Classic, any"],
        _cases(
            ("Normal", (5, (20, 20)), (10, (200, 200)), (25, (100, 100)), (50, (100, 100))),
            ("Normal", (80, (100, 100)), (20, (25, 25)), (40, (50, 75, 120)), (10, (60,) * 5)),
            ("Covariates", (25, (100, 100))),
            ("t, 6 df", (10, (200, 200)), (25, (100, 100)), (80, (100, 100))),
            ("t, 4 df", (25, (60, 300))),
            ("Log-normal", (10, (200, 200)), (25, (60, 300))),
            ("Likert, unequal floors", (15, (300, 300)), (25, (2000, 2000)), (40, (80, 400))),
            ("Binary, unequal prevalences", (10, (1000, 1000))),
            ("Unequal detection limits", (15, (1000, 1000))),
            ("Splits of teddy", (20, (50, 272)), (100, (161, 161))),
            ("Splits of breast proteins", (20, (45, 30, 75))),
            ("Splits of bfi", (25, (100, 500))),
        ),
    ),
    "bootstrap": Table(
        bootstrap,
        400,
        ["Wald", "Percentile", "BCa", "Fisher", "Classic", "Any edge", "Overall", "Any robust"],
        _cases(
            ("Normal", (5, (100, 100)), (20, (400, 400)), (10, (40, 40)), (25, (100, 100))),
            ("Normal", (50, (100, 100)), (10, (60, 400))),
            ("Covariates", (10, (200, 200))),
            ("t, 6 df", (10, (200, 200)), (25, (100, 100))),
            ("Log-normal", (10, (200, 200))),
            ("Likert, unequal floors", (15, (1000, 1000))),
            ("Pairs", (10, (200, 200)), (25, (100, 100))),
            ("Clusters of 10", (10, (100, 100)), (10, (400, 400))),
        ),
    ),
    "unequal": Table(
        unequal,
        400,
        ["Difference", "One edge", "Strength", "Likelihood ratio's difference"],
        _cases(("Normal", (10, (200, 200)), (25, (100, 100)))),
    ),
    "debiased": Table(
        debiased,
        200,
        ["Each edge", "Any edge", "Overall", "Chi-square, any"],
        _cases(
            ("Splits of teddy", (134, (50, 272))),
            ("Splits of breast proteins", (142, (45, 30, 75))),
            ("Normal", (100, (80, 80))),
            *(
                (kind, (60, (30, 50)))
                for kind in (
                    "Unequal means and spreads",
                    "t, 4 df",
                    "Unequal detection limits",
                    "Likert, unequal floors",
                    "Covariates",
                )
            ),
            ("Pairs", (60, (40, 40))),
        ),
    ),
    "power": Table(
        power,
        100,
        ["Found", "False share", "Classic, found", "Classic, false share"],
        _cases(("Debiased", (100, (80, 80))), ("Likelihood ratio", (50, (100, 100)))),
    ),
}


if __name__ == "__main__":
    main(TABLES, __doc__)
