"""What the unit matrix A does to a vector: by LAPACK's SVD, or by SciPy's iterative solvers on a large sparse A.

Vectors are the columns of an array, one for each right-hand side. Both classes have:

- `lengths(z)`: `|A z|`;
- `identifiable(z)`: coefficients that stand for z and do not change along the null space;
- `spacing(z)`: how far rounding z to float64 can move them, where they are sums of its entries;
- `drift(z)`: how much of `|A z|` is owed to singular values that were dropped and are not zero;
- `correction(gradient)`: `(A'A)^+ A'q` from the gradient `A'q`, as identifiable coefficients;
- `damped(gradient, damping)`: `|(A'A + damping^2 I)^(-1/2) A'q|`, the core of the Karlson-Waldén estimate.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr, solve_triangular
from scipy.sparse.linalg import LinearOperator, cg, lsqr

from .norms import EPS, Array, lengths_of, norms, relative

# Of columns that serve equally well in a basis, this makes pivoting take the first.
_TIE_BREAK = 1e-9
# The Karlson-Waldén estimate is a sum that grows towards its limit, and two of its digits are plenty.
_ESTIMATE_TOLERANCE = 1e-6
_CORRECTION_TOLERANCE = 1e-10
# Dropped singular values up to this share of the largest are the SVD's own rounding.
SVD_ROUNDING = 10 * EPS
# Where the condition is unknown: conjugate gradients rarely get through a larger one.
_ASSUMED_COND = 1e4


@dataclass(frozen=True, eq=False)
class Factorised:
    """Short of full rank, the identifiable coefficients are those of the equal fit on a basis of columns.

    Attributes:
        values: The singular values, with those under the cut-off.
        right: The right singular vectors, as rows.
        basis: `rank` columns.
        fold: `(rank, cols)`: each column as a combination of the basis. None at full rank.
    """

    values: Array
    right: Array
    rank: int
    basis: NDArray[np.int64]
    fold: Array | None

    @classmethod
    def of(cls, values: Array, right: Array, rank: int) -> Self:
        cols = right.shape[1]
        if rank == cols:
            return cls(values, right, rank, np.arange(cols), None)
        if rank == 0:
            return cls(values, right, rank, np.arange(0), np.zeros((0, cols)))
        # Pivoting goes by what is left of each column, so a zero or repeated one does not change the choice.
        preference = 1 - _TIE_BREAK * np.arange(cols)
        triangle, order = qr(values[:rank, None] * right[:rank] * preference, mode="r", pivoting=True)
        triangle /= preference[order]
        fold = np.empty((rank, cols))
        fold[:, order] = np.hstack([np.eye(rank), solve_triangular(triangle[:, :rank], triangle[:, rank:])])
        return cls(values, right, rank, order[:rank].astype(np.int64), fold)

    @property
    def frobenius(self) -> float:
        return float(np.linalg.norm(self.values))

    @property
    def inverse(self) -> float:
        """The norm of the pseudo-inverse."""
        return float(1 / self.values[self.rank - 1]) if self.rank else 1.0

    @property
    def sensitivities(self) -> Array:
        """How far a change of b of length 1 can move each identifiable coefficient."""
        return lengths_of(self.identifiable(self.right[: self.rank].T / self.values[: self.rank]).T)[:, None]

    def lengths(self, z: Array) -> Array:
        return norms(self.values[:, None] * (self.right @ z))

    def identifiable(self, z: Array) -> Array:
        return z if self.fold is None else self.fold @ z

    def spacing(self, z: Array) -> Array:
        return np.zeros(z.shape) if self.fold is None else EPS * np.abs(self.fold) @ np.abs(z)

    @property
    def dropped(self) -> float:
        """The largest singular value under the cut-off, or 0 if that may be zero."""
        value = float(self.values[self.rank :].max(initial=0))
        return value if value > SVD_ROUNDING * self.values[0] else 0.0

    def drift(self, z: Array) -> Array:
        first = self.rank if self.dropped else len(self.values)
        return norms(self.values[first:, None] * (self.right[first:] @ z))

    def correction(self, gradient: Array) -> Array:
        right, values = self.right[: self.rank], self.values[: self.rank, None]
        return self.identifiable(right.T @ (right @ gradient / values**2))

    def damped(self, gradient: Array, damping: Array) -> Array:
        return norms(relative(self.right @ gradient, np.hypot(self.values[:, None], damping)))


@dataclass(frozen=True, eq=False)
class Unfactorised:
    """Short of full rank, the identifiable coefficients are the projection on the row space.

    Attributes:
        cond: An estimate, where there is one.
        cutoff: The rank's. LSQR stops short of the directions under it.
    """

    A: Any
    is_full_rank: bool
    cond: float | None
    cutoff: float
    dropped = 0.0

    @property
    def basis(self) -> NDArray[np.int64]:
        return np.arange(self.A.shape[1])

    @property
    def frobenius(self) -> float:
        return float(np.linalg.norm(self.A.data))

    @property
    def inverse(self) -> float:
        return self.cond or _ASSUMED_COND

    @property
    def sensitivities(self) -> Array:
        return np.full((self.A.shape[1], 1), self.inverse)

    def lengths(self, z: Array) -> Array:
        return norms(self.A @ z)

    def identifiable(self, z: Array) -> Array:
        if self.is_full_rank:
            return z
        sizes = norms(z)
        return sizes * np.column_stack([self.lsqr(fitted)[0] for fitted in (self.A @ relative(z, sizes)).T])

    def spacing(self, z: Array) -> Array:
        return np.zeros(z.shape) + (0 if self.is_full_rank else EPS * np.abs(z).max(axis=0))

    def drift(self, z: Array) -> Array:
        return np.zeros(z.shape[1])

    def correction(self, gradient: Array) -> Array:
        # As (A')^+ and then A^+. Conjugate gradients on a singular A'A would diverge on the gradient's rounding.
        tolerance, sizes = max(self.tolerance, _CORRECTION_TOLERANCE), norms(gradient)
        images = [self._lsqr(self.A.T, column, tolerance)[0] for column in relative(gradient, sizes).T]
        return sizes * np.column_stack([self._lsqr(self.A, image, tolerance)[0] for image in images])

    def damped(self, gradient: Array, damping: Array) -> Array:
        sizes, lengths = norms(gradient), np.full(len(damping), np.nan)
        for t in np.flatnonzero(np.isfinite(sizes + damping)):
            normal = LinearOperator((len(gradient),) * 2, partial(self._normal_product, damping[t]), dtype=np.float64)
            unit = gradient[:, t] / (sizes[t] or 1)
            lengths[t] = np.sqrt(abs(unit @ cg(normal, unit, rtol=_ESTIMATE_TOLERANCE, maxiter=self._budget)[0]))
        lengths *= sizes
        return lengths

    @property
    def tolerance(self) -> float:
        """The backward error at which LSQR stops."""
        return EPS if self.is_full_rank else self.cutoff

    def lsqr(self, b: Array) -> tuple[Array, float]:
        """The solution of least norm, which is NaN if it was not reached, and LSQR's estimate of the condition."""
        return self._lsqr(self.A, b, self.tolerance)

    @property
    def _budget(self) -> int:
        return int(min(1000 + 60 * min(self.A.shape), 60_000))

    def _lsqr(self, A: Any, b: Array, tolerance: float) -> tuple[Array, float]:
        if np.isfinite(b).all():
            z, _, iterations, *_, cond, _, _, _ = lsqr(A, b, atol=tolerance, btol=EPS, conlim=0, iter_lim=self._budget)
            if iterations < self._budget:
                return z, cond
        return np.full(A.shape[1], np.nan), np.nan

    def _normal_product(self, damping: float, vector: Array) -> Any:
        return self.A.T @ (self.A @ vector) + damping**2 * vector


Geometry: TypeAlias = Factorised | Unfactorised
