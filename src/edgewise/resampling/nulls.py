"""Null models say what may differ between groups whose networks are equal."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.estimators.base import Floats, Indifference, Observations, residuals
from edgewise.resampling.design_effect import lost_to_centring, shortfall
from edgewise.resampling.designs import Plan
from edgewise.resampling.label_model import SHORT_SCALE, Answers, label_log_odds
from edgewise.resampling.latent import normal_scores

Rows = NDArray[np.bool_]


class NullModel(NamedTuple):
    """With the data as given and no odds, the published null: the groups agree in everything."""

    data: Observations  # the table whose rows are relabelled
    log_odds: Floats | None = None  # (unit, group): how much each unit leans to each group
    standardised: bool = False
    shortfall: float = 1.0  # how many times as much the groups vary as the draws do


def free_margins(data: Observations, plan: Plan, indifference: Indifference) -> NullModel:
    """Means, spreads, prevalences and covariates may differ.

    A smooth column is standardised within each group. That would not make two sets of answers on
    a short scale alike, so with any such column the labels lean instead to keep the margins. A
    long scale with a floor needs both: it is rescaled from that floor, and the labels lean. No
    change here alters a group's own network, given the estimator's `indifference`.
    """
    cells = plan.cells(plan.labels)
    members = [cells == cell for cell in range(cells.max() + 1)]
    values, smooth = data.values.copy(), np.zeros(len(data.types), np.bool_)
    scalable = data.of_type("continuous") | (data.of_type("count") & (indifference != "scale"))
    for j in np.flatnonzero(scalable).tolist():
        column = values[:, j]
        answered = [rows & ~np.isnan(column) for rows in members]
        ends = _crowded_ends(column, answered)
        smooth[j] = data.types[j] == "continuous" and not ends
        if smooth[j] or (len(ends) == 1 and len(np.unique(column)) > SHORT_SCALE):
            for rows in answered:
                part = column[rows]
                if smooth[j] and indifference == "spacing":
                    _, codes, counts = np.unique(part, return_inverse=True, return_counts=True)
                    part = normal_scores(counts)[codes]
                column[rows] = _scaled_from(ends[0], part) if ends else _standardised(part)

    covariates, measured = _centred(data.covariates, members)
    if covariates.size and indifference == "covariates" and not data.has_gaps:
        for rows in members:
            left = residuals(values[np.ix_(rows, smooth)], covariates[rows])
            values[np.ix_(rows, smooth)] = left / np.maximum(left.std(axis=0, ddof=1), 1e-12)
    if plan.strata.any() and not plan.paired:
        values[:, smooth] = _alike_within_strata(values[:, smooth], plan)

    null = data._replace(values=values, covariates=covariates)
    changed = measured.any() or not np.array_equal(values, data.values, equal_nan=True)
    log_odds = label_log_odds(_answers(null, smooth, measured, plan.waves), plan)
    lost = 1.0
    if plan.clusters is not None:
        by_unit = values.reshape(len(plan.labels), -1)
        if log_odds is not None:
            lost = shortfall(by_unit, plan, log_odds)
        elif smooth.any():
            lost = lost_to_centring(by_unit, plan)
    return NullModel(null, log_odds, bool(changed), lost)


def _answers(data: Observations, smooth: Rows, measured: Rows, waves: int) -> Answers:
    """A person's waves stand side by side."""
    never, always = np.zeros_like(measured), np.ones_like(measured)
    flags = [(smooth, measured), (data.of_type("nominal"), never), (smooth & False, always)]
    table = np.hstack([data.values, data.covariates]).reshape(len(data.values) // waves, -1)
    return Answers(table, *(np.tile(np.concatenate(parts), waves) for parts in flags))


def _centred(covariates: Floats, members: list[Rows]) -> tuple[Floats, Rows]:
    """Centre all but 0/1 covariates in each group, and say which. One scale keeps slopes equal."""
    measured = np.array([len(np.unique(column)) > 2 for column in covariates.T], np.bool_)
    covariates = covariates.copy()
    for j in np.flatnonzero(measured):
        column = covariates[:, j] = _standardised(covariates[:, j])
        for rows in members:
            column[rows] -= column[rows].mean()
        covariates[:, j] = _standardised(column)
    return covariates, measured


def _alike_within_strata(values: Floats, plan: Plan) -> Floats:
    """Scale and shift each group's columns, so that the groups agree within each stratum.

    A group's overall mean and spread also reflect which strata it draws on.
    """
    table, groups = values.reshape(len(plan.labels), -1).copy(), plan.groups
    if not table.size:
        return values

    def deviations(matrix: Floats, sets: NDArray[np.intp]) -> Floats:
        sums, counts = np.zeros((2, sets.max() + 1, matrix.shape[1]))
        np.add.at(sums, sets, np.nan_to_num(matrix))
        np.add.at(counts, sets, ~np.isnan(matrix))
        return np.asarray(matrix - (sums / np.maximum(counts, 1))[sets])

    within = deviations(table, plan.strata * groups + plan.labels)
    members = plan.labels[:, None] == np.arange(groups)
    spare = np.array([1 - len(np.unique(plan.strata[rows])) / rows.sum() for rows in members.T])
    if spare.min() > 0.5:  # else the strata are too small to show a spread
        for rows, share in zip(members.T, spare, strict=True):
            spreads = np.sqrt(np.nanmean(within[rows] ** 2, axis=0) / share)
            table[rows] /= np.where(spreads > 1e-6, spreads, 1)
    contrasts = deviations(members.astype(float), plan.strata)
    effects = np.linalg.lstsq(contrasts, np.nan_to_num(deviations(table, plan.strata)), 1e-9)[0]
    return np.asarray(table - effects[plan.labels]).reshape(values.shape)


def _crowded_ends(column: Floats, members: list[Rows]) -> list[float]:
    """Where answers pile up, as on a 0-10 rating or at a detection limit."""
    return [
        float(end)
        for end in (np.nanmin(column), np.nanmax(column))
        if any(np.sum(column[rows] == end) >= max(5, 0.1 * rows.sum()) for rows in members)
    ]


def _scaled_from(end: float, column: Floats) -> Floats:
    """Distances from a crowded end, in units that do not depend on how many rows sit on it."""
    distances = np.abs(column - end)
    levels, counts = np.unique(distances, return_counts=True)
    off = levels > 0
    unit = levels[-1] or 1.0
    if off.sum() > 1:  # the slope of the normal quantile plot
        scores, weights = normal_scores(counts)[off], np.sqrt(counts[off])
        unit *= np.polyfit(scores, levels[off] / unit, 1, w=weights)[0]
    return np.asarray((column - end) / unit)


def _standardised(column: Floats) -> Floats:
    centred = column - np.partition(column, len(column) // 2)[len(column) // 2]
    centred /= np.abs(centred).max() or 1.0
    return np.asarray((centred - centred.mean()) / (centred.std(ddof=1) or 1.0))
