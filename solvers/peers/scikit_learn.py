"""scikit-learn's ordinary least squares."""

import numpy as np
from sklearn.linear_model import LinearRegression

from ..arrays import Array, Matrix, Sparse
from ..solution import Solution


def scikit_learn(X: Matrix | Sparse, y: Array) -> Solution:
    """Fit `LinearRegression`, which calls LAPACK's SVD driver on a dense X and SciPy's LSQR on a sparse one."""
    model = LinearRegression(fit_intercept=False).fit(X, y)
    rank = int(model.rank_) if hasattr(model, "rank_") else None
    return Solution(np.asarray(model.coef_.T, np.float64), rank=rank)
