"""A table's cells under its column names, before anything is made of them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import polars as pl

from .. import limits
from ..arrays import Indices, Mask
from ..wording import listed, quoted

# Runs of spaces, control characters and zero-width marks.
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]+")


def tidy(text: str) -> str:
    """Text as it is shown: accents composed, single spaces."""
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    return _BLANKS.sub(" ", unicodedata.normalize("NFC", text)).strip()


def key(text: str) -> str:
    """Text as it is compared."""
    return tidy(text).lower()


def name_key(name: str) -> str:
    """`key`, without the mark that `numpy.savetxt` puts before a header, or apostrophes as quotes."""
    return key(name).removeprefix("# ").strip("'")


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    """`number` is its place in the file, from 1. `heading` is its name there: empty for none, perhaps repeated."""

    name: str
    heading: str
    number: int
    cells: pl.Series


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """Columns of cells, as text or in the types that the source gave them.

    Attributes:
        row_numbers: Each row's number in the source, from 1, for messages.
        form: How it was stored, in words.
        decimal: The decimal mark that the file as a whole shows, if it shows one.
        trusts_points: Whether 1.234 is a fraction where nothing shows it. It need not be between semicolons or tabs.
        label_sets: The texts of columns in which no number or date has been found.
    """

    name: str
    columns: tuple[Column, ...]
    row_numbers: Indices
    form: str
    notes: tuple[str, ...] = ()
    decimal: str | None = None
    trusts_points: bool = True
    label_sets: set[frozenset[str]] = field(default_factory=set)

    @property
    def rows(self) -> int:
        return len(self.row_numbers)

    def keep(self, rows: Mask) -> "Table":
        if rows.all():
            return self
        mask = pl.Series(rows)
        columns = tuple(replace(column, cells=column.cells.filter(mask)) for column in self.columns)
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def find(self, wanted: Iterable[Any]) -> list[Column]:
        """The columns of those names, whatever their case and spacing, or else of those numbers."""

        @cache
        def index(is_exact: bool) -> dict[str, list[Column]]:
            named = defaultdict(list)
            for column in self.columns:
                named[(column.heading or column.name) if is_exact else name_key(column.name)].append(column)
            return {str(column.number): [column] for column in self.columns if not is_exact} | named

        columns = []
        for text in map(str, wanted):
            found = index(True).get(tidy(text)) or index(False).get(name_key(text))
            if not found:
                raise ValueError(f"{self.name} has no column {quoted(text)}. {self.choices()}")
            if len(found) > 1:
                numbers = listed([str(column.number) for column in found])
                raise ValueError(f"{self.name} has several columns called {quoted(text)}. Give its number: {numbers}.")
            columns += found
        return columns

    def choices(self) -> str:
        if any(column.heading for column in self.columns):
            names = listed([column.name for column in self.columns], 40)
            return f"Its columns are: {names}.{'' if names.isascii() else ' If those are garbled, pass --encoding.'}"
        return f"It has no header: give a number from 1 to {len(self.columns)}, or the header's row with --header."

    def fault(self, column: Column, cells: pl.Series, cause: str) -> ValueError:
        """An error that names the first of the column's cells that `cells` marks."""
        row = cells.arg_true()[0]
        place = f"{self.name}, row {self.row_numbers[row]}, column {quoted(column.name)}"
        return ValueError(f"{place}: {quoted(column.cells[row])} {cause}")


def named_columns(headings: Sequence[str], cells: Iterable[pl.Series], source: str) -> tuple[Column, ...]:
    """Give every column a name of its own."""
    limits.require_columns(len(headings), source)
    headings = [tidy(heading) for heading in headings]
    uses = Counter(headings)
    # An unnamed column must not take a name that another has.
    blank = "column {}" if not any(heading.startswith("column ") for heading in uses) else "(column {})"
    return tuple(
        Column(
            blank.format(number) if not heading else heading if uses[heading] == 1 else f"{heading} (column {number})",
            heading,
            number,
            series,
        )
        for number, (heading, series) in enumerate(zip(headings, cells, strict=True), 1)
    )
