"""Means, medians, spreads and correlations that hold anywhere in float64's range."""

import math

import numpy as np

from .arrays import Array, Matrix


def centred(values: Array, centre: bool = True) -> tuple[float, float, Array]:
    """The mean (or 0), the root mean square about it, and the values less it. A constant gives exact zeros."""
    # Taking the first value off beforehand makes the mean of a constant exact.
    first = float(values[0]) if centre else 0.0
    deviations = values - first
    with np.errstate(over="ignore", under="ignore"):
        shift = float(deviations.mean()) if centre else 0.0
        if not math.isfinite(shift):
            shift = float((deviations / len(values)).sum())
        deviations -= shift
        spread = math.sqrt(dot(deviations, deviations) / len(values))
    if not 1e-140 < spread < 1e140 and (peak := float(np.abs(deviations).max())):
        spread = peak * math.sqrt(np.mean((deviations / peak) ** 2))
    return first + shift, spread, deviations


def median(values: Array) -> float:
    """Reorders `values`. NumPy's asks for several ranks at once, which rules out its vectorised selection."""
    middle = len(values) // 2
    values.partition(middle)
    return float(values[middle] if len(values) % 2 else values[:middle].max() / 2 + values[middle] / 2)


def standardised(values: Array) -> Array:
    """Mean 0 and variance 1; NaN for a constant."""
    _, spread, deviations = centred(values)
    deviations /= spread or math.nan
    return deviations


def correlation(values: Array, standard: Array) -> float:
    """Pearson's r with a standardised target, over the rows where `values` is not NaN."""
    if (gaps := np.isnan(values)).any():
        values, standard = values[~gaps], standardised(standard[~gaps])
    return float(np.clip(dot(standardised(values), standard) / len(values), -1, 1))


def column_correlations(X: Matrix, standard: Array) -> list[float]:
    if isinstance(X, np.ndarray):
        return [correlation(column.astype(np.float64), standard) for column in X.T]
    rows, cols = X.shape
    means, stored = X.mean(axis=0), np.bincount(X.indices, minlength=cols)
    squares = np.bincount(X.indices, (X.data - means[X.indices]) ** 2, cols) + (rows - stored) * means**2
    varies = X.max(axis=0).toarray().ravel() > X.min(axis=0).toarray().ravel()
    return list(map(float, (X.T @ standard) / np.sqrt(rows * np.where(varies, squares, np.nan))))


def dot(a: Array, b: Array) -> float:
    # Not BLAS: its threads would spin on after so short a call, and its sum depends on how many there are.
    return float(np.einsum("i,i", a, b))
