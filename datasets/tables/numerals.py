"""Numbers as people write them: either decimal mark, grouped thousands, currencies and units."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Array
from .shapes import Shapes


def _numeral(decimal: str, group: str) -> re.Pattern[str]:
    grouped = [rf"[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+" for mark in (group, " ", "'")]
    lakhs = rf"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}" if group == "," else grouped[0]
    whole = "|".join(["[0-9]+", *grouped, lakhs])
    return re.compile(rf"(?:(?:{whole})(?:{decimal}[0-9]*)?|{decimal}[0-9]+)(?:[eEdD][-+]?[0-9]+)?")


# The digits that can be read with each decimal mark. 1.234 and 1,234 match both.
_NUMERALS = {".": _numeral(r"\.", ","), ",": _numeral(",", r"\.")}
# Not NFKC, which would turn 10² into 102.
_PLAIN_FORMS = {
    **{chr(0xFEE0 + ord(char)): char for char in "0123456789+-.,%"},
    **dict.fromkeys("\u00a0\u2009\u202f ", " "),
    **dict.fromkeys("\u2212\u2013", "-"),
    **dict.fromkeys("\u2019'", "'"),
}
_SIGNS = "$¢-¥\u058f\u09f3\u0e3f\u20a0-\u20c0\uffe0-\uffe6"
_CURRENCY = rf"[A-Z]{{0,2}}[{_SIGNS}]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|Rs\.?|Rp\.?|kr\.?|Fr\."
_LETTER = rf"[^\W\d_²³¹¼-¾\u2070-\u218f]|[{_SIGNS}°\u2100-\u214f\u2600-\u26ff\u3380-\u33ff]"
_WRITTEN = re.compile(
    rf"""(?P<quote>="|')?                   # ="007" and '007 tell a spreadsheet to keep the text
    (?P<outer>[-+(]?) [ ]? (?P<prefix>{_CURRENCY})? [ ]* (?P<inner>[-+(]?)   # accountants write -5 as (5) or $(5)
    (?P<digits>[.,]?\d (?:[\d.,' ]*[\d.])? (?:,(?=-) | [eE][-+]?\d+ | [dD][-+]\d+)?)   # Fortran writes 1D+03
    (?:(?<=[.,])--? | (?P<after>-$))?       # price tags write 5,00 as 5,- and ledgers write -5 as 5-
    (?P<suffix>[ ]? (?:%|{_LETTER}) (?:{_LETTER}|[/²³. ]){{0,11}} (?:(?<=m)[23]|(?<=ft)[23])?)?
    (?P<close>\))? (?(quote)["']?)""",
    re.VERBOSE,
)
_STREET = re.compile(
    r"(?i)\w (?:st|street|rd|road|ave|avenue|ln|lane|dr|drive|way|blvd|ct|court|pl|place|close)\.?$|^(?:rue|via) "
)


class Numeral(NamedTuple):
    """A number within a text. `span` is where its digits stand, and `marks` has the decimal marks that read them."""

    span: tuple[int, int]
    marks: str
    sign: int
    unit: str
    suffix: str


@lru_cache(4096)
def find_numeral(text: str) -> Numeral | None:
    if not (match := _WRITTEN.fullmatch(text.translate(str.maketrans(_PLAIN_FORMS)))):
        return None
    parts = match.groupdict("")
    marks = "".join(mark for mark, numeral in _NUMERALS.items() if numeral.fullmatch(parts["digits"]))
    sign = parts["outer"] + parts["inner"] + parts["after"] + parts["close"]
    if not marks or sign not in ("", "+", "-", "()"):
        return None
    unit = parts["prefix"] + parts["suffix"].strip()
    return Numeral(match.span("digits"), marks, 1 if sign in ("", "+") else -1, unit, parts["suffix"])


class Numerals:
    """The numbers of a column.

    Attributes:
        unit: The column's own, which is its commonest.
        own: For each shape its number, or None if it has none in that unit.
        is_numeric: Which rows look like numbers, in that unit or in another common one.
    """

    def __init__(self, shapes: Shapes) -> None:
        self.shapes, found = shapes, list(map(find_numeral, shapes.texts))
        units = [numeral and numeral.unit for numeral in found]
        rows: Counter[str] = Counter()
        for numeral, count in zip(found, np.bincount(shapes.codes), strict=True):
            rows.update({numeral.unit: count} if numeral else {})
        common = sorted(rows, key=lambda unit: (-rows[unit], unit))[:3] or [""]
        # Amounts in one currency may leave it out.
        is_money = len(set(rows) - {""}) == 1 and re.fullmatch(_CURRENCY, max(rows))
        if not is_money and common[0] and not self._is_measure(common[0], found):
            common = [""]
        self.unit = max(common) if is_money else common[0]
        singular = self.unit.removesuffix("s")
        accepted = common if is_money else [singular, f"{singular}s"] if len(self.unit) > 3 else [self.unit]
        self.own = [numeral if unit in accepted else None for numeral, unit in zip(found, units, strict=True)]
        self.is_numeric = shapes.by_row([unit in common for unit in units])

    def _is_measure(self, unit: str, found: list[Numeral | None]) -> bool:
        """12 kg, 12kg, 1.6L and 45% are measures. 12 Elm St is a label, and so are 4G and 2nd if there are few such."""
        if not re.fullmatch(r"[A-Z][A-Za-z]*|[abc]|st|nd|rd|th", unit):
            return not _STREET.search(unit)
        has_unit = [bool(numeral and numeral.unit == unit) for numeral in found]
        cells = self.shapes.cells.filter(pl.Series(self.shapes.by_row(has_unit)))
        return cells.str.contains(r"[.,\s]").any() or cells.n_unique() > 12

    def shown_mark(self) -> str | None:
        """The decimal mark with which more of the cells can be read, if either."""
        marks = self.shapes.by_row([numeral.marks if numeral else "" for numeral in self.own])
        points, commas = (marks == ".").sum(), (marks == ",").sum()
        return None if points == commas else "." if points > commas else ","

    def digits(self, decimal: str) -> pl.Series:
        """Each row's digits as they are written; empty where they cannot be read with that mark."""
        spans = [numeral.span if numeral and decimal in numeral.marks else (0, 0) for numeral in self.own]
        return self.shapes.cut(spans)

    def values(self, decimal: str) -> Array:
        groups = " '," if decimal == "." else " '."
        forms = {**_PLAIN_FORMS, ",": ",", ".": ".", "d": "e", "D": "e"}
        digits = self.digits(decimal).str.replace_many({char: "" if to in groups else to for char, to in forms.items()})
        signs = self.shapes.by_row([numeral.sign if numeral else 1 for numeral in self.own])
        values: Array = signs * to_floats(digits, decimal).to_numpy()
        return values / 100 if self.unit == "%" else values


def to_floats(numerals: pl.Series, decimal: str | None) -> pl.Series:
    """Null where a text is no bare number."""
    numerals = numerals.str.replace(",", ".", literal=True) if decimal == "," else numerals
    return numerals.cast(pl.Float64, strict=False)


def with_dashes_as_zeros(cells: pl.Series) -> pl.Series:
    """Spreadsheets' accounting formats show 0 as a dash, beside a currency or padded to line up with the decimals."""
    is_zero = cells.str.contains(rf"^ *(?:(?:{_CURRENCY}) *-|- +(?:{_CURRENCY})) *$")
    # These formats end every other cell with one space or a bracket, as columns padded to a width do not.
    if cells.str.contains(r"^ *(?:-   )?$|[0-9] $|\)$").all():
        is_zero |= cells.str.ends_with("-   ")
    return cells.set(is_zero.fill_null(False), "0")
