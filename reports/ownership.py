"""The names of a report's files, and how to tell them from someone else's. It is quick to import."""

import os
from pathlib import Path

PAGE, MARKDOWN, RESULTS, CHARTS = "index.html", "report.md", "results.csv", "charts"
SUMMARY, SCORECARD = "summary.tex", "solvers.tex"
SIGNATURE = '<meta name="generator" content="lsqbench">'

_MARKS = {
    PAGE: [SIGNATURE],
    MARKDOWN: ["# Least-squares solvers:", "# A linear model of "],
    RESULTS: ["solver,dataset,rows,cols,cond,status,message,"],
    **{table: [r"% Needs \usepackage{booktabs}."] for table in (SUMMARY, SCORECARD)},
}
_HEAD_BYTES = 4096


def refuse_to_overwrite(folder: Path) -> None:
    """Raise if a report written to `folder` could replace files that are not an earlier report's."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Give a folder for the report.")
    present = [name for name in _MARKS if os.path.lexists(folder / name)]
    strangers = [name for name in present if not _is_ours(folder / name)]
    # Charts are written last, so ours never stand alone.
    if not present and ((folder / CHARTS).is_file() or any((folder / CHARTS).glob("*"))):
        strangers.append(CHARTS)
    if strangers:
        raise ValueError(f"{folder / strangers[0]} is not from an lsqbench report. Choose another folder, or move it.")


def _is_ours(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    # A full disk can leave ours empty.
    return not head or any(mark.encode() in head for mark in _MARKS[file.name])
