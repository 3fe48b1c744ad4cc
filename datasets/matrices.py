"""Problems given as a matrix and a right-hand side."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .problem import Problem


def from_arrays(X: Any, y: Any) -> Problem:
    return Problem("arrays", X if hasattr(X, "tocsr") else np.asarray(X), np.asarray(y))


def buffers(problem: Problem) -> Iterator[bytes | memoryview]:
    """The content of a problem, for a digest."""
    for array in (problem.X, problem.y, problem.X_test, problem.y_test):
        if array is not None:
            yield repr((array.shape, array.dtype)).encode()
            for part in (array,) if isinstance(array, np.ndarray) else (array.data, array.indices, array.indptr):
                yield np.ravel(part, order="K").data
