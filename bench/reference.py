"""The exact solution of the stored data, and all that is needed to score an answer without reading X again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.linalg

from lsqbench.solvers.arrays import EPS, Array, Sparse, as_arrays, is_sparse, require_finite

RANK_CUTOFF = 3e-14
# A solution near zero has no relative error to speak of, so errors count against at least this share of |y|.
FLOOR = 1e-6
# A singular value within this factor of the cut-off could fall on either side of it.
_AMBIGUITY = 3.0


@dataclass(frozen=True, eq=False)
class Reference:
    """The answer to one problem. Make it once, with `make_reference`.

    The arrays describe the unit problem `A z = b`, where the columns of X and of y have norm 1, so that nothing
    overflows. Each has a column for each right-hand side.

    Attributes:
        coef: `w*` in the user's units and shape; of least norm where the rank falls short.
        digits: How many digits are sure, counted on `basis`.
        rank: None for a sparse problem too large to factorise.
        cond: Of X with unit columns, over the singular values that count towards the rank.
        weights: `z = weights * w`.
        factor: A matrix with `|factor @ z| = |A z|`: `S V'` of the SVD or, without one, the sparse A itself.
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
    weights: Array
    singular_values: Array | None
    right_vectors: Array | None
    factor: Array | Sparse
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
    """Solve by QR and refinement in extended precision."""
    X, y = as_arrays(X, y)
    require_finite(X, y)
    X = np.asarray(X.toarray() if is_sparse(X) else X, np.float64)
    targets = y.reshape(len(y), -1)
    scale, y_norm = _or_one(norms(X)), _or_one(norms(targets))
    A, b, weights = X / scale, targets / y_norm, scale[:, None] / y_norm
    projected, R = scipy.linalg.qr_multiply(A, b.T)
    left, singular, right = np.linalg.svd(R, full_matrices=False)
    rank = int(np.sum(singular > RANK_CUTOFF * singular[0]))
    inverse = right[:rank].T / singular[:rank]
    coef = inverse @ (left[:, :rank].T @ projected.T) / weights
    if rank < len(scale):
        row_space = scipy.linalg.qr(scale[:, None] * right[:rank].T, mode="economic")[0]
        coef = row_space @ (row_space.T @ coef)
    residual = (targets - X @ coef) / y_norm
    cond = float(singular[0] / singular[rank - 1]) if rank else 1.0
    factor = singular[:, None] * right
    z = weights * coef
    size = np.maximum(norms(z if rank == len(scale) else factor @ z), FLOOR)
    error = 10 * EPS * cond * (1 + cond * (norms(residual) / size).max())
    nearness = singular / (RANK_CUTOFF * singular[0] or 1.0)
    return Reference(
        coef=coef.reshape(-1, *y.shape[1:]),
        digits=max(0.0, float(-np.log10(error))),
        rank=rank,
        rank_ambiguous=bool(np.any((nearness > 1 / _AMBIGUITY) & (nearness < _AMBIGUITY))),
        cond=cond,
        rows=len(y),
        weights=weights,
        singular_values=singular,
        right_vectors=right,
        factor=factor,
        gradient=A.T @ residual,
        size=size,
        residual=norms(residual),
        spread=norms(b - b.mean(axis=0)),
        y_norm=y_norm,
    )


def norms(columns: Array) -> Array:
    """The norm of each column, whether or not its square is within float64's range."""
    largest = _or_one(np.abs(columns).max(axis=0))
    lengths: Array = largest * np.linalg.norm(columns / largest, axis=0)
    return lengths


def _or_one(sizes: Array) -> Array:
    return np.where(sizes > 0, sizes, 1.0)
