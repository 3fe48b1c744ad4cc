"""A document as one HTML file that needs nothing else, and as a fragment for a notebook."""

import base64
import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby
from typing import TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from .charts.drawing import Drawing
from .charts.svg import svg
from .document import Block, ByDigits, Cell, Chart, Document, Number, Section, Table, Value, text_of
from .looks import IN_THE_DARK
from .ownership import SIGNATURE
from .wording import printable, render

T = TypeVar("T")


def page(document: Document, drawings: Mapping[str, Drawing]) -> str:
    """`drawings` holds each chart, by name."""
    script = _asset("page.js")
    return (
        _environment()
        .get_template("page.html")
        .render(
            document=document,
            digits=document.digits.shown,
            drawings=drawings,
            signature=Markup(SIGNATURE),
            style=Markup(_asset("page.css")),
            in_the_dark=IN_THE_DARK,
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def fragment(blocks: Sequence[Block], digits: float) -> str:
    """Without script or style, so that a notebook's own theme applies."""
    return _environment().get_template("fragment.html").render(blocks=blocks, digits=digits)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("lsqbench.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        inline=_inline,
        plain=render,
        printable=printable,
        kind=lambda block: type(block).__name__,
        versions=_versions,
        cell=_cell,
        stretches=_stretches,
        follows_digits=_follows_digits,
        svg=lambda drawing, name: Markup(svg(drawing, name, _themed)),
    )
    return environment


def _asset(name: str) -> str:
    return (files("lsqbench.reports") / "templates" / name).read_text(encoding="utf-8")


@lru_cache(4096)
def _inline(sentence: str) -> Markup:
    return Markup(render(sentence, escape, Markup("<code>{}</code>").format, Markup("<strong>{}</strong>").format))


def _versions(by_digits: Mapping[float, T], digits: float) -> Iterator[tuple[Markup, T]]:
    """Each distinct version once, with the attributes that tell the script at which thresholds it holds."""
    for version, items in groupby(by_digits.items(), key=lambda item: item[1]):
        thresholds = [threshold for threshold, _ in items]
        hidden = "" if digits in thresholds else " hidden"
        yield Markup(f' data-digits="{thresholds[0]:g} {thresholds[-1]:g}"{hidden}'), version


def _cell(cell: Cell, digits: float) -> Markup:
    if not isinstance(cell, Mapping):
        return _value(cell)
    versions = [(attributes, _value(value)) for attributes, value in _versions(cell, digits)]
    if len(versions) == 1:
        return versions[0][1]
    return Markup("".join(f"<span{attributes}>{html}</span>" for attributes, html in versions if html))


def _value(value: Value) -> Markup:
    if isinstance(value, Number) and math.isfinite(value.value):
        return Markup(f'<data value="{value.value:.7g}">{_inline(value.text)}</data>')
    return _inline(text_of(value))


def _stretches(blocks: Sequence[Block]) -> list[tuple[bool, list[Block]]]:
    """Neighbouring charts share a grid."""
    return [(are_charts, list(same)) for are_charts, same in groupby(blocks, lambda block: isinstance(block, Chart))]


def _follows_digits(section: Section, drawings: Mapping[str, Drawing]) -> bool:
    def follows(block: Block) -> bool:
        if isinstance(block, Table):
            return any(isinstance(cell, Mapping) for row in block.rows for cell in row)
        return drawings[block.name].follows_digits if isinstance(block, Chart) else isinstance(block, ByDigits)

    return any(map(follows, section.blocks))


def _themed(colour: str) -> str:
    """As a variable, which the page sets anew for dark mode."""
    return f"var(--c{colour[1:]},{colour})" if colour in IN_THE_DARK else colour
