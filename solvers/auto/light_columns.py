"""Check the coefficients of columns that are tiny beside y, as those are in which the heavy rows have zeros.

Refinement bounds the error for unit columns, relative to y. Such a coefficient can be all rounding within that bound.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lsqbench.common.objective import Objective

from ..arrays import EPS, Array
from ..kernels.refinement import MAX_LIGHTEST_COLUMN_RATIO, lightest_column_ratio
from ..linalg.make_solution import relative
from ..linalg.problem import LeastSquares
from ..solution import Solution

# Two rounding errors may be close to each other by chance.
_SAFETY_FACTOR = 30
# Scaling the objective keeps its minimiser. A factor with a full mantissa changes how every product is rounded.
_OBJECTIVE_SCALE = math.pi / 4


def has_light_column(problem: LeastSquares, solution: Solution) -> bool:
    """Whether an error that is tiny beside some column of y could show in the plain coefficients."""
    # These routes scale the rows, and bound the plain norm of the error.
    if solution.subroute in ("wide", "sparse-wide"):
        return False
    return _lightest_ratio(problem, solution) > MAX_LIGHTEST_COLUMN_RATIO


def rounding_error(problem: LeastSquares, solution: Solution, solve: Callable[[LeastSquares], Solution]) -> float:
    """Estimate the relative error of the plain coefficients, by solving again with other rounding errors.

    A bound would be far too high for polynomials.
    """
    _, ridge, intercept = problem.objective
    scaled = problem.with_objective(Objective(problem.map_rows(_scaled_weights), ridge * _OBJECTIVE_SCALE, intercept))
    first, second = (_with_intercepts(problem, each) for each in (solution, solve(scaled)))
    difference = float(relative(np.abs(first - second).max(axis=1), np.abs(first).max(axis=1)).max())
    # Both answers may round alike: in double-double, or in float64 for the intercept of dependent columns.
    precision = EPS if intercept and solution.rank != problem.cols else EPS**2
    return _SAFETY_FACTOR * difference + precision * _lightest_ratio(problem, solution)


def _lightest_ratio(problem: LeastSquares, solution: Solution) -> float:
    """The largest `lightest_column_ratio` of any column of y, in the user's units."""
    problem.compute_norms()
    norms = problem.norms
    if problem.is_rescaled:
        with np.errstate(over="ignore"):
            norms = np.ldexp(norms, -problem.exponents)
    root_weight = 0.0 if problem.terms is None else math.sqrt(problem.terms.total_weight)
    return max(
        lightest_column_ratio(y_norm, norms[: problem.cols], root_weight, w[:-1], w[-1])
        for y_norm, w in zip(norms[problem.cols :], _with_intercepts(problem, solution), strict=True)
    )


def _with_intercepts(problem: LeastSquares, solution: Solution) -> Array:
    """A row for each column of y: its coefficients, and then its intercept."""
    rows = np.empty((problem.n_targets, problem.cols + 1))
    rows[:, :-1], rows[:, -1] = solution.coef.T, solution.intercept
    return rows


def _scaled_weights(X: Any, weights: Array | None) -> Array:
    return np.full(X.shape[0], _OBJECTIVE_SCALE) if weights is None else weights * _OBJECTIVE_SCALE
