"""What estimators need of the data, with the message for each lack."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from edgewise.errors import InputError, counted, listed
from edgewise.estimators.base import Floats, Observations, covariate_basis, varying

SINGULAR = 1e-10
NEAR_COPY = 0.97  # a correlation
_FEWEST_SHARED_ROWS = 5


def require_variation(values: Floats, names: Sequence[str], where: str) -> None:
    if unanswered := list(compress(names, np.isnan(np.fmax.reduce(values, axis=0)))):
        raise InputError(
            f"Nobody in {where} answered {listed(unanswered)}. Leave it out with `exclude=`."
        )
    varies = varying(values)
    if not varies.all():
        raise InputError(
            f"There is no variation in {listed(compress(names, ~varies))} in {where}, "
            "so its edges cannot be estimated. Leave it out with `exclude=`."
        )


def require_no_categories(data: Observations, names: Sequence[str], estimator: str) -> None:
    if nominal := list(compress(names, data.of_type("nominal"))):
        raise InputError(
            f"The answers in {listed(nominal)} have no order, which {estimator} needs. Use "
            "`estimator='mixed'`, or leave them out with `exclude=`."
        )


def require_no_gaps(data: Observations, estimator: str) -> None:
    if data.has_gaps:
        first = "leave out the nominal nodes and " * bool(data.of_type("nominal").any())
        raise InputError(
            f"The {estimator} estimator regresses each node on all the others, so it needs "
            f"complete rows, and `missing={data.missing!r}` is for networks of correlations. Use "
            f"`missing='listwise'`, or {first}treat all nodes as scores with `estimator='glasso'`."
        )


def require_shared_rows(values: Floats, names: Sequence[str], where: str) -> None:
    if np.isnan(values).any():
        present = (~np.isnan(values)).astype(np.float32)
        shared = present.T @ present + np.diag(np.full(len(names), np.inf))
        a, b = np.unravel_index(shared.argmin(), shared.shape)
        if shared[a, b] < _FEWEST_SHARED_ROWS:
            raise InputError(
                f"In {where}, {names[a]!r} and {names[b]!r} are both answered in "
                f"{counted(shared[a, b], 'row')}, and a correlation needs at least "
                f"{_FEWEST_SHARED_ROWS}. Leave one of them out with `exclude=`."
            )


def require_spare_rows(data: Observations, what: str, where: str, remedy: str) -> None:
    rows, nodes = data.values.shape
    if rows < (needed := nodes + data.covariates.shape[1] + 2):
        raise InputError(
            f"{what} of {nodes} nodes need at least {needed} rows, and there are {rows} in "
            f"{where}. Use {remedy}, or fewer nodes."
        )


def require_independent(data: Observations, names: Sequence[str], where: str) -> None:
    """Refuse copies and totals among the nodes."""
    if involved := dependent(data.values, names):
        raise InputError(
            f"One of {listed(involved)} follows from the others in {where}, as a copy or a "
            "total score does, so partial correlations have no meaning. Leave it out with "
            "`exclude=`."
        )
    require_no_total_covariate(data, names)


def require_no_total_covariate(data: Observations, names: Sequence[str]) -> None:
    if not data.covariates.size or dependent(data.values, names):
        return
    basis = covariate_basis(data.covariates)
    involved = dependent(np.hstack([data.values, basis]), [*names, *[""] * basis.shape[1]])
    if nodes := list(filter(None, involved)):
        raise InputError(
            f"The covariates hold a copy, total or mean of {listed(nodes)}. Adjusting for that "
            "forces negative edges among its items, or leaves nothing of them. Leave it out of "
            "`covariates=`."
        )


def dependent(values: Floats, names: Sequence[str]) -> list[str]:
    """Columns of which one follows from the others, where enough complete rows can show it."""
    rows = values[~np.isnan(values).any(axis=1)]
    varies = (rows != rows[:1]).any(axis=0)
    rows, names = rows[:, varies], list(compress(names, varies))
    if len(names) < 2 or len(rows) <= len(names) * (1 if len(rows) == len(values) else 2):
        return []
    scaled = rows / np.abs(rows).max(axis=0)
    least, involved = weakest_direction(np.corrcoef(scaled, rowvar=False), names)
    # A total may be rounded. Chance alone shrinks the least eigenvalue as p nears n.
    chance = (1 - np.sqrt(len(names) / len(rows))) ** 2
    return involved if least < max(SINGULAR, 5e-4 * chance) else []


def weakest_direction(correlations: Floats, names: Sequence[str]) -> tuple[float, list[str]]:
    """The least eigenvalue, and the columns that make up its direction."""
    eigenvalues, eigenvectors = np.linalg.eigh(correlations)
    loadings = np.abs(eigenvectors[:, 0])
    order = np.argsort(-loadings, kind="stable")
    return eigenvalues[0], [names[j] for j in order if loadings[j] > 0.02 * loadings.max()]
