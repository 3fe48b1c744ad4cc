"""What lies among and below the rows without being data: empty rows, totals and footnotes."""

import math
import re

import numpy as np
import polars as pl

from ..arrays import Array, Mask
from ..wording import quoted
from .cells import TOTALS, is_statistic, is_summary, is_value, is_word
from .labels import BLANK, Labels
from .table import Table
from .values import Numbers

_MOST_FOOTERS = 20
_ROUNDING = 1e-7
# A row that calls itself a total may be off by the rounding of the cells as they were shown.
_SHOWN_ROUNDING = 2e-3
_TOTAL_LABEL = re.compile(rf"(?i)(?:^|[\s(])(?:sub-?)?(?:{TOTALS}|all)(?:$|[\s:)])")
# Text that could be no value: it has no digit, is a sentence, or starts as "Source: " or "1) " do.
_REMARK = re.compile(r"(?s)\D*|(?!\d).*[^\W\d]{2}\W+[^\W\d]{2}.*|.*: .*|\S{1,2}\) .*")


def without_margins(table: Table) -> Table:
    table = table.keep(~_empty_rows(table))
    texts: list[str] = []
    while len(texts) < min(table.rows - 1, _MOST_FOOTERS) and (text := _footer(table, table.rows - 1 - len(texts))):
        texts.append(text)
    # Max is a statistic beside Min or Mean, and otherwise a name.
    statistics = [text for text in texts if is_statistic(text) or is_summary(text)]
    if texts and is_statistic(texts[-1]) and sum(not _TOTAL_LABEL.search(text) for text in statistics) == 1:
        texts.pop()
    end = table.rows - len(texts)
    notes = [
        f"Skipped row {number}, below the table: {quoted(text)}."
        for number, text in zip(table.row_numbers[end:], reversed(texts), strict=True)
    ]
    return table.keep(np.arange(table.rows) < end).noting(*notes) if texts else table


def is_blank(cells: pl.Series) -> pl.Series:
    return (cells.str.strip_chars() == "").fill_null(True) if cells.dtype == pl.String else cells.is_null()


def is_empty(cells: pl.Series) -> bool:
    return not str(cells[0] or "").strip() and is_blank(cells).all()


def summing_rows(table: Table, features: list[Numbers | Labels], target: Numbers) -> Mask:
    """The rows that their numbers show to be totals: those that say so, and the first or the last."""
    numbers = [target, *(feature for feature in features if isinstance(feature, Numbers))]
    numeric = {column.name for column in numbers}
    found = np.zeros(table.rows, bool)
    with np.errstate(over="ignore", invalid="ignore"):
        for column in table.columns:
            if column.name in numeric or not isinstance(column.cells.dtype, pl.String | pl.Categorical | pl.Enum):
                continue
            marked = column.cells.cast(pl.String).str.contains(_TOTAL_LABEL.pattern).fill_null(False).to_numpy()
            if 0 < marked.sum() < table.rows / 2 and _are_totals(marked, numbers):
                found |= marked
        for row in (0, -1):
            found[row] |= _sums_the_rest(row, features, target)
    return found


def _are_totals(marked: Mask, numbers: list[Numbers]) -> bool:
    """Whether the marked rows add up in the target, or in most columns: a price is averaged where sales are summed."""
    sums = [_add_up(marked, column.values) for column in numbers]
    return sums[0] or 2 * sum(sums) > len(sums)


def _add_up(marked: Mask, values: Array) -> bool:
    """Whether each marked row is the sum of all the others, or of those up to the next mark above or below it."""
    groups = np.cumsum(marked)[~marked]
    totals, parts = values[marked], np.nan_to_num(values[~marked])
    sums, sizes = (np.bincount(groups, weights, len(totals) + 1) for weights in (parts, None))
    is_grand = np.isclose(parts.sum(), totals, rtol=_SHOWN_ROUNDING, atol=0)
    return bool(totals.any()) and any(
        (is_grand | np.isclose(sums[side], totals, rtol=_SHOWN_ROUNDING, atol=0)).all()
        and (is_grand.any() or (len(totals) > 1 and sizes[side].max() > 1))
        for side in (slice(-1), slice(1, None))
    )


def _sums_the_rest(row: int, features: list[Numbers | Labels], target: Numbers) -> bool:
    filled = [target, *(feature for feature in features if _fills(row, feature))]
    summed = [column.values for column in filled if isinstance(column, Numbers)]
    # In a few rows, or in one column of small counts, a value can be the sum by chance.
    if np.count_nonzero(target.values != 0) < 6 or (len(summed) == 1 and (len(filled) > 1 or len(target.values) < 20)):
        return False
    return all(np.isclose(np.nansum(values) - values[row], values[row], rtol=_ROUNDING, atol=0) for values in summed)


def _fills(row: int, column: Numbers | Labels) -> bool:
    if isinstance(column, Labels):
        return column.levels[int(column.codes[row])] != BLANK
    return not math.isnan(column.values[row])


def _empty_rows(table: Table) -> Mask:
    empty = np.ones(table.rows, bool)
    for column in table.columns:
        if not empty.any():
            break
        empty &= is_blank(column.cells).to_numpy()
    return empty


def _footer(table: Table, row: int) -> str | None:
    """The text that marks a row as a summary or a footnote, if it is one."""
    cells = ((column, str(cell)) for column in table.columns if (cell := column.cells[row]) is not None)
    filled = ((column, cell) for column, cell in cells if cell.strip())
    column, text = next(filled)
    if not isinstance(column.cells[row], str) or not is_word(text):
        return None
    # A footnote may stand under any column. A text that its column has elsewhere is a label.
    is_footnote = all(_REMARK.fullmatch(cell) and not is_value(cell) for _, cell in [(column, text), *filled])
    is_apart = is_footnote or is_summary(text) or is_statistic(text)
    return text if is_apart and (column.cells == text).sum() == 1 else None
