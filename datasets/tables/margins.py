"""What lies among and below the rows without being data: empty rows, totals and footnotes."""

import re

import numpy as np
import polars as pl

from ..arrays import Array, Mask
from ..wording import quoted
from .cells import is_word
from .table import Table, key

_SUMMARY = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|gesamt|gesamtsumme|somme|suma|average|mean"
    r"|合计|总计|合計|итого)\W*"
)
_MOST_FOOTERS = 20


def without_margins(table: Table) -> Table:
    table = table.keep(~_empty_rows(table))
    end, notes = table.rows, []
    while end > max(1, table.rows - _MOST_FOOTERS) and (text := _footer(table, end - 1)):
        end -= 1
        notes.append(f"Skipped row {table.row_numbers[end]}, below the table: {quoted(text)}.")
    return table.keep(np.arange(table.rows) < end).noting(*reversed(notes))


def is_blank(cells: pl.Series) -> pl.Series:
    return (cells.str.strip_chars() == "").fill_null(True) if cells.dtype == pl.String else cells.is_null()


def ends_in_totals(columns: list[Array]) -> bool:
    """Whether the last row, though not labelled so, sums the rows above it in every column of numbers that it fills."""
    summed = [values for values in columns if not np.isnan(values[-1])]
    if len(columns[0]) < 6 or not any(values[-1] for values in summed):
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        sums = all(np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-7, atol=0) for values in summed)
    return sums and any(np.count_nonzero(np.nan_to_num(values)) > 5 for values in summed)


def _empty_rows(table: Table) -> Mask:
    empty = np.ones(table.rows, bool)
    for column in table.columns:
        if not empty.any():
            break
        empty &= is_blank(column.cells).to_numpy()
    return empty


def _footer(table: Table, row: int) -> str | None:
    """The text that marks a row as a summary or a footnote, if it is one."""
    cells = [(column, cell) for column in table.columns if str(cell := column.cells[row]).strip() and cell is not None]
    column, text = cells[0]
    if not isinstance(text, str) or not is_word(text):
        return None
    # One word alone may be a stray in a row of gaps, and a word that the column has elsewhere is a label.
    is_footnote = len(cells) == 1 and len(table.columns) > 1 and column is table.columns[0] and " " in text.strip()
    return text if (is_footnote or _SUMMARY.fullmatch(key(text))) and (column.cells == text).sum() == 1 else None
