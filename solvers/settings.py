"""Checks of a solver's settings. Each returns the value in the one type that the kernels are compiled for."""

import math
from collections.abc import Collection
from numbers import Real

import numpy as np


def require_number(name: str, value: object, *, allow_zero: bool = False) -> float:
    number = _as_float(value)
    if not (0 < number < math.inf or (allow_zero and number == 0)):
        raise ValueError(
            f"{name} must be a finite number {'of 0 or more' if allow_zero else 'above 0'}, not {value!r}."
        )
    return number


def require_count(name: str, value: object, *, least: int = 1) -> int:
    """A whole number, which may be written as a float: `1e6`."""
    number = _as_float(value)
    if not (least <= number < 2.0**63 and number.is_integer()):
        raise ValueError(f"{name} must be a whole number of {least} or more, not {value!r}.")
    return int(value)  # type: ignore[call-overload, no-any-return]


def require_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


def require_choice(name: str, value: object, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def step_and_scale(step: object, scale: object) -> tuple[float | None, bool]:
    """A descent scales its columns unless it is given a step, which is meant for the columns as they are."""
    length = None if step is None else require_number("step", step)
    return length, step is None if scale is None else require_flag("scale", scale)


def generator(seed: object) -> np.random.Generator:
    """The random numbers for a seed. None gives other numbers each time."""
    return np.random.default_rng(None if seed is None else require_count("seed", seed, least=0))


def _as_float(value: object) -> float:
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
