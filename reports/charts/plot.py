"""One pair of axes with a title above and a legend below, laid out in points from the widths of their text."""

import math
import textwrap
from collections.abc import Mapping
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, ScaledTranslation
from numpy.typing import ArrayLike

from ..looks import INK, MUTED, PAPER, RULE, Look
from ..wording import printable
from .fonts import NORMAL, SMALL, fitted, width_of
from .scales import Scale

Looks: TypeAlias = Mapping[str, Look]

# Five inches fit a paper's text block and, with legible type, a phone.
WIDTH, HEIGHT, LEAST_AXES_WIDTH = 360.0, 190.0, 200.0
LINE = 12.5
_MARGIN, _HANDLE, _GAP = 5.0, 28.0, 11.0
ABSENT = "no result"
NEUTRAL = Look("", MUTED, "o", 5, ())


def stroke(look: Look) -> dict[str, Any]:
    return {"color": look.colour, "linestyle": (0, look.dashes) if look.dashes else "-", "linewidth": 1.2}


def marker(look: Look, *, filled: bool = True) -> dict[str, Any]:
    return {
        "marker": look.marker,
        "markersize": look.size,
        "markeredgecolor": look.colour,
        "markeredgewidth": 0.5 if filled else 0.9,
        "markerfacecolor": look.colour if filled else PAPER,
    }


class Plot:
    """Draw on `axes` or through the methods, then call `finish`.

    Attributes:
        height: Of the axes.
        axes_width: The least that the axes need. The figure grows past its usual width to give it.
        headroom: Kept free between the axes and the title, for the band labelled `ABSENT`.
        slant: Of the labels on the x axis, in degrees.
    """

    def __init__(self, title: str, x: Scale, y: Scale, *, height: float = HEIGHT) -> None:
        self.title, self.x, self.y = printable(title), x, y
        self.height, self.axes_width, self.headroom, self.slant = height, LEAST_AXES_WIDTH, 0.0, 0.0
        self.figure = Figure()
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.points = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans
        self._solver_keys: list[tuple[str, Look, dict[str, Any]]] = []
        self._other_keys: dict[str, dict[str, Any]] = {}
        self._serial = count()
        self._right = 14.0
        self.axes.set(xscale="log" if x.log else "linear", yscale="log" if y.log else "linear")
        for axis, scale in ((self.axes.xaxis, x), (self.axes.yaxis, y)):
            axis.set_ticks(list(scale.ticks), list(scale.ticks.values()))
            axis.set_ticks([], minor=True)
            axis.set_tick_params(length=3 if scale.grid else 0)
            if scale.grid:
                axis.grid(color=RULE, linewidth=0.6)
        self.axes.set(xlim=(x.low, x.high), ylim=(y.low, y.high))

    def draw(self, look: Look, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        """Draw a part of one solver's series."""
        self.axes.add_line(Line2D(np.asarray(x, float), np.asarray(y, float), gid=self._id(look), **style))

    def curve(self, look: Look, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        self.draw(look, x, y, **stroke(look), **style)

    def marks(self, look: Look, x: ArrayLike, y: ArrayLike, filled: ArrayLike = True, **style: Any) -> None:
        x, y, filled = np.broadcast_arrays(np.atleast_1d(np.asarray(x, float)), np.asarray(y, float), filled)
        for fill in (False, True):
            if (chosen := filled == fill).any():
                self.draw(look, x[chosen], y[chosen], linestyle="", zorder=3, **marker(look, filled=fill), **style)

    def intervals(self, look: Look, at: ArrayLike, low: ArrayLike, high: ArrayLike, *, upright: bool = True) -> None:
        """A bar from `low` to `high` at each place. One without an end runs to the edge."""
        scale, gaps = self.y if upright else self.x, np.full(np.size(at), np.nan)
        ends = np.clip(np.column_stack([low, high, gaps]).astype(float).ravel(), scale.low, scale.high)
        places = np.repeat(np.asarray(at, float), 3)
        self.draw(look, *((places, ends) if upright else (ends, places)), color=look.colour, linewidth=0.8)

    def guide(self, label: str, x: ArrayLike, y: ArrayLike, dashes: tuple[float, ...]) -> None:
        """A grey line that is no measurement, explained in the legend."""
        style: dict[str, Any] = stroke(NEUTRAL._replace(dashes=dashes)) | {"linewidth": 0.9}
        self.axes.add_line(Line2D(np.asarray(x, float), np.asarray(y, float), zorder=1.8, **style))
        self.explain(label, **style)

    def note(self, text: str, x: float, y: float, offset: tuple[float, float] = (0, 0), **style: Any) -> None:
        """Text at `offset` points from a place in the data."""
        style = {"fontsize": SMALL, "va": "center_baseline", **style}
        self.axes.text(x, y, text, transform=self.shifted(*offset), **style)

    def side_notes(self, notes: list[str]) -> None:
        """A column of text to the right of the axes: note i at y = i."""
        self._right = max(map(width_of, notes)) + 8 + _MARGIN
        edge = self.shifted(self._right - _MARGIN, 0, self.axes.get_yaxis_transform())
        for row, note in enumerate(notes):
            self.axes.text(1, row, note, transform=edge, ha="right", va="center_baseline", fontsize=SMALL)

    def shifted(self, right: float, up: float, base: Any = None) -> Any:
        """Data coordinates, or `base`, moved by so many points at any resolution."""
        return (base or self.axes.transData) + ScaledTranslation(right / 72, up / 72, self.figure.dpi_scale_trans)

    def key(self, label: str, look: Look, *, line: bool = True, filled: bool = True) -> None:
        style = (stroke(look) if line else {"linestyle": ""}) | marker(look, filled=filled)
        self._solver_keys.append((fitted(label, WIDTH - _HANDLE - 2 * _MARGIN), look, style))

    def explain(self, label: str, **style: Any) -> None:
        """Add a line of the legend that is no solver's. Without a style it is text alone."""
        self._other_keys[label] = style

    def explain_hollow(self, digits: float) -> None:
        self.explain(f"not right to {digits:g} digits", linestyle="", **marker(NEUTRAL, filled=False))

    def finish(self) -> Figure:
        y_label = self._wrapped(self.y.label, self.height)
        tick_width = max(map(width_of, [*self.y.ticks.values(), ABSENT if self.headroom else ""]))
        left = _MARGIN + LINE * len(y_label) + 3 * bool(y_label) + tick_width + 6
        right = max(self._right, _MARGIN + self._overhang(WIDTH - left))
        width = max(WIDTH, left + self.axes_width + right)
        others = [(label, NEUTRAL, style) for label, style in self._other_keys.items()]
        bottom = self._legend(self._solver_keys, left, width, self._legend(others, left, width, _MARGIN))

        centre = (left + width - right) / 2
        for line in reversed(self._wrapped(self.x.label, width - left)):
            self._text(centre, bottom + 4, line, ha="center")
            bottom += LINE + 2
        slanted = max(map(width_of, self.x.ticks.values()), default=0) * math.sin(math.radians(self.slant))
        bottom += 16 + slanted
        if self.slant:
            for tick in self.axes.get_xticklabels():
                tick.set(rotation=self.slant, ha="right", rotation_mode="anchor")
        for row, line in enumerate(y_label):
            x = _MARGIN + LINE * row + 8
            self._text(x, bottom + self.height / 2, line, ha="center", rotation=90, rotation_mode="anchor")

        top = bottom + self.height + self.headroom + 3
        indent = left if width_of(self.title, NORMAL) <= width - left - _MARGIN else _MARGIN
        for line in reversed(self._wrapped(self.title, width - indent - _MARGIN)):
            self._text(indent, top + 5, line)
            top += LINE
        top += _MARGIN + 2
        self.figure.set_size_inches(math.ceil(width) / 72, math.ceil(top) / 72)
        box = np.array([left, bottom, width - left - right, self.height]) / np.ceil([width, top, width, top])
        self.axes.set_position(tuple(box))
        return self.figure

    def _overhang(self, axes_width: float) -> float:
        """How far the last label on the x axis reaches past its end."""
        if self.slant or not self.x.ticks:
            return 0.0
        last = max(self.x.ticks)
        low, at, high = map(math.log if self.x.log else float, (self.x.low, last, self.x.high))
        return width_of(self.x.ticks[last]) / 2 - 0.9 * axes_width * (high - at) / (high - low)

    def _legend(self, keys: list[tuple[str, Look, dict[str, Any]]], left: float, width: float, bottom: float) -> float:
        """Lay keys out in as few rows as will fit above `bottom`, and return where they end."""
        if not keys:
            return bottom
        widths = [_HANDLE * bool(style) + width_of(label) + _GAP for label, _, style in keys]
        for rows in range(1, len(keys) + 1):
            columns = [max(widths[first : first + rows]) for first in range(0, len(keys), rows)]
            if sum(columns) - _GAP <= width - 2 * _MARGIN:
                break
        start = max(_MARGIN, min(left, width - _MARGIN - sum(columns) + _GAP))
        for place, (label, look, style) in enumerate(keys):
            x, y = start + sum(columns[: place // rows]), bottom + LINE * (rows - place % rows - 0.5)
            if style:
                handle = Line2D([x, x + 12, x + 24], [y] * 3, markevery=[1], transform=self.points, **style)
                self.figure.add_artist(handle).set_gid(self._id(look))
            self._text(x + _HANDLE * bool(style), y - 2.8, label, fontsize=SMALL, gid=self._id(look))
        return bottom + LINE * rows + 3

    def _text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.figure.text(x, y, text, transform=self.points, color=INK, **style)

    def _id(self, look: Look) -> str:
        return f"solver.{look.key}.{next(self._serial)}" if look.key else ""

    @staticmethod
    def _wrapped(text: str, width: float) -> list[str]:
        text = printable(text)
        full = width_of(text, NORMAL)
        letters = len(text) if full <= width else int(0.92 * len(text) * width / full)
        return textwrap.wrap(text, max(letters, 2), max_lines=3, placeholder="…")
