"""Solve a stack's wide problems one after another, without returning to Python between them."""

import numpy as np

from ...arrays import Array
from ..double_double import Indices
from ..runtime.jit import ZERO, kernel
from ..small import GRAM, solve_small
from .workspace import Stack


@kernel()
def solve_wide(
    stack: Stack,
    order: Indices,
    wanted_error: float | None,
    max_cond: float,
    coef: Array,
    conds: Array,
    errors: Array,
    start: int,
    stop: int,
) -> None:
    """Call `solve_small` for the problems from `start` to `stop`.

    Args:
        coef: `(batch, cols, targets)`, to receive the solutions.
        conds, errors: Receive each solved problem's condition, and a bound on its relative error.
    """
    X, y = stack.X, stack.y
    no_factor = np.zeros((0, 0))
    is_wide: bool = np.bool_(True)  # type: ignore[assignment]
    for index in range(start, stop):
        transposed = (X.address + index * X.problem_stride, stack.rows, X.itemsize, X.cols * X.itemsize, X.itemsize)
        targets = (y.address + index * y.problem_stride, y.cols, y.cols * y.itemsize, y.itemsize, y.itemsize)
        passes, sigma_max, inverse_norm, error, found, _ = solve_small(
            transposed, targets, X.cols, is_wide, ZERO + GRAM, no_factor, order, wanted_error, max_cond
        )
        if passes >= 0:
            conds[index], errors[index] = sigma_max * inverse_norm, error
            for target in range(y.cols):
                for j in range(X.cols):
                    coef[index, j, target] = found[target, j]
