"""A drawing as SVG. Text stays text: it can be searched, and the reader's fonts fill any gap in ours."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from ..looks import INK, PAPER
from .drawing import Drawing, Label, Line, Marks, Points, Shape, Tile, outline
from .fonts import FAMILY, SMALL

_ANCHORS = {0: "", 0.5: "middle", 1: "end"}


def svg(drawing: Drawing, name: str, paint: Callable[[str], str] = str) -> str:
    """`name` keeps its ids apart from another chart's on a page, and `paint` writes a colour."""
    writer = _Writer(drawing, name, paint)
    offered, shown = drawing.digits.offered, drawing.digits.shown
    for (solver, thresholds), alike in groupby(drawing.shapes.items(), lambda item: (item[0].solver, item[1])):
        shapes = [shape for shape, _ in alike]
        for least, most in _stretches(offered, thresholds):
            attributes = {"data-solver": solver} if solver else {}
            if len(thresholds) < len(offered):
                attributes["data-digits"] = f"{least:g} {most:g}"
            if not least <= shown <= most:
                attributes["hidden"] = ""
            elements = list(map(writer.element, shapes))
            if attributes and len(elements) > 1:
                SubElement(writer.root, "g", attributes).extend(elements)
            else:
                elements[0].attrib |= attributes
                writer.root.extend(elements)
    return tostring(writer.root, encoding="unicode")


def _stretches(offered: Sequence[float], thresholds: frozenset[float]) -> Iterator[tuple[float, float]]:
    for inside, same in groupby(offered, thresholds.__contains__):
        if inside:
            stretch = list(same)
            yield stretch[0], stretch[-1]


class _Writer:
    def __init__(self, drawing: Drawing, name: str, paint: Callable[[str], str]) -> None:
        self._name, self._paint = name, paint
        self._markers: dict[tuple[Any, float], str] = {}
        box = {"x": drawing.left, "y": drawing.top, "width": drawing.width, "height": drawing.height}
        self.root = _element(
            "svg",
            xmlns="http://www.w3.org/2000/svg",
            width=f"{drawing.width:g}pt",
            height=f"{drawing.height:g}pt",
            viewBox=" ".join(map(_number, box.values())),
            style=f"fill:{paint(INK)};stroke-linejoin:round;font:{SMALL:g}px '{FAMILY}',Verdana,sans-serif",
        )
        self._definitions = SubElement(self.root, "defs")
        clip = SubElement(self._definitions, "clipPath", id=f"{name}.axes")
        clip.append(_element("rect", width=drawing.axes[0], height=drawing.axes[1]))
        self.root.append(_element("rect", **box, style=f"fill:{paint(PAPER)}"))

    def element(self, shape: Shape) -> Element:
        match shape:
            case Line():
                return self._line(shape)
            case Marks():
                return self._marks(shape)
            case Tile(left, top, width, height, colour, opacity):
                style = f"fill:{self._paint(colour)}"
                return _element("rect", x=left, y=top, width=width, height=height, opacity=opacity, style=style)
            case Label():
                return _label(shape)

    def _line(self, line: Line) -> Element:
        return _element(
            "path",
            d="".join(map(_path, line.pieces)),
            style=f"fill:none;stroke:{self._paint(line.colour)};stroke-width:{line.width:g}",
            stroke_dasharray=" ".join(_number(line.width * length) for length in line.dashes),
            clip_path=f"url(#{self._name}.axes)" * line.clipped,
        )

    def _marks(self, marks: Marks) -> Element:
        if (key := (marks.marker, marks.size)) not in self._markers:
            self._markers[key] = f"{self._name}.{len(self._markers)}"
            self._definitions.append(_element("path", id=self._markers[key], d=_path(outline(*key).tolist()) + "z"))
        uses = [_element("use", href=f"#{self._markers[key]}", x=x, y=y) for x, y in marks.points]
        style = f"fill:{self._paint(marks.fill)};stroke:{self._paint(marks.colour)};stroke-width:{marks.edge_width:g}"
        whole = uses.pop() if len(uses) == 1 else Element("g")
        whole.set("style", style + f";fill-opacity:{marks.opacity:g}" * (marks.opacity < 1))
        whole.extend(uses)
        return whole


def _label(label: Label) -> Element:
    element = _element(
        "text",
        x=label.x,
        y=label.y,
        text_anchor=_ANCHORS[label.align],
        font_size="" if label.size == SMALL else label.size,
        transform=f"rotate({-label.angle:g} {_number(label.x)} {_number(label.y)})" if label.angle else "",
    )
    element.text = label.text
    return element


def _element(tag: str, **attributes: str | float) -> Element:
    """Empty attributes are left out."""
    written = {name.replace("_", "-"): value for name, value in attributes.items() if value != ""}
    return Element(tag, {name: value if isinstance(value, str) else _number(value) for name, value in written.items()})


def _path(points: Points) -> str:
    return "M" + " ".join(f"{_number(x)} {_number(y)}" for x, y in points)


def _number(value: float) -> str:
    return f"{round(value, 2):g}"
