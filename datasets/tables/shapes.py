"""A column's different texts, and their shapes. However long the column, it has few shapes, so each is parsed once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..arrays import Indices

_FEW_CELLS = 2000
# A shape has 1 for each digit, except where the digit matters: 0,123 is no thousand, and m2 is not m3.
_SHAPE = dict.fromkeys("023456789", "1") | {kept: kept for kept in ("0,", "0.", "m2", "m3", "ft2", "ft3")}


class Spellings(NamedTuple):
    """The different texts of a column, in the order of their first rows. An empty cell is the empty text."""

    texts: list[str]
    codes: Indices
    counts: Indices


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


class Shapes:
    """The shapes of stripped cells. The methods take an item for each shape, and give one for each row."""

    def __init__(self, cells: pl.Series) -> None:
        self.cells = cells
        self.texts, self.codes, self.counts = spellings_of(cells.str.replace_many(_SHAPE, leftmost=True))

    def by_row(self, items: Sequence[Any]) -> Any:
        return np.array(items)[self.codes]

    def cut(self, spans: Sequence[tuple[int, int]]) -> pl.Series:
        starts, ends = self.by_row(spans).T
        return self.cells.str.slice(pl.Series(starts), pl.Series(ends - starts))
