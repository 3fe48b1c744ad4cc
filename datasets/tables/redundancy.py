"""Name the columns that add nothing, and a target that the features give away."""

from collections.abc import Mapping

import numpy as np

from lsqbench.common.dependencies import find_dependencies, made_exact
from lsqbench.common.rounding import cutoff_of

from ..arrays import Array, Matrix
from ..units import Units
from ..wording import listed

_MOST_COLS, _MOST_SPARSE_LEVELS = 2000, 100


def settle_redundancies(
    X: Matrix, y: Array, units: Units, epsilons: Mapping[str, float], rcond: float | None
) -> tuple[Matrix, list[str]]:
    """The training rows, with each dependency made exact so that every solver sees it; and the notes on them.

    That a feature's labels sum to the intercept goes without saying.

    Args:
        epsilons: Of each feature that holds numbers, in the type that it had as given; 0 if it is exact.
        rcond: The user's own cut-off, which then decides alone.
    """
    notes = []
    if constant := [feature.name for feature in units.features if feature.is_constant]:
        notes.append(f"Constant in the training rows: {listed(constant)}.")
    if is_constant := y.min() == y.max():
        notes.append(f"The target {units.target} is constant in the training rows.")
    elif X.shape[0] <= X.shape[1]:
        notes.append("There are no more rows than columns, so an exact fit means nothing.")
    most = min(_MOST_COLS, X.shape[0] - 1)
    checked = _columns_to_check(units, most if isinstance(X, np.ndarray) else _MOST_SPARSE_LEVELS)
    if len(checked) > most:
        checked = _columns_to_check(units, 0)
    if not 0 < len(checked) <= most:
        return X, notes

    noise = _noise(units, epsilons)[checked] if rcond is None else np.zeros(len(checked))
    found = find_dependencies(X, checked, noise, y, rcond)
    names = ["the intercept"] * units.intercept + units.columns

    def named(places: list[int]) -> str:
        # A centred column that depends on no other is constant but for rounding.
        return listed([names[checked[place]] for place in places] or ["the intercept"], 6)

    if found.sources:
        dependent = [f"{named([place])} (on {named(sources)})" for place, sources in found.sources.items()]
        notes.append(f"Exactly dependent, so their coefficients are not unique: {listed(dependent, 6)}.")
    if found.sources_of_y is not None and not is_constant and X.shape[0] > X.shape[1]:
        reproduced = f"The target {units.target} is reproduced exactly by {named(found.sources_of_y)}."
        notes.append(f"{reproduced} If that gives it away, pass --drop.")
    if found.sources and rcond is None:
        X = made_exact(X, checked, noise, found.null_space)
    return X, notes


def _columns_to_check(units: Units, most_levels: int) -> list[int]:
    checked, start, has_ones = [0] * units.intercept, int(units.intercept), units.intercept
    for feature in units.features:
        width = len(feature.scales)
        if not feature.is_constant and len(feature.levels) <= most_levels:
            checked.extend(range(start, start + width - (bool(feature.levels) and has_ones)))
            has_ones = has_ones or bool(feature.levels)
        start += width
    return checked


def _noise(units: Units, epsilons: Mapping[str, float]) -> Array:
    """The share of each column of X that may be rounding. It was rounded at its size before centring; labels never."""
    shares = [np.zeros(int(units.intercept))]
    for feature in units.features:
        epsilon = epsilons.get(feature.name, 0)
        cutoff = cutoff_of(epsilon) if epsilon else 0
        shares.append(cutoff * np.hypot(1, feature.centres / feature.scales))
    return np.concatenate(shares)
