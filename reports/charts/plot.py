"""One pair of axes with a title above and a legend below, laid out in points from the widths of their text.

Many methods take `at`, the digit thresholds at which a thing shows. By default it shows at all of them.
"""

import math
import textwrap
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..document import ANY_DIGITS, Thresholds
from ..looks import MUTED, RULE, Look
from ..wording import counted, printable
from . import legend
from .drawing import Canvas, Drawing, Label, Line, Marks, Points
from .fonts import NORMAL, SMALL, fitted, width_of
from .legend import HANDLE, LINE, MARGIN, Key
from .scales import Scale

Looks: TypeAlias = Mapping[str, Look]
At: TypeAlias = Collection[float] | None

# Five inches fit a paper's text block and, with legible type, a phone.
WIDTH, HEIGHT, LEAST_AXES_WIDTH = 360.0, 190.0, 200.0
NEUTRAL = Look("", MUTED, "o", 5, ())
_CURVE, _GUIDE, _TICK = 1.2, 0.9, 3.0
# From the middle of a line of digits to its baseline, as a share of the type's size.
_TO_BASELINE = 0.36


class Plot(Canvas):
    """Draw through the methods, in the units of the scales, then call `finish`.

    Args:
        height: Of the axes; `least_width` too, which makes the chart wider than usual if need be.
        side_notes: A column of text to the right of the axes: note i at y = i.
        band: The label of a band above the axes, if there is one. Set `headroom` to its height.
        slant: Of the labels on the x axis, in degrees.
    """

    def __init__(
        self,
        title: str,
        x: Scale,
        y: Scale,
        digits: Thresholds = ANY_DIGITS,
        *,
        height: float = HEIGHT,
        least_width: float = LEAST_AXES_WIDTH,
        side_notes: Sequence[str] = (),
        band: str = "",
        slant: float = 0,
    ) -> None:
        super().__init__(digits)
        self.title, self.x, self.y, self.height, self.headroom = printable(title), x, y, height, 0.0
        self._slant, self._y_label = slant, _wrapped(y.label, height)
        self._keys: dict[Key, set[float]] = defaultdict(set)
        tick_width = max(map(width_of, [*y.ticks.values(), band]))
        self._left = MARGIN + LINE * len(self._y_label) + 3 * bool(self._y_label) + tick_width + 6
        right = max(14, MARGIN + self._overhang(), *(MARGIN + 8 + width_of(note) for note in side_notes))
        self._whole_width = math.ceil(max(WIDTH, self._left + least_width + right))
        self.width = self._whole_width - self._left - right
        self._draw_axes()
        for row, note in enumerate(side_notes):
            self.note(note, self.x.high, row, (right - MARGIN, 0), align=1)
        if band:
            self.add(Label(band, -6, -7 + _TO_BASELINE * SMALL, 1))

    def place(self, x: ArrayLike, y: ArrayLike, offset: tuple[float, float] = (0, 0)) -> NDArray[np.float64]:
        """A row for each point: where it lies on the canvas, moved `offset` points right and up."""
        across, up = np.broadcast_arrays(self.x.shares(x), self.y.shares(y))
        return np.column_stack([self.width * across + offset[0], self.height * (1 - up) - offset[1]]).round(2)

    def curve(
        self, look: Look, x: ArrayLike, y: ArrayLike, *, width: float = _CURVE, aside: float = 0, at: At = None
    ) -> None:
        """It breaks at a NaN."""
        stretches = groupby(self.place(x, y, (aside, 0)).tolist(), lambda point: math.isfinite(sum(point)))
        pieces = tuple(_points(stretch) for finite, (*stretch,) in stretches if finite and len(stretch) > 1)
        if pieces:
            self.add(Line(pieces, look.colour, width, look.dashes, look.key, clipped=True), at)

    def marks(
        self,
        look: Look,
        x: ArrayLike,
        y: ArrayLike,
        right_to: ArrayLike = math.inf,
        *,
        offset: tuple[float, float] = (0, 0),
        opacity: float = 1,
        at: At = None,
    ) -> None:
        """Each is filled at the thresholds up to its `right_to`, and hollow beyond."""
        by_limit = defaultdict(list)
        places = self.place(x, y, offset)
        for point, limit in zip(places.tolist(), np.broadcast_to(right_to, len(places)).tolist(), strict=True):
            if math.isfinite(sum(point)):
                by_limit[limit].append(point)
        for limit, points in by_limit.items():
            for filled in (False, True):
                shape = Marks(_points(points), look.marker, look.size, look.colour, filled, opacity, look.key)
                self.add(shape, (digits for digits in at or self.digits.offered if (digits <= limit) == filled))

    def intervals(self, look: Look, on: ArrayLike, low: ArrayLike, high: ArrayLike, *, upright: bool = True) -> None:
        """A bar from `low` to `high` on each place. One without an end runs to the edge."""
        scale, gaps = self.y if upright else self.x, np.full(np.size(on), np.nan)
        ends = np.clip(np.column_stack([low, high, gaps]).astype(float).ravel(), scale.low, scale.high)
        places = np.repeat(np.asarray(on, float), 3)
        self.curve(look._replace(dashes=()), *((places, ends) if upright else (ends, places)), width=0.8)

    def guide(self, label: str, x: ArrayLike, y: ArrayLike, dashes: tuple[float, ...], at: At = None) -> None:
        """A grey line that is no measurement, explained in the legend."""
        look = NEUTRAL._replace(dashes=dashes)
        self.curve(look, x, y, width=_GUIDE, at=at)
        self.explain(Key(label, look, _GUIDE), at)

    def note(self, text: str, x: float, y: float, offset: tuple[float, float], *, align: float, at: At = None) -> None:
        """Text level with a place in the data, `offset` points from it."""
        ((across, down),) = self.place(x, y, offset).tolist()
        self.add(Label(text, across, down + _TO_BASELINE * SMALL, align), at)

    def key(self, label: str, look: Look, *, line: bool = True, right_to: float = math.inf, at: At = None) -> None:
        """Add a solver to the legend."""
        label = fitted(label, WIDTH - HANDLE - 2 * MARGIN)
        for digits in at or self.digits.offered:
            self.explain(Key(label, look, _CURVE * line, marker=True, filled=digits <= right_to), [digits])

    def explain(self, key: Key | str, at: At = None) -> None:
        self._keys[Key(key, NEUTRAL) if isinstance(key, str) else key].update(at or self.digits.offered)

    def explain_digits(self, words: str) -> None:
        """Add to the legend some words that end in the digits required."""
        for digits in self.digits.offered:
            self.explain(f"{words} {counted(digits, 'digit')}", [digits])

    def explain_hollow(self, right_to: Collection[float]) -> None:
        least = min(right_to, default=math.inf)
        for digits in self.digits.offered:
            if digits > least:
                label = f"not right to {counted(digits, 'digit')}"
                self.explain(Key(label, NEUTRAL, marker=True, filled=False), [digits])

    def finish(self) -> Drawing:
        left, right = MARGIN - self._left, self._whole_width - self._left - MARGIN
        indent = 0 if width_of(self.title, NORMAL) <= right else left
        top = -self.headroom - 3
        for line in reversed(_wrapped(self.title, right - indent)):
            self.add(Label(line, indent, top - 5, size=NORMAL))
            top -= LINE
        top -= MARGIN + 2
        for row, line in enumerate(self._y_label):
            self.add(Label(line, left + LINE * row + 8, self.height / 2, 0.5, NORMAL, 90))

        slanted = max(map(width_of, self.x.ticks.values()), default=0) * math.sin(math.radians(self._slant))
        bottom = self.height + 16 + slanted
        for line in _wrapped(self.x.label, right):
            bottom += LINE + 2
            self.add(Label(line, self.width / 2, bottom - 4, 0.5, NORMAL))
        ends = dict.fromkeys(self.digits.offered, bottom + 3)
        for of_solvers in (True, False):
            ends = self._legend([key for key in self._keys if bool(key.look.key) == of_solvers], left, right, ends)
        heights = {digits: math.ceil(end + 2 - top) for digits, end in ends.items()}
        axes = self.width, self.height
        return Drawing(self.back_to_front(), self.digits, axes, -self._left, top, self._whole_width, heights)

    def _legend(self, keys: list[Key], left: float, right: float, tops: dict[float, float]) -> dict[float, float]:
        """From where the keys begin at each threshold to where they end."""
        versions = defaultdict(list)
        for digits, top in tops.items():
            versions[tuple(key for key in keys if digits in self._keys[key]), top].append(digits)
        ends: dict[float, float] = {}
        for (shown, top), at in versions.items():
            ends |= dict.fromkeys(at, legend.lay_out(self, shown, at, left, right, top))
        return ends

    def _draw_axes(self) -> None:
        columns = (self.width * self.x.shares(list(self.x.ticks))).tolist()
        rows = (self.height * (1 - self.y.shares(list(self.y.ticks)))).tolist()
        x_tick, y_tick, bottom = _TICK * self.x.grid, _TICK * self.y.grid, self.height
        ruled_columns, ruled_rows = columns * self.x.grid, rows * self.y.grid
        if self.x.grid or self.y.grid:
            grid = [((x, 0), (x, bottom)) for x in ruled_columns] + [((0, y), (self.width, y)) for y in ruled_rows]
            ticks = [((x, bottom), (x, bottom + _TICK)) for x in ruled_columns]
            ticks += [((-_TICK, y), (0, y)) for y in ruled_rows]
            self.add(Line(tuple(grid), RULE, 0.6))
            self.add(Line((((0, 0), (0, bottom), (self.width, bottom)), *ticks), MUTED, 0.7))
        drop, align = (7, 1) if self._slant else (9.5, 0.5)
        for x, text in zip(columns, self.x.ticks.values(), strict=True):
            self.add(Label(text, x + 3 * bool(self._slant), bottom + x_tick + drop, align, angle=self._slant))
        for y, text in zip(rows, self.y.ticks.values(), strict=True):
            self.add(Label(text, -y_tick - 3, y + _TO_BASELINE * SMALL, 1))

    def _overhang(self) -> float:
        """How far the last label on the x axis reaches past its end."""
        if self._slant or not self.x.ticks:
            return 0.0
        last = max(self.x.ticks)
        return width_of(self.x.ticks[last]) / 2 - 0.9 * (WIDTH - self._left) * float(1 - self.x.shares(last)[0])


def _points(places: list[list[float]]) -> Points:
    return tuple((x, y) for x, y in places)


def _wrapped(text: str, width: float) -> list[str]:
    text = printable(text)
    full = width_of(text, NORMAL)
    letters = len(text) if full <= width else int(0.92 * len(text) * width / full)
    return textwrap.wrap(text, max(letters, 2), max_lines=3, placeholder="…")
