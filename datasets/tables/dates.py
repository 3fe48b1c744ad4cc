"""Dates and times of day, in their usual spellings."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..arrays import Array
from .cells import MONTHS

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY, _YEAR = r"(?<d>[0-9]{1,2})(?:st|nd|rd|th)?", r"(?<y>[0-9]{4}|[0-9]{2})"
_CLOCK = (
    r"(?<hour>[0-9]{1,3})[:.](?<minute>[0-5][0-9])(?:[:.](?<second>[0-5][0-9](?:\.[0-9]+)?))? ?(?<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?<sign>[-+])(?<zone_hour>[0-9]{2}):?(?<zone_minute>[0-9]{2})?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
# Spellings that can be read in one way only.
_PLAIN = (
    r"(?<y>[0-9]{4})(?:[-/.]|年)(?<m>[0-9]{1,2})(?:[-/.]|月)(?<d>[0-9]{1,2})日?",
    r"(?<y>[12][0-9]{3})(?:[-/]|年)(?<m>0?[1-9]|1[0-2])月?(?<d>)",
    r"(?<m>0?[1-9]|1[0-2])/(?<y>[12][0-9]{3})(?<d>)",
    rf"{_DAY}[-./ ]*(?<m>{_MONTH})[-.,/ ]*{_YEAR}",
    rf"(?<m>{_MONTH})[-./ ]+{_DAY}[-,/ ]+{_YEAR}",
    rf"(?<m>{_MONTH})[-., ]+(?<y>[0-9]{{4}})(?<d>)",
    rf"(?<y>[0-9]{{4}})[-/ ](?<m>{_MONTH})(?:[-/ ]{_DAY})?",
)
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
    days = np.full(len(cells), np.nan)
    for pattern in _PLAIN:
        days = np.fmax(days, _read(cells, pattern))
    return Dates({order: np.fmax(days, _read(cells, pattern)) for order, pattern in _ORDERS.items()})


def find_times(cells: pl.Series) -> Array:
    """Hours since midnight; NaN where a cell is no time. 18.00 is a number, but 18.00.00 is a time."""
    return _hours(
        cells.str.extract_groups(f"^{_CLOCK}$")
        .struct.unnest()
        .select(pl.when(cells.str.contains(r":|^[0-9]{1,2}\.[0-9]{2}\.[0-9]{2}$")).then(pl.all()).name.keep())
    )


def from_compact(numbers: Array) -> Array | None:
    """Days since 1970, if every number is a date written as 20240131."""
    if not 19000101 <= np.fmax.reduce(numbers[:1000]) <= 21001231:
        return None
    days = _days(numbers // 10_000, numbers // 100 % 100, numbers % 100)
    is_date = ~np.isnan(days) & (numbers % 1 == 0) & (numbers >= 19000101) & (numbers <= 21001231)
    # A few round sums of money can pass for dates.
    return days if (is_date | np.isnan(numbers)).all() and len(np.unique(days[is_date])) > 4 else None


def _read(cells: pl.Series, date: str) -> Array:
    pattern = f"^{_WEEKDAY}{date}(?:(?:t|,? +){_CLOCK})?$"
    if not cells.str.contains(pattern).any():
        return np.full(len(cells), np.nan)
    parts = cells.str.extract_groups(pattern).struct.unnest()
    year = _numbers(parts["y"])
    # As POSIX reads two digits: 69 is 1969 and 68 is 2068.
    year = year + np.select([year < 69, year < 100], [2000, 1900])
    month = _numbers(parts["m"].str.head(3).replace(MONTHS, [str(number) for number in range(1, 13)]))
    return _days(year, month, np.nan_to_num(_numbers(parts["d"]), nan=1)) + np.nan_to_num(_hours(parts)) / 24


def _days(year: Array, month: Array, day: Array) -> Array:
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    first, following = (start.astype("datetime64[D]").astype(np.int64) for start in (months, months + 1))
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
    return text.cast(pl.Float64, strict=False).to_numpy()
