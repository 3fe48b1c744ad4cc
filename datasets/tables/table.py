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
from ..settings import Settings
from ..wording import listed, quoted
from .cells import is_value

# Runs of spaces, control characters and zero-width marks.
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]+")
_FEW_MARKS = 3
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
            named = exact[tidy(text)] or loose[name_key(text)]
            found = list(dict.fromkeys(named + partial[name_key(text)])) or numbered.get(key(text))
            if not found:
                raise ValueError(f"{self.name} has no column {quoted(text)}. {self.choices()} {' '.join(self.notes)}")
            if len(found) > 1:
                cause = f"{self.name} has several columns called {quoted(text)}."
                names = [column.number if key(column.name) == key(text) else column.name for column in found]
                if setting:
                    raise Question(cause, [Option(setting, name) for name in names])
                raise ValueError(f"{cause} Name one of: {listed(list(map(quoted, names)))}.")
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

    def stray(self, column: Column, marked: Mask, expected: str, settings: Settings) -> ValueError:
        """The error for the first of the marked cells, with the options that would let the column be read."""
        cause, row = f"{self.cell(column, marked)} is not {expected}.", int(marked.argmax())
        text = str(column.cells[row]).strip()
        follows_gap = row > 0 and self.row_numbers[row] > self.row_numbers[row - 1] + 1
        is_apart = follows_gap or key(text) == key(column.heading)
        if is_apart and not any(is_value(str(other.cells[row])) for other in self.columns):
            return ValueError(f"{cause} {SECOND_TABLE} Otherwise correct the row, or remove it.")
        # Where many different cells are strays, they are no marks for a gap.
        are_marks = column.cells.filter(pl.Series(marked)).n_unique() <= _FEW_MARKS and quoted(text) == f'"{text}"'
        options = [Option("na", text)] if are_marks else []
        if row == 0 and settings["header"] is None and not any(other.heading for other in self.columns):
            options.append(Option("header", int(self.row_numbers[0])))
        if settings["target"] not in (None, column.name):
            options += [Option("drop", column.name), Option("categorical", column.name)]
        if not options:
            return ValueError(f"{cause} Correct the cell, or name it a gap with --na.")
        return Question(cause, options, "Correct the cell, or pass")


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
        name = f"{heading} (column {number})" if heading and uses[heading] > 1 else heading or blank.format(number)
        columns.append(Column(name, heading, number, series, parts[number - 1] if parts else ()))
    return tuple(columns)
