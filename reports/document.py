"""What a report is made of, whatever the format. Every string is a sentence in the sense of `wording`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from .charts.drawing import Drawing


class Thresholds(NamedTuple):
    """The digits required: those `shown` in a file and on opening the page, and all that the page has `offered`."""

    shown: float
    offered: tuple[float, ...]

    @classmethod
    def only(cls, digits: float) -> Thresholds:
        return cls(digits, (digits,))


ANY_DIGITS = Thresholds.only(0)


class Number(NamedTuple):
    """A cell that reads as `text` and sorts as `value`."""

    text: str
    value: float


Value: TypeAlias = str | Number
# A mapping holds the cell for each digit threshold of the document.
Cell: TypeAlias = Value | Mapping[float, Value]


@dataclass(frozen=True)
class Paragraph:
    text: str
    prominent: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Listing:
    """Lines to be copied as they are."""

    lines: Sequence[str]
    language: str


@dataclass(frozen=True)
class Facts:
    pairs: Mapping[str, str]


@dataclass(frozen=True)
class Table:
    """Rows of cells. The reader of the page can sort any table, and filter a `searchable` one."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    searchable: bool = False

    def at(self, digits: float) -> list[list[str]]:
        """The text of each cell at one digit threshold."""
        return [[text_of(cell[digits] if isinstance(cell, Mapping) else cell) for cell in row] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        """Whether each column holds numbers, and so aligns to the right."""
        return [any(_is_number(row[column]) for row in self.rows) for column in range(len(self.headers))]


@dataclass(frozen=True)
class Chart:
    """A figure that is yet to be drawn. `name` is the stem of its files."""

    name: str
    title: str
    caption: str
    draw: Callable[[], Drawing]


@dataclass(frozen=True)
class ByDigits:
    """Text that follows the digit threshold."""

    versions: Mapping[float, Sequence[Paragraph | Bullets | Listing]]


Block: TypeAlias = Paragraph | Bullets | Listing | Facts | Table | Chart | ByDigits


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. `page_only` is for what is of no use without sorting and filtering."""

    title: str
    blocks: Sequence[Block]
    page_only: bool = False


@dataclass(frozen=True)
class Document:
    """A whole report. Markdown and LaTeX hold it only at the digits shown."""

    title: str
    subtitle: str
    sections: Sequence[Section]
    digits: Thresholds = ANY_DIGITS

    @property
    def charts(self) -> list[Chart]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Chart)]


def text_of(value: Value) -> str:
    return value.text if isinstance(value, Number) else value


def _is_number(cell: Cell) -> bool:
    return any(map(_is_number, cell.values())) if isinstance(cell, Mapping) else isinstance(cell, Number)
