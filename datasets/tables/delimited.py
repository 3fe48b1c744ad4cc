"""CSV, TSV and whitespace-separated text."""

import io
import re
from itertools import islice

import numpy as np
import polars as pl

from .. import limits
from ..arrays import Mask
from ..settings import Settings
from ..wording import counted, quoted
from .cells import GAP_MARKS, SUMMARY, are_fractions, decimal_marks, is_value
from .layout import HEAD_CELLS, HEAD_ROWS, Layout, Row, filled, find_layout
from .table import SECOND_TABLE, Table, named_columns
from .text import SEPARATORS, decode, find_separator, named_separator, split_row, standard_form

# polars pads a short row in silence. This noncharacter, as one more cell of every row, shows where the row ended.
_END = "\uffff"
# Not #12 or #N/A, which may start a row that is cut short.
_COMMENT = r"#+(\W|$)|#\D*$|#+[^\W\d]+ "
# As text, as a number and in X.
_BYTES_A_CELL = 32


def read_delimited(data: bytes, name: str, settings: Settings) -> Table:
    data, encoding = decode(data, name, settings["encoding"])
    separator = named_separator(settings["separator"]) if settings["separator"] else find_separator(data, name)
    data = standard_form(data, separator, name)
    head = _read_head(data, separator, name)
    layout = find_layout(head, settings, name)
    body = [row for row in head[layout.start :] if len(row) == len(layout.headings)]
    samples = list(zip(*body, strict=True))
    marks = {settings["decimal"]} if settings["decimal"] else decimal_marks(samples)
    trusts_points = marks == {"."} or (not marks and separator in ", ") or b"." not in data
    decimal = next(iter(marks)) if len(marks) == 1 else None

    # polars takes any point for a decimal point, and as labels 1.1 and 1.10 differ.
    can_parse = trusts_points and not settings["categorical"]
    floats = {index for index, sample in enumerate(samples) if can_parse and are_fractions(sample, decimal or ".")}
    cells, is_whole = _read_body(data, separator, layout, floats, decimal, name)
    if cells[0].dtype == pl.String and (is_marked := cells[0].str.starts_with("#")).any():
        # Among labels "# 5" is one of them, unless "5" is too.
        is_comment = is_marked & cells[0].str.strip_chars_start("# ").is_in(cells[0].implode())
        if 2 * sum(is_value(row[0]) for row in body) > len(body):
            is_comment = cells[0].str.contains("^#$|^#+[^#A-Z]") & ~cells[0].is_in(GAP_MARKS)  # not #N/A or #####
        is_whole &= ~is_comment.fill_null(False).to_numpy()
    remarks = _count_remarks(data, is_whole, separator, layout, name)

    notes = layout.notes + ((f"Skipped {counted(remarks, 'line')} of remarks.",) if remarks else ())
    form = f"{encoding} text, separated by {SEPARATORS.get(separator, repr(separator))}"
    form += ", with decimal commas" if decimal == "," else ""
    if not settings["encoding"] and not encoding.startswith("utf"):
        notes += (f"The file is not Unicode, so {encoding} is a guess. If words are garbled, pass --encoding.",)
    columns = named_columns(layout.headings, cells, name, layout.parts)
    numbers = layout.start + 1 + np.arange(len(is_whole))
    return Table(name, columns, numbers, form, notes, decimal, trusts_points).keep(is_whole)


def _read_head(data: bytes, separator: str, name: str) -> list[Row]:
    head, cells = [], 0
    for number, line in enumerate(islice(io.BytesIO(data), HEAD_ROWS), 1):
        head.append(split_row([line.decode()], separator, f"{name}, row {number}"))
        limits.require_columns(len(head[-1]), name)
        if (cells := cells + len(head[-1])) > HEAD_CELLS and number >= 10:
            break
    return head


def _read_body(
    data: bytes, separator: str, layout: Layout, floats: set[int], decimal: str | None, name: str
) -> tuple[list[pl.Series], Mask]:
    """The columns, with a cell for every line, and which lines are whole rows of the table.

    The columns in `floats` come as numbers, in half the time, if every row has one there. The others come as text.
    """
    width, end = len(layout.headings), f"{separator}{_END}".encode()
    marked = data.replace(b"\n", end + b"\n")
    limits.require_memory(_BYTES_A_CELL * width * (len(marked) - len(data)) // len(end), f"Reading {name}")
    # A row may stop short of the unnamed columns that spreadsheets leave at the right.
    least = max((number for number, heading in enumerate(layout.headings, 1) if heading.strip()), default=width)
    floats = {index for index in floats if index < least}
    columns = pl.read_csv(
        marked,
        has_header=False,
        separator=separator,
        skip_lines=layout.start,
        schema={str(index): pl.Float64() if index in floats else pl.String() for index in range(width + 1)},
        decimal_comma=decimal == ",",
        ignore_errors=True,
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
        raise_if_empty=False,
    ).get_columns()
    is_whole = np.zeros(len(columns[0]), bool)
    for index in range(least, width + 1):
        is_end = columns[index].eq_missing(_END)
        is_whole |= is_end.to_numpy()
        columns[index] = columns[index].set(is_end, None)
    with_nulls = (index for index in floats if columns[index].has_nulls())
    if unread := {index for index in with_nulls if columns[index].is_null().to_numpy()[is_whole].any()}:
        return _read_body(data, separator, layout, floats - unread, decimal, name)
    return columns[:width], is_whole


def _count_remarks(data: bytes, is_whole: Mask, separator: str, layout: Layout, name: str) -> int:
    """The comments and footnotes among the lines that are no rows. Any other such line must be empty."""
    if is_whole.all():
        return 0
    places, remarks, width = np.flatnonzero(~is_whole), 0, len(layout.headings)
    last_row = np.flatnonzero(is_whole).max(initial=-1)
    misfits: list[str] = []
    for index, line in zip(places.tolist(), pl.read_lines(data).to_series()[layout.start + places], strict=True):
        row = split_row([line], separator, place := f"{name}, row {layout.start + index + 1}")
        remarks += bool(filled(row))
        if not filled(row) or re.match(_COMMENT, line.lstrip(' "')) or (row[0][:1] == "#" and len(row) == width):
            continue
        # Words alone, or a row that starts as "Source:", "Total" or a database's "(3 rows)" do.
        is_note = not any(map(is_value, row)) or re.fullmatch(r".*: *|\(.* .*\)", row[0]) or SUMMARY.fullmatch(row[0])
        advice = "Add the separator of each empty cell, quote the cells that hold one, or pass --separator."
        if is_note:
            advice = f"It reads {quoted(' '.join(row))}. {SECOND_TABLE} Otherwise complete the row, or remove it."
        misfits.append(f"{place}: {counted(len(row), 'field')} where the table has {width}. {advice}")
        if index < last_row or not is_note or len(misfits) > HEAD_ROWS:
            raise ValueError(misfits[0])
    return remarks
