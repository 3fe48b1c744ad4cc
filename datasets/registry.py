"""The named datasets, and the settings and size of any source before it is loaded. Imports no NumPy or pandas."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import sizes
from .settings import (
    ARRAY_DEFAULTS,
    COMMON_DEFAULTS,
    GENERATED_DEFAULTS,
    LIST_SETTINGS,
    MATRIX_FILE_DEFAULTS,
    NUMERIC_TEXT_DEFAULTS,
    TABLE_DEFAULTS,
    TABLE_FILE_DEFAULTS,
    Settings,
    checked,
    checked_weight_spread,
    is_array,
)
from .sizes import Size as Size
from .user_generator import UserGenerator

# Each set's rows and cols.
_NIST_SHAPES = {
    "Norris": (36, 2),
    "Pontius": (40, 3),
    "NoInt1": (11, 1),
    "NoInt2": (3, 1),
    "Filip": (82, 11),
    "Longley": (16, 7),
    **{f"Wampler{number}": (21, 6) for number in range(1, 6)},
}
NIST_SETS = tuple(_NIST_SHAPES)


@dataclass(frozen=True, slots=True)
class Dataset:
    """A named family of problems.

    Attributes:
        function: What makes the problem, as `module:function` within this folder. It takes the settings by keyword.
        settings: The settings that the function takes, with their defaults.
        files: What it needs from `lsqbench fetch`.
    """

    summary: str
    function: str
    settings: Settings
    size: Callable[[Settings], Size] = sizes.generated_size
    files: tuple[str, ...] = ()

    @property
    def is_generated(self) -> bool:
        return self.function.startswith("generators.")

    @property
    def all_settings(self) -> Settings:
        """Its function's settings, and then those that are applied to what the function returns."""
        shared = {**(GENERATED_DEFAULTS if self.is_generated else COMMON_DEFAULTS), "dtype": "float64"}
        return {**self.settings, **{key: value for key, value in shared.items() if key not in self.settings}}


def _defaults(rows: int, cols: int, **more: Any) -> Settings:
    """The default settings of a generator."""
    return {"rows": rows, "cols": cols, "noise": 0.1, **more, "seed": 0}


DATASETS = {
    "synthetic": Dataset(
        "Gaussian rows with an exact condition number",
        "generators.synthetic:synthetic",
        _defaults(10_000, 20, cond=10.0, targets=1, dtype="float64", order="C", batch=None),
    ),
    "prices": Dataset(
        "House prices for the years 2000 to 2013",
        "public.housing:prices",
        {**TABLE_DEFAULTS, "target": "price", "test_size": 0.0},
        sizes.table_size(14, 2),
    ),
    "ames": Dataset(
        "2,930 house sales in Ames, Iowa (De Cock, 2011)",
        "public.housing:ames",
        {**TABLE_DEFAULTS, "target": "SalePrice"},
        sizes.table_size(2930, 321),
    ),
    "california": Dataset(
        "20,640 districts of the 1990 census (Pace and Barry, 1997)",
        "public.housing:california",
        {**TABLE_DEFAULTS, "target": "median_house_value"},
        sizes.table_size(20_640, 14),
        files=("housing.csv",),
    ),
    "nist": Dataset(
        "NIST's eleven reference sets, with certified coefficients",
        "public.nist:nist",
        {"set": "Longley"},
        lambda settings: sizes.dense_size(*_NIST_SHAPES[settings["set"]]),
        files=tuple(f"nist/{name}.dat" for name in NIST_SETS),
    ),
    "vandermonde": Dataset(
        "A polynomial fit in the power basis", "generators.hard:vandermonde", _defaults(1000, 12, noise=1e-6)
    ),
    "kernel": Dataset(
        "Overlapping Gaussians, with no gap in the spectrum", "generators.hard:kernel", _defaults(1000, 40, noise=1e-6)
    ),
    "gravity": Dataset(
        "An integral equation of the first kind", "generators.hard:gravity", _defaults(1000, 40, noise=1e-6)
    ),
    "lauchli": Dataset(
        "Läuchli's matrix, whose X'X rounds to singular",
        "generators.hard:lauchli",
        {"cols": 20, "cond": 1e9},
        lambda settings: sizes.dense_size(settings["cols"] + 1, settings["cols"]),
    ),
    "kahan": Dataset(
        "Kahan's matrix, whose condition pivoting misses",
        "generators.hard:kahan",
        _defaults(1000, 50, cond=1e10, noise=1e-6),
    ),
    "badly-scaled": Dataset(
        "Columns in very different units", "generators.hard:badly_scaled", _defaults(2000, 20, spread=1e16)
    ),
    "offset": Dataset(
        "Columns far from zero, beside an intercept", "generators.hard:offset", _defaults(2000, 5, offset=1e8)
    ),
    "coherent": Dataset("A few rows hold all the leverage", "generators.hard:coherent", _defaults(4000, 20, cond=1e3)),
    "low-rank": Dataset("A chosen rank", "generators.hard:low_rank", _defaults(2000, 20, rank=None, cond=10.0)),
    "large-residual": Dataset(
        "A residual as large as the fit, at high condition",
        "generators.hard:large_residual",
        {"rows": 2000, "cols": 20, "cond": 1e6, "residual": 1.0, "seed": 0},
    ),
    "sparse": Dataset(
        "A random sparse matrix", "generators.hard:sparse", _defaults(20_000, 200, density=0.02), sizes.sparse_size
    ),
    "one-hot": Dataset(
        "Categories with every level kept, so rank-deficient",
        "generators.hard:one_hot",
        _defaults(10_000, 20, levels=10),
    ),
    "smoothing": Dataset(
        "A smoother: the identity above second differences",
        "generators.structured:smoothing",
        {"cols": 30_000, "cond": 4e3, "noise": 0.1, "seed": 0},
        sizes.smoothing_size,
    ),
    "splines": Dataset(
        "Cubic B-splines at scattered points",
        "generators.structured:splines",
        _defaults(100_000, 1000),
        sizes.size_with_entries_per_row(4),
    ),
    "grid": Dataset(
        "Heights on a square grid, from weighted differences",
        "generators.structured:grid",
        {"cols": 10_000, "fixed": 1, "noise": 0.1, "seed": 0},
        sizes.grid_size,
    ),
    "network": Dataset(
        "A survey network of differences between near points",
        "generators.structured:network",
        _defaults(40_000, 10_000, fixed=1, shortcuts=0.0),
        sizes.network_size,
    ),
    "groups": Dataset(
        "Two sparse one-hot groups with every level kept",
        "generators.structured:groups",
        _defaults(100_000, 4000),
        sizes.size_with_entries_per_row(2),
    ),
}


def is_named(source: object) -> bool:
    """Whether `source` names a dataset. A file of the same name is reached as `./name`."""
    return isinstance(source, str) and source in DATASETS


def is_frame(source: object) -> bool:
    """Whether `source` is a DataFrame of pandas or polars, without importing either."""
    return any(kind.__name__ == "DataFrame" for kind in type(source).__mro__)


def existing_file(source: str | os.PathLike[str]) -> Path:
    """Return the path of a user's file, or raise an error that lists the datasets that could have been meant."""
    path = Path(source).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"'{source}' is a folder. Name a file in it, or pass it to `lsqbench run --data`.")
    if path.suffix == ".py":
        raise ValueError(f"Name the generator in {source} too, as in {source}:make.")
    if not path.exists():
        raise FileNotFoundError(f"'{source}' is neither a file nor a dataset. Datasets: {', '.join(DATASETS)}.")
    return path


def settings_of(source: object) -> Settings:
    """The settings that `load` takes for `source`, with their defaults.

    Text is a name or a path, and never imported. For a user's generator, pass what `find_generator` returns.
    """
    if is_named(source):
        return DATASETS[str(source)].all_settings
    if isinstance(source, UserGenerator):
        shared = {key: value for key, value in GENERATED_DEFAULTS.items() if key not in source.defaults}
        return {**source.defaults, **shared}
    if isinstance(source, str | os.PathLike):
        # Imported here, so that a named dataset does not wait for the decompressors.
        from .files.unpacking import is_matrix_file, is_text_of_numbers

        if is_matrix_file(source):
            return MATRIX_FILE_DEFAULTS
        return NUMERIC_TEXT_DEFAULTS if is_text_of_numbers(source) else TABLE_FILE_DEFAULTS
    return TABLE_FILE_DEFAULTS if is_frame(source) else ARRAY_DEFAULTS


def defaults_for(source: object, given: Settings) -> Settings:
    """`settings_of`, once the given settings have decided whether text is a table or a matrix."""
    defaults = settings_of(source)
    if defaults is NUMERIC_TEXT_DEFAULTS:
        return TABLE_FILE_DEFAULTS if given.get("rhs") is None else MATRIX_FILE_DEFAULTS
    return defaults


def is_one_value(source: object, key: str, value: Any) -> bool:
    """Whether a list is the value of this setting, as columns to drop and weights are, and not a list of values."""
    if _is_generated(source):
        return False
    if key == "weights" and is_array(value):
        return not (isinstance(value, list | tuple) and any(isinstance(item, str) for item in value))
    return key in LIST_SETTINGS


def checked_settings(source: object, given: Settings) -> dict[str, Any]:
    """The given settings, checked and in their own types. A setting of None counts as not given."""
    defaults = defaults_for(source, given)
    settings = {}
    for key, value in given.items():
        if isinstance(source, UserGenerator) and _is_own_keyword(source, key):
            settings[key] = value
        elif value is None:
            continue
        elif key not in defaults:
            raise ValueError(_unknown_setting(source, key, defaults))
        elif key == "weights" and _is_generated(source):
            settings[key] = checked_weight_spread(value)
        else:
            settings[key] = _nist_set(str(value)) if key == "set" else checked(key, value)
    return settings


def complete_settings(source: object, given: Settings) -> dict[str, Any]:
    """Check the given settings and add the defaults of the rest."""
    return {**defaults_for(source, given), **checked_settings(source, given)}


def size(source: object, /, **settings: Any) -> Size | None:
    """The size of a named problem; None for other data, which must be read or generated to tell."""
    if not is_named(source):
        return None
    complete = complete_settings(source, settings)
    one = DATASETS[str(source)].size(complete)
    batch = complete.get("batch")
    if batch and one.sparse:
        raise ValueError(f"'{source}' is sparse, and a stack is dense. Leave batch out.")
    weight_bytes = 0 if complete.get("weights") is None else 8 * one.rows
    return one._replace(bytes=(batch or 1) * (one.bytes + weight_bytes), batch=batch)


def _is_generated(source: object) -> bool:
    return isinstance(source, UserGenerator) or (is_named(source) and DATASETS[str(source)].is_generated)


def _is_own_keyword(generator: UserGenerator, key: str) -> bool:
    return key in generator.defaults or (generator.takes_any_keyword and key not in GENERATED_DEFAULTS)


def _unknown_setting(source: object, key: str, defaults: Settings) -> str:
    subject = "This data"
    if isinstance(source, str | os.PathLike | UserGenerator):
        subject = f"'{source.name if isinstance(source, UserGenerator) else source}'"
    message = f"{subject} has no setting '{key}'. It takes: {', '.join(defaults)}."
    if defaults is MATRIX_FILE_DEFAULTS and key in TABLE_FILE_DEFAULTS:
        if settings_of(source) is NUMERIC_TEXT_DEFAULTS:
            return f"{message} With rhs it is a matrix. If it is a table, leave rhs out."
        return f"{message} It was taken for a matrix or a libsvm file. If it is a table, give it a row of names."
    if defaults is TABLE_FILE_DEFAULTS and key == "rhs":
        return f"{message} It was taken for a table. A matrix in text has only numbers, between commas or spaces."
    return message


def _nist_set(wanted: str) -> str:
    """NIST's own spelling of a set's name."""
    for name in NIST_SETS:
        if name.lower() == wanted.lower():
            return name
    raise ValueError(f"NIST has no set '{wanted}'. Choose from: {', '.join(NIST_SETS)}.")
