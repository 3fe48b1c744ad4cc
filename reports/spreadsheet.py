"""A table as CSV in which no text can act as a formula."""

import re

import pandas as pd

from .wording import printable

# A spreadsheet set to split at semicolons starts a new cell after each one.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[-=+@])""")


def spreadsheet(table: pd.DataFrame) -> str:
    inert = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        inert[column] = table[column].map(_as_text)
    return inert.to_csv(index=False, lineterminator="\n")


def _as_text(cell: object) -> object:
    return _FORMULA.sub(r"\1'", printable(cell)) if isinstance(cell, str) else cell
