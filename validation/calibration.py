"""False-positive rates and power of the default and the classic permutation test.

    python validation/calibration.py [--datasets 2000] [--only TEXT] [TABLE ...]

Prints the tables of docs/calibration.md.
"""

import argparse
import zlib
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from os import environ

import numpy as np
import scenarios

import edgewise as ew

TABLES = {
    "level": scenarios.EQUAL_NETWORKS,
    "power": scenarios.EQUAL_MARGINS,
    "misses": scenarios.CLASSIC_MISSES,
    "overlap": scenarios.SHRINKING_OVERLAP,
}
FEWER = 500  # data sets for all but the default's false-positive rate
COLUMNS = ["Overall", "Default M", "Default S", "Classic M", "Classic S", "Cannot answer"]


def decisions(table, name, seed, index):
    """For one data set: which tests reject at 0.05, and whether the default declines to answer."""
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), index])
    first, second = TABLES[table][name](rng)
    run = partial(
        ew.permutation_test,
        {1: first, 2: second},
        n_resamples=199,
        rng=rng,
        n_jobs=1,
        progress=False,
    )
    default, classic = run(), [np.nan, np.nan]
    if index < FEWER:
        classic = run(classic=True).tests["pvalue"][1:] <= 0.05
    return [*(default.tests["pvalue"] <= 0.05), *classic, "cannot answer" in default.summary[0]]


def rates(table, name, datasets, seed=1, mapper=map):
    outcomes = list(mapper(partial(decisions, table, name, seed), range(datasets)))
    return dict(zip(COLUMNS, np.nanmean(np.array(outcomes, float), axis=0), strict=True))


@contextmanager
def workers():
    """A `map` that uses every core."""
    environ["OPENBLAS_NUM_THREADS"] = "1"  # the workers already fill the cores
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        yield partial(pool.map, chunksize=10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=", ".join(TABLES))
    parser.add_argument("--datasets", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="run the rows whose name has this text")
    options = parser.parse_args()
    with workers() as mapper:
        for table in options.tables:
            print(f"\n| {table} | {' | '.join(COLUMNS)} |\n|{' --- |' * (len(COLUMNS) + 1)}")
            for name in (name for name in TABLES[table] if options.only in name):
                count = options.datasets if table == "level" else min(options.datasets, FEWER)
                found = rates(table, name, count, options.seed, mapper)
                print(f"| {name} | {' | '.join(f'{r:.3f}' for r in found.values())} |", flush=True)


if __name__ == "__main__":
    main()
