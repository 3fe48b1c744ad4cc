"""Numbers, dates and truth values as people write them in a column of text."""

import numpy as np
import polars as pl

from ..arrays import Array, Mask
from ..questions import Option, Question
from ..settings import Settings
from ..units import Kind
from .cells import DOTTED_MONTH, GAP_MARKS, TRUTHS
from .dates import find_dates, find_times, likely_orders
from .numerals import Numerals, with_dashes_as_zeros
from .shapes import Shapes
from .table import Column, Table, key
from .values import Numbers


class TextColumn:
    """`cells` has a column's texts stripped, and null for a gap."""

    def __init__(self, table: Table, column: Column, settings: Settings) -> None:
        self.table, self.column, self.settings = table, column, settings
        cells = with_dashes_as_zeros(column.cells).str.strip_chars().str.strip_chars("\0\u200b\ufeff")
        marks = [*GAP_MARKS, *map(key, settings["na"]), *map(str.lower, settings["na"])]
        self.is_filled: Mask = ~cells.str.to_lowercase().is_in(marks).fill_null(True).to_numpy()
        self.cells = cells.set(pl.Series(~self.is_filled), None)
        if self.cells.str.contains(DOTTED_MONTH).all() and self.cells.str.starts_with("0").any():
            self.cells = self.cells.str.replace(".", "/", literal=True)
        self.shapes = Shapes(self.cells)

    def read(self) -> Numbers | None:
        """None if the cells are labels."""
        if not self.is_filled.any():
            return Numbers(self.column.name, np.full(len(self.cells), np.nan))
        words = [text.lower() for text in self.shapes.texts]
        # A tick box is saved as TRUE or nothing, and the median would tick them all.
        if {*words} - {""} == {*TRUTHS} or {*words} < {*TRUTHS}:
            truths = self.shapes.by_row([float(word == "true") if word else np.nan for word in words])
            return Numbers(self.column.name, truths, Kind.BOOLEAN)
        self.refuse_padded_codes()
        return self.as_dates() or self.as_numbers()

    def are_most(self, marked: Mask) -> bool:
        """By rows, or by different values: numbers are still numbers when most rows say "unknown"."""
        if 2 * marked.sum() >= self.is_filled.sum():
            return True
        return 2 * self.cells.filter(pl.Series(marked)).n_unique() > self.cells.drop_nulls().n_unique()

    def refuse_padded_codes(self) -> None:
        """01234 among others of its length is a postcode as often as it is a padded count. 01 is a month or a day."""
        shape, *others = filter(None, self.shapes.texts)
        if others or len(shape) < 3 or not shape.isdigit() or self.column.name in self.settings["numeric"]:
            return
        if (is_padded := self.cells.str.starts_with("0")).any():
            is_identifier = 2 * self.cells.n_unique() > self.table.rows + 1
            ways = ("drop", "categorical", "numeric") if is_identifier else ("categorical", "numeric", "drop")
            cause = "has a leading zero, so it could be a code, such as a postcode, or a number."
            raise self.question(is_padded, cause, [Option(way, self.column.name) for way in ways])

    def as_numbers(self) -> Numbers | None:
        numerals = Numerals(self.shapes)
        if not self.are_most(numerals.is_numeric):
            return None
        decimal, unit = self.table.decimal or numerals.shown_mark(), numerals.unit
        if decimal is None and (is_doubtful := (digits := numerals.digits(".")).str.contains("[.,]")).any():
            # $1,200 is over a thousand, but so is $1.200 where the $ stands for pesos.
            is_plain = unit in ("$", "£") if digits.str.contains(",").any() else self.table.trusts_points
            if not is_plain:
                cause = "could be read with a decimal point or a decimal comma."
                raise self.question(is_doubtful, cause, [Option("decimal", "."), Option("decimal", ",")])
        values = numerals.values(decimal or ".")
        is_read = ~np.isnan(values)
        has_other_form = is_read.any() and (numerals.is_numeric & ~is_read).any()
        self.require_all(values, f"a number like {self.cells[int(is_read.argmax())]}" if has_other_form else "a number")
        remark = "45% as 0.45" if unit == "%" else f"in {unit}" if unit else ""
        return Numbers(self.column.name, values, Kind.NUMBER, remark, unit, decimal == ",")

    def as_dates(self) -> Numbers | None:
        readings = find_dates(self.shapes)
        orders = likely_orders(readings)
        is_date = ~np.isnan(readings[orders[0]])
        hours = find_times(self.shapes) if (is_date != self.is_filled).any() else np.empty(0)
        if (is_time := ~np.isnan(hours)).sum() > is_date.sum():
            if not self.are_most(is_time):
                return None
            self.require_all(hours, "a time like the rest")
            return Numbers(self.column.name, hours, Kind.TIME)
        if not self.are_most(is_date):
            return None
        order = self.settings["dates"] or orders[0]
        days = readings[order]
        if len(orders) > 1 and not self.settings["dates"]:
            differs = pl.Series(self.is_filled & (days != readings[orders[1]]))
            options = [Option("dates", order) for order in orders]
            raise self.question(differs, "is a date whose day and month cannot be told apart.", options)
        self.require_all(days, "a date like the rest")
        remarks = [] if np.array_equal(readings["dmy"], readings["mdy"], equal_nan=True) else [f"read as {order}"]
        if not self.cells.str.contains("[0-9]{4}").any():
            first, last = (np.datetime64(int(day), "D").astype("datetime64[Y]") for day in np.nanquantile(days, [0, 1]))
            remarks.append(f"years {first} to {last}" if first < last else f"year {first}")
        return Numbers(self.column.name, days, Kind.DATE, ", ".join(remarks))

    def require_all(self, values: Array, expected: str) -> None:
        if (strays := np.isnan(values) & self.is_filled).any():
            raise self.table.stray(self.column, strays, expected, self.settings)

    def question(self, marked: pl.Series, cause: str, options: list[Option]) -> Question:
        return Question(f"{self.table.cell(self.column, marked.fill_null(False).to_numpy())} {cause}", options)
