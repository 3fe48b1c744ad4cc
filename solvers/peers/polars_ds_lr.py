"""The linear regression of polars-ds."""

from polars_ds.linear_models import LR

from ..arrays import Array, Matrix
from ..solution import Solution


def polars_ds_lr(X: Matrix, y: Array) -> Solution:
    """Fit `LR`, which solves the normal equations in Rust. It takes arrays, so it pays for no DataFrame."""
    return Solution(LR().fit(X, y).coeffs())
