"""Solve the unit problem again with SciPy, and hold the reference against that.

Nothing here may use the solvers' code: a fault in it would be on both sides of the check.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, lapack, svd

from .geometry import SVD_ROUNDING, Factorised, Geometry, Unfactorised
from .norms import EPS, Array, lengths_of
from .unit_problem import UnitProblem

# Singular values within this factor of the cut-off could have fallen on either side of it.
_AMBIGUOUS = 3
# If the dropped singular values are below this share of those kept, they stand for dependencies among the columns.
_GAP = 1e-4
# A backward stable solver solves a problem this close to the given one, relative to |A|.
_BACKWARD_ERROR = 100 * EPS
# The reference's residual may exceed LAPACK's by this factor.
_MOST_RESIDUAL = 1.1
# Where dependencies are clear, rounding the coefficients of least norm may cost this share of |b| as well.
_MOST_CANCELLED = 1e-10
# Up to this condition the eigenvalues of A'A give the singular values to five digits.
_MOST_COND_FOR_GRAM = 2e5
# Sums over more rows than this would leave rounding that could pass for rank.
_BLOCK_ROWS = 2048
_FAN_IN = 8
_STANDARD_ERRORS = 5


@dataclass(frozen=True)
class Check:
    """What SciPy made of the problem, and of the reference.

    Attributes:
        objection: Why the reference cannot be trusted; empty if it can.
        truncation_error: Where there is no gap at the cut-off, how far rounding A can move the solution. Otherwise 0.
    """

    geometry: Geometry
    objection: str
    rank: int | None
    cond: float | None
    is_ambiguous: bool = False
    truncation_error: Array | float = 0.0


class _Svd(NamedTuple):
    """`A = U diag(values) right`, `projected = U'b`, and the length of what lies outside U of each b."""

    values: Array
    right: Array
    projected: Array
    outside: Array
    rows: int


def check_by_qr(problem: UnitProblem, z: Array, rank: int | None, cutoff: float, may_keep: bool) -> Check:
    """By LAPACK's Householder QR and SVD. `z` and `rank` are the reference's.

    Args:
        may_keep: Directions under the cut-off count towards the rank if they explain b.
    """
    reduced, cols = _reduced(problem), problem.shape[1]
    left, values, right = svd(reduced[:cols, :cols], full_matrices=False, check_finite=False, lapack_driver="gesdd")
    factors = _Svd(values, right, left.T @ reduced[:cols, cols:], lengths_of(reduced[cols:, cols:]), problem.shape[0])
    return _compare(factors, z, rank, cutoff, _BACKWARD_ERROR, may_keep)


def check_by_gram(problem: UnitProblem, z: Array, rank: int | None, cutoff: float) -> Check | None:
    """By LAPACK's eigenvalues of a sparse A'A. None unless A is well-conditioned but for exact dependencies."""
    A = problem.sparse()
    squares, vectors = eigh((A.T @ A).toarray(), check_finite=False, driver="evd")
    is_kept = squares > squares[-1] / _MOST_COND_FOR_GRAM**2
    values, right = np.sqrt(squares[is_kept][::-1]), np.ascontiguousarray(vectors[:, is_kept].T[::-1])
    # A'A cannot tell a null vector from a weak one, so a random mix of them is tried on A itself.
    mix = vectors[:, ~is_kept] @ np.random.default_rng(0).standard_normal(np.sum(~is_kept))
    for _ in range(3):
        mix -= right.T @ (right @ (A.T @ (A @ mix)) / values**2)
    if not len(values) or np.linalg.norm(A @ mix) > cutoff * values[0] * np.linalg.norm(mix):
        return None
    amounts = np.zeros((len(values), problem.b.shape[1]))
    # Refining once against A gives the residual that a backward stable solver has.
    for _ in range(2):
        amounts += right @ (A.T @ (problem.b - A @ (right.T @ amounts))) / values[:, None] ** 2
    factors = _Svd(
        values, right, values[:, None] * amounts, lengths_of(problem.b - A @ (right.T @ amounts)), A.shape[0]
    )
    return _compare(factors, z, rank, cutoff, _BACKWARD_ERROR * values[0] / values[-1])


def check_by_lsqr(problem: UnitProblem, z: Array, rank: int | None, cond: float | None, cutoff: float) -> Check:
    """By SciPy's LSQR, which must find nothing to add to the reference. It tells neither rank nor condition."""
    A = problem.sparse()
    geometry = Unfactorised(A, rank == A.shape[1], cond, cutoff)
    objection = ""
    for coef, residual in zip(z.T, (problem.b - A @ z).T, strict=True):
        step, estimate = geometry.lsqr(residual)
        inverse, misfit = max(min(estimate, cond or np.inf), 1), np.linalg.norm(residual)
        distance = max(_BACKWARD_ERROR, geometry.tolerance) * np.sqrt(A.shape[1])
        bound = distance * inverse * (1 + np.linalg.norm(coef) + inverse * misfit)
        if np.isnan(estimate):
            objection = "SciPy's LSQR, which should confirm it, does not converge"
        elif not np.linalg.norm(step) <= bound:
            objection = "it differs from the solution of SciPy's LSQR by more than rounding explains"
    return Check(geometry, objection, rank, cond)


def _compare(
    factors: _Svd, z: Array, claimed_rank: int | None, cutoff: float, backward_error: float, may_keep: bool = False
) -> Check:
    values, right, projected, outside, _ = factors
    fewest, rank, most = (int(np.sum(values > share * cutoff * values[0])) for share in (_AMBIGUOUS, 1, 1 / _AMBIGUOUS))
    # Any singular value that the SVD cannot tell from zero may be zero.
    fewest = min(fewest, int(np.sum(values > SVD_ROUNDING * values[0])))
    objection = ""
    if claimed_rank is not None and (
        fewest <= claimed_rank <= most or (may_keep and _is_signal(factors, claimed_rank))
    ):
        rank = claimed_rank
    elif claimed_rank is not None:
        objection = f"it has rank {claimed_rank}, and LAPACK finds rank {rank}"
    geometry = Factorised.of(values, right, rank)
    if rank == 0:
        return Check(geometry, objection, 0, 1.0)

    least, dropped = values[rank - 1], values[rank] if rank < len(values) else 0.0
    has_gap = dropped <= _GAP * least
    amounts = projected[:rank] / values[:rank, None]
    size, best = 1 + lengths_of(amounts), np.hypot(outside, lengths_of(projected[rank:]))
    along = right @ z
    residual = np.hypot(outside, lengths_of(values[:, None] * along - projected))
    distance = backward_error * values[0]
    rounding = distance * size + (100 * dropped * size + _MOST_CANCELLED if has_gap else 0)
    # Wedin's theorem: the singular vectors turn by the distance over the gap.
    gap = max(least - dropped, EPS**2)
    bound = distance / gap * (size + lengths_of(z) + best / least)
    if not (residual <= _MOST_RESIDUAL * best + rounding).all():
        objection = objection or "it fits worse than LAPACK's solution"
    elif not (lengths_of(along[:rank] - amounts) <= bound).all():
        objection = objection or "it differs from LAPACK's solution by more than rounding explains"
    truncation_error = 0.0 if has_gap or not geometry.dropped else EPS * values[0] / gap * (size + best / least)
    return Check(geometry, objection, rank, float(values[0] / least), fewest < most, truncation_error)


def _is_signal(factors: _Svd, rank: int) -> bool:
    """Whether b has far more of the last direction that this rank keeps than noise would have."""
    values, _, projected, outside, rows = factors
    if not (0 < rank <= len(values) < rows and values[rank - 1] > SVD_ROUNDING * values[0]):
        return False
    return bool((np.abs(projected[rank - 1]) > _STANDARD_ERRORS * outside / np.sqrt(rows - len(values))).any())


def _reduced(problem: UnitProblem) -> Array:
    """`[A b]` if it is wide, and otherwise its triangular factor, merged as a tree over blocks of rows."""
    rows, cols = problem.shape
    height = max(_BLOCK_ROWS, 8 * (cols + problem.b.shape[1]))
    if rows <= cols:
        return np.hstack(next(problem.dense_blocks(rows)))
    levels: list[list[Array]] = [[]]
    for block in problem.dense_blocks(height):
        levels[0].append(_triangle(np.hstack(block)))
        for depth, level in enumerate(levels):
            if len(level) == _FAN_IN:
                if depth + 1 == len(levels):
                    levels.append([])
                levels[depth + 1].append(_triangle(np.vstack(level)))
                level.clear()
    left = [triangle for level in levels for triangle in level]
    return left[0] if len(left) == 1 else _triangle(np.vstack(left))


def _triangle(block: Array) -> Array:
    short = min(block.shape)
    factored = lapack.dgeqrt(min(short, 32), block)[0]
    triangle: Array = np.triu(factored[:short])
    return triangle
