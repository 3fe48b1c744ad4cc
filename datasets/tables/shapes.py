"""A column's different texts, and their shapes. However long the column, it has few shapes, so each is parsed once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from ..arrays import Indices

_FEW_CELLS = 2000


def spellings_of(cells: pl.Series) -> tuple[list[str], Indices]:
    """The different texts in the order of their first rows, and each row's among them. An empty cell is ""."""
    # A call into polars takes as long as a dict does for hundreds of cells, and a table may have thousands of columns.
    if len(cells) <= _FEW_CELLS:
        seen: dict[str, int] = {}
        codes = np.array([seen.setdefault(cell or "", len(seen)) for cell in cells.to_list()])
        return list(seen), codes
    texts = (cells := cells.fill_null("")).unique(maintain_order=True)
    return texts.to_list(), cells.cast(pl.Enum(texts)).to_physical().to_numpy().astype(np.intp)


def _shapes_of(cells: pl.Series) -> pl.Series:
    """1 for each digit, except where the digit matters: 0,123 is no thousand, and m2 is not m3."""
    text = cells.fill_null("").str.replace_all("\n", " ", literal=True).str.join("\n").item()
    codes = np.frombuffer(f"\n{text}\n".encode(), np.uint8)
    before, own, after = codes[:-2], codes[1:-1], codes[2:]
    is_kept = (own == ord("0")) & ((after == ord(",")) | (after == ord(".")))
    is_kept |= ((own == ord("2")) | (own == ord("3"))) & ((before == ord("m")) | (before == ord("t")))
    shapes = np.where((own >= ord("0")) & (own <= ord("9")) & ~is_kept, np.uint8(ord("1")), own)
    return pl.Series([shapes.tobytes().decode()]).str.split("\n").explode()


class Shapes:
    """The shapes of stripped cells. The methods take an item for each shape, and give one for each row."""

    def __init__(self, cells: pl.Series) -> None:
        self.cells = cells
        self.texts, self.codes = spellings_of(_shapes_of(cells))

    def by_row(self, items: Sequence[Any]) -> Any:
        return np.array(items)[self.codes]

    def cut(self, spans: Sequence[tuple[int, int]]) -> pl.Series:
        starts, ends = self.by_row(spans).T
        return self.cells.str.slice(pl.Series(starts), pl.Series(ends - starts))
