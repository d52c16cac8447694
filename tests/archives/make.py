"""A small result of every method, from simulated data. Run once for each new archive format:

PYTHONPATH=validation python tests/archives/make.py
"""

import hashlib
import json
from dataclasses import fields
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from dynamics_rates import coupled_recordings, diaries
from edge_populations import Case

import edgewise as ew
from edgewise.cli.demo import simulated_survey
from edgewise.results.archive import FORMAT_VERSION

FEW = {"n_resamples": 39, "rng": 1}
ODD_NAMES = {"sleep": "=1+1", "fatigue": "<i>mood</i>", "mood": "cost $ in US$", "worry": "größe"}


def survey():
    return simulated_survey()[[*ODD_NAMES, "group"]].rename(columns=ODD_NAMES)


def _three_groups():
    days = np.array([date(2020, 1, day) for day in (1, 2, 3)])
    table = survey().assign(group=days[np.arange(900) % 3])
    return ew.permutation_test(table, "group", measures=["strength", "density"], **FEW)


def _waves():
    row = np.arange(900)
    table = survey().assign(id=row // 2, wave=row % 2, group=row // 2 % 2 == 0)
    return ew.permutation_test(table, "group", pair="id", wave="wave", **FEW)


def _layers():
    rng, ids = np.random.default_rng(0), pd.Index([f"S{k}" for k in range(80)], name="sample_id")
    mrna = pd.DataFrame(rng.normal(size=(80, 3)), ids, ["TP53", "EGFR", "MYC"])
    protein = pd.DataFrame(rng.normal(size=(80, 2)), ids, ["TP53", "AKT"])
    samples = pd.DataFrame({"dose": [0.5, 1.5] * 40}, ids)
    return ew.Layers({"mrna": mrna, "protein": protein}, samples)


def _bayes():
    quick = {"check_scales": (), "max_error": 0.05, "chains": 16, "max_sweeps": 256, "rng": 1}
    table = survey().iloc[::4, 1:]
    return ew.bayes_test(table, "group", cutoff=3, difference_prior=ew.StochasticBlock(), **quick)


def _diary():
    diary = diaries(np.random.default_rng(0), Case("", 3, (8, 8)))
    return ew.temporal_test(diary, "group", subject="subject", time="beep", day="day", **FEW)


def _recordings(**options):
    signals, people = coupled_recordings(np.random.default_rng(0), 8, 4, seconds=16)
    options |= {"sfreq": 100, "bands": ["alpha", "beta"], "thresholds": [], "ridge": True}
    people["arm"] = people.index % 2
    return ew.dynamics.analyse(signals, people, outcome="score", **options, **FEW)


def _power():
    first = ew.simulate.Gaussian.random(4, 0.7, rng=1)
    return ew.power(first, first.scale_strongest(0), n=[50, 400], n_datasets=5, **FEW)


STUDIES = {
    "permutation": lambda: ew.permutation_test(survey(), "group", measures="strength", **FEW),
    "three_groups": _three_groups,
    "waves": _waves,
    "lrt": lambda: ew.likelihood_ratio_test(_layers(), "dose"),
    "debiased": lambda: ew.debiased_test(_layers(), "dose", edges="cross_layer", **FEW),
    "bootstrap": lambda: ew.bootstrap_test(survey(), "group", n_resamples=99, rng=1),
    "stability": lambda: ew.stability(survey().drop(columns="group"), n_resamples=99, rng=1),
    "bayes": _bayes,
    "temporal": _diary,
    "recordings": lambda: _recordings(group="arm"),
    "predictions": _recordings,
    "power": _power,
}


def _plain(value):
    """Every digit and label, by a way that owes nothing to the archive's own encoding."""
    if isinstance(value, pd.DataFrame):
        columns = [column.tolist() for _, column in value.items()]
        return _plain([list(value.index), list(value.index.names), list(value), columns])
    if isinstance(value, ew.Network):
        return _plain([value.weights, value.n, value.estimator, value.nodes, value.directed])
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict | list | tuple):
        return [_plain(item) for item in (value.items() if isinstance(value, dict) else value)]
    return f"{type(value).__name__} {value}"


def digest(value):
    return hashlib.sha256(json.dumps(_plain(value)).encode()).hexdigest()[:16]


if __name__ == "__main__":
    (folder := Path(__file__).with_name(f"format-{FORMAT_VERSION}")).mkdir()
    digests = {}
    for name, study in STUDIES.items():
        (result := study()).save(folder / f"{name}.edgewise")
        values = {field.name: getattr(result, field.name) for field in fields(result)}
        digests[name] = {field: digest(value) for field, value in values.items() if len(value)}
    (folder / "digests.json").write_text(json.dumps(digests, indent=1) + "\n")
