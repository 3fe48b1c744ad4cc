"""X and y on their way to a worker, and their defence against a solver that writes to them.

They travel through a pipe into ordinary private arrays. Shared memory would spare a copy, but it gets no huge pages,
so it would be timed differently from a user's array, and it could outlive a killed run.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lsqbench.solvers.arrays import is_sparse

from .processes import Channel

# A channel copies what it receives, which costs little while that stays in cache.
_PIECE_BYTES = 2**16


@dataclass(frozen=True)
class Layout:
    """The shape, type and order of each array that is sent: y, then X or the three parts of a CSR matrix."""

    parts: tuple[tuple[tuple[int, ...], str, Literal["C", "F"]], ...]
    sparse_shape: tuple[int, int] | None


def pack(X: Any, y: Any) -> tuple[Layout, Iterator[memoryview]]:
    """The layout, and the messages to send after it."""
    arrays = [y, X.data, X.indices, X.indptr] if is_sparse(X) else [y, X]
    parts = tuple((array.shape, array.dtype.str, _order(array)) for array in arrays)
    return Layout(parts, X.shape if is_sparse(X) else None), _pieces(arrays)


class Inputs:
    """The worker's copy."""

    def __init__(self, layout: Layout, source: Channel, guarded: bool) -> None:
        self._sparse_shape = layout.sparse_shape
        self._arrays = [np.empty(shape, dtype, order) for shape, dtype, order in layout.parts]
        for piece in _pieces(self._arrays):
            source.recv_bytes_into(piece)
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
        handed = [y, X] if self._sparse_shape is None else [y, X.data, X.indices, X.indptr]
        for name, view, array, original in zip("yXXX", handed, self._arrays, self._originals, strict=False):
            if not np.array_equal(array, original):
                np.copyto(array, original)
                changed.add(name)
            elif not _is_whole_view(view, array):
                changed.add(name)
        return changed


def _is_whole_view(view: NDArray[Any], array: NDArray[Any]) -> bool:
    return (view.shape, view.dtype) == (array.shape, array.dtype) and (
        not view.size or np.may_share_memory(view, array)
    )


def _order(array: NDArray[Any]) -> Literal["C", "F"]:
    return "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"


def _pieces(arrays: list[NDArray[Any]]) -> Iterator[memoryview]:
    for array in arrays:
        whole = np.ravel(array, _order(array)).view(np.uint8).data
        for start in range(0, len(whole), _PIECE_BYTES):
            yield whole[start : start + _PIECE_BYTES]
