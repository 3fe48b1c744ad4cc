"""The problem for data that is never in memory at once: each pass reduces blocks of rows and merges the results."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from lsqbench.common.objective import PLAIN, Objective, require_valid_weights

from ..arrays import Array, is_sparse
from ..kernels.checksum import checksum
from ..kernels.double_double import Indices
from ..kernels.objective import Terms
from ..lazy import cached_property
from ..memory import to_dense
from ..validation import NonFiniteCell, as_arrays, as_floats, first_non_finite, require_shapes
from .problem import EMPTY, FAN_IN, LeastSquares, add_gradients, merge_ranges
from .row_sums import RowSums, merge_gram_sums, merge_r_factor_sums
from .rows import RowFunction

T = TypeVar("T")

# A block of this many entries is still in cache for its checksum, and cheap to convert to float64.
_BLOCK_ENTRIES = 2**20
DATA_CHANGED = (
    "X or y gave different numbers when read again. Seed whatever is random in them, or store them first, "
    "and leave their files alone during the solve."
)


class SharedState(NamedTuple):
    """What a block of rows needs to know of the whole problem. The fields are as in `LeastSquares`."""

    intercept: bool
    scales: Array
    weight_scale: float
    max_weight: float
    terms: Terms | None


class RowBlock(LeastSquares):
    """Some rows in memory, in the working units of the whole problem."""

    def __init__(self, X: Any, y: Any, weights: Any, first_row: int, shared: SharedState) -> None:
        X, y = as_arrays(X, y, first_row)
        if weights is not None:
            weights = _checked_weights(weights, first_row)
        super().__init__(to_dense(X) if is_sparse(X) else X, y, objective=Objective(weights, 0.0, shared.intercept))
        self.first_row = first_row
        self.scales = _writable_copy(shared.scales)
        self.weight_scale = shared.weight_scale
        self.max_weight = shared.max_weight
        if terms := shared.terms:
            self.terms = terms._replace(shifts=_writable_copy(terms.shifts), offsets=_writable_copy(terms.offsets))

    def data_gradient(self, targets: Indices, coef_dd: Array, n_precise: int, out: Array = EMPTY) -> Array:
        return super().data_gradient(_writable_copy(targets), _writable_copy(coef_dd), n_precise, out)

    def row_norm_range(self, col_norms: Array) -> tuple[float, float]:
        return super().row_norm_range(_writable_copy(col_norms))

    def column_maxima(self) -> Array:
        return np.append(np.abs(self.X).max(axis=0), np.abs(self.Y).max(axis=0))

    def first_non_finite(self) -> NonFiniteCell | None:
        return first_non_finite(self.X, self.y, self.first_row)

    def checksum(self) -> int:
        weights = self.objective.weights
        return checksum(self.X, self.Y if weights is None else np.column_stack([self.Y, weights]))

    def count_rows(self) -> int:
        return int(self.rows)


class PassResult(NamedTuple):
    """The result of a pass over some rows, and their checksum. The value is None if there were no rows."""

    checksum: int
    value: Any


@dataclass(frozen=True)
class Pass(Generic[T]):
    """One pass over the data, in a form that can be sent to wherever the rows are."""

    reduce_block: Callable[[RowBlock], T]
    merge_values: Callable[[list[T]], T]
    shared: SharedState

    def run(self, X: Any, y: Any, weights: Any, first_row: int = 0) -> PassResult:
        """Reduce the rows that begin at `first_row` of the whole problem, slicing them a block at a time."""
        rows, cols = X.shape
        # Merging two R factors costs as much as 2 * cols more rows, so a block must have several times that.
        height = max(_BLOCK_ENTRIES // len(self.shared.scales), 8 * cols)
        if rows == 0:
            return PassResult(0, None)
        if rows <= height:
            block = RowBlock(X, y, weights, first_row, self.shared)
            value = self.reduce_block(block)
            return PassResult(block.checksum(), value)
        while height * FAN_IN < rows:
            height *= FAN_IN
        results = []
        for at in range(0, rows, height):
            part = slice(at, at + height)
            results.append(self.run(X[part], y[part], None if weights is None else weights[part], first_row + at))
        return self.merge(*results)

    def merge(self, *results: PassResult) -> PassResult:
        values = [result.value for result in results if result.value is not None]
        return PassResult(sum(result.checksum for result in results), self.merge_values(values) if values else None)


@dataclass(frozen=True)
class _MappedRows:
    """A number for each row of X, which is computed when a block is read. All at once might not fit in memory."""

    function: RowFunction
    X: Any
    weights: Any

    @property
    def shape(self) -> tuple[int]:
        return (len(self.X),)

    def __getitem__(self, part: slice) -> "_MappedRows":
        return _MappedRows(self.function, self.X[part], None if self.weights is None else self.weights[part])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return map_block(self.function, self.X, self.weights)


def map_block(function: RowFunction, X: Any, weights: Any) -> Array:
    """Call the function on a block of any type that an earlier pass has accepted."""
    return function(as_floats(X, "X"), None if weights is None else np.ravel(as_floats(weights, "weights")))


class ChunkedLeastSquares(LeastSquares):
    """The problem for a tall X that is read a block at a time, such as a memory map. Only results of passes are kept.

    The objective's weights are read and checked by blocks too. A subclass may override `run` to run the passes
    elsewhere.

    Attributes:
        min_passes: How many passes must agree on the checksum before the answer is trusted.
    """

    is_chunked = True
    min_passes = 1

    def __init__(self, X: Any, y: Any, rcond: float | None = None, objective: Objective = PLAIN) -> None:
        require_shapes(X, y)
        require_weights_shape(X, objective.weights)
        super().__init__(X, y, rcond, objective)
        self._checksum: int | None = None
        self._passes = 0

    def run(self, data_pass: Pass[Any]) -> PassResult:
        return data_pass.run(self.X, self.y, self.objective.weights)

    def data_gram(self) -> RowSums:
        return self._row_sums(RowBlock.data_gram, _merge_grams)

    def data_r_factor(self) -> RowSums:
        return self._row_sums(RowBlock.data_r_factor, merge_r_factor_sums)

    def data_squares(self) -> RowSums:
        return self._row_sums(RowBlock.data_squares, merge_gram_sums)

    def data_gradient(self, targets: Indices, coef_dd: Array, n_precise: int, out: Array = EMPTY) -> Array:
        return _writable_copy(self._reduce(methodcaller("data_gradient", targets, coef_dd, n_precise), _add_gradients))

    def row_norm_range(self, col_norms: Array) -> tuple[float, float]:
        return self._reduce(methodcaller("row_norm_range", col_norms), merge_ranges)

    def max_abs(self, columns: Indices) -> Array:
        return self._column_maxima[columns]

    def weighted_max_abs(self, columns: Indices) -> Array:
        if self.objective.weights is None or not len(columns):
            return self.max_abs(columns)
        return self._reduce(methodcaller("weighted_max_abs", columns), _merge_maxima)

    def weight_range(self) -> tuple[float, float]:
        return self._reduce(RowBlock.weight_range, merge_ranges)

    def map_rows(self, function: RowFunction) -> Any:
        return _MappedRows(function, self.X, self.objective.weights)

    def require_finite(self) -> None:
        if cell := self._reduce(RowBlock.first_non_finite, _first_cell):
            raise cell.error()

    def require_unchanged(self) -> None:
        """After a solve, read the rows again if too few passes have compared their checksums."""
        while self._passes < self.min_passes:
            self._reduce(RowBlock.count_rows, _add_counts)

    @cached_property
    def _column_maxima(self) -> Array:
        return self._reduce(RowBlock.column_maxima, _merge_maxima)

    def _row_sums(self, reduce_block: Callable[[RowBlock], RowSums], merge: Callable[[list[Any]], RowSums]) -> RowSums:
        sums = RowSums(*map(_writable_copy, self._reduce(reduce_block, merge)))
        if self.objective.weights is not None:
            heaviest = sums.means[0, -1:]
            require_valid_weights(np.minimum(heaviest, 1), _name_of_weight)
        return sums

    def _reduce(self, reduce_block: Callable[[RowBlock], T], merge_values: Callable[[list[T]], T]) -> T:
        shared = SharedState(self.objective.intercept, self.scales, self.weight_scale, self.max_weight, self.terms)
        result = self.run(Pass(reduce_block, merge_values, shared))
        self._passes += 1
        previous = self._checksum
        self._checksum = result.checksum % 2**64
        # On changing data, refinement would claim digits for something that solves none of the versions.
        if previous is not None and previous != self._checksum:
            raise ValueError(DATA_CHANGED)
        value: T = result.value
        return value


def _writable_copy(values: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    # An array from another process may be read-only or unaligned, and numba would compile each kernel again for it.
    return np.array(values, order="C")


def require_weights_shape(X: Any, weights: Any) -> None:
    if weights is not None and weights.shape != X.shape[:1]:
        raise ValueError(f"weights must have the shape {X.shape[:1]}, with one for each row of X, not {weights.shape}.")


def _checked_weights(given: Any, first_row: int) -> Array:
    """Convert and check the weights of a block. They may all be zero, unless those of every block are."""
    weights = np.array(as_floats(given, "weights", first_row), np.float64)
    if weights.any():
        require_valid_weights(weights, lambda position: _name_of_weight((first_row + position[0],)))
    return weights


def _name_of_weight(position: tuple[int, ...]) -> str:
    return f"weights[{position[0]}] (row {position[0]}, counting from 0)" if position else "weights"


def _merge_grams(parts: list[RowSums]) -> RowSums:
    # Dask may run a merge again, so it must leave its input alone.
    return merge_gram_sums([parts[0]._replace(matrix=parts[0].matrix.copy()), *parts[1:]])


def _add_gradients(parts: list[Array]) -> Array:
    return add_gradients([_writable_copy(part) for part in parts])


def _add_counts(counts: list[int]) -> int:
    return sum(counts)


def _merge_maxima(parts: list[Array]) -> Array:
    return np.asarray(np.max(parts, axis=0))


def _first_cell(cells: list[NonFiniteCell | None]) -> NonFiniteCell | None:
    return min(filter(None, cells))
