"""Refine the solutions of a group of problems. `kernels/refinement.py` derives the bounds."""

import math
from typing import Any

from ...arrays import EPS, SIZE_FLOOR, Array
from ..refinement import MAX_LIGHTEST_COLUMN_RATIO, ZERO_SHARE
from ..runtime.jit import kernel, snippet
from ..runtime.lanewise import absolute, at_least, at_most, divide, where_less
from ..runtime.simd import muladd, negate, splat, sqrt, total
from ..two_sum import add_product, two_sum
from .factor import Bounds
from .workspace import BLOCK_ROWS, Places, Stack, copy_block, get, prefetch_next_group, put

# With the largest contraction that is accepted, this many passes gain 16 digits.
_MAX_PASSES = 8


@kernel(inline=True)
def refine(stack: Stack, first: int, target: int, bounds: Bounds, tolerance: float, buffer: Array, at: Places) -> Any:
    """Solve for one column of y, into `coef`. Returns a bound on the relative error of the worst unknown, or NaN."""
    n = stack.unknowns
    zero, one = splat(0.0), splat(1.0)
    # The first solution is a step from zero for the shifted problem.
    for j in range(n):
        _put_pair(buffer, at.coef, j, zero, zero)
        _put_pair(buffer, at.gradient, j, get(buffer, at.gram + (n + target) * at.gram_stride + j), zero)
    if n > stack.X.cols:
        _put_pair(buffer, at.coef, n - 1, get(buffer, at.shift + n + target), zero)
    # 1 in the lanes that go on. One that has finished is left alone, so that no answer depends on its neighbours.
    is_active = where_less(bounds.contraction, one, one, zero)
    error = splat(math.nan)
    residual_norm = previous_step_norm = zero
    for passes in range(_MAX_PASSES + 1):
        step_norm = _take_step(stack, is_active, buffer, at)
        if passes:
            # The ratio of successive steps measures the contraction, in case the bound on it is too low.
            contraction = at_most(at_least(bounds.contraction, divide(step_norm, previous_step_norm) * 4.0), one * 4.0)
            new_error = _relative_error(n, contraction, step_norm, residual_norm, bounds.sensitivity, buffer, at)
            error = where_less(zero, is_active, new_error, error)
            is_active = where_less(splat(tolerance), error, is_active, zero)
        if total(is_active) == 0 or passes == _MAX_PASSES:
            break
        previous_step_norm = step_norm
        residual_norm = _gradient(stack, first, target, buffer, at)
    return _unless_a_column_is_too_light(n, error, residual_norm, buffer, at)


@snippet
def _unless_a_column_is_too_light(n: int, error: Any, residual_norm: Any, buffer: Array, at: Places) -> Any:
    """NaN in the lanes where `lightest_column_ratio` passes its limit."""
    least, largest, y_size = splat(math.inf), splat(0.0), residual_norm
    for j in range(n):
        size, norm = absolute(get(buffer, at.coef + 2 * j)), get(buffer, at.norms + j)
        least, largest, y_size = at_most(least, norm), at_least(largest, size), muladd(size, norm, y_size)
    return where_less(least * largest * MAX_LIGHTEST_COLUMN_RATIO, y_size, splat(math.nan), error)


@snippet
def _get_pair(buffer: Array, place: int, index: int) -> tuple[Any, Any]:
    return get(buffer, place + 2 * index), get(buffer, place + 2 * index + 1)


@snippet
def _put_pair(buffer: Array, place: int, index: int, high: Any, low: Any) -> None:
    put(buffer, place + 2 * index, high)
    put(buffer, place + 2 * index + 1, low)


@kernel(inline=True)
def _add_to_pair(buffer: Array, place: int, index: int, factor: Any, high: Any, low: Any) -> None:
    """Add `factor * (high, low)` to a number in double-double."""
    sum_high, sum_low = _get_pair(buffer, place, index)
    sum_high, sum_low = add_product(sum_high, sum_low, factor, high, low)
    sum_high, sum_low = two_sum(sum_high, sum_low)
    _put_pair(buffer, place, index, sum_high, sum_low)


@snippet
def _gradient(stack: Stack, first: int, target: int, buffer: Array, at: Places) -> Any:
    """With `r = y - X coef - intercept`, compute `[X - shift, 1]' W r - ridge coef`. Returns r's weighted norm."""
    cols = stack.X.cols
    has_intercept = stack.unknowns > cols
    zero, one = splat(0.0), splat(1.0)
    for j in range(stack.unknowns):
        _put_pair(buffer, at.gradient, j, zero, zero)
    squares = zero
    for start in range(0, stack.rows, BLOCK_ROWS):
        row = copy_block(stack, first, start, False, buffer, at)
        count = min(BLOCK_ROWS, stack.rows - start)
        squares += _weighted_residuals(stack, target, row, count, buffer, at)
        for i in range(start, start + count):
            prefetch_next_group(stack.y, first, i)
        for j in range(stack.unknowns):
            high, low = _get_pair(buffer, at.gradient, j)
            for i in range(count):
                prefetch_next_group(stack.X, first, start * cols + j * count + i)
                x = get(buffer, at.X + (row + i) * cols + j) if j < cols else one
                r_high, r_low = _get_pair(buffer, at.residual, i)
                high, low = add_product(high, low, x, r_high, r_low)
            high, low = two_sum(high, low)
            _put_pair(buffer, at.gradient, j, high, low)
    for j in range(cols):
        if has_intercept:
            high, low = _get_pair(buffer, at.gradient, cols)
            _add_to_pair(buffer, at.gradient, j, negate(get(buffer, at.shift + j)), high, low)
        if stack.ridge:
            high, low = _get_pair(buffer, at.coef, j)
            _add_to_pair(buffer, at.gradient, j, splat(-stack.ridge), high, low)
    return sqrt(squares)


@snippet
def _weighted_residuals(stack: Stack, target: int, row: int, count: int, buffer: Array, at: Places) -> Any:
    """Write `W r` for a block of rows to `residual`, and return `r' W r`."""
    cols = stack.X.cols
    zero = splat(0.0)
    # These are -r until the last loop.
    for i in range(count):
        _put_pair(buffer, at.residual, i, negate(get(buffer, at.y + (row + i) * stack.y.cols + target)), zero)
    for j in range(stack.unknowns):
        coef_high, coef_low = _get_pair(buffer, at.coef, j)
        for i in range(count):
            x = get(buffer, at.X + (row + i) * cols + j) if j < cols else splat(1.0)
            high, low = _get_pair(buffer, at.residual, i)
            high, low = add_product(high, low, x, coef_high, coef_low)
            _put_pair(buffer, at.residual, i, high, low)
    squares = zero
    for i in range(count):
        high, low = _get_pair(buffer, at.residual, i)
        residual, low = two_sum(negate(high), negate(low))
        high = residual
        if stack.weights.cols:
            high, low = add_product(zero, zero, get(buffer, at.weights + row + i), residual, low)
        _put_pair(buffer, at.residual, i, high, low)
        squares = muladd(high, residual, squares)
    return squares


@snippet
def _take_step(stack: Stack, is_active: Any, buffer: Array, at: Places) -> Any:
    """Add `d = (L L')^-1 gradient` to the solution in the active lanes, and return `|L'd|`."""
    n, cols = stack.unknowns, stack.X.cols
    zero = splat(0.0)
    squares = zero
    for i in range(n):
        entry = zero
        for j in range(i + 1):
            entry = muladd(get(buffer, at.inverse + i * n + j), get(buffer, at.gradient + 2 * j), entry)
        put(buffer, at.step + i, entry)
        squares = muladd(entry, entry, squares)
    for j in range(n):
        entry = zero
        for i in range(j, n):
            entry = muladd(get(buffer, at.inverse + i * n + j), get(buffer, at.step + i), entry)
        entry *= is_active
        _add_to_pair(buffer, at.coef, j, splat(1.0), entry, zero)
        if j < cols < n:
            _add_to_pair(buffer, at.coef, cols, negate(get(buffer, at.shift + j)), entry, zero)
    return sqrt(squares)


@snippet
def _relative_error(
    n: int, contraction: Any, step_norm: Any, residual_norm: Any, sensitivity: Any, buffer: Array, at: Places
) -> Any:
    """The bound after a step, relative to the smallest scale in the measure of digits: see `smallest_scale`."""
    squares = splat(0.0)
    for j in range(n):
        size = absolute(get(buffer, at.coef + 2 * j)) * get(buffer, at.norms + j)
        put(buffer, at.step + j, size)
        squares = muladd(size, size, squares)
    coef_norm = at_least(sqrt(squares), residual_norm * SIZE_FLOOR)
    # The step changes the residual by at most its own norm.
    least_residual = residual_norm - step_norm
    scale = coef_norm
    for j in range(n):
        size = at_least(get(buffer, at.step + j), least_residual)
        scale = where_less(coef_norm * ZERO_SHARE, size, at_most(scale, size), scale)
    rounding = muladd(sensitivity, residual_norm, coef_norm) * (4 * n * EPS * EPS)
    return divide(sensitivity * muladd(contraction, step_norm, rounding), scale)
