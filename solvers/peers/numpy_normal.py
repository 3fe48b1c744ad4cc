"""The normal equations in one line of NumPy."""

import numpy as np

from ..arrays import Array, Matrix
from ..solution import Solution


def numpy_normal(X: Matrix, y: Array) -> Solution:
    """Call `numpy.linalg.solve(X.T @ X, X.T @ y)`. It raises only if X'X is exactly singular."""
    return Solution(np.linalg.solve(X.T @ X, X.T @ y).astype(np.float64, copy=False))
