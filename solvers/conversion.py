"""Allow for what converting the caller's data to float64 does to the rank and to the digits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.linalg import norm

from lsqbench.common.dependencies import MADE_EXACT, with_rank_as_given
from lsqbench.common.rounding import column_epsilons, column_types, cutoff_of

from .answers import in_working_units, relative, vouched
from .arrays import EPS, as_arrays
from .kernels.basis import tilt
from .kernels.correction import least_size
from .kernels.doubled import Indices
from .refinement import doubled
from .rows import Rows, rows_of
from .solution import Solution

_LARGEST_EXACT_INTEGER = 2**53
_ROUNDED = (
    "{} holds numbers that float64 must round, such as integers above 2**53. Any digits that are claimed allow for "
    "that; subtract an offset first to keep more."
)


def solve_as_given(solve: Callable[..., Solution], X: Any, y: Any, *, chooses_rank: bool) -> Solution:
    """Call one of our solvers on data that has yet to become float arrays.

    Args:
        chooses_rank: The solver takes an `rcond`, and the user has given none.
    """
    converted, targets = as_arrays(X, y)
    epsilons = column_epsilons(X) if chooses_rank else []
    converted, rcond, is_changed = with_rank_as_given(converted, epsilons)
    solution = solve(converted, targets) if rcond is None else solve(converted, targets, rcond=rcond)
    rows = rows_of(converted, targets)
    if is_changed:
        solution = _allowing_for(cutoff_of(max(epsilons)), MADE_EXACT, solution, rows)
    return allow_for_rounding(solution, rows, X, y)


def allow_for_rounding(solution: Solution, rows: Rows, X: Any, y: Any) -> Solution:
    """Lower the digits if X or y, which `rows` reads as float64, holds numbers that float64 does not."""
    parts = ("X", X, np.arange(rows.cols)), ("y", y, np.arange(rows.cols, rows.width))
    if names := [name for name, given, columns in parts if _is_rounded(given, rows, columns)]:
        return _allowing_for(EPS / 2, _ROUNDED.format(" or ".join(names)), solution, rows)
    return solution


def _is_rounded(given: Any, rows: Rows, columns: Indices) -> bool:
    types = column_types(given) or ["object"]
    if "float128" in types:
        return True
    suspects = columns[np.resize([name in ("int64", "uint64", "object") for name in types], len(columns))]
    if not len(suspects) or rows.largest(suspects).max() < _LARGEST_EXACT_INTEGER:
        return False
    if "object" not in types:
        return True
    cells = np.asarray(given, dtype=object).flat
    return any(isinstance(cell, int | np.integer) and abs(int(cell)) > _LARGEST_EXACT_INTEGER for cell in cells)


def _allowing_for(change: float, remark: str, solution: Solution, rows: Rows) -> Solution:
    """Add to the claimed error what moving each entry of X and y by this share of itself can do to the solution."""
    digits = None
    if solution.digits is not None and solution.cond is not None:
        rows.measure()
        coef = in_working_units(rows, solution)
        sums = rows.gradient(np.arange(rows.cols, rows.width), doubled(coef), 0)
        unit, residuals = np.ascontiguousarray(coef * rows.units), np.sqrt(sums[0, :, -1])
        sizes = norm(unit, axis=1)
        # The condition is an estimate from below, and stands for the norm of the pseudo-inverse.
        errors = tilt(change * np.sqrt(rows.cols), 2 * solution.cond, sizes + rows.norms[rows.cols :], residuals)
        least = np.minimum(sizes, list(map(least_size, unit, residuals)))
        digits = vouched(10**-solution.digits + float(relative(errors, least).max()))
    return replace(solution, digits=digits, message=f"{solution.message} {remark}".lstrip())
