"""Sketch and precondition, with iterative refinement: SPIR (Epperly, Meier and Nakatsukasa, 2024)."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from .arrays import Array, Callback, Matrix, Sparse, TooLargeError
from .audit import NullSpace
from .bidiagonal import FULL_ACCURACY
from .factors import Spectrum
from .iteration import Driver, Step
from .kernels.sketching import BANDS, sketch_rows
from .kernels.threads import over_rows
from .rows import rows_of
from .settings import generator
from .solution import Solution
from .system import System, norm

_ROWS_PER_COLUMN = 12
# A sketch of a few columns needs more rows than that to be reliable.
_LEAST_ROWS = 96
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
    height = BANDS * math.ceil(max(_ROWS_PER_COLUMN * X.shape[1], _LEAST_ROWS) / BANDS)
    if (size := 8 * min(height, len(y)) * X.shape[1]) > _MOST_BYTES:
        raise TooLargeError(
            f"A sketch of {X.shape[1]:,} columns would take {size / 1e9:,.1f} GB, and the limit is "
            f"{_MOST_BYTES / 1e9} GB. Use 'lsqr' or 'auto'."
        )
    system = System(X, y)
    driver = Driver(system, tol, max_iter, callback, "Raise max_iter, or use 'auto'.", proven_below=FULL_ACCURACY)
    sketched = rows_of(*_sketch(system, height, generator(seed)))
    spectrum = Spectrum.of(sketched)
    units = sketched.units[:, None]
    if system.rows >= system.cols:
        driver.null = NullSpace(_complement(spectrum.right) / units * system.norms[:, None], spectrum.cond)
    basis = spectrum.right.T / spectrum.values / units
    start = basis @ (spectrum.left.T @ sketched.reduced[:, -1])
    solution = driver.run(_refine(system, basis, spectrum.values, start, driver.tol))
    return replace(solution, rank=spectrum.rank, cond=spectrum.cond)


def _sketch(system: System, height: int, random: np.random.Generator) -> tuple[Matrix | Sparse, Array]:
    """`S X` and `S y`. With too few rows to gain from it, S is the identity."""
    if system.rows <= height:
        return system.X, system.y
    seed = int(random.integers(2**62))
    # Summed in runs: rounding that grew with the rows would pass for rank.
    run = 512 * height
    sums, y_sums = np.zeros((height, system.width)), np.zeros(height)
    for first in range(0, system.rows, run):
        last = min(first + run, system.rows)
        part = (np.zeros_like(sums), np.zeros_like(y_sums)) if first else (sums, y_sums)
        work = BANDS * system.work * (last - first) / system.rows
        over_rows(sketch_rows, BANDS, work, system.kernel_rows, system.y, seed, first, last, *part)
        if first:
            sums += part[0]
            y_sums += part[1]
    return sums[:, : system.cols] / math.sqrt(BANDS), y_sums / math.sqrt(BANDS)


def _complement(vectors: Array) -> Array:
    """Columns that span what these orthonormal rows do not."""
    rank, cols = vectors.shape
    return np.zeros((cols, 0)) if rank == cols else np.linalg.qr(vectors.T, mode="complete").Q[:, rank:]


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
