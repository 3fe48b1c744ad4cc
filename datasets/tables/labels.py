"""Columns of labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ..arrays import Indices
from .table import key, tidy

BLANK = "(blank)"
_FEW_CELLS = 2000


class Spellings(NamedTuple):
    """The different texts of a column, in the order of their first rows. An empty cell is the empty text."""

    texts: list[str]
    codes: Indices
    counts: Indices


@dataclass(frozen=True, slots=True, eq=False)
class Labels:
    """`codes` indexes `levels`, which are sorted. `merged` counts the spellings that differed only in letter case."""

    name: str
    codes: Indices
    levels: list[str]
    merged: int = 0

    @property
    def is_nearly_unique(self) -> bool:
        """Whether most of the filled rows have a label to themselves, as names and addresses do."""
        counts = np.bincount(self.codes)[self.levels[0] == BLANK :]
        return bool(2 * np.count_nonzero(counts == 1) > counts.sum())


def spellings_of(cells: pl.Series) -> Spellings:
    # A call into polars takes as long as a dict does for hundreds of cells, and a table may have thousands of columns.
    if len(cells) <= _FEW_CELLS:
        seen: dict[str, int] = {}
        codes = np.array([seen.setdefault(cell or "", len(seen)) for cell in cells.to_list()])
        return Spellings(list(seen), codes, np.bincount(codes))
    cells = cells.fill_null("")
    texts = cells.unique(maintain_order=True)
    codes = cells.cast(pl.Enum(texts)).to_physical().to_numpy().astype(np.intp)
    return Spellings(texts.to_list(), codes, np.bincount(codes))


def read_labels(name: str, spellings: Spellings, gap_marks: tuple[str, ...]) -> Labels:
    """An empty cell is a label of its own, and so are NA and None. Only the user's `gap_marks` count as empty."""
    gaps = set(map(key, gap_marks))
    shown = ["" if text.lower() in gaps else text for text in map(tidy, spellings.texts)]
    keys = list(map(str.lower, shown))
    # Sorted so that each label ends up with its commonest spelling, and with the first of those in the alphabet.
    ranked = sorted(zip(keys, (-spellings.counts).tolist(), shown, strict=True))
    commonest = {label: text for label, _, text in reversed(ranked)}
    places = dict(zip(reversed(commonest), range(len(commonest)), strict=True))
    levels = [commonest[label] or BLANK for label in places]
    codes = np.array([places[label] for label in keys])[spellings.codes]
    return Labels(name, codes, levels, len(set(shown)) - len(levels))
