"""Compare the index labels of X and y where they lie, since there may be too many to bring together."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lsqbench.common.inputs import REORDERED, is_pandas


class Labels(NamedTuple):
    """A frame's index in brief.

    Attributes:
        lengths: Of its partitions.
        unordered: The sum of the labels' hashes, modulo 2**64.
        ordered: The same, with each hash multiplied by the number of its row.
    """

    lengths: list[int]
    unordered: int
    ordered: int


def read_labels(frame: Any, *beside: Any) -> list[Labels]:
    """Of a pandas or Dask frame, and in the same pass of others with as many partitions."""
    sums = _sums(frame) if is_pandas(frame) else frame.map_partitions(_sums, *beside, align_dataframes=False).compute()
    by_partition = sums.to_numpy().reshape(-1, 1 + len(beside), 3)
    return [
        Labels(lengths.tolist(), int(plain.sum()), int((weighted + (lengths.cumsum() - lengths) * plain).sum()))
        for lengths, plain, weighted in by_partition.transpose(1, 2, 0)
    ]


def require_same_order(X: Labels, y: Labels) -> None:
    if X.unordered == y.unordered and X.ordered != y.ordered:
        raise ValueError(f"{REORDERED} Take both from one DataFrame, or pass y.values to pair them by position.")


def _sums(*partitions: Any) -> pd.DataFrame:
    hashes = [pd.util.hash_pandas_object(partition.index).to_numpy() for partition in partitions]
    sums = [(len(part), int(part.sum()), int(part @ np.arange(len(part), dtype=np.uint64))) for part in hashes]
    return pd.DataFrame(np.array(sums, np.uint64))
