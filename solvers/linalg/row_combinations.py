"""Every row of X as a combination of a basis of rows, which is chosen heaviest first. It copies X."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.linalg import norm

from ..arrays import EPS, Array
from ..kernels.double_double import Indices
from ..memory import require_memory, to_dense
from .dependencies import fit_dependencies
from .factor import full_rank_factor, other_columns, pivot_columns
from .problem import LeastSquares
from .rank import FLOAT64_CUTOFF
from .spectrum import Spectrum

# This many rows are fitted at a time, since a pass holds a block of each.
_ROWS_AT_A_TIME = 1024
# Rows and columns are scaled by at most 2 to this power, which keeps the scale of a subnormal one finite.
_MAX_SCALE_EXPONENT = 900


class ScaledRows:
    """A copy of the rows of positive weight in the user's units, and the scales that make them similar in size.

    Attributes:
        X, Y: With an intercept, less `x_shift` and `y_shift`.
        scales: A power of two for each row.
        matrix: X, with a column of ones for an intercept. Its rows and columns are scaled by powers of two, which
            keeps exact dependencies exact.
    """

    def __init__(self, problem: LeastSquares, *, as_given: bool = False) -> None:
        """With `as_given`, the rows are measured in the user's units, and otherwise for columns of like size."""
        require_memory(64 * problem.rows * problem.augmented_cols, "Solving on a basis of rows")
        weights = problem.objective.weights
        kept = slice(None) if weights is None else weights > 0
        self.intercept = problem.objective.intercept
        self.X = np.asarray(to_dense(problem.X) if problem.is_sparse else problem.X, np.float64)[kept]
        self.Y = problem.Y[kept]
        self.weights = np.ones(problem.rows) if weights is None else weights[kept]
        self.x_shift, self.y_shift = np.zeros(problem.cols), np.zeros(problem.n_targets)
        if self.intercept:
            self.X = self.X * (problem.scales[: problem.cols] != 0)
            self.x_shift, self.y_shift = _exact_shifts(self.X), _exact_shifts(self.Y)
            self.X, self.Y = self.X - self.x_shift, self.Y - self.y_shift

        largest = np.abs(self.X).max(axis=0)
        self.column_scales = _scales_for(np.full_like(largest, largest.max()) if as_given else largest)
        matrix = self.X * self.column_scales
        sizes = np.abs(matrix).max(axis=1)
        least = sizes.min(where=sizes > 0, initial=1)
        if self.intercept:
            # At the size of a typical row, the ones neither hide the light rows nor vanish beside most others.
            least = 1 / _scales_for(np.median(np.maximum(sizes, least)))
            matrix = np.hstack([matrix, np.full((len(matrix), 1), least)])
        self.scales = _scales_for(np.maximum(sizes, least))
        matrix *= self.scales[:, None]
        second_scales = _scales_for(np.abs(matrix).max(axis=0))
        matrix *= second_scales
        self.column_scales = self.column_scales * second_scales[: problem.cols]
        self.matrix = matrix

    def spectrum(self, cutoff: float) -> Spectrum:
        return Spectrum.of(self.matrix, norm(self.matrix, axis=0), cutoff)


@dataclass(frozen=True)
class RowCombinations:
    """`scales * X = combinations @ (scales * X)[basis]`, for the `ScaledRows` of a problem.

    Attributes:
        combinations_dd: `(2, rows, len(basis))`.
        errors: For each row, a bound on the norm of its combination's error.
        null_residual: Bounds what the combinations leave of the weighted X. It is 0 if they are exact.
        rank: Of X, centred if there is an intercept.
    """

    basis: Indices
    basis_rows: Array
    combinations_dd: Array
    errors: Array
    null_residual: float
    rank: int
    Y: Array
    weights: Array
    scales: Array
    x_shift: Array
    y_shift: Array

    @classmethod
    def of(cls, rows: ScaledRows, left: Array) -> Self | None:
        """`left` has an orthonormal basis of the range of `rows.matrix`. None if no good basis of rows is found."""
        log_sizes = np.log2(rows.weights) / 2 - np.log2(rows.scales)
        # The preferences are squared, so their range is limited. Their order stays.
        compression = min(1, 400 / max(np.ptp(log_sizes), 1))
        basis = pivot_columns(left.T, np.exp2((log_sizes - log_sizes.max()) * compression))
        count = len(rows.matrix)
        combinations_dd = np.zeros((2, count, len(basis)))
        combinations_dd[0, basis, np.arange(len(basis))] = 1
        errors, residual_norms = np.zeros(count), np.zeros(count)
        basis_t = rows.matrix[basis].T
        dependent = other_columns(basis, count)
        for first in range(0, len(dependent), _ROWS_AT_A_TIME):
            some = dependent[first : first + _ROWS_AT_A_TIME]
            problem = LeastSquares(basis_t, rows.matrix[some].T, FLOAT64_CUTOFF)
            factor = full_rank_factor(problem)
            if factor is None or problem.is_rescaled:
                return None
            found = fit_dependencies(problem, factor)
            combinations_dd[:, some] = found.coef_dd
            errors[some] = found.errors / factor.norms.min()
            residual_norms[some] = np.where(found.is_exact, 0, found.residual_norms)
        null_residual = 0.0
        if residual_norms.any():
            with np.errstate(over="ignore"):
                null_residual = float(norm(residual_norms * np.exp2(log_sizes)) / rows.column_scales.min())
        rank = len(basis) - rows.intercept
        data = rows.Y, rows.weights, rows.scales, rows.x_shift, rows.y_shift
        return cls(basis, rows.X[basis], combinations_dd, errors, null_residual, rank, *data)

    @property
    def root_weights(self) -> Array:
        return np.sqrt(self.weights)

    def intercepts(self, coef: Array, shifted: Array) -> tuple[Array, Array]:
        """From the intercepts for the shifted rows, those for the rows as given, and a bound on the rounding."""
        terms = coef * self.x_shift
        rounding = 2 * EPS * (np.abs(terms).sum(axis=1) + np.abs(shifted) + np.abs(self.y_shift))
        return shifted + self.y_shift - terms.sum(axis=1), rounding


def _exact_shifts(values: Array) -> Array:
    """Each column's first value where all others are within a factor of two of it, and otherwise zero.

    By Sterbenz's lemma those differences are exact. Any other column has a spread of the order of its mean.
    """
    with np.errstate(all="ignore"):
        ratios = values / values[0]
    return np.where(((ratios > 0.5) & (ratios < 2)).all(axis=0), values[0], 0.0)


def _scales_for(sizes: Array) -> Array:
    """The powers of two that bring these sizes to between 1/2 and 1."""
    scales: Array = np.ldexp(1.0, np.clip(-np.frexp(sizes)[1], -_MAX_SCALE_EXPONENT, _MAX_SCALE_EXPONENT))
    return scales
