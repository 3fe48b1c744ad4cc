"""The housing tables. They go through the same code as a user's."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from .problem import Problem
from .public import locate
from .settings import TABLE_FILE
from .tables.reading import load_table

_BUNDLED = Path(__file__).parent / "bundled"


def prices(**settings: Any) -> Problem:
    return _named("prices", _BUNDLED / "prices.csv", settings)


def ames(**settings: Any) -> Problem:
    """Without the row number and the parcel's identifier, which describe no house."""
    return _named("ames", _BUNDLED / "ames.csv.xz", settings | {"drop": ("Order", "PID", *settings["drop"])})


def california(**settings: Any) -> Problem:
    return _named("california", locate("housing.csv"), settings)


def _named(name: str, path: Path, settings: dict[str, Any]) -> Problem:
    return replace(load_table(path, {**TABLE_FILE, **settings}), name=name)
