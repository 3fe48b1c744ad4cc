"""A row that the user types, encoded as the table's rows were."""

import re
from collections.abc import Mapping
from numbers import Real

import numpy as np
import polars as pl

from ..arrays import Array
from ..settings import TABLE_FILE, Settings
from ..units import Feature, Kind, Units
from ..wording import listed, quoted
from .columns import read_numbers
from .labels import BLANK
from .table import Column, Table, named_columns, tidy
from .values import Numbers

_HALF_A_CENTURY = 50 * 365
_EXAMPLES = {Kind.DATE: "a date such as 2024-01-31", Kind.TIME: "a time such as 18:30"}


def encode_row(units: Units, given: Mapping[str, object], settings: Settings) -> tuple[Array, tuple[str, ...]]:
    """A row of X, and a note on the features that were not given."""
    names = [feature.name for feature in units.features]
    model = Table("The model", named_columns(names, [pl.Series([""])] * len(names), ""), np.ones(1, int), "")
    values = {column.name: value for column, value in zip(model.find(given), given.values(), strict=True)}
    parts = [
        _values(feature, values[feature.name], settings) if feature.name in values else feature.typical
        for feature in units.features
    ]
    assumed = [name for name in names if name not in values]
    notes = (f"The prediction takes the training rows' average for: {listed(assumed)}.",) if assumed else ()
    return units.encoded(np.concatenate(parts)), notes


def _values(feature: Feature, value: object, settings: Settings) -> Array:
    text = str(value)
    if feature.kind is Kind.LABEL:
        return _one_hot(feature, text if text in feature.levels else text.removesuffix(".0"))
    column = Column(feature.name, feature.name, 1, pl.Series([float(value) if isinstance(value, Real) else text]))
    # People type 1.5 whatever their file has, so only 1.500 is in doubt.
    decimal = settings.get("decimal") if re.search(r"[.,]\d{3}\b", text) else None
    table = Table(
        "--predict", (column,), np.ones(1, int), "", (), decimal, decimal != "," and not feature.has_decimal_comma
    )
    read = read_numbers(table, column, {**TABLE_FILE, "dates": settings.get("dates"), "numeric": [feature.name]})
    kinds = {Kind.NUMBER, Kind.BOOLEAN} if feature.kind in (Kind.NUMBER, Kind.BOOLEAN) else {feature.kind}
    if read is None or read.kind not in kinds or np.isnan(read.values[0]):
        raise ValueError(
            f"To predict, {feature.name} must be {_EXAMPLES.get(feature.kind, 'a number')}, not {quoted(text)}."
        )
    if advice := _mismatch(feature, read, text):
        raise ValueError(f"To predict, write {feature.name} {advice}, not as {quoted(text)}.")
    return read.values


def _mismatch(feature: Feature, read: Numbers, text: str) -> str:
    """How to write a value that seems to be on another scale than its column; empty if it does not."""
    value, typical = read.values[0], feature.typical[0]
    if read.unit and feature.unit and read.unit.removesuffix("s") != feature.unit.removesuffix("s"):
        return f"in {feature.unit}, as the table does"
    if feature.unit == "%" and not read.unit and abs(value) >= 1:
        return "with %, as the table does"
    if read.unit == "%" and not feature.unit and abs(typical) > 1:
        return "without %, as the table does"
    if feature.kind is Kind.DATE and not re.search(r"\d{4}", text) and abs(value - typical) > _HALF_A_CENTURY:
        return "with all four digits of its year"
    if feature.kind is Kind.TIME and text.count(":") == 1 and value > 20 * typical:
        return "in hours, minutes and seconds"
    return ""


def _one_hot(feature: Feature, text: str) -> Array:
    """The label as it is written, or else the only one that differs from it in letter case."""
    text = tidy(text) or BLANK
    fold = str if text in feature.levels else str.lower
    hot = np.array([fold(level) == fold(text) for level in feature.levels], np.float64)
    if hot.sum() != 1:
        raise ValueError(f"No training row has {quoted(text)} as {feature.name}. They have: {listed(feature.levels)}.")
    return hot
