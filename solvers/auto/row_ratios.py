"""How much the weighted rows of X differ in size, and whether that is enough to hide part of the rank."""

import math
from typing import NamedTuple

import numpy as np

from lsqbench.common.objective import Objective

from ..linalg.problem import LeastSquares
from .row_space import norm_ratio

# Rows whose sizes differ by less than this can move a singular value only within the neighbourhood of the cut-off.
MAX_ROW_RATIO = 1e4
# Unit columns disguise a heavy row that has zeros, since the light rows are as large in those columns. The user's units
# show it. There columns in unlike units also make rows differ, so it takes a far larger ratio to count.
MAX_GIVEN_ROW_RATIO = 1e12


class RowRatios(NamedTuple):
    """The size of the heaviest row over that of the lightest. Each is 1 unless it passes its limit."""

    for_unit_columns: float = 1.0
    as_given: float = 1.0


def row_ratios(problem: LeastSquares, max_given_ratio: float = MAX_GIVEN_ROW_RATIO) -> RowRatios:
    """Before centring, which would spread a heavy row over all."""
    if problem.is_plain and problem.rows < problem.cols and not problem.is_rescaled:
        # The norms of a wide X's rows are known. Scaling the columns changes their ratio by at most that of the scales.
        problem.transposed.compute_norms()
        bound = norm_ratio(problem.transposed.norms) * norm_ratio(problem.col_norms)
        if bound <= MAX_ROW_RATIO and not problem.transposed.is_rescaled:
            return RowRatios()
    uncentred = problem
    if problem.objective.intercept:
        uncentred = problem.with_objective(Objective(problem.objective.weights))
        if problem.is_rescaled or not uncentred.is_plain:
            uncentred.compute_norms()
    norms = uncentred.col_norms if hasattr(uncentred, "norms") else problem.given_norms
    lightest, heaviest = uncentred.row_norm_range(np.where(norms > 0, norms, 1))
    ratio, as_given = heaviest / lightest, 1.0
    if uncentred.is_rescaled or (norms.any() and ratio * norm_ratio(norms) > max_given_ratio):
        with np.errstate(over="ignore"):
            lightest, heaviest = uncentred.row_norm_range(uncentred.scales[: problem.cols].copy())
        as_given = heaviest / lightest
    if problem.objective.intercept and problem.objective.weights is not None:
        # A row of zeros counts too, by its entry in the column of ones.
        least, most = problem.weight_range()
        as_given = max(as_given, math.sqrt(most) / math.sqrt(least))
    return RowRatios(ratio if ratio > MAX_ROW_RATIO else 1.0, as_given if as_given > max_given_ratio else 1.0)
