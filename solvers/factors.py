"""Triangular factors of X, or of a basis among its columns where the rank falls short."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import EPS, RANK_CUTOFF, Array
from .kernels.correction import GRAM_CONTRACTION, SURELY_FULL_RANK, assess, begin
from .kernels.doubled import Indices
from .kernels.triangular import factorise
from .rows import Rows, SparseRows

# The rounding noise in a dependent column's pivot stays below this even for a rare category of a long table.
_DEPENDENT_PIVOT = 1e-8
# Singular values within this factor of the cut-off could have fallen on either side of it.
_AMBIGUOUS = 3


class Factor:
    """`R'R`, close to the Gram matrix of the columns in `basis`, with all other columns projected onto those.

    Attributes:
        lower: R', then `Q'y` for each target, then `Q'x` for each column in `dependent`.
        contraction: A bound on the share of the error that a step of refinement leaves.
    """

    def __init__(self, rows: Rows, lower: Array, *, from_gram: bool, basis: Indices | None = None) -> None:
        self.lower, self.from_gram = np.ascontiguousarray(lower), from_gram
        self.basis = np.arange(rows.cols) if basis is None else basis
        self.dependent = others(self.basis, rows.cols)
        self.norms = rows.norms[self.basis]
        # A sparse product adds its terms one by one, as if each row were a block.
        terms = rows.count * (64 if isinstance(rows, SparseRows) else 1)
        self.quality = assess(self.lower, self.norms, terms, from_gram)
        self.largest, self.inverse, self.contraction, self.margin = self.quality
        self.cond = self.largest * self.inverse


@dataclass(frozen=True)
class Spectrum:
    """The SVD of X with unit columns, truncated at the rank.

    Attributes:
        discarded: The largest singular value that does not count.
    """

    left: Array
    values: Array
    right: Array
    discarded: float

    @classmethod
    def of(cls, rows: Rows) -> Self:
        reduced = rows.reduced
        left, values, right = np.linalg.svd(reduced[:, : rows.cols] / rows.units, full_matrices=False)
        rank = int(np.count_nonzero(values > RANK_CUTOFF * values[0]))
        return cls(left[:, :rank], values[:rank], right[:rank], values[rank:].max(initial=0))

    @property
    def rank(self) -> int:
        return len(self.values)

    @property
    def cond(self) -> float:
        return float(self.values[0] / self.values[-1]) if self.rank else 1.0

    @property
    def ambiguous(self) -> bool:
        cutoff = RANK_CUTOFF * self.values.max(initial=0)
        return bool(self.rank and (self.discarded > cutoff / _AMBIGUOUS or self.values[-1] < cutoff * _AMBIGUOUS))

    def basis(self, rows: Rows) -> Indices:
        """Columns that span X well, favouring those in large units as far as the condition allows.

        The least-norm solution leans on those, so the step to it from such a basis cancels little.
        """
        from scipy.linalg import qr

        sizes = _log_sizes(rows)
        leeway = np.log2(np.clip(1e11 / self.cond, 2, 1e6))
        weights = np.exp2((sizes - sizes.max()) * min(1, leeway / max(np.ptp(sizes), 1)))
        order: Indices = qr(self.right * weights, mode="r", pivoting=True)[1].astype(np.int64)
        return np.sort(order[: self.rank])

    def factor(self, rows: Rows) -> Factor:
        basis = self.basis(rows)
        rest = np.append(np.arange(rows.cols, rows.width), others(basis, rows.cols))
        lower = Rows(rows.reduced[:, basis], rows.reduced[:, rest]).lower
        return Factor(rows, lower, from_gram=False, basis=basis)


def gram_factor(rows: Rows) -> Factor | None:
    """Cholesky's factor of all columns, if refinement will converge quickly on it."""
    factor = Factor(rows, factorise(rows.products, 0.0), from_gram=True)
    return factor if factor.contraction < GRAM_CONTRACTION else None


def gram_basis_factor(rows: Rows) -> Factor | None:
    """Cholesky's factor of a well-conditioned basis, if the other columns seem to depend on it exactly.

    The Gram matrix cannot tell an exact dependency from a close one, so a pass over X has yet to confirm each.
    """
    cols = rows.cols
    # Large columns go first, for the reason given in `Spectrum.basis`.
    order = np.argsort(-_log_sizes(rows), kind="stable")
    with_targets = np.append(order, np.arange(cols, rows.width))
    lower = factorise(rows.products.take(with_targets, 0).take(order, 1), _DEPENDENT_PIVOT)
    kept = lower.diagonal() > 0
    if kept.all() or not kept.any():
        return None
    basis, dependent = order[kept], np.sort(order[~kept])
    place = np.argsort(with_targets)
    lower = lower.take(place[np.concatenate([basis, with_targets[cols:], dependent])], 0).compress(kept, 1)
    factor = Factor(rows, lower, from_gram=True, basis=basis)
    if not factor.contraction < GRAM_CONTRACTION:
        return None
    projected = lower[len(lower) - len(dependent) :]
    pivots = rows.norms[dependent] ** 2 - np.einsum("ij,ij->i", projected, projected)
    combinations = begin(factor.lower, basis, cols)[0][0, rows.width - cols :] * rows.norms[:cols]
    noise = 4 * factor.margin * EPS * (np.einsum("ij,ij->i", combinations, combinations) + rows.norms[dependent] ** 2)
    return factor if (pivots <= noise).all() else None


def qr_factor(rows: Rows) -> Factor | None:
    """Householder's factor of all columns, if the rank is surely full."""
    factor = Factor(rows, rows.lower, from_gram=False)
    return factor if factor.cond < SURELY_FULL_RANK else None


def full_rank_factor(rows: Rows) -> Factor | None:
    """The cheapest factor of all columns that refinement can work with."""
    return gram_factor(rows) or qr_factor(rows)


def others(basis: Indices, cols: int) -> Indices:
    """The columns outside a basis, in order."""
    outside = np.ones(cols, bool)
    outside[basis] = False
    return np.flatnonzero(outside)


def _log_sizes(rows: Rows) -> Array:
    """Of the columns' norms in the user's units, which float64 might not hold."""
    sizes: Array = np.log2(rows.units) - rows.exponents[: rows.cols]
    return sizes
