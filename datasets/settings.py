"""The settings of `load`: their defaults for a user's data, and the values that each may take."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

Settings = Mapping[str, Any]

EVERY_PROBLEM: Settings = {"rcond": None}
SPLIT: Settings = {
    "test_size": 0.0,
    "seed": 42,
    "rows": None,
    "shuffle": None,
    "scale": False,
    "intercept": False,
    **EVERY_PROBLEM,
}
MATRIX_FILE: Settings = {**SPLIT, "rhs": None}
TABLE: Settings = {
    **SPLIT,
    "test_size": 0.3,
    "scale": True,
    "intercept": True,
    "target": None,
    "drop": (),
    "categorical": (),
    "numeric": (),
    "ignore_case": (),
    "na": (),
}
TABLE_FILE: Settings = {**TABLE, **dict.fromkeys(("sheet", "encoding", "separator", "header", "decimal", "dates"))}

# The least value of each numeric setting. Its type is the setting's.
_LEAST: Settings = {
    **dict.fromkeys(("rows", "cols", "targets", "rank"), 1),
    **dict.fromkeys(("seed", "shuffle", "header"), 0),
    **dict.fromkeys(("cond", "spread"), 1.0),
    **dict.fromkeys(("noise", "offset", "residual", "density", "test_size", "rcond"), 0.0),
    "levels": 2,
}
_BELOW: Settings = {"test_size": 1, "rcond": 1, "seed": 2**32}
CHOICES: Settings = {
    "dtype": ("float64", "float32"),
    "order": ("C", "F"),
    "scale": (True, False),
    "intercept": (True, False),
    "decimal": (".", ","),
    "dates": ("dmy", "mdy", "ymd"),
}
COLUMN_LISTS = ("drop", "categorical", "numeric", "ignore_case")
LISTS = (*COLUMN_LISTS, "na")


def checked(key: str, value: Any) -> Any:
    """`value` in the type that the setting has, or a ValueError."""
    if key in CHOICES and value not in CHOICES[key]:
        raise ValueError(f"{key} must be {' or '.join(map(repr, CHOICES[key]))}, not {value!r}.")
    if key in LISTS:
        return tuple(map(str, value if isinstance(value, Iterable) and not isinstance(value, str) else [value]))
    if key not in _LEAST:
        return value
    least, below = _LEAST[key], _BELOW.get(key, math.inf)
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and least <= value < below) or (isinstance(least, int) and value != int(value)):
        kind = "a whole number" if isinstance(least, int) else "a number"
        upper = f" and below {below}" if key in _BELOW else ""
        raise ValueError(f"{key} must be {kind} of at least {least:g}{upper}, not {value!r}.")
    return type(least)(value)
