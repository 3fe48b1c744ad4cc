"""The singular values that decide the rank."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .arrays import Array
from .kernels.householder import triangle
from .kernels.panel import unscaled

# Up to this condition, a wide X's right singular vectors follow from the left ones to rounding.
_RIGHT_FROM_LEFT = 100
# Singular values within this factor of the cut-off could have fallen on either side of it.
_AMBIGUOUS = 3
# If the dropped singular values are below this share of those kept, they stand for dependencies among the columns.
GAP = 1e-4


@dataclass(frozen=True)
class Spectrum:
    """The SVD of a matrix with unit columns, truncated at the rank.

    Attributes:
        discarded: The largest singular value that does not count.
    """

    left: Array
    values: Array
    right: Array
    discarded: float
    cutoff: float

    @classmethod
    def of(cls, unit: Array, cutoff: float) -> Self:
        rows, cols = unit.shape
        if unit.size > 10_000 and cols > 2 * rows:
            # LAPACK's own QR of so long a matrix would take most of the time.
            small = cls._truncated(*np.linalg.svd(triangle(unit.T, np.empty((cols, 0)), unscaled(rows))[0]), cutoff)
            if small.cond < _RIGHT_FROM_LEFT:
                return replace(small, right=(small.left / small.values).T @ unit)
        return cls._truncated(*np.linalg.svd(unit, full_matrices=False), cutoff)

    @classmethod
    def _truncated(cls, left: Array, values: Array, right: Array, cutoff: float) -> Self:
        rank = int(np.count_nonzero(values > cutoff * values[0]))
        return cls(left[:, :rank], values[:rank], right[:rank], values[rank] if rank < len(values) else 0.0, cutoff)

    @property
    def rank(self) -> int:
        return len(self.values)

    @property
    def cond(self) -> float:
        return float(self.values[0] / self.values[-1]) if self.rank else 1.0

    @property
    def largest(self) -> float:
        return float(self.values.max(initial=0))

    @property
    def has_gap(self) -> bool:
        return bool(self.discarded <= GAP * self.values.min(initial=np.inf))

    @property
    def ambiguous(self) -> bool:
        cutoff = self.cutoff * self.largest
        return bool(self.rank and (self.discarded > cutoff / _AMBIGUOUS or self.values[-1] < cutoff * _AMBIGUOUS))
