"""Columns of numbers."""

from dataclasses import dataclass

from ..arrays import Array
from ..units import Kind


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
