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
from lsqbench.solvers.spectrum import Spectrum

# The result is a sum that grows towards its limit, and two of its digits are plenty.
_TOLERANCE = 1e-6
_MOST_ITERATIONS = 5000


@dataclass(frozen=True, eq=False)
class Factorised:
    """The spectrum's `discarded` is 0 where the dependencies are exact, and its `left` is not needed."""

    factor: Array | Sparse
    spectrum: Spectrum

    @classmethod
    def of_gram(cls, factor: Array | Sparse, gram: Array, rank: int | None) -> Self:
        """From `A'A`, for an `A` that is well-conditioned but for exact dependencies."""
        squares, vectors = np.linalg.eigh(gram)
        right = np.ascontiguousarray(vectors.T[::-1][:rank])
        return cls(factor, Spectrum(np.empty((0, len(right))), np.sqrt(squares[::-1][:rank]), right, 0.0, 3e-14))

    @property
    def frobenius(self) -> float:
        return float(norm(self.spectrum.values))

    def in_range(self, gradient: Array) -> Array:
        return norms(self.spectrum.right @ gradient / self.spectrum.values[:, None])

    def damped(self, gradient: Array, damping: Array) -> Array:
        along = self.spectrum.right @ gradient
        lengths = norms(along / np.hypot(self.spectrum.values[:, None], damping))
        if self.spectrum.discarded == 0:
            return lengths
        beyond = norms(gradient - self.spectrum.right.T @ along)
        return np.hypot(lengths, relative(beyond, np.hypot(self.spectrum.discarded, damping)))


@dataclass(frozen=True, eq=False)
class Unfactorised:
    factor: Sparse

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
