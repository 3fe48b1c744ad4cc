"""Sketch and precondition, with iterative refinement: SPIR (Epperly, Meier and Nakatsukasa, 2024)."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from .arrays import Array, Callback, Matrix, Sparse, TooLargeError, is_sparse, to_dense
from .audit import Rank
from .auto import auto
from .bidiagonal import FULL_ACCURACY
from .iteration import Allowance, Driver, Step
from .kernels.sketching import BANDS, sketch_rows
from .kernels.threads import over_rows
from .rows import Rows
from .settings import generator
from .solution import Solution
from .system import System, norm

_ROWS_PER_COLUMN = 12
# A sketch of a few columns needs more rows than that to be reliable.
_LEAST_ROWS = 96
# A taller sketch saves iterations, and costs little while its entries stay in cache.
_CACHED_ENTRIES = 2**16
_MOST_BYTES = 1.5e9


def sketch(
    X: Matrix | Sparse,
    y: Array,
    *,
    tol: float = FULL_ACCURACY,
    max_iter: int = 200,
    seed: int | None = 0,
    callback: Callback | None = None,
) -> Solution:
    """Factorise a small random mix of the rows, and precondition two passes of conjugate gradients with it.

    Backward stable, in about 30 passes over X whatever the condition. Choose it for many columns and far more rows.

    Args:
        tol: Stop when the backward error, estimated from the sketch, is below this.
        max_iter: The most steps of conjugate gradients, over all passes.
    """
    height, random = _height(*X.shape), generator(seed)
    system = System(X, y, by_rows=True)
    remedy = "Raise max_iter, or use 'auto'."
    driver = Driver(system, tol, max_iter, callback, Allowance(200, 200), remedy, proven_below=FULL_ACCURACY)
    if system.rows <= height:
        return _unsketched(X, y, callback)
    sketched = _sketched(system, height, random)
    spectrum = sketched.spectrum
    driver.rank = Rank(spectrum.rank, spectrum.cond)
    basis = spectrum.right.T / spectrum.values / (sketched.units * system.norms)[:, None]
    start = basis @ (spectrum.left.T @ sketched.reduced[:, -1]) * system.y_norm
    solution = driver.run(_refine(system, basis, spectrum.values, start, driver.tol))
    return replace(solution, rank=spectrum.rank, cond=spectrum.cond)


def _height(rows: int, cols: int) -> int:
    wanted = max(_ROWS_PER_COLUMN * cols, _LEAST_ROWS, min(rows // 32, _CACHED_ENTRIES // max(cols, 8)))
    if (size := 8 * min(wanted, rows) * cols) > _MOST_BYTES:
        raise TooLargeError(
            f"A sketch of {cols:,} columns would take {size / 1e9:,.1f} GB, and the limit is "
            f"{_MOST_BYTES / 1e9} GB. Use 'lsqr' or 'auto'."
        )
    return BANDS * math.ceil(wanted / BANDS)


def _unsketched(X: Matrix | Sparse, y: Array, callback: Callback | None) -> Solution:
    """A sketch would be no smaller than X, so factorise X itself. That counts as the one iteration."""
    solution = auto(to_dense(X) if is_sparse(X) else X, y)
    if callback:
        callback(solution.coef.copy())
    message = f"{solution.message} X has too few rows to sketch, so 'auto' solved it."
    return replace(solution, message=message.lstrip(), iterations=1)


def _sketched(system: System, height: int, random: np.random.Generator) -> Rows:
    """`S [X y]`, for columns of unit norm."""
    seed = int(random.integers(2**62))
    # Summed in runs: rounding that grew with the rows would pass for rank.
    run = 512 * height
    sums, y_sums = np.zeros((height, system.width)), np.zeros(height)
    for first in range(0, system.rows, run):
        last = min(first + run, system.rows)
        part = (np.zeros_like(sums), np.zeros_like(y_sums)) if first else (sums, y_sums)
        work = BANDS * system.work * (last - first) / system.rows
        over_rows(sketch_rows, BANDS, work, system.storage, system.y, seed, first, last, *part)
        if first:
            sums += part[0]
            y_sums += part[1]
    sums = sums[:, : system.cols]
    sums /= math.sqrt(BANDS) * system.norms
    return Rows(sums, y_sums / (math.sqrt(BANDS) * system.y_norm))


def _refine(system: System, basis: Array, singular: Array, coef: Array, tol: float) -> Iterator[Step]:
    """Each pass solves for the correction in `basis`, in which X is nearly orthonormal."""
    matrix_norm = math.sqrt(system.cols)

    def backward_error(remainder: Array) -> float:
        """Karlson and Waldén's estimate, with the sketch's SVD for X's."""
        weight = 1 / math.hypot(system.y_norm / matrix_norm, norm(coef * system.norms))
        return weight * norm(remainder * singular / np.hypot(singular, weight * residual)) / matrix_norm

    gradient, residual = system.sweep(coef, 1.0, system.y)
    for passes in count(1):
        direction = remainder = -gradient @ basis
        squared = remainder @ remainder
        while squared > 0:
            move = basis @ direction
            bent, length = system.bend(move)
            coef = coef + (squared / length**2) * move
            remainder = remainder - (squared / length**2) * (bent @ basis)
            last_squared, squared = squared, remainder @ remainder
            direction = remainder + (squared / last_squared) * direction
            if (estimate := backward_error(remainder)) <= max(tol, FULL_ACCURACY) / 10:
                break
            # The recurrence drifts from the truth, so only a fresh residual may end the solve.
            yield Step(coef, max(estimate, tol))
        gradient, residual = system.sweep(coef, 1.0, system.y)
        estimate = backward_error(gradient @ basis)
        yield Step(coef, estimate if passes > 1 else max(estimate, tol))
