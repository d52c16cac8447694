"""False-positive rates and power for every design, data type and rule for gaps.

    python validation/designs.py [--datasets 1000] [--only TEXT]

Prints the table of docs/calibration.md. Among so many cells, chance alone puts a few near 0.07, so
a row with any rate above 0.065 is extended to four times the data sets.
"""

import argparse
import zlib
from functools import partial

import numpy as np
from calibration import workers
from studies import STUDIES, Population

import edgewise as ew

FEWER = 300  # data sets for the power
TESTS = ["Overall", "M", "S", "Nodes", "Pairs"]
MEASURES = ["strength", "expected_influence", "closeness", "betweenness"]


def decisions(key, changed, seed, index):
    """For one data set: which tests reject at 0.05, and whether the summary declines to answer."""
    rng = np.random.default_rng([seed, zlib.crc32(repr(key).encode()), index, changed])
    data, options = STUDIES[key](Population(rng, key[1], changed))
    result = ew.permutation_test(
        data, "group", measures=MEASURES, n_resamples=199, rng=rng, n_jobs=1, **options
    )
    corrected = [table["pvalue_adjusted"].min() for table in (result.nodes, result.contrasts)]
    pvalues = np.array([*result.tests["pvalue"], *corrected])
    rejects = np.where(np.isnan(pvalues), np.nan, pvalues <= 0.05)
    return [*rejects, "cannot answer" in result.summary[0]]


def rates(key, changed, datasets, seed=1, mapper=map):
    outcomes = list(mapper(partial(decisions, key, changed, seed), range(datasets)))
    return dict(zip([*TESTS, "Cannot answer"], np.mean(outcomes, axis=0), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="run the rows that have this text")
    options = parser.parse_args()
    columns = ["Design", "Data", "Data sets", *TESTS, "Power: overall", "Power: M", "Cannot answer"]
    print(f"| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    with workers() as mapper:
        for key in (key for key in STUDIES if options.only in " ".join(key)):
            for count in (options.datasets, 4 * options.datasets):
                level = rates(key, False, count, options.seed, mapper)
                if np.nanmax([level[test] for test in TESTS]) <= 0.065:
                    break
            power = rates(key, True, min(FEWER, options.datasets // 3), options.seed, mapper)
            found = [*map(level.get, TESTS), power["Overall"], power["M"], level["Cannot answer"]]
            cells = ["" if np.isnan(rate) else f"{rate:.3f}" for rate in found]
            print(f"| {' | '.join([*key, f'{count:,}', *cells])} |", flush=True)


if __name__ == "__main__":
    main()
