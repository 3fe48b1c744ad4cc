"""A table's cells under its column names, before anything is made of them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from .. import limits
from ..arrays import Indices, Mask
from ..questions import Option, Question
from ..wording import listed, quoted

# Runs of spaces, control characters and zero-width marks.
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]+")
SECOND_TABLE = "If a second table starts there, save each table in a file or a sheet of its own."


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
    """`number` is its place in the file, from 1. `heading` is its name there: empty for none, perhaps repeated.

    Under a header of several rows, `parts` has the cell of each.
    """

    name: str
    heading: str
    number: int
    cells: pl.Series
    parts: Sequence[str] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    """Columns of cells, as text or in the types that the source gave them.

    Attributes:
        row_numbers: Each row's number in the source, from 1, for messages.
        form: How it was stored, in words.
        decimal: The decimal mark that the file as a whole shows, if it shows one.
        trusts_points: Whether 1.234 is a fraction where nothing shows it. It need not be between semicolons or tabs.
    """

    name: str
    columns: tuple[Column, ...]
    row_numbers: Indices
    form: str
    notes: tuple[str, ...] = ()
    decimal: str | None = None
    trusts_points: bool = True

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

    def find(self, wanted: Collection[Any], setting: str = "") -> list[Column]:
        """The columns of those names, whatever their case and spacing, or else of those numbers.

        A name that several columns have is a question about `setting`, if there is one, and otherwise an error.
        """
        exact, loose, partial = defaultdict(list), defaultdict(list), defaultdict(list)
        for column in self.columns if wanted else ():
            exact[column.heading or column.name].append(column)
            loose[name_key(column.name)].append(column)
            for part in set(map(name_key, column.parts)):
                partial[part].append(column)
        numbered = {str(column.number): [column] for column in self.columns if wanted}

        columns = []
        for text in map(str, wanted):
            found = exact[tidy(text)] or loose[name_key(text)] or partial[name_key(text)] or numbered.get(key(text))
            if not found:
                raise ValueError(f"{self.name} has no column {quoted(text)}. {self.choices()}")
            if len(found) > 1:
                cause = f"{self.name} has several columns called {quoted(text)}."
                if setting:
                    raise Question(cause, [Option(setting, column.name) for column in found])
                raise ValueError(f"{cause} Name one of: {listed([quoted(column.name) for column in found])}.")
            columns += found
        return columns

    def choices(self) -> str:
        if any(column.heading for column in self.columns):
            names = listed([column.name for column in self.columns], 40)
            return f"Its columns are: {names}.{'' if names.isascii() else ' If those are garbled, pass --encoding.'}"
        return f"It has no header: give a number from 1 to {len(self.columns)}, or the header's row with --header."

    def cell(self, column: Column, marked: Mask) -> str:
        """The place and the text of the first of the column's cells that is marked."""
        row = int(marked.argmax())
        return f"{self.name}, row {self.row_numbers[row]}, column {quoted(column.name)}: {quoted(column.cells[row])}"


def named_columns(
    headings: Sequence[str], cells: Iterable[pl.Series], source: str, parts: Sequence[Sequence[str]] = ()
) -> tuple[Column, ...]:
    """Give every column a name of its own."""
    limits.require_columns(len(headings), source)
    headings = [tidy(heading) for heading in headings]
    uses = Counter(headings)
    # An unnamed column must not take a name that another has.
    blank = "column {}" if not any(heading.startswith("column ") for heading in uses) else "(column {})"
    columns = []
    for number, (heading, series) in enumerate(zip(headings, cells, strict=True), 1):
        name = (
            blank.format(number) if not heading else heading if uses[heading] == 1 else f"{heading} (column {number})"
        )
        columns.append(Column(name, heading, number, series, parts[number - 1] if parts else ()))
    return tuple(columns)
