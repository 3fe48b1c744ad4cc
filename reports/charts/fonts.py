"""Finding fonts for whatever script a name is written in, and measuring text."""

from functools import cache

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from ..wording import printable, shortened

FAMILY = "DejaVu Sans"
SMALL, NORMAL = 8.0, 9.0


def families(text: str) -> tuple[str, ...]:
    """Matplotlib's own font, then those installed here that hold the characters it lacks."""
    return tuple(dict.fromkeys([FAMILY, *filter(None, map(_family_with, text))]))


def font_for(text: str, size: float) -> FontProperties:
    return FontProperties(family=list(families(text)), size=size)


def undrawable(text: str) -> set[str]:
    return {character for character in text if _family_with(character) is None}


def width_of(text: str, size: float = SMALL) -> float:
    """In points. It ignores kerning, and so errs on the wide side."""
    return size * sum(map(_advance, text))


def fitted(name: str, width: float) -> str:
    """A user's name for something, shortened if it is wider than `width` points."""
    name = shortened(printable(name), 200)
    return next(short for length in range(200, 2, -1) if width_of(short := shortened(name, length)) <= width)


@cache
def _advance(character: str) -> float:
    if _family_with(character) != FAMILY:
        return 1.0
    font = FontProperties(family=[FAMILY], size=100)
    between, bars = (
        text_to_path.get_text_width_height_descent(text, font, False)[0] for text in (f"|{character}|", "||")
    )
    return float(between - bars) / 100


@cache
def _family_with(character: str) -> str | None:
    if _holds(findfont(FontProperties(family=[FAMILY])), character):
        return FAMILY
    # Matplotlib's last resort has a placeholder for every character.
    upright = [font for font in fontManager.ttflist if font.style == "normal" and "Last Resort" not in font.name]
    upright.sort(key=lambda font: ("Sans" not in font.name, "Mono" in font.name, " SC" not in font.name, font.name))
    return next((font.name for font in upright if _holds(font.fname, character)), None)


def _holds(path: str, character: str) -> bool:
    try:
        return bool(get_font(path).get_char_index(ord(character)))
    except (OSError, RuntimeError):  # Matplotlib's list of fonts outlives their removal.
        return False
