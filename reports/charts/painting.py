"""A drawing on any of matplotlib's renderers. Its `Axes` are left out: they cost more than all the rest."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

from ..looks import INK, PAPER
from .drawing import Drawing, Label, Line, Marks, Tile, outline
from .fonts import font_for, width_of


class Painting(Artist):
    """It shows every shape, so give it a drawing at one threshold."""

    def __init__(self, drawing: Drawing) -> None:
        super().__init__()
        self._drawing = drawing

    def draw(self, renderer: RendererBase) -> None:
        _Painter(self._drawing, renderer).paint()


class _Painter:
    def __init__(self, drawing: Drawing, renderer: RendererBase) -> None:
        self._drawing, self._renderer = drawing, renderer
        scale = float(np.asarray(renderer.points_to_pixels(1)))
        self._scale = Affine2D().scale(scale, -scale)
        self._to_canvas = Affine2D().translate(-drawing.left, -drawing.top - drawing.height).scale(scale, -scale)

    def paint(self) -> None:
        drawing = self._drawing
        self._tile(Tile(drawing.left - 1, drawing.top - 1, drawing.width + 2, drawing.height + 2, PAPER, 1))
        for shape in drawing.shapes:
            match shape:
                case Line():
                    self._line(shape)
                case Marks():
                    self._marks(shape)
                case Tile():
                    self._tile(shape)
                case Label():
                    self._label(shape)

    def _pen(self, colour: str, width: float = 0) -> GraphicsContextBase:
        pen = self._renderer.new_gc()
        pen.set_foreground(colour)
        pen.set_linewidth(width)
        return pen

    def _line(self, line: Line) -> None:
        pen = self._pen(line.colour, line.width)
        pen.set_dashes(0, [line.width * length for length in line.dashes] or None)
        if line.clipped:
            pen.set_clip_rectangle(Bbox.from_bounds(0, 0, *self._drawing.axes).transformed(self._to_canvas))
        for piece in line.pieces:
            self._renderer.draw_path(pen, Path(piece), self._to_canvas)

    def _marks(self, marks: Marks) -> None:
        pen, marker = self._pen(marks.colour, marks.edge_width), Path(outline(marks.marker, marks.size), closed=True)
        pen.set_snap(False)
        fill = to_rgba(marks.fill, marks.opacity)
        self._renderer.draw_markers(pen, marker, self._scale, Path(marks.points), self._to_canvas, fill)

    def _tile(self, tile: Tile) -> None:
        place = Affine2D().scale(tile.width, tile.height).translate(tile.left, tile.top) + self._to_canvas
        fill = to_rgba(tile.colour, tile.opacity)
        self._renderer.draw_path(self._pen(tile.colour), Path.unit_rectangle(), place, fill)

    def _label(self, label: Label) -> None:
        before, angle = label.align * width_of(label.text, label.size), math.radians(label.angle)
        x, y = self._to_canvas.transform((label.x - before * math.cos(angle), label.y + before * math.sin(angle)))
        if self._renderer.flipy():
            y = self._renderer.get_canvas_width_height()[1] - y
        self._renderer.draw_text(self._pen(INK), x, y, label.text, font_for(label.text, label.size), label.angle)
