"""Numbers and names as a report writes them.

A sentence is a plain string in which `code` and `strong` leave marks. The marks are control characters, which
`printable` removes from whatever a user wrote, so each format can escape the rest without knowing where it came from.
"""

import math
import re
from collections.abc import Callable, Iterable

MISSING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
TIMES = "\N{MULTIPLICATION SIGN}"

_MARKED = re.compile("\x01(.*?)\x02|\x03(.*?)\x04")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def printable(text: object) -> str:
    """On one line, and without the characters that XML or UTF-8 cannot hold."""
    return _UNPRINTABLE.sub(" ", str(text))


def code(text: object) -> str:
    return f"\x01{printable(text)}\x02"


def strong(text: object) -> str:
    return f"\x03{printable(text)}\x04"


def message(text: object) -> str:
    """A note or a solver's message, with any command of ours in it set as code."""
    return re.sub("`(lsqbench [a-z]+)`", lambda command: code(command[1]), printable(text))


def render(
    sentence: str,
    as_text: Callable[[str], str] = str,
    as_code: Callable[[str], str] = str,
    as_strong: Callable[[str], str] = str,
) -> str:
    """Write each part of a sentence in one format; by default as plain text."""
    writers = (as_text, as_code, as_strong)
    return "".join(writers[index % 3](printable(part)) for index, part in enumerate(_MARKED.split(sentence)) if part)


def shortened(text: str, length: int) -> str:
    """Cut out the middle, since long names tend to differ at their ends."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-((length - 1) // 2) :]}"


def listed(items: Iterable[str], most: int = 6) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    words = list(items)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: float, noun: str) -> str:
    return f"{count:,.10g} {noun}{'' if count == 1 else 's'}"


def span(values: Iterable[float], write: Callable[[float], str]) -> str:
    """`least to most`, or one value where they read the same."""
    ordered = sorted(value for value in values if not math.isnan(value)) or [math.nan]
    least, most = write(ordered[0]), write(ordered[-1])
    return least if least == most else f"{least} to {most}"


def fixed(value: float, decimals: int = 1) -> str:
    return f"{value:z,.{decimals}f}" if math.isfinite(value) else MISSING


def whole(value: float) -> str:
    return fixed(value, 0)


def digits(value: float) -> str:
    """Rounded down, so that 7.97 digits do not read as the 8 that were asked for."""
    return fixed(math.floor(value * 10) / 10) if math.isfinite(value) else MISSING


def significant(value: float, figures: int = 3) -> str:
    """With trailing zeros, and with an exponent only for the very large and the very small."""
    if not math.isfinite(value) or value == 0:
        return "0" if value == 0 else MISSING
    rounded = float(f"{value:.{figures}g}")
    exponent = math.floor(math.log10(abs(rounded)))
    if -4 <= exponent < max(figures, 7):
        return fixed(rounded, max(0, figures - 1 - exponent))
    return f"{rounded / 10.0**exponent:.{figures - 1}f}e{exponent}"


def condition(value: float) -> str:
    """`30`, `1e8`, `2.5e11`."""
    if not math.isfinite(value):
        return MISSING
    if value < 1000:
        return f"{float(f'{value:.3g}'):g}"
    mantissa, exponent = f"{value:.1e}".split("e")
    return f"{mantissa.removesuffix('.0')}e{int(exponent)}"


def factor(ratio: float) -> str:
    return significant(ratio, 3 if ratio < 1.095 else 2) + TIMES if math.isfinite(ratio) else MISSING


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(_SUPERSCRIPTS)


def seconds(value: float, write: Callable[[float], str] = significant) -> str:
    return _with_unit(value * 1e9, ("ns", "µs", "ms", "s"), write)


def size(value: float, write: Callable[[float], str] = significant) -> str:
    return _with_unit(value / 1e3, ("kB", "MB", "GB", "TB"), write)


def _with_unit(value: float, units: tuple[str, ...], write: Callable[[float], str]) -> str:
    if not math.isfinite(value):
        return MISSING
    step = sum(value >= 0.9995 * 1000**power for power in range(1, len(units)))
    return f"{write(value / 1000**step)}\N{NO-BREAK SPACE}{units[step]}"
