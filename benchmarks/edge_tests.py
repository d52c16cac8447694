"""The likelihood-ratio, bootstrap and debiased tests beside their plainest baselines.

    python benchmarks/edge_tests.py [lrt] [bootstrap] [debiased] [memory]

Each time is the median of several runs, after one that loads the compiled code.
"""

import resource
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import edgewise as ew
from edgewise.resampling import bootstrap

DATA = Path(__file__).parents[2] / "shared" / "data"


def seconds(function, runs=7):
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:]))


def row(case, baseline, theirs, ours):
    print(
        f"| {case} | {baseline} | {theirs:.3f} s | {ours:.3f} s | {ours / theirs:.3g} |", flush=True
    )


def chain(rng, rows, nodes):
    """Neighbouring columns correlate 0.4."""
    noise = rng.normal(size=(rows, nodes + 1))
    return noise[:, 1:] + 0.5 * noise[:, :-1]


def inverses(groups):
    return [np.linalg.inv(np.cov(rows, rowvar=False)) for rows in groups]


def lrt():
    rng = np.random.default_rng(1)
    for nodes, rows in [(1000, 2000), (300, 5000)]:
        groups = [chain(rng, rows, nodes) for _ in range(3)]
        table = (
            pd.DataFrame(np.vstack(groups))
            .add_prefix("x")
            .assign(group=np.arange(3 * rows) // rows)
        )
        bare = seconds(lambda groups=groups: inverses(groups))
        ours = seconds(lambda table=table: ew.likelihood_ratio_test(table, "group", progress=False))
        row(
            f"Likelihood ratio, {nodes:,} features, 3 x {rows:,} rows",
            "`cov` and `inv`",
            bare,
            ours,
        )


def numpy_loop(groups, draws):
    rng, found = np.random.default_rng(1), []
    for _ in range(draws):
        for rows in groups:
            inverse = np.linalg.inv(np.corrcoef(rows[rng.integers(len(rows), size=len(rows))].T))
            scales = np.sqrt(inverse.diagonal())
            found.append(-inverse / np.outer(scales, scales))
    return found


def bootstrapped():
    table = pd.read_csv(DATA / "bfi.csv").drop(columns=["education", "age"]).dropna()
    groups = [part.drop(columns="gender").to_numpy() for _, part in table.groupby("gender")]
    loop, drawing, draw = seconds(lambda: numpy_loop(groups, 1999)), [], bootstrap.draw

    def timed(*arguments):
        start, draws = time.perf_counter(), draw(*arguments)
        drawing.append(time.perf_counter() - start)
        return draws

    bootstrap.draw = timed
    whole = seconds(lambda: ew.bootstrap_test(table, "gender", progress=False), runs=21)
    row("Bootstrap on bfi, the 1,999 draws", "NumPy loop", loop, np.median(drawing[1:]))
    row("Bootstrap on bfi, the whole call", "NumPy loop", loop, whole)


def nodewise_lasso(groups):
    from sklearn.linear_model import Lasso

    for rows in groups:
        n, p = rows.shape
        scores = (rows - rows.mean(axis=0)) / rows.std(axis=0)
        model = Lasso(alpha=np.sqrt(2 * np.log(p / np.sqrt(n)) / n))
        for j in range(p):
            model.fit(np.delete(scores, j, axis=1), scores[:, j])


def debiased():
    folder = DATA / "breast_tcga"
    tables = {
        n: pd.read_csv(folder / f"{n}.csv", index_col=0) for n in ("mrna", "mirna", "protein")
    }
    samples = pd.read_csv(folder / "samples.csv", index_col=0)
    groups = [part.to_numpy() for _, part in pd.concat(tables, axis=1).groupby(samples["subtype"])]
    with warnings.catch_warnings(action="ignore"):
        one_pass = seconds(lambda: nodewise_lasso(groups), runs=3)
    layers = ew.Layers(tables, samples=samples)
    ours = seconds(lambda: ew.debiased_test(layers, "subtype", progress=False), runs=3)
    row("Debiased, 526 breast features, 199 relabellings", "One pass of `Lasso`", one_pass, ours)


def five_thousand(groups):
    rng = np.random.default_rng(1)
    rows = {group: chain(rng, 100, 5000) for group in range(groups)}
    start = time.perf_counter()
    str(ew.debiased_test(rows, classic=True, progress=False))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(
        f"5,000 features, {groups} x 100 rows: {time.perf_counter() - start:.1f} s, {peak:.2f} GB"
    )


def memory():
    for groups in ("2", "3"):
        subprocess.run([sys.executable, __file__, "--groups", groups], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--groups"]:
        five_thousand(int(sys.argv[2]))
    else:
        parts = {"lrt": lrt, "bootstrap": bootstrapped, "debiased": debiased, "memory": memory}
        print("| Case | Baseline | Its time | edgewise | Ratio |\n| --- | --- | --- | --- | --- |")
        for name in sys.argv[1:] or parts:
            parts[name]()
