"""LSQR."""

import numpy as np

from .arrays import Array, Callback, Matrix, Sparse
from .bidiagonal import FULL_ACCURACY, lsqr_iterates
from .iteration import Driver, Step, default_max_iter
from .settings import require_flag
from .solution import Solution
from .system import System


def lsqr(
    X: Matrix | Sparse,
    y: Array,
    *,
    scale: bool = True,
    tol: float = FULL_ACCURACY,
    max_iter: int | None = None,
    seed: int | None = 0,
    callback: Callback | None = None,
) -> Solution:
    """Minimise the residual over a growing Krylov space, at one pass over X an iteration.

    It needs about `cond` iterations a digit and only a few vectors, so choose it for large sparse problems.

    Args:
        scale: Iterate on unit columns, if their norms differ by more than a factor of 2.
        tol: Stop when the estimated backward error is below this.
        seed: Unused: nothing here is random.
    """
    scale = require_flag("scale", scale)
    system = System(X, y)
    norms = system.user_norms()
    even = bool(norms.min() >= 0.5)
    unscaled = even or not scale
    scales = (norms if unscaled else np.ones(system.cols)) / system.norms
    driver = Driver(
        system,
        tol,
        default_max_iter(system, least=1000 if system.sparse else 300) if max_iter is None else max_iter,
        callback,
        "Raise max_iter, or use 'sketch' or 'auto'.",
        # A backward error that is small beside the largest column says nothing of the small ones.
        proven_below=FULL_ACCURACY if scale or even else 0.0,
        keeps_least_norm=unscaled,
    )
    iterates = lsqr_iterates(system, scales, system.y)
    return driver.run(Step(iterate.coef * scales, iterate.backward_error) for iterate in iterates)
