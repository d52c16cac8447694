"""Real tables, and shorthands for `edgewise.simulate`, for validation, benchmarks and tests."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from edgewise import simulate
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


def random_precision(rng, p, density):
    return np.eye(p) - simulate.Gaussian.random(p, density, rng=rng).matrix


def gaussian_rows(rng, n, precision):
    """Standard normal columns with the partial correlations that `precision` implies."""
    scales = np.sqrt(precision.diagonal())
    partials = -precision / np.outer(scales, scales)
    np.fill_diagonal(partials, 0)
    return simulate.Gaussian(partials).rows(n, rng)


def likert(latent, floor=0.0, levels=5):
    """Cut scores into answers from 1 up. A higher `floor` puts more people on the lowest."""
    return 1.0 + np.digitize(latent - floor, np.linspace(-1.3, 1.3, levels - 1))
