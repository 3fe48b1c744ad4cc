"""CSV, TSV and whitespace-separated text."""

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
from .layout import HEAD_CELLS, HEAD_ROWS, Layout, Row, filled, find_layout
from .regular import Parser
from .separator import SEPARATORS, find_separator
from .table import Table, named_columns
from .text import CELL_END, decode, lines_of, records, single_spaced


def read_delimited(data: bytes, name: str, settings: Settings) -> Table:
    data, encoding = decode(data, name, settings["encoding"])
    separator = find_separator(data, name, settings["separator"])
    data = single_spaced(data) if separator == " " else data
    head, starts = _read_head(data, separator, name)
    layout = find_layout(head, settings, name)
    body = [row for row in head[layout.start :] if len(row) == len(layout.headings)]
    sample = list(zip(*body, strict=True)) or [()] * len(layout.headings)

    marks = {settings["decimal"]} if settings["decimal"] else decimal_marks(sample)
    trusts_points = marks == {"."} or (not marks and separator in ", ")
    decimal = next(iter(marks)) if len(marks) == 1 else None
    parser = Parser(sample, "." if trusts_points else decimal)
    cells, numbers, remarks = _read_body(data, starts[layout.start], separator, layout, parser, name)

    notes = layout.notes + ((f"Skipped {counted(remarks, 'line')} of remarks.",) if remarks else ())
    form = f"{encoding} text, separated by {SEPARATORS.get(separator, repr(separator))}"
    form += ", with decimal commas" if decimal == "," else ""
    if not settings["encoding"] and not encoding.startswith("utf"):
        notes += (f"The file is not Unicode, so {encoding} is a guess. If words are garbled, pass --encoding.",)
    columns = named_columns(layout.headings, cells.get_columns(), name)
    return Table(name, columns, numbers, form, notes, decimal, trusts_points)


def _read_head(data: bytes, separator: str, name: str) -> tuple[list[Row], list[int]]:
    """The first rows, and where each starts in `data`."""
    head, starts, end, cells = [], [0], 0, 0

    def counted_lines() -> Iterator[str]:
        nonlocal end
        for line in lines_of(data, name):
            end += len(line.encode())
            yield line

    for record in islice(records(counted_lines(), separator, name), HEAD_ROWS):
        limits.require_columns(record.count(CELL_END) + 1, name)
        head.append(_cells(record))
        starts.append(end)
        if (cells := cells + len(head[-1])) > HEAD_CELLS and len(head) >= 10:
            break
    return head, starts


def _cells(record: str) -> Row:
    return record.lstrip(" ").split(CELL_END) if record else []


def _read_body(
    data: bytes, offset: int, separator: str, layout: Layout, parser: Parser, name: str
) -> tuple[pl.DataFrame, Indices, int]:
    """The cells, the numbers of their rows, and how many lines of remarks were skipped."""
    first, end = layout.start + 1, _footer_start(data, offset, separator, len(layout.headings))
    if (cells := parser.read_as_saved(data[:end], offset, separator)) is not None:
        footer = records(lines_of(data[end:], name), separator, name)
        more, _, remarks = _even_rows(footer, first + cells.height, separator, layout.headings, name)
        if not more:
            return cells, np.arange(first, first + cells.height), remarks
    rows = islice(records(lines_of(data, name), separator, name), layout.start, None)
    even, skipped, remarks = _even_rows(rows, first, separator, layout.headings, name)
    cells = parser.read_records(even)
    return cells, np.delete(np.arange(first, first + cells.height + len(skipped)), skipped), remarks


def _footer_start(data: bytes, offset: int, separator: str, width: int) -> int:
    """Where the last lines start that are too short for rows. One with a quote may end a row, so it counts as one."""
    end = len(data)
    for _ in range(HEAD_ROWS):
        start = max(offset, data.rfind(b"\n", offset, end - 1) + 1)
        if start == offset or data.count(separator.encode(), start, end) >= width - 1 or b'"' in data[start:end]:
            break
        end = start
    return end


def _even_rows(
    rows: Iterator[str], first: int, separator: str, headings: Row, name: str
) -> tuple[bytes, list[int], int]:
    """The records of the table's width, the places of the others, and how many of those held remarks."""
    cuts = len(headings) - 1
    # A row may stop short of the unnamed columns that spreadsheets leave at the right.
    least = max((index for index, heading in enumerate(headings) if heading.strip()), default=cuts)
    even, skipped, comments = io.BytesIO(), [], 0
    misfits: list[ValueError] = []
    for place, record in enumerate(rows):
        count = record.count(CELL_END)
        if record and least <= count <= cuts and not misfits:
            even.write(f"{record}{CELL_END * (cuts - count)}\n".encode())
            continue
        skipped.append(place)
        if not filled(row := _cells(record)):
            continue
        if least <= count <= cuts:
            raise misfits[0]
        if record.lstrip().startswith(f"#{CELL_END}" if separator == " " else "# "):
            comments += 1
            continue
        misfits.append(
            ValueError(
                f"{name}, row {first + place}: {counted(len(row), 'field')} where the table has {cuts + 1}. "
                "Add the separator of each empty cell, quote the cells that hold one, or pass --separator."
            )
        )
        if not _is_footnote(row) or len(misfits) > HEAD_ROWS:
            raise misfits[0]
    return even.getvalue(), skipped, comments + len(misfits)


def _is_footnote(row: Row) -> bool:
    return not any(map(is_value, row)) or row[0].rstrip().endswith(":") or is_summary(row[0])
