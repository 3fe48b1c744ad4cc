"""`auto` for exactly dependent columns with a ridge too small to condition them.

Along a null vector of X, only the ridge resists the rounding of a pass, so the error would grow as `eps^2 / ridge`. But
with any ridge the solution is orthogonal to the null vectors N. Adding `|N w|^2` to the objective therefore leaves the
solution as it is, and makes the problem as well-conditioned as a basis of X's columns.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import norm

from ..arrays import EPS, Array
from ..kernels.cholesky import factorise_in_threads
from ..kernels.double_double import Indices, merge_sums
from ..kernels.householder import merge_r_factors
from ..linalg.dependencies import fit_dependencies
from ..linalg.factor import (
    Factor,
    gram_basis_factor,
    householder_factor,
    if_usable,
    qr_basis_factor,
    qr_factor,
    svd_basis,
)
from ..linalg.make_solution import make_solution, relative
from ..linalg.problem import LeastSquares, without_targets
from ..linalg.refinement import refine
from ..solution import Solution
from .row_ratios import row_ratios

# Up to this condition, refinement on Householder's factor reaches every digit by itself.
_MAX_COND_FOR_QR = 1e7


class _NullRows(NamedTuple):
    """Rows N in working units with `N w = 0` at the solution, each of norm about 1 for unit columns.

    Attributes:
        errors: Bounds on the norms of their errors, for unit columns.
    """

    rows_dd: Array
    errors: Array


def from_gram(problem: LeastSquares) -> Solution | None:
    """None unless X has exact dependencies on a well-conditioned basis."""
    if problem.rows < problem.cols:
        return None
    data = _without_ridge(problem)
    basis_factor = gram_basis_factor(data)
    return None if basis_factor is None else _solve(problem, data, basis_factor)


def from_svd(problem: LeastSquares) -> Solution | None:
    """None unless X has exact dependencies that QR alone would lose digits to, and the rank is full once they hold."""
    if householder_factor(problem).cond < _MAX_COND_FOR_QR:
        return None
    data = _without_ridge(problem)
    if (data.rows >= data.cols and qr_factor(data)) or not 0 < data.spectrum.rank < data.cols:
        return None
    return _solve(problem, data, qr_basis_factor(data, svd_basis(data)))


def _without_ridge(problem: LeastSquares) -> LeastSquares:
    """The problem with the same null vectors and no ridge. Only the weights that are zero matter to those."""
    weights = None if problem.objective.weights is None else problem.map_rows(_zero_or_one)
    return problem.with_objective(problem.objective._replace(weights=weights, ridge=0.0))


def _zero_or_one(X: Any, weights: Any) -> Array:
    return np.asarray(weights > 0, np.float64)


def _solve(problem: LeastSquares, data: LeastSquares, basis_factor: Factor) -> Solution | None:
    null = _null_rows(problem, data, basis_factor)
    # Beside rows that are so much heavier, a dependency seems exact even if the light rows break it.
    if null is None or max(row_ratios(data)) > 1 / EPS:
        return None
    high, low = null.rows_dd
    factor = _factor_with(problem, without_targets(high), from_gram=basis_factor.from_gram)
    if factor is None:
        return None

    def gradient(targets: Indices, coef_dd: Array, n_precise: int) -> Array:
        sums = problem.gradient(targets, coef_dd, n_precise)
        # The low part of N goes into a target, so that `N w` cancels before it is multiplied by N'.
        rows = LeastSquares(high, -np.einsum("aj,tj->at", low, coef_dd[0]))
        merge_sums(sums, rows.gradient(rows.target_columns, coef_dd, n_precise))
        return sums

    fits = refine(problem, factor, gradient=gradient)
    # An error in N changes `N w`, as a change of the target does in any other row.
    errors = fits.errors + factor.inverse_norm * norm(null.errors) * fits.coef_norms
    route = "gram" if factor.from_gram else "qr"
    fields = {"rank": problem.cols, "iterations": fits.passes, "route": route, "cond": factor.cond}
    return make_solution(problem, fits.coef_dd, relative(errors, fits.smallest_scales), **fields)


def _null_rows(problem: LeastSquares, data: LeastSquares, basis_factor: Factor) -> _NullRows | None:
    """Find the exact dependencies of `data`, and convert them to the working units of `problem`."""
    found = fit_dependencies(data, basis_factor)
    # A column of zeros is held at zero by any ridge.
    is_used = found.is_exact[data.n_targets :] & (data.col_norms[basis_factor.dependent] > 0)
    if not is_used.any():
        return None
    vectors = found.coef_dd[:, data.n_targets :][:, is_used]
    vectors[0, np.arange(is_used.sum()), basis_factor.dependent[is_used]] = -1
    # An entry that was set to zero is taken to be exactly that, like the residual.
    entry_errors = (vectors[0] != 0) * found.errors[data.n_targets :][is_used, None] / data.safe_norms
    entry_errors[:, basis_factor.dependent] = 0

    # The null vector and the coefficients are each taken to the user's units, where they are orthogonal.
    shifts = data.exponents[: data.cols] + problem.exponents[: problem.cols]
    unit_exponents = np.frexp(vectors[0] / problem.safe_norms)[1] + shifts
    shifts = shifts - unit_exponents.max(axis=1, where=vectors[0] != 0, initial=-(2**20), keepdims=True)
    return _NullRows(np.ldexp(vectors, shifts), norm(np.ldexp(entry_errors / problem.safe_norms, shifts), axis=1))


def _factor_with(problem: LeastSquares, penalty: LeastSquares, *, from_gram: bool) -> Factor | None:
    """Factorise the problem with the penalty's rows below it. `from_gram` says whether to try Cholesky first."""
    if from_gram:
        gram = problem.gram.copy()
        gram[: problem.cols] += penalty.gram_pass()[0]
        if factor := if_usable(problem, Factor(problem, factorise_in_threads(gram), from_gram=True)):
            return factor
    penalty_t = np.vstack([penalty.X.T, np.zeros((problem.n_targets, penalty.rows))])
    r_factor_t, _ = merge_r_factors([(problem.r_factor_t, problem.norms), (penalty_t, problem.norms)])
    return if_usable(problem, Factor(problem, r_factor_t, from_gram=False))
