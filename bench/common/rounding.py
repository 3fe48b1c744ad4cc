"""How finely data was rounded before it became float64, which decides what counts towards the rank."""

from functools import lru_cache
from typing import Any

# With unit columns, singular values up to this share of the largest do not count towards the rank of float64 data.
RANK_CUTOFF = 3e-14
FLOAT64_EPSILON, FLOAT32_EPSILON = 2.0**-52, 2.0**-23
# By the names that NumPy, pandas, Arrow and polars give to the coarser types.
_EPSILONS = {"float32": FLOAT32_EPSILON, "float": FLOAT32_EPSILON, "float16": 2.0**-10, "halffloat": 2.0**-10}


def cutoff_of(epsilon: float) -> float:
    """Rounding leaves a dependency at about a quarter of the machine epsilon, and arithmetic at one or two."""
    return max(4 * epsilon, RANK_CUTOFF)


def column_types(X: Any) -> list[str]:
    """The name of each column's type in a DataFrame, or the one name of an array's. Empty for a list."""
    if hasattr(X, "columns"):
        return list(map(_name, getattr(X, "dtypes", ())))
    return [_name(X.dtype)] if hasattr(X, "dtype") else []


def epsilons_of(types: list[str]) -> list[float]:
    """The machine epsilon of each of `column_types`."""
    return [_EPSILONS.get(name, FLOAT64_EPSILON) for name in types]


@lru_cache(maxsize=64)
def _name(dtype: object) -> str:
    # NumPy takes as long to name a type as we take for a small solve.
    return str(dtype).lower().removesuffix("[pyarrow]")
