"""The Bayesian comparison beside R's bgms, which must be installed.

    python benchmarks/bayes.py [--rscript PATH] [--r-runs 1] [adhd] [boredom] [bfi]

Efficiency is 1 / (CPU seconds x variance of the inclusion probabilities between seeds, averaged
over edges). bgms's chains are independent, so each counts as a seed.
"""

import argparse
import resource
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd

import edgewise as ew

DATA = Path(__file__).parents[2] / "shared" / "data"
GROUPS = {"adhd": "group", "boredom": "language"}
SEEDS = 5


def efficiency(cpu_seconds, estimates):
    return 1 / (cpu_seconds * np.var(estimates, axis=0, ddof=1).mean())


def bgms(name, options):
    """Its efficiency, and the wall time of its default run."""
    script, times, chains = Path(__file__).with_name("bgms.R"), [], []
    for seed in range(options.r_runs):
        command = [options.rscript, script, DATA / f"{name}.csv", GROUPS[name], str(1 + seed)]
        lines = subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stdout.splitlines()
        first, *rest = (np.array(line.split(), float) for line in lines)
        times, chains = [*times, first], chains + rest
    cpu, wall = np.sum(times, axis=0)
    return efficiency(cpu / len(chains), chains), wall / options.r_runs


def timed(data, group, **options):
    cpu, wall = time.process_time(), time.perf_counter()
    result = ew.bayes_test(data, group, progress=False, **options)
    return time.process_time() - cpu, time.perf_counter() - wall, result


def side_by_side(name, options):
    theirs, their_wall = bgms(name, options)
    file, group = DATA / f"{name}.csv", GROUPS[name]
    runs = [timed(file, group, classic=True, rng=seed) for seed in range(SEEDS)]
    ours = efficiency(
        np.mean([run[0] for run in runs]), [run[2].edges["inclusion"] for run in runs]
    )
    _, wall, result = timed(file, group, rng=1)
    print(
        f"| {name} | {theirs:,.0f} | {ours:,.0f} | {ours / theirs:.0f}x | {their_wall:.0f} s | "
        f"{wall:.1f} s | {their_wall / wall:.0f}x | {result.edges['inclusion_mcse'].max():.4f} |",
        flush=True,
    )


def bfi():
    table = pd.read_csv(DATA / "bfi.csv").drop(columns=["education", "age"])
    _, wall, result = timed(table, "gender", rng=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(
        f"bfi: {wall:.0f} s, {peak:.0f} MB, {result.settings['sweeps']} sweeps, largest error "
        f"{result.edges['inclusion_mcse'].max():.4f}, converged {result.settings['converged']}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*GROUPS, "bfi"])
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--r-runs", type=int, default=1)
    options = parser.parse_args()
    timed(DATA / "adhd.csv", "group", max_sweeps=128, check_scales=())  # loads the compiled code
    print("| Data | bgms's efficiency | Ours | Ratio | bgms's run | Ours | Ratio | Largest error |")
    for name in options.cases:
        bfi() if name == "bfi" else side_by_side(name, options)


if __name__ == "__main__":
    main()
