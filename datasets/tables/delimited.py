"""CSV, TSV and whitespace-separated text."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from .. import limits
from ..arrays import Indices
from ..settings import Settings
from ..wording import counted
from .cells import decimal_marks, is_summary, is_value
from .layout import HEAD_ROWS, Layout, Row, filled, find_layout
from .regular import read_regular
from .table import Table, named_columns
from .text import SEPARATORS, decode, find_separator, undecodable

_HEAD_CELLS = 100_000
_CHUNK_CELLS = 200_000


def read_delimited(data: bytes, name: str, settings: Settings) -> Table:
    data, encoding = decode(data, name, settings["encoding"])
    separator = find_separator(data, name, settings["separator"])
    head, ends = _read_head(data, separator, name)
    layout = find_layout(head, settings, name)
    body = [row for row in head[layout.start :] if len(row) == len(layout.headings)]

    marks = {settings["decimal"]} if settings["decimal"] else decimal_marks(zip(*body, strict=True))
    trusts_points = marks == {"."} or (not marks and separator in ", ")
    decimal = next(iter(marks)) if len(marks) == 1 else None
    offset = ends[layout.start - 1] if layout.start else 0
    cells = read_regular(data, offset, separator, body, "." if trusts_points else decimal)
    notes = layout.notes
    if cells is None:
        cells, numbers, remarks = _read_irregular(data, separator, layout, name)
        notes += (f"Skipped {counted(remarks, 'line')} of remarks.",) if remarks else ()
    else:
        numbers = np.arange(layout.start + 1, layout.start + 1 + cells.height)

    form = f"{encoding} text, separated by {SEPARATORS.get(separator, repr(separator))}"
    form += ", with decimal commas" if decimal == "," else ""
    return Table(name, named_columns(layout.headings, cells, name), numbers, form, notes, decimal, trusts_points)


def _records(data: bytes, separator: str, name: str) -> Iterator[tuple[Row, int]]:
    """Each row, and the offset of its end in `data`."""
    end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8", "surrogateescape", newline="")
        for number, line in enumerate(text, 1):
            try:
                end += len(line.encode())
            except UnicodeEncodeError as error:
                raise undecodable(name, "utf-8", number) from error
            yield line.replace("\t", " ").strip() if separator == " " else line

    count = 0
    try:
        # Strict, or a quote that is never closed would swallow the rows after it.
        for row in csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True):
            count += 1
            yield row, end
    except csv.Error as error:
        raise ValueError(
            f'{name}, row {count + 1}: a cell is badly quoted or too long ({error}). Close its quote, and write "" for '
            "a quote inside it."
        ) from error


def _read_head(data: bytes, separator: str, name: str) -> tuple[list[Row], list[int]]:
    head, ends, cells = [], [], 0
    for row, end in islice(_records(data, separator, name), HEAD_ROWS):
        limits.require_columns(len(row), name)
        head.append(row)
        ends.append(end)
        cells += len(row)
        if cells > _HEAD_CELLS and len(head) >= 10:
            break
    return head, ends


def _read_irregular(data: bytes, separator: str, layout: Layout, name: str) -> tuple[pl.DataFrame, Indices, int]:
    """Read row by row. Gives the cells, their rows' numbers, and how many comments and footnotes it skipped."""
    width = len(layout.headings)
    # A row may stop short of the unnamed columns that spreadsheets leave at the right.
    least = max((index + 1 for index, heading in enumerate(layout.headings) if heading.strip()), default=width)
    chunks: list[pl.DataFrame] = []
    rows: list[Row] = []
    numbers: list[int] = []
    misfits: list[ValueError] = []
    comments = 0
    for number, (row, _) in enumerate(islice(_records(data, separator, name), layout.start, None), layout.start + 1):
        if least <= len(row) <= width and (not misfits or filled(row)):
            if misfits:
                raise misfits[0]
            rows.append(row + [""] * (width - len(row)))
            numbers.append(number)
            if len(rows) * width > _CHUNK_CELLS and len(rows) > 1000:
                chunks.append(text_frame(rows, width))
                rows = []
        elif row and row[0].startswith("# "):
            comments += 1
        elif filled(row):
            misfits.append(
                ValueError(
                    f"{name}, row {number}: {counted(len(row), 'field')} where the table has {width}. Add the "
                    "separator of each empty cell, quote the cells that hold one, or pass --separator."
                )
            )
            is_remark = not any(map(is_value, row)) or row[0].rstrip().endswith(":") or is_summary(row[0])
            if not is_remark or len(misfits) > HEAD_ROWS:
                raise misfits[0]
    return pl.concat([*chunks, text_frame(rows, width)]), np.array(numbers, np.int64), comments + len(misfits)


def text_frame(rows: list[Row], width: int) -> pl.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * width
    return pl.DataFrame([pl.Series(str(index), cells, pl.String) for index, cells in enumerate(columns)])
