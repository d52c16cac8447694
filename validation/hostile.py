"""Does any table give a finite result or an InputError, and never another error or a warning?

python validation/hostile.py FIRST_SEED LAST_SEED

Each seed damages a table in one or two ways, and picks a method, an estimator and a design.
"""

import json
import re
import sys
import warnings
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd

import edgewise as ew

FEW = {"n_resamples": 39, "rng": 1}


def _alone(method, table, **options):
    return method(table.drop(columns="group"), **options)


def _diary(table, **options):
    beeps = table.assign(subject=table.index % 12, beep=table.index // 12)
    return ew.temporal_test(beeps, "group", subject="subject", time="beep", **FEW | options)


_SHORT_CHAINS = {"check_scales": (), "max_error": 0.05, "chains": 16, "max_sweeps": 256, "rng": 1}
#: Each takes a table with a column `group`.
METHODS = {
    "estimate": partial(_alone, ew.estimate),
    "stability": partial(_alone, ew.stability, **FEW),
    "permutation": partial(ew.permutation_test, group="group", **FEW),
    "lrt": partial(ew.likelihood_ratio_test, group="group"),
    "bootstrap": partial(ew.bootstrap_test, group="group", **FEW),
    "debiased": partial(ew.debiased_test, group="group", **FEW),
    "bayes": partial(ew.bayes_test, group="group", **_SHORT_CHAINS),
    "temporal": _diary,
    "power": partial(ew.power, group="group", n=30, n_datasets=2, **FEW),
}


def scores(rng, rows=120, nodes=4, groups=2):
    values = rng.normal(size=(rows, nodes)) + 0.7 * rng.normal(size=(rows, 1))
    return pd.DataFrame(values).add_prefix("q").assign(group=np.arange(rows) % groups)


def _column(change):
    return lambda table: table.assign(q0=change(table))


def _cell(value):
    return _column(lambda t: t["q0"].mask(t.index == 0, value))


def _first_group(change):
    return _column(lambda t: t["q0"].mask(t["group"] == 0, change(t)))


def _all_nodes(change):
    return lambda table: table.assign(**change(table.drop(columns="group")))


DAMAGE = {
    "none": lambda t: t,
    "ratings": _all_nodes(lambda q: q.clip(-2, 2).round() + 3),
    "binary": _all_nodes(lambda q: 1.0 * (q > 0)),
    "constant": _column(lambda t: 3.0),
    "zero in a group": _first_group(lambda t: 0.0),
    "copy": _column(lambda t: t["q1"]),
    "copy in a group": _first_group(lambda t: -t["q1"]),
    "near copy": _column(lambda t: t["q1"] + 3e-5 * t["q0"]),
    "total": _column(lambda t: t["q1"] + t["q2"]),
    "infinity": _cell(np.inf),
    "largest float": _cell(-1.7e308),
    "outlier": _cell(1.234e12),
    "far outlier": _cell(1e90),
    "huge": _column(lambda t: t["q0"] * 1e200),
    "tiny": _column(lambda t: t["q0"] * 1e-200),
    "subnormal": _column(lambda t: t["q0"] * 5e-324),
    "all large": _all_nodes(lambda q: q * 1e48),
    "all small": _all_nodes(lambda q: q * 1e-48),
    "offset": _column(lambda t: t["q0"] + 1e14),
    "other units in a group": _first_group(lambda t: t["q0"] * 1e10),
    "far other units in a group": _first_group(lambda t: t["q0"] * 1e-30),
    "groups far apart": _first_group(lambda t: t["q0"] + 1e8),
    "gaps": _all_nodes(lambda q: q.mask(np.arange(q.size).reshape(q.shape) % 23 == 0)),
    "unanswered in a group": _first_group(lambda t: np.nan),
    "rare": _column(lambda t: 1.0 * (t.index < 4)),
    "few distinct rows": _all_nodes(lambda q: q.iloc[q.index % 7].set_axis(q.index)),
    "equal groups": _all_nodes(lambda q: q.iloc[q.index // 2].set_axis(q.index)),
    "no rows": lambda t: t[:0],
    "one row": lambda t: t[:1],
    "twelve rows": lambda t: t[:12],
    "one column": lambda t: t[["q0", "group"]],
    "one group": lambda t: t.assign(group=0),
    "a group for each row": lambda t: t.assign(group=t.index),
}


def require_finite(result):
    """Cells that the docs leave empty, such as a penalised edge's interval, are not looked at."""
    alone = isinstance(result, ew.Network)
    for network in [result] if alone else result.networks.values():
        assert np.isfinite(network.weights.to_numpy()).all()
    assert not re.search(r"\b(nan|inf)\b", str(result) + ("" if alone else result.methods_text()))
    if not alone:
        json.loads(result.to_json())
        for table in (result.tests, result.edges, result.power):
            assert not np.isinf(table.select_dtypes("float").to_numpy()).any()
            chances = table.filter(["pvalue", "pvalue_adjusted", "power"]).to_numpy(float)
            assert ((chances >= 0) & (chances <= 1)).all()


def outcome(method, table, **options):
    """The result, or None if the table is refused. Anything else raises."""
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        try:
            result = METHODS[method](table, **options)
        except ew.InputError:
            return None
        require_finite(result)
    return result


def drawn(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    method, damage, options = pick(*METHODS), [pick(*DAMAGE) for _ in range(pick(1, 2))], {}
    table = scores(rng, pick(24, 48, 120, 120), pick(3, 4, 6), groups := pick(2, 2, 3))
    with np.errstate(all="ignore"):
        for name in sorted(damage, key="one column".__eq__):
            table = DAMAGE[name](table)
    if method in ("estimate", "stability", "permutation", "bootstrap", "power"):
        ranks = ew.Glasso(correlation=pick("spearman", "polychoric", "normal_scores"))
        options["estimator"] = pick("auto", "mixed", "partial_correlation", "correlation", ranks)
    if method != "estimate":
        options["classic"] = pick(False, False, True)
    if method != "temporal":
        options["missing"] = pick("listwise", "listwise", "pairwise", "impute")
    if method in ("permutation", "lrt", "bootstrap", "debiased") and pick(False, True):
        row = np.arange(len(table))
        design, column = pick(
            ("covariates", rng.normal(size=len(row)) * pick(1, 1e200, 1e-200)),
            ("pair", row // groups),
            ("cluster", row % 12),
        )
        table, options[design] = table.assign(design=column), "design"
    return method, damage, table, options


if __name__ == "__main__":
    counts = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        method, damage, table, options = drawn(seed)
        try:
            counts["refused" if outcome(method, table, **options) is None else "finite"] += 1
        except Exception as error:
            counts["faults"] += 1
            print(seed, method, damage, options, repr(error)[:100], flush=True)
    print(dict(counts))
