"""What a column holds. A column that is mostly numbers or dates must be wholly so."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from .. import limits
from ..arrays import Array
from ..settings import Settings
from ..units import Kind
from .cells import DOTTED_MONTH, GAP_MARKS
from .dates import find_dates, find_times, from_compact
from .labels import Labels, distinct, read_labels
from .numerals import Numerals, find_numerals, with_dashes_as_zeros
from .table import Column, Table, key

_MICROSECONDS_AN_HOUR = 3.6e9


@dataclass(frozen=True, slots=True, eq=False)
class Numbers:
    """`values` has NaN for a gap. `remark` tells how they were read, where that was not plain."""

    name: str
    values: Array
    kind: Kind = Kind.NUMBER
    remark: str = ""
    unit: str = ""
    has_decimal_comma: bool = False


def read_column(table: Table, column: Column, settings: Settings) -> Numbers | Labels:
    dtype = column.cells.dtype
    if dtype in (pl.Categorical, pl.Enum):
        return as_labels(column, settings)
    read = _from_text(table, column, settings) if dtype == pl.String else _from_typed(table, column)
    if isinstance(read, Labels):
        return read
    values = read.values
    for mark in settings["na"] if read.kind is Kind.NUMBER else ():
        with suppress(ValueError):
            gap = float(mark.replace(",", "." if table.decimal == "," or read.has_decimal_comma else ""))
            values = np.where(values == (float(np.float32(gap)) if dtype == pl.Float32 else gap), np.nan, values)
    if max(np.fmax.reduce(values), -np.fmin.reduce(values)) > limits.LARGEST_CELL:
        cause = f"is not within ±{limits.LARGEST_CELL:g}. Correct the cell, or name it a gap with --na."
        raise table.fault(column, pl.Series(np.abs(values) > limits.LARGEST_CELL), cause)
    if read.kind is Kind.NUMBER and not read.remark and (days := from_compact(values)) is not None:
        if (strays := np.isnan(days) & ~np.isnan(values)).any():
            cause = f"is not a date like the rest. {_ways_out(table, column, settings)}"
            raise table.fault(column, pl.Series(strays), cause)
        return Numbers(column.name, days, Kind.DATE, "yyyymmdd")
    return replace(read, values=values, has_decimal_comma=read.has_decimal_comma or table.decimal == ",")


def as_labels(column: Column, settings: Settings) -> Labels:
    cells = column.cells
    text = (
        cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0") if cells.dtype.is_float() else cells.cast(pl.String)
    )
    return read_labels(column.name, text, settings["na"])


def _from_typed(table: Table, column: Column) -> Numbers:
    cells, dtype = column.cells, column.cells.dtype
    if dtype in (pl.Date, pl.Datetime):
        return Numbers(column.name, _floats(cells.dt.epoch("us")) / (24 * _MICROSECONDS_AN_HOUR), Kind.DATE)
    if dtype in (pl.Time, pl.Duration):
        microseconds = cells.cast(pl.Duration("us")).dt.total_microseconds()
        return Numbers(column.name, _floats(microseconds) / _MICROSECONDS_AN_HOUR, Kind.TIME)
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return Numbers(column.name, _floats(cells), Kind.BOOLEAN if dtype == pl.Boolean else Kind.NUMBER)
    raise ValueError(
        f'{table.name}: the column "{column.name}" holds values of type {dtype}. Pass {_option("drop", column)}.'
    )


def _from_text(table: Table, column: Column, settings: Settings) -> Numbers | Labels:
    cells = with_dashes_as_zeros(column.cells).str.strip_chars().str.strip_chars("\0\u200b\ufeff")
    lower = cells.str.to_lowercase()
    is_gap = lower.is_in([*GAP_MARKS, *map(key, settings["na"])]).fill_null(True)
    cells, lower = cells.set(is_gap, None), lower.set(is_gap, None)
    if not cells.count():
        return Numbers(column.name, np.full(len(cells), np.nan))
    # A tick box is saved as TRUE or nothing, and the median would tick them all.
    if lower.is_in(["true", "false"]).all() and (lower.drop_nulls().n_unique() > 1 or not lower.has_nulls()):
        return Numbers(column.name, _floats(lower == "true"), Kind.BOOLEAN)
    if not column.cells.str.contains(r"\d").any():
        return as_labels(column, settings)
    if cells.str.contains(DOTTED_MONTH).all() and cells.str.starts_with("0").any():
        cells = lower = cells.str.replace(".", "/", literal=True)
    if table.trusts_points and (plain := cells.cast(pl.Float64, strict=False)).count() == cells.count():
        return Numbers(column.name, _floats(plain))
    numerals = find_numerals(cells)
    if numerals.text.count() < cells.count() and (dates := _as_dates(table, column, lower, settings)):
        return dates
    if _are_most(numerals.numeric, cells):
        return _as_numbers(table, column, cells, numerals, settings)
    return as_labels(column, settings)


def _are_most(marked: pl.Series, cells: pl.Series) -> bool:
    """By rows, or by different values: numbers are still numbers when most rows say "unknown"."""
    if 2 * marked.sum() >= cells.count():
        return True
    return marked.any() and cells.filter(marked).n_unique() > cells.filter(~marked).drop_nulls().n_unique()


def _as_numbers(table: Table, column: Column, cells: pl.Series, numerals: Numerals, settings: Settings) -> Numbers:
    decimal = table.decimal or numerals.shown_mark()
    if decimal is None:
        doubtful = numerals.text.str.contains("[.,]").fill_null(False)
        has_commas = numerals.text.str.contains(",", literal=True).any()
        # $1,200 is over a thousand, but so is $1.200 where the $ stands for pesos.
        is_plain = numerals.unit in ("$", "£") if has_commas else table.trusts_points
        if doubtful.any() and not is_plain:
            cause = "could be read with a decimal point or a decimal comma. Pass --decimal . or --decimal ,"
            raise table.fault(column, doubtful, f"{cause} to say which the file uses.")
    values = numerals.values(decimal or ".")
    if (strays := values.is_null() & cells.is_not_null()).any():
        like = cells.filter(values.is_not_null())
        what = (
            f"is not a number like {like[0]}"
            if like.len() and numerals.numeric.filter(strays)[0]
            else "is not a number"
        )
        raise table.fault(column, strays, f"{what}. {_ways_out(table, column, settings)}")
    remark = "45% as 0.45" if numerals.unit == "%" else f"in {numerals.unit}" if numerals.unit else ""
    return Numbers(column.name, _floats(values), Kind.NUMBER, remark, numerals.unit, decimal == ",")


def _as_dates(table: Table, column: Column, cells: pl.Series, settings: Settings) -> Numbers | None:
    texts, codes = distinct(cells.fill_null(""))
    dates, hours = find_dates(texts), find_times(texts)
    orders = dates.likely_orders()
    order = settings["dates"] or orders[0]
    values, kind = dates.readings[orders[0]], Kind.DATE
    if np.isnan(hours).sum() < np.isnan(values).sum():
        values, kind = hours, Kind.TIME
    if not _are_most(pl.Series(~np.isnan(values)[codes]), cells):
        return None
    if kind is Kind.DATE:
        values = dates.readings[order]
        if len(orders) > 1 and not settings["dates"]:
            differs = pl.Series((np.abs(values - dates.readings[orders[1]]) > 0)[codes] | np.isnan(values)[codes])
            options = " or ".join(f"--dates {order}" for order in orders)
            cause = f"is a date whose day and month cannot be told apart. Pass {options}."
            raise table.fault(column, differs & cells.is_not_null(), cause)
    if (strays := pl.Series(np.isnan(values)[codes]) & cells.is_not_null()).any():
        raise table.fault(
            column, strays, f"is not a {kind.name.lower()} like the rest. {_ways_out(table, column, settings)}"
        )
    has_order = kind is Kind.DATE and not np.array_equal(dates.readings["dmy"], dates.readings["mdy"], equal_nan=True)
    remarks = [f"read as {order}"] if has_order else []
    if kind is Kind.DATE and not texts.str.contains("[0-9]{4}").any():
        first, last = (np.datetime64(int(day), "D").astype("datetime64[Y]") for day in np.nanquantile(values, [0, 1]))
        remarks.append(f"years {first} to {last}" if first < last else f"year {first}")
    return Numbers(column.name, values[codes], kind, ", ".join(remarks))


def _ways_out(table: Table, column: Column, settings: Settings) -> str:
    if settings["target"] is None or column is table.find(settings["target"]):
        return "Correct the cell, or name it a gap with --na."
    options = f"{_option('drop', column)} or {_option('categorical', column)}"
    return f"Correct the cell, name it a gap with --na, or pass {options}."


def _option(name: str, column: Column) -> str:
    return f"--{name} {shlex.quote(column.name) if column.name == column.heading else column.number}"


def _floats(cells: pl.Series) -> Array:
    return cells.cast(pl.Float64).to_numpy()
