"""What lies among and below the rows without being data: empty rows, totals and footnotes."""

import math
import re

import numpy as np
import polars as pl

from ..arrays import Array, Mask
from ..wording import quoted
from .cells import STATISTIC, SUMMARY, TOTALS, is_value, is_word
from .labels import BLANK, Labels
from .table import SECOND_TABLE, Table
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
    statistics = [text for text in texts if STATISTIC.fullmatch(text) or SUMMARY.fullmatch(text)]
    if texts and STATISTIC.fullmatch(texts[-1]) and sum(not _TOTAL_LABEL.search(text) for text in statistics) == 1:
        texts.pop()
    end = table.rows - len(texts)
    skipped = zip(table.row_numbers[end:], reversed(texts), strict=True)
    notes = [f"Skipped row {number}, below the table: {quoted(text)}." for number, text in skipped]
    _refuse_second_header(table := table.keep(np.arange(table.rows) < end))
    return table.noting(*notes)


def _refuse_second_header(table: Table) -> None:
    """A header of years would pass for data. It follows a gap, and repeats the first name or the steps of the years."""
    follows_gap = np.diff(table.row_numbers, prepend=table.row_numbers[:1]) > 1
    first = next((column for column in table.columns if column.heading), None)
    if first is None or first.cells.dtype not in (pl.String, pl.Float64) or not follows_gap.any():
        return
    found = first.cells.cast(pl.String).eq_missing(first.heading).to_numpy()
    if len(years := [column for column in table.columns if re.fullmatch(r"(18|19|20)\d\d", column.heading)]) > 1:
        shifts = np.array([year.cells.cast(pl.Float64, strict=False).to_numpy() - int(year.heading) for year in years])
        found = found | (np.ptp(shifts, axis=0) == 0) & (np.abs(shifts[0]) < 100)
    # A title may stand between the gap and the header.
    if (found := found & (follows_gap | np.append(False, follows_gap[:-1]))).any():
        raise ValueError(f"{table.cell(first, found)} starts another header. {SECOND_TABLE} Otherwise remove the row.")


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
            if 0 < marked.sum() < table.rows / 2:
                # In the target, or in most columns: a price is averaged where sales are summed.
                sums = [_add_up(marked, each.values) for each in numbers]
                found |= marked & (sums[0] or 2 * sum(sums) > len(sums))
        for row in (0, -1):
            found[row] |= _sums_the_rest(row, features, target)
    return found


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
    numbers = (feature.values for feature in features if isinstance(feature, Numbers))
    summed = [target.values, *(values for values in numbers if not math.isnan(values[row]))]
    has_label = any(isinstance(each, Labels) and each.levels[each.codes[row]] != BLANK for each in features)
    # In a few rows, or in one column of small counts, a value can be the sum by chance.
    if np.count_nonzero(target.values != 0) < 6 or (len(summed) == 1 and (has_label or len(target.values) < 20)):
        return False
    return all(np.isclose(np.nansum(values) - values[row], values[row], rtol=_ROUNDING, atol=0) for values in summed)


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
    is_apart = is_footnote or SUMMARY.fullmatch(text) or STATISTIC.fullmatch(text)
    return text if is_apart and (column.cells == text).sum() == 1 else None
