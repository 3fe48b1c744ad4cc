"""Colours, markers and dashes. The marker alone tells solvers apart, so colour is never the only cue."""

from typing import Any, NamedTuple

INK, MUTED, RULE, PAPER = "#1f2328", "#656d76", "#e3e6ea", "#ffffff"

# Okabe and Ito's colours for the colour-blind, then some of Paul Tol's. Each has a lighter twin for a dark page.
_COLOURS = {
    "#0072b2": "#3d93e6",
    "#d55e00": "#f5813a",
    "#cc79a7": "#e39cc4",
    "#e69f00": "#f2c14e",
    "#333333": "#dddddd",
    "#009e73": "#2fc79b",
    "#999933": "#bdbd55",
    "#56b4e9": "#7fdcf5",
    "#882255": "#d9578f",
    "#332288": "#9486f0",
    "#8c510a": "#c98f4a",
    "#117733": "#62b872",
    "#aa4499": "#cf74c0",
}
IN_THE_DARK = {INK: "#e6edf3", MUTED: "#9ba5b0", RULE: "#2b323b", PAPER: "#0f1318", **_COLOURS}
BLUE, VERMILION = list(_COLOURS)[:2]

_BOW_TIE = ((-1, -1), (1, 1), (1, -1), (-1, 1), (-1, -1))
_BAR = ((-1, -0.45), (1, -0.45), (1, 0.45), (-1, 0.45), (-1, -0.45))
_CHEVRON = ((-1, -1), (0, 1), (1, -1), (0, -0.3), (-1, -1))
# Each with the size at which it weighs about as much as the others.
_MARKERS: tuple[tuple[Any, float], ...] = (
    *(("o", 5), ("^", 5.4), ("v", 5.4), ("s", 4.5), ("D", 4.2), ("P", 6.2), ("p", 5.6), (_BOW_TIE, 5.2), ("*", 7.5)),
    *(("<", 5.4), (">", 5.4), ("d", 5.2), ((4, 1, 0), 7.4), ("X", 6.4), (_BAR, 6.4), (_CHEVRON, 5.6)),
    *((tuple((y, x) for x, y in shape), size) for shape, size in ((_BOW_TIE, 5.2), (_BAR, 6.4), (_CHEVRON, 5.6))),
    *(((6, 1, 0), 6.6), (tuple((x, -y) for x, y in _CHEVRON), 5.6), ((3, 1, 0), 7.5), ("h", 5.4)),
)
_DASHES: tuple[tuple[float, ...], ...] = ((), (4, 1.6), (1, 1.4), (5, 1.4, 1, 1.4), (9, 2), (4, 1.2, 1, 1.2, 1, 1.2))


class Look(NamedTuple):
    """How one solver is drawn. `key` names it in the SVG, so that the page can bring it forward."""

    key: str
    colour: str
    marker: Any
    size: float
    dashes: tuple[float, ...]


def look(slot: int, run: int | None = None) -> Look:
    """The look of the solver in `slot`. Among overlaid runs it keeps its hue and marker; each is paler and dashed."""
    colour = list(_COLOURS)[slot % len(_COLOURS)]
    marker, size = _MARKERS[slot % len(_MARKERS)]
    if run:
        colour = _paler(colour, 0.65 * run / (run + 0.7))
    return dashed(Look(str(slot), colour, marker, size, ()), slot // len(_COLOURS) if run is None else run)


def dashed(base: Look, variant: int) -> Look:
    return base._replace(key=f"{base.key}-{variant}", dashes=_DASHES[variant % len(_DASHES)])


def _paler(colour: str, share: float) -> str:
    return "#" + bytes(round(level + share * (255 - level)) for level in bytes.fromhex(colour[1:])).hex()
