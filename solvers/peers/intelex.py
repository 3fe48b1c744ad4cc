"""Intel's accelerated scikit-learn."""

import numpy as np
from sklearnex.linear_model import LinearRegression

from ..arrays import Array, Matrix
from ..solution import Solution


def intelex(X: Matrix, y: Array) -> Solution:
    """Fit scikit-learn-intelex's `LinearRegression`, which solves the normal equations in oneDAL."""
    return Solution(np.asarray(LinearRegression(fit_intercept=False).fit(X, y).coef_.T, np.float64))
