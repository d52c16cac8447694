"""The overall test's power beside that of its three parts, on three kinds of change.

    python validation/changes.py [--datasets 1000]

Ten continuous nodes and 300 rows in each group. Prints the table of docs/calibration.md.
"""

import argparse
import zlib
from functools import partial

import numpy as np
from calibration import workers
from populations import gaussian_rows, random_precision
from scenarios import weaken

import edgewise as ew


def quarter_of_one_edge(rng, precision):
    edges = np.argwhere(np.triu(precision, 1))
    changed = precision.copy()
    for a, b in edges[rng.permutation(len(edges))[:1]]:
        changed[a, b] = changed[b, a] = precision[a, b] / 4
    return changed


def many_small(rng, precision):
    upper = np.triu(rng.choice([-0.045, 0.045], precision.shape), 1)
    return precision + upper + upper.T


CHANGES = {
    "None": lambda rng, precision: precision,
    "One edge cut to a quarter": quarter_of_one_edge,
    "All edges times 0.75": lambda rng, precision: weaken(0.75)(precision),
    "Many small changes": many_small,
}
COLUMNS = ["M", "S", "Q", "Overall"]


def q(first, second):
    return np.sum((np.arctanh(second) - np.arctanh(first)) ** 2)


def decisions(name, seed, index):
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), index])
    while True:
        precision = random_precision(rng, 10, 0.3)
        changed = CHANGES[name](rng, precision)
        if np.linalg.eigvalsh(changed)[0] > 0.05:
            break
    data = {1: gaussian_rows(rng, 300, precision), 2: gaussian_rows(rng, 300, changed)}
    run = partial(ew.permutation_test, data, n_resamples=499, rng=index, n_jobs=1)
    overall, structure, strength = run().tests["pvalue"]
    scatter = run(estimator="partial_correlation", statistic=q).tests["pvalue"]["q"]
    return np.array([structure, strength, scatter, overall]) <= 0.05


def rates(name, datasets, seed=1, mapper=map):
    outcomes = list(mapper(partial(decisions, name, seed), range(datasets)))
    return dict(zip(COLUMNS, np.mean(outcomes, axis=0), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(f"| Change | {' | '.join(COLUMNS)} | Overall / best |\n|{' --- |' * (len(COLUMNS) + 2)}")
    with workers() as mapper:
        for name in CHANGES:
            *parts, overall = rates(name, options.datasets, options.seed, mapper).values()
            cells = " | ".join(f"{rate:.3f}" for rate in (*parts, overall))
            print(f"| {name} | {cells} | {overall / max(parts):.2f} |", flush=True)


if __name__ == "__main__":
    main()
