"""The normal equations by Cholesky factorisation."""

import numpy as np

from .arrays import Array, Matrix, Sparse
from .kernels.correction import begin
from .normal import NormalEquations
from .solution import Solution


def cholesky(X: Matrix | Sparse, y: Array) -> Solution:
    """Solve `R'R w = X'y`, where `R'R = X'X`.

    The fastest direct method. It loses twice the digits that QR does, so choose it for well-conditioned data.
    Where the factorisation breaks down there is no answer, and the coefficients are NaN.
    """
    equations = NormalEquations(X, y)
    lower = equations.cholesky()
    cols = X.shape[1]
    doubled, _ = begin(lower, np.arange(cols), cols)
    return equations.judged(doubled[0].T, lower)
