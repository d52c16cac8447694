"""Leave-one-out regression of outcomes on features, and whether it beats chance."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgewise.dynamics.graphs import NotEstimableError, numbers_of, table_of
from edgewise.errors import InputError, listed
from edgewise.estimators.base import Cancel, Floats, covariate_basis, varying
from edgewise.methods import edge_tables, options
from edgewise.methods.resources import Resources
from edgewise.resampling.corrections import Family
from edgewise.resampling.runner import Block

PENALTIES = np.logspace(-1, 4, 11)
FEWEST_PEOPLE = 6


class _LeastSquares:
    def __init__(self, features: Floats) -> None:
        (n, count), self.basis = features.shape, covariate_basis(features)
        self.room = 1 - 1 / n - np.vecdot(self.basis, self.basis)
        if n < count + 3:
            raise NotEstimableError(f"{count} features need {count + 3} people, or `ridge=True`")
        if self.room.min() < 1e-9:
            raise NotEstimableError("one person alone decides a slope")

    def __call__(self, outcomes: Floats) -> Floats:
        """The mean squared error for each column of centred `outcomes` (person, draw)."""
        misses = (outcomes - self.basis @ (self.basis.T @ outcomes)) / self.room[:, None]
        return np.asarray(np.mean(misses**2, axis=0))


class _Ridge:
    """Each fold scales the features and picks the penalty by a leave-one-out of its own."""

    def __init__(self, features: Floats) -> None:
        self.folds = []
        for person, own in enumerate(features):
            others = np.delete(features, person, axis=0)
            centre, spread = (
                others.mean(axis=0),
                np.where(varying(others), others.std(axis=0), np.inf),
            )
            basis, sizes, axes = np.linalg.svd((others - centre) / spread, full_matrices=False)
            gains = sizes / (sizes**2 + PENALTIES[:, None])  # (penalty, axis)
            room = 1 - 1 / len(others) - (gains * sizes) @ (basis**2).T
            self.folds.append(
                (basis, gains * sizes, room, gains * (axes @ ((own - centre) / spread)))
            )

    def __call__(self, outcomes: Floats) -> Floats:
        total = np.zeros(outcomes.shape[1])
        for person, (basis, shrinkage, room, reach) in enumerate(self.folds):
            others = np.delete(outcomes, person, axis=0)
            centred = others - others.mean(axis=0)
            along = basis.T @ centred
            misses = (centred - (basis * shrinkage[:, None]) @ along) / room[..., None]
            best = np.einsum("apd,apd->ad", misses, misses).argmin(axis=0)
            total += (others.mean(axis=0) + np.vecdot(reach[best], along.T) - outcomes[person]) ** 2
        return np.asarray(total / len(outcomes))


def _model(features: Floats, ridge: bool) -> _LeastSquares | _Ridge:
    if not np.isfinite(features).all():
        raise NotEstimableError("some features are missing")
    return (_Ridge if ridge else _LeastSquares)(features)


def z_scores(outcome: Floats, name: Hashable) -> Floats:
    if len(outcome) < FEWEST_PEOPLE or not np.isfinite(outcome).all() or not np.ptp(outcome):
        raise InputError(
            f"The outcome {str(name)!r} must be finite, vary, and be known for at least "
            f"{FEWEST_PEOPLE} people; it has {len(outcome)} values."
        )
    centred = (outcome - outcome.mean()) / np.ptp(outcome)
    return np.asarray(centred / centred.std())


def leave_one_out(features: Any, outcome: Any, *, ridge: bool = False) -> float:
    """The mean squared error of the z-scored `outcome`, from `features` (person, feature).

    Predicting the others' mean scores (n / (n - 1)) ** 2.
    """
    if isinstance(features, pd.DataFrame) and isinstance(outcome, pd.Series):
        features = _aligned(features, outcome.index)
    table, scores = (
        numbers_of(features, "features"),
        z_scores(numbers_of(outcome, "outcome").ravel(), "outcome"),
    )
    if scores.shape != table.shape[:1]:
        raise InputError("`features` must have one row for each value of `outcome`.")
    return float(_model(table, ridge)(scores[:, None])[0])


def _aligned(features: pd.DataFrame, people: "pd.Index[Any]") -> pd.DataFrame:
    if features.index.has_duplicates or len(lacking := people.difference(features.index)):
        cause = "repeat an id" if features.index.has_duplicates else f"lack {listed(lacking)}"
        raise InputError(f"Features are matched to people by their index, and these {cause}.")
    return features.loc[people]


def predict(
    features: pd.DataFrame | Mapping[Any, pd.DataFrame | str],
    outcomes: Any,
    *,
    ridge: bool = False,
    alpha: float = 0.05,
    n_resamples: int = 4999,
    rng: int | np.random.Generator | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """The table of leave-one-out errors, with a row for each outcome and set of `features`.

    `features` maps each set's name to a table indexed by person, or to the reason why there is
    none. `outcomes` is a Series or DataFrame with that index; a gap leaves a person out of that
    outcome. People's outcomes are shuffled together, and the p-values are corrected over the whole
    table by the step-down on the least error.
    """
    options.require_alpha(alpha)
    options.require_resamples(n_resamples)
    options.require_flag("ridge", ridge)
    seed, resources = options.seed_from(rng), Resources(n_jobs, progress, client)
    return error_table(features, outcomes, ridge, alpha, n_resamples, seed, resources)


def error_table(
    features: Any,
    outcomes: Any,
    ridge: bool,
    alpha: float,
    n_resamples: int,
    seed: int,
    resources: Resources,
) -> pd.DataFrame:
    sets = {"features": features} if not isinstance(features, Mapping) else features
    if not sets:
        raise InputError("`features` is an empty mapping.")
    rows: list[dict[str, Any]] = []
    outcomes, cells = table_of(outcomes, "outcomes"), []
    for name, column in outcomes.items():
        known = column.notna().to_numpy()
        scores, n = z_scores(numbers_of(column[known], "outcomes")[:, 0], name), int(known.sum())
        for key, table in sets.items():
            row = {
                "outcome": name,
                "features": key,
                "n": n,
                "mse": np.nan,
                "baseline": (n / (n - 1)) ** 2,
            }
            try:
                if isinstance(table, str):
                    raise NotEstimableError(table)
                own = _aligned(table_of(table, "features"), outcomes.index[known])
                model = _model(numbers_of(own, "features"), ridge)
                cells.append((len(rows), known, scores, model))
                rows.append(row | {"mse": model(scores[:, None])[0], "reason": ""})
            except NotEstimableError as reason:
                rows.append(row | {"reason": str(reason)})
    found, places = pd.DataFrame(rows), [cell[0] for cell in cells]
    family = Family(-found["mse"].to_numpy()[places] * (1 + 1e-9))
    counts: list[NDArray[Any]] = [np.zeros((2, len(cells)))]

    def work(block: Block, cancel: Cancel) -> Floats:
        keys, errors = (
            block.rng().random((len(outcomes), block.size)),
            np.zeros((len(cells), block.size)),
        )
        orders = {known.tobytes(): known for _, known, _, _ in cells}
        orders = {pattern: keys[known].argsort(axis=0) for pattern, known in orders.items()}
        for own, (_, known, scores, model) in zip(errors, cells, strict=True):
            if not cancel[0]:
                own[:] = model(scores[orders[known.tobytes()]])
        return family.count(-errors.T, np.ones(block.size))

    with resources.runner("Shuffling outcomes") as runner:
        runner.run_blocks(
            work, counts.append, draws=n_resamples * bool(cells), block_size=250, seed=seed
        )
    pvalues = family.pvalues(np.sum(counts, axis=0), n_resamples, False, "max")
    found = found.join(pd.DataFrame(edge_tables.resampled_pvalues(*pvalues, alpha), index=places))
    found["unsettled"] = found["unsettled"].eq(True)
    found["beats_chance"] = (found["pvalue_adjusted"] <= alpha) & (found["mse"] < found["baseline"])
    return found
