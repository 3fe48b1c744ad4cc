"""From columns to a problem. Everything is learnt from the training rows alone."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from lsqbench.common.rounding import LARGEST_EXACT_INTEGER

from .. import limits
from ..arrays import Indices
from ..moments import GROUP_CELLS, standardised
from ..problem import Problem
from ..settings import Settings
from ..split import split_rows
from ..units import Units
from ..wording import listed
from .assembly import dense_matrix, in_parallel, sparse_matrix
from .blocks import Block, LabelBlock, NumberBlock
from .labels import Labels
from .notes import describe
from .redundancy import settle_redundancies
from .values import Numbers

# X is sparse if at most a tenth of it is filled, and it is also this wide or this large.
_SPARSE_SHARE, _SPARSE_COLS, _SPARSE_CELLS = 0.1, 500, 30_000_000


def encode(
    name: str, columns: Sequence[Numbers | Labels], target: Numbers, settings: Settings, notes: list[str]
) -> Problem:
    rows, intercept = len(target.values), bool(settings["intercept"])
    split = split_rows(rows, settings, name)
    train = np.flatnonzero(split.places < split.train) if split.train < rows else None
    if train is not None and (unknown := dict.fromkeys(column for column in columns if _is_unknown(column, train))):
        notes = [*notes, f"Left out, having no values in the training rows: {listed([c.name for c in unknown])}."]
        columns = [column for column in columns if column not in unknown]
    if not columns:
        raise ValueError(f"{name} has no feature left to fit with. {' '.join(notes)}")
    cols = intercept + sum(len(column.levels) if isinstance(column, Labels) else 1 for column in columns)
    sparse = intercept + len(columns) <= _SPARSE_SHARE * cols and (cols > _SPARSE_COLS or rows * cols > _SPARSE_CELLS)
    limits.require_memory(len(split.order) * (24 * len(columns) if sparse else 8 * cols), f"The matrix of {name}")

    def learn(group: list[Numbers] | Labels) -> Block:
        if isinstance(group, Labels):
            return LabelBlock(group, train, settings, sparse)
        return NumberBlock(group, train, settings)

    outcome, blocks = NumberBlock([target], train, settings), in_parallel(learn, list(_groups(columns, rows)), rows)
    units = _units(outcome, blocks, intercept, name)
    X = (sparse_matrix if sparse else dense_matrix)(blocks, split, intercept)
    y = outcome.encode(slice(None) if split.is_in_order else split.order)[0]

    X_train, y_train = X[: split.train], y[: split.train]
    X_test, y_test = (X[split.train :], y[split.train :]) if split.test else (None, None)
    notes = [*notes, *describe(columns, target, units, split, settings["scale"], sparse)]
    epsilons = {column.name: _rounding_of(column) for column in columns if isinstance(column, Numbers)}
    X_train, redundancies = settle_redundancies(X_train, y_train, units, epsilons, settings["rcond"])
    names = ("intercept",) * intercept + tuple(units.correlations)
    notes += redundancies
    if rounded := [
        each.name for each in units.features if not each.levels and abs(each.typical[0]) >= LARGEST_EXACT_INTEGER
    ]:
        notes.append(f"Above 2**53, so float64 rounds them; subtract an offset to keep every digit: {listed(rounded)}.")
    data = X_train, y_train, X_test, y_test
    return Problem(name, *data, names, notes=tuple(notes), units=units, is_rounded=bool(rounded))


def _rounding_of(column: Numbers) -> float:
    """Its machine epsilon, or 0 for whole numbers that its type holds exactly."""
    # The first few settle most columns.
    for values in (column.values[:64], column.values):
        if ((np.floor(values) < values) | (np.abs(values) >= 2 / column.epsilon)).any():
            return column.epsilon
    return 0.0


def _is_unknown(column: Numbers | Labels, train: Indices) -> bool:
    if isinstance(column, Labels) or not math.isnan(column.values[train[0]]):
        return False
    return bool(np.isnan(column.values[train]).all())


def _groups(columns: Sequence[Numbers | Labels], rows: int) -> Iterator[list[Numbers] | Labels]:
    """Each column of labels alone, and neighbouring columns of numbers in groups that stay in cache."""
    size, group = max(1, GROUP_CELLS // rows), []
    for column in columns:
        if isinstance(column, Numbers):
            group.append(column)
        if group and (len(group) == size or isinstance(column, Labels) or column is columns[-1]):
            yield group
            group = []
        if isinstance(column, Labels):
            yield column


def _units(outcome: NumberBlock, blocks: Sequence[Block], intercept: bool, name: str) -> Units:
    (target,), standard = outcome.features, standardised(outcome.values[0])
    features = tuple(feature for block in blocks for feature in block.features)
    names = [column for feature in features for column in feature.columns]
    if repeated := [column for column, uses in Counter(names).items() if uses > 1]:
        raise ValueError(
            f"{name}: two columns of the model would be called {listed(repeated)}. Rename one in the table."
        )
    by_block = in_parallel(lambda block: block.correlations(standard), blocks, len(standard))
    correlations = dict(zip(names, np.concatenate(by_block).tolist(), strict=True))
    return Units(target.name, target.centres.item(), target.scales.item(), intercept, features, correlations)
