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


def many_small(rng, precision, size, absent_only):
    """`size` is set so that Q finds the change a little under half the time."""
    upper = np.triu(rng.choice([-size, size], precision.shape), 1)
    return precision + (upper + upper.T) * ((precision == 0) | (not absent_only))


CHANGES = {
    "None": lambda rng, precision: precision,
    "One edge cut to a quarter": quarter_of_one_edge,
    "All edges times 0.75": lambda rng, precision: weaken(0.75)(precision),
    "Many small changes: every pair by 0.055": partial(many_small, size=0.055, absent_only=False),
    "Many small changes: absent edges by 0.07": partial(many_small, size=0.07, absent_only=True),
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
    print(f"| Change | {' | '.join(COLUMNS)} | Overall / best | Overall / M |\n|{' --- |' * 7}")
    with workers() as mapper:
        for name in CHANGES:
            *parts, overall = rates(name, options.datasets, options.seed, mapper).values()
            cells = " | ".join(f"{rate:.3f}" for rate in (*parts, overall))
            ratios = [f"{overall / best:.2f}" * (name != "None") for best in (max(parts), parts[0])]
            print(f"| {name} | {cells} | {' | '.join(ratios)} |", flush=True)


if __name__ == "__main__":
    main()
