"""The fast way through delimited text: polars, on every core, for files in which each row is a whole one."""

import re

import numpy as np
import polars as pl

from .cells import are_dotted_months, is_gap
from .layout import Row

_PLAIN_NUMBERS = {
    mark: re.compile(rf" *[-+]?([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)([eE][-+]?[0-9]+)?") for mark in ".,"
}
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")
_CHUNK_BYTES = 1 << 18


def read_regular(
    data: bytes, offset: int, separator: str, sample: list[Row], decimal: str | None
) -> pl.DataFrame | None:
    """The rows from `offset` on, or None if they are not regular.

    Columns that are plain numbers in `sample` are parsed at once, which is several times as fast as keeping their text.
    """
    if not sample or (offset and data[offset - 1] != ord("\n")):
        return None
    columns = {str(index): cells for index, cells in enumerate(zip(*sample, strict=True))}
    # polars takes one gap mark a column.
    gap_marks = {
        label: next((cell for cell in cells if cell and is_gap(cell)), "NA")
        for label, cells in columns.items()
        if decimal and decimal != separator and _are_plain_numbers(cells, decimal)
    }
    for numeric in (gap_marks, {}) if gap_marks else ({},):
        has_commas = bool(numeric) and decimal == ","
        try:
            cells = pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                skip_lines=data.count(b"\n", 0, offset),
                schema={label: pl.Float64 if label in numeric else pl.String for label in columns},
                null_values=numeric or None,
                decimal_comma=has_commas,
            )
        except (pl.exceptions.PolarsError, OSError):
            continue
        # polars reads 1.234 as a fraction even among decimal commas.
        if not (has_commas and _count_outside_text(".", cells, data, offset)):
            return cells if _is_whole(cells, data, offset, separator) else None
    return None


def _are_plain_numbers(cells: tuple[str, ...], decimal: str) -> bool:
    numbers = [cell for cell in cells if not is_gap(cell)]
    # Codes such as 007 keep their text, in case they are to be labels.
    return (
        bool(numbers)
        and not are_dotted_months(numbers)
        and not any(map(_CODE.fullmatch, numbers))
        and all(map(_PLAIN_NUMBERS[decimal].fullmatch, numbers))
    )


def _is_whole(cells: pl.DataFrame, data: bytes, offset: int, separator: str) -> bool:
    """polars pads a short row in silence, and takes a quote after a space or a lone CR for text."""
    if any(series.str.contains(r'^ +"|\r').any() for series in cells if series.dtype == pl.String):
        return False
    if not cells[:, -1].has_nulls():
        return True
    tail = data[-1000:]
    empty_lines = max(0, tail.count(b"\n", len(tail.rstrip(b"\r\n"))) - 1)
    return _count_outside_text(separator, cells, data, offset) == (cells.height - empty_lines) * (cells.width - 1)


def _count_outside_text(char: str, cells: pl.DataFrame, data: bytes, offset: int) -> int:
    """How often an ASCII character stands between the cells or in their numbers."""
    codes = np.frombuffer(data, np.uint8)
    # Several times as fast as bytes.count.
    total = sum(
        np.count_nonzero(codes[top : top + _CHUNK_BYTES] == ord(char)) for top in range(offset, len(data), _CHUNK_BYTES)
    )
    texts = [series for series in cells if series.dtype == pl.String]
    return int(total) - sum(int(series.str.count_matches(char, literal=True).sum()) for series in texts)
