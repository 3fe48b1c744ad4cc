"""Means, medians, spreads and correlations that hold anywhere in float64's range. They run along the last axis."""

import numpy as np

from .arrays import Array, Matrix

# Columns are taken together up to this many cells: few calls for a wide table, and each in cache.
GROUP_CELLS = 1 << 16


def centred(values: Array, centre: bool = True) -> tuple[Array, Array, Array]:
    """The mean (or 0), the root mean square about it, and the values less it. A constant gives exact zeros."""
    count, mean, deviations = values.shape[-1], np.zeros(values.shape[:-1]), values
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        if centre:
            # Taking the first value off beforehand makes the mean of a constant exact.
            deviations = values - values[..., :1]
            shift = deviations.mean(axis=-1)
            if not np.isfinite(shift).all():
                shift = (deviations / count).sum(axis=-1)
            deviations -= shift[..., None]
            mean = values[..., 0] + shift
        spread = np.sqrt(_dot(deviations, deviations) / count)
        if not (is_in_range := (spread > 1e-140) & (spread < 1e140)).all():
            peak = np.abs(deviations).max(axis=-1)
            shrunk = deviations / np.where(peak > 0, peak, 1.0)[..., None]
            spread = np.where(is_in_range, spread, peak * np.sqrt(_dot(shrunk, shrunk) / count))
    return mean, spread, deviations


def fill_with_median(values: Array) -> float:
    """Put the median of one column in place of each NaN, and return it. This reorders `values`."""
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
    deviations /= np.where(spread > 0, spread, np.nan)[..., None]
    return deviations


def correlations(columns: Array, standard: Array) -> Array:
    """Pearson's r of each of `columns`, `(cols, rows)`, with a standardised target, over the rows that are not NaN."""
    cols, count = columns.shape
    is_gap = np.isnan(columns)
    column, row = np.divmod(np.flatnonzero(is_gap), count)
    gaps, sums, squares = (np.bincount(column, weights, cols) for weights in (None, standard[row], standard[row] ** 2))
    known = count - gaps
    variances = (count - squares) / known - (sums / known) ** 2
    if len(row):
        # At the mean of the others, a gap adds nothing to any sum.
        columns = columns - columns[np.arange(cols), is_gap.argmin(axis=1), None]
        columns[column, row] = 0.0
        columns[column, row] = (columns.sum(axis=1) / known)[column]
    r = _dot(standardised(columns), standard) / np.sqrt(count * known * np.maximum(variances, 0.5))
    # Taking the gaps' share from the target's sums has cancelled, so start again without those rows.
    for index in np.flatnonzero(variances < 0.5):
        rest = ~is_gap[index]
        r[index] = _dot(standardised(columns[index, rest]), standardised(standard[rest])) / known[index]
    return np.asarray(np.clip(r, -1, 1))


def dense_moments(X: Matrix, standard: Array) -> tuple[Array, Array]:
    """The mean of each column of X, and its correlation with a standardised target."""
    rows, cols = X.shape
    # By blocks of rows, since a column at a time would read all of a row-major X for each.
    step = max(16, GROUP_CELLS // cols)
    blocks = [slice(top, top + step) for top in range(0, rows, step)]
    first, (squares, products) = X[0].astype(np.float64), np.zeros((2, cols))
    with np.errstate(all="ignore"):
        means = first + sum(np.einsum("ij->j", X[block] - first) for block in blocks) / rows
        for block in blocks:
            deviations = X[block] - means
            squares += np.einsum("ij,ij->j", deviations, deviations)
            products += np.einsum("ij,i->j", deviations, standard[block])
        r = np.clip(products / np.sqrt(rows * squares), -1, 1)
    for index in np.flatnonzero(~((squares > 1e-280) & (squares < 1e280))):
        column = X[:, index].astype(np.float64)
        means[index], r[index] = centred(column)[0], correlations(column[None], standard)[0]
    return means, r


def sparse_moments(X: Matrix, standard: Array) -> tuple[Array, Array]:
    """The same for a CSR matrix."""
    rows, cols = X.shape
    means, stored = np.bincount(X.indices, X.data, cols) / rows, np.bincount(X.indices, minlength=cols)
    squares = np.bincount(X.indices, (X.data - means[X.indices]) ** 2, cols) + (rows - stored) * means**2
    # Rounding leaves a constant column a little spread, so its cells are held against its first.
    first = X[[0]].toarray()[0]
    varies = (np.bincount(X.indices, X.data != first[X.indices], cols) > 0) | ((stored < rows) & (first != 0))
    return means, (X.T @ standard) / np.sqrt(rows * np.where(varies, squares, np.nan))


def _dot(a: Array, b: Array) -> Array:
    # Not BLAS: its threads would spin on after so short a call, and its sum depends on how many there are.
    return np.asarray(np.einsum("...i,...i", a, b))
