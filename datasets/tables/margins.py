"""What lies among and below the rows without being data: empty rows, totals and footnotes."""

import numpy as np
import polars as pl

from ..arrays import Array, Indices, Mask
from ..units import Kind
from ..wording import quoted
from .cells import is_summary, is_word
from .columns import Numbers
from .labels import BLANK, Labels
from .table import Table

_MOST_FOOTERS = 20
_ROUNDING = 1e-7


def without_margins(table: Table) -> Table:
    table = table.keep(~_empty_rows(table))
    end, notes = table.rows, []
    while end > max(1, table.rows - _MOST_FOOTERS) and (text := _footer(table, end - 1)):
        end -= 1
        notes.append(f"Skipped row {table.row_numbers[end]}, below the table: {quoted(text)}.")
    return table.keep(np.arange(table.rows) < end).noting(*reversed(notes))


def is_blank(cells: pl.Series) -> pl.Series:
    return (cells.str.strip_chars() == "").fill_null(True) if cells.dtype == pl.String else cells.is_null()


def summing_rows(features: list[Numbers | Labels], target: Numbers) -> Mask:
    """The rows that their numbers show to be totals: labelled subtotals, and a last row with no label."""
    found = np.zeros(len(target.values), bool)
    with np.errstate(over="ignore", invalid="ignore"):
        for feature in features:
            if isinstance(feature, Labels):
                found |= _subtotals(feature, target.values)
        found[-1] |= _ends_in_totals(features, target)
    return found


def _subtotals(labels: Labels, target: Array) -> Mask:
    """Rows called Subtotal or "North Total", if the target of each sums the rows since the last of them."""
    marked: Mask = np.array([is_summary(level.rpartition(" ")[2]) for level in labels.levels])[labels.codes]
    if not marked.any():
        return marked
    groups: Indices = np.cumsum(marked) - marked
    sums = np.bincount(groups, np.where(marked, 0, target))[: marked.sum()]
    return marked & bool(marked.sum() < len(target) / 2 and np.allclose(sums, target[marked], rtol=_ROUNDING, atol=0))


def _ends_in_totals(features: list[Numbers | Labels], target: Numbers) -> bool:
    filled = [target, *filter(_fills_last_row, features)]
    summed = [column.values for column in filled if isinstance(column, Numbers) and column.kind is Kind.NUMBER]
    # In a few rows, or in one column of small counts, the last value can be the sum by chance.
    if (
        len(summed) < len(filled)
        or np.count_nonzero(target.values) < 6
        or (len(summed) == 1 and len(target.values) < 20)
    ):
        return False
    return all(np.isclose(np.nansum(values[:-1]), values[-1], rtol=_ROUNDING, atol=0) for values in summed)


def _fills_last_row(column: Numbers | Labels) -> bool:
    return column.levels[column.codes[-1]] != BLANK if isinstance(column, Labels) else not np.isnan(column.values[-1])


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
    return text if (is_footnote or is_summary(text)) and (column.cells == text).sum() == 1 else None
