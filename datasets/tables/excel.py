"""Excel and OpenDocument workbooks."""

import datetime
import io
import re
import zipfile
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import xlrd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from .. import files, limits
from ..formats import Format, format_of
from ..questions import Option, Question
from ..settings import Settings
from ..wording import listed, quoted
from .cells import is_value, is_word
from .layout import HEAD_CELLS, HEAD_ROWS, find_layout
from .table import Table, key, named_columns

_BYTES_A_CELL = 120


def read_workbook(data: bytes, name: str, settings: Settings) -> Table:
    try:
        if format_of(data) is Format.ZIP:
            _require_room(data, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        # calamine does not know the merged cells of an OpenDocument file.
        sheet = _choose_sheet(book, settings, name, with_merges=b"opendocument" not in data[:100])
        rows = sheet.to_python(skip_empty_area=False)
        _restore_times(rows, data, sheet.name)
    except (CalamineError, xlrd.XLRDError, xlrd.compdoc.CompDocError, *files.DAMAGE) as error:
        raise ValueError(f"{name} cannot be read as a workbook: {error}. Is it damaged, or locked?") from error
    decimal = settings["decimal"] or "."
    head = rows[: max(10, min(HEAD_ROWS, HEAD_CELLS // max(1, sheet.total_width)))]
    layout = find_layout([[_text(cell, decimal) for cell in row] for row in head], settings, name)
    _spread_merged_cells(rows, sheet, layout.start)
    cells = list(zip(*rows[layout.start :], strict=True)) or [()] * len(layout.headings)
    columns = named_columns(layout.headings, [_series(column, decimal) for column in cells], name, layout.parts)
    return Table(name, columns, np.arange(layout.start, len(rows)) + 1, f"the sheet {quoted(sheet.name)}", layout.notes)


def _require_room(data: bytes, name: str) -> None:
    """A sheet is held as a full grid, so one cell in its far corner can take all memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", member):
                # Rows and cells that have only a format take no room.
                cells = re.findall(rb'c r="([A-Z]+)(\d+)"[^>/]*>(?!</)', archive.read(member))
                rows = max((int(row) for _, row in cells), default=0)
                letters = max({letters for letters, _ in cells}, key=lambda run: (len(run), run), default=b"A")
                cols = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
                limits.require_memory(_BYTES_A_CELL * rows * cols, f"{name}, whose cells span {rows:,} x {cols:,},")


def _choose_sheet(book: CalamineWorkbook, settings: Settings, name: str, with_merges: bool) -> CalamineSheet:
    titles, open_sheet = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=with_merges)
    if (wanted := settings["sheet"]) is not None:
        found = [title for title in titles if key(title) == key(str(wanted))]
        found += [title for number, title in enumerate(titles, 1) if str(number) == str(wanted)]
        if not found:
            raise ValueError(f"{name} has no sheet {quoted(wanted)}. Its sheets are: {listed(titles)}.")
        return open_sheet(found[0])
    visible = [entry.name for entry in book.sheets_metadata if entry.visible == SheetVisibleEnum.Visible]
    used = [sheet for sheet in map(open_sheet, visible) if sheet.height]
    if not used:
        raise ValueError(f"{name} is empty.")
    if len(used) > 1:
        used = [sheet for sheet in used if _could_hold(sheet, str(settings["target"]))] or used
    if len(used) > 1:
        cause = f"{name} has data on several sheets: {listed([sheet.name for sheet in used])}."
        raise Question(cause, [Option("sheet", sheet.name) for sheet in used])
    return used[0]


def _could_hold(sheet: CalamineSheet, target: str) -> bool:
    """Whether a sheet has a table with that target, as a page of remarks or a list of the columns has not."""
    cells = [str(cell) for row in sheet.to_python(nrows=HEAD_ROWS) for cell in row]
    has_target = not is_word(target) or key(target) in map(key, cells)
    return sheet.width > 1 and has_target and any(map(is_value, cells))


def _series(cells: tuple[Any, ...], decimal: str) -> pl.Series:
    """Numbers if the column has nothing else, and otherwise text."""
    if {type(cell) for cell in cells if cell != ""} <= {float, int}:
        return pl.Series([None if cell == "" else cell for cell in cells], dtype=pl.Float64, strict=False)
    return pl.Series([_text(cell, decimal) for cell in cells], dtype=pl.String)


def _text(cell: Any, decimal: str) -> str:
    """A cell as exact text, since a column may mix true numbers with numbers typed as text."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps 1.234 from looking like a thousand.
        return (text + "0" if text[-4:-3] == "." and "e" not in text else text).replace(".", decimal)
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        return f"{'-' if cell.days < 0 else ''}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return str(cell)


def _restore_times(rows: list[list[Any]], data: bytes, title: str) -> None:
    """calamine turns -0:30 into 23:30. Read without its format, such a cell is a number of days."""
    if b"opendocument" in data[:100] or not any(datetime.time in map(type, row) for row in rows):
        return
    if format_of(data) is Format.OLD_EXCEL:
        sheet = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), on_demand=True).sheet_by_name(title)
        bare = list(map(sheet.row_values, range(sheet.nrows)))
    else:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(plain := io.BytesIO(), "w") as copy:
            for member in (member for member in archive.namelist() if not member.startswith("xl/styles.")):
                copy.writestr(member, archive.read(member))
        book = CalamineWorkbook.from_filelike(io.BytesIO(plain.getvalue()))
        bare = book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
    for row, numbers in zip(rows, bare, strict=False):
        for index, (cell, days) in enumerate(zip(row, numbers, strict=False)):
            if isinstance(cell, datetime.time) and isinstance(days, float | int):
                row[index] = datetime.timedelta(days)


def _spread_merged_cells(rows: list[list[Any]], sheet: CalamineSheet, start: int) -> None:
    """A cell merged downwards holds its value for each of its rows, but stores it only in the first."""
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if start <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
