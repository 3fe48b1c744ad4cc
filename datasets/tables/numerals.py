"""Numbers as people write them: either decimal mark, grouped thousands, currencies and units."""

import re
from dataclasses import dataclass

import polars as pl

from ..arrays import Indices


def _numeral(decimal: str, group: str) -> str:
    grouped = [rf"[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+" for mark in (group, " ", "'")]
    lakhs = rf"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}" if group == "," else grouped[0]
    whole = "|".join(["[0-9]+", *grouped, lakhs])
    return rf"^[-+]?(?:(?:{whole})(?:{decimal}[0-9]*)?|{decimal}[0-9]+)(?:[eE][-+]?[0-9]+)?$"


# The numbers that can be read with each decimal mark. 1.234 and 1,234 match both.
NUMERAL = {".": _numeral(r"\.", ","), ",": _numeral(",", r"\.")}

# Not NFKC, which would turn 10² into 102.
_PLAIN_FORMS = {
    **{chr(0xFEE0 + ord(char)): char for char in "0123456789+-.,%"},
    **dict.fromkeys("\u00a0\u2009\u202f", " "),
    **dict.fromkeys("\u2212\u2013", "-"),
    "\u2019": "'",
}
CURRENCY_CODES = r"USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|Rs\.?|Rp\.?|kr\.?|Fr\."
_CURRENCY = rf"[A-Z]{{0,2}}\p{{Sc}}|{CURRENCY_CODES}"
_STREET = re.compile(
    r"(?i)\w (?:st|street|rd|road|ave|avenue|ln|lane|dr|drive|way|blvd|ct|court|pl|place|close)\.?$|^(?:rue|via) "
)
_DECORATED = (
    rf"^(?<sign>[-+]?) ?(?<prefix>{_CURRENCY})? *(?<numeral>[-+]?[.,]?[0-9](?:[0-9.,' ]*[0-9.])?(?:[eE][-+]?[0-9]+)?)"
    r"(?<suffix> ?[%°\p{L}\p{Sc}\p{So}][\p{L}\p{Sc}\p{So}/²³. ]{0,11}(?:(?:m|ft)[23])?| ?m[23])?$"
)
_RESPELLINGS = {
    # Spreadsheets are told to keep 007 as text by ="007" or '007, and some programs quote with apostrophes.
    r"""^="(.*)"$|^'(.*?)'?$""": "${1}${2}",
    # Price tags write 5,00 as 5,-.
    r"([0-9])([.,])--?( ?\p{Sc})?$": "${1}${2}00${3}",
    # Accountants write -5 as (5), $(5) or 5-.
    rf"^({_CURRENCY})? *\((.*)\)$|^([0-9.,]+)-$": "-${1}${2}${3}",
    # Fortran writes 1e+3 as 1D+03.
    r"([0-9.])[dD]([-+][0-9]+)$": "${1}e${2}",
}


@dataclass(frozen=True, slots=True, eq=False)
class Numerals:
    """A column's cells as bare numerals.

    Attributes:
        text: Null for a gap, and for a cell that is no number in the column's `unit`.
        numeric: Which cells look like numbers, whatever their unit.
        readable: Which cells can be read with each decimal mark.
    """

    text: pl.Series
    numeric: pl.Series
    readable: dict[str, pl.Series]
    unit: str = ""

    def shown_mark(self) -> str | None:
        """The decimal mark with which more of the cells can be read, if either."""
        points, commas = self.readable["."].sum(), self.readable[","].sum()
        return None if points == commas else "." if points > commas else ","

    def values(self, decimal: str) -> pl.Series:
        """Null where a cell cannot be read with that mark."""
        group = "," if decimal == "." else "."
        text = self.text.str.replace_many([group, " ", "'", decimal], ["", "", "", "."])
        values = text.cast(pl.Float64, strict=False).set(~self.readable[decimal], None)
        return values / 100 if self.unit == "%" else values


def find_numerals(cells: pl.Series, rows: Indices) -> Numerals:
    """`cells` is stripped text, null for a gap. `rows` tells how many rows have each."""
    readable = _readable(cells)
    if (bare := readable["."] | readable[","]).sum() == cells.count():
        return Numerals(cells, bare, readable)
    cells = cells.str.replace_many(_PLAIN_FORMS)
    for spelling, plain in _RESPELLINGS.items():
        cells = cells.str.replace(spelling, plain)
    parts = cells.str.extract_groups(_DECORATED).struct.unnest()
    text = parts["sign"] + parts["numeral"]
    readable = _readable(text)
    numeric = readable["."] | readable[","]
    suffixes = parts["suffix"].fill_null("")
    units = (parts["prefix"].fill_null("") + suffixes.str.strip_chars()).set(~numeric, None)
    counts = pl.DataFrame({"unit": units, "rows": rows}).drop_nulls().group_by("unit").sum()
    counts = counts.sort("rows", "unit", descending=[True, False])
    common = counts["unit"].head(3).to_list()
    unit = next(iter(common), "")
    is_money = counts["unit"].str.contains(f"^(?:{_CURRENCY}|)$").all() and len(set(common) - {""}) == 1
    if is_money:
        unit, accepted = max(common), numeric
    elif unit and not _is_measure(unit, suffixes.filter(units == unit), text.filter(units == unit)):
        unit, accepted = "", units == ""
        common = [""]
    else:
        accepted = units.str.strip_suffix("s").is_in([unit.removesuffix("s")]) if len(unit) > 3 else units == unit
    text = text.set(~accepted.fill_null(False), None)
    return Numerals(text, units.is_in(common).fill_null(False), _readable(text), unit)


def with_dashes_as_zeros(cells: pl.Series) -> pl.Series:
    """Spreadsheets' accounting formats show 0 as a dash, beside a currency or padded to line up with the decimals."""
    if not cells.str.contains("-", literal=True).any():
        return cells
    is_zero = cells.str.contains(rf"^ *(?:(?:{_CURRENCY}) *-|- +(?:{_CURRENCY})) *$")
    # These formats end every other cell with one space or a bracket, as columns padded to a width do not.
    if cells.str.contains(r"^ *(?:-   )?$|[0-9] $|\)$").all():
        is_zero |= cells.str.ends_with("-   ")
    return cells.set(is_zero.fill_null(False), "0")


def _readable(text: pl.Series) -> dict[str, pl.Series]:
    return {mark: text.str.contains(pattern).fill_null(False) for mark, pattern in NUMERAL.items()}


def _is_measure(unit: str, suffixes: pl.Series, numerals: pl.Series) -> bool:
    """12 kg, 12kg, 1.6L and 45% are measures. 12 Elm St is a label, and so are 4G and 2nd if there are few such."""
    if _STREET.search(unit):
        return False
    could_be_label = re.fullmatch(r"[A-Z][A-Za-z]*|[abc]|st|nd|rd|th", unit) and not suffixes.str.starts_with(" ").any()
    return not could_be_label or numerals.str.contains("[.,]").any() or numerals.n_unique() > 12
