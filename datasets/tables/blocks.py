"""Columns of a table, with what the training rows teach about encoding them."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ..arrays import Array, Indices
from ..moments import centred, correlations, fill_with_median
from ..settings import Settings
from ..units import Feature, Kind
from .labels import Labels
from .values import Numbers


class NumberBlock:
    """Neighbouring columns of numbers, held as `(cols, rows)` so that a wide table takes few calls."""

    def __init__(self, columns: Sequence[Numbers], train: Indices | None, settings: Settings) -> None:
        """`train` is None where every row trains."""
        self.cols = len(columns)
        self.values = columns[0].values[None] if self.cols == 1 else np.array([column.values for column in columns])
        known = self.values if train is None else self.values.take(train, axis=1)
        self.fills = None
        if len(with_gaps := np.flatnonzero(np.isnan(self.values).any(axis=1))):
            known, self.fills = known.copy() if train is None else known, np.zeros((self.cols, 1))
            self.fills[with_gaps, 0] = [fill_with_median(known[index]) for index in with_gaps]
        means, spreads, _ = centred(known)
        # Centring would bring back an intercept that was declined.
        centres, scales = (means, spreads) if settings["intercept"] else (0 * means, np.hypot(means, spreads))
        if not settings["scale"]:
            centres, scales = np.zeros((2, self.cols))
        self.centres, self.scales = centres[:, None], np.where(scales > 0, scales, 1.0)[:, None]
        learnt = zip(columns, self.centres, self.scales, means[:, None], (spreads == 0).tolist(), strict=True)
        self.features = [
            Feature(column.name, column.kind, centre, scale, mean, (), column.unit, column.has_decimal_comma, constant)
            for column, centre, scale, mean, constant in learnt
        ]

    def correlations(self, standard: Array) -> Array:
        return correlations(self.values, standard)

    def encode(self, rows: slice | Indices, out: Array | None = None) -> Array:
        values = self.values[:, rows] if isinstance(rows, slice) else self.values.take(rows, axis=1)
        encoded: Array = np.subtract(values, self.centres, out=out)
        if self.fills is not None:
            np.copyto(encoded, self.fills - self.centres, where=np.isnan(encoded))
        encoded /= self.scales
        return encoded

    def entries(self, rows: Indices) -> tuple[Array, Indices]:
        """For a sparse X: each feature's values, and the block's columns in which they stand."""
        return self.encode(rows), np.arange(self.cols)[:, None]


class LabelBlock:
    """One column of labels. `codes` indexes the training rows' labels, and is -1 for any other."""

    def __init__(self, column: Labels, train: Indices | None, settings: Settings, sparse: bool) -> None:
        counts = np.bincount(column.codes if train is None else column.codes[train], minlength=len(column.levels))
        seen = np.flatnonzero(counts)
        self.cols, self.codes = len(seen), np.where(counts > 0, np.cumsum(counts > 0) - 1, -1)[column.codes]
        self.shares = counts[seen] / counts.sum()
        # Centring would fill a sparse matrix.
        is_centred = settings["scale"] and settings["intercept"] and not sparse
        self.centres = self.shares if is_centred else np.zeros(self.cols)
        spreads = np.sqrt(self.shares * (1 - self.centres))
        self.scales = np.where(spreads > 0, spreads, 1.0) if settings["scale"] else np.ones(self.cols)
        levels = tuple(column.levels[level] for level in seen)
        self.features = [
            Feature(column.name, Kind.LABEL, self.centres, self.scales, self.shares, levels, is_constant=self.cols == 1)
        ]

    def correlations(self, standard: Array) -> Array:
        counts, sums = np.bincount(self.codes + 1)[1:], np.bincount(self.codes + 1, standard)[1:]
        spreads = np.sqrt(counts * (len(standard) - counts))
        return sums / np.where(spreads > 0, spreads, np.nan)

    def encode(self, rows: slice, out: Array) -> None:
        """An unseen label is the training rows' average, on which every minimiser agrees."""
        codes = self.codes[rows]
        out[:] = ((0 - self.centres) / self.scales)[:, None]
        out[codes, np.arange(len(codes))] = ((1 - self.centres) / self.scales)[codes]
        out[:, codes < 0] = ((self.shares - self.centres) / self.scales)[:, None]

    def entries(self, rows: Indices) -> tuple[Array, Indices]:
        codes = self.codes[rows][None]
        return np.where(codes < 0, 0.0, 1 / self.scales[codes]), np.maximum(codes, 0)


Block: TypeAlias = NumberBlock | LabelBlock
