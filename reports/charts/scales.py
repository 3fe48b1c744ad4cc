"""Axes with few, readable ticks."""

import math
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from .. import wording
from .fonts import fitted

Writer = Callable[[float], str]


class Scale(NamedTuple):
    """One axis: its title, its limits, and the label at each tick."""

    label: str
    low: float
    high: float
    ticks: dict[float, str]
    log: bool = False
    grid: bool = True

    def shares(self, values: ArrayLike) -> NDArray[np.float64]:
        """How far along the axis each value lies, from 0 at `low` to 1 at `high`."""
        placed, low, high = np.array(values, float, ndmin=1), self.low, self.high
        if self.log:
            placed, low, high = np.log(np.where(placed > 0, placed, np.nan)), math.log(low), math.log(high)
        shares: NDArray[np.float64] = (placed - low) / (high - low)
        return shares


def plain(value: float) -> str:
    return f"{value:,.10g}".replace("-", wording.MINUS)


def power(value: float) -> str:
    """As a power of ten, or a multiple of one."""
    if 1 <= value < 100:
        return plain(float(f"{value:.3g}"))
    mantissa, exponent = f"{value:.2e}".split("e")
    multiple = "" if float(mantissa) == 1 else f"{float(mantissa):g}{wording.TIMES}"
    return multiple + wording.power_of_ten(int(exponent))


def alike(values: Collection[float]) -> dict[float, str]:
    """A label for each value: all plain, or all powers where some would be too long."""
    short = all(0.001 <= value < 100_000 for value in values)
    return {value: plain(float(f"{value:.5g}")) if short else power(value) for value in values}


def logarithmic(label: str, values: Iterable[float], write: Writer | None = None, most: int = 8) -> Scale:
    positive = [value for value in values if 0 < value < math.inf] or [1.0]
    low, high = math.log10(min(positive)), math.log10(max(positive))
    margin = max(0.05 * (high - low), (0.75 - (high - low)) / 2)
    low, high = low - margin, high + margin
    step = math.ceil((high - low) / most)
    multiples = (1, 2, 5) if high - low < most / 3 else (1,)
    decades = (exponent for exponent in range(math.floor(low), math.ceil(high) + 1) if exponent % step == 0)
    ticks = [float(f"{multiple}e{exponent}") for exponent in decades for multiple in multiples]
    ticks = [at for at in ticks if low <= math.log10(at) <= high]
    return Scale(label, 10**low, 10**high, {at: write(at) for at in ticks} if write else alike(ticks), log=True)


def swept(label: str, values: Iterable[float]) -> Scale:
    """A logarithmic axis with its ticks at the values measured, where those leave room for their labels."""
    points = sorted(set(values))
    scale = logarithmic(label, points)
    closest = min((math.log(above / below) for below, above in pairwise(points)), default=math.inf)
    if closest < 0.11 * math.log(scale.high / scale.low):
        return scale
    return scale._replace(ticks=alike(points))


def durations(values: Iterable[float], label: str = "time", most: int = 8) -> Scale:
    return logarithmic(label, values, lambda value: wording.seconds(value, plain), most)


def linear(label: str, values: Iterable[float], write: Writer = plain, most: int = 7) -> Scale:
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    margin = max(0.05 * (high - low), 1e-7 * max(abs(low), abs(high))) or 1.0
    low, high = low - margin, high + margin
    ticks = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
    return Scale(label, low, high, {float(at): write(float(at) + 0.0) for at in ticks if low <= at <= high})


def digits(label: str = "correct digits") -> Scale:
    return Scale(label, -0.7, 16.7, {count: str(count) for count in range(0, 17, 2)})


def categories(names: Iterable[str], label: str = "", *, downwards: bool = True, grid: bool = False) -> Scale:
    """Name i stands at i. On the y axis, the first is at the top."""
    ticks = {float(place): fitted(name, 230) for place, name in enumerate(names)}
    ends = (len(ticks) - 0.5, -0.5) if downwards else (-0.5, len(ticks) - 0.5)
    return Scale(label, *ends, ticks, grid=grid)
