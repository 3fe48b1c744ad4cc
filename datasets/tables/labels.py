"""Columns of labels."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..arrays import Indices
from .table import BLANKS, key

BLANK = "(blank)"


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


def read_labels(name: str, cells: pl.Series, gap_marks: tuple[str, ...]) -> Labels:
    """An empty cell is a label of its own, and so are NA and None. Only the user's `gap_marks` count as empty."""
    spellings, codes = distinct(cells.fill_null(""))
    shown = spellings.str.normalize("NFC").str.replace_all(BLANKS, " ").str.strip_chars()
    keys = shown.str.to_lowercase()
    is_gap = keys.is_in([key(mark) for mark in gap_marks])
    shown, keys = shown.set(is_gap, ""), keys.set(is_gap, "")
    frame = pl.DataFrame({"key": keys, "shown": shown, "count": np.bincount(codes)})
    commonest = frame.sort("key", "count", "shown", descending=[False, True, False]).unique(
        "key", keep="first", maintain_order=True
    )
    levels = [level or BLANK for level in commonest["shown"]]
    return Labels(name, (keys.rank("dense").to_numpy() - 1)[codes], levels, shown.n_unique() - len(levels))


def distinct(cells: pl.Series) -> tuple[pl.Series, Indices]:
    """The different texts among cells without nulls, and each cell's index among them."""
    texts = cells.unique()
    return texts, cells.cast(pl.Enum(texts)).to_physical().to_numpy().astype(np.intp)
