"""Do the shortcuts along the penalty path select the model that the full path does?

    python validation/shortcuts.py [--datasets 630] [--seed 4] [--family NAME]

Every data set is fitted three ways: by the full path (every penalty solved to double precision),
as reported networks are, and as resamples are.
"""

import argparse
import math
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from populations import likert, observations, random_precision, shared_table

import edgewise as ew
from edgewise import simulate
from edgewise.kernels.lasso import PathRules

RESAMPLES = 7  # of each data set, beside the data set itself


class FullGlasso(ew.Glasso):
    def path_rules(self, dtype):
        return PathRules(float(self.gamma), 1e-8, 0.0, math.inf)


class FullIsing(ew.Ising):
    def path_rules(self, dtype, rows):
        return PathRules(float(self.gamma), 1e-7, 0.0, math.inf)


class FullMixed(ew.Mixed):
    path_rules = FullIsing.path_rules


def gaussian(rng, n, p, density):
    covariance = np.linalg.inv(random_precision(rng, p, density))
    return rng.multivariate_normal(np.zeros(p), covariance, n)


def factors(rng, n, p):
    loadings = rng.uniform(0.3, 2.5) * rng.normal(0.7, 0.4, (rng.integers(1, 4), p))
    return rng.normal(size=(n, len(loadings))) @ loadings + rng.normal(size=(n, p))


def chain(rng, n, p):
    lags = np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    return rng.multivariate_normal(np.zeros(p), rng.uniform(0.5, 0.95) ** lags, n)


def real(rng, n, p, names):
    values = shared_table(rng.choice(names)).iloc[:, 1:].to_numpy(float)
    columns = rng.permutation(values.shape[1])[: p + 6]
    return values[np.ix_(rng.permutation(len(values))[:n], columns)]


def near(rng, p):
    return max(8, round(p * rng.uniform(0.7, 2)))


def mixed(rng, scores, floors=0.0, mean_count=2, covariates=0):
    """Nodes of random types from these scores, after the first few, which are covariates."""
    scores = scores / scores.std(axis=0) - floors
    kinds, values = ["continuous", "binary", "count", "nominal"], scores[:, covariates:].copy()
    types = list(rng.choice(kinds, values.shape[1], p=[0.45, 0.25, 0.2, 0.1]))
    for kind, column in zip(types, values.T, strict=True):
        if kind == "count":
            column[:] = rng.poisson(mean_count * np.exp(column / 2))
        elif kind != "continuous":
            column[:] = np.digitize(column, [0] if kind == "binary" else [-0.8, 0, 0.6])
    return observations(values, types, scores[:, :covariates])


GLASSO_KINDS = {
    "sparse": lambda rng, n, p: gaussian(rng, n, p, 0.1),
    "dense": lambda rng, n, p: gaussian(rng, n, p, 0.7),
    "factors": factors,
    "chain": chain,
    "rare answers": lambda rng, n, p: likert(factors(rng, n, p), rng.uniform(0, 4, p)),
    "n near p": lambda rng, n, p: factors(rng, near(rng, p), p),
    "real": lambda rng, n, p: real(rng, n, p, ["bfi", "boredom", "depression_anxiety"]),
}
ISING_KINDS = {
    "sparse": lambda rng, n, p: simulate.Ising.random(p, 0.15, rng=rng).rows(n, rng),
    "dense": lambda rng, n, p: simulate.Ising.random(p, 0.6, rng=rng).rows(n, rng),
    "factors": lambda rng, n, p: factors(rng, n, p) > 0,
    "chain": lambda rng, n, p: chain(rng, n, p) > 0,
    "rare items": lambda rng, n, p: factors(rng, n, p) > rng.uniform(0, 4, p),
    "n near p": lambda rng, n, p: factors(rng, near(rng, p), p) > 0,
    "real": lambda rng, n, p: real(rng, n, p, ["adhd", "ising36"]),
}
MIXED_KINDS = {
    "sparse": lambda rng, n, p: mixed(rng, gaussian(rng, n, p, 0.15)),
    "factors": lambda rng, n, p: mixed(rng, factors(rng, n, p)),
    "chain": lambda rng, n, p: mixed(rng, chain(rng, n, p)),
    "rare answers": lambda rng, n, p: mixed(rng, factors(rng, n, p), rng.uniform(0, 1.8, p)),
    "large counts": lambda rng, n, p: mixed(rng, factors(rng, n, p), mean_count=300),
    "covariates": lambda rng, n, p: mixed(rng, factors(rng, n, p + 2), covariates=2),
    "n near p": lambda rng, n, p: mixed(rng, factors(rng, 2 * near(rng, p), p)),
}
FAMILIES = {
    "Glasso": (ew.Glasso, FullGlasso, GLASSO_KINDS),
    "Ising": (ew.Ising, FullIsing, ISING_KINDS),
    "Mixed": (ew.Mixed, FullMixed, MIXED_KINDS),
}


def compare(family, kind, seed):
    """Count the fits of one data set and its resamples that disagree with the full path."""
    rng = np.random.default_rng(seed)
    usual, full, kinds = FAMILIES[family]
    n, p = round(math.exp(rng.uniform(math.log(60), math.log(3000)))), rng.integers(4, 31)
    data = kinds[kind](rng, n, p)
    data = data if family == "Mixed" else observations(data.astype(float))
    n = len(data.values)
    halves = rng.permuted(np.tile(np.arange(n) < max(5, n // 2), (4, 1)), axis=1)
    bootstraps = rng.multinomial(n, np.full(n, 1 / n), RESAMPLES - len(halves))
    weights = np.vstack([np.ones(n), halves, bootstraps])[:, None]
    # The "or" rule hides no slope of either regression.
    options = {"gamma": rng.choice([0, 0.25, 0.5])} | ({"rule": "or"} if family != "Glasso" else {})

    def fit(estimator, precise):
        fitter = estimator(**options).prepare(data)
        return fitter.fit(weights, np.zeros(1, np.uint8), precise=precise)

    truth = fit(full, True)
    counts = Counter({"data sets": 1, "fits": len(weights), "failed": truth.failed.sum()})
    for label, precise in [("reported", True), ("resampled", False)]:
        fits = fit(usual, precise)
        # One step along the path moves the weights by far more than this.
        limit = 2e-4 if family == "Glasso" else 2e-3 * np.maximum(1, np.abs(truth.networks))
        differs = (np.abs(fits.networks - truth.networks) > limit).any(axis=(1, 2, 3, 4))
        counts[f"differ: {label}"] = differs.sum()
        counts["failed"] += fits.failed.sum()
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=630, help="for each estimator")
    parser.add_argument("--seed", type=int, default=4)
    parser.add_argument("--family", choices=FAMILIES, action="append")
    options = parser.parse_args()
    for family in options.family or FAMILIES:
        kinds = [k for k in FAMILIES[family][2] if k != "real" or shared_table("bfi") is not None]
        jobs = [(family, kinds[i % len(kinds)], [options.seed, i]) for i in range(options.datasets)]
        totals = defaultdict(Counter)
        with ThreadPoolExecutor(2) as pool:
            for job, counts in zip(jobs, pool.map(lambda job: compare(*job), jobs), strict=True):
                totals[job[1]].update(counts)
        for kind, counts in totals.items():
            print(family, kind, *(f"{key} {value}" for key, value in counts.items()), sep=" | ")


if __name__ == "__main__":
    main()
