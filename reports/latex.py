"""A table as a LaTeX `tabular`."""

import re
from collections.abc import Iterable

from .document import Table
from .wording import MISSING, TIMES, render

_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # At the start of a row, these would be read as arguments of the line break before it.
        "[": "{[}",
        "*": "{*}",
        "µ": r"\textmu{}",
        "…": r"\dots{}",
        "\N{NO-BREAK SPACE}": r"\,",
        TIMES: r"$\times$",
        MISSING: r"\textendash{}",
        "\N{DAGGER}": r"\dag{}",
    }
)


def latex(table: Table, digits: float) -> str:
    columns = "".join("r" if numeric else "l" for numeric in table.numeric)
    lines = [
        f"% {render(table.caption)}",
        r"% Needs \usepackage{booktabs}.",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _row(table.headers),
        r"\midrule",
        *map(_row, table.at(digits)),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Iterable[str]) -> str:
    written = (
        render(cell, _escape, lambda text: rf"\texttt{{{_escape(text)}}}", lambda text: rf"\textbf{{{_escape(text)}}}")
        for cell in cells
    )
    return " & ".join(written) + r" \\"


def _escape(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))
