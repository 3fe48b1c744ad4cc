"""Charts as files: SVG, and through matplotlib PNG and PDF."""

import io
import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import matplotlib
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image

from .drawing import Drawing, Label
from .fonts import FAMILY, families, undrawable
from .painting import Painting
from .svg import svg

DOTS_PER_INCH = 200


def export(drawings: Mapping[str, Drawing], *, pdf: bool = False) -> dict[str, bytes]:
    """The contents of each chart's files, by file name, whatever the caller's own matplotlib settings."""
    stills = {name: drawing.at(drawing.digits.shown) for name, drawing in drawings.items()}
    # Pillow releases the GIL, so one chart is packed while the next is painted.
    with matplotlib.rc_context(), warnings.catch_warnings(), ThreadPoolExecutor(2) as packers:
        matplotlib.rcdefaults()
        matplotlib.rcParams["text.hinting"] = "none"
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        pngs = {f"{name}.png": packers.submit(_png, _picture(still)) for name, still in stills.items()}
        files = {f"{name}.svg": svg(still, name).encode() for name, still in stills.items()}
        if pdf:
            files |= {f"{name}.pdf": _pdf(still) for name, still in stills.items()}
    if lacking := undrawable("".join(map(_text, stills.values()))):
        message = (
            f"No font here has {' '.join(sorted(lacking)[:5])}, so PNG and PDF charts show boxes; SVG and the page "
            f"are right. Install one such as Noto Sans, empty {matplotlib.get_cachedir()}, and run `lsqbench report`."
        )
        warnings.warn(message, stacklevel=1)
    return files | {name: png.result() for name, png in pngs.items()}


def _picture(drawing: Drawing) -> Image.Image:
    size = round(drawing.width * DOTS_PER_INCH / 72), round(drawing.height * DOTS_PER_INCH / 72)
    renderer = RendererAgg(*size, DOTS_PER_INCH)  # type: ignore[no-untyped-call]
    Painting(drawing).draw(renderer)
    return Image.frombytes("RGB", size, renderer.buffer_rgba(), "raw", "RGBX")  # type: ignore[no-untyped-call]


def _png(picture: Image.Image) -> bytes:
    """With a palette, which takes a third of the bytes."""
    buffer = io.BytesIO()
    # Pillow's default method drops the rarer colours, and its octree merges pale tints.
    picture.quantize(192, method=Image.Quantize.MAXCOVERAGE).save(buffer, "png", dpi=(DOTS_PER_INCH, DOTS_PER_INCH))
    return buffer.getvalue()


def _pdf(drawing: Drawing) -> bytes:
    from matplotlib.figure import Figure

    # Publishers ask for TrueType, in which matplotlib cannot embed the OpenType outlines of most CJK fonts.
    matplotlib.rcParams["pdf.fonttype"] = 42 if families(_text(drawing)) == (FAMILY,) else 3
    figure, buffer = Figure((drawing.width / 72, drawing.height / 72)), io.BytesIO()
    figure.add_artist(Painting(drawing))
    figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    return buffer.getvalue()


def _text(drawing: Drawing) -> str:
    return "".join(shape.text for shape in drawing.shapes if isinstance(shape, Label))
