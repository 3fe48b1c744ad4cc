"""scikit-learn's stochastic gradient descent."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDRegressor

from ..arrays import Array, Matrix, Sparse
from ..solution import Solution, Status


def scikit_learn_sgd(
    X: Matrix | Sparse, y: Array, *, tol: float | None = 1e-3, max_iter: int = 1000, seed: int = 0
) -> Solution:
    """Fit `SGDRegressor` with its own defaults, but no penalty: that would be another problem.

    It expects standardised columns. With `tol=0` it runs all `max_iter` epochs.
    """
    model = SGDRegressor(penalty=None, fit_intercept=False, tol=tol or None, max_iter=max_iter, random_state=seed)
    # The status carries this warning.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X, y)
    coef, epochs = np.asarray(model.coef_, np.float64), int(model.n_iter_)
    if epochs == max_iter:
        return Solution(coef, Status.NOT_CONVERGED, f"Reached max_iter={max_iter}. Raise it.", iterations=epochs)
    return Solution(coef, iterations=epochs)
