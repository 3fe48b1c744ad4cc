"""Columns of numbers, and the advice for a cell that does not belong in one."""

import shlex
from dataclasses import dataclass

import polars as pl

from ..arrays import Array
from ..settings import Settings
from ..units import Kind
from .table import Column


@dataclass(frozen=True, slots=True, eq=False)
class Numbers:
    """A column of numbers, dates, times or truth values.

    Attributes:
        values: NaN for a gap.
        remark: How they were read, where that was not plain.
        epsilon: The machine epsilon of the type that the column had as given.
    """

    name: str
    values: Array
    kind: Kind = Kind.NUMBER
    remark: str = ""
    unit: str = ""
    has_decimal_comma: bool = False
    epsilon: float = 2.0**-52


def ways_out(column: Column, settings: Settings) -> str:
    if settings["target"] in (None, column.name):
        return "Correct the cell, or name it a gap with --na."
    options = f"{option('drop', column)} or {option('categorical', column)}"
    return f"Correct the cell, name it a gap with --na, or pass {options}."


def option(name: str, column: Column) -> str:
    return f"--{name} {shlex.quote(column.name) if column.name == column.heading else column.number}"


def floats(cells: pl.Series) -> Array:
    return (cells if isinstance(cells.dtype, pl.Float64) else cells.cast(pl.Float64)).to_numpy()
