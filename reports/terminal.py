"""The blocks of a document as plain text."""

from collections.abc import Iterable

from rich.cells import cell_len

from .document import Block, Bullets, Listing, Paragraph, Table
from .wording import printable, render


def lines_of(blocks: Iterable[Block], digits: float = 0) -> list[str]:
    """Tables are written at `digits` and without their captions. Blocks that need a page are left out."""
    lines: list[str] = []
    for block in blocks:
        match block:
            case Paragraph():
                lines.append(render(block.text))
            case Bullets():
                lines += (f"- {render(item)}" for item in block.items)
            case Listing():
                lines += map(printable, block.lines)
            case Table():
                lines += _aligned(block, digits)
    return lines


def _aligned(table: Table, digits: float) -> list[str]:
    """Without the columns that are empty."""
    columns = []
    for numeric, (header, *cells) in zip(
        table.numeric, zip(table.headers, *table.at(digits), strict=True), strict=True
    ):
        if any(cells):
            texts = [render(cell) for cell in (header, *cells)]
            width = max(map(cell_len, texts))
            gaps = (" " * (width - cell_len(text)) for text in texts)
            columns.append([gap + text if numeric else text + gap for text, gap in zip(texts, gaps, strict=True)])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
