"""The default solver: the cheapest route whose answer can be shown to be right."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lsqbench.common.text import unknown

from ..linalg.factor import count_weak_pivots
from ..linalg.make_solution import with_doubt_of_least_norm
from ..linalg.problem import MANY_DEPENDENCIES, LeastSquares
from ..linalg.truncated_svd import has_small_factor
from ..solution import Solution
from . import rank_deficient, row_space, small_ridge, sparse, sparse_wide, square, tall, wide
from .digits import solve_to_digits
from .row_scaling import allow_for_heavy_rows
from .small import solve_if_small

# With an objective, a wide X takes the Gram matrix of its columns only where that costs less than the SVD.
_MAX_WIDTH_FOR_GRAM, _MAX_WIDTH_FOR_SPARSE_GRAM = 3, 8
_MIN_COLS_FOR_WIDE_GRAM = 100


class Route(NamedTuple):
    """One way to solve a problem.

    Attributes:
        name: What `Solution.subroute` says.
        applies: Whether to try it, from the problem's shape and storage, and what the routes before it have found.
        solve: Returns None if it cannot show that its answer is right.
    """

    name: str
    applies: Callable[[LeastSquares], bool]
    solve: Callable[[LeastSquares], Solution | None]


def _is_wide(problem: LeastSquares) -> bool:
    return bool(problem.rows < problem.cols)


def _has_dual(problem: LeastSquares) -> bool:
    return _is_wide(problem) and sparse.can_factorise(problem)


def _has_ridge(problem: LeastSquares) -> bool:
    return bool(problem.objective.ridge) and has_small_factor(problem)


def _has_spectrum(problem: LeastSquares) -> bool:
    return not problem.objective.ridge or has_small_factor(problem)


def _is_wide_without_spectrum(problem: LeastSquares) -> bool:
    return not _has_spectrum(problem)


def _has_many_dependencies(problem: LeastSquares) -> bool:
    if has_small_factor(problem):
        return count_weak_pivots(problem) > MANY_DEPENDENCIES
    if problem.is_plain:
        return count_weak_pivots(problem.transposed) > 0
    max_cols = _MAX_WIDTH_FOR_GRAM * problem.rows
    if problem.is_sparse:
        max_cols = min(_MAX_WIDTH_FOR_SPARSE_GRAM * problem.rows, sparse.MAX_FACTORISED_COLS)
    return bool(_MIN_COLS_FOR_WIDE_GRAM < problem.cols <= max_cols)


def _is_large_sparse(problem: LeastSquares) -> bool:
    return bool(problem.rows >= problem.cols or problem.objective.ridge) and sparse.may_be_faster(problem)


def _is_large_sparse_and_wide(problem: LeastSquares) -> bool:
    return _is_wide(problem) and not problem.objective.ridge and sparse.may_be_faster(problem)


def _is_sparse_with_many_columns(problem: LeastSquares) -> bool:
    return problem.cols > sparse.MAX_FACTORISED_COLS and _is_large_sparse_and_wide(problem)


def _has_few_dependencies(problem: LeastSquares) -> bool:
    return has_small_factor(problem) and not _has_many_dependencies(problem)


def _always(problem: LeastSquares) -> bool:
    return True


# The routes are tried in this order, and the first answer is taken. A route is tried on the Gram matrix before it is on
# QR or the SVD. `as_last_resort` and `by_truncation` always answer. A small dense problem goes to `solve_if_small`
# before them, and `allow_for_heavy_rows` checks the answer.
_ROUTES_BEFORE_QR = (
    Route("sparse", _is_large_sparse, sparse.by_columns),
    Route("sparse-wide", _is_large_sparse_and_wide, sparse_wide.by_rows),
    Route("wide", _has_dual, wide.by_gram),
    Route("wide", lambda problem: _has_dual(problem) and sparse.is_too_large_for_qr(problem), wide.by_qr),
    Route("sparse", sparse.is_too_large_for_qr, sparse.as_last_resort),
    Route("lu", square.is_large_and_square, square.by_lu),
    Route("gram", has_small_factor, tall.by_gram),
    Route("column-basis", _has_ridge, small_ridge.from_gram),
    Route("row-space", _has_many_dependencies, row_space.from_gram),
    Route("column-basis", has_small_factor, tall.by_gram_basis),
    Route("row-space", _has_few_dependencies, row_space.from_gram),
    Route("sparse", _is_sparse_with_many_columns, sparse.without_rank),
)
_ROUTES_FROM_QR = (
    Route("wide", _is_wide, wide.by_qr),
    Route("column-basis", _has_ridge, small_ridge.from_svd),
    Route("qr", has_small_factor, tall.by_qr),
    Route("qr", has_small_factor, rank_deficient.by_qr_near_cutoff),
    Route("row-space", _has_spectrum, rank_deficient.by_row_space),
    Route("row-basis", _is_wide, rank_deficient.by_row_basis),
    Route("column-basis", _has_spectrum, rank_deficient.by_column_basis),
    Route("wide", _is_wide_without_spectrum, wide.with_fewer_digits),
    Route("truncated", _always, rank_deficient.by_truncation),
)
ROUTES = _ROUTES_BEFORE_QR + _ROUTES_FROM_QR


def auto(problem: LeastSquares, route: str | None = None, digits: float | None = None) -> Solution:
    """Factorise as cheaply as the condition allows, then refine with residuals in double-double precision.

    Choose it unless you are studying another method. Where the minimiser is not unique it returns the one of least
    norm. The solution has the route, the rank, the condition, and the digits that the error bound shows.

    Args:
        route: "qr" skips the Gram matrix, for an answer that does not depend on it.
        digits: Stop as soon as the bound shows this many, from 1 to 15. If it cannot, the status is "not_converged".
    """
    if digits is not None:
        return solve_to_digits(problem, digits, partial(auto, route=route))
    if route is None and (solution := solve_if_small(problem)):
        return solution
    problem = _as_wide_if_few_rows_count(problem)
    if route is None:
        routes: Sequence[Route] = ROUTES
    elif route == "qr":
        routes = _routes_without_gram(problem)
    else:
        raise ValueError(unknown("route", str(route), ["qr"]))
    solution = allow_for_heavy_rows(problem, _first_answer(problem, routes), _first_answer)
    return with_doubt_of_least_norm(problem, solution)


def _as_wide_if_few_rows_count(problem: LeastSquares) -> LeastSquares:
    """Leave out the rows of weight zero if that makes a tall X wide. The copy is smaller than X'X would be."""
    weights = problem.objective.weights
    if weights is None or problem.is_chunked or _is_wide(problem) or weights[: problem.cols].all():
        return problem
    if np.count_nonzero(weights) >= problem.cols:
        return problem
    problem.require_finite()
    kept = np.flatnonzero(weights)
    objective = problem.objective._replace(weights=weights[kept])
    smaller = type(problem)(problem.X[kept], problem.y[kept], problem.cutoff, objective)
    smaller.digits = problem.digits
    return smaller


def _routes_without_gram(problem: LeastSquares) -> tuple[Route, ...]:
    """The routes from QR on. A sparse X that is too large for them keeps the others, but for `sparse-wide`."""
    if not sparse.can_factorise(problem):
        return ROUTES
    if sparse.is_too_large_for_qr(problem):
        return tuple(route for route in ROUTES if route.solve is not sparse_wide.by_rows)
    return _ROUTES_FROM_QR


def _first_answer(problem: LeastSquares, routes: Sequence[Route] = ROUTES) -> Solution:
    for route in routes:
        if route.applies(problem) and (solution := route.solve(problem)):
            solution.subroute = route.name
            return solution
    raise AssertionError("The last route always answers.")
