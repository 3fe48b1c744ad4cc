"""CSV, TSV and whitespace-separated text."""

import io
from collections.abc import Iterator
from itertools import islice

import numpy as np

from .. import limits
from ..settings import Settings
from ..wording import counted
from .cells import decimal_marks, is_summary, is_value
from .layout import HEAD_CELLS, HEAD_ROWS, Layout, Row, filled, find_layout
from .regular import Parser
from .separator import SEPARATORS, find_separator
from .table import Table, named_columns
from .text import CELL_END, decode, lines_of, records


def read_delimited(data: bytes, name: str, settings: Settings) -> Table:
    data, encoding = decode(data, name, settings["encoding"])
    separator = find_separator(data, name, settings["separator"])
    head, starts = _read_head(data, separator, name)
    layout = find_layout(head, settings, name)
    body = [row for row in head[layout.start :] if len(row) == len(layout.headings)]
    sample = list(zip(*body, strict=True)) or [()] * len(layout.headings)

    marks = {settings["decimal"]} if settings["decimal"] else decimal_marks(sample)
    trusts_points = marks == {"."} or (not marks and separator in ", ")
    decimal = next(iter(marks)) if len(marks) == 1 else None
    parser = Parser(sample, "." if trusts_points else decimal)
    cells = parser.read_as_saved(data, starts[layout.start], separator)
    skipped: list[int] = []
    remarks = 0
    if cells is None:
        even, skipped, remarks = _even_rows(data, separator, layout, name)
        cells = parser.read_records(even)

    numbers = np.arange(layout.start + 1, layout.start + 1 + cells.height + len(skipped))
    notes = layout.notes + ((f"Skipped {counted(remarks, 'line')} of remarks.",) if remarks else ())
    form = f"{encoding} text, separated by {SEPARATORS.get(separator, repr(separator))}"
    form += ", with decimal commas" if decimal == "," else ""
    if not settings["encoding"] and not encoding.startswith("utf"):
        notes += (f"The file is not Unicode, so {encoding} is a guess. If words are garbled, pass --encoding.",)
    columns = named_columns(layout.headings, cells.get_columns(), name)
    return Table(
        name, columns, np.delete(numbers, skipped) if skipped else numbers, form, notes, decimal, trusts_points
    )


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


def _even_rows(data: bytes, separator: str, layout: Layout, name: str) -> tuple[bytes, list[int], int]:
    """The rows of the table's width as records, the places of the others, and how many of those held remarks."""
    cuts = len(layout.headings) - 1
    # A row may stop short of the unnamed columns that spreadsheets leave at the right.
    least = max((index for index, heading in enumerate(layout.headings) if heading.strip()), default=cuts)
    even, skipped, comments = io.BytesIO(), [], 0
    misfits: list[ValueError] = []
    for place, record in enumerate(islice(records(lines_of(data, name), separator, name), layout.start, None)):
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
                f"{name}, row {layout.start + place + 1}: {counted(len(row), 'field')} where the table has {cuts + 1}. "
                "Add the separator of each empty cell, quote the cells that hold one, or pass --separator."
            )
        )
        if not _is_footnote(row) or len(misfits) > HEAD_ROWS:
            raise misfits[0]
    return even.getvalue(), skipped, comments + len(misfits)


def _is_footnote(row: Row) -> bool:
    return not any(map(is_value, row)) or row[0].rstrip().endswith(":") or is_summary(row[0])
