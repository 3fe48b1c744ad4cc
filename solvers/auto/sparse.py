"""`auto`'s routes for a sparse X with too many columns for a dense factor to be the fastest way."""

import copy
import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..linalg.make_solution import in_working_units, make_solution, rank_message, relative
from ..linalg.normal_solver import NormalSolver, UnsolvedError
from ..linalg.problem import LeastSquares, double_double
from ..linalg.rank import FLOAT64_CUTOFF, is_coarse_default
from ..linalg.sparse_null_space import OnBasis, without_null_space
from ..linalg.sparse_problem import SparseLeastSquares
from ..linalg.sparse_refinement import refine_sparse, shrink_probe
from ..solution import Solution, Status
from .sparse_choice import dense_time, solvers_to_try, svd_time
from .sparse_dependent import MIN_DIGITS, in_row_space, on_basis

# A sparse X gets a dense factor, or is made dense, only while that takes seconds.
MAX_FACTORISED_COLS = 5000
MAX_DENSE_ENTRIES = 25e6
# With fewer columns, a dense factor takes less time than choosing a sparse one.
_MIN_COLS = 256
# For unit columns, conjugate gradients would take thousands of iterations to resolve a smaller ridge.
_TINY_RIDGE = 1e-7
# As in `rank_with_signal`.
_STANDARD_ERRORS = 7
_UNDER_CUTOFF = "X has singular values under the cut-off, and too many columns for the SVD. Pass a smaller rcond."
_UNSOLVED = (
    "X is too ill-conditioned for conjugate gradients and for any sparse factor that fits in memory, and has too many "
    "columns for a dense one. Add a ridge, remove columns that nearly depend on others, or pass intercept=True in "
    "place of a column of ones."
)


def can_factorise(problem: LeastSquares) -> bool:
    """Whether the Gram matrix of X's shorter side is small enough. For a dense X it always is."""
    return not problem.is_sparse or min(problem.rows, problem.cols) <= MAX_FACTORISED_COLS


def is_too_large_for_qr(problem: LeastSquares) -> bool:
    """Whether a sparse X is too large for QR and the SVD, which make a wide one dense all at once."""
    is_large_and_wide = problem.rows < problem.cols and problem.rows * problem.cols > MAX_DENSE_ENTRIES
    return problem.is_sparse and (is_large_and_wide or not can_factorise(problem))


def may_be_faster(problem: LeastSquares) -> bool:
    """Whether these routes are needed, or may well be faster than a dense factor."""
    return problem.is_sparse and (min(problem.rows, problem.cols) >= _MIN_COLS or not can_factorise(problem))


def by_columns(problem: LeastSquares) -> Solution | None:
    """Solve a problem of any shape and rank by its normal equations. None leaves it to a dense factor."""
    if not can_factorise(problem):
        return as_last_resort(problem)
    return _solve(problem, dense_time(problem), is_last_resort=False)


def as_last_resort(problem: LeastSquares, time_limit: float = math.inf) -> Solution | None:
    """`by_columns` for a problem that no dense route has solved or can. The status says whether it was solved."""
    solution = _solve(problem, time_limit, is_last_resort=True)
    assert solution is not None
    if not is_coarse_default(problem.cutoff) or (solution.digits or 0) >= MIN_DIGITS:
        return solution
    # Under the cut-off of a coarse type, directions still count if they explain y, which X's rounding errors cannot.
    finer_problem = copy.copy(problem)
    finer_problem.cutoff = FLOAT64_CUTOFF
    finer = _solve(finer_problem, time_limit, is_last_resort=True)
    assert finer is not None
    is_better = solution.status is not Status.OK or _explains_more(problem, finer, solution)
    return finer if is_better else solution


def without_rank(problem: LeastSquares) -> Solution | None:
    """`as_last_resort` in place of a slow SVD, if it shows as many digits. It may leave the rank unknown."""
    solution = as_last_resort(problem, svd_time(problem))
    assert solution is not None
    return (
        solution if solution.status is Status.OK and 10 ** -(solution.digits or 0) < problem.acceptable_error else None
    )


def _explains_more(problem: LeastSquares, finer: Solution, coarse: Solution) -> bool:
    """Whether the solution of the higher rank lowers the residual by far more than noise in y would."""
    finer_squares, coarse_squares = (
        problem.residual_norms(problem.target_columns, double_double(in_working_units(problem, solution))) ** 2
        for solution in (finer, coarse)
    )
    directions = max((finer.rank or 0) - (coarse.rank or math.inf), 1)
    variances = finer_squares / max(problem.rows - problem.cols, 1)
    return bool((coarse_squares - finer_squares > _STANDARD_ERRORS**2 * directions * variances).any())


def _solve(problem: LeastSquares, time_limit: float, is_last_resort: bool) -> Solution | None:
    assert isinstance(problem, SparseLeastSquares)
    problem.compute_norms()
    unfinished = []
    for solver in solvers_to_try(problem, problem.n_targets, time_limit):
        coef_dd = np.zeros((2, problem.n_targets, problem.cols))
        with suppress(UnsolvedError):
            return solve_with(solver, coef_dd, is_last_resort)
        unfinished.append((coef_dd, {"route": solver.route, "iterations": solver.iterations}))
        # Its factor must not stay in memory beside the next.
        del solver
    return _best_unfinished(problem, unfinished) if is_last_resort else None


def solve_with(solver: NormalSolver, coef_dd: Array, is_last_resort: bool) -> Solution | None:
    """Solve the solver's problem from these coefficients, which are updated. None if a dense factor would do better."""
    problem = solver.problem
    remainder = None if solver.shows_full_rank else _find_null_vector(solver, coef_dd)
    if remainder is None:
        solution = _at_full_rank(problem, solver, coef_dd)
        if solver.cond * problem.cutoff < 1:
            return solution
        return replace(solution, status=Status.REFUSED, message=_UNDER_CUTOFF, digits=None) if is_last_resort else None
    restricted = without_null_space(problem.without_ridge(), solver, remainder)
    if isinstance(restricted, OnBasis):
        return on_basis(problem, restricted, coef_dd, is_last_resort)
    # A dense factor would count the dependencies.
    return in_row_space(problem, restricted, coef_dd) if is_last_resort else None


def _find_null_vector(solver: NormalSolver, coef_dd: Array) -> Array | None:
    """Find a null vector of X that no ridge removes for this solver. None if the rank is full."""
    problem = solver.problem
    # A tiny ridge spreads a wide X's null space over many tiny eigenvalues, and iterating would find each in turn.
    is_tiny = (problem.ridge / solver.norms**2).max() < _TINY_RIDGE
    if not problem.objective.ridge or (is_tiny and problem.rows < problem.cols and solver.is_iterative):
        return shrink_probe(problem.without_ridge(), solver, solver.start, coef_dd)
    try:
        if shrink_probe(problem, solver, solver.start, coef_dd) is None:
            return None
    except UnsolvedError:
        if solver.is_exhausted:
            raise
    if solver.is_iterative:
        # Its estimate is now of the ridge.
        solver.inverse_norm = 1.0
    return shrink_probe(problem.without_ridge(), solver, solver.start)


def _at_full_rank(problem: SparseLeastSquares, solver: NormalSolver, coef_dd: Array) -> Solution:
    """Solve a problem that has no dependent columns, other than empty ones."""
    tolerances = np.full(problem.n_targets, problem.tolerance)
    fits = refine_sparse(problem, solver, problem.target_columns, coef_dd, tolerances)
    rank = problem.cols if problem.objective.ridge else int(problem.has_data.sum())
    errors = relative(fits.errors, fits.smallest_scales)
    message = rank_message(rank, problem.X.shape)
    return make_solution(problem, coef_dd, errors, rank=rank, message=message, **solver.fields)


def _best_unfinished(problem: SparseLeastSquares, unfinished: list[tuple[Array, dict[str, Any]]]) -> Solution:
    """Of the coefficients at which the solvers gave up, return those that fit best."""
    with np.errstate(all="ignore"):
        costs = [problem.residual_norms(problem.target_columns, coef_dd).sum() for coef_dd, _ in unfinished]
    nothing: tuple[Array, dict[str, Any]] = np.zeros((2, problem.n_targets, problem.cols)), {"route": "cg"}
    coef_dd, fields = unfinished[int(np.argmin(np.nan_to_num(costs, nan=np.inf)))] if unfinished else nothing
    return make_solution(problem, coef_dd, status=Status.NOT_CONVERGED, message=_UNSOLVED, **fields)
