"""Each group's partial correlations and their precision, for the likelihood-ratio test."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from edgewise.data.dataset import Dataset, Study
from edgewise.data.matrices import Matrices
from edgewise.errors import InputError, joined, listed
from edgewise.estimators import floors, requirements
from edgewise.estimators.base import Floats
from edgewise.estimators.influence import Adjusted, Influence, Inverse
from edgewise.estimators.scoring import Scorer
from edgewise.measures.edges import EdgeIndex

_REMEDY = "`debiased_test`"
_ROUNDING = 1e-12
_SUSPECT_INFLATION, _HIGH_INFLATION, _HEAVY_TAILS, _FEW_SPARE = 2000, 100, 1.5, 20


class GroupFit(NamedTuple):
    correlations: Floats
    inverse: Inverse
    spare: int  # rows, less nodes and covariates
    # For each edge, how many times as much it varies as with normal rows; 1 if that is assumed.
    excess: Floats
    outliers: NDArray[np.intp] | None = None  # among the group's rows
    loadings: Floats | None = None


def require_spare_rows(study: Study, covariates: int) -> None:
    for size, where in zip(study.sizes, study.phrases, strict=True):
        if size < (needed := len(study.nodes) + covariates + 2):
            raise InputError(
                f"The covariance of {len(study.nodes):,} nodes is singular with fewer than "
                f"{needed:,} rows, and there are {size:,} in {where}. Use {_REMEDY}, which is for "
                "more features than samples, or fewer nodes."
            )


def from_matrices(study: Matrices) -> Iterator[GroupFit]:
    taken = len(study.nodes) + len(study.covariate_names)
    for matrix, size, where in zip(study.correlations, study.sizes, study.phrases, strict=True):
        if (inverse := Inverse.of(matrix)) is None:
            raise _singular(matrix, study.names, where)
        yield GroupFit(matrix, inverse, size - taken, np.ones(1))


@dataclass(frozen=True)
class RowFitter:
    dataset: Dataset
    kind: str
    edges: EdgeIndex
    classic: bool

    def __post_init__(self) -> None:
        data = self.dataset.observations
        requirements.require_no_categories(data, self.dataset.names, "a correlation")
        if data.has_gaps:
            raise InputError(
                "The likelihood-ratio test needs complete rows. Use `missing='listwise'`, or "
                "`bootstrap_test`, which takes gaps."
            )

    def fits(self) -> Iterator[GroupFit]:
        data, labels = self.dataset.observations, self.dataset.labels
        coarse = floors.coarse_columns(data, labels) & (not self.classic)
        given, scored = Scorer(data.values, "pearson"), Scorer(data.values, self.kind)
        for group, where in enumerate(self.dataset.phrases):
            members = labels == group
            if self.kind != "pearson":  # ranks would hide a total
                self._inverted(given(members), members, where)
            columns = scored(members)
            requirements.require_variation(columns.T, self.dataset.names, where)
            loadings = floors.loadings(columns, coarse) if coarse.any() else None
            sample, correlations, inverse = self._inverted(columns, members, where)
            p, n = columns.shape
            spare = n - p - sample.covariates
            if self.classic:
                yield GroupFit(correlations, inverse, spare, np.ones(1))
                continue
            influence = Influence.on_partials(sample, inverse)
            excess = _excess(influence.variances(self.edges), inverse, self.edges, spare)
            outliers = _outliers(influence.leverages, spare)
            yield GroupFit(correlations, inverse, spare, excess, outliers, loadings)

    def _inverted(
        self, columns: Floats, members: NDArray[np.bool_], where: str
    ) -> tuple[Adjusted, Floats, Inverse]:
        names, covariates = self.dataset.names, self.dataset.observations.covariates[members]
        requirements.require_variation(columns.T, names, where)
        sample = Adjusted.of(columns, covariates)
        correlations = sample.correlations()
        inverse = Inverse.of(correlations)
        if inverse is None or inverse.inflation.max() > _SUSPECT_INFLATION:
            data = self.dataset.observations.rows(members)
            requirements.require_no_total_covariate(data, names)
            # A total may be rounded. Two near copies can be tested, and get a note.
            if inverse is None or len(requirements.dependent(data.values, names)) > 2:
                raise _singular(correlations, names, where)
        return sample, correlations, inverse


def _singular(correlations: Floats, names: list[str], where: str) -> InputError:
    involved = requirements.weakest_direction(correlations, names)[1]
    cause = f"one of {listed(involved)} follows from the others, as a copy or a total does"
    if len(involved) == 1:
        cause = f"the covariates leave nothing of {listed(involved)}"
    return InputError(
        f"The covariance is singular in {where}: {cause}. Leave it out with `exclude=`, or use "
        f"{_REMEDY}."
    )


def _excess(variances: Floats, inverse: Inverse, edges: EdgeIndex, spare: int) -> Floats:
    normal = np.square(1 - np.square(edges.read(inverse.partials[None])))
    ratios = variances / normal
    # With normal rows the ratio to (1 - r ** 2) ** 2 / (spare + 1) averages 1 + 3 / spare.
    ratios *= (spare + 1) / (1 + 3 / spare)
    ratios[normal < _ROUNDING] = 1  # between near copies, the variance is lost in rounding
    # A variance that is low by chance gives false findings, so such a one is only half believed.
    return np.asarray(np.maximum(ratios, (ratios + 1) / 2, out=ratios))


def _outliers(leverages: Floats, spare: int) -> NDArray[np.intp]:
    """Rows further out than any normal row would be in 99 samples of 100, the furthest first."""
    n = len(leverages)
    bound = special.betainccinv((n - spare) / 2, (spare - 1) / 2, 0.01 / n)
    beyond = np.flatnonzero((n * leverages - 1) / (n - 1) > bound + 1e-6)
    return beyond[np.argsort(-leverages[beyond], kind="stable")]


def on_fits(study: Study, fits: list[GroupFit]) -> Iterator[str]:
    """Notes on what makes the Gaussian model, or its estimates, doubtful."""
    heavy, few, outlying = [], [], []
    for group, (fit, where) in enumerate(zip(fits, study.phrases, strict=True)):
        heavy += [f"{fit.excess.mean():.1f} in {where}"] * bool(fit.excess.mean() > _HEAVY_TAILS)
        few += [f"{fit.spare} in {where}"] * (fit.spare < _FEW_SPARE)
        if isinstance(study, Dataset) and fit.outliers is not None and len(fit.outliers):
            rows = study.row_names[study.labels == group][fit.outliers]
            outlying.append(f"{len(rows):,} in {where} (most of all {listed(rows[:3])})")
    if few:
        yield (
            f"Few rows are left over once the nodes are counted off: {joined(few)}. The test "
            f"holds its level but has little power; {_REMEDY} may have more."
        )
    if heavy:
        yield (
            f"The data are far from normal: edges vary more by a factor of {joined(heavy)}. The "
            "test allows for that. Logarithms or `correlation='normal_scores'` may give more power."
        )
    if outlying:
        yield f"Rows that are outliers for a normal distribution were kept: {joined(outlying)}."
    # Estimates from n rows are inflated by n / spare even if the nodes are independent.
    inflated = [f.inverse.inflation * f.spare / n for f, n in zip(fits, study.sizes, strict=True)]
    if names := list(compress(study.names, np.max(inflated, axis=0) > _HIGH_INFLATION)):
        yield (
            f"The covariance is nearly singular: the other nodes explain over 99% of "
            f"{listed(names)} in some group, so those edges rest on the little that is left."
        )
