"""Find the columns that depend on others to within the rounding of the data, and make those dependencies exact.

A solver judges the rank by the matrix that it gets. Centring a column, or converting it to float64, can leave its
rounding far above the solver's cut-off, and the solver then fits that rounding with huge coefficients.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import norm
from numpy.typing import NDArray

from .rounding import FLOAT64_EPSILON, RANK_CUTOFF, cutoff_of, rank_with_signal

Array = NDArray[np.float64]

# Rounding can move the eigenvalues of the Gram matrix of unit columns by this much.
_GRAM_NOISE = 1e-11
# Any solver sees a dependency that holds this well.
_EXACT = 10 * FLOAT64_EPSILON
# y counts as reproduced if no more than this share of it is left; or up to the second, if the noise of X explains that.
_REPRODUCED, _REPRODUCED_BY_NOISE = 1e-10, 1e-5
# A column with less of the null space than this share of the most is not named as the dependent one.
_LEAST_SHARE = 1e-3
_BLOCK_ENTRIES = 2**18
MADE_EXACT = "Some columns depend on others to within the rounding of their type, and were taken to do so exactly."


class Dependencies(NamedTuple):
    """What was found among some columns of X. Columns are numbered by their place among those.

    Attributes:
        sources: For each dependent column, the columns that it is a combination of.
        null_space: `(columns, dependent)`.
        sources_of_y: The same for y, if the columns reproduce it.
    """

    sources: dict[int, list[int]]
    null_space: Array
    sources_of_y: list[int] | None = None


def find_dependencies(
    X: Any, columns: Sequence[int], noise: Array, y: Array | None = None, rcond: float | None = None
) -> Dependencies:
    """A direction is null if X leaves less of it than the noise of its columns, or than a solver's cut-off.

    One that explains y is not.

    Args:
        noise: The share of each column's norm that may be rounding.
        rcond: The solver's cut-off, if the user has chosen one.
    """
    cols = len(columns)
    nothing = Dependencies({}, np.zeros((cols, 0)))
    with np.errstate(all="ignore"):
        gram = _gram(X, columns, y)
        norms = np.sqrt(np.diag(gram))
        norms[norms == 0] = 1
        gram /= np.outer(norms, norms)
    if not np.isfinite(gram).all():
        return nothing
    cutoff = RANK_CUTOFF if rcond is None else max(rcond, FLOAT64_EPSILON)
    # The largest singular value is at most the root of the number of columns.
    most_noise = np.pad(np.maximum(noise, cutoff * np.sqrt(cols)), (0, len(gram) - cols))
    if _is_positive_definite(gram - np.diag(most_noise**2 + _GRAM_NOISE)):
        return nothing

    reduced = _triangle(X, columns, y) / norms
    unit = reduced[:, :cols]
    floor = cutoff * (norm(unit, 2) or 1)
    noise = np.maximum(noise, floor)
    left, values, right = np.linalg.svd(unit / noise, full_matrices=False)
    vectors, rank = right.T / noise[:, None], int(np.count_nonzero(values > 1))
    if y is not None:
        # A solver drops what lies under its own cut-off in any case, and the last bit is rounding whatever it explains.
        least = np.maximum(floor * norm(vectors, axis=0), FLOAT64_EPSILON / RANK_CUTOFF)
        seen = int(np.flatnonzero(values > least).max(initial=-1)) + 1
        projected = left.T @ reduced[:, cols:]
        size = norm(noise[:, None] * (vectors[:, :rank] @ (projected[:rank] / values[:rank, None])), axis=0)
        outside = norm(reduced[:, cols:] - left @ projected, axis=0)
        rank = rank_with_signal(projected[:seen], rank, outside, X.shape[0] - cols, size / 2 + _REPRODUCED)
    null_space = vectors[:, rank:]
    dependent = _last_pivots(null_space)
    others = np.setdiff1d(np.arange(cols), dependent)
    basis = _Basis(unit[:, others], noise[others])

    sources, plain = {}, np.zeros(null_space.shape)
    for at, column in enumerate(dependent):
        used, weights = basis.fewest_columns(unit[:, column], noise[column])
        sources[column], plain[column, at], plain[others[used], at] = others[used].tolist(), -1, weights
    # Weights that are only noise would tie unrelated columns together, so they go, if the vectors stay null.
    if dependent and norm(unit / noise @ np.linalg.qr(plain * noise[:, None]).Q, 2) <= 2:
        null_space = plain
    sources_of_y = None
    if y is not None and basis.reproduces(reduced[:, cols]):
        sources_of_y = others[basis.fewest_columns(reduced[:, cols], _REPRODUCED)[0]].tolist()
    return Dependencies(sources, null_space / norms[:cols, None], sources_of_y)


def made_exact(X: Any, columns: Sequence[int], noise: Array, null_space: Array) -> Any:
    """X with the least change, for each column's noise, that makes these vectors null. A dense X is overwritten."""
    takes_part = null_space.any(axis=1)
    involved, vectors = np.asarray(columns)[takes_part], null_space[takes_part]
    values = _dense(X[:, involved])
    norms, left = norm(values, axis=0), values @ vectors
    if (norm(left, axis=0) <= _EXACT * norm(vectors * norms[:, None], axis=0)).all():
        return X
    # A column without noise changes only in a dependency among such columns, and then by its rounding.
    freedom = np.maximum(noise[takes_part], FLOAT64_EPSILON / 100) * np.where(norms > 0, norms, 1)
    orthonormal, triangle = np.linalg.qr(vectors * freedom[:, None])
    change = np.linalg.solve(triangle.T, left.T).T @ orthonormal.T * freedom
    # What is left of a column that was all noise would count as a column again.
    vanishes = norm(values - change, axis=0) <= RANK_CUTOFF * norms
    change[:, vanishes] = values[:, vanishes]
    if isinstance(X, np.ndarray):
        X[:, involved] -= change
        return X
    # Changing labels by less than their rounding would only fill the matrix.
    change[:, noise[takes_part] == 0] = 0
    rows, places = np.nonzero(change)
    return X - type(X)((change[rows, places], (rows, involved[places])), shape=X.shape)


class AsGiven(NamedTuple):
    """A matrix and a cut-off with which a solver finds the rank that the data had in its own types.

    Attributes:
        rcond: None where the solver's default is right.
        is_changed: Dependencies have been made exact, in a copy.
    """

    X: Any
    rcond: float | None = None
    is_changed: bool = False


def with_rank_as_given(X: Any, y: Array, epsilons: Sequence[float]) -> AsGiven:
    """For X converted from columns with these machine epsilons, or from an array with the one."""
    coarsest = max(epsilons, default=0)
    if coarsest <= np.finfo(X.dtype).eps:
        return AsGiven(X)
    if min(epsilons) == coarsest:
        return AsGiven(X, cutoff_of(coarsest))
    # One cut-off for columns of several types would drop directions that the finer ones determine.
    columns, noise = range(X.shape[1]), np.array([cutoff_of(epsilon) for epsilon in epsilons])
    double = X.astype(np.float64)
    if (
        len(X) <= X.shape[1]
        or not (found := find_dependencies(double, columns, noise, y.reshape(len(y), -1)[:, 0])).sources
    ):
        return AsGiven(X)
    exact = made_exact(double, columns, noise, found.null_space)
    return AsGiven(exact, is_changed=not np.array_equal(X, exact))


def _gram(X: Any, columns: Sequence[int], y: Array | None) -> Array:
    # Taking the columns first would copy a dense X.
    gram: Array = (
        (X.T @ X)[np.ix_(columns, columns)] if isinstance(X, np.ndarray) else _dense(X[:, columns].T @ X[:, columns])
    )
    if y is None:
        return gram
    moment = (X.T @ y)[columns]
    return np.block([[gram, moment[:, None]], [moment, y @ y]])


def _is_positive_definite(matrix: Array) -> bool:
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return False
    return True


def _triangle(X: Any, columns: Sequence[int], y: Array | None) -> Array:
    """R of the columns and y, from those of blocks of rows."""
    height = max(_BLOCK_ENTRIES // (len(columns) + 1), 8 * len(columns))
    triangles = []
    for top in range(0, X.shape[0], height):
        block = _dense(X[top : top + height][:, columns])
        triangles.append(np.linalg.qr(block if y is None else np.c_[block, y[top : top + height]], mode="r"))
    return np.asarray(np.linalg.qr(np.vstack(triangles), mode="r"))


def _last_pivots(null_space: Array) -> list[int]:
    """A column for each null vector, such that the others are independent: late ones, as people add totals last."""
    left, chosen = np.linalg.qr(null_space).Q, []
    for _ in range(null_space.shape[1]):
        shares = norm(left, axis=1)
        chosen.append(int(np.flatnonzero(shares >= _LEAST_SHARE * shares.max())[-1]))
        direction = left[chosen[-1]] / shares[chosen[-1]]
        left = left - np.outer(left @ direction, direction)
    return sorted(chosen)


class _Basis:
    """Independent unit columns, and the noise of each."""

    def __init__(self, unit: Array, noise: Array) -> None:
        self._unit, self._noise = unit, noise
        self._orthonormal, triangle = np.linalg.qr(unit)
        self._inverse = np.linalg.inv(triangle)

    def reproduces(self, target: Array) -> bool:
        weights, left = self._fit(target)
        return left <= _REPRODUCED + min(float(norm(self._noise * weights)), _REPRODUCED_BY_NOISE)

    def fewest_columns(self, target: Array, noise: float) -> tuple[NDArray[np.intp], Array]:
        """The fewest columns that fit a target with this noise about as well as all do, and their weights."""
        weights, left = self._fit(target)
        allowed = max(2 * left, float(np.hypot(noise, norm(self._noise * weights))) / 4)
        # By how much the residual grows if that column alone is left out.
        order = np.argsort(-np.abs(weights) / norm(self._inverse, axis=1))
        # The last column of the triangle holds what each further column takes from the target, and then what is left.
        taken = np.asarray(np.linalg.qr(np.c_[self._unit[:, order], target], mode="r"))[:, -1]
        used = np.sort(order[: np.count_nonzero(np.sqrt(np.cumsum(taken[::-1] ** 2)) > allowed)])
        return used, np.linalg.lstsq(self._unit[:, used], target, rcond=0)[0].astype(np.float64)

    def _fit(self, target: Array) -> tuple[Array, float]:
        projected = target @ self._orthonormal
        return self._inverse @ projected, float(norm(target - self._orthonormal @ projected))


def _dense(X: Any) -> Array:
    dense: Array = X if isinstance(X, np.ndarray) else X.toarray()
    return dense
