"""Columns of labels."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..arrays import Indices
from ..questions import Option, Question
from ..settings import Settings
from ..wording import quoted
from .shapes import spellings_of
from .table import Column, key, tidy

BLANK = "(blank)"
_MANY_ROWS = 10_000
# Aa or AAbb, whose meaning lies in its letter case.
_GENOTYPE = re.compile(r"(?i)(([a-z])/?\2)+")


@dataclass(frozen=True, slots=True, eq=False)
class Labels:
    """`codes` indexes `levels`, which are sorted. `merged` counts the spellings that differed only in letter case."""

    name: str
    codes: Indices
    levels: list[str]
    merged: int = 0


def read_labels(column: Column, settings: Settings, source: str) -> Labels | None:
    """None if most of the filled rows have a text to themselves, as names and addresses do, and nobody asked for it.

    An empty cell is a label of its own, and so are NA and None. Only the user's marks for a gap count as empty.
    """
    cells, is_asked = column.cells, column.name in settings["categorical"]
    # This spares a long column of remarks the work on each text below.
    if not is_asked and len(cells) > _MANY_ROWS and cells.n_unique() > 0.75 * len(cells):
        return None
    texts, spellings = spellings_of((cells.fill_nan(None) if cells.dtype.is_float() else cells).cast(pl.String))
    gaps = set(map(key, settings["na"]))
    shown = ["" if key(text) in gaps else tidy(text) for text in texts]
    if is_asked:
        # pandas writes whole numbers as 3.0 in a column that has gaps.
        shown = [re.sub(r"^(-?\d+)\.0$", r"\1", text) for text in shown]
    counts: Counter[str] = Counter()
    for text, count in zip(shown, np.bincount(spellings).tolist(), strict=True):
        counts[text] += count

    ignores_case, is_exact = column.name in settings["ignore_case"], is_asked or cells.dtype != pl.String
    commonest: dict[str, str] = {}
    usual = {}
    for text in sorted(counts, key=lambda text: (text.lower(), -counts[text], text)):
        keeps_case = not ignores_case and (is_exact or _GENOTYPE.fullmatch(text))
        usual[text] = commonest.setdefault(text if keeps_case else unicodedata.normalize("NFKC", text).lower(), text)
    levels = sorted(commonest.values(), key=lambda level: (level.lower(), level))
    places = {level: place for place, level in enumerate(levels)}
    codes = np.array([places[usual[text]] for text in shown])[spellings]

    rows = np.bincount(codes)[levels[0] == "" :]
    if not is_asked and 2 * np.count_nonzero(rows == 1) > rows.sum():
        return None
    for text, level in usual.items():
        if text != level and not ignores_case and not _is_stray(text, counts[text], counts[level]):
            cause = f"column {quoted(column.name)}: {quoted(level)} and {quoted(text)} could be one label or two."
            raise Question(f"{source}, {cause}", [Option(way, column.name) for way in ("ignore_case", "categorical")])
    return Labels(column.name, codes, [level or BLANK for level in levels], len(counts) - len(levels))


def _is_stray(text: str, rows: int, usual_rows: int) -> bool:
    """Whether `text` is a word, typed now and then in another ordinary case. Short symbols, as mW and MW, are not."""
    is_word = sum(map(str.isalpha, text)) > 2 or text.lower() == "no"
    is_rare = 4 * rows <= usual_rows or rows == 1 < usual_rows
    return is_word and is_rare and text in (text.lower(), text.upper(), text.title(), text.capitalize())
