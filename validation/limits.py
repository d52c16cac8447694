"""Is each limit in docs/limits.md refused soon, and in little memory? Needs Linux.

python validation/limits.py [CASE ...]

Each case goes past one limit, in a process of its own whose address space is capped.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import edgewise as ew

CAP = 3 * 1024**3


def table(rows, nodes, groups=2, answers=None):
    rng = np.random.default_rng(0)
    shape = (rows, nodes)
    values = rng.normal(size=shape) if answers is None else rng.integers(answers, size=shape)
    return pd.DataFrame(values).add_prefix("q").assign(group=np.arange(rows) % groups)


def compare(method, *shape, declared=None, **options):
    data = table(*shape)
    if declared:
        options["types"] = dict.fromkeys(data.columns[:-1], declared)
    return partial(method, data, "group", **options)


def text_file(rows, columns):
    with open("large.csv", "w") as file:
        file.write(",".join(["group", *(f"q{k}" for k in range(1, columns))]) + "\n")
        lines = "".join(",".join([answer] * columns) + "\n" for answer in "12")
        file.writelines(lines * 5 for _ in range(rows // 10))
    return "large.csv"


def huge_file():
    with open("huge.csv", "w") as file:
        file.truncate(3 * 1024**3)  # which takes no room on the disk
    return partial(ew.read, "huge.csv")


def diary():
    row = np.arange(4000)
    data = table(4000, 101).assign(subject=row % 40, beep=row // 40)
    return partial(ew.temporal_test, data, "group", subject="subject", time="beep")


def layers():
    data = table(20, 60_000).rename(index="S{}".format).rename_axis("sample_id")
    samples = data.pop("group").to_frame()
    return partial(ew.debiased_test, ew.Layers({"rna": data}, samples), "group")


def planning(nodes, **options):
    return partial(ew.power, *[ew.simulate.Gaussian(np.zeros((nodes, nodes)))] * 2, **options)


def signals(channels, samples, **options):
    values = np.random.default_rng(0).normal(size=(channels, samples))
    return partial(ew.dynamics.synchronization_likelihood, values, 250, band="beta", **options)


permute = partial(compare, ew.permutation_test)
#: For each limit, words of its message, and what prepares a call that goes past it.
CASES = {
    "groups": ("2 to 30 groups", lambda: permute(5000, 5, 500)),
    "a group for each row": ("2 to 30 groups", lambda: permute(1_000_000, 3, 1_000_000)),
    "rows": ("limit is 1,000,000", lambda: permute(1_000_001, 3)),
    "nodes": ("1,000 nodes", lambda: permute(2000, 1001)),
    "features": ("10,000 nodes", lambda: compare(ew.debiased_test, 20, 10_001)),
    "features in layers": ("10,000 nodes", layers),
    "weights": ("not fit in memory", lambda: compare(ew.debiased_test, 60, 9000, 3)),
    "follow-ups": ("follow-ups", lambda: compare(ew.bootstrap_test, 6000, 100, 30)),
    "categories": ("limit is 20", lambda: permute(900, 3, 2, 21, declared="nominal")),
    "slopes": ("limit is 2,000", lambda: permute(3000, 10, 2, 20, declared="nominal")),
    "polychoric levels": (
        "is 31",
        lambda: permute(
            900, 3, 2, 32, declared="ordinal", estimator=ew.Glasso(correlation="polychoric")
        ),
    ),
    "covariates": (
        "at most 200",
        lambda: permute(2000, 205, covariates=[f"q{k}" for k in range(201)]),
    ),
    "resamples": ("1 to 1,000,000", lambda: permute(100, 3, n_resamples=10**9)),
    "kept measures": (
        "not fit in memory",
        lambda: permute(900, 200, measures="strength", n_resamples=10**6),
    ),
    "kept draws": ("memory", lambda: compare(ew.bootstrap_test, 2400, 900)),
    "Bayes, nodes": ("100 nodes", lambda: compare(ew.bayes_test, 500, 101)),
    "Bayes, cells": ("3,000,000", lambda: compare(ew.bayes_test, 400_000, 10)),
    "Bayes, edges": ("40,000 edges", lambda: compare(ew.bayes_test, 3000, 100, 10)),
    "Bayes, categories": (
        "is 21",
        lambda: compare(ew.bayes_test, 900, 3, 2, 22, declared="ordinal"),
    ),
    "diary nodes": ("100 nodes", diary),
    "channels": ("512", lambda: signals(513, 2000)),
    "graphs": ("not fit in memory", lambda: signals(512, 20_000, step=0.004)),
    "power, nodes": ("1,000 nodes", lambda: planning(1001)),
    "power, rows": ("`n=`", lambda: planning(10, n=10**7)),
    "file size": ("2 GB", huge_file),
    "rows in a file": (
        "limit is 1,000,000",
        lambda: partial(ew.permutation_test, text_file(20_000_000, 10), "group"),
    ),
    "columns in a file": (
        "1,000 nodes",
        lambda: partial(ew.permutation_test, text_file(20, 60_000), "group"),
    ),
    "cells in a file": ("250,000,000", lambda: partial(ew.read, text_file(300_000, 1000))),
}


def _refuse(names):
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    for name in names:
        words, prepare = CASES[name]
        call, start, outcome = prepare(), time.process_time(), "NOT REFUSED"
        try:
            call()
        except ew.InputError as error:
            outcome = "refused" if words in str(error) else f"OTHER MESSAGE {error}"
        except MemoryError:
            outcome = "OUT OF MEMORY"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(name, f"{time.process_time() - start:.1f}", f"{peak:.0f}", outcome, sep="\t")


def under_cap(names):
    """For each case: its name, CPU seconds, the peak memory so far in MB, and the outcome."""
    # Each BLAS thread reserves address space, so the cap would otherwise depend on the cores.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, str(Path(__file__).absolute()), "--capped", *names]
        printed = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    return [line.split("\t") for line in printed.splitlines()]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--capped"]:
        _refuse(sys.argv[2:])
    else:
        for case in sys.argv[1:] or CASES:
            print("{:22}{:>6} s{:>6} MB  {}".format(*under_cap([case])[0]), flush=True)
