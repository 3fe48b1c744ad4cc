"""The buffer in which a group of `LANES` problems is solved, and copying their rows into it."""

from typing import Any, NamedTuple

from ...arrays import Array
from ..runtime.jit import kernel, snippet
from ..runtime.simd import LANES, transpose
from ..runtime.simd_memory import load, prefetch, read_square, store, store_square

# Sums run over this many rows at a time, so that their rounding grows slowly with the rows.
BLOCK_ROWS = 32
# Columns a power of two apart would compete for the same cache sets.
PANEL_STRIDE = BLOCK_ROWS + 1
# The Gram matrix is computed in square tiles of this side.
TILE = 3
# A group up to this size stays in the second-level cache, and is copied once for all passes.
_MAX_KEPT_BYTES = 2**19


class RawStack(NamedTuple):
    """An array whose problems each lie contiguously, row after row. Whoever holds it must hold the array too."""

    address: int
    problem_stride: int
    cols: int
    itemsize: int


class Stack(NamedTuple):
    """The problems. Without weights, `weights` has no columns."""

    X: RawStack
    y: RawStack
    weights: RawStack
    rows: int
    ridge: float
    unknowns: int  # the columns of X, and 1 for an intercept


class Places(NamedTuple):
    """Where each array starts in the buffer, counted in vectors.

    Attributes:
        kept_rows: How many rows `X`, `y` and `weights` hold: all, or one block.
        panel: A block of `sqrt(weights) [X - shift, 1, y - shift]`, by columns.
        gram: The panels' products, by rows of `gram_stride`. Cholesky's factor L then replaces those of the unknowns.
        inverse: That of L, by rows.
        norms: Bounds on the norms of the columns as they were given.
        coef, gradient, residual: In double-double, with each low part after its high part.
    """

    kept_rows: int
    gram_stride: int
    X: int
    y: int
    weights: int
    panel: int
    gram: int
    inverse: int
    shift: int
    norms: int
    coef: int
    gradient: int
    residual: int
    step: int
    end: int


def places_for(stack: Stack) -> Places:
    unknowns, targets = stack.unknowns, stack.y.cols
    width = -(-(unknowns + targets) // TILE) * TILE
    fits_in_cache = 8 * LANES * stack.rows * (stack.X.cols + targets + 1) <= _MAX_KEPT_BYTES
    kept_rows = stack.rows if fits_in_cache else min(stack.rows, BLOCK_ROWS)
    gram_stride = -(-unknowns // TILE) * TILE
    sizes = {
        # Copying writes whole squares, which may reach past the last row.
        "X": kept_rows * stack.X.cols + LANES,
        "y": kept_rows * targets + LANES,
        "weights": kept_rows + LANES,
        "panel": width * PANEL_STRIDE,
        "gram": width * gram_stride,
        "inverse": unknowns * unknowns,
        "shift": width,
        "norms": width,
        "coef": 2 * unknowns,
        "gradient": 2 * unknowns,
        "residual": 2 * BLOCK_ROWS,
        "step": unknowns,
    }
    starts, end = {}, 0
    for name, size in sizes.items():
        starts[name] = end
        end += size
    return Places(kept_rows, gram_stride, **starts, end=end)


@snippet
def get(buffer: Array, index: int) -> Any:
    return load(buffer, index * LANES)


@snippet
def put(buffer: Array, index: int, vector: Any) -> None:
    store(buffer, index * LANES, vector)


@kernel(inline=True)
def copy_block(stack: Stack, first: int, start: int, is_first_pass: bool, buffer: Array, at: Places) -> int:
    """Have the block of rows from `start` in the buffer, for the problems from `first`. Returns its row there."""
    is_kept = at.kept_rows == stack.rows
    row = start if is_kept else 0
    if is_first_pass or not is_kept:
        count = min(BLOCK_ROWS, stack.rows - start)
        for source, place in ((stack.X, at.X), (stack.y, at.y), (stack.weights, at.weights)):
            row_bytes = source.cols * source.itemsize
            address = source.address + first * source.problem_stride + start * row_bytes
            entries = count * source.cols
            for entry in range(0, entries, LANES):
                here = address + entry * source.itemsize
                square = read_square(here, source.problem_stride, entries - entry, source.itemsize)
                store_square(buffer, (place + row * source.cols + entry) * LANES, LANES, transpose(square))
    return row


@snippet
def prefetch_next_group(source: RawStack, first: int, entry: int) -> None:
    """Fetch as much of the next group as one entry takes in all lanes, assuming that its problems are adjacent."""
    prefetch(source.address + (first + LANES) * source.problem_stride + entry * LANES * source.itemsize)
