"""What stopping early saves, and what a cluster costs.

python benchmarks/power.py [stopping] [cluster]
"""

import sys
import time

from distributed import Client, LocalCluster

import edgewise as ew

ISING = ew.simulate.Ising.random(36, 0.05, rng=1)
GAUSSIAN = ew.simulate.Gaussian.random(20, 0.15, rng=1)


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, rng=1, progress=False, **options)
    return time.perf_counter() - start, result


def stopping():
    print("| Equal networks | Test | Relabellings | In full | Stopping early | Ratio |")
    print("| --- | --- | --- | --- | --- | --- |")
    for population, test, draws, datasets in [
        (ISING, "structure", 199, 40),
        (ISING, "edge", 199, 40),
        (ISING, "global_strength", 199, 40),
        (ISING, "global_strength", 999, 20),
        (GAUSSIAN, "structure", 199, 400),
        (GAUSSIAN, "structure", 999, 200),
    ]:
        options = {"n": 400, "tests": test, "n_resamples": draws}
        timed(ew.power, population, population, n_datasets=1, **options)  # loads the compiled code
        (full, expected), (early, found) = (
            timed(ew.power, population, population, n_datasets=datasets, stop_early=stop, **options)
            for stop in (False, True)
        )
        assert found.table.equals(expected.table)
        kind = f"{type(population).__name__}, {len(population.nodes)} nodes, {datasets} data sets"
        print(f"| {kind} | {test} | {draws} | {full:.1f} s | {early:.1f} s | {full / early:.1f}x |")


def cluster():
    rows = {group: GAUSSIAN.sample(1000, rng=group) for group in (1, 2)}
    pair = GAUSSIAN, GAUSSIAN.scale_strongest(0)
    jobs = {
        "`permutation_test`": (ew.permutation_test, [rows], {}, "n_resamples", 550_000),
        "`power`": (ew.power, pair, {"n": [200, 400]}, "n_datasets", 1100),
    }
    print("| Job | Two threads | Two workers | Ratio |\n| --- | --- | --- | --- |")
    local = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0")
    with local, Client(local) as client:
        for name, (function, arguments, options, size, count) in jobs.items():
            timed(function, *arguments, **options, **{size: 20})
            # The workers start cold: their time includes importing edgewise and its compiled code.
            (here, expected), (there, found) = (
                timed(function, *arguments, **options, **{size: count}, **where)
                for where in ({"n_jobs": 2}, {"client": client})
            )
            assert found.to_json() == expected.to_json()
            print(f"| {name} | {here:.1f} s | {there:.1f} s | {there / here:.2f} |", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["stopping", "cluster"]:
        {"stopping": stopping, "cluster": cluster}[name]()
