"""A problem made ready for many passes over its rows: what the iterative solvers work on."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Array, Matrix, Sparse, is_sparse, require_finite
from .kernels.gram import normal_equations
from .kernels.panel import layout
from .kernels.rows import Storage
from .kernels.simd import LANES
from .kernels.sweep import column_squares, sweep_rows
from .kernels.threads import over_rows

# Columns whose squared norms lie within this factor of 1 are used as they are. It is narrower than the range of
# `rows.Rows`, which therefore never rescales a system or its sketch.
_SAFE_SQUARE = 1e100
_SPARSE_ENTRY_WORK = 3


class System:
    """`X w = y` in units that cannot overflow, which differ from the user's by powers of two.

    X is copied only if its rows are not contiguous, or its values are near an end of float64's range.

    Attributes:
        width: The length of a vector that is padded for the kernels.
        stored: How many entries of X a pass reads.
        norms: The norms of the columns, with 1 for a column of zeros.
        y_norm: The norm of y, or 1 if y is zero.
    """

    def __init__(self, X: Matrix | Sparse, y: Array) -> None:
        self.rows, self.cols = X.shape
        self.width = -(-self.cols // LANES) * LANES
        self.sparse = is_sparse(X)
        # SciPy's size counts the stored entries.
        self.stored = int(X.size)
        self.work = self.stored * _SPARSE_ENTRY_WORK if self.sparse else self.stored
        # Adding a run's sum to the total costs as much as a dense row.
        self._run = 2048 * max(self.rows * self.cols // max(16 * self.stored, 1), 1)
        self._exponents = np.zeros(self.cols, np.int32)
        squares = self._adopt(X if self.sparse or X.strides[1] == X.itemsize else np.ascontiguousarray(X))
        largest_y = max(y.max(), -y.min())
        if not (math.isfinite(largest_y) and self._in_range(squares)):
            require_finite(X, y)
            squares = self._adopt(self._rescaled())
        self.norms: Array = np.sqrt(np.where(squares > 0, squares, 1.0))
        self._y_exponent = min(max(math.frexp(largest_y)[1], -1000), 1000)
        self.y: Array = y * 2.0**-self._y_exponent
        self.y_norm = norm(self.y) or 1.0

    def sweep(self, coef: Array, weight: float, target: Array, overwrite: bool = False) -> tuple[Array, float]:
        """With `r = X @ coef - weight * target`, return `X' r` and `|r|` from one pass. `r` may overwrite `target`.

        `coef` may come padded, and `X' r` is as long as it is.
        """
        width = len(coef)
        coef = coef if width == self.width else self.pad(coef)
        parts = over_rows(
            sweep_rows, self.rows, self.work, self.kernel_rows, coef, weight, target, overwrite, self._run
        )
        gradient, squares = parts[0]
        for more_gradient, more_squares in parts[1:]:
            gradient += more_gradient
            squares += more_squares
        return gradient[:width], math.sqrt(squares)

    def gradient(self, coef: Array) -> Array:
        """`X'(X @ coef - y)`."""
        return self.sweep(coef, 1.0, self.y)[0]

    def bend(self, direction: Array) -> tuple[Array, float]:
        """`X'X @ direction` and `|X @ direction|`."""
        return self.sweep(direction, 0.0, self.y)

    @cached_property
    def normal_equations(self) -> tuple[Array, Array]:
        if self.sparse:
            return (self.X.T @ self.X).toarray(), self.X.T @ self.y
        return normal_equations(self.X, self.y)

    def pad(self, vector: Array) -> Array:
        """Lengthen a vector with zeros, as the kernels need."""
        padded = np.zeros(self.width)
        padded[: self.cols] = vector
        return padded

    def metric(self, scale: bool) -> Array:
        """What multiplies `X' r` in a step of length 1 on the cost: for columns of unit mean square, or as given."""
        if scale:
            return self.norms**-2.0
        # A step that would pass these bounds diverges, or stands still, within them too.
        return np.asarray(np.ldexp(1 / self.rows, np.clip(2 * self._exponents, -500, 500)))

    def user_norms(self) -> Array:
        """The norms of the user's columns, relative to the largest."""
        norms = np.ldexp(self.norms, np.maximum(self._exponents - self._exponents.max(), -400))
        return np.asarray(norms / norms.max())

    def cost_unit(self) -> float:
        """What turns `|r|² / 2` here into the user's cost."""
        return math.ldexp(1 / self.rows, min(max(2 * self._y_exponent, -900), 900))

    def to_user(self, coef: Array) -> Array:
        with np.errstate(over="ignore", under="ignore"):
            return np.ldexp(coef[: self.cols], self._y_exponent - self._exponents)

    def fits_float64(self, coef: Array) -> bool:
        """Whether the coefficients come through `to_user` with half their digits at least."""
        returned = np.ldexp(self.to_user(coef), self._exponents - self._y_exponent)
        return norm((returned - coef) * self.norms) <= 1e-8 * norm(coef * self.norms)

    def _adopt(self, X: Any) -> Array:
        """Work on this matrix from now on, and return its columns' sums of squares."""
        self.X: Any = X
        if self.sparse:
            self.kernel_rows: Storage = (_unsigned(X.indptr), _unsigned(X.indices), _read_only(X.data))
            with np.errstate(over="ignore", under="ignore"):
                return np.bincount(X.indices, np.square(X.data), self.cols).astype(np.float64, copy=False)
        self.kernel_rows = layout(X)
        first, *others = over_rows(column_squares, self.rows, self.work, self.kernel_rows)
        with np.errstate(over="ignore"):
            return sum(others, first)

    def _in_range(self, squares: Array) -> bool:
        if not squares.max() < _SAFE_SQUARE:
            return False
        small = np.flatnonzero(squares < 1 / _SAFE_SQUARE)
        return not (len(small) and (self.X[:, small] != 0).sum())

    def _rescaled(self) -> Matrix | Sparse:
        largest = abs(self.X).max(axis=0)
        self._exponents = np.frexp(largest.toarray().ravel() if self.sparse else largest)[1]
        with np.errstate(under="ignore"):
            if not self.sparse:
                return np.ldexp(self.X, -self._exponents, order="C")
            X: Sparse = self.X.copy()
            X.data = np.ldexp(X.data, -self._exponents[X.indices])
            return X


def norm(vector: Array) -> float:
    """The Euclidean norm without BLAS, whose threads would go on spinning beside ours."""
    return math.sqrt(np.einsum("i,i", vector, vector))


def _read_only(array: Any) -> Any:
    """numba would compile once for writable arrays and again for the others."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _unsigned(indices: Any) -> Any:
    return _read_only(indices).view(f"u{indices.itemsize}")
