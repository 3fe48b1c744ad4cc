"""The iterations of batch gradient descent on the cost `|X w - y|² / 2`."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from .runtime.jit import kernel
from .runtime.simd import LANES, muladd, splat, total
from .runtime.simd_memory import load, store
from .sweep import SweepOperands, sweep

# In place of a fixed momentum: Nesterov's, which grows from one iteration to the next.
NESTEROV = -1.0


class DescentVectors(NamedTuple):
    """The vectors of a descent, padded with zeros to a multiple of `LANES`."""

    coef: Array
    gradient: Array  # at `coef`
    last_move: Array  # the last change in `coef`
    before_momentum: Array  # where the last gradient step ended, before momentum was added
    preconditioner: Array  # diagonal: a step is `-step * preconditioner * gradient`
    inverse_preconditioner: Array
    col_norms: Array
    inverse_col_norms: Array


# The scalars of a descent. Kernels take an array of one such record, so that they can change it.
DESCENT_STATE = np.dtype(
    [
        ("step", float),
        ("curvature", float),  # the largest met so far; inf when the step is fixed
        ("momentum", float),  # NESTEROV, or a fixed fraction of the last move
        ("steps_since_restart", float),
        ("cost", float),
        ("max_cost", float),  # a cost above this is divergence
        ("cost_scale", float),  # turns a cost into the user's; 0 to stop on the gradient instead
        ("y_norm", float),
    ]
)


@kernel()
def descend(
    operands: SweepOperands, vectors: DescentVectors, states: Any, max_steps: int, tol: float
) -> tuple[int, float]:
    """Take `max_steps` steps, or fewer if the stopping criterion falls below `tol`. Return the count and criterion."""
    steps, criterion = 0, math.inf
    while steps < max_steps and criterion >= tol:
        _take_step(vectors, states)
        gradient, _ = sweep(operands, vectors.coef, 1.0)
        criterion = _record_gradient(vectors, states, gradient)
        steps += 1
    return steps, criterion


@kernel()
def descend_on_gram(
    gram: Array, Xty: Array, vectors: DescentVectors, states: Any, max_steps: int, tol: float
) -> tuple[int, float]:
    """`descend`, with gradients from X'X, as `in_strips` stores it, and the padded X'y."""
    width = len(Xty)
    gradient = np.zeros(width)
    steps, criterion = 0, math.inf
    while steps < max_steps and criterion >= tol:
        _take_step(vectors, states)
        for j in range(0, width, LANES):
            # Two sums, since one would wait on its own last addition.
            even = odd = splat(0.0)
            for k in range(0, width, 2):
                even = muladd(load(gram, j * width + k * LANES), vectors.coef[k], even)
                odd = muladd(load(gram, j * width + (k + 1) * LANES), vectors.coef[k + 1], odd)
            store(gradient, j, even + odd - load(Xty, j))
        criterion = _record_gradient(vectors, states, gradient)
        steps += 1
    return steps, criterion


def in_strips(gram: Array, width: int) -> Array:
    """Pad X'X to `width` and store it in strips of `LANES` columns, the order in which `descend_on_gram` reads it."""
    padded = np.zeros((width, width))
    padded[: len(gram), : len(gram)] = gram
    return padded.reshape(width, -1, LANES).transpose(1, 0, 2).ravel()


@kernel(inline=True, python_callable=True)
def _take_step(vectors: DescentVectors, states: Any) -> None:
    """Step against the gradient, then add momentum.

    Nesterov's momentum is `k / (k + 3)` after k steps. It restarts when the move leads uphill: the gradient scheme of
    O'Donoghue and Candès, "Adaptive restart for accelerated gradient schemes" (2015).
    """
    state = states[0]
    momentum = state.momentum
    if state.momentum == NESTEROV:
        momentum = state.steps_since_restart / (state.steps_since_restart + 3)
    slope = splat(0.0)
    for j in range(0, len(vectors.coef), LANES):
        coef = load(vectors.coef, j)
        gradient = load(vectors.gradient, j)
        before_momentum = coef - load(vectors.preconditioner, j) * state.step * gradient
        velocity = before_momentum - load(vectors.before_momentum, j)
        new_coef = muladd(velocity, momentum, before_momentum)
        slope = muladd(gradient, velocity, slope)
        store(vectors.before_momentum, j, before_momentum)
        store(vectors.last_move, j, new_coef - coef)
        store(vectors.coef, j, new_coef)
    if state.momentum == NESTEROV:
        state.steps_since_restart = 0.0 if total(slope) > 0 else state.steps_since_restart + 1


@kernel(inline=True, python_callable=True)
def _record_gradient(vectors: DescentVectors, states: Any, gradient: Array) -> float:
    """Update the cost and the step from the gradient after a move. Return the stopping criterion; NaN on divergence."""
    state = states[0]
    cost_change = change_squares = move_squares = gradient_squares = coef_squares = splat(0.0)
    for j in range(0, len(gradient), LANES):
        old = load(vectors.gradient, j)
        new = load(gradient, j)
        move = load(vectors.last_move, j)
        store(vectors.gradient, j, new)
        # The trapezoidal rule is exact for a quadratic, where the difference of two costs would be all rounding.
        cost_change = muladd(old + new, move * 0.5, cost_change)
        change_squares = muladd((new - old) * load(vectors.preconditioner, j), new - old, change_squares)
        move_squares = muladd(move * load(vectors.inverse_preconditioner, j), move, move_squares)
        unit_gradient = new * load(vectors.inverse_col_norms, j)
        unit_coef = load(vectors.coef, j) * load(vectors.col_norms, j)
        gradient_squares = muladd(unit_gradient, unit_gradient, gradient_squares)
        coef_squares = muladd(unit_coef, unit_coef, coef_squares)

    state.cost += total(cost_change)
    if not -math.inf < state.cost < state.max_cost:
        return math.nan
    if state.curvature < math.inf and total(move_squares) > 0:
        # The gradient changes by the Hessian times the move, so this ratio is at most its largest eigenvalue.
        # A direction that the step is too long for grows until it sets the ratio, which then shortens the step.
        state.curvature = max(state.curvature, math.sqrt(total(change_squares)) / math.sqrt(total(move_squares)))
        state.step = 1 / state.curvature
    if state.cost_scale > 0:
        return float(abs(total(cost_change)) * state.cost_scale)
    return float(math.sqrt(total(gradient_squares)) / (state.y_norm + math.sqrt(total(coef_squares))))
