"""The whole `permutation_test` call against an R loop that only fits the networks.

    python benchmarks/against_r.py [--rscript PATH] [--r-seconds 15] [CASE ...]

Needs R with qgraph and glmnet. Each case runs in a fresh process, after a short run that loads
the compiled code. R's time is its mean for a permutation, times the number of permutations.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import edgewise as ew

sys.path.insert(0, str(Path(__file__).parents[1] / "validation"))
import scenarios
from populations import shared_table


class Case(NamedTuple):
    source: object  # the name of a shared table (with + for all its columns), or a scenario
    estimator: str
    gamma: float
    permutations: int = 4999


ESTIMATORS = {
    "glasso": ew.Glasso,
    "polychoric": partial(ew.Glasso, correlation="polychoric"),
    "ising": ew.Ising,
    "mixed": ew.Mixed,
}
CASES = {
    "bfi": Case("bfi", "glasso", 0.5),
    "boredom": Case("boredom", "glasso", 0.5),
    "ising36": Case("ising36", "ising", 0),
    "adhd": Case("adhd", "ising", 0.25),
    "bfi, polychoric": Case("bfi", "polychoric", 0.5),
    "bfi, mixed": Case("bfi", "mixed", 0.25),
    "bfi with age and education, mixed": Case("bfi+", "mixed", 0.25),
    "60 nodes": Case(scenarios.ratings((500, 500), 60), "glasso", 0.5),
    "150 nodes": Case(scenarios.gaussian((500, 500), 150), "glasso", 0.5, 10_000),
    "50,000 rows": Case(scenarios.ratings((25_000, 25_000), 25, floor=0.2), "glasso", 0.5),
    "60 binary nodes": Case(scenarios.binary((500, 500), 60, density=0.05), "ising", 0.25, 999),
    "50,000 binary rows": Case(
        scenarios.binary((25_000, 25_000), 18, 0.1, 0.2), "ising", 0.25, 999
    ),
}


def table_of(case):
    if isinstance(case.source, str):
        return shared_table(case.source.rstrip("+"), everything=case.source.endswith("+"))
    parts = case.source(np.random.default_rng(1))
    group = np.repeat([1, 2], [len(part) for part in parts])
    return pd.DataFrame(np.column_stack([group, np.vstack(parts)])).add_prefix("v")


def time_ours(name):
    """Seconds (the median of three, for a short run) and peak memory in MB."""
    case = CASES[name]
    table = table_of(case)
    estimator = ESTIMATORS[case.estimator](gamma=case.gamma)

    def run(rows, permutations):
        start = time.perf_counter()
        ew.permutation_test(
            rows,
            table.columns[0],
            estimator=estimator,
            n_resamples=permutations,
            progress=False,
            types={"education": "nominal"} if "education" in rows else None,
        )
        return time.perf_counter() - start

    run(table.iloc[:, :4], 16)
    seconds = [run(table, case.permutations)]
    if seconds[0] < 15:
        seconds += [run(table, case.permutations) for _ in range(2)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return np.median(seconds), peak / (1024**2 if sys.platform == "darwin" else 1024)


def time_r(case, table, options):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "data.csv"), index=False)
        script = Path(__file__).with_name("loop.R")
        command = [options.rscript, script, file, case.estimator, case.gamma, options.r_seconds]
        return case.permutations * float(subprocess.check_output(list(map(str, command))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help="; ".join(CASES))
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--r-seconds", type=float, default=15)
    options = parser.parse_args()
    print("| Case | Rows | Nodes | Permutations | R loop | edgewise | Ratio | Peak memory |")
    print("|" + " --- |" * 8)
    for name in options.cases:
        case = CASES[name]
        if (table := table_of(case)) is None:
            print(f"Skipping {name}: its data are not in ../shared/data.", file=sys.stderr)
            continue
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            ours, peak = pool.submit(time_ours, name).result()
        theirs = time_r(case, table, options)
        print(
            f"| {name} | {len(table):,} | {table.shape[1] - 1} | {case.permutations:,} | "
            f"{theirs:,.0f} s | {ours:.2f} s | {theirs / ours:.0f}x | {peak:.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
