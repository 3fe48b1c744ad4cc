"""How finely data was rounded before it became float64, which decides what counts towards the rank."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

# With unit columns, singular values up to this share of the largest do not count towards the rank of float64 data.
RANK_CUTOFF = 3e-14
FLOAT64_EPSILON, FLOAT32_EPSILON = 2.0**-52, 2.0**-23
LARGEST_EXACT_INTEGER = 2**53
LARGE_INTEGER_TYPES = {"int64", "uint64"}
# By the names that NumPy, pandas, Arrow and polars give to the coarser types.
_EPSILONS = {"float32": FLOAT32_EPSILON, "float": FLOAT32_EPSILON, "float16": 2.0**-10, "halffloat": 2.0**-10}
# Noise alone passes this many standard errors too rarely to matter, given so many degrees of freedom.
_STANDARD_ERRORS, _LEAST_FREEDOM = 7, 20


def cutoff_of(epsilon: float) -> float:
    """Rounding leaves a dependency at about a quarter of the machine epsilon, and arithmetic at one or two."""
    return max(4 * epsilon, RANK_CUTOFF)


def rank_with_signal(
    projected: NDArray[np.float64], rank: int, noise: NDArray[np.float64], freedom: int, floor: NDArray[np.float64]
) -> int:
    """Raise a rank until it keeps each direction that explains y. Rounding errors in X cannot do that.

    Args:
        projected: `(directions, k)`: what y has of each left singular vector that could be kept, in order.
        noise: The norm of what no direction explains, which has `freedom` degrees of freedom.
        floor: What the rounding of X can explain of y, since y may have been made from the rounded X.
    """
    if freedom < _LEAST_FREEDOM:
        return rank
    is_signal = np.abs(projected) > np.maximum(_STANDARD_ERRORS * noise / np.sqrt(freedom), floor)
    return max(rank, int(np.flatnonzero(is_signal.any(axis=1)).max(initial=-1)) + 1)


def column_types(X: Any) -> list[str]:
    """The name of each column's type in a DataFrame, or the one name of an array's. Empty for a list."""
    if hasattr(X, "columns"):
        return list(
            map(_name, X.dtypes if hasattr(type(X), "dtypes") else getattr(getattr(X, "schema", None), "types", ()))
        )
    return [_name(X.dtype)] if hasattr(X, "dtype") else []


def epsilons_of(types: list[str]) -> list[float]:
    """The machine epsilon of each of `column_types`."""
    return [_EPSILONS.get(name, FLOAT64_EPSILON) for name in types]


@lru_cache(maxsize=64)
def _name(dtype: object) -> str:
    # NumPy takes as long to name a type as we take for a small solve.
    name = dtype.name if isinstance(dtype, np.dtype) else str(dtype).lower()
    # pandas wraps a type in another: "Sparse[float32, 0]", "float[pyarrow]".
    return re.sub(r"^sparse\[|[\[,].*", "", name)
