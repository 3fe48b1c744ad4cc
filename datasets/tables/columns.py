"""What a column holds. A column that is mostly numbers or dates must be wholly so."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from .. import limits
from ..arrays import Array
from ..questions import Option, Question
from ..settings import Settings
from ..units import Kind
from .cells import DOTTED_MONTH, is_gap, is_value
from .dates import from_compact
from .numerals import to_floats
from .table import Column, Table, key, tidy
from .text_column import TextColumn
from .values import Numbers

_MICROSECONDS_AN_HOUR = 3.6e9
_SAMPLE = 300
_FLOATS: dict[type, type[np.floating]] = {pl.Float16: np.float16, pl.Float32: np.float32}


def read_numbers(table: Table, column: Column, settings: Settings) -> Numbers | None:
    """None for a column of labels or other text."""
    if isinstance(dtype := column.cells.dtype, pl.Categorical | pl.Enum):
        as_text = replace(column, cells=column.cells.cast(pl.String))
        return read_numbers(table, as_text, settings) if column.name in settings["numeric"] else None
    read = _from_text(table, column, settings) if isinstance(dtype, pl.String) else _from_typed(table, column)
    if read is None or read.kind is not Kind.NUMBER:
        return read
    for mark in settings["na"]:
        with suppress(ValueError):
            gap = float(mark.replace(",", "." if read.has_decimal_comma else ""))
            gap = float(_FLOATS.get(type(dtype), np.float64)(gap))
            read = replace(read, values=np.where(read.values == gap, np.nan, read.values))
    if max(np.fmax.reduce(read.values), -np.fmin.reduce(read.values)) > limits.LARGEST_CELL:
        is_huge = np.abs(read.values) > limits.LARGEST_CELL
        raise table.stray(column, is_huge, f"within ±{limits.LARGEST_CELL:g}", settings)
    if read.remark or (days := from_compact(read.values)) is None:
        return read
    if (strays := np.isnan(days) & ~np.isnan(read.values)).any():
        raise table.stray(column, strays, "a date like the rest", settings)
    return Numbers(column.name, days, Kind.DATE, "yyyymmdd")


def _from_typed(table: Table, column: Column) -> Numbers:
    cells, dtype = column.cells, column.cells.dtype
    if dtype.is_numeric() or isinstance(dtype, pl.Null):
        epsilon = float(np.finfo(_FLOATS.get(type(dtype), np.float64)).eps)
        return Numbers(column.name, floats(cells), has_decimal_comma=table.decimal == ",", epsilon=epsilon)
    if dtype == pl.Boolean:
        return Numbers(column.name, floats(cells), Kind.BOOLEAN)
    if dtype in (pl.Date, pl.Datetime):
        return Numbers(column.name, floats(cells.dt.epoch("us")) / (24 * _MICROSECONDS_AN_HOUR), Kind.DATE)
    if dtype in (pl.Time, pl.Duration):
        microseconds = cells.cast(pl.Duration("us")).dt.total_microseconds()
        return Numbers(column.name, floats(microseconds) / _MICROSECONDS_AN_HOUR, Kind.TIME)
    cause = f'{table.name}: the column "{column.name}" holds values of type {dtype}.'
    raise Question(cause, [Option("drop", column.name)])


def floats(cells: pl.Series) -> Array:
    return (cells if isinstance(cells.dtype, pl.Float64) else cells.cast(pl.Float64)).to_numpy()


def _from_text(table: Table, column: Column, settings: Settings) -> Numbers | None:
    if (numbers := _bare_numbers(table, column.cells)) is not None:
        return Numbers(column.name, floats(numbers), has_decimal_comma=table.decimal == ",")
    marks = set(map(key, settings["na"]))

    def has_values(cells: pl.Series) -> bool:
        sample = set(cells.drop_nulls().sample(min(cells.count(), _SAMPLE), seed=0))
        return any(is_value(tidy(text), longest_unit=20) or key(text) in marks for text in sample)

    # Values that are most of a column, by rows or by different texts, cannot all miss a sample.
    if has_values(column.cells) or (table.rows > _SAMPLE and has_values(column.cells.unique(maintain_order=True))):
        return TextColumn(table, column, settings).read()
    return None


def _bare_numbers(table: Table, cells: pl.Series) -> pl.Series | None:
    """The numbers of a column that has nothing else but gaps, as most have. None where its texts need a closer look."""
    head = [cell for cell in cells.head(20).to_list() if cell]
    first = next((cell.strip() for cell in head if not is_gap(cell)), "0")
    if first[0] not in "+-.,0123456789":
        return None
    cells = cells.str.strip_chars_start(" ") if any(cell[0] == " " for cell in head) else cells
    # Leading zeros may make a code or a month, and a point may group thousands.
    if re.match(f"[0-9]{{3,}}$|{DOTTED_MONTH}", first) and cells.str.contains("^0[0-9]").any():
        return None
    if not table.trusts_points and cells.str.contains(".", literal=True).any():
        return None
    numbers = to_floats(cells, table.decimal)
    is_whole = numbers.null_count() == cells.null_count()
    return numbers if is_whole or all(map(is_gap, cells.filter(numbers.is_null()).drop_nulls().unique())) else None
