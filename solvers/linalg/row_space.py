"""The row space of X, from a matrix B with independent rows such that `B'H B` is close to X'X."""

import math
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.linalg import norm

from ..arrays import Array, Sparse, is_sparse
from ..kernels.double_double import merge_sums
from ..kernels.thin_products import times, times_transpose
from ..kernels.triangular import estimate_norms
from .factor import Factor, full_rank_factor
from .problem import double_double
from .rank import FLOAT64_CUTOFF
from .sparse_problem import make_problem


class RowSpace:
    """Products and solves with one B, dense or sparse. Every method takes and returns a vector in each row.

    Attributes:
        inverse_h: Multiplies by the inverse of H, which is the identity unless B is some rows of X.
        sigma_max, inverse_norm: Estimates for B, from below.
    """

    def __init__(self, B: Array | Sparse, factor: Factor, inverse_h: Callable[[Array], Array]) -> None:
        """`factor` is that of B', so that `R'R = B B'`."""
        self.B = B
        self.rank = B.shape[0]
        self.inverse_h = inverse_h
        self._factor = factor
        # The estimates are never below 1. A typical row's norm lies between the extreme singular values.
        typical = float(norm(factor.norms)) / math.sqrt(self.rank)
        sigma_max, inverse_norm = estimate_norms(factor.r_factor_t, np.full(self.rank, typical))
        self.sigma_max, self.inverse_norm = sigma_max * typical, inverse_norm / typical
        self.cond = sigma_max * inverse_norm

    @classmethod
    def of(cls, B: Array | Sparse, inverse_h: Callable[[Array], Array]) -> Self | None:
        """None if the rows are too close to dependent, or too close to the ends of float64's range."""
        B = B if is_sparse(B) else np.ascontiguousarray(B)
        transposed = make_problem(B, np.empty((B.shape[0], 0)), FLOAT64_CUTOFF).transposed
        factor = full_rank_factor(transposed)
        return None if factor is None or transposed.is_rescaled else cls(B, factor, inverse_h)

    def times(self, vectors: Array) -> Array:
        """`B x`."""
        if is_sparse(self.B):
            return np.ascontiguousarray(vectors @ self.B.T)
        return times_transpose(np.ascontiguousarray(vectors), self.B)

    def coordinates(self, vectors: Array) -> Array:
        """The a whose `B'a` is closest to x."""
        return self.solve(self.times(vectors))

    def combine(self, coordinates: Array) -> Array:
        """`B'a`."""
        if is_sparse(self.B):
            return np.ascontiguousarray(coordinates @ self.B)
        return times(coordinates, self.B)

    def solve(self, vectors: Array) -> Array:
        """`(B B')^-1 a`."""
        return self._factor.solve(vectors)

    def preimage(self, coordinates: Array) -> Array:
        """The x of least norm with `B'H B x = B'a`."""
        return self.combine(self.solve(self.inverse_h(coordinates)))


class NullProbes:
    """Random vectors in the null space of B, which show whether X with unit columns has that null space too.

    Let Z be an orthonormal basis of that space. The singular values that B lacks are at most those of `X Z`, by the
    minimax theorem. For a standard normal g, the expected `|Z'X'X Z g|^2` is the sum of their fourth powers. If one is
    t times a limit, p probes stay under the limit with a probability of about `t^(-2 p)`. Each step turns Z towards
    the null space of X.

    Attributes:
        vectors: `(2, probes, cols)` in double-double and working units.
        dropped: The estimate of the largest singular value that B lacks.
    """

    def __init__(self, space: RowSpace, norms: Array, count: int, limit: float) -> None:
        """`space` is that of X with its columns divided by `norms`. A singular value under `limit` counts as zero."""
        self._space, self._norms, self._limit = space, norms, limit
        random = np.random.default_rng(0).standard_normal((count, len(norms)))
        self.vectors = double_double((random - space.combine(space.coordinates(random))) / norms)
        self.dropped = math.inf if count else 0.0
        self.have_failed = False
        self._coordinates = np.zeros((count, space.rank))

    @property
    def are_null(self) -> bool:
        return self.dropped < self._limit

    def measure(self, gradient: Array) -> None:
        """Update `dropped` from `-X'X z` for each probe z."""
        if not len(gradient):
            return
        unit_gradient = gradient / self._norms
        self._coordinates = self._space.coordinates(unit_gradient)
        outside = unit_gradient - self._space.combine(self._coordinates)
        previous = self.dropped
        self.dropped = math.sqrt(math.sqrt(np.mean(np.sum(outside * outside, axis=1))))
        self.have_failed = not (self.are_null or self.dropped < previous / 2)

    def step(self) -> None:
        """Remove from each probe the part that the last measurement found in the row space of X."""
        merge_sums(self.vectors, double_double(self._space.preimage(self._coordinates) / self._norms))
