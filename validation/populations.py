"""Simulated populations and real tables for the validation scripts, benchmarks and tests."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from edgewise.estimators.base import Observations

SHARED = Path(__file__).resolve().parents[2] / "shared"
_GROUP_COLUMNS = {"bfi": "gender", "boredom": "language", "depression_anxiety": "wave"}


@cache
def shared_table(name, everything=False):
    """A public data set's complete rows: the group, then the items. None if it is not there."""
    path = SHARED / "data" / f"{name}.csv"
    if not path.exists():
        return None
    others = [] if everything else ["id", "education", "age"]
    table = pd.read_csv(path).drop(columns=others, errors="ignore").dropna()
    group = _GROUP_COLUMNS.get(name, "group")
    return table[[group, *table.columns.drop(group)]]


def observations(values, types=None, covariates=None):
    """What an estimator is prepared from."""
    covariates = np.zeros((len(values), 0)) if covariates is None else covariates
    return Observations(values, types or ["continuous"] * values.shape[1], covariates)


def random_edges(rng, p, density, low, high):
    """A symmetric matrix of mostly positive weights between `low` and `high` in size."""
    sizes = rng.uniform(low, high, (p, p)) * rng.choice([1, -1], (p, p), p=[0.8, 0.2])
    upper = np.triu(sizes * (rng.random((p, p)) < density), 1)
    return upper + upper.T


def random_precision(rng, p, density):
    weights = random_edges(rng, p, density, 0.15, 0.4)
    return np.eye(p) - weights / max(1, np.linalg.eigvalsh(weights)[-1] / 0.85)


def gaussian_rows(rng, n, precision):
    """Standard normal columns with the partial correlations that `precision` implies."""
    factor = np.linalg.cholesky(np.linalg.inv(precision))
    return rng.normal(size=(n, len(factor))) @ factor.T / np.linalg.norm(factor, axis=1)


def likert(latent, floor=0.0, levels=5):
    """Cut scores into answers from 1 up. A higher `floor` puts more people on the lowest."""
    return 1.0 + np.digitize(latent - floor, np.linspace(-1.3, 1.3, levels - 1))


def random_ising(rng, p, density):
    """Edges, and thresholds that keep every item near a prevalence of one half."""
    weights = random_edges(rng, p, density, 0.5, 1.5) / max(1, np.sqrt(p * density / 3))
    return weights, -weights.sum(axis=1) / 2


def ising_rows(rng, n, weights, thresholds):
    """0/1 rows: exact for up to 12 nodes, else the ends of independent Gibbs chains."""
    p = len(weights)
    if p <= 12:
        states = (np.arange(2**p)[:, None] >> np.arange(p) & 1).astype(float)
        mass = np.exp(states @ thresholds + ((states @ weights) * states).sum(axis=1) / 2)
        return states[rng.choice(len(states), n, p=mass / mass.sum())]
    rows = rng.integers(0, 2, (n, p)).astype(float)
    for _ in range(60):
        noise = rng.logistic(size=(p, n))
        for j in range(p):
            rows[:, j] = rows @ weights[j] + thresholds[j] > noise[j]
    return rows
