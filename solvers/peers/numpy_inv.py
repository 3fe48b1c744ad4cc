"""The normal equations as tutorials write them."""

import numpy as np

from ..arrays import Array, Matrix
from ..solution import Solution


def numpy_inv(X: Matrix, y: Array) -> Solution:
    """Evaluate `numpy.linalg.inv(X.T @ X) @ X.T @ y` from left to right, which forms a matrix as large as X."""
    return Solution(np.linalg.inv(X.T @ X) @ X.T @ y)
