"""Which rows train and which test."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Indices
from .settings import Settings
from .wording import counted


class Split(NamedTuple):
    """A choice of rows.

    Attributes:
        order: The training rows, of which there are `train`, and then the test rows.
        places: Each row's place in `order`; its length for a row that a subset leaves out.
        is_in_order: Whether every row trains, and in its own place.
    """

    order: Indices
    places: Indices
    train: int
    is_in_order: bool = False

    @property
    def test(self) -> int:
        return len(self.order) - self.train

    def __str__(self) -> str:
        return f"{counted(self.train, 'row')} to fit and {self.test:,} to test"


def split_rows(count: int, settings: Settings, name: str) -> Split:
    """The rows that scikit-learn's `train_test_split` picks for the same seed, in its order."""
    held, kept = math.ceil(settings["test_size"] * count), settings["rows"]
    if held >= count:
        raise ValueError(f"{name} has {counted(count, 'row')}, too few to hold any out. Pass --test-size 0.")
    if kept and kept > count - held:
        raise ValueError(f"{name} has {counted(count - held, 'training row')}, fewer than the {kept:,} asked for.")
    if not (held or kept or settings["shuffle"] is not None):
        order = np.arange(count)
        return Split(order, order, count, is_in_order=True)
    order = np.random.RandomState(settings["seed"]).permutation(count) if held or kept else np.arange(count)
    train = order[held:][:kept]
    if settings["shuffle"] is not None:
        train = np.random.default_rng(settings["shuffle"]).permutation(train)
    order = np.concatenate([train, order[:held]])
    places = np.full(count, len(order))
    places[order] = np.arange(len(order))
    return Split(order, places, len(train))
