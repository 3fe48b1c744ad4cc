"""The settings of `load`: their defaults for a user's data, and the values that each may take."""

from collections.abc import Iterable, Mapping, Sized
from contextlib import suppress
from typing import Any

from lsqbench.common.ranges import Range

Settings = Mapping[str, Any]

# A dtype of None leaves the data in the type that it has.
COMMON_DEFAULTS: Settings = {"rcond": None, "ridge": 0.0, "dtype": None}
# Here `weights` is the spread of random ones, and `singular` a share of the `batch` problems of a stack.
GENERATED_DEFAULTS: Settings = {"weights": None, "intercept": False, "batch": None, "singular": 0.0, **COMMON_DEFAULTS}
ARRAY_DEFAULTS: Settings = {
    "test_size": 0.0,
    "seed": 42,
    "rows": None,
    "shuffle": None,
    "scale": False,
    "intercept": False,
    "weights": None,
    **COMMON_DEFAULTS,
}
MATRIX_FILE_DEFAULTS: Settings = {**ARRAY_DEFAULTS, "rhs": None}
TABLE_DEFAULTS: Settings = {
    **ARRAY_DEFAULTS,
    "test_size": 0.3,
    "scale": True,
    "intercept": True,
    "dtype": "float64",
    "target": None,
    "drop": (),
    "categorical": (),
    "numeric": (),
    "ignore_case": (),
    "na": (),
}
# Those that find a file's cells. None means that the reader detects it.
READING_SETTINGS = ("sheet", "encoding", "separator", "header", "header_rows", "hash_rows")
TABLE_FILE_DEFAULTS: Settings = {**TABLE_DEFAULTS, **dict.fromkeys((*READING_SETTINGS, "decimal", "dates"))}
# Text that holds only numbers is a table, until a right-hand side makes it a matrix.
NUMERIC_TEXT_DEFAULTS: Settings = {**TABLE_FILE_DEFAULTS, "rhs": None}
PREDICTION_SETTINGS = (*READING_SETTINGS, "decimal", "dates", "na")

_RANGES = {
    **dict.fromkeys(("rows", "cols", "targets", "rank", "header_rows", "batch"), Range(1)),
    **dict.fromkeys(("shuffle", "header", "fixed"), Range(0)),
    **dict.fromkeys(("cond", "spread"), Range(1.0)),
    **dict.fromkeys(("noise", "offset", "residual", "density", "ridge", "shortcuts"), Range(0.0)),
    **dict.fromkeys(("test_size", "rcond"), Range(0.0, 1, includes_most=False)),
    "singular": Range(0.0, 1),
    "levels": Range(2),
    "seed": Range(0, 2**32, includes_most=False),  # what NumPy's RandomState takes
}
CHOICES: Settings = {
    "dtype": ("float64", "float32"),
    "order": ("C", "F"),
    "scale": (True, False),
    "intercept": (True, False),
    "decimal": (".", ","),
    "hash_rows": ("comments", "data"),
    "dates": ("dmy", "mdy", "ymd"),
}
COLUMN_LIST_SETTINGS = ("drop", "categorical", "numeric", "ignore_case")
LIST_SETTINGS = (*COLUMN_LIST_SETTINGS, "na")
_DEFAULT_WEIGHT_SPREAD = 100.0


def checked(key: str, value: Any) -> Any:
    """Return `value` in the type that the setting has, or raise a ValueError."""
    if key == "dtype":
        value = getattr(value, "name", getattr(value, "__name__", value))  # NumPy's own types
    if key == "weights" and value is False:  # a study file has no other way to list a problem without them
        return None
    if key in CHOICES and value not in CHOICES[key]:
        raise ValueError(f"{key} must be {' or '.join(map(repr, CHOICES[key]))}, not {value!r}.")
    if key in LIST_SETTINGS:
        is_single = isinstance(value, str) or not isinstance(value, Iterable)
        return tuple(map(str, [value] if is_single else value))
    if key in _RANGES:
        return _RANGES[key].checked(key, value)
    return value


def checked_weight_spread(value: Any) -> float | None:
    """The setting `weights` of a generator: the ratio of the largest possible weight to the smallest."""
    if isinstance(value, bool):
        return _DEFAULT_WEIGHT_SPREAD if value else None
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    if not _RANGES["spread"].allows(value):
        shown = repr(value) if isinstance(value, str | int | float) else "an array"
        raise ValueError(
            f"Generated data has random weights, so weights is their spread: a number of at least 1, not {shown}."
        )
    return float(value)


def is_array(weights: Any) -> bool:
    """Whether the setting `weights` holds the weights themselves, and not a name, a path or a number."""
    return isinstance(weights, Sized) and not isinstance(weights, str)
