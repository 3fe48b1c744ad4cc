"""A document as GitHub's Markdown."""

import re
from collections.abc import Iterable

from .document import Block, Bullets, ByDigits, Chart, Document, Facts, Listing, Paragraph, Table
from .wording import printable, render

# Inline markup, GitHub's mathematics and bare links, and whatever would open a block at the start of a line.
_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=\S)|(?<=www)\.|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= )")


def markdown(document: Document) -> str:
    parts = [f"# {_inline(document.title)}", _inline(document.subtitle)]
    for section in document.sections:
        if not section.page_only:
            parts += [
                f"## {_inline(section.title)}",
                *(_block(block, document.digits.shown) for block in section.blocks),
            ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block, digits: float) -> str:
    match block:
        case Paragraph():
            return _inline(block.text)
        case Bullets():
            return "\n".join(f"- {_inline(item)}" for item in block.items)
        case Facts():
            return "\n".join(f"- **{_inline(name)}:** {_inline(fact)}" for name, fact in block.pairs.items())
        case Listing():
            text = "\n".join(map(printable, block.lines))
            fence = _fence(text, 3)
            return f"{fence}{block.language}\n{text}\n{fence}"
        case Table():
            rule = "|" + "|".join("--:" if numeric else "---" for numeric in block.numeric) + "|"
            lines = [_row(block.headers), rule, *map(_row, block.at(digits))]
            return "\n\n".join(filter(None, [_inline(block.caption), "\n".join(lines)]))
        case Chart():
            title = _inline(block.title)
            return f"![{title}](charts/{block.name}.svg)\n\n**{title}.** {_inline(block.caption)}"
        case ByDigits():
            return "\n\n".join(_block(part, digits) for part in block.versions[digits])


def _row(cells: Iterable[str]) -> str:
    # Within a table, a bar ends the cell even inside a code span.
    written = (render(cell, _escape, lambda text: _code(text).replace("|", r"\|"), _strong) for cell in cells)
    return f"| {' | '.join(written)} |"


def _inline(sentence: str) -> str:
    return render(sentence, _escape, _code, _strong).strip()


def _escape(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _SPECIAL.sub(r"\\\g<0>", text))


def _strong(text: str) -> str:
    return f"**{_escape(text.strip())}**"


def _code(text: str) -> str:
    fence = _fence(text, 1)
    padding = " " if text.strip("` ") != text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
