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


def fill_with_median(values: Array) -> float:
    """Put the median in place of each NaN, and return it. This reorders `values`."""
    known = len(values) - np.count_nonzero(np.isnan(values))
    middle = known // 2
    # One rank only: asking for several, as np.median does, rules out the vectorised selection.
    values.partition(middle)
    median = float(values[middle] if known % 2 else values[:middle].max() / 2 + values[middle] / 2)
    np.copyto(values, median, where=np.isnan(values))
    return median


def standardised(values: Array) -> Array:
    """Mean 0 and variance 1; NaN for a constant."""
    _, spread, deviations = centred(values)
    deviations /= spread or math.nan
    return deviations


def correlation(values: Array, standard: Array) -> float:
    """Pearson's r with a standardised target, over the rows where `values` is not NaN."""
    gaps = np.flatnonzero(np.isnan(values))
    lost = standard[gaps]
    rows = len(values) - len(gaps)
    variance = (len(values) - dot(lost, lost)) / rows - (lost.sum() / rows) ** 2
    if variance < 0.5:
        # Taking the gaps' share from the target's sums would cancel, so start again without those rows.
        rest = standardised(np.delete(standard, gaps))
        return correlation(np.delete(values, gaps), rest)
    if len(gaps):
        # At the mean of the others, a gap adds nothing to any sum.
        values = values.copy()
        values[gaps] = first = values[np.argmin(np.isnan(values))]
        values -= first
        values[gaps] = values.sum() / rows
    return float(np.clip(dot(standardised(values), standard) / math.sqrt(len(values) * rows * variance), -1, 1))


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
