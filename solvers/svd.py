"""The singular value decomposition."""

import numpy as np

from .answers import answer, rank_remark
from .arrays import EPS, Array, Matrix
from .factors import Spectrum, others
from .least_norm import Dependencies, least_norm
from .rows import Rows, rows_of
from .solution import Solution


def svd(X: Matrix, y: Array) -> Solution:
    """Take the SVD of QR's triangle, with unit columns, and drop the singular values below the rank's cut-off.

    As accurate as `qr`, and a little slower. Choose it for the exact rank and condition, or for dependent columns,
    where it gives the solution of least norm.
    """
    rows = rows_of(X, y)
    spectrum = Spectrum.of(rows)
    targets = rows.reduced[:, rows.cols :]
    coef = (targets.T @ spectrum.left / spectrum.values) @ spectrum.right / rows.units
    if 0 < spectrum.rank < rows.cols:
        # That is the least norm for unit columns, not yet for the user's.
        known = _dependencies(rows, spectrum)
        basic = coef[:, known.basis] + coef[:, known.dependent] @ known.weights
        coef, _ = least_norm(rows, known, basic, np.zeros(len(coef)))
    remark = rank_remark(spectrum.rank, rows, spectrum.ambiguous)
    return answer(rows, coef, message=remark, rank=spectrum.rank, cond=spectrum.cond)


def _dependencies(rows: Rows, spectrum: Spectrum) -> Dependencies:
    basis = spectrum.basis(rows)
    dependent = others(basis, rows.cols)
    weights = np.linalg.solve(spectrum.right[:, basis], spectrum.right[:, dependent]).T
    # No larger, or taking a weight of this size for zero would spoil the fit.
    noise = 16 * EPS * np.linalg.norm(weights, axis=1)
    norms = rows.norms[dependent]
    return Dependencies(basis, dependent, weights * norms[:, None] / rows.units[basis], noise * norms)
