"""What each measure, design and rule for gaps costs, beside the plain test on bfi.

    python benchmarks/options.py [TEXT]

The whole `permutation_test` call, as the median of three runs (one, if it is long).
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import edgewise as ew

FILE = Path(__file__).parents[2] / "shared" / "data" / "bfi.csv"
CENTRALITIES = ["strength", "expected_influence", "closeness", "betweenness"]


def cases():
    everyone = pd.read_csv(FILE).rename(columns={"gender": "group"})
    items = list(everyone.columns[:25])
    table = everyone.dropna(subset=items).reset_index(drop=True)
    rows, rng = np.arange(len(table)), np.random.default_rng(1)
    eight = [*CENTRALITIES, *(f"bridge_{name}" for name in CENTRALITIES)]
    communities = {item: item[0] for item in items}
    two_rows_each = table.assign(id=rows // 2, wave=rows % 2, group=rows // 2 % 2)
    holed = everyone.assign(**everyone[items].mask(rng.random((len(everyone), 25)) < 0.1))
    found = {
        "Plain": (table, {}),
        "All eight node measures": (table, {"measures": eight, "communities": communities}),
        "Every measure": (table, {"measures": "all", "communities": communities}),
        "Five groups": (table.assign(group=table["education"]), {}),
        "`pair=`": (two_rows_each.assign(group=rows % 2), {"pair": "id"}),
        "`pair=` and `wave=`": (two_rows_each, {"pair": "id", "wave": "wave"}),
        "`cluster=`": (table.assign(ward=rows // 40 * 2 + table["group"]), {"cluster": "ward"}),
        "`strata=`": (table, {"strata": "education"}),
        "`covariates=`": (table, {"covariates": ["age", "education"]}),
        "`subsamples=100`": (table, {"subsamples": 100}),
        "Spearman": (table, {"estimator": ew.Glasso(correlation="spearman")}),
        "Pairwise, 0.7% missing": (everyone, {"missing": "pairwise"}),
        "Imputed, 0.7% missing": (everyone, {"missing": "impute"}),
        "Imputed, 11% missing": (holed, {"missing": "impute"}),
    }
    return {name: (data, options | {"variables": items}) for name, (data, options) in found.items()}


def seconds(data, options, n_resamples=4999):
    start = time.perf_counter()
    ew.permutation_test(data, "group", n_resamples=n_resamples, progress=False, **options)
    return time.perf_counter() - start


def main():
    print("| Option | Time | Times the plain test |\n| --- | --- | --- |")
    times = {}
    for name, (data, options) in cases().items():
        if name == "Plain" or "".join(sys.argv[1:]) in name:
            seconds(data, options | {"subsamples": 0}, 16)  # loads the compiled code
            runs = [seconds(data, options)]
            runs += [seconds(data, options) for _ in range(2 * (runs[0] < 6))]
            times[name] = np.median(runs)
            print(
                f"| {name} | {times[name]:.2f} s | {times[name] / times['Plain']:.2f} |", flush=True
            )


if __name__ == "__main__":
    main()
