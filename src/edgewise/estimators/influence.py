"""One sample's unpenalised network, and how much each row moves each edge.

Leaving out a row changes the inverse covariance by a matrix of rank one. So one residual for each
row and node gives every edge's jackknife, and sums over rows become matrix products.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from edgewise.estimators.base import Floats, covariate_basis
from edgewise.estimators.requirements import SINGULAR
from edgewise.measures.edges import EdgeIndex

# Beyond this many products, and if well conditioned, moments are taken in single precision.
_LARGE, _WELL_CONDITIONED = 1e9, 1e3
_BAND = 64


class Adjusted(NamedTuple):
    """A sample after its means and covariates are taken out."""

    columns: Floats  # (node, row), of unit length, or zero if nothing is left
    leverages: Floats  # (row,): of the mean and the covariates
    covariates: int  # how many are distinct

    @classmethod
    def of(cls, columns: Floats, covariates: Floats) -> "Adjusted":
        """Overwrites `columns` (node, row)."""
        basis, tiny = covariate_basis(covariates), np.finfo(float).tiny
        columns -= columns.mean(axis=1, keepdims=True)
        columns /= np.maximum(columns.max(axis=1, keepdims=True), tiny)  # squares could overflow
        if basis.size:
            columns -= (columns @ basis) @ basis.T
        squares = np.einsum("jr,jr->j", columns, columns)
        columns /= np.sqrt(np.where(squares > SINGULAR, squares, np.inf))[:, None]
        return cls(columns, 1 / len(basis) + (basis**2).sum(axis=1), basis.shape[1])

    def correlations(self) -> Floats:
        upper = _upper("syrk", self.columns)
        upper.flat[:: len(upper) + 1] /= 2
        return upper + upper.T


class Inverse(NamedTuple):
    partials: Floats  # with a zero diagonal
    inflation: Floats  # (node,): the variance inflation

    @classmethod
    def of(cls, correlations: Floats) -> "Inverse | None":
        """None if the matrix is singular."""
        factor, broken = lapack.dpotrf(correlations.T)
        if broken:
            return None
        upper = lapack.dpotri(factor, overwrite_c=True)[0]
        inflation = upper.diagonal().copy()
        upper /= -np.sqrt(inflation)
        upper /= np.sqrt(inflation)[:, None]
        np.fill_diagonal(upper, 0)
        return cls(upper.T + upper, inflation) if inflation.max() < 1 / SINGULAR else None


class Influence(NamedTuple):
    """A row adds `a * b - overlap * (a * a + b * b) / 2` to the edge of residuals a and b."""

    residuals: Floats  # (node, row)
    overlaps: Floats  # (node, node)
    leverages: Floats  # (row,)

    @classmethod
    def on_correlations(cls, sample: Adjusted) -> "Influence":
        return cls(sample.columns, sample.correlations(), sample.leverages)

    @classmethod
    def on_partials(cls, sample: Adjusted, inverse: Inverse) -> "Influence":
        (p, n), scales = sample.columns.shape, np.sqrt(inverse.inflation)
        rough = n * p * p > _LARGE and inverse.inflation.max() < _WELL_CONDITIONED
        dtype = np.float32 if rough else np.float64
        scaled = np.multiply(sample.columns, scales[:, None], dtype=dtype, casting="same_kind")
        overlaps = np.negative(inverse.partials, dtype=dtype, casting="same_kind")
        np.fill_diagonal(overlaps, 1)
        residuals = _product(overlaps, scaled)
        leverages = sample.leverages + np.einsum("jr,jr->r", residuals, scaled)
        room = np.square(residuals, out=scaled)
        room += np.maximum(1 - leverages, 1e-6).astype(dtype)
        residuals /= np.sqrt(room, out=room)
        return cls(residuals, overlaps, leverages)

    def by_row(self, a: np.ndarray, b: np.ndarray, fisher: bool = False) -> Floats:
        """As (edge, row), on the raw scale or on Fisher's."""
        x, y, r = self.residuals[a], self.residuals[b], self.overlaps[a, b, None]
        added = x * y - r / 2 * (x * x + y * y)
        return np.asarray(added / np.maximum(1 - r * r, 1e-6) if fisher else added)

    def variances(self, edges: EdgeIndex) -> Floats:
        """Of the edges: the sums of squares of `by_row`, without the jackknife's excess.

        That excess is n / (n - p) for normal rows; the residuals' lengths measure it for any.
        """
        powers = np.square(self.residuals)
        lengths, even = np.sqrt(powers.sum(axis=1)), _upper("syrk", powers)
        odd = _upper("syr2k", np.multiply(powers, self.residuals, out=powers), self.residuals)
        fourths, r = even.diagonal() / 4, self.overlaps
        for at in range(0, len(r), _BAND):  # in place, as fresh memory costs more than the sums
            band = np.s_[at : at + _BAND, at:]
            curve = even[band] / 2 + fourths[band[0], None] + fourths[at:]
            even[band] += r[band] * (r[band] * curve - odd[band])
        return np.asarray(edges.read(even[None]) / (lengths[edges.a] * lengths[edges.b]))


# NumPy and SciPy each bring a BLAS with threads of its own, and switching between them is slow.
def _upper(routine: str, *factors: Floats) -> Floats:
    """The upper triangle of `a @ a.T` ("syrk"), or of `a @ b.T + b @ a.T` ("syr2k")."""
    multiply = blas.get_blas_funcs(routine, factors)
    return np.asarray(multiply(1.0, *(rows.T for rows in factors), trans=1, lower=1).T)


def _product(left: Floats, right: Floats) -> Floats:
    return np.asarray(blas.get_blas_funcs("gemm", (left,))(1.0, right.T, left.T).T)
