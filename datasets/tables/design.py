"""From columns to the design matrix. Everything is learnt from the training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..arrays import Array, Indices, Matrix
from ..moments import centred, correlation, standardised
from ..problem import Problem
from ..settings import Settings
from ..split import Split, split_rows
from ..units import Feature, Kind, Units
from ..wording import listed
from .columns import Numbers
from .labels import Labels
from .notes import describe
from .redundancy import name_redundancies

# X is sparse if at most a tenth of it is filled, and it is also this wide or this large.
_SPARSE_SHARE, _SPARSE_COLS, _SPARSE_CELLS = 0.1, 500, 30_000_000
_CHUNK_CELLS = 1 << 16


@dataclass(frozen=True, slots=True, eq=False)
class _Block:
    """A feature's columns of X, in the split's order: encoded `values`, or `codes` that are -1 for an unseen label."""

    feature: Feature
    values: Array | None = None
    codes: Indices | None = None


def encode(
    name: str, columns: Sequence[Numbers | Labels], target: Numbers, settings: Settings, notes: list[str]
) -> Problem:
    split = split_rows(len(target.values), settings, name)
    train = split.order[: split.train]
    unknown = [
        column
        for column in columns
        if isinstance(column, Numbers) and np.isnan(column.values[train[0]]) and np.isnan(column.values[train]).all()
    ]
    if unknown:
        notes = [
            *notes,
            f"Left out, having no values in the training rows: {listed([column.name for column in unknown])}.",
        ]
        columns = [column for column in columns if column not in unknown]
    if not columns:
        raise ValueError(f"{name} has no feature left to fit with. {' '.join(notes)}")

    intercept = bool(settings["intercept"])
    cols = intercept + sum(len(column.levels) if isinstance(column, Labels) else 1 for column in columns)
    sparse = intercept + len(columns) <= _SPARSE_SHARE * cols and (
        cols > _SPARSE_COLS or cols * len(split.order) > _SPARSE_CELLS
    )
    limits.require_memory(len(split.order) * (24 * len(columns) if sparse else 8 * cols), f"The matrix of {name}")
    blocks = [
        _number_block(column, split, settings)
        if isinstance(column, Numbers)
        else _label_block(column, split, settings, sparse)
        for column in columns
    ]
    X = (_sparse_matrix if sparse else _dense_matrix)(blocks, len(split.order), intercept)
    y = _number_block(target, split, settings)
    assert y.values is not None

    features = tuple(block.feature for block in blocks)
    correlations = _correlations(columns, features, target)
    units = Units(
        target.name, float(y.feature.centres[0]), float(y.feature.scales[0]), intercept, features, correlations
    )
    X_train, y_train = X[: split.train], y.values[: split.train]
    notes = [
        *notes,
        *describe(columns, target, units, split, settings["scale"], sparse),
        *name_redundancies(X_train, y_train, units),
    ]
    X_test, y_test = (X[split.train :], y.values[split.train :]) if split.test else (None, None)
    names = ("intercept",) * intercept + tuple(units.columns)
    return Problem(name, X_train, y_train, X_test, y_test, names, notes=tuple(notes), units=units)


def _number_block(column: Numbers, split: Split, settings: Settings) -> _Block:
    values = column.values.take(split.order)
    train = values[: split.train]
    if (gaps := np.isnan(values)).any():
        values[gaps] = np.median(train[~gaps[: split.train]])
    mean, spread, _ = centred(train, centre=settings["intercept"] or not settings["scale"])
    typical = mean if settings["intercept"] else train.mean()
    centre, scale = (mean, spread or 1.0) if settings["scale"] else (0.0, 1.0)
    values -= centre
    values /= scale
    return _Block(Feature(column.name, column.kind, np.array([centre]), np.array([scale]), np.array([typical])), values)


def _label_block(column: Labels, split: Split, settings: Settings, sparse: bool) -> _Block:
    codes = column.codes.take(split.order)
    counts = np.bincount(codes[: split.train], minlength=len(column.levels))
    seen = np.flatnonzero(counts)
    shares = counts[seen] / split.train
    # Centring would fill a sparse matrix, and would bring back an intercept that was declined.
    centres = shares if settings["scale"] and settings["intercept"] and not sparse else np.zeros(len(seen))
    spreads = np.sqrt(shares * (1 - centres))
    scales = np.where(spreads > 0, spreads, 1.0) if settings["scale"] else np.ones(len(seen))
    feature = Feature(column.name, Kind.LABEL, centres, scales, shares, tuple(column.levels[level] for level in seen))
    return _Block(feature, codes=np.where(counts > 0, np.cumsum(counts > 0) - 1, -1)[codes])


def _dense_matrix(blocks: list[_Block], rows: int, intercept: bool) -> Array:
    """Row-major, filled through a buffer that stays in cache: writing whole columns would take a pass each."""
    starts = np.cumsum([intercept, *(len(block.feature.scales) for block in blocks)])
    X = np.empty((rows, starts[-1]))
    step = max(1024, _CHUNK_CELLS // X.shape[1])
    buffer = np.ones((X.shape[1], min(step, rows)))
    for top in range(0, rows, step):
        chunk = buffer[:, : min(step, rows - top)]
        for block, start, end in zip(blocks, starts, starts[1:], strict=False):
            if block.values is not None:
                chunk[start] = block.values[top : top + step]
            elif block.codes is not None:
                chunk[start:end] = _one_hot(block.feature, block.codes[top : top + step])
        X[top : top + step] = chunk.T
    return X


def _one_hot(feature: Feature, codes: Indices) -> Array:
    """`(levels, rows)`. An unseen label is the training rows' average, on which every minimiser agrees."""
    hot = np.where(codes < 0, feature.typical[:, None], np.arange(len(feature.levels))[:, None] == codes)
    encoded: Array = (hot - feature.centres[:, None]) / feature.scales[:, None]
    return encoded


def _sparse_matrix(blocks: list[_Block], rows: int, intercept: bool) -> Matrix:
    """Each feature has one entry in a row; an unseen label has none."""
    from scipy.sparse import csr_array

    entries = np.ones((rows, intercept + len(blocks)))
    places = np.zeros(entries.shape, np.int32 if entries.size < 2**31 else np.int64)
    start = int(intercept)
    for index, block in enumerate(blocks, start):
        if block.codes is None:
            entries[:, index], places[:, index] = block.values, start
        else:
            entries[:, index] = np.where(block.codes < 0, 0.0, 1 / block.feature.scales[block.codes])
            places[:, index] = start + np.maximum(block.codes, 0)
        start += len(block.feature.scales)
    row_starts = np.arange(0, entries.size + 1, entries.shape[1], dtype=places.dtype)
    X = csr_array((entries.ravel(), places.ravel(), row_starts), shape=(rows, start))
    X.eliminate_zeros()
    return X


def _correlations(
    columns: Sequence[Numbers | Labels], features: Sequence[Feature], target: Numbers
) -> dict[str, float]:
    standard = standardised(target.values)
    found: dict[str, float] = {}
    for column, feature in zip(columns, features, strict=True):
        if isinstance(column, Numbers):
            found[column.name] = correlation(column.values, standard)
            continue
        counts = np.bincount(column.codes)
        spreads = np.sqrt(counts * (len(standard) - counts))
        by_level = np.bincount(column.codes, standard) / np.where(spreads > 0, spreads, np.nan)
        levels = dict(zip(column.levels, by_level.tolist(), strict=True))
        found.update(zip(feature.columns, (levels[level] for level in feature.levels), strict=True))
    return found
