"""The normal equations by Cholesky factorisation."""

from .arrays import Array, Matrix, Sparse
from .kernels.triangular import solve_by_cholesky
from .normal import NormalEquations
from .solution import Solution


def cholesky(X: Matrix | Sparse, y: Array) -> Solution:
    """Solve `R'R w = X'y`, where `R'R = X'X`.

    The fastest direct method. It loses twice the digits that QR does, so choose it for well-conditioned data.
    Where the factorisation breaks down there is no answer, and the coefficients are NaN.
    """
    equations = NormalEquations(X, y)
    coef, cond = solve_by_cholesky(equations.products, equations.squares)
    return equations.judged(coef, cond)
