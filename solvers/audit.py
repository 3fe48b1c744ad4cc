"""Check an iterative solver's answer before it is called "ok", and take it to the least norm.

A small gradient proves little: an error along a singular value s shows in it only s² times as large. And iterating on
scaled columns ends at the minimiser whose *scaled* norm is least. Nothing here improves the fit.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, lstsq

from .arrays import EPS, RANK_CUTOFF, SIZE_FLOOR, Array
from .bidiagonal import FULL_ACCURACY, solve_by_lsqr
from .system import System, norm

# "ok" needs the fitted values to within this share of the spread of y.
FIT_ERROR = 0.03
# Up to this width, factorising X'X is cheaper than running LSQR to full accuracy.
_GRAM_COLS = 1000
# SciPy's sparse product is slow enough to lose beyond this many terms.
_SPARSE_GRAM_TERMS = 2e7
# Eigenvalues of the unit-diagonal X'X below this may be rounding.
_GRAM_NOISE = 1e-11


class Errors(NamedTuple):
    """How far coefficients are from the nearest minimiser. Lower bounds, unless `sure`."""

    coef: float  # relative, on unit columns
    fit: float  # relative to the spread of y
    sure: bool


class NullSpace(NamedTuple):
    """The dependencies among the unit columns, and the condition that rounding in them was amplified by."""

    basis: Array
    cond: float


class Audit:
    """Answers by X'X where that can tell every direction from noise, and by up to `budget` steps of LSQR elsewhere."""

    def __init__(self, system: System, budget: int) -> None:
        self._system, self._budget = system, budget

    def errors(self, coef: Array, limit: float) -> Errors:
        """Measure the errors, or stop once that of the coefficients is far above `limit`."""
        system = self._system
        size = norm(coef * system.norms)
        floored = max(size, SIZE_FLOOR * system.y_norm)
        if self._factor is not None:
            gradient = system.gradient(coef) / system.norms
            correction, sure = self._factor.solve(gradient), True
            fit = math.sqrt(abs(correction @ gradient))
        else:
            residual = system.y.copy()
            system.sweep(coef, 1.0, residual, overwrite=True)
            found = solve_by_lsqr(system, 1 / system.norms, residual, self._budget, enough=100 * limit * floored)
            correction, fit, sure = found.coef, found.fitted, found.backward_error < FULL_ACCURACY
        rounding = 1e-13 * (system.y_norm + size)
        return Errors(norm(correction) / floored, fit / (self._spread + rounding), sure)

    def pins_fit(self, coef: Array, null: NullSpace | None) -> bool:
        """Whether rounding leaves the fit known to a small share of the spread of y.

        Rounding in `X @ coef` grows with the coefficients. That in X'r blurs the fit by a thirtieth of the residual at
        most, which matters only when y has a large mean that X cannot fit.
        """
        system, allowed = self._system, FIT_ERROR * self._spread
        if self._spread <= 16 * EPS * system.y_norm:
            return True
        if 4 * FULL_ACCURACY * norm(coef * system.norms) > allowed:
            return False
        if system.y_norm <= 3 * self._spread:
            return True
        residual = system.sweep(coef, 1.0, system.y)[1]
        if residual <= 3 * self._spread:
            return True
        null = null or (self._factor.null if self._factor else None)
        # One random trial can show a hundredth of the worst error.
        return residual * (FULL_ACCURACY * null.cond if null else 100 * self._recovery_error) <= allowed

    def least_norm(self, coef: Array, null: NullSpace | None) -> Array | None:
        """The coefficients of least norm in the user's units that fit as `coef` does; None if they cannot be found."""
        if null is None and self._factor is not None:
            null = self._factor.null
        if not coef.any() or (self._recovery_error < 1e-3 if null is None else null.basis.size == 0):
            return coef
        if null is not None and self._same_fit(coef, shortest := self._project(coef, null)):
            return shortest
        # On columns in the user's units, LSQR from zero never leaves the row space.
        system = self._system
        scales = system.user_norms() / system.norms
        found = solve_by_lsqr(system, scales, self._fitted(coef), self._budget)
        shortest = found.coef * scales
        return shortest if found.backward_error < FULL_ACCURACY and self._same_fit(coef, shortest) else None

    @cached_property
    def _factor(self) -> "_GramFactor | None":
        system = self._system
        if system.cols > _GRAM_COLS or (system.sparse and system.stored**2 / system.rows > _SPARSE_GRAM_TERMS):
            return None
        factor = _GramFactor(system)
        return factor if factor.sees_everything() else None

    @cached_property
    def _spread(self) -> float:
        return norm(self._system.y - self._system.y.mean())

    def _fitted(self, coef: Array) -> Array:
        fitted = np.zeros(self._system.rows)
        self._system.sweep(coef, 0.0, fitted, overwrite=True)
        return fitted

    @cached_property
    def _recovery_error(self) -> float:
        """By how much LSQR misses random coefficients, given their fitted values: about 1 if columns are dependent."""
        system = self._system
        if system.rows < system.cols:
            return 1.0
        planted = np.random.default_rng(0).standard_normal(system.cols)
        found = solve_by_lsqr(system, 1 / system.norms, self._fitted(planted / system.norms), self._budget)
        return norm(found.coef - planted)

    def _project(self, coef: Array, null: NullSpace) -> Array:
        system = self._system
        # Rounding would let a column in small units, with its huge coefficient, join dependencies it has no part in.
        noise = min(8 * EPS * null.cond, 1e-9) * np.abs(null.basis).max()
        basis = null.basis * (np.abs(null.basis).max(axis=1, keepdims=True) > noise)
        unit_coef, weights = coef * system.norms, 1 / system.user_norms()
        # Pivoted QR with the heaviest rows first stays accurate however the weights differ.
        rows = np.argsort(-weights)
        rows = rows[basis[rows].any(axis=1)]
        weighted, target = basis[rows] * weights[rows, None], unit_coef[rows] * weights[rows]
        shift = lstsq(weighted, target, cond=1e-300, lapack_driver="gelsy")[0]
        return np.asarray((unit_coef - basis @ shift) / system.norms)

    def _same_fit(self, coef: Array, other: Array) -> bool:
        system = self._system
        change = system.bend(other - coef)[1]
        return change <= min(1e-10 * system.y_norm, 1e-3 * self._spread) + 1e-14 * norm(coef * system.norms)


class _GramFactor:
    """The pivoted Cholesky factor of X'X for unit columns, as far as it stands above rounding."""

    def __init__(self, system: System) -> None:
        self._system = system
        gram = system.normal_equations[0] / np.outer(system.norms, system.norms)
        factor, pivots, rank, _ = lapack.dpstrf(gram, tol=_GRAM_NOISE)
        self._kept, dropped = pivots[:rank] - 1, pivots[rank:] - 1
        self._factor = np.asfortranarray(factor[:rank, :rank])
        # Given a norm of 1, this estimates the least eigenvalue, which the pivots may overstate.
        self._least = lapack.dpocon(self._factor, 1.0)[0] if rank else 1.0
        basis = np.zeros((system.cols, len(dropped)))
        basis[dropped, np.arange(len(dropped))] = 1.0
        if rank and len(dropped):
            basis[self._kept] = -lapack.dtrtrs(self._factor, factor[:rank, rank:])[0]
        self.null = NullSpace(basis, 1 / max(self._least, EPS))

    def solve(self, gradient: Array) -> Array:
        solution = np.zeros_like(gradient)
        if len(self._kept):
            solution[self._kept] = lapack.dpotrs(self._factor, gradient[self._kept])[0]
        return solution

    def sees_everything(self) -> bool:
        """Whether the columns left out are true dependencies. X'X cannot tell, so a mix of them is tried on X."""
        if self._least < _GRAM_NOISE:
            return False
        if self.null.basis.size == 0:
            return True
        norms = self._system.norms
        probe = self.null.basis @ np.random.default_rng(0).standard_normal(self.null.basis.shape[1])
        for _ in range(3):
            gradient, length = self._system.bend(probe / norms)
            if length <= RANK_CUTOFF * norm(probe):
                return True
            probe -= self.solve(gradient / norms)
        return False
