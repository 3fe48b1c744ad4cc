"""The named datasets, and what can be said of a problem without making it. Imports neither NumPy nor pandas."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

Settings = Mapping[str, Any]


class Size(NamedTuple):
    """The shape of X, and the bytes of X and y as they are stored."""

    rows: int
    cols: int
    bytes: int
    sparse: bool = False


def _dense(rows: int, cols: int, targets: int = 1) -> Size:
    return Size(rows, cols, 8 * rows * (cols + targets))


def _as_set(settings: Settings) -> Size:
    return _dense(settings["rows"], settings["cols"], settings.get("targets", 1))


@dataclass(frozen=True, slots=True)
class Dataset:
    """A named family of problems.

    Attributes:
        maker: `module:function` within this folder. It takes every setting by keyword.
        settings: The settings that it takes, with their defaults.
        files: What it needs from `lsqbench fetch`.
    """

    summary: str
    maker: str
    settings: Settings
    size: Callable[[Settings], Size] = _as_set
    files: tuple[str, ...] = ()


DATASETS = {
    "synthetic": Dataset(
        "Gaussian rows with an exact condition number",
        "synthetic:synthetic",
        {
            "rows": 10_000,
            "cols": 20,
            "cond": 10.0,
            "noise": 0.1,
            "targets": 1,
            "dtype": "float64",
            "order": "C",
            "seed": 0,
        },
    ),
}

# The least value of each numeric setting. Its type is the setting's.
_LEAST: Settings = {"rows": 1, "cols": 1, "targets": 1, "seed": 0, "cond": 1.0, "noise": 0.0}
_CHOICES: Settings = {"dtype": ("float64", "float32"), "order": ("C", "F")}


def is_named(source: object) -> bool:
    """Whether `source` names a dataset. A file of the same name is reached as `./name`."""
    return isinstance(source, str) and source in DATASETS


def settings_of(source: object) -> Settings:
    """The settings that `load` takes for `source`, with their defaults."""
    return DATASETS[str(source)].settings if is_named(source) else {}


def complete(source: object, given: Settings) -> dict[str, Any]:
    """Check the given settings and add the defaults of the rest."""
    defaults = settings_of(source)
    owner = f"'{source}'" if isinstance(source, str) else "This data"
    for key in given:
        if key not in defaults:
            raise ValueError(f"{owner} has no setting '{key}'. It takes: {', '.join(defaults) or 'none'}.")
    return {**defaults, **{key: _checked(key, value) for key, value in given.items() if value is not None}}


def size(source: object, **settings: Any) -> Size | None:
    """The size of a named problem; None for other data, which must be read to tell."""
    return DATASETS[str(source)].size(complete(source, settings)) if is_named(source) else None


def _checked(key: str, value: Any) -> Any:
    if key in _CHOICES and value not in _CHOICES[key]:
        raise ValueError(f"{key} must be one of {', '.join(map(str, _CHOICES[key]))}, not {value!r}.")
    if key not in _LEAST:
        return value
    least = _LEAST[key]
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not is_number or value < least or (isinstance(least, int) and value != int(value)):
        kind = "a whole number" if isinstance(least, int) else "a number"
        raise ValueError(f"{key} must be {kind} of at least {least:g}, not {value!r}.")
    return type(least)(value)
