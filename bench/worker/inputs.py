"""A worker's X and y, and their defence against a solver that writes to them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqbench.solvers.arrays import is_sparse


class Inputs:
    """Only if they are `guarded` can they be repaired, at the cost of a copy."""

    def __init__(self, X: Any, y: Any, guarded: bool) -> None:
        self._sparse_shape = X.shape if is_sparse(X) else None
        self._arrays = self._parts(X, y)
        self._originals = [array.copy("K") for array in self._arrays] if guarded else []

    def views(self) -> tuple[Any, Any]:
        """New objects over the same memory, so that a changed shape or flag goes no further."""
        y, *parts = (array.view() for array in self._arrays)
        if self._sparse_shape is None:
            return parts[0], y
        from scipy.sparse import csr_array

        return csr_array(tuple(parts), shape=self._sparse_shape), y

    def repair(self, X: Any, y: Any) -> set[str]:
        """Undo what a solver did through the views `X` and `y`, and name those that it changed."""
        changed = set()
        for name, view, array, original in zip("yXXX", self._parts(X, y), self._arrays, self._originals, strict=False):
            if not np.array_equal(array, original):
                np.copyto(array, original)
                changed.add(name)
            elif not _is_whole_view(view, array):
                changed.add(name)
        return changed

    def _parts(self, X: Any, y: Any) -> list[NDArray[Any]]:
        return [y, X] if self._sparse_shape is None else [y, X.data, X.indices, X.indptr]


def _is_whole_view(view: NDArray[Any], array: NDArray[Any]) -> bool:
    return (view.shape, view.dtype) == (array.shape, array.dtype) and (
        not view.size or np.may_share_memory(view, array)
    )
