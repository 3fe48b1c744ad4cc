"""Solve on a basis of rows: for a wide X with dependent rows, and for rows of very different sizes.

Write all rows as combinations of the basis, `X = M X[basis]`. The fitted values f on the basis minimise the weighted
`|M f - y|`, and w is the least-norm solution of `X[basis] w = f`. That system is consistent, so its rows can be scaled
at will. If the basis takes the heaviest rows first, a heavy row depends on heavy ones alone, and M with unit columns is
well-conditioned whatever the weights (Vavasis, Stable numerical algorithms for equilibrium systems, 1994).

With an intercept, the combinations are those of X with a column of ones. With a ridge, the objective is
`|R (X[basis] w - f)|^2 + ridge |w|^2` for M's factor R. That is `ridge` times the least norm of `(w, t)` with
`X[basis] w + sqrt(ridge) R^-1 t = f`.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import norm

from lsqbench.common.objective import Objective

from ..arrays import EPS, Array
from ..kernels.basis import perturbation_bound
from ..kernels.double_double import Indices, merge_sums
from ..kernels.triangular import forward
from ..linalg.dual import Dual, DualFits
from ..linalg.factor import Factor, full_rank_factor
from ..linalg.make_solution import in_working_units
from ..linalg.problem import LeastSquares, double_double
from ..linalg.rank import FLOAT64_CUTOFF
from ..linalg.refinement import refine
from ..linalg.row_combinations import RowCombinations
from ..solution import Solution, Status
from .wide import dual_solution, has_moderate_units

# An entry for the ridge that is under this share of its row changes nothing, and could underflow.
_NEGLIGIBLE_SHARE = 1e-40
# An answer without a bound of its own is kept only if the relative errors of f and of its fit are below this.
_MAX_UNBOUNDED_ERROR = 1e-8


class _FittedValues(NamedTuple):
    """f, with each row at the scale that it has in `RowCombinations`.

    Attributes:
        values_dd: `(2, n_targets, rank)`.
        errors: `(n_targets, rank)`: bounds on the errors of the values.
        ridge_columns: `sqrt(ridge) R^-1`, which has no columns without a ridge.
        cond: Of M with unit columns.
    """

    values_dd: Array
    errors: Array
    residual_norms: Array
    ridge_columns: Array
    cond: float


class RowBasis:
    """A problem reduced to a basis of its rows.

    Attributes:
        reduced: The consistent problem, with any columns for the ridge after those of X. Its y is f, rounded.
    """

    def __init__(self, problem: LeastSquares, rows: RowCombinations, fitted: _FittedValues) -> None:
        self.problem, self.rows, self._fitted = problem, rows, fitted
        self._row_scales = scales = rows.scales[rows.basis]
        ridge_columns = fitted.ridge_columns / scales[:, None]
        is_negligible = np.abs(ridge_columns) < _NEGLIGIBLE_SHARE * np.abs(rows.basis_rows).max(axis=1, keepdims=True)
        X = np.hstack([rows.basis_rows, np.where(is_negligible, 0.0, ridge_columns)])
        # An intercept needs the rows at their own sizes, so the weights scale them in its place.
        weights = np.maximum(scales / scales.max(), 1e-150) ** 2
        self._y_dd = fitted.values_dd / scales
        objective = Objective(weights, intercept=problem.objective.intercept)
        self.reduced = LeastSquares(X, np.ascontiguousarray(self._y_dd[0].T), FLOAT64_CUTOFF, objective)

    @classmethod
    def of(cls, problem: LeastSquares, rows: RowCombinations) -> "RowBasis | None":
        """None if the combinations are too ill-conditioned to find the fitted values."""
        with np.errstate(all="ignore"):
            fitted = _fitted_values(problem, rows)
        return None if fitted is None else cls(problem, rows, fitted)

    def by_dual(self, discarded: float) -> DualFits | None:
        """Solve with a bound on the error. None if the basis is ill-conditioned in the user's units.

        Args:
            discarded: By how much the weighted X may differ from the matrix whose solution is wanted.
        """
        reduced, fitted, cols = self.reduced, self._fitted, self.problem.cols
        reduced.compute_norms()
        dual = Dual(reduced)
        factor = dual.factor()
        if factor is None or not has_moderate_units(reduced):
            return None
        fits = dual.solve(factor, self._y_dd, tolerance=0.0)

        # An error in f reaches w through the pseudo-inverse of the basis.
        f_errors = fitted.errors / self._row_scales
        errors = fits.errors + factor.inverse_norm * norm(dual.term_sizes(f_errors) / factor.norms, axis=1)
        # Rounding R changes the ridge's term by that share.
        errors += 8 * EPS * fitted.cond * norm(fits.coef[:, cols:], axis=1) * math.sqrt(len(dual.rows))
        if change := self.rows.null_residual + discarded:
            weighted_norms = factor.norms * self.rows.root_weights[self.rows.basis][dual.rows]
            inverse_norm = factor.inverse_norm / weighted_norms.min()
            errors += perturbation_bound(change, inverse_norm, norm(fits.coef, axis=1), fitted.residual_norms)
        coef = fits.coef[:, :cols]
        intercepts, intercept_errors = self.rows.intercepts(coef, fits.intercepts)
        if self.problem.objective.intercept:
            row_norm = norm(self.rows.x_shift) + norm(reduced.X, axis=1).min()
            intercept_errors += fits.intercept_errors + f_errors.max(axis=1) + row_norm * errors
        return DualFits(coef, intercepts, errors, intercept_errors, fitted.residual_norms, fits.passes)

    def solution(self, fits: DualFits, **fields: Any) -> Solution:
        return dual_solution(self.problem, fits, rank=self.rank, **fields)

    def by_any_route(
        self, solve: Callable[[LeastSquares], Solution], bounded: DualFits | None, **fields: Any
    ) -> Solution | None:
        """Solve the reduced problem like any other. None if it too loses part of the rank, or its answer is in doubt.

        Its own bound leaves out the error of f, so it has only the digits that its distance from `bounded` shows.
        """
        problem, fitted = self.problem, self._fitted
        is_known = norm(fitted.errors, axis=1) <= _MAX_UNBOUNDED_ERROR * norm(fitted.values_dd[0], axis=1)
        if bounded is None and not is_known.all():
            return None
        found = solve(self.reduced)
        # With a ridge, only the least norm keeps its columns from taking over the fit.
        lacks_least_norm = problem.objective.ridge and not found.digits
        if found.status is not Status.OK or found.rank != self.rows.rank or lacks_least_norm:
            return None if bounded is None else self.solution(bounded, **fields)
        coef = found.coef[: problem.cols].T
        intercepts, _ = self.rows.intercepts(coef, np.broadcast_to(found.intercept, problem.n_targets))
        if bounded is not None:
            errors = bounded.errors + norm(coef - bounded.coef, axis=1)
            intercept_errors = bounded.intercept_errors + np.abs(intercepts - bounded.intercepts)
            fits = DualFits(coef, intercepts, errors, intercept_errors, bounded.residual_norms, bounded.passes)
            return self.solution(fits, **fields)
        if problem.objective.intercept:
            fields["intercept"] = float(intercepts[0]) if problem.y.ndim == 1 else intercepts
        solution = Solution(coef.T.reshape(problem.coef_shape), rank=self.rank, iterations=found.iterations, **fields)
        return solution if _fits_better_than_zero(problem, solution) else None

    @property
    def rank(self) -> int:
        return int(self.problem.cols) if self.problem.objective.ridge else self.rows.rank


def _fits_better_than_zero(problem: LeastSquares, solution: Solution) -> bool:
    """An error that is tiny beside the largest coefficient can still spoil the fit of the heavy rows."""
    with np.errstate(all="ignore"):
        coef = in_working_units(problem, solution)
        residual_norms = problem.residual_norms(problem.target_columns, double_double(coef))
        allowance = _MAX_UNBOUNDED_ERROR * (norm(coef * problem.given_norms, axis=1) + problem.y_norms)
        return bool((residual_norms <= problem.y_norms + allowance).all())


def _fitted_values(problem: LeastSquares, rows: RowCombinations) -> _FittedValues | None:
    # A power of two near each row's weighted size goes into M and y, which leaves weights between 1 and 4.
    weight_exponents = np.frexp(rows.root_weights)[1] - 1
    weights = np.ldexp(rows.weights, -2 * weight_exponents)
    sizes = np.ldexp(1 / rows.scales, weight_exponents)
    unit = sizes.max()
    sizes = np.maximum(sizes / unit, 1e-290)
    basis_sizes = sizes[rows.basis]
    high, low = rows.combinations_dd * (sizes[:, None] / basis_sizes)
    Y = rows.Y * (rows.scales * sizes)[:, None]
    if not (np.isfinite(high).all() and np.isfinite(Y).all()):
        return None
    combined = LeastSquares(high, Y, FLOAT64_CUTOFF, Objective(None if problem.objective.weights is None else weights))
    factor = full_rank_factor(combined)
    if factor is None or combined.is_rescaled:
        return None

    def gradient(targets: Indices, coef_dd: Array, n_precise: int) -> Array:
        """The terms with M's low part are of the order of eps, so float64 will do for them."""
        f = coef_dd[0]
        sums = combined.gradient(targets, coef_dd, n_precise)
        merge_sums(sums, double_double(((Y.T - f @ high.T) * weights) @ low - ((f @ low.T) * weights) @ high))
        return sums

    fits = refine(combined, factor, tolerance=0.0, gradient=gradient)
    # Each entry of a row of M may be off by `row_errors / basis_sizes`.
    row_errors = rows.errors * sizes
    if factor.from_gram:
        # Cholesky's factor keeps the small entries of the inverse, so the heavy rows' rounding stays with them. The
        # gradient is bounded entry by entry: what is left of it, the rounding of a pass, and the effect of M's errors.
        f_sizes, M_sizes = np.abs(fits.coef), np.abs(high)
        term_sizes = f_sizes @ M_sizes.T + np.abs(Y.T)
        residual_sizes = np.abs(Y.T - fits.coef @ high.T) + EPS * term_sizes
        changes = 8 * EPS**2 * term_sizes + np.outer(f_sizes @ (1 / basis_sizes), row_errors)
        gradient_sizes = np.abs(gradient(combined.target_columns, fits.coef_dd, len(f_sizes))[0, :, :-1])
        gradient_sizes += (changes * weights) @ M_sizes + np.outer(
            residual_sizes @ (weights * row_errors), 1 / basis_sizes
        )
        errors = 2 * gradient_sizes @ np.abs(factor.solve(np.eye(len(basis_sizes))))
    else:
        change = float(norm(row_errors) * norm(1 / basis_sizes))
        moved = perturbation_bound(change, factor.inverse_norm, fits.coef_norms, fits.residual_norms)
        errors = np.outer(fits.errors + moved, 1 / factor.norms)
    ridge_columns = _ridge_columns(factor, problem.objective.ridge) / unit / basis_sizes[:, None]
    return _FittedValues(
        values_dd=fits.coef_dd / basis_sizes,
        errors=errors / basis_sizes,
        residual_norms=fits.residual_norms * unit,
        ridge_columns=ridge_columns,
        cond=factor.cond**2 if factor.from_gram else factor.cond,
    )


def _ridge_columns(factor: Factor, ridge: float) -> Array:
    """`sqrt(ridge) R^-1`."""
    rank = len(factor.basis)
    columns = np.eye(rank, rank if ridge else 0) * math.sqrt(ridge)
    for row in columns:
        forward(factor.r_factor_t, row)
    return columns
