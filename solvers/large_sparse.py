"""`auto` for a sparse X with too many columns to factorise: conjugate gradients, refined in doubled precision."""

import numpy as np
from numpy.linalg import norm
from scipy.sparse.linalg import LinearOperator, cg

from .answers import answer
from .arrays import EPS, RANK_CUTOFF, SIZE_FLOOR, Array
from .kernels.doubled import NO_TARGET, merge_sums
from .rows import SparseRows
from .solution import Solution, Status

_ROUNDS = 8
_TOLERANCE = 1e-7
_MOST_ITERATIONS = 20_000


def solve_large_sparse(rows: SparseRows) -> Solution:
    """Solve without a factor. A random probe stands in for one: it shows whether any direction stays hidden."""
    descent = _Descent(rows)
    norms, cols = descent.norms, rows.cols
    scaled = 1 / norms**2
    random = np.random.default_rng(0).standard_normal(cols)
    hidden, _ = descent.settle(random / norms, NO_TARGET, scaled)
    involved = np.abs(hidden * norms) > 1e-10
    full_rank = not involved.any()
    # What survives the probe is a true null vector, or else a direction too weak for conjugate gradients to reach.
    understood = full_rank or norm(descent.X @ hidden) <= RANK_CUTOFF * norm(hidden * norms)

    coef, errors, least = np.zeros((rows.width - cols, cols)), np.zeros(rows.width - cols), True
    for t, target in enumerate(range(cols, rows.width)):
        coef[t], errors[t] = descent.settle(coef[t], target, scaled)
        if not full_rank:
            exponents = rows.exponents[:cols] - rows.exponents[:cols][involved].max()
            unscaled = np.ldexp(involved * 1.0, -2 * np.clip(exponents, -100, 0))
            null_part, doubt = descent.settle(coef[t] * involved, NO_TARGET, unscaled)
            least &= doubt < 1e-10
            coef[t], errors[t] = descent.settle(coef[t] - null_part, target, scaled)

    status, message = Status.OK, ""
    if not understood or not errors.max() < 1e-12:
        status = Status.NOT_CONVERGED
        message = "X is too ill-conditioned for conjugate gradients and has too many columns to factorise."
    elif not full_rank:
        found = "the one of least norm" if least else "not shown to be the one of least norm"
        message = f"The columns are dependent, so many solutions fit equally well; this is {found}."
    return answer(
        rows,
        coef,
        errors if full_rank else None,
        status=status,
        message=message,
        rank=cols if full_rank else None,
        iterations=descent.iterations,
        route="cg",
    )


class _Descent:
    def __init__(self, rows: SparseRows) -> None:
        rows.measure()
        self.rows, self.X, self.iterations = rows, rows.scaled()[0], 0
        self.norms = rows.units

    def settle(self, start: Array, target: int, preconditioner: Array) -> tuple[Array, float]:
        """From `start`, the minimiser nearest in the preconditioner's metric, and its relative error."""
        cols = self.rows.cols
        coef, step = np.zeros((2, 1, cols)), np.zeros((2, 1, cols))
        coef[0, 0] = start
        floor = norm(start * self.norms) if target == NO_TARGET else SIZE_FLOOR * self.rows.norms[target]
        # In these variables the stopping rule of `cg` weighs the columns as the preconditioner does.
        root = np.sqrt(preconditioner)
        operator = LinearOperator((cols, cols), lambda v: root * self._times_gram(root * v), dtype=np.float64)
        for _ in range(_ROUNDS):
            gradient = self.rows.gradient(np.array([target]), coef, 1)[0, 0, :cols]
            with np.errstate(all="ignore"):
                found, failed = cg(operator, root * gradient, rtol=_TOLERANCE, maxiter=min(20 * cols, _MOST_ITERATIONS))
            if not np.isfinite(found).all():
                break
            step[0, 0] = root * found
            merge_sums(coef, step)
            error = 4 * norm(step[0, 0] * self.norms) / (max(norm(coef[0, 0] * self.norms), floor) or 1)
            if error < 16 * EPS:
                return coef[0, 0], float(error)
            if failed:
                break
        return coef[0, 0], np.inf

    def _times_gram(self, vector: Array) -> Array:
        self.iterations += 1
        product: Array = self.X.T @ (self.X @ vector)
        return product
