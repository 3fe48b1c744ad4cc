"""The exact solution of the stored data, and all that is needed to score an answer without reading X again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.linalg import norm

from lsqbench.solvers import Solution, Status
from lsqbench.solvers.answers import vouched
from lsqbench.solvers.arrays import SIZE_FLOOR, Array, as_arrays
from lsqbench.solvers.auto import auto, solve_by_qr
from lsqbench.solvers.rows import Rows, SparseRows, rows_of

from .geometry import Factorised, Unfactorised

# Past these, the SVD of a sparse X costs far more than the passes over X that it would save.
_MOST_SPARSE_COLS = 2000
_MOST_SPARSE_WIDE_ENTRIES = 4e6


@dataclass(frozen=True, eq=False)
class Reference:
    """The answer to one problem. Make it once, with `make_reference`.

    The arrays after `geometry` describe the unit problem `A z = b`, where the columns of X and of y have norm 1, so
    that nothing overflows. Their last axis runs over the right-hand sides.

    Attributes:
        coef: `w*` in the user's units and shape; of least norm where the rank falls short.
        digits: How many digits are sure, counted on `basis`.
        rank: None for a large sparse X whose rank is not full.
        cond: Of X with unit columns, over the singular values that count towards the rank.
        weights: `z = weights * w`.
        gradient: `A'(b - A z*)`, which the rounding of `w*` keeps from being zero.
        size: What an error on `basis` is relative to.
        residual: `|b - A z*|`.
        spread: `|b - mean(b)|`.
    """

    coef: Array
    digits: float
    rank: int | None
    rank_ambiguous: bool
    cond: float | None
    rows: int
    geometry: Factorised | Unfactorised
    weights: Array
    gradient: Array
    size: Array
    residual: Array
    spread: Array
    y_norm: Array

    @property
    def full_rank(self) -> bool:
        return self.rank == len(self.coef)

    @property
    def basis(self) -> str:
        """What digits are counted on. Where the rank falls short every minimiser is right, so it is the fit."""
        return "coefficients" if self.full_rank else "fitted"

    @property
    def cost(self) -> float:
        """The least cost, `|X w* - y|^2 / (2 rows)`."""
        return self.cost_of(self.residual)

    def cost_of(self, lengths: Array) -> float:
        """Turn lengths in the unit problem, one for each right-hand side, into a cost in the user's units."""
        with np.errstate(over="ignore"):
            return float(np.square(lengths * self.y_norm).sum()) / (2 * self.rows)


def make_reference(X: Any, y: Any) -> Reference:
    """Solve by QR and refinement in doubled precision.

    Raises:
        ValueError: For input that `solve` would refuse, or a solution that float64 cannot hold.
    """
    X, y = as_arrays(X, y)
    rows = rows_of(X, y)
    if isinstance(rows, SparseRows) and _svd_costs_too_much(rows.count, rows.cols):
        solution = auto(X, y, route="qr")
        rows.measure()
        geometry = Unfactorised(rows.scaled()[0].multiply(1 / rows.units).tocsr())
        return _assemble(rows, solution, geometry, solution.rank, solution.cond, ambiguous=False)
    # A wide problem has no triangle to share, and `auto` has a far cheaper route for it.
    solution = auto(X, y) if rows.count < rows.cols else solve_by_qr(rows)
    spectrum = rows.spectrum
    factor = rows.reduced[:, : rows.cols] / rows.units
    factorised = Factorised(factor, spectrum.values, spectrum.right, spectrum.discarded)
    return _assemble(rows, solution, factorised, spectrum.rank, spectrum.cond, spectrum.ambiguous)


def _svd_costs_too_much(rows: int, cols: int) -> bool:
    return rows * cols > _MOST_SPARSE_WIDE_ENTRIES if rows < cols else cols > _MOST_SPARSE_COLS


def _assemble(
    rows: Rows,
    solution: Solution,
    geometry: Factorised | Unfactorised,
    rank: int | None,
    cond: float | None,
    ambiguous: bool,
) -> Reference:
    cols, coef = rows.cols, solution.coef.reshape(rows.cols, -1)
    # `rows` works in units that differ from the user's by these powers of two.
    shifts = rows.exponents[cols:] - rows.exponents[:cols, None]
    y_unit = np.where(rows.norms[cols:] > 0, rows.norms[cols:], 1.0)
    with np.errstate(over="ignore"):
        weights = np.ldexp(rows.norms[:cols, None] / y_unit, shifts)
        y_norm = np.ldexp(y_unit, -rows.exponents[cols:])
    if solution.status is Status.REFUSED or not (np.isfinite(weights).all() and np.isfinite(y_norm).all()):
        raise ValueError("The solution or the norm of y is at the edge of float64's range. Change the units of X or y.")

    doubled = np.zeros((2, *coef.T.shape))
    doubled[0] = np.ldexp(coef, shifts).T
    sums = rows.gradient(np.arange(cols, rows.width), doubled, rows.width - cols)[0].T
    gradient = sums[:cols] / rows.units[:, None] / y_unit
    z, b = weights * coef, rows.y / y_norm
    size = np.maximum(norm(z if rank == cols else geometry.factor @ z, axis=0), SIZE_FLOOR)
    if solution.status is not Status.OK:
        digits = 0.0
    elif rank == cols:
        digits = solution.digits or 0.0
    else:
        # The error of the fit is the part of the residual that lies in the range of X, and that can be measured.
        digits = vouched(2 * float((geometry.in_range(gradient) / size).max()))
    return Reference(
        coef=solution.coef,
        digits=digits,
        rank=rank,
        rank_ambiguous=ambiguous,
        cond=cond,
        rows=rows.count,
        geometry=geometry,
        weights=weights,
        gradient=gradient,
        size=size,
        residual=np.sqrt(sums[-1]) / y_unit,
        spread=norm(b - b.mean(axis=0), axis=0),
        y_norm=y_norm,
    )
