"""What a column holds. A column that is mostly numbers or dates must be wholly so."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from .. import limits
from ..settings import Settings
from ..units import Kind
from .cells import GAP_MARKS
from .dates import COMPACT_RANGE, DATE_START, from_compact, in_one_form
from .labels import Labels, read_labels, spellings_of
from .numerals import CURRENCY_CODES
from .table import Column, Table, key
from .text_column import TRUTHS, TextColumn
from .values import Numbers, floats, option, ways_out

_MICROSECONDS_AN_HOUR = 3.6e9
_FLOATS: dict[type, type[np.floating]] = {pl.Float16: np.float16, pl.Float32: np.float32}
_FEW_TEXTS = 100
_COULD_BE_VALUE = re.compile(rf"(?is)(?=.*\d)\W*(?:\d|[a-z]{{1,2}}[^\w\s]|{CURRENCY_CODES}|{DATE_START})")


def read_column(table: Table, column: Column, settings: Settings) -> Numbers | Labels:
    dtype = column.cells.dtype
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return as_labels(column, settings)
    read = _from_text(table, column, settings) if isinstance(dtype, pl.String) else _from_typed(table, column)
    if isinstance(read, Labels) or read.kind is not Kind.NUMBER:
        return read
    for mark in settings["na"]:
        with suppress(ValueError):
            gap = float(mark.replace(",", "." if read.has_decimal_comma else ""))
            gap = float(_FLOATS.get(type(dtype), np.float64)(gap))
            read = replace(read, values=np.where(read.values == gap, np.nan, read.values))
    least, most = np.fmin.reduce(read.values), np.fmax.reduce(read.values)
    if max(most, -least) > limits.LARGEST_CELL:
        cause = f"is not within ±{limits.LARGEST_CELL:g}. Correct the cell, or name it a gap with --na."
        raise table.fault(column, pl.Series(np.abs(read.values) > limits.LARGEST_CELL), cause)
    if most < COMPACT_RANGE[0] or read.remark or (days := from_compact(read.values)) is None:
        return read
    if (strays := np.isnan(days) & ~np.isnan(read.values)).any():
        raise table.fault(column, pl.Series(strays), f"is not a date like the rest. {ways_out(column, settings)}")
    return Numbers(column.name, days, Kind.DATE, "yyyymmdd")


def as_labels(column: Column, settings: Settings) -> Labels:
    cells = column.cells
    text = (
        cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0") if cells.dtype.is_float() else cells.cast(pl.String)
    )
    return read_labels(column.name, spellings_of(text), settings["na"])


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
    raise ValueError(
        f'{table.name}: the column "{column.name}" holds values of type {dtype}. Pass {option("drop", column)}.'
    )


def _from_text(table: Table, column: Column, settings: Settings) -> Numbers | Labels:
    if uniform := _as_written_by_programs(table, column, settings):
        return uniform
    spellings = spellings_of(column.cells)
    # A wide table often has one set of labels in thousands of columns.
    texts = frozenset(spellings.texts[:_FEW_TEXTS])
    if not (texts in table.label_sets or _are_words(spellings.texts, settings)):
        reader = TextColumn(table, column, spellings, settings)
        if read := reader.read():
            return replace(read, values=read.values[spellings.codes])
        if not reader.has_values and len(texts) < _FEW_TEXTS:
            table.label_sets.add(texts)
    return read_labels(column.name, spellings, settings["na"])


def _as_written_by_programs(table: Table, column: Column, settings: Settings) -> Numbers | None:
    """Bare numbers throughout, or dates in one form, which polars converts at once. None for anything else."""
    cells = column.cells
    first = next(filter(None, cells.head(100).to_list()), "")
    if settings["na"] or not re.match(r"[-+]?[0-9]", first):
        return None
    if len(readings := in_one_form(cells, first)) == 1:
        ((order, moments),) = readings.items()
        dates = replace(_from_typed(table, replace(column, cells=moments)), remark=order and f"read as {order}")
        return dates if not order or settings["dates"] in (None, order) else None
    has_commas = table.decimal == ","
    # Leading zeros may make a code or a month, and a point may group thousands.
    if cells.str.contains("^0[0-9]" if table.trusts_points and not has_commas else r"^0[0-9]|\.").any():
        return None
    numbers = (cells.str.replace(",", ".", literal=True) if has_commas else cells).cast(pl.Float64, strict=False)
    return _from_typed(table, replace(column, cells=numbers)) if numbers.count() == cells.count() else None


def _are_words(texts: list[str], settings: Settings) -> bool:
    """Whether none could be a number or a date, and some are neither gaps nor truth values."""
    known = {*GAP_MARKS, *TRUTHS, *map(key, settings["na"])}
    return not any(map(_COULD_BE_VALUE.match, texts)) and not known.issuperset(map(key, texts))
