"""A chart as SVG, PNG and PDF."""

import io
import re
import warnings
from typing import Any
from xml.etree import ElementTree

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from ..document import Chart
from ..looks import INK, MUTED
from .fonts import FAMILY, NORMAL, SMALL, families, undrawable

FORMATS = ("svg", "png", "pdf")
DOTS_PER_INCH = 200

_STYLE: dict[Any, Any] = {
    "font.family": FAMILY,
    "font.size": NORMAL,
    "text.parse_math": False,  # a name with two dollar signs is no formula
    "text.color": INK,
    "text.hinting": "none",
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.7,
    "axes.axisbelow": True,
    "axes.facecolor": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # or else every draw measures all the tick labels to place a title that is not there
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.labelsize": SMALL for axis in "xy"},
    **{f"{axis}tick.major.pad": 3 for axis in "xy"},
    "svg.fonttype": "none",  # text stays text: it can be searched, and the reader's fonts fill any gap in ours
}
_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}"


def export(chart: Chart, *, pdf: bool = False) -> dict[str, bytes]:
    """Draw a chart, whatever the caller's own matplotlib settings. Returns the files' contents by suffix."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({**_STYLE, "svg.hashsalt": chart.name})
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = chart.draw()
        text = _choose_fonts(figure)
        images = {"svg": _svg(figure), "png": _png(figure)}
        if pdf:
            # Publishers ask for TrueType, in which matplotlib cannot embed the OpenType outlines of most CJK fonts.
            matplotlib.rcParams["pdf.fonttype"] = 42 if families(text) == [FAMILY] else 3
            images["pdf"] = _saved(figure, "pdf", {"CreationDate": None})
    if lacking := undrawable(text):
        message = (
            f"No font here has {' '.join(sorted(lacking)[:5])}, so PNG and PDF charts show boxes; SVG and the page "
            f"are right. Install one such as Noto Sans, empty {matplotlib.get_cachedir()}, and run `lsqbench report`."
        )
        warnings.warn(message, stacklevel=1)
    return images


def _choose_fonts(figure: Figure) -> str:
    """Give each piece of text the fonts that it needs, and return all the text."""
    pieces = list(figure.texts)
    for axes in figure.axes:
        pieces += [*axes.texts, *axes.get_xticklabels(), *axes.get_yticklabels()]
    for piece in pieces:
        piece.set_fontfamily(families(piece.get_text()))
    return "".join(map(Text.get_text, pieces))


def _saved(figure: Figure, suffix: str, metadata: dict[str, None]) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=suffix, metadata=metadata)
    return buffer.getvalue()


def _png(figure: Figure) -> bytes:
    """With a palette, which takes a third of the bytes."""
    figure.set_dpi(DOTS_PER_INCH)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    # Pillow's default method drops the rarer colours, and its octree merges pale tints.
    image = Image.frombytes("RGBA", size, pixels).convert("RGB").quantize(192, method=Image.Quantize.MAXCOVERAGE)
    buffer = io.BytesIO()
    image.save(buffer, "png", dpi=(DOTS_PER_INCH, DOTS_PER_INCH))
    return buffer.getvalue()


def _svg(figure: Figure) -> bytes:
    """Half the size of matplotlib's, and with no id or style sheet that would clash with another chart's on a page."""
    root = ElementTree.fromstring(_saved(figure, "svg", dict.fromkeys(("Date", "Creator", "Format", "Type"))))
    root.remove(root[0])  # the style sheet, whose one rule moves to the root
    _tidy(root)
    root.set("xmlns", _SVG.strip("{}"))
    root.set("xmlns:xlink", _XLINK.strip("{}"))
    root.set("style", f"stroke-linejoin:round;font-family:'{FAMILY}',Verdana,sans-serif")
    return ElementTree.tostring(root, encoding="unicode").encode()


def _tidy(element: ElementTree.Element) -> None:
    element.tag, element.tail = element.tag.removeprefix(_SVG), None
    if element.tag != "text":
        element.text = None
    if element.tag == "g" and (name := element.attrib.pop("id", "")).startswith("solver."):
        element.set("data-solver", name.split(".")[1])
    if link := element.attrib.pop(f"{_XLINK}href", None):
        element.set("xlink:href", link)
    for attribute in {"d", "x", "y", "width", "height", "transform"} & element.attrib.keys():
        element.set(attribute, " ".join(re.sub(r"(\.\d\d)\d+", r"\1", element.attrib[attribute]).split()))
    if element.get("transform", "").startswith("rotate(-0 "):
        del element.attrib["transform"]
    if style := element.get("style"):
        style = re.sub(r"font: ([\d.]+px) [^;]*", r"font-size: \1", re.sub(r"font-family: [^;]*(; )?", "", style))
        element.set("style", style.replace(": ", ":").replace("; ", ";"))

    for child in element:
        _tidy(child)
    element[:] = [part for child in element for part in (child if child.tag == "g" and not child.attrib else [child])]
    if element.tag == "g" and len(element) > 1 and all(child.tag == "use" for child in element):
        styles = {child.get("style", "") for child in element}
        if len(styles) == 1:
            element.set("style", styles.pop())
            for child in element:
                child.attrib.pop("style", None)
