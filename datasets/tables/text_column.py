"""Numbers, dates and truth values as people write them in a column of text."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ..arrays import Array, Mask
from ..settings import Settings
from ..units import Kind
from .cells import DOTTED_MONTH, GAP_MARKS
from .dates import find_dates, find_times
from .labels import Spellings
from .numerals import Numerals, find_numerals, with_dashes_as_zeros
from .table import Column, Table, key
from .values import Numbers, floats, option, ways_out

TRUTHS = ("true", "false")


class TextColumn:
    """A column's different texts, each of which is read once. `cells` has them stripped, and null for a gap."""

    def __init__(self, table: Table, column: Column, spellings: Spellings, settings: Settings) -> None:
        self.table, self.column, self.spellings, self.settings = table, column, spellings, settings
        cells = with_dashes_as_zeros(pl.Series(spellings.texts, dtype=pl.String))
        cells = cells.str.strip_chars().str.strip_chars("\0\u200b\ufeff")
        lower = cells.str.to_lowercase()
        is_gap = lower.is_in([*GAP_MARKS, *map(key, settings["na"])])
        self.cells, self.lower = cells.set(is_gap, None), lower.set(is_gap, None)
        if self.cells.str.contains(DOTTED_MONTH).all() and self.cells.str.starts_with("0").any():
            self.cells = self.lower = self.cells.str.replace(".", "/", literal=True)
        self.is_filled: Mask = ~is_gap.to_numpy()
        self.has_values = False

    def read(self) -> Numbers | None:
        """A value for each text, or None if they are labels."""
        name, cells, lower = self.column.name, self.cells, self.lower
        if not cells.count():
            return Numbers(name, np.full(len(cells), np.nan))
        # A tick box is saved as TRUE or nothing, and the median would tick them all.
        if lower.is_in(TRUTHS).all() and (lower.drop_nulls().n_unique() > 1 or not lower.has_nulls()):
            return Numbers(name, floats(lower == "true"), Kind.BOOLEAN)
        self.refuse_padded_codes()
        has_points = self.table.trusts_points and self.table.decimal != ","
        if has_points and (plain := cells.cast(pl.Float64, strict=False)).count() == cells.count():
            return Numbers(name, floats(plain))
        numerals = find_numerals(cells, self.spellings.counts)
        if numerals.text.count() < cells.count() and (dates := self.as_dates()):
            return dates
        return self.as_numbers(numerals) if self.are_most(numerals.numeric.to_numpy()) else None

    def are_most(self, marked: Mask) -> bool:
        """By rows, or by different values: numbers are still numbers when most rows say "unknown"."""
        counts = self.spellings.counts
        self.has_values |= bool(marked.any())
        by_rows = 2 * counts[marked].sum() >= counts[self.is_filled].sum()
        return bool(by_rows or 2 * np.count_nonzero(marked) > np.count_nonzero(self.is_filled))

    def refuse_padded_codes(self) -> None:
        """01234 among others of its length is a postcode as often as it is a padded count. 01 is a month or a day."""
        is_padded = self.cells.str.contains("^0[0-9]{2,}$")
        if not is_padded.any() or self.column.name in self.settings["numeric"]:
            return
        if self.cells.str.contains(f"^[0-9]{{{len(self.cells.filter(is_padded)[0])}}}$").all():
            options = [option(name, self.column) for name in ("categorical", "numeric", "drop")]
            cause = "has a leading zero, so it could be a code, such as a postcode, or a number. Pass {}, {} or {}."
            raise self.fault(is_padded, cause.format(*options))

    def as_numbers(self, numerals: Numerals) -> Numbers:
        decimal = self.table.decimal or numerals.shown_mark()
        if decimal is None:
            doubtful = numerals.text.str.contains("[.,]")
            has_commas = numerals.text.str.contains(",", literal=True).any()
            # $1,200 is over a thousand, but so is $1.200 where the $ stands for pesos.
            is_plain = numerals.unit in ("$", "£") if has_commas else self.table.trusts_points
            if doubtful.any() and not is_plain:
                cause = "could be read with a decimal point or a decimal comma. Pass --decimal . or --decimal ,"
                raise self.fault(doubtful, f"{cause} to say which the file uses.")
        values = numerals.values(decimal or ".")
        if (strays := values.is_null() & self.cells.is_not_null()).any():
            like = self.cells.filter(values.is_not_null())
            has_other_form = like.len() and numerals.numeric.filter(strays)[0]
            raise self.stray(strays, f"a number like {like[0]}" if has_other_form else "a number")
        remark = "45% as 0.45" if numerals.unit == "%" else f"in {numerals.unit}" if numerals.unit else ""
        return Numbers(self.column.name, floats(values), Kind.NUMBER, remark, numerals.unit, decimal == ",")

    def as_dates(self) -> Numbers | None:
        dates, hours = find_dates(self.lower), find_times(self.lower)
        orders = dates.likely_orders()
        if np.isnan(hours).sum() < np.isnan(dates.readings[orders[0]]).sum():
            return self.complete(hours, Kind.TIME) if self.are_most(~np.isnan(hours)) else None
        if not self.are_most(~np.isnan(dates.readings[orders[0]])):
            return None
        order = self.settings["dates"] or orders[0]
        days = dates.readings[order]
        if len(orders) > 1 and not self.settings["dates"]:
            differs = (np.abs(days - dates.readings[orders[1]]) > 0) | np.isnan(days)
            options = " or ".join(f"--dates {order}" for order in orders)
            raise self.fault(differs, f"is a date whose day and month cannot be told apart. Pass {options}.")
        read = self.complete(days, Kind.DATE)
        has_order = not np.array_equal(dates.readings["dmy"], dates.readings["mdy"], equal_nan=True)
        remarks = [f"read as {order}"] if has_order else []
        if not self.lower.str.contains("[0-9]{4}").any():
            first, last = (np.datetime64(int(day), "D").astype("datetime64[Y]") for day in np.nanquantile(days, [0, 1]))
            remarks.append(f"years {first} to {last}" if first < last else f"year {first}")
        return replace(read, remark=", ".join(remarks))

    def complete(self, values: Array, kind: Kind) -> Numbers:
        if (strays := np.isnan(values) & self.is_filled).any():
            raise self.stray(strays, f"a {kind.name.lower()} like the rest")
        return Numbers(self.column.name, values, kind)

    def stray(self, marked: Any, expected: str) -> ValueError:
        return self.fault(marked, f"is not {expected}. {ways_out(self.column, self.settings)}")

    def fault(self, marked: Any, cause: str) -> ValueError:
        """An error that names the first row with one of the marked texts."""
        texts = pl.Series(marked).fill_null(False).to_numpy() & self.is_filled
        return self.table.fault(self.column, pl.Series(texts[self.spellings.codes]), cause)
