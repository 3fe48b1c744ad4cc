"""`auto` on a stack of problems: the well-conditioned ones in compiled code, and each of the others by itself."""

from collections.abc import Iterator

import numpy as np

from lsqbench.common.objective import Objective

from ..arrays import EPS, Array, Matrix
from ..kernels.runtime.simd import LANES
from ..kernels.runtime.threads import over_rows
from ..kernels.stacks.groups import solve_groups
from ..kernels.stacks.wide import solve_wide
from ..kernels.stacks.workspace import RawStack, Stack, places_for
from ..linalg.problem import LeastSquares
from ..linalg.rank import max_full_rank_cond
from ..solution import StackSolution
from ..stack_loop import SolveOne, solve_into
from ..targets import empty_stack_solution
from .digits import checked_digits
from .small import NATURAL_ORDER, accepts_wide, is_small

# With more columns, one problem fills the vectors by itself, and a group's factors no longer fit in the cache.
_MAX_COLS = 48
# A stack in another layout is copied about this many entries at a time.
_ENTRIES_PER_COPY = 2**21
# `solve_small` takes as long for the smallest problem as reading this many entries does.
_WORK_OF_A_CALL = 5000
_NO_WEIGHTS = RawStack(address=0, problem_stride=0, cols=0, itemsize=8)


def solve_stack(
    solve_one: SolveOne, X: Matrix, y: Array, objective: Objective, rcond: float | None, digits: float | None = None
) -> StackSolution:
    """Solve in groups what can be shown to be right that way, and the rest by `solve_one`."""
    batch, rows, cols = X.shape
    solutions = empty_stack_solution(np.empty((batch, cols, *y.shape[2:])))
    coef, intercept = solutions.coef.reshape(batch, cols, -1), solutions.intercept.reshape(batch, -1)
    errors = np.full(batch, np.nan)
    # All the problems have the cut-off and the tolerances of the first.
    first = LeastSquares(X[0], y[0], rcond)
    first.digits = None if digits is None else checked_digits(digits)
    max_cond = max_full_rank_cond(first.cutoff)
    may_have_full_rank = objective.ridge or rows >= cols + objective.intercept
    if batch >= LANES and cols <= _MAX_COLS and may_have_full_rank:
        for part, stack in _raw_parts(X, y, objective):
            arguments = stack, places_for(stack), max_cond, first.tolerance, coef[part], intercept[part], errors[part]
            over_rows(solve_groups, len(errors[part]), 8 * X[part].size, *arguments, align=LANES)
        solutions.rank[:] = cols
    elif batch >= LANES and rows < cols and objective.is_plain and is_small(cols, rows, first.n_targets):
        conds = np.full(batch, np.nan)
        for part, stack in _raw_parts(X, y, objective):
            results = coef[part], conds[part], errors[part]
            work = 8 * X[part].size + _WORK_OF_A_CALL * len(errors[part])
            settings = NATURAL_ORDER, first.wanted_error or None, max_cond
            over_rows(solve_wide, len(errors[part]), work, stack, *settings, *results)
        errors[~accepts_wide(first, errors, conds)] = np.nan
        solutions.rank[:] = rows
    np.negative(np.log10(errors + EPS), out=solutions.digits)
    unsolved = np.flatnonzero(~(errors <= (first.wanted_error or first.acceptable_error)))
    solve_into(solutions, unsolved.tolist(), solve_one, X, y, objective)
    return solutions


def _raw_parts(X: Matrix, y: Array, objective: Objective) -> Iterator[tuple[slice, Stack]]:
    """Ranges of the problems, each with its `Stack`, which is valid only until the next is asked for."""
    _, rows, cols = X.shape
    for part in _parts(X):
        X_part, y_part = _with_contiguous_problems(X[part]), _with_contiguous_problems(y[part])
        weights = _NO_WEIGHTS if objective.weights is None else _raw_stack(objective.weights[part])
        arrays = _raw_stack(X_part), _raw_stack(y_part), weights
        yield part, Stack(*arrays, rows, objective.ridge, cols + objective.intercept)


def _parts(X: Matrix) -> list[slice]:
    """Ranges of at least `LANES` problems: a single one, unless X has to be copied."""
    batch = len(X)
    count = 1 if X[0].flags.c_contiguous else min(X.size // _ENTRIES_PER_COPY + 1, batch // LANES)
    return [slice(batch * part // count, batch * (part + 1) // count) for part in range(count)]


def _with_contiguous_problems(values: Matrix) -> Matrix:
    return values if values[0].flags.c_contiguous else np.ascontiguousarray(values)


def _raw_stack(values: Matrix) -> RawStack:
    cols = values.shape[2] if values.ndim == 3 else 1
    return RawStack(values.ctypes.data, values.strides[0], cols, values.itemsize)
