"""Writing a report's files."""

from collections.abc import Mapping
from pathlib import Path

from .charts.export import export
from .document import Document
from .markdown import markdown
from .ownership import CHARTS, MARKDOWN, PAGE, replace_report
from .page import page


def write(document: Document, folder: Path, texts: Mapping[str, str], *, pdf: bool = False) -> Path:
    """Write the page, the Markdown, the charts and `texts` (by file name). Returns the page's path."""
    drawings = {chart.name: chart.draw() for chart in document.charts}
    images, html = export(drawings, pdf=pdf), page(document, drawings)
    texts = {PAGE: html, MARKDOWN: markdown(document), **texts}
    files = {name: text.encode() for name, text in texts.items()}
    replace_report(folder, files | {f"{CHARTS}/{name}": image for name, image in images.items()})
    return folder / PAGE
