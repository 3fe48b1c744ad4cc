"""Parse delimited text with polars, on every core. It needs each row to be a whole one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from .cells import are_dotted_months, is_gap
from .text import CELL_END

# Each of these reads a column's cells, one to a line.
_PLAIN_NUMBERS = {
    mark: re.compile(rf"(?: *+[-+]?(?:[0-9]++[{mark}]?[0-9]*+|[{mark}][0-9]++)(?:[eE][-+]?[0-9]++)?\n)++")
    for mark in ".,"
}
# Codes keep their text, in case they are to be labels: 007, numbers too long for a float, and what may be postcodes.
_CODE = re.compile(r"^ *(?:0[0-9]+|[0-9]{16,})$", re.MULTILINE)
_WHOLE_NUMBERS = re.compile(r"(?: *[0-9]{3,}\n)+")
_CHUNK_BYTES = 1 << 18


class Parser:
    """Columns that are plain numbers in `sample` are parsed at once, several times as fast as keeping their text."""

    def __init__(self, sample: Sequence[Sequence[str]], decimal: str | None) -> None:
        self.width, self.decimal = len(sample), decimal
        self.gap_marks = {
            str(index): mark for index, cells in enumerate(sample) if decimal and (mark := _gap_mark(cells, decimal))
        }

    def read_as_saved(self, data: bytes, offset: int, separator: str) -> pl.DataFrame | None:
        """The rows from `offset` on, or None if some are not whole."""
        if offset and data[offset - 1] != ord("\n"):
            return None
        with suppress(pl.exceptions.PolarsError, OSError):
            cells = self._read(data, offset, separator, skip_lines=data.count(b"\n", 0, offset))
            if _is_whole(cells, data, offset, separator):
                return cells
        return None

    def read_records(self, data: bytes) -> pl.DataFrame:
        return self._read(data, 0, CELL_END, quote_char=None)

    def _read(self, data: bytes, offset: int, separator: str, **options: Any) -> pl.DataFrame:
        def read(gap_marks: dict[str, str]) -> pl.DataFrame:
            text, number = pl.String(), pl.Float64()
            return pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                schema={label: number if label in gap_marks else text for label in map(str, range(self.width))},
                null_values=gap_marks or None,
                decimal_comma=bool(gap_marks) and self.decimal == ",",
                **options,
            )

        if self.gap_marks and self.decimal != separator:
            with suppress(pl.exceptions.PolarsError):
                cells = read(self.gap_marks)
                # polars reads 1.234 as a fraction even among decimal commas.
                if self.decimal == "." or not _count_outside_text(".", cells, data, offset):
                    return cells
        return read({})


def _gap_mark(cells: Sequence[str], decimal: str) -> str | None:
    """The one mark for a gap that polars takes in a column of plain numbers. None for any other column."""
    mark, numbers = "NA", cells
    if not _PLAIN_NUMBERS[decimal].fullmatch(text := "\n".join(cells) + "\n"):
        mark = next((cell for cell in cells if cell and is_gap(cell)), mark)
        numbers = [cell for cell in cells if not is_gap(cell)]
        if not _PLAIN_NUMBERS[decimal].fullmatch(text := "\n".join(numbers) + "\n"):
            return None
    is_code = _CODE.search(text) or (_WHOLE_NUMBERS.fullmatch(text) and len(set(map(len, numbers))) == 1)
    return None if is_code or are_dotted_months(numbers) else mark


def _is_whole(cells: pl.DataFrame, data: bytes, offset: int, separator: str) -> bool:
    """polars pads a short row in silence, and takes a quote after a space or a lone CR for text."""
    texts = _texts(cells)
    if texts.str.contains('^ +"').any() or texts.str.contains("\r", literal=True).any():
        return False
    if not cells.to_series(-1).has_nulls():
        return True
    return _count_outside_text(separator, cells, data, offset) == cells.height * (cells.width - 1)


def _count_outside_text(char: str, cells: pl.DataFrame, data: bytes, offset: int) -> int:
    """How often an ASCII character stands between the cells or in their numbers."""
    if (offset := data.find(char.encode(), offset)) < 0:
        return 0
    codes = np.frombuffer(data, np.uint8)
    # Several times as fast as bytes.count.
    total = sum(
        np.count_nonzero(codes[top : top + _CHUNK_BYTES] == ord(char)) for top in range(offset, len(data), _CHUNK_BYTES)
    )
    return int(total) - int(_texts(cells).str.count_matches(char, literal=True).sum())


def _texts(cells: pl.DataFrame) -> pl.Series:
    """The cells of all the columns of text."""
    texts = [series for series in cells.get_columns() if isinstance(series.dtype, pl.String)]
    return pl.concat([pl.Series([], dtype=pl.String), *texts])
