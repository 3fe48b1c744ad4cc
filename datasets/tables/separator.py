"""What separates the fields of a text file.

The sniffers of Python and of CleverCSV know neither runs of spaces nor that `1,5` may be one number.
"""

import re
from contextlib import suppress
from itertools import islice, pairwise
from statistics import mode

from .cells import is_numeral, is_value
from .layout import HEAD_ROWS, Row
from .text import CELL_END, lines_of, records

# The earlier ones are the less likely to stand inside a cell.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "whitespace"}
_SPELLINGS = {"tab": "\t", "\\t": "\t", "semicolon": ";", "comma": ",", "space": " ", "whitespace": " "}
_SAMPLE_CHARS, _SAMPLE_CELLS, _SAMPLE_ROWS = 1 << 20, 50, 20
# A quote, a separator that touches a digit or ends the cell, or nothing but numbers with spaces between them.
_BADLY_CUT = re.compile(r'"|\d *[;|\t]|[;|\t] *[-+]?\d|\d,(?! )|,[-+]?\d|[,;|]$|^[-+\d.,eE]+( +[-+\d.,eE]+)+$')


def find_separator(data: bytes, name: str, given: str | None) -> str:
    """The separator that cuts the first rows most evenly and cleanly. A space stands for any run of spaces and tabs."""
    if given:
        separator = _SPELLINGS.get(given.lower(), given)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise ValueError(f"The separator must be one ASCII character, 'tab' or 'whitespace', not {given!r}.")
        return separator
    if declared := re.match(rb'"?sep=([!#-~\t])"?[\r\n]', data):
        return declared[1].decode()
    lines = _first_lines(data, name)
    present = [mark for mark in SEPARATORS if any(mark in line for line in lines)]
    if len(present) < 2:
        return "".join(present) or " "
    scores = {mark: _score(lines, mark, name) for mark in present}
    best = max(scores, key=lambda mark: scores[mark])
    if best == "," and scores[","] == scores.get(" "):
        raise ValueError(f"{name} could be separated by commas or by whitespace. Say which with --separator.")
    return best


def _first_lines(data: bytes, name: str) -> list[str]:
    lines, size = [], 0
    for line in islice(lines_of(data, name), HEAD_ROWS + _SAMPLE_ROWS):
        lines.append(line.replace('""', "_"))  # a quote that is left in a cell then shows a bad cut
        if (size := size + len(line)) > _SAMPLE_CHARS and len(lines) > 3:
            break
    # Whitespace cuts at tabs too, so a footnote of as many words as there are columns would tip the scales.
    tabbed = [index for index, line in enumerate(lines) if "\t" in line]
    return lines[: tabbed[-1] + 1] if 2 * len(tabbed) > len(lines) else lines


def _score(lines: list[str], separator: str, name: str) -> float:
    """How many of the later rows get one width; twice that if a header of that width stands above them."""
    rows: list[Row] = []
    with suppress(ValueError):
        rows.extend(record.split(CELL_END) for record in records(iter(lines), separator, name, strict=False))
    # Titles come first, so the later rows are data.
    used = [row for row in rows if any(row)]
    later = [row for row in used[len(used) // 2 :][-_SAMPLE_ROWS:] if len(row) > 1]
    if not later:
        return 0
    width = mode(map(len, later))
    count = sum(_worth(row) for row in later if len(row) == width)
    is_data = (len(row) == width and _has_value(row) for row in rows)
    # Two rows, since a caption may hold a date.
    top = next((index for index, pair in enumerate(pairwise(is_data)) if all(pair)), 0)
    has_header = top > 0 and len(rows[top - 1]) == width
    return count * (1 + has_header)


def _worth(row: Row) -> float:
    """Half for a bad cut, and half again where no value is set apart, as in a line of prose."""
    return (1 - any(map(_is_badly_cut, row[:_SAMPLE_CELLS])) / 2) * (1 + _has_value(row)) / 2


def _has_value(row: Row) -> bool:
    return any(map(is_value, row[:_SAMPLE_CELLS] + row[-_SAMPLE_CELLS:]))


def _is_badly_cut(cell: str) -> bool:
    return bool(_BADLY_CUT.search(cell := cell.strip())) and (cell.endswith(",") or not is_numeral(cell))
