"""From columns to a problem. Everything is learnt from the training rows alone."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .. import limits
from ..arrays import Array, Indices
from ..moments import centred, correlation, fill_with_median, standardised
from ..problem import Problem
from ..settings import Settings
from ..split import split_rows
from ..units import Feature, Kind, Units
from ..wording import listed
from .assembly import LabelBlock, NumberBlock, dense_matrix, in_parallel, sparse_matrix
from .columns import Numbers
from .labels import Labels
from .notes import describe
from .redundancy import name_redundancies

# X is sparse if at most a tenth of it is filled, and it is also this wide or this large.
_SPARSE_SHARE, _SPARSE_COLS, _SPARSE_CELLS = 0.1, 500, 30_000_000


def encode(
    name: str, columns: Sequence[Numbers | Labels], target: Numbers, settings: Settings, notes: list[str]
) -> Problem:
    rows, intercept = len(target.values), bool(settings["intercept"])
    split = split_rows(rows, settings, name)
    train = np.flatnonzero(split.places < split.train)
    if unknown := [column for column in columns if isinstance(column, Numbers) and _is_unknown(column.values, train)]:
        notes = [*notes, f"Left out, having no values in the training rows: {listed([c.name for c in unknown])}."]
        columns = [column for column in columns if column not in unknown]
    if not columns:
        raise ValueError(f"{name} has no feature left to fit with. {' '.join(notes)}")
    cols = intercept + sum(len(column.levels) if isinstance(column, Labels) else 1 for column in columns)
    sparse = intercept + len(columns) <= _SPARSE_SHARE * cols and (cols > _SPARSE_COLS or rows * cols > _SPARSE_CELLS)
    limits.require_memory(len(split.order) * (24 * len(columns) if sparse else 8 * cols), f"The matrix of {name}")

    standard = standardised(target.values)

    def learn(column: Numbers | Labels) -> tuple[NumberBlock | LabelBlock, list[float]]:
        if isinstance(column, Numbers):
            return _learn_numbers(column, train, settings), [correlation(column.values, standard)]
        block = _learn_labels(column, train, settings, sparse)
        return block, _label_correlations(block, standard)

    blocks, by_feature = zip(*in_parallel(learn, columns, rows), strict=True)
    X = (sparse_matrix if sparse else dense_matrix)(blocks, split, intercept)
    outcome = _learn_numbers(target, train, settings)
    y = outcome.encoded(split.order)

    features = tuple(block.feature for block in blocks)
    correlations = {
        column: r
        for feature, rs in zip(features, by_feature, strict=True)
        for column, r in zip(feature.columns, rs, strict=True)
    }
    units = Units(
        target.name, outcome.feature.centres.item(), outcome.feature.scales.item(), intercept, features, correlations
    )
    if repeated := [column for column, uses in Counter(units.columns).items() if uses > 1]:
        raise ValueError(
            f"{name}: two columns of the model would be called {listed(repeated)}. Rename one in the table."
        )
    X_train, y_train = X[: split.train], y[: split.train]
    X_test, y_test = (X[split.train :], y[split.train :]) if split.test else (None, None)
    notes = [*notes, *describe(columns, target, units, split, settings["scale"], sparse)]
    notes += name_redundancies(X_train, y_train, units)
    names = ("intercept",) * intercept + tuple(units.columns)
    return Problem(name, X_train, y_train, X_test, y_test, names, notes=tuple(notes), units=units)


def _is_unknown(values: Array, train: Indices) -> bool:
    return bool(np.isnan(values[train[0]]) and np.isnan(values[train]).all())


def _learn_numbers(column: Numbers, train: Indices, settings: Settings) -> NumberBlock:
    values = column.values.take(train)
    fill = fill_with_median(values) if np.isnan(column.values).any() else None
    mean, spread, _ = centred(values)
    # Centring would bring back an intercept that was declined.
    centre, scale = (mean, spread) if settings["intercept"] else (0.0, float(np.hypot(mean, spread)))
    centre, scale = (centre, scale or 1.0) if settings["scale"] else (0.0, 1.0)
    centres, scales, means = np.array([[centre], [scale], [mean]])
    feature = Feature(column.name, column.kind, centres, scales, means, (), column.unit, column.has_decimal_comma)
    return NumberBlock(feature, column.values, fill)


def _learn_labels(column: Labels, train: Indices, settings: Settings, sparse: bool) -> LabelBlock:
    counts = np.bincount(column.codes[train], minlength=len(column.levels))
    seen = np.flatnonzero(counts)
    shares = counts[seen] / len(train)
    # Centring would fill a sparse matrix.
    centres = shares if settings["scale"] and settings["intercept"] and not sparse else np.zeros(len(seen))
    spreads = np.sqrt(shares * (1 - centres))
    scales = np.where(spreads > 0, spreads, 1.0) if settings["scale"] else np.ones(len(seen))
    feature = Feature(column.name, Kind.LABEL, centres, scales, shares, tuple(column.levels[level] for level in seen))
    return LabelBlock(feature, np.where(counts > 0, np.cumsum(counts > 0) - 1, -1)[column.codes])


def _label_correlations(block: LabelBlock, standard: Array) -> list[float]:
    counts, sums = np.bincount(block.codes + 1)[1:], np.bincount(block.codes + 1, standard)[1:]
    spreads = np.sqrt(counts * (len(standard) - counts))
    return list(map(float, sums / np.where(spreads > 0, spreads, np.nan)))
