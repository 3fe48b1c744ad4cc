"""NumPy's pseudo-inverse of X itself."""

import numpy as np

from ..arrays import Array, Matrix
from ..solution import Solution


def numpy_pinv(X: Matrix, y: Array) -> Solution:
    """Call `numpy.linalg.pinv(X) @ y`, which forms a matrix as large as X."""
    return Solution(np.linalg.pinv(X) @ y)
