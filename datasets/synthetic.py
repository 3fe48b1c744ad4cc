"""Random problems with chosen singular values."""

import numpy as np

from .arrays import Array, Matrix
from .problem import Problem

_BLOCK_CELLS = 1 << 17


def synthetic(
    *, rows: int, cols: int, cond: float, noise: float, targets: int, dtype: str, order: str, seed: int
) -> Problem:
    """Singular values that fall geometrically by `cond`, and noise of `noise` times the fitted values."""
    rng = np.random.default_rng(seed)
    spectrum = falling(min(rows, cols), cond)
    X = with_spectrum(rows, cols, spectrum, rng)
    y = planted(X, noise, rng, targets)
    # Rounding to float32 moves the small singular values, so the condition is no longer known.
    known = float(spectrum[0] / spectrum[-1]) if dtype == "float64" else None
    return Problem(
        "synthetic", np.asarray(X, dtype, order="F" if order == "F" else "C"), y.astype(dtype, copy=False), cond=known
    )


def falling(count: int, cond: float) -> Array:
    """`count` values from 1 down to `1 / cond`, in equal ratios."""
    return np.asarray(np.geomspace(1.0, 1 / cond, count), np.float64)


def with_spectrum(rows: int, cols: int, spectrum: Array, rng: np.random.Generator) -> Array:
    """A matrix with random singular vectors, and `sqrt(rows) * spectrum` for singular values."""
    rank = len(spectrum)
    right = np.sqrt(rows) * spectrum[:, None] * orthonormal(cols, rank, rng).T
    if rows < 4 * rank:
        return np.asarray(orthonormal(rows, rank, rng) @ right)
    # A tall Gaussian matrix has a condition under about 3, so its Cholesky factor orthogonalises it to rounding
    # level, at a fraction of the cost of Householder QR.
    gaussian = rng.standard_normal((rows, rank))
    mix = np.linalg.solve(np.linalg.cholesky(gaussian.T @ gaussian).T, right)
    X = gaussian if rank == cols else np.empty((rows, cols))
    step = max(256, _BLOCK_CELLS // cols)
    for start in range(0, rows, step):
        X[start : start + step] = gaussian[start : start + step] @ mix
    return X


def orthonormal(rows: int, cols: int, rng: np.random.Generator) -> Array:
    return np.asarray(np.linalg.qr(rng.standard_normal((rows, cols))).Q, np.float64)


def planted(X: Matrix, noise: float, rng: np.random.Generator, targets: int = 1) -> Array:
    """`Xw` for a random `w`, plus Gaussian noise of `noise` times its root mean square."""
    fitted = X @ rng.standard_normal(X.shape[1] if targets == 1 else (X.shape[1], targets))
    y: Array = fitted + noise * np.sqrt(np.mean(fitted**2, axis=0)) * rng.standard_normal(fitted.shape)
    return y
