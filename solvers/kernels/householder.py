"""The R factor of `[X y]` by tall-skinny QR: each block of rows updates a triangle, and the triangles are then merged.

The factor is kept transposed, as the lower trapezoid `[R Q'y]'` of shape `(cols + k, cols)`, which is also what
Cholesky makes of `[X y]' X`. Q is never formed.
"""

import math
from typing import Any

import numpy as np

from ..arrays import Array, Matrix
from .panel import (
    HEIGHT,
    STRIDE,
    PrefetchRange,
    add_squares,
    count_tiles,
    dots,
    dots_with,
    load_three,
    next_block,
    pack_block,
    padded,
    part_for_tile,
    unit_scales,
)
from .runtime.jit import kernel
from .runtime.simd import LANES, lane, muladd, negate, splat, splat_lanes, totals
from .runtime.simd_memory import add_inner, load, load_square, store
from .runtime.threads import over_rows
from .storage import RawMatrix, aligned_zeros, column_count, raw_matrix
from .weighting import Weighting, weigh_block

# Rounding errors grow with the number of blocks that update one triangle, and must stay below the rank's cut-off.
_SEGMENT_ROWS = 64 * HEIGHT
# Merging two triangles costs as much as `2 * cols` more rows, so a segment has at least this many rows a column.
_SEGMENT_ROWS_PER_COLUMN = 64
# For the same reason, threads gain nothing with fewer rows a column than this.
_THREADED_ROWS_PER_COLUMN = 6
# Beside columns in the safe range, a sum of squares this small is nothing, and its reciprocal could overflow.
_NEGLIGIBLE = 1e-280


def r_factor(X: Matrix, y: Array, scales: Array) -> tuple[Array, Array]:
    """Over all rows: `[R Q'y]'`, and each column's sum of squares."""
    return merge_r_factors([(factor, squares) for factor, squares, _ in r_factor_parts(X, y, scales, None)])


def r_factor_parts(X: Matrix, y: Array, scales: Array, weighting: Weighting | None) -> list[tuple[Array, Array, Array]]:
    """`r_factor_of_rows` for each of some ranges that cover the rows."""
    rows, cols = X.shape
    work = 0.0
    if rows > _THREADED_ROWS_PER_COLUMN * cols:
        # Twice that of the Gram matrix.
        work = rows * len(scales) * (2 + cols / 16)
    arguments = cols, raw_matrix(X), raw_matrix(y), scales, weighting
    return [part for parts in over_rows(_factorise_segments, rows, work, *arguments, align=HEIGHT) for part in parts]


def merge_r_factors(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """From the results of `r_factor` for several sets of rows, its result for all of them.

    Any part but the first may be the transpose of further rows, in place of a factor.
    """
    if len(parts) == 1:
        return parts[0]
    factors, squares = zip(*parts, strict=True)
    width, cols = factors[0].shape
    stacked = np.hstack(factors).T
    merged, _ = r_factor(stacked[:, :cols], stacked[:, cols:], unit_scales(width))
    with np.errstate(over="ignore"):
        return merged, np.sum(squares, axis=0)


def _factorise_segments(
    cols: int, X: RawMatrix, y: RawMatrix, scales: Array, weighting: Weighting | None, start: int, stop: int
) -> list[tuple[Array, Array, Array]]:
    length = max(_SEGMENT_ROWS, HEIGHT * math.ceil(_SEGMENT_ROWS_PER_COLUMN * cols / HEIGHT))
    firsts = range(start, stop, length)
    return [r_factor_of_rows(X, y, scales, weighting, first, min(first + length, stop)) for first in firsts]


@kernel()
def r_factor_of_rows(
    X: RawMatrix, y: RawMatrix, scales: Array, weighting: Weighting | None, start: int, stop: int
) -> tuple[Array, Array, Array]:
    """Over a range of rows: `[R Q'y]'`, each column's sum of squares, and the means."""
    cols = column_count(X)
    width = cols + column_count(y)
    padded_width = padded(width)
    panel = aligned_zeros((padded_width if weighting is None else padded_width + 2) * STRIDE)
    means = np.zeros((2, width + 1))
    # The result in strips of LANES columns, as in `gram_of_rows`.
    strips = aligned_zeros(padded_width * padded(cols))
    reflectors = aligned_zeros(LANES * (LANES + 1))
    squares = np.zeros(width)
    tiles = count_tiles(cols, width)
    for block in range(start, stop, HEIGHT):
        height = pack_block(X, y, scales, block, stop, panel)
        if weighting is not None:
            weigh_block(panel, padded_width, scales, weighting, block, stop, means)
        add_squares(panel, height, cols, squares)
        upcoming = next_block(X, block, HEIGHT)
        tile = 0
        for left in range(0, cols, LANES):
            strip = left * padded_width
            _eliminate_strip(panel, height, left, cols, width, strips, strip, reflectors)
            for right in range(left + LANES, width, 3):
                part = part_for_tile(upcoming, tile, tiles)
                _reflect_three_columns(panel, height, left, right, strips, strip + right * LANES, reflectors, part)
                tile += 1
    r_factor_t = np.zeros((width, cols))
    for i in range(width):
        for j in range(min(i + 1, cols)):
            r_factor_t[i, j] = strips[(j - j % LANES) * padded_width + i * LANES + j % LANES]
            if i < cols:
                squares[i] += r_factor_t[i, j] * r_factor_t[i, j]
    return r_factor_t, squares, means


@kernel(inline=True)
def _eliminate_strip(
    panel: Array, height: int, left: int, cols: int, width: int, strips: Array, strip: int, reflectors: Array
) -> None:
    """Eliminate `LANES` columns of the panel into R, with one Householder reflector each.

    Reflector j is `I - tau v v'`. Its v has the entry `v0` in row j of R, and below R the panel's column as it then
    stands. Together they are `I - V T V'`, the compact WY form (Schreiber and Van Loan, 1989). `reflectors` gets the
    rows of T', and after them the vector of each `v0`.
    """
    for j in range(LANES):
        column = left + j
        store(reflectors, j * LANES, splat(0.0))
        if column >= cols:
            continue
        products = dots_with(panel, height, left, column)
        if lane(products, j) < _NEGLIGIBLE:
            continue
        diagonal = strips[strip + column * LANES + j]
        # The opposite sign keeps `v0` free of cancellation.
        new_diagonal = -math.copysign(math.sqrt(diagonal * diagonal + lane(products, j)), diagonal)
        v0 = diagonal - new_diagonal
        tau = -1 / (new_diagonal * v0)
        strips[strip + column * LANES + j] = new_diagonal
        for other in range(column + 1, min(left + LANES, width)):
            at = strip + other * LANES + j
            multiple = -tau * (v0 * strips[at] + lane(products, other - left))
            strips[at] += multiple * v0
            for i in range(0, height, LANES):
                at = other * STRIDE + i
                store(panel, at, muladd(load(panel, column * STRIDE + i), multiple, load(panel, at)))
        # Column j of T is `-tau T V'v` above its diagonal.
        t_column = splat(0.0)
        for earlier in range(j):
            t_column = muladd(load(reflectors, earlier * LANES), lane(products, earlier), t_column)
        store(reflectors, j * LANES, t_column * -tau)
        reflectors[j * LANES + j] = tau
        reflectors[LANES * LANES + j] = v0


@kernel(inline=True)
def _reflect_three_columns(
    panel: Array,
    height: int,
    left: int,
    right: int,
    strips: Array,
    at: int,
    reflectors: Array,
    upcoming: PrefetchRange,
) -> None:
    """Apply the reflectors of the strip at `left` to the three columns from `right`."""
    a, b, c = dots(panel, STRIDE, height, left, right, upcoming)
    multiples = (
        _reflect_in_r(a, strips, at, reflectors),
        _reflect_in_r(b, strips, at + LANES, reflectors),
        _reflect_in_r(c, strips, at + 2 * LANES, reflectors),
    )
    for i in range(0, height, LANES):
        at = right * STRIDE + i
        a, b, c = add_inner(panel, left * STRIDE + i, STRIDE, multiples, load_three(panel, at, STRIDE))
        store(panel, at, a)
        store(panel, at + STRIDE, b)
        store(panel, at + 2 * STRIDE, c)


@kernel(inline=True)
def _reflect_in_r(products: Any, strips: Array, at: int, reflectors: Array) -> Any:
    """Reflect the part in R of a column x. Return `-T'V'x`: the multiple of each v to add to its part in the panel."""
    v0 = load(reflectors, LANES * LANES)
    in_r = load(strips, at)
    multiples = negate(totals(load_square(reflectors, 0, LANES) * muladd(v0, in_r, products)))
    store(strips, at, muladd(multiples, v0, in_r))
    return splat_lanes(multiples)
