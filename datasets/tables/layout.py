"""Where a table starts in a sheet or a text file: titles, a header of one row or several, a row of units."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from statistics import median_high

import numpy as np

from ..questions import Option, Question
from ..settings import Settings
from ..wording import counted, listed
from .cells import is_gap, is_value, is_word, natures
from .table import name_key

Row = list[str]
# The first rows, in which the header is looked for. A wide table gives fewer of them, but at least ten.
HEAD_ROWS, HEAD_CELLS = 300, 100_000
YEARS = range(1801, 2101)
# (m), in %, km/h, 2020=100, abbreviations such as kg, m2 or EUR, and a line of dashes below a name.
_UNIT = re.compile(r"(in )?([(\[].*[)\]]|[$€£¥₹%°]\w?|[^\W\d]{1,3}[23²³]?(/\w+)?|\d{4} ?= ?100|[-=:]+)")
_NUMBERED = re.compile(r"\s*((18|19|20)\d\d|1000|\(\d\d?\))\s*")


@dataclass(frozen=True, slots=True)
class Layout:
    """`start` is the index of the first row of data. `headings` has one for each field, empty where there is none.

    Under a header of several rows, `parts` has each column's cells.
    """

    headings: Row
    start: int
    notes: tuple[str, ...]
    parts: Sequence[Sequence[str]] = ()


def filled(row: Row) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def find_layout(head: list[Row], settings: Settings, name: str) -> Layout:
    """Find the header among the first rows of a file."""
    if not any(map(filled, head)):
        raise ValueError(f"{name} is empty.")
    rows = _Head(head)
    if (given := settings["header"]) and given > len(head):
        raise ValueError(f"{name}: the header must be among the first {len(head)} rows, not row {given}.")
    header = rows.header(settings["target"], name) if given is None else given - 1 if given else None
    if header is None:
        start = rows.start_without_header()
        return Layout([""] * rows.width, start, (*_skipped(head[:start]), "No header: the columns go by number."))

    top, start = header, header + 1
    while not given and rows.continues_above(top):
        top -= 1
    while rows.continues_below(start):
        start += 1
    lines, notes = [*head[top:header], rows.headings(header, name), *head[header + 1 : start]], _skipped(head[:top])
    if start > header + 1 and _are_units(lines[-1], lines[-2]):
        lines, notes = lines[:-1], (*notes, f"Skipped row {start}, which holds units.")
    *upper, names = (line for line in lines if len(line) == len(lines[header - top]))
    if not upper:
        return Layout(names, start, notes)
    # A group's name stands above the first of its columns only. Names that repeat show that there are groups.
    parts = list(zip(*(_spread_right(line, names) for line in upper), names, strict=True))
    joined = map(" ".join, parts if _has_repeats(names) else zip(*upper, names, strict=True))
    note = f"Joined the names in rows {top + 1} to {top + len(lines)}. If they start lower, pass --header."
    return Layout(list(joined), start, (*notes, note), parts)


def _spread_right(groups: Row, names: Row) -> Row:
    spread: Iterator[str] = accumulate(groups, lambda left, cell: cell if cell.strip() else left)
    return [wide if name.strip() else own for wide, own, name in zip(spread, groups, names, strict=True)]


def _has_repeats(row: Row) -> bool:
    return len({*map(str.strip, row)} - {""}) < filled(row)


def _are_units(row: Row, names: Row) -> bool:
    """Whether a row is mostly units, and the names above tell the columns apart without it."""
    units = [cell for cell in row if _UNIT.fullmatch(cell.strip())]
    are_named = all(name.strip() for name, cell in zip(names, row, strict=False) if cell.strip())
    return 2 * len(units) >= filled(row) and are_named and not _has_repeats([*names, *set(row)])


def _skipped(titles: list[Row]) -> tuple[str, ...]:
    count = sum(map(bool, map(filled, titles)))
    return (f"Skipped {counted(count, 'row')} above the table.",) if count else ()


class _Head:
    """The first rows, and the shape of the data among them."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        used = [row for row in rows if filled(row)]
        widths = Counter(len(row) for row in reversed(used))
        # Titles of one field must not outvote a short table.
        self.width = max(widths, key=lambda width: (width > 1) * widths[width])
        regular = [row for row in used if len(row) == self.width]
        self.last = regular[-1]
        self.typical = median_high(map(filled, regular[len(regular) // 2 :]))
        body = [row for row in regular if self.is_full(row)]
        later = np.array([natures(row) for row in body[len(body) // 2 :][-20:]])
        self.value_columns = np.flatnonzero((later.sum(axis=0) >= 0) & later.any(axis=0))
        self.first_data = next((index for index, row in enumerate(rows) if self.is_data(row)), len(rows))

    def is_full(self, row: Row) -> bool:
        return 2 * filled(row) > self.typical and not self.is_caption(row)

    def is_caption(self, row: Row) -> bool:
        """As in "Exported: 1 May", unless the data's own first cells end so."""
        colons = [cell.rstrip().endswith(":") for cell in row[:2]]
        return colons in ([True], [True, False]) and not self.last[0].rstrip().endswith(":")

    def is_data(self, row: Row) -> bool:
        values, words = self.count(row)
        return len(row) >= self.width and self.is_full(row) and values >= max(1, words)

    def count(self, row: Row) -> tuple[int, int]:
        """How many values and how many words a row has where the data has values."""
        found = natures(row)[self.value_columns[self.value_columns < len(row)]]
        return int(np.count_nonzero(found > 0)), int(np.count_nonzero(found < 0))

    def header(self, target: object, name: str) -> int | None:
        full = [index for index, row in enumerate(self.rows[: self.first_data]) if self.is_full(row)]
        if not self.value_columns.size:
            return full[0] if full else None
        candidates = [index for index in full if self.could_be_names(self.rows[index])]
        if is_word(str(target)) or re.fullmatch(r"\d+ ?[^\W\d]+", str(target)):
            # Names may be numbers, as years and wavelengths are, or mostly absent. The target's name shows the row.
            named = [index for index in candidates if self.has_name(self.rows[index], str(target))]
            anywhere = (index for index, row in enumerate(self.rows) if self.has_name(row, str(target)))
            candidates = named or list(islice(anywhere, 1)) or candidates
        if not candidates:
            first, second = map(self.numbered_names, [*self.rows[self.first_data :], [], []][:2])
            if first and not second:
                cause = f"{name}, row {self.first_data + 1}: {listed(first, 3)} could be column names or data."
                raise Question(cause, [Option("header", self.first_data + 1), Option("header", 0)])
            return None
        # Names differ from each other more than group names and units do, and follow the last empty row.
        blanks = list(accumulate(not filled(row) for row in self.rows))
        fitting = [index for index in candidates if len(self.rows[index]) == self.width]
        if fitting and fitting[-1] == candidates[-1]:
            candidates = fitting
        return max(candidates, key=lambda index: (len({*self.rows[index]} - {""}), blanks[index], -index))

    def has_name(self, row: Row, name: str) -> bool:
        is_wide = self.is_full(row) or (len(row) == self.width and filled(row) > 1 and not self.is_caption(row))
        # A joined name ends with its cell in the last row.
        is_named = is_wide and any(f" {name_key(name)}".endswith(f" {name_key(cell)}") for cell in row)
        return is_named and (is_value(name) or self.count(row)[1] > 0)

    def could_be_names(self, row: Row) -> bool:
        is_comment = row[0].startswith("#") and len(row) - (row[0] == "#") != self.width
        return not is_comment and (self.count(row)[1] > 0 or len(row) != self.width)

    def numbered_names(self, row: Row) -> Row:
        """The row's numbers, if they are years in order or 0, 1, 2."""
        numbers = [int(cell) for cell in row if re.fullmatch(r"\s*\d{1,4}\s*", cell)]
        if len(numbers) < max(2, self.count(row)[0]):
            return []
        in_order = sorted(set(numbers))
        are_years = in_order[0] in YEARS and in_order[-1] in YEARS and numbers in (in_order, in_order[::-1])
        return list(map(str, numbers)) if are_years or numbers == list(range(max(3, len(numbers)))) else []

    def start_without_header(self) -> int:
        start = self.first_data if self.first_data < len(self.rows) else 0
        # Rows of mostly gaps are data too, and so is a row with a stray word, which must not vanish as a title.
        while start and (not filled(row := self.rows[start - 1]) or self.is_ragged_data(row)):
            start -= 1
        return start

    def is_ragged_data(self, row: Row) -> bool:
        if row[0].startswith("#") or self.is_caption(row):
            return False
        return not any(map(is_word, row)) or (len(row) == self.width and self.count(row)[0] > 0)

    def continues_above(self, top: int) -> bool:
        """Whether the row above `top` holds names too, or the names of groups of columns."""
        row = self.rows[top - 1] if top else []
        if len(row) != self.width or filled(row) < 2 or row[0].startswith("#") or self.is_caption(row):
            return False
        is_spread = self.is_full(row) or not row[0].strip()
        return _has_repeats(self.rows[top]) or (is_spread and not any(map(is_value, row)))

    def continues_below(self, index: int) -> bool:
        """Whether a row below the header holds units, or the rest of the names."""
        if index >= len(self.rows) - 1 or not filled(row := self.rows[index]) or row[0].strip() == "#":
            return False
        if self.holds_numbered_names(index):
            return True
        values, words = self.count(row)
        others = [cell for cell in row if not is_gap(cell) and not _UNIT.fullmatch(cell.strip())]
        if values or not words or any(re.search(r"(?<![\w^/-])\d\d", cell) for cell in others):
            return False
        # Strays in the first row of data must not pass for names. Such a row has labels that recur below it.
        below = self.rows[index + 1 :]
        if any(is_word(cell) and cell == under for other in below for cell, under in zip(row, other, strict=False)):
            return False
        return words > 1 or words == filled(row) or not others

    def holds_numbered_names(self, index: int) -> bool:
        """Years, the unit 1000 or (1), (2), (3) above other numbers, in a row whose form no row of data has."""
        row, *below = (cells for cells in self.rows[index:] if len(cells) == len(self.rows[index]) and filled(cells))
        columns = [(cell, under) for cell, *under in zip(row, *below, strict=True) if cell.strip()]
        are_names = (_NUMBERED.fullmatch(cell) and not _NUMBERED.fullmatch(under[0]) for cell, under in columns)
        if len(below) < 3 or len(columns) < 2 or not all(are_names):
            return False
        forms = np.array([[(is_gap(cell), cell.isdigit(), "(" in cell) for cell in cells] for cells in (row, *below)])
        return _has_repeats(self.rows[index - 1]) or bool((forms[1:] != forms[0]).all(axis=0).any())

    def headings(self, index: int, name: str) -> Row:
        row = self.rows[index]
        if row[:1] in (["#"], ["%"]) and len(row) == self.width + 1:
            row = [cell.rstrip(",") for cell in row[1:]]
        body = [cells for cells in self.rows[index + 1 :] if len(cells) == self.width]
        if not body:
            return row
        if not filled(row[self.width :]) and all(is_gap(cell) for cells in body for cell in cells[len(row) :]):
            return (row + [""] * self.width)[: self.width]
        first = [cells[0] for cells in body]
        is_index = all(map(is_word, first)) or first == [str(number + 1) for number in range(len(first))]
        if len(row) == self.width - 1 and is_index and len(set(first)) == len(first):
            return ["", *row]  # R writes no heading above its row names
        raise ValueError(
            f"{name}, row {index + 1}: the header has {counted(len(row), 'name')} but the rows have "
            f"{counted(self.width, 'field')}. Name each column, quote the cells that hold the separator, or pass "
            "--separator, or --header 0 to number the columns."
        )
