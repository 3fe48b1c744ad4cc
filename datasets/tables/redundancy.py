"""Name the columns that add nothing, and a target that the features give away."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array, Matrix
from ..units import Units
from ..wording import listed

# The Gram matrix shows only that a column is suspect, to half the digits. The rows then decide.
_SUSPECT, _EXACT = 1e-11, 1e-10
_MOST_COLS, _MOST_SPARSE_LEVELS = 2000, 100
_CHUNK_ROWS, _PANEL = 1 << 15, 64


def name_redundancies(X: Matrix, y: Array, units: Units) -> Iterator[str]:
    """Among the training rows. That a feature's labels sum to the intercept goes without saying."""
    if constant := [feature.name for feature in units.features if feature.is_constant]:
        yield f"Constant in the training rows: {listed(constant)}."
    if y.min() == y.max():
        yield f"The target {units.target} is constant in the training rows."
        return
    if X.shape[0] <= X.shape[1]:
        yield "There are no more rows than columns, so an exact fit means nothing."
        return
    if len(checked := _columns_to_check(units, isinstance(X, np.ndarray))) > _MOST_COLS:
        return
    names = ["the intercept"] * units.intercept + units.columns
    names = [*(names[index] for index in checked), units.target]
    combinations = {
        index: listed([names[part] for part in parts], 6) for index, parts in _exact_combinations(X, y, checked).items()
    }
    leak = combinations.pop(len(checked), None)
    if combinations:
        dependent = [f"{names[index]} (on {parts})" for index, parts in combinations.items()]
        yield f"Exactly dependent, so their coefficients are not unique: {listed(dependent, 6)}."
    if leak:
        yield f"The target {units.target} is reproduced exactly by {leak}. If that gives it away, pass --drop."


def _columns_to_check(units: Units, is_dense: bool) -> list[int]:
    checked, start, has_ones = [0] * units.intercept, int(units.intercept), units.intercept
    for feature in units.features:
        width = len(feature.scales)
        if not feature.is_constant and (is_dense or width <= _MOST_SPARSE_LEVELS):
            checked.extend(range(start, start + width - (bool(feature.levels) and has_ones)))
            has_ones = has_ones or bool(feature.levels)
        start += width
    return checked


def _exact_combinations(X: Matrix, y: Array, checked: list[int]) -> dict[int, list[int]]:
    """For each of the checked columns and y that is a combination of earlier ones, which those are."""
    with np.errstate(all="ignore"):
        gram, moment = X.T @ X if isinstance(X, np.ndarray) else None, (X.T @ y)[checked]
        gram = (X[:, checked].T @ X[:, checked]).toarray() if gram is None else gram[np.ix_(checked, checked)]
        gram = np.block([[gram, moment[:, None]], [moment, y @ y]])
        norms = np.sqrt(np.diag(gram))
        gram = gram / np.outer(norms, norms)
    if not np.isfinite(gram).all() or not (suspects := _null_vectors(gram)):
        return {}
    vectors = np.array(list(suspects.values())).T / norms[:, None]
    weights = np.zeros((X.shape[1], len(suspects)))
    weights[checked] = vectors[:-1]
    squares = sum(
        ((X[top : top + _CHUNK_ROWS] @ weights + np.outer(y[top : top + _CHUNK_ROWS], vectors[-1])) ** 2).sum(axis=0)
        for top in range(0, len(y), _CHUNK_ROWS)
    )
    return {
        index: np.flatnonzero(np.abs(vector[:index]) > 1e-7).tolist()
        for (index, vector), square in zip(suspects.items(), np.asarray(squares), strict=True)
        if square < _EXACT**2
    }


def _null_vectors(gram: Array) -> dict[int, Array]:
    """The combinations of unit columns that nearly vanish, by a Cholesky factorisation that passes over their last."""
    factor, suspects = np.eye(len(gram)), []
    for top in range(0, len(gram), _PANEL):
        panel = gram[top : top + _PANEL, top:] - factor[:top, top : top + _PANEL].T @ factor[:top, top:]
        for index, row in enumerate(panel, top):
            rest = row[index - top :] - factor[top:index, index] @ factor[top:index, index:]
            if rest[0] < _SUSPECT:
                suspects.append(index)
            else:
                factor[index, index:] = rest / np.sqrt(rest[0])
    if not suspects:
        return {}
    # A suspect's row of the factor is a row of the identity, so its column of the inverse is the combination.
    return dict(zip(suspects, np.linalg.solve(factor, np.eye(len(gram))[:, suspects]).T, strict=True))
