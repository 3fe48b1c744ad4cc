"""A first look at single cells, enough to find a table's header and its decimal mark."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from .numerals import NUMERAL

# In lower case. They mark a gap among numbers and dates only: among labels they are labels.
GAP_MARKS = frozenset(
    {
        "",
        "na",
        "n/a",
        "n.a.",
        "<na>",
        "nan",
        "-nan",
        "nat",
        "null",
        "none",
        "\\n",
        "?",
        "-",
        "--",
        "\u2013",
        "\u2014",
        ".",
        "..",
    }
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_VALUE = re.compile(
    r"[-+(\u2212 ]*[$€£¥₹]?[-+ ]*[.,]?\d[-+\d\s.,':/etz]*\S{0,4}"
    rf"|(\d\d?[-. ]*)?({'|'.join(MONTHS)})[a-z]*[-.,\d: ]*\d\d.{{0,3}}"
    r"|true|false|[-+]?inf"
)
_NUMERALS = {mark: re.compile(pattern) for mark, pattern in NUMERAL.items()}
TOTALS = (
    "totals?|totale|totaal|sum|summe|zwischensumme|gesamt|gesamtsumme|insgesamt|somme|suma|合计|总计|小计|合計|итого"
)
_SUMMARY = re.compile(rf"(grand |sub-?)?({TOTALS}|average|avg|mean|median|mittelwert|moyenne|平均值?)\W*")
_STATISTIC = re.compile(r"(min|max|minimum|maximum|count|n|sd|se|std|std?\.? ?dev|standard deviation|variance)\W*")
# 01.2024 is a month, though it reads as a number.
DOTTED_MONTH = r"^(0[1-9]|1[0-2])\.((?:19|20)[0-9]{2})$"
_DOTTED_MONTH = re.compile(DOTTED_MONTH)
_CORE = re.compile(r"[-+($€£¥₹ ]*(\d(?:[\d.,]|[ '\xa0\u202f](?=\d))*(?:[eE][-+]?\d+)?) ?[^\d\s,;|\"]{0,4}")
# The mark itself, or the other one twice in a number.
_COULD_SHOW = {".": re.compile(r"\.|,\d+,"), ",": re.compile(r",|\.\d+\.")}
_ZEROS = str.maketrans("123456789", "0" * 9)


def is_gap(cell: str) -> bool:
    return cell.strip().lower() in GAP_MARKS


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a truth value."""
    return len(cell) < 80 and bool(_VALUE.fullmatch(cell.strip().lower()))


def is_word(cell: str) -> bool:
    return not is_gap(cell) and not is_value(cell)


def is_summary(cell: str) -> bool:
    """Whether a cell says Total, or the like."""
    return bool(_SUMMARY.fullmatch(cell.strip().lower()))


def is_statistic(cell: str) -> bool:
    """Whether a cell says Max, SD or the like, which could also be a name."""
    return bool(_STATISTIC.fullmatch(cell.strip().lower()))


def natures(row: Sequence[str]) -> NDArray[np.int8]:
    """1 for each value, -1 for each word and 0 for each gap."""
    # Without their digits the cells of a table are few, so each is looked at once.
    shapes = "\n".join(row).translate(_ZEROS).split("\n")
    shapes = shapes if len(shapes) == len(row) else list(row)
    known = {shape: is_value(shape) - is_word(shape) for shape in set(shapes)}
    return np.fromiter(map(known.__getitem__, shapes), np.int8, len(row))


def are_dotted_months(cells: Iterable[str]) -> bool:
    return all(_DOTTED_MONTH.match(cell.strip()) for cell in cells if not is_gap(cell))


def decimal_marks(columns: Iterable[Sequence[str]]) -> set[str]:
    """The marks that some number can only be read with. A "1,5" among remarks or addresses shows nothing."""
    marks: set[str] = set()
    for column in columns:
        text = "\n".join(column)
        if not any(mark not in marks and sign.search(text) for mark, sign in _COULD_SHOW.items()):
            continue
        readings = [_readings(cell) for cell in set(column) if not is_gap(cell)]
        if 2 * sum(map(bool, readings)) >= len(readings) and not are_dotted_months(column):
            marks.update(reading[0] for reading in readings if len(reading) == 1)
    return marks


def _readings(cell: str) -> list[str]:
    number = _CORE.fullmatch(cell.strip())
    return [mark for mark, pattern in _NUMERALS.items() if number and pattern.fullmatch(" ".join(number[1].split()))]
