"""One solution from many, for the solvers that take one right-hand side or one problem at a time."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .arrays import Array
from .solution import Solution, StackSolution, Status

_STATUS_CODES = {status: code for code, status in enumerate(Status)}


def solve_each_target(function: Callable[..., Solution], X: Any, y: Array, **keywords: Any) -> Solution:
    """Call a solver that takes one right-hand side on each column of y."""
    columns = [y] if y.ndim == 1 else y.T
    return stack_solutions([function(X, np.ascontiguousarray(column), **keywords) for column in columns], y)


def stack_solutions(solutions: list[Solution], y: Array) -> Solution:
    """Combine the solutions for each column of y into one, with the status and the iterations of the worst."""
    if y.ndim == 1:
        return solutions[0]
    worst = max(solutions, key=lambda solution: (solution.status is not Status.OK, solution.iterations or 0))
    intercepts = np.array([solution.intercept for solution in solutions])
    coef = np.column_stack([solution.coef for solution in solutions])
    return replace(worst, coef=coef, intercept=intercepts if intercepts.any() else 0.0)


def empty_stack_solution(coef: Array) -> StackSolution:
    """A `StackSolution` around these coefficients: all ok, with no intercept, rank or digits."""
    batch = len(coef)
    intercept = np.zeros((batch, *coef.shape[2:]))
    return StackSolution(coef, intercept, np.zeros(batch, np.int8), np.full(batch, -1), np.full(batch, math.nan), {})


def put_solution(stack: StackSolution, index: int, solution: Solution) -> None:
    """Write one problem's solution into those of its stack."""
    stack.coef[index] = solution.coef
    stack.intercept[index] = solution.intercept
    stack.status_codes[index] = _STATUS_CODES[solution.status]
    stack.rank[index] = -1 if solution.rank is None else solution.rank
    stack.digits[index] = math.nan if solution.digits is None else solution.digits
    if solution.message:
        stack.messages[index] = solution.message
