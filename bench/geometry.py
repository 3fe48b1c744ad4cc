"""Lengths under `A`, which is X with unit columns: through its SVD, or by conjugate gradients on a sparse `A`.

Each class has `factor`, a matrix with `|factor @ z| = |A z|`, and two measures of a residual `q` that need only its
gradient `A'q`, a column for each right-hand side:

- `in_range`: the length of the part of `q` within the range of `A`;
- `damped`: `|(A'A + damping^2 I)^(-1/2) A'q|`, the core of the Karlson-Waldén estimate.
"""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.linalg import norm

from lsqbench.solvers.arrays import Array, Sparse

# The result is a sum that grows towards its limit, and two of its digits are plenty.
_TOLERANCE = 1e-6
_MOST_ITERATIONS = 5000


@dataclass(frozen=True, eq=False)
class Factorised:
    """`values` and `right` are the SVD's, truncated at the rank.

    Attributes:
        discarded: The largest singular value beyond the rank; 0 if the dependencies are exact.
        ambiguous: A singular value lies near the cut-off.
    """

    factor: Array | Sparse
    values: Array
    right: Array
    discarded: float = 0.0
    ambiguous: bool = False

    @classmethod
    def of_gram(cls, factor: Array | Sparse, gram: Array, rank: int | None) -> Self:
        """From `A'A`, for an `A` that is well-conditioned but for exact dependencies."""
        squares, vectors = np.linalg.eigh(gram)
        return cls(factor, np.sqrt(squares[::-1][:rank]), np.ascontiguousarray(vectors.T[::-1][:rank]))

    @property
    def rank(self) -> int:
        return len(self.values)

    @property
    def cond(self) -> float:
        return float(self.values[0] / self.values[-1]) if self.rank else 1.0

    @property
    def frobenius(self) -> float:
        return float(norm(self.values))

    def in_range(self, gradient: Array) -> Array:
        return norms(self.right @ gradient / self.values[:, None])

    def damped(self, gradient: Array, damping: Array) -> Array:
        along = self.right @ gradient
        lengths = norms(along / np.hypot(self.values[:, None], damping))
        if self.discarded == 0:
            return lengths
        beyond = norms(gradient - self.right.T @ along)
        return np.hypot(lengths, relative(beyond, np.hypot(self.discarded, damping)))


@dataclass(frozen=True, eq=False)
class Unfactorised:
    """`rank` and `cond` are None where they are not known."""

    factor: Sparse
    rank: int | None
    cond: float | None
    ambiguous: bool = False

    @property
    def frobenius(self) -> float:
        return float(norm(self.factor.data))

    def in_range(self, gradient: Array) -> Array:
        return self.damped(gradient, np.zeros(gradient.shape[1]))

    def damped(self, gradient: Array, damping: Array) -> Array:
        sizes = norms(gradient)
        lengths: Array = np.fromiter(map(self._of_unit_gradient, relative(gradient, sizes).T, damping), float)
        return sizes * lengths

    def _of_unit_gradient(self, gradient: Array, damping: float) -> float:
        from scipy.sparse.linalg import LinearOperator, cg

        A = self.factor
        if not (np.isfinite(gradient).all() and np.isfinite(damping)):
            return np.nan
        normal = LinearOperator((len(gradient),) * 2, lambda v: A.T @ (A @ v) + damping**2 * v, dtype=np.float64)
        return float(np.sqrt(abs(gradient @ cg(normal, gradient, rtol=_TOLERANCE, maxiter=_MOST_ITERATIONS)[0])))


Geometry: TypeAlias = Factorised | Unfactorised


def lengths_of(columns: Array) -> Array:
    """Cheaper than `norms`, and as good in the unit problem for anything that has not blown up."""
    lengths: Array = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    return lengths


def norms(columns: Array) -> Array:
    """The norm of each column, whether or not its square is within float64's range."""
    largest = np.abs(columns).max(axis=0, initial=0)
    lengths: Array = largest * norm(relative(columns, largest), axis=0)
    return lengths


def relative(values: Array, sizes: Array) -> Array:
    """`values / sizes`, or the values themselves where the size is zero."""
    return values / np.where(sizes > 0, sizes, 1.0)
