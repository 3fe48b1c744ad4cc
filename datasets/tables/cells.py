"""What single cells look like, which is enough to find a table's header and its decimal mark."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .dates import is_date_or_time
from .numerals import find_numeral

# In lower case. They mark a gap among numbers and dates only: among labels they are labels.
GAP_MARKS = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none", "\\n", "?"}
    | {"-", "--", "\u2013", "\u2014", ".", "..", "...", "\u2026", ":"}  # as statistics offices print them
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
TRUTHS = ("true", "false")
TOTALS = (
    "totals?|totale|totaal|sum|summe|zwischensumme|gesamt|gesamtsumme|insgesamt|somme|suma|合计|总计|小计|合計|итого"
)
# Total and the like; and Max, SD and the like, which could also be names.
SUMMARY = re.compile(rf"(?i)\s*(grand |sub-?)?({TOTALS}|average|avg|mean|median|mittelwert|moyenne|平均值?)\W*")
STATISTIC = re.compile(r"(?i)\s*((min|max)(imum)?|count|n|sd|se|std|std?\.? ?dev|standard deviation|variance)\W*")
# 01.2024 is a month, though it reads as a number.
DOTTED_MONTH = r"^(0[1-9]|1[0-2])\.((?:19|20)[0-9]{2})$"
# With fewer digits the cells of a table have few forms, so each is parsed once.
_ONES = str.maketrans("23456789", "1" * 8)


def is_gap(cell: str) -> bool:
    return cell.strip().lower() in GAP_MARKS


@lru_cache(4096)
def is_value(cell: str, longest_unit: int = 4) -> bool:
    """Whether a cell looks like a number, a date or a truth value. With a longer unit, "2019 sales" would be one."""
    cell = cell.strip()
    if len(cell) > 80 or not re.search(r"\d", cell):
        return cell.lower().lstrip("+-") in (*TRUTHS, "inf")
    numeral = find_numeral(cell)
    return (numeral is not None and len(numeral.suffix.strip()) <= longest_unit) or is_date_or_time(cell)


def is_word(cell: str) -> bool:
    return not is_gap(cell) and not is_value(cell)


def natures(row: Sequence[str]) -> NDArray[np.int8]:
    """1 for each value, -1 for each word and 0 for each gap."""
    forms = [cell.translate(_ONES) for cell in row]
    known = {form: is_value(form) - is_word(form) for form in set(forms)}
    return np.fromiter(map(known.__getitem__, forms), np.int8, len(row))


def are_fractions(cells: Sequence[str], decimal: str) -> bool:
    """Whether the cells are all bare numbers, and not all whole ones, which could be codes."""
    text, number = "\n".join(cells) + "\n", rf"-?[0-9]++(?:[{decimal}][0-9]++)?+(?:[eE][-+]?[0-9]++)?+\n"
    return decimal in text and bool(re.fullmatch(f"(?:{number})++", text)) and not re.match(DOTTED_MONTH, cells[0])


def decimal_marks(columns: Iterable[Sequence[str]]) -> set[str]:
    """The marks that some number can only be read with. A "1,5" among remarks or addresses shows nothing."""
    marks: set[str] = set()
    for column in columns:
        forms = [form.strip() for form in set("\n".join(column).translate(_ONES).split("\n")) if not is_gap(form)]
        numerals = list(map(find_numeral, set(forms)))
        are_months = all(re.match(DOTTED_MONTH, cell.strip()) or is_gap(cell) for cell in column)
        if 2 * numerals.count(None) <= len(numerals) and not are_months:
            marks.update(numeral.marks for numeral in numerals if numeral and len(numeral.marks) == 1)
    return marks
