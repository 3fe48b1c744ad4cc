"""A row that the user types, encoded as the table's rows were."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from ..arrays import Array
from ..settings import TABLE_FILE, Settings
from ..units import Feature, Kind, Units
from ..wording import listed, quoted
from .columns import Numbers, read_column
from .labels import BLANK
from .table import Column, Table, key, named_columns


def encode_row(units: Units, given: Mapping[str, object], settings: Settings) -> tuple[Array, tuple[str, ...]]:
    """A row of X, and a note on the features that were not given."""
    names = [feature.name for feature in units.features]
    model = Table("The model", named_columns(names, [pl.Series([""])] * len(names), ""), np.ones(1, int), "")
    texts = {model.find(name).name: str(value) for name, value in given.items()}
    parts = [
        (
            (_values(feature, texts[feature.name], settings) if feature.name in texts else feature.typical)
            - feature.centres
        )
        / feature.scales
        for feature in units.features
    ]
    assumed = [name for name in names if name not in texts]
    notes = (f"The prediction takes the training rows' average for: {listed(assumed)}.",) if assumed else ()
    return np.concatenate([np.ones(int(units.intercept)), *parts]), notes


def _values(feature: Feature, text: str, settings: Settings) -> Array:
    if feature.kind is Kind.LABEL:
        hot = np.array([key(level) == (key(text) or BLANK) for level in feature.levels], np.float64)
        if not hot.any():
            raise ValueError(
                f"No training row has {quoted(text)} as {feature.name}. They have: {listed(feature.levels)}."
            )
        return hot
    column = Column(feature.name, feature.name, 1, pl.Series([text]))
    table = Table(
        "--predict",
        (column,),
        np.ones(1, int),
        "",
        decimal=settings.get("decimal"),
        trusts_points=settings.get("decimal") != ",",
    )
    read = read_column(table, column, {**TABLE_FILE, "dates": settings.get("dates")})
    kinds = {Kind.NUMBER, Kind.BOOLEAN} if feature.kind in (Kind.NUMBER, Kind.BOOLEAN) else {feature.kind}
    if not isinstance(read, Numbers) or read.kind not in kinds or np.isnan(read.values[0]):
        example = {Kind.DATE: "a date such as 2024-01-31", Kind.TIME: "a time such as 18:30"}.get(
            feature.kind, "a number"
        )
        raise ValueError(f"To predict, {feature.name} must be {example}, not {quoted(text)}.")
    return read.values
