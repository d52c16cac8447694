"""Does single precision in the relabelled fits change p-values?

    python validation/precision.py

Runs the same relabellings of the public data sets in both precisions.
"""

from unittest.mock import patch

import numpy as np
from populations import shared_table

import edgewise as ew
from edgewise.estimators.batched import BatchedFitter

DRAWS = 499


def in_double_precision():
    fit = BatchedFitter.fit
    return patch.object(BatchedFitter, "fit", lambda *given, precise: fit(*given, precise=True))


def pvalues(table):
    result = ew.permutation_test(table, table.columns[0], n_resamples=DRAWS, rng=1)
    return np.r_[result.tests["pvalue"], result.edges["pvalue"], result.edges["pvalue_adjusted"]]


def main():
    for name in ["bfi", "boredom", "adhd", "ising36"]:
        single = pvalues(shared_table(name))
        with in_double_precision():
            gaps = np.round(np.abs(pvalues(shared_table(name)) - single) * (DRAWS + 1))
        print(f"{name}: {np.count_nonzero(gaps)} of {gaps.size} differ, by up to {gaps.max():g}")


if __name__ == "__main__":
    main()
