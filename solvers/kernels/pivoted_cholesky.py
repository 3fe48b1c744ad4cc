"""Cholesky factorisation with pivoting, which stops at the rank. Unlike LAPACK's, it leaves no threads spinning.

Pivots are chosen a block at a time, among the columns with the largest remaining share of their squares. So nearly all
the work is in matrix products. The columns stay in their order: the factor is triangular only once they are permuted.
"""

import math

import numpy as np

from ..arrays import Array
from .double_double import Indices
from .runtime.jit import ZERO, kernel
from .runtime.simd import LANES, muladd, splat
from .runtime.simd_memory import add_outer, load_square, store_square
from .runtime.threads import over_rows
from .storage import huge_aligned_zeros

# The candidates for one block of pivots. It is a multiple of the three rows of a tile.
_BLOCK = 48
# The columns of a tile, and the rows that it takes from the factor at a time. Those stay in the first-level cache.
_TILE_WIDTH = LANES * LANES
_TILE_DEPTH = 64
# A pivot may be this share of the best one at the start of its block.
_PIVOT_THRESHOLD = 0.1


def pivoted_cholesky(gram: Array, tolerance: float) -> tuple[Array, Indices]:
    """Find a `(rank, cols)` matrix B with `B'B` close to the symmetric `gram`, and the column of each row's pivot.

    It stops once no column has more than `tolerance` times its sum of squares left.
    """
    cols = len(gram)
    width = _TILE_WIDTH * math.ceil(cols / _TILE_WIDTH)
    # Rows a power of two apart would compete for the same cache sets. A tile may reach two rows past the last.
    factor = huge_aligned_zeros((cols + 2) * (width + LANES)).reshape(cols + 2, -1)
    squares = np.where(gram.diagonal() > 0, gram.diagonal(), np.inf)
    remaining = np.zeros(width)
    remaining[:cols] = gram.diagonal()
    pivots = np.zeros(cols, np.int64)
    rank = 0
    while True:
        shares = remaining[:cols] / squares
        candidates = np.argsort(-shares, kind="stable")[:_BLOCK]
        candidates = candidates[shares[candidates] > tolerance]
        if not len(candidates):
            return np.ascontiguousarray(factor[:rank, :cols]), pivots[:rank]
        least_share = max(tolerance, _PIVOT_THRESHOLD * shares[candidates[0]])
        chosen, triangle = _choose_pivots(gram, factor, rank, candidates, least_share)
        factor[rank : rank + len(chosen), :cols] = gram[chosen]
        work = width * len(chosen) * (rank + 2 * _BLOCK) / 8
        over_rows(_compute_rows, width, work, factor, rank, chosen, triangle, remaining, align=_TILE_WIDTH)
        pivots[rank : rank + len(chosen)] = chosen
        # Where none was chosen, the best candidate was above the tolerance only by rounding.
        remaining[chosen if len(chosen) else candidates] = -np.inf
        rank += len(chosen)


@kernel()
def _choose_pivots(
    gram: Array, factor: Array, rank: int, candidates: Indices, least_share: float
) -> tuple[Indices, Array]:
    """Factorise what the first `rank` rows leave of the candidates' own Gram matrix, while the pivots are large.

    Returns:
        The chosen columns, and the new rows of the factor in those columns, as an upper triangle.
    """
    count = len(candidates)
    width = (_BLOCK + _TILE_WIDTH - 1) // _TILE_WIDTH * _TILE_WIDTH
    gathered = np.zeros((rank + _BLOCK, width))
    for i in range(rank + count):
        for j in range(count):
            gathered[i, j] = factor[i, candidates[j]] if i < rank else gram[candidates[i - rank], candidates[j]]
    positions = np.zeros(count, np.int64)
    for j in range(count):
        positions[j] = j
    _subtract_products(gathered, rank, positions, ZERO, width)

    block = gathered[rank:]
    rows = np.zeros((count, count))
    kept = 0
    while kept < count:
        best, best_share = -1, least_share
        for j in range(count):
            share = block[j, j] / gram[candidates[j], candidates[j]]
            if share > best_share:
                best, best_share = j, share
        if best < 0:
            break
        pivot = math.sqrt(block[best, best])
        for j in range(count):
            rows[kept, j] = block[best, j] / pivot
        for i in range(count):
            multiple = rows[kept, i]
            for j in range(count):
                block[i, j] -= multiple * rows[kept, j]
        block[best, best] = 0.0
        positions[kept] = best
        kept += 1

    chosen = np.zeros(kept, np.int64)
    triangle = np.zeros((kept, kept))
    for j in range(kept):
        chosen[j] = candidates[positions[j]]
        for i in range(j + 1):
            triangle[i, j] = rows[i, positions[j]]
    return chosen, triangle


@kernel()
def _compute_rows(
    factor: Array, rank: int, chosen: Indices, triangle: Array, remaining: Array, start: int, stop: int
) -> None:
    """In a range of columns, turn the rows of the Gram matrix that follow the first `rank` into rows of the factor."""
    _subtract_products(factor, rank, chosen, start, stop)
    stride = factor.shape[1]
    for left in range(start, stop, _TILE_WIDTH):
        for i in range(len(chosen)):
            at = (rank + i) * stride + left
            row = load_square(factor, at, LANES)
            for earlier in range(i):
                row = muladd(load_square(factor, (rank + earlier) * stride + left, LANES), -triangle[earlier, i], row)
            store_square(factor, at, LANES, row * splat(1 / triangle[i, i]))
            for j in range(left, left + _TILE_WIDTH):
                remaining[j] -= factor[rank + i, j] * factor[rank + i, j]


@kernel()
def _subtract_products(factor: Array, rank: int, columns: Indices, start: int, stop: int) -> None:
    """In a range of columns, subtract `factor[:rank, columns].T @ factor[:rank]` from the rows that follow."""
    stride = factor.shape[1]
    multiples = np.zeros((_TILE_DEPTH, _BLOCK))
    for top in range(0, rank, _TILE_DEPTH):
        depth = min(_TILE_DEPTH, rank - top)
        for k in range(depth):
            for i in range(len(columns)):
                multiples[k, i] = -factor[top + k, columns[i]]
        for left in range(start, stop, _TILE_WIDTH):
            for i in range(0, len(columns), 3):
                at = (rank + i) * stride + left
                sums = (
                    load_square(factor, at, LANES),
                    load_square(factor, at + stride, LANES),
                    load_square(factor, at + 2 * stride, LANES),
                )
                for k in range(depth):
                    three = splat(multiples[k, i]), splat(multiples[k, i + 1]), splat(multiples[k, i + 2])
                    sums = add_outer(factor, (top + k) * stride + left, LANES, three, sums)
                store_square(factor, at, LANES, sums[0])
                store_square(factor, at + stride, LANES, sums[1])
                store_square(factor, at + 2 * stride, LANES, sums[2])
