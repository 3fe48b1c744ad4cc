"""Dates and times of day, in their usual spellings."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..arrays import Array, Mask

# In English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "jan january januar jän jänner janv janvier ene enero gen gennaio janeiro januari",
    "feb february februar févr février febrero febbraio fev fevereiro februari",
    "mar march mär mrz märz mars marzo março mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
_MONTHS = {name: str(number) for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTH = "|".join(_MONTHS)
_DAY, _YEAR = r"(?<d>[0-9]{1,2})(?:st|nd|rd|th)?", r"(?<y>[0-9]{4}|[0-9]{2})"
_CLOCK = (
    r"(?<hour>[0-9]{1,3})[:.](?<minute>[0-5][0-9])(?:[:.](?<second>[0-5][0-9](?:[.,][0-9]+)?))? ?(?<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?<sign>[-+])(?<zone_hour>[0-9]{2}):?(?<zone_minute>[0-9]{2})?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DATE_START = rf"{_WEEKDAY}(?:[0-9]|(?:{_MONTH})(?![a-z]))"
# Spellings that can be read in one way only.
_PLAIN = (
    r"(?<y>[0-9]{4})(?:[-/.]|年)(?<m>[0-9]{1,2})(?:[-/.]|月)(?<d>[0-9]{1,2})日?",
    r"(?<y>[12][0-9]{3})(?:[-/]|年)(?<m>0?[1-9]|1[0-2])月?(?<d>)",
    r"(?<m>0?[1-9]|1[0-2])/(?<y>[12][0-9]{3})(?<d>)",
    rf"{_DAY}[-./ ]*(?:de )?(?<m>{_MONTH})[-.,/ ]*(?:de )?{_YEAR}",
    rf"(?<m>{_MONTH})[-./ ]+{_DAY}[-,/ ]+{_YEAR}",
    rf"(?<m>{_MONTH})[-., ]+(?<y>[0-9]{{4}})(?<d>)",
    rf"(?<y>[0-9]{{4}})[-/ ](?<m>{_MONTH})(?:[-/ ]{_DAY})?",
)
_MONTH_AND_SHORT_YEAR = rf"(?<m>{_MONTH})[-.' ]+(?<y>[0-9]{{2}})(?<d>)"
_RESPELLINGS = {
    # Mon Jan 31 10:00:00 2022
    r"^([a-z]{3} [a-z]{3}) +([0-9]{1,2}) ([0-9:]{8})(?: utc| gmt)?((?: [-+][0-9]{4})?) ([0-9]{4})$": "$1 $2 $5 $3$4",
    # 20220131T100000
    r"^([0-9]{4})([0-9]{2})([0-9]{2})[t ]([0-9]{2}):?([0-9]{2}):?([0-9]{2})": "$1-$2-$3 $4:$5:$6",
}
# As whole numbers, the first and the last date that is taken for one.
COMPACT_RANGE = 19000101, 21001231
# Years of two digits run from 1945 to 2044, unless that would cut through a column's own years.
_FIRST_YEAR, _CLEAR_YEARS = 45, 5
_ORDERS = {
    "dmy": rf"{_DAY}[-/.] ?(?<m>[0-9]{{1,2}})[-/.] ?{_YEAR}",
    "mdy": rf"(?<m>[0-9]{{1,2}})[-/.] ?{_DAY}[-/.] ?{_YEAR}",
    "ymd": r"(?<y>[0-9]{2})[-/.](?<m>[0-9]{2})[-/.](?<d>[0-9]{2})",
}


@dataclass(frozen=True, slots=True, eq=False)
class Dates:
    """`readings` has days since 1970 for each order of day, month and year; NaN where a cell cannot be so read."""

    readings: dict[str, Array]

    def likely_orders(self) -> list[str]:
        """The orders that read the most cells, one for each different result."""
        counts = {order: np.count_nonzero(~np.isnan(days)) for order, days in self.readings.items()}
        orders = [order for order in counts if counts[order] == max(counts.values())]
        # 31/01/24 could be 24 January 2031, but reading days as years scatters the dates over decades.
        if orders[1:] and orders[-1] == "ymd" and self._span("ymd") >= self._span(orders[0]):
            orders.pop()
        first = self.readings[orders[0]]
        return orders[:1] + [order for order in orders[1:] if not np.array_equal(self.readings[order], first, True)]

    def _span(self, order: str) -> float:
        days = self.readings[order]
        return float(np.fmax.reduce(days) - np.fmin.reduce(days)) if not np.isnan(days).all() else 0.0


def find_dates(cells: pl.Series) -> Dates:
    """`cells` is stripped text in lower case, null for a gap."""
    for spelling, plain in _RESPELLINGS.items():
        cells = cells.str.replace(spelling, plain)
    days = _short_months(cells)
    for pattern in _PLAIN:
        days = np.fmax(days, _read(cells, pattern))
    return Dates({order: np.fmax(days, _read(cells, pattern)) for order, pattern in _ORDERS.items()})


def find_times(cells: pl.Series) -> Array:
    """Hours since midnight; NaN where a cell is no time. 18.00 is a number, but 18.00.00 is a time."""
    # A stopwatch shows 1:23.45, and 59:30 before 1:02:03.
    is_stopwatch = cells.str.contains(r"^[0-9]+:[0-9]{2}[.,][0-9]+$").any() or (
        cells.str.contains(r"^[0-9]:[0-9]{2}:").any() and cells.str.contains(r"^(?:2[5-9]|[3-5][0-9]):[0-9]{2}$").any()
    )
    if is_stopwatch:
        cells = cells.str.replace(r"^([0-9]):([0-9.,]+)$", "0:0$1:$2").str.replace(r"^[0-9]{2}:[0-9.,]+$", "0:$0")
    return _hours(
        cells.str.extract_groups(f"^{_CLOCK}$")
        .struct.unnest()
        .select(pl.when(cells.str.contains(r":|^[0-9]{1,2}\.[0-9]{2}\.[0-9]{2}$")).then(pl.all()).name.keep())
    )


def in_one_form(cells: pl.Series, example: str) -> dict[str, pl.Series]:
    """Datetimes for each order that reads all the cells, if they are laid out digit for digit as `example` is.

    This is the usual case, and polars parses it many times as fast as `find_dates` does.
    """
    layout = re.sub("[0-9]", "0", example)
    found = re.fullmatch(r"(0000-00-00|00([-/.])00\2(?:0000))([T ]00:00(?::00(?:\.0{1,6})?)?)?", layout)
    if not found or not cells.str.contains(f"^{re.escape(layout).replace('0', '[0-9]')}$").all():
        return {}
    mark, clock = found[2], re.sub(r"\.0+", "%.f", found[3] or "").replace("00:00", "%H:%M", 1).replace("00", "%S")
    forms = {"dmy": f"%d{mark}%m{mark}%Y", "mdy": f"%m{mark}%d{mark}%Y"} if mark else {"": "%Y-%m-%d"}
    readings = {}
    for order, form in forms.items():
        with suppress(pl.exceptions.PolarsError):
            # The wrong order mostly fails within the first cells.
            cells.head(300).str.to_datetime(form + clock)
            readings[order] = cells.str.to_datetime(form + clock, time_unit="us", cache=False)
    return readings


def from_compact(numbers: Array) -> Array | None:
    """Days since 1970, if nearly all the numbers are dates written as 20240131. NaN for those that are not."""
    if not _is_compact(numbers[:1000]).any():
        return None
    values, places = np.unique(numbers, return_inverse=True)
    known = np.where(_is_compact(values), values, np.nan)
    days = _days(known // 10_000, known // 100 % 100, known % 100)
    dates = np.count_nonzero(~np.isnan(days))
    # A few round sums of money can pass for dates.
    return days[places] if dates > 4 and dates >= 0.9 * np.count_nonzero(~np.isnan(values)) else None


def _is_compact(numbers: Array) -> Mask:
    is_whole: Mask = numbers == np.floor(numbers)
    return is_whole & (numbers >= COMPACT_RANGE[0]) & (numbers <= COMPACT_RANGE[1])


def _short_months(cells: pl.Series) -> Array:
    """Jan-24 is January 2024 where that gives a run of months or quarters, and 24 is no day among others."""
    days = _read(cells, _MONTH_AND_SHORT_YEAR)
    months = np.unique(days[~np.isnan(days)].astype("datetime64[D]").astype("datetime64[M]").astype(np.int64))
    is_run = len(months) > 1 and np.ptp(months) < 3 * len(months)
    could_be_days = {2001, 2028} <= set(1970 + months // 12) and 0 < np.ptp(months // 12) <= 30
    return days if is_run and not could_be_days else np.full(len(cells), np.nan)


def _with_century(years: Array) -> Array:
    """Birth years from 30 to 99 stay in one century, and so do maturities from 24 to 54."""
    short = np.unique(years[years < 100])
    if not len(short):
        return years
    firsts = np.arange(100)
    clearance = np.abs((short[:, None] - firsts + 50.5) % 100 - 50).min(axis=0)
    first = np.lexsort((np.abs(firsts - _FIRST_YEAR), -np.minimum(clearance, _CLEAR_YEARS)))[0]
    centuries: Array = np.select([years < first, years < 100], [2000, 1900])
    return years + centuries


def _read(cells: pl.Series, date: str) -> Array:
    pattern = f"^{_WEEKDAY}{date}(?:(?:t|,? +){_CLOCK})?$"
    if not cells.str.contains(pattern).any():
        return np.full(len(cells), np.nan)
    parts = cells.str.extract_groups(pattern).struct.unnest()
    year, month = _with_century(_numbers(parts["y"])), _numbers(parts["m"].replace(_MONTHS))
    return _days(year, month, np.nan_to_num(_numbers(parts["d"]), nan=1)) + np.nan_to_num(_hours(parts)) / 24


def _days(year: Array, month: Array, day: Array) -> Array:
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    first, following = (
        start.astype("datetime64[D]").astype(np.int64) for start in (months, months + np.timedelta64(1, "M"))
    )
    is_real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(is_real, first + day - 1, np.nan)


def _hours(parts: pl.DataFrame) -> Array:
    """In UTC, where a zone is given."""
    hour, half = _numbers(parts["hour"]), parts["half"]
    hour = np.where(half.is_null().to_numpy(), hour, hour % 12 + 12 * (half == "pm").fill_null(False).to_numpy())
    minute, second, zone_hour, zone_minute = (
        np.nan_to_num(_numbers(parts[name])) for name in ("minute", "second", "zone_hour", "zone_minute")
    )
    zone = np.nan_to_num(_numbers(parts["sign"] + "1")) * (zone_hour + zone_minute / 60)
    hours: Array = hour + minute / 60 + second / 3600 - zone
    return hours


def _numbers(text: pl.Series) -> Array:
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).to_numpy()
