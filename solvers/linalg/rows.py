"""X, y and an objective, and every pass that reads their rows.

A subclass for another way of storing X overrides those, and the direct solvers then work on it.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqbench.common.objective import PLAIN, Objective

from ..arrays import Array, Matrix, Sparse
from ..kernels.double_double import Indices, gradient_of_rows, merge_sums
from ..kernels.norms import column_squares
from ..kernels.objective import Terms
from ..kernels.panel import HEIGHT, unit_scales
from ..kernels.row_gradient import gradient_in_place
from ..kernels.runtime.threads import over_rows
from ..kernels.storage import raw_matrix
from ..kernels.weighting import Weighting
from ..lazy import cached_property
from ..validation import require_finite
from .rank import rank_cutoff
from .row_sums import RowSums, gram_sums, r_factor_sums, square_sums, weighting_of

# In place of a matrix that a kernel does not need.
EMPTY = np.zeros((0, 0))
# With fewer, adding up the lanes of each row costs more than filling a panel.
_MIN_COLS_IN_PLACE = 28
# `map_rows` passes this many entries at a time, since its function may copy them.
_MAPPED_ENTRIES = 2**17

# Takes some rows of X with their weights, and gives a number for each.
RowFunction = Callable[[Any, Array | None], Array]


class Rows:
    """The rows of a dense `[X y]` with their weights, read in the units that `WorkingUnits` chooses.

    Attributes:
        y: As it was given: `(rows,)` or `(rows, n_targets)`.
        cutoff: With unit columns, singular values up to this share of the largest do not count towards the rank.
        is_rescaled: Whether the working units differ from the user's. Known after the first pass.
        terms: The objective in working units, or None for the plain one. Known after the first pass.
        weight_scale: A power of two that the weights are multiplied by.
        max_weight: Beside an intercept, a row counts for no more than all the others together, however heavy it is.
    """

    is_rescaled = False
    is_sparse = False
    is_chunked = False
    terms: Terms | None = None
    weight_scale = 1.0
    max_weight = math.inf

    def __init__(self, X: Matrix | Sparse, y: Array, rcond: float | None = None, objective: Objective = PLAIN) -> None:
        self.objective = objective
        self.is_plain = objective is PLAIN or objective.is_plain
        self.X = X
        self.y = y
        self.rows, self.cols = X.shape
        self.n_targets: int = 1 if y.ndim == 1 else y.shape[1]
        self.cutoff = rank_cutoff(X, rcond)

    @property
    def Y(self) -> Array:
        """y with the shape `(rows, n_targets)`."""
        return self.y[:, None] if self.y.ndim == 1 else self.y

    @property
    def augmented_cols(self) -> int:
        """The number of columns of `[X y]`."""
        return int(self.cols + self.n_targets)

    @property
    def weighting(self) -> Weighting:
        """The weights and the centring, as kernels take them."""
        return weighting_of(self.objective.weights, self.weight_scale, self.objective.intercept)

    @cached_property
    def exponents(self) -> NDArray[np.int64]:
        """Column j of `[X y]` is read as if multiplied by `2 ** exponents[j]`. Known after the first pass."""
        return np.zeros(self.augmented_cols, np.int64)

    @cached_property
    def scales(self) -> Array:
        """`2 ** exponents`, padded as the kernels need. It is 0 for a constant column beside an intercept."""
        return unit_scales(self.cols + self.n_targets)

    def data_gram(self) -> RowSums:
        """`[X y]' X` of the weighted and centred rows."""
        objective = self.objective
        return gram_sums(self.X, self.Y, self.scales, objective.weights, self.weight_scale, objective.intercept)

    def data_r_factor(self) -> RowSums:
        """`[R Q'y]'` of the weighted and centred rows."""
        objective = self.objective
        return r_factor_sums(self.X, self.Y, self.scales, objective.weights, self.weight_scale, objective.intercept)

    def data_squares(self) -> RowSums:
        """The columns' sums of squares and their means, with no matrix."""
        objective = self.objective
        if objective.weights is None and not objective.intercept:
            squares = np.concatenate([column_squares(part) for part in self.scaled()])
            return RowSums(EMPTY, squares, np.zeros((2, len(squares) + 1)))
        return square_sums(self.X, self.Y, self.scales, objective.weights, self.weight_scale, objective.intercept)

    def data_gradient(self, targets: Indices, coef_dd: Array, n_precise: int, out: Array = EMPTY) -> Array:
        """`LeastSquares.gradient`, but with an objective the sums that `finish_gradient` takes."""
        row_terms = None if self.terms is None else (self.weighting, self.terms.shifts, self.terms.offsets)
        work = self.rows * self.cols * 2 * len(targets)
        if targets.tolist() == [self.cols] and not out.size and self._can_read_in_place():
            in_place = raw_matrix(self.X), raw_matrix(self.y), coef_dd, row_terms
            return add_gradients(over_rows(gradient_in_place, self.rows, work, *in_place, align=HEIGHT))
        arguments = raw_matrix(self.X), raw_matrix(self.y), self.scales, targets, coef_dd, n_precise, out, row_terms
        return add_gradients(over_rows(gradient_of_rows, self.rows, work, *arguments, align=HEIGHT))

    def max_abs(self, columns: Indices) -> Array:
        """Find the largest magnitude in each of these columns of `[X y]`."""
        chosen = (self.X[:, j] if j < self.cols else self.Y[:, j - self.cols] for j in columns.tolist())
        return np.array([max(values.max(), -values.min()) for values in chosen], np.float64)

    def weighted_max_abs(self, columns: Indices) -> Array:
        """`max_abs` with each row multiplied by the root of its weight, which counts up to `max_weight`."""
        if self.objective.weights is None or not len(columns):
            return self.max_abs(columns)
        roots = np.sqrt(np.minimum(self.objective.weights * self.weight_scale, self.max_weight))
        chosen = (self.X[:, j] if j < self.cols else self.Y[:, j - self.cols] for j in columns.tolist())
        with np.errstate(over="ignore"):
            return np.array([np.abs(roots * values).max() for values in chosen])

    def weight_range(self) -> tuple[float, float]:
        """Find the least weight that is not zero, and the largest."""
        weights = self.objective.weights
        assert weights is not None
        return float(weights.min(where=weights > 0, initial=np.inf)), float(weights.max())

    def map_rows(self, function: RowFunction) -> Any:
        """A number for each row, in a form that can serve as weights of this problem."""
        weights = self.objective.weights
        height = self.rows if self.is_sparse else max(_MAPPED_ENTRIES // self.cols, 1)
        parts = (slice(top, top + height) for top in range(0, self.rows, height))
        return np.concatenate([function(self.X[part], None if weights is None else weights[part]) for part in parts])

    def require_finite(self) -> None:
        require_finite(self.X, self.y)

    def scaled(self) -> tuple[Any, Array]:
        """X and `Y` in working units, with `Y` contiguous. Neither is copied unless it must be."""
        X, Y = self.X, self.Y
        if (self.is_rescaled or not self.is_plain) and (self.scales[: self.cols] != 1).any():
            X = self._scaled_columns()
        if self.is_rescaled and self.exponents[self.cols :].any():
            Y = Y * self.scales[self.cols : self.augmented_cols]
        return X, np.ascontiguousarray(Y)

    def _scaled_columns(self) -> Matrix | Sparse:
        return self.X * self.scales[: self.cols]

    def _can_read_in_place(self) -> bool:
        """Whether `gradient_in_place` can take the data, and is the faster."""
        if self.cols < _MIN_COLS_IN_PLACE or self.X.strides[1] != self.X.itemsize:
            return False
        is_shifted = self.terms is not None and self.terms.shifts.any()
        return not is_shifted and bool((self.scales == 1).all())


def add_gradients(parts: list[Array]) -> Array:
    """Add up results of `gradient`, into the first."""
    for part in parts[1:]:
        merge_sums(parts[0], part)
    return parts[0]
