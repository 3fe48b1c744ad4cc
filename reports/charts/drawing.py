"""A chart as plain shapes, in points from the top left corner of its axes, with y downwards.

One drawing holds the chart at every digit threshold. A shape that several thresholds share is there once.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from ..document import Thresholds
from ..looks import PAPER
from .fonts import SMALL

Points: TypeAlias = tuple[tuple[float, float], ...]


class Line(NamedTuple):
    """Unbroken `pieces` in one style. `solver` is a `Look.key`, here and in the other shapes."""

    pieces: tuple[Points, ...]
    colour: str
    width: float
    dashes: tuple[float, ...] = ()
    solver: str = ""
    clipped: bool = False


class Marks(NamedTuple):
    points: Points
    marker: Any
    size: float
    colour: str
    filled: bool = True
    opacity: float = 1.0
    solver: str = ""

    @property
    def fill(self) -> str:
        return self.colour if self.filled else PAPER

    @property
    def edge_width(self) -> float:
        return 0.0 if self.opacity < 1 else 0.5 if self.filled else 0.9


class Tile(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    colour: str
    opacity: float
    solver: str = ""


class Label(NamedTuple):
    """One line of text on the baseline `y`. `align` is the share of it that lies before `x`; `angle` is in degrees."""

    text: str
    x: float
    y: float
    align: float = 0
    size: float = SMALL
    angle: float = 0
    solver: str = ""


Shape: TypeAlias = Line | Marks | Tile | Label


@dataclass(frozen=True)
class Drawing:
    """A finished chart.

    Attributes:
        shapes: From back to front, each with the thresholds at which it shows.
        axes: Their width and height, to which lines are clipped.
        heights: At each threshold, since the legend's rows depend on it.
    """

    shapes: Mapping[Shape, frozenset[float]]
    digits: Thresholds
    axes: tuple[float, float]
    left: float
    top: float
    width: float
    heights: Mapping[float, float]

    @property
    def follows_digits(self) -> bool:
        return any(len(thresholds) < len(self.digits.offered) for thresholds in self.shapes.values())

    def at(self, digits: float) -> "Drawing":
        """The chart at one threshold alone."""
        only = frozenset([digits])
        shapes = {shape: only for shape, thresholds in self.shapes.items() if digits in thresholds}
        heights = {digits: self.heights[digits]}
        return Drawing(shapes, Thresholds.only(digits), self.axes, self.left, self.top, self.width, heights)

    @property
    def height(self) -> float:
        return max(self.heights.values())


class Canvas:
    """Collects the shapes of a drawing."""

    def __init__(self, digits: Thresholds) -> None:
        self.digits = digits
        self._always = frozenset(digits.offered)
        self._shapes: dict[Shape, frozenset[float]] = {}

    def add(self, shape: Shape, at: Iterable[float] | None = None) -> None:
        """It shows `at` those thresholds; by default at all."""
        if thresholds := self._always if at is None else frozenset(at):
            self._shapes[shape] = thresholds.union(self._shapes.get(shape, ()))

    def back_to_front(self) -> dict[Shape, frozenset[float]]:
        return dict(sorted(self._shapes.items(), key=lambda item: _layer(item[0])))


@cache
def outline(marker: Any, size: float) -> NDArray[np.float64]:
    """The corners of one of matplotlib's markers around its centre, with y downwards."""
    style, magnified = MarkerStyle(marker), 8  # so that a circle is cut into enough sides for print
    (corners,) = style.get_path().to_polygons(style.get_transform() + Affine2D().scale(magnified * size))
    return np.array(corners, np.float64) / np.array([magnified, -magnified], np.float64)


def _layer(shape: Shape) -> int:
    if isinstance(shape, Marks) and shape.solver:
        return 2
    return 0 if isinstance(shape, Tile) else 3 if isinstance(shape, Label) else 1
