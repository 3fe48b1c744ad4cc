"""The recurrences of LSQR for `min |A x - b|` with `A = X * scales`, at one sweep an iteration.

The names are those of Paige and Saunders, "LSQR: an algorithm for sparse linear equations and sparse least squares",
ACM TOMS 8 (1982), section 4. Unlike there, u and v are stored times their norms beta and alpha: beta is known only once
the sweep has ended, and dividing u by it would cost another pass.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from .runtime.jit import kernel
from .runtime.simd import LANES, muladd, splat, total
from .runtime.simd_memory import load, store
from .sweep import SweepOperands, sweep


class LsqrVectors(NamedTuple):
    """The short vectors of LSQR, padded with zeros to a multiple of `LANES`. u is the sweep's target and output."""

    x: Array
    v: Array
    w: Array  # the search direction
    scales: Array
    scaled_v: Array  # `A @ v` is `X @ scaled_v`


# The scalars of LSQR. Kernels take an array of one such record, so that they can change it.
LSQR_STATE = np.dtype(
    [
        ("alpha", float),
        ("beta", float),
        ("rhobar", float),
        ("phibar", float),  # `|A x - b|`
        ("theta_over_rho", float),
        ("b_norm", float),
        ("A_norm", float),  # a lower bound: the longest column of the bidiagonal matrix
        ("Ax_norm", float),
        ("x_norm", float),
    ]
)


@kernel()
def lsqr_steps(
    operands: SweepOperands, vectors: LsqrVectors, states: Any, max_steps: int, tol: float, max_x_norm: float
) -> tuple[int, float]:
    """Take up to `max_steps` steps, and return their count and the backward error.

    It stops early once the error is below `tol`, or `|x|` is above `max_x_norm`.
    """
    state = states[0]
    steps, error = 0, math.inf
    while steps < max_steps and error >= tol and state["x_norm"] <= max_x_norm:
        steps += 1
        if state["alpha"] == 0 or state["beta"] == 0 or state["rhobar"] == 0:
            # The Krylov space has stopped growing, so x is the solution.
            error = 0.0
            continue
        alpha_over_beta = _normalise_v(vectors, states)
        # The bidiagonalisation's `beta u = A v - alpha u`, and X' times that.
        Xt_u, u_squares = sweep(operands, vectors.scaled_v, alpha_over_beta)
        error = _finish_step(vectors, states, Xt_u, u_squares)
    return steps, error


@kernel(inline=True, python_callable=True)
def _normalise_v(vectors: LsqrVectors, states: Any) -> float:
    """Divide v by its norm and fill `scaled_v`. Return the multiple of the stored u that is the paper's `alpha u`."""
    state = states[0]
    for j in range(len(vectors.v)):
        vectors.v[j] /= state.alpha
        vectors.scaled_v[j] = vectors.v[j] * vectors.scales[j]
    return float(state.alpha / state.beta)


@kernel(inline=True, python_callable=True)
def _finish_step(vectors: LsqrVectors, states: Any, Xt_u: Array, u_squares: float) -> float:
    """Apply the next plane rotation and update w, x and v. Return the backward error.

    That is the smaller of `|r| / (|b| + |A| |x|)` and `|A'r| / (|A| |r|)`: the paper's stopping rules S1 and S2.
    """
    state = states[0]
    beta = math.sqrt(u_squares)
    rho = math.hypot(state.rhobar, beta)
    c = state.rhobar / rho
    s = beta / rho
    phi = c * state.phibar

    phi_over_rho = phi / rho
    inverse_beta = 1 / beta if beta else 0.0
    v_squares = x_squares = splat(0.0)
    for j in range(0, len(vectors.v), LANES):
        w = load(vectors.v, j) - load(vectors.w, j) * state.theta_over_rho
        x = muladd(w, phi_over_rho, load(vectors.x, j))
        # The bidiagonalisation's `alpha v = A' u - beta v`.
        v = load(Xt_u, j) * load(vectors.scales, j) * inverse_beta - load(vectors.v, j) * beta
        store(vectors.w, j, w)
        store(vectors.x, j, x)
        store(vectors.v, j, v)
        v_squares = muladd(v, v, v_squares)
        x_squares = muladd(x, x, x_squares)

    state.A_norm = max(state.A_norm, math.hypot(state.alpha, beta))
    state.Ax_norm = math.hypot(state.Ax_norm, phi)
    state.x_norm = math.sqrt(total(x_squares))
    state.alpha = math.sqrt(total(v_squares))
    state.beta = beta
    state.rhobar = -c * state.alpha
    state.theta_over_rho = s * state.alpha / rho
    state.phibar *= s
    # `|A'r| = phibar alpha |c|` and `|r| = phibar`, so their ratio is `|rhobar|`.
    return float(min(abs(state.rhobar) / state.A_norm, state.phibar / (state.b_norm + state.A_norm * state.x_norm)))
