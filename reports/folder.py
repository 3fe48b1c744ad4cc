"""Writing a report's files."""

from collections.abc import Mapping
from pathlib import Path

from .charts.export import FORMATS, export
from .document import Document
from .markdown import markdown
from .ownership import CHARTS, MARKDOWN, PAGE, SIGNATURE
from .page import charts_in, page


def write(document: Document, folder: Path, texts: Mapping[str, str], *, pdf: bool = False) -> Path:
    """Write the page, the Markdown, the charts and `texts` (by file name). Returns the page's path."""
    drawings = {chart.name: chart.draw() for chart in document.charts}
    images, html = export(drawings, pdf=pdf), page(document, drawings)
    outdated = charts_in(_own_page(folder))

    (folder / CHARTS).mkdir(parents=True, exist_ok=True)
    for name in outdated:
        for suffix in FORMATS:
            (folder / CHARTS / f"{name}.{suffix}").unlink(missing_ok=True)
    for name, text in {PAGE: html, MARKDOWN: markdown(document), **texts}.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
    for name, image in images.items():
        (folder / CHARTS / name).write_bytes(image)
    return folder / PAGE


def _own_page(folder: Path) -> str:
    html = (folder / PAGE).read_text(encoding="utf-8", errors="replace") if (folder / PAGE).is_file() else ""
    return html if SIGNATURE in html else ""
