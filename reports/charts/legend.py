"""The legend below a chart, laid out anew for each digit threshold."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..looks import Look
from .drawing import Canvas, Label, Line, Marks
from .fonts import width_of

LINE, MARGIN, HANDLE = 12.5, 5.0, 28.0
_GAP = 11.0


class Key(NamedTuple):
    """One entry. With no `line_width` and no `marker` it is text alone."""

    label: str
    look: Look
    line_width: float = 0
    marker: bool = False
    filled: bool = True

    @property
    def indent(self) -> float:
        return HANDLE if self.line_width or self.marker else 0.0


def lay_out(canvas: Canvas, keys: Sequence[Key], at: Collection[float], left: float, right: float, top: float) -> float:
    """Set keys in as few rows as fit between `left` and `right`, under the axes if they can. Returns where they end."""
    if not keys:
        return top
    widths = [key.indent + width_of(key.label) + _GAP for key in keys]
    for rows in range(1, len(keys) + 1):
        columns = [max(widths[first : first + rows]) for first in range(0, len(keys), rows)]
        if sum(columns) - _GAP <= right - left:
            break
    start = max(left, min(0, right - sum(columns) + _GAP))
    for place, key in enumerate(keys):
        x, y, look = start + sum(columns[: place // rows]), top + LINE * (place % rows + 0.5), key.look
        if key.line_width:
            canvas.add(Line((((x, y), (x + 24, y)),), look.colour, key.line_width, look.dashes, look.key), at)
        if key.marker:
            canvas.add(Marks(((x + 12, y),), look.marker, look.size, look.colour, key.filled, solver=look.key), at)
        canvas.add(Label(key.label, x + key.indent, y + 2.8, solver=look.key), at)
    return top + LINE * rows + 3
