"""The way back from an encoded table to the user's own units."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from .arrays import Array, Matrix
from .moments import dense_moments, sparse_moments, standardised


class Kind(StrEnum):
    """What a column holds, in the words of the notes."""

    NUMBER = "Numbers"
    BOOLEAN = "True and false, as 1 and 0"
    DATE = "Dates, as days since 1970"
    TIME = "Times, as hours"
    LABEL = "Labels, one column each"


@dataclass(frozen=True, slots=True, eq=False)
class Feature:
    """A column of the table, and its columns in X: `(value - centres) / scales`.

    Attributes:
        typical: What stands in for an unknown value: the training rows' mean, or each label's share of them.
        levels: The labels of the training rows, if it holds labels.
        unit: What the table wrote beside its numbers, such as kg or %.
        is_constant: Whether all the training rows have one value.
    """

    name: str
    kind: Kind
    centres: Array
    scales: Array
    typical: Array
    levels: tuple[str, ...] = ()
    unit: str = ""
    has_decimal_comma: bool = False
    is_constant: bool = False

    @property
    def columns(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels] or [self.name]


@dataclass(frozen=True, slots=True, eq=False)
class Units:
    """How a table became X and y.

    Attributes:
        intercept: Whether a column of ones stands before the features' columns.
        correlations: Each column's with the target, over all the rows that have it; NaN for a constant.
    """

    target: str
    target_centre: float
    target_scale: float
    intercept: bool
    features: tuple[Feature, ...]
    correlations: dict[str, float]

    @property
    def columns(self) -> list[str]:
        """The columns of X, the intercept aside."""
        return [column for feature in self.features for column in feature.columns]

    def targets(self, y: Array) -> Array:
        """`y` or `Xw` in the target's own units."""
        return self.target_centre + self.target_scale * y

    def coefficients(self, coef: Array) -> tuple[float, dict[str, float]]:
        """The intercept and each column's coefficient, in the user's units, from the coefficients on X."""
        centres, scales = self._centres_and_scales()
        slopes = coef[int(self.intercept) :] * (self.target_scale / scales)
        intercept = self.target_centre + self.target_scale * coef[0] - slopes @ centres if self.intercept else 0.0
        return float(intercept), dict(zip(self.columns, slopes.tolist(), strict=True))

    def encoded(self, values: Array) -> Array:
        """A row of X, from a value for each of `columns` in the user's units."""
        centres, scales = self._centres_and_scales()
        return np.concatenate([np.ones(int(self.intercept)), (values - centres) / scales])

    def values(self, X: Matrix, column: str) -> Array:
        """A column of X in its own units, gaps filled."""
        index = self.columns.index(column)
        stored = X[:, [index + self.intercept]]
        centres, scales = self._centres_and_scales()
        values: Array = centres[index] + scales[index] * (stored if type(X) is np.ndarray else stored.toarray())[:, 0]
        return values

    def _centres_and_scales(self) -> tuple[Array, Array]:
        centres = np.concatenate([feature.centres for feature in self.features])
        return centres, np.concatenate([feature.scales for feature in self.features])


def plain_units(X: Matrix, y: Array, names: Sequence[str]) -> Units:
    """The units of a bare matrix, whose columns stand for themselves."""
    names = names or [f"x{number + 1}" for number in range(X.shape[1])]
    moments = dense_moments if isinstance(X, np.ndarray) else sparse_moments
    means, correlations = moments(X, standardised(y.astype(np.float64, copy=False)))
    zero, one = np.zeros(1), np.ones(1)
    features = (Feature(name, Kind.NUMBER, zero, one, mean) for name, mean in zip(names, means[:, None], strict=True))
    return Units("y", 0.0, 1.0, False, tuple(features), dict(zip(names, correlations.tolist(), strict=True)))
