"""Error rates and power of the test of diaries, and of predictions from recordings.

    python validation/dynamics_rates.py [--datasets N] [--only TEXT] [TABLE ...]

Prints the tables of docs/dynamics.md.
"""

from functools import partial

import numpy as np
import pandas as pd
from edge_populations import Case
from populations import SHARED
from scipy.signal import lfilter
from tabulating import Table, main

import edgewise as ew

QUIET = {"n_jobs": 1, "progress": False}
COLUMNS = {"subject": "subject", "time": "beep", "day": "day"}


def diaries(rng, case, planted=0.0):
    """Ten beeps a day, a tenth of them missed. Each person has slopes of their own.

    `planted` is added to the slope from x0 to x1 in the last group.
    """
    kind, p, sizes = case
    groups = np.repeat(np.arange(len(sizes)), sizes)
    people = np.arange(len(groups)) % (sizes[0] if kind == "Two phases" else len(groups))
    usual = 0.35 * np.eye(p) + 0.12 * np.roll(np.eye(p), 2, axis=1)
    slopes = (usual + rng.normal(0, 0.08, (len(groups), p, p)))[people]
    slopes[groups == len(sizes) - 1, 0, 1] += planted
    noise = np.linalg.cholesky(0.7 * np.eye(p) + 0.3).T
    values = rng.normal(size=(130, len(groups), p)) @ noise
    for t in range(1, 130):
        values[t] += np.einsum("sa,sab->sb", values[t - 1], slopes)
    values = values[10:] + (1.5 * rng.normal(size=(len(groups), p)) @ noise)[people]
    lengths = rng.integers(20, 121, len(groups))
    if kind == "Fewer beeps in one group":
        lengths = np.where(
            groups == 0, rng.integers(20, 41, len(groups)), rng.integers(80, 121, len(groups))
        )
    elif kind == "Unequal means and spreads":
        values = (values + groups[:, None]) * rng.uniform(0.5, 2, p) ** groups[:, None]
    beeps, units = np.nonzero(
        (np.arange(120)[:, None] < lengths) & (rng.random((120, len(groups))) > 0.1)
    )
    keys = {"subject": people[units], "beep": beeps, "day": beeps // 10, "group": groups[units]}
    return pd.DataFrame(values[beeps, units]).add_prefix("x").assign(**keys)


def temporal(rng, case):
    test = partial(ew.temporal_test, group="group", n_resamples=199, rng=rng, **COLUMNS, **QUIET)
    if real := case.kind.startswith("Splits"):
        table = pd.read_csv(SHARED / "data" / "emotions_esm.csv")
        table["group"] = rng.permutation(95)[pd.factorize(table["subject"])[0]] >= case.sizes[0]
    else:
        table = diaries(rng, case)
    pvalues, classic = test(table).tests["pvalue"], test(table, classic=True).tests["pvalue"]
    names = [
        "overall",
        "temporal_overall",
        "temporal_structure",
        "temporal_global_strength",
        "contemporaneous_overall",
        "contemporaneous_global_strength",
        "between_overall",
    ]
    rates = [*(pvalues[names] <= 0.05), classic["overall"] <= 0.05]
    if real:
        return [*rates, np.nan, np.nan]
    edges = test(diaries(rng, case, 0.15)).edges.set_index(["network", "node_a", "node_b"])
    passed = edges["pvalue_adjusted"] <= 0.05
    return [*rates, passed["temporal", "x0", "x1"], passed["temporal", "x1", "x0"]]


def coupled_recordings(rng, people, channels, seconds=90, sfreq=100):
    """A common source comes and goes in all channels: the higher the outcome, the more slowly."""
    outcome, recordings = rng.uniform(0, 1, people), {}
    for person, value in enumerate(outcome):
        memory = np.exp(-1 / (sfreq * 0.3 * 30**value))
        drift = lfilter(
            [np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(seconds + 30) * sfreq)
        )
        share = 1 / (1 + np.exp(-2 * drift[30 * sfreq :]))
        common, *own = rng.normal(size=(channels + 1, len(share)))
        recordings[f"P{person}"] = np.sqrt(share) * common + np.sqrt(1 - share) * np.array(own)
    return recordings, pd.DataFrame({"id": list(recordings), "score": outcome})


def analysed(seed, case):
    recordings, people = coupled_recordings(np.random.default_rng(seed), case.sizes[0], case.nodes)
    options = {"sfreq": 100, "bands": ["alpha", "beta"], "n_resamples": 199, "rng": seed}
    return ew.dynamics.analyse(recordings, people, outcome="score", **options, **QUIET), people


def recordings(rng, case):
    """One study, and its outcome shuffled 25 times."""
    result, people = analysed(int(rng.integers(2**31)), case)
    cells = result.features.set_index("participant").groupby(["band", "mode"])
    features = {cell: table.drop(columns=["band", "mode"]) for cell, table in cells}
    shuffled = [
        ew.dynamics.predict(
            features,
            pd.Series(rng.permutation(people["score"]), people["id"]),
            n_resamples=199,
            rng=rng,
            **QUIET,
        )
        for _ in range(25)
    ]
    return [
        result.predictions["beats_chance"].any(),
        np.mean([table["beats_chance"].any() for table in shuffled]),
        np.mean([(table["mse"] < table["baseline"]).any() for table in shuffled]),
    ]


TABLES = {
    "diaries": Table(
        temporal,
        1500,
        [
            "Overall",
            "Temporal",
            "Its structure",
            "Its strength",
            "Contemporaneous",
            "Its own strength",
            "Between",
            "Classic, overall",
            "Found",
            "Reversed",
        ],
        [
            Case("20 to 120 beeps", 5, (25, 50)),
            Case("Fewer beeps in one group", 5, (25, 50)),
            Case("Unequal means and spreads", 5, (25, 50)),
            Case("Two phases", 5, (35, 35)),
            Case("Splits of emotions", 7, (33, 62)),
        ],
    ),
    "recordings": Table(
        recordings,
        40,
        ["Found", "Found when shuffled", "Some cell under the baseline when shuffled"],
        [Case("Coupling", 8, (40,))],
    ),
}

if __name__ == "__main__":
    main(TABLES, __doc__)
