"""Read a column of rows to predict as the feature that it was in training. Nothing is inferred anew."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..arrays import Array, Indices, Mask
from ..encode.columns import BLANK, NumericColumn
from ..settings import Settings
from ..tables.infer.categorical import loose_key, spellings_of
from ..tables.infer.numeric import first_not_of_kind, read_values
from ..tables.parse.dates import days_of_yyyymmdd
from ..tables.parse.strings import normalised
from ..tables.table import RawColumn, RawTable
from ..transform import ColumnKind, Feature, TableSource

UNSEEN = -1
_EXPECTED = {
    ColumnKind.DATE: "a date such as 2024-01-31",
    ColumnKind.TIME: "a time such as 18:30",
    ColumnKind.BOOLEAN: "true or false",
}


def expected_of(feature: Feature) -> str:
    return _EXPECTED.get(feature.kind, "a number")


def has_kind_of(feature: Feature, parsed: NumericColumn) -> bool:
    interchangeable = {ColumnKind.NUMBER, ColumnKind.BOOLEAN}
    return parsed.kind is feature.kind or {parsed.kind, feature.kind} == interchangeable


def advice_on_unit(feature: Feature, parsed: NumericColumn) -> tuple[str, Mask] | None:
    """How to write values that seem to have another unit than their feature, and which those are."""
    unit, usual = parsed.format.unit, feature.format.unit
    if unit and usual and unit.removesuffix("s") != usual.removesuffix("s"):
        return f"in {usual}", ~np.isnan(parsed.values)
    if usual == "%" and not unit and (is_large := np.abs(parsed.values) >= 1).any():
        return "with %", is_large
    if unit == "%" and not usual and abs(feature.means[0]) > 1:
        return "without %", ~np.isnan(parsed.values)
    return None


def read_known_values(
    table: RawTable, column: RawColumn, feature: Feature, source: TableSource, settings: Settings
) -> Array:
    """The column's numbers, dates, times or booleans, with NaN for each missing one."""
    # As for a target, its errors must not offer to drop the column or to read it as categories.
    settings = {**settings, "target": column.name, "numeric": (column.name,)}
    if column.cells.dtype == pl.String:
        table = _with_training_dialect(table, column, feature, source)
    parsed = read_values(table, column, settings, feature)
    if parsed is not None and parsed.kind is ColumnKind.NUMBER and feature.kind is ColumnKind.DATE:
        days = days_of_yyyymmdd(parsed.values)
        if (is_invalid := np.isnan(days) & ~np.isnan(parsed.values)).any():
            cell = table.describe_cell(column, is_invalid)
            raise ValueError(f"{cell} is a number, but the training rows had dates. Save the column as dates.")
        return days
    if parsed is None or not (has_kind_of(feature, parsed) or np.isnan(parsed.values).all()):
        cell = table.describe_cell(column, first_not_of_kind(table, column, feature.kind, settings))
        raise ValueError(f"{cell} is not {expected_of(feature)}. Correct the cell, or mark it as missing with --na.")
    if found := advice_on_unit(feature, parsed):
        advice, is_marked = found
        raise ValueError(f"{table.describe_cell(column, is_marked)} must be written {advice}, as in the training rows.")
    return parsed.values


def _with_training_dialect(table: RawTable, column: RawColumn, feature: Feature, source: TableSource) -> RawTable:
    """Settle what 1.234 and 1,234 mean, for a column in which no number proves the decimal mark."""
    mark = source.settings.get("decimal") or feature.format.decimal
    is_written_alike = table.separator == source.separator or "decimal" in source.settings
    if mark == "," and not is_written_alike:
        # A program that does not separate by commas would hardly group thousands with them.
        is_written_alike = table.separator != "," and not column.cells.str.contains(".", literal=True).any()
    if table.decimal:
        return table
    if mark and is_written_alike:
        return replace(table, usual_decimal=mark, point_is_decimal=mark == ".")
    if mark == ",":
        return replace(table, point_is_decimal=table.separator in (",", " "))
    return replace(table, point_is_decimal=table.point_is_decimal or table.separator != ";")


def read_known_categories(column: RawColumn, feature: Feature, settings: Settings) -> tuple[Indices, list[str]]:
    """Each row's index among the feature's categories or `UNSEEN`, and the spellings of the unseen ones.

    Another program may write a category in another way: 01067 as 1067, 1,5 as 1.5, TRUE as true, NA as an empty cell.
    """
    spellings, spelling_codes = spellings_of(column.cells, is_declared=False, settings=settings)
    spellings = [normalised(spelling) or BLANK for spelling in spellings]
    code_of = {category: code for code, category in enumerate(feature.categories)}
    if not code_of.keys() >= set(spellings):
        ignores_case = feature.format.ignores_case
        by_key = {loose_key(category, ignores_case): code for category, code in code_of.items()}
        for spelling in spellings:
            key = loose_key(spelling, ignores_case)
            code_of.setdefault(spelling, UNSEEN if key in feature.format.shared_keys else by_key.get(key, UNSEEN))
    codes = np.array([code_of[spelling] for spelling in spellings])
    unseen = [spelling for spelling in dict.fromkeys(spellings) if code_of[spelling] == UNSEEN]
    return codes[spelling_codes], unseen
