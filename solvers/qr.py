"""Householder QR."""

import numpy as np

from .answers import answer
from .arrays import RANK_CUTOFF, Array, Matrix
from .factors import Factor
from .kernels.correction import begin
from .kernels.triangular import backward, forward
from .rows import Rows, rows_of
from .solution import Solution, Status

_SINGULAR = "R is singular to working precision. 'auto' and 'svd' handle dependent columns and rows."


def qr(X: Matrix, y: Array) -> Solution:
    """Solve `R w = Q'y`, with R from a threaded tall-skinny QR that reads X once.

    Backward stable, at about twice the cost of `cholesky`. It does not pivot, so it refuses a deficient rank.
    """
    rows = rows_of(X, y)
    if rows.count < rows.cols:
        return _wide(rows)
    factor = Factor(rows, rows.lower, from_gram=False)
    coef = begin(factor.lower, factor.basis, rows.cols)[0][0]
    if not factor.cond < 1 / RANK_CUTOFF:
        return answer(rows, coef, status=Status.REFUSED, message=_SINGULAR)
    return answer(rows, coef, rank=rows.cols, cond=factor.cond)


def _wide(rows: Rows) -> Solution:
    """With R from the QR of X', the least-norm solution is `X' (R'R)^-1 y`."""
    rows.require_finite()
    transposed = Rows(rows.X.T, np.empty((rows.cols, 0)))
    factor = Factor(transposed, transposed.lower, from_gram=False)
    with np.errstate(all="ignore"):
        u = np.ldexp(rows.y.T, transposed.exponents, order="C")
        for row in u:
            forward(factor.lower, row)
            backward(factor.lower, row)
        scaled = np.ldexp(rows.X, transposed.exponents[:, None], dtype=np.float64)
        coef = u @ scaled
        misfit = np.abs(coef @ rows.X.T - rows.y.T).max(axis=1)
    if not (factor.cond < 1 / RANK_CUTOFF and (misfit <= 1e-3 * np.abs(rows.y).max(axis=0)).all()):
        return answer(rows, coef, status=Status.REFUSED, message=_SINGULAR)
    return answer(rows, coef, rank=rows.count, cond=factor.cond)
