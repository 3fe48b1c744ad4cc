"""The singular value decomposition."""

import numpy as np

from .answers import answer, rank_remark
from .arrays import EPS, Array, Matrix
from .factors import others, svd_basis
from .least_norm import Dependencies, least_norm
from .rows import Rows, rows_of
from .solution import Solution
from .wide import unrefined

# Units that magnify the singular vectors' rounding more than this need the longer way, through a basis of columns.
_MOST_MAGNIFIED = 30


def svd(X: Matrix, y: Array) -> Solution:
    """Take the SVD of QR's triangle, with unit columns, and drop the singular values below the rank's cut-off.

    As accurate as `qr`, and a little slower. Choose it for the exact rank and condition, or for dependent columns,
    where it gives the solution of least norm.
    """
    rows = rows_of(X, y)
    spectrum = rows.spectrum
    amounts = rows.reduced[:, rows.cols :].T @ spectrum.left / spectrum.values
    coef = _least_norm(rows, amounts) if 0 < spectrum.rank < rows.cols else amounts @ spectrum.right / rows.units
    remark = rank_remark(spectrum.rank, rows.X.shape, spectrum.ambiguous)
    return answer(rows, coef, message=remark, rank=spectrum.rank, cond=spectrum.cond)


def _least_norm(rows: Rows, amounts: Array) -> Array:
    """The shortest w, in the user's units, with these amounts of the right singular vectors."""
    if not rows.exponents.any():
        coef, factor = unrefined(rows.spectrum.right * rows.norms[: rows.cols], amounts)
        if np.sqrt(np.mean(rows.units**2)) * factor.inverse / factor.norms.min() < _MOST_MAGNIFIED:
            return coef
    coef = amounts @ rows.spectrum.right / rows.units
    known = _dependencies(rows)
    basic = coef[:, known.basis] + coef[:, known.dependent] @ known.weights
    return least_norm(rows, known, basic, np.zeros(len(coef)))[0]


def _dependencies(rows: Rows) -> Dependencies:
    basis, right = svd_basis(rows), rows.spectrum.right
    dependent = others(basis, rows.cols)
    weights = np.linalg.solve(right[:, basis], right[:, dependent]).T
    # No larger, or taking a weight of this size for zero would spoil the fit.
    noise = 16 * EPS * np.linalg.norm(weights, axis=1)
    norms = rows.norms[dependent]
    return Dependencies(basis, dependent, weights * norms[:, None] / rows.units[basis], noise * norms)
