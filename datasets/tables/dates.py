"""Dates and times of day, in their usual spellings."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from .numerals import to_floats
from .shapes import Shapes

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
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_WORDS: dict[Any, int] = {**_MONTHS, "am": 0, "pm": 12, "+": 1, "-": -1, "": 1}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>\d\d?)", r"(?P<year>\d{4}|\d\d)"
_NAME, _LONG_YEAR, _SECOND = r"(?P<name>[^\W\d]{3,10})", r"(?P<year>\d{4})", r"(?P<second>\d\d(?:[.,]\d+)?)"
_ZONE = r" ?(?:z|utc|gmt)? ?(?:(?P<zone>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
_CLOCK = rf"(?P<hour>\d{{1,3}})[:.](?P<minute>\d\d)(?:[:.]{_SECOND})? ?(?P<half>[ap]m)?{_ZONE}"
# An empty group marks a form that has another reading.
_DAYS = (
    f"{_LONG_YEAR}[-/.年]{_MONTH}[-/.月]{_DAY}日?",
    f"{_LONG_YEAR}[-/年]{_MONTH}月?",
    f"{_MONTH}/{_LONG_YEAR}",
    f"{_DAY}[-./ ]*(?:de )?{_NAME}[-.,/ ]*(?:de )?{_YEAR}",
    f"{_NAME}[-./ ]+{_DAY}[-,/ ]+{_YEAR}",
    f"{_NAME}[-., ]+{_LONG_YEAR}",
    f"{_LONG_YEAR}[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
    rf"{_NAME}[-.' ]+(?P<year>\d\d)(?P<maybe_day>)",
    rf"(?P<maybe_mdy>)(?P<maybe_ymd>(?=\d\d.\d\d.\d\d(?!\d)))?{_DAY}[-/.] ?{_MONTH}[-/.] ?{_YEAR}",
)
_DATES = (
    *(f"{_WEEKDAY}{day}(?:(?:t|,? +){_CLOCK})?" for day in _DAYS),
    f"{_WEEKDAY}{_NAME} +{_DAY} {_CLOCK} {_LONG_YEAR}",
    rf"{_LONG_YEAR}(?P<month>\d\d)(?P<day>\d\d)[t ](?P<hour>\d\d):?(?P<minute>\d\d):?{_SECOND}{_ZONE}",
)
# 18.00 is a number, but 18.00.00 is a time.
_TIME = rf"(?P<sign>-)?(?=.*:|\d\d?\.\d\d\.\d\d$){_CLOCK}"
_STOPWATCH = rf"(?P<minute>\d\d?):{_SECOND}"
# As whole numbers, the first and the last date that is taken for one.
_FIRST_COMPACT, _LAST_COMPACT = 19000101, 21001231
# Years of two digits run from 1945 to 2044, unless that would cut through a column's own years.
_FIRST_YEAR, _CLEAR_YEARS = 45, 5


def is_date_or_time(text: str) -> bool:
    return bool(_match(text, (*_DATES, _TIME)))


def _match(text: str, forms: Sequence[str]) -> re.Match[str] | None:
    matches = (re.fullmatch(form, text.lower()) for form in forms)
    return next((match for match in matches if match and match.groupdict().get("name", "jan") in _MONTHS), None)


class _Fields:
    """The named groups of `forms`, as a number for each row."""

    def __init__(self, shapes: Shapes, forms: Sequence[str]) -> None:
        self.shapes, self.matches = shapes, [_match(shape, forms) for shape in shapes.texts]

    def number(self, group: str, default: float = np.nan) -> Array:
        spans = [match.span(group) if match and group in match.re.groupindex else (0, 0) for match in self.matches]
        if all(start == end for start, end in spans):
            return np.full(len(self.shapes.cells), default)
        return to_floats(self.shapes.cut(spans), "," if group == "second" else ".").fill_null(default).to_numpy()

    def word(self, group: str) -> Any:
        """The number that a word, a sign or an empty group stands for; NaN in a cell without it."""
        words = (match and match.groupdict().get(group) for match in self.matches)
        return self.shapes.by_row([_WORDS.get(word, np.nan) for word in words])

    def hours(self, default_minute: float) -> Array:
        """In UTC, where a zone is given."""
        hour, half = self.number("hour", 0), self.word("half")
        minute, second = self.number("minute", default_minute), self.number("second", 0)
        zone = np.nan_to_num(self.word("zone")) * (self.number("zone_hour", 0) + self.number("zone_minute", 0) / 60)
        hours = np.where(np.isnan(half), hour, hour % 12 + half) + minute / 60 + second / 3600 - zone
        return np.where((minute < 60) & (second < 60), hours, np.nan)


def find_dates(shapes: Shapes) -> dict[str, Array]:
    """Days since 1970 for each order of day, month and year; NaN where a cell cannot be so read."""
    fields = _Fields(shapes, _DATES)
    year, month, day = fields.number("year"), np.fmax(fields.number("month"), fields.word("name")), fields.number("day")
    # 1234-5 and 3/4000 are no months.
    month[np.isnan(day) & (year >= 100) & ((year < 1000) | (year >= 3000))] = np.nan
    day, time = np.nan_to_num(day, nan=1), fields.hours(0) / 24
    days = _days(year, month, day) + time
    if (is_short := fields.word("maybe_day") == 1).any() and not _are_months(days[is_short]):
        days[is_short] = np.nan
    readings = dict.fromkeys(("dmy", "mdy", "ymd"), days)
    if (is_open := fields.word("maybe_mdy") == 1).any():
        readings["mdy"] = np.where(is_open, _days(year, day, month) + time, days)
        readings["ymd"] = np.where(is_open, _days(day * fields.word("maybe_ymd"), month, year) + time, days)
    return readings


def likely_orders(readings: dict[str, Array]) -> list[str]:
    """The orders that read the most cells, one for each different result."""
    unread = {order: np.count_nonzero(np.isnan(days)) for order, days in readings.items()}
    first, *others = (order for order in unread if unread[order] == min(unread.values()))
    spans = {order: np.fmax.reduce(days) - np.fmin.reduce(days) for order, days in readings.items()}
    # 31/01/24 could be 24 January 2031, but reading days as years scatters the dates over decades.
    others = [order for order in others if order != "ymd" or spans["ymd"] < spans[first]]
    return [first, *(order for order in others if not np.array_equal(readings[order], readings[first], True))]


def find_times(shapes: Shapes) -> Array:
    """Hours since midnight, or of a duration; NaN where a cell is no time."""
    has = shapes.cells.str.contains
    # A stopwatch shows 1:23.45, and 59:30 before 1:02:03.
    is_stopwatch = has(r"^[0-9]+:[0-9]{2}[.,][0-9]+$").any() or (
        has(r"^[0-9]:[0-9]{2}:").any() and has(r"^(?:2[5-9]|[3-5][0-9]):[0-9]{2}$").any()
    )
    fields = _Fields(shapes, (_STOPWATCH, _TIME) if is_stopwatch else (_TIME,))
    return np.where(fields.word("sign") < 0, -1, 1) * fields.hours(np.nan)


def from_compact(numbers: Array) -> Array | None:
    """Days since 1970, if nearly all the numbers are dates written as 20240131. NaN for those that are not."""
    if not ((numbers[:1000] >= _FIRST_COMPACT) & (numbers[:1000] <= _LAST_COMPACT)).any():
        return None
    values, places = np.unique(numbers, return_inverse=True)
    known = np.where((values % 1 == 0) & (values >= _FIRST_COMPACT) & (values <= _LAST_COMPACT), values, np.nan)
    days = _days(known // 10_000, known // 100 % 100, known % 100)
    dates = np.count_nonzero(~np.isnan(days))
    # A few round sums of money can pass for dates.
    return days[places] if dates > 4 and dates >= 0.9 * np.count_nonzero(~np.isnan(values)) else None


def _are_months(days: Array) -> bool:
    """Jan-24 is January 2024 where that gives a run of months or quarters, and 24 is no day among others."""
    months = np.unique(days[~np.isnan(days)].astype("datetime64[D]").astype("datetime64[M]").astype(np.int64))
    is_run = len(months) > 1 and np.ptp(months) < 3 * len(months)
    could_be_days = {2001, 2028} <= set(1970 + months // 12) and 0 < np.ptp(months // 12) <= 30
    return bool(is_run and not could_be_days)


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


def _days(year: Array, month: Array, day: Array) -> Array:
    months = np.nan_to_num((_with_century(year) - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    first, following = (start.astype("M8[D]").astype(np.int64) for start in (months, months + np.timedelta64(1, "M")))
    is_real = ~np.isnan(year) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(is_real, first + day - 1, np.nan)
