"""The normal equations `X'X w = X'y`, and the test of whether a solution of them can be trusted."""

import numpy as np

from .arrays import EPS, Array, Matrix, Sparse, require_finite
from .kernels.correction import correction_size
from .kernels.triangular import extremes, factorise
from .rows import rows_of
from .solution import Solution, Status

# An answer whose relative error may exceed this is refused.
TRUSTED_ERROR = 1e-3
SINGULAR = "X'X is singular to working precision. 'auto' handles dependent and nearly dependent columns."


class NormalEquations:
    """X'X and X'y as the textbook forms them: in float64, unscaled, and free to overflow."""

    def __init__(self, X: Matrix | Sparse, y: Array) -> None:
        rows = rows_of(X, y)
        cols, self.shape = rows.cols, rows.coef_shape
        self.products, squares = rows.gram()
        self.gram, self.moment = self.products[:cols], self.products[cols:].T
        self.norms = np.sqrt(squares[:cols])
        self.in_range = bool(squares.min() > 1e-290 and squares.max() < 1e290)
        if not self.in_range:
            if not np.isfinite(squares).all():
                require_finite(X, y)
            underflowed = any(rows.largest(column) for column in np.flatnonzero(squares <= 1e-290))
            self.in_range = bool(squares.max() < 1e290 and not underflowed)

    def cholesky(self) -> Array:
        """The trapezoid `[R Q'y]'`. A pivot that is not positive leaves a zero on its diagonal."""
        return factorise(self.products, 0.0)

    def judged(self, coef: Array, lower: Array | None = None) -> Solution:
        """Accept `(cols, k)` coefficients if X'X determines them and they satisfy it. `lower` is `cholesky()`."""
        if not self.in_range:
            return self.out_of_range(coef)
        lower = self.cholesky() if lower is None else lower
        largest, inverse = extremes(lower, self.norms)
        cond = largest * inverse
        if not 4 * EPS * cond * cond < TRUSTED_ERROR:
            return self.refused(coef, SINGULAR)
        if not correction_size(lower, self.norms, np.ascontiguousarray(coef.T)) < TRUSTED_ERROR:
            return self.refused(coef, "The columns' units differ too much for this method. Scale them, or use 'auto'.")
        return Solution(coef.reshape(self.shape), rank=len(coef), cond=cond)

    def out_of_range(self, coef: Array) -> Solution:
        return self.refused(coef, "The squares of X or y leave the range of float64. 'auto' and 'qr' scale them first.")

    def refused(self, coef: Array, message: str) -> Solution:
        return Solution(coef.reshape(self.shape), Status.REFUSED, message)

    def unsolved(self) -> Array:
        return np.full(self.moment.shape, np.nan)
