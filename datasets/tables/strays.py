"""A cell that is no number or date, in a column of them."""

import polars as pl

from ..arrays import Mask
from ..questions import Option, Question
from ..settings import Settings
from ..wording import quoted
from .cells import is_value
from .table import SECOND_TABLE, Column, Table, key

_FEW_MARKS = 3


def stray(table: Table, column: Column, marked: Mask, expected: str, settings: Settings) -> ValueError:
    """The error for the first of the marked cells, with the options that would let the column be read."""
    cause, row = f"{table.cell(column, marked)} is not {expected}.", int(marked.argmax())
    text = str(column.cells[row]).strip()
    follows_gap = row > 0 and table.row_numbers[row] > table.row_numbers[row - 1] + 1
    is_apart = follows_gap or key(text) == key(column.heading)
    if is_apart and not any(is_value(str(other.cells[row])) for other in table.columns):
        return ValueError(f"{cause} {SECOND_TABLE} Otherwise correct the row, or remove it.")
    # Where many different cells are strays, they are no marks for a gap.
    are_marks = column.cells.filter(pl.Series(marked)).n_unique() <= _FEW_MARKS and quoted(text) == f'"{text}"'
    options = [Option("na", text)] if are_marks else []
    if row == 0 and settings["header"] is None and not any(other.heading for other in table.columns):
        options.append(Option("header", int(table.row_numbers[0])))
    if settings["target"] not in (None, column.name):
        options += [Option("drop", column.name), Option("categorical", column.name)]
    if not options:
        return ValueError(f"{cause} Correct the cell, or name it a gap with --na.")
    return Question(cause, options, "Correct the cell, or pass")
