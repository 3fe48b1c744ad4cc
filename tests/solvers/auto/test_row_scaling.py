"""Rows so much larger than the others that they hide part of the rank."""

import dask.array as da
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from claimed_digits import solve_and_check_claim
from exact import digits, exact_fit, exact_solution, fit_digits
from problems import conditioned

from lsqbench import SolverWarning, solve


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(("heavy_rows", "dependent"), [(1, False), (2, False), (1, True)])
@pytest.mark.parametrize(("rows", "heavy"), [(100, 1e12), (100, 1e30), (20_000, 1e14)])
def test_heavy_rows_do_not_hide_what_the_light_ones_determine(form, heavy_rows, dependent, rows, heavy):
    rng = np.random.default_rng(5)
    weights = np.full(rows, 1e-4)
    weights[rng.choice(rows, heavy_rows, replace=False)] = heavy
    X, y = rng.standard_normal((rows, 3)) * weights[:, None], rng.standard_normal(rows) * weights
    X = np.c_[X, 2 * X[:, 0]] if dependent else X
    solution = solve(form(X), y)
    assert (solution.status, solution.rank) == ("ok", 3)
    assert digits(X, solution.coef, exact_solution(X, y)) >= max(15, solution.digits or 0)


@pytest.fixture(params=["memory map", "dask"])
def stored(request, tmp_path):
    """Turns an array into one that is read by blocks."""

    def store(X):
        if request.param == "dask":
            return da.from_array(X, chunks=(-(-len(X) // 3), -1))
        np.save(tmp_path / "X.npy", X)
        return np.load(tmp_path / "X.npy", mmap_mode="r")

    return store


@pytest.mark.parametrize("rows", [100, 600_000])
@pytest.mark.parametrize(("size", "weight"), [(1e20, None), (1, 1e40), (1e10, 1e20)])
def test_a_rank_that_heavy_rows_hide_in_blocks_does_not_pass_as_success(stored, rows, size, weight):
    is_heavy = np.arange(rows) == rows - 7
    X = np.random.default_rng(6).standard_normal((rows, 3)) * np.where(is_heavy, size, 1)[:, None]
    with pytest.warns(SolverWarning, match="rank 3 with scaled rows.*dense array in memory"):
        solution = solve(stored(X), X.sum(axis=1), weights=weight and np.where(is_heavy, weight, 1))
    assert (solution.status, solution.digits) == ("not_converged", None)


@pytest.mark.parametrize("dtype", [float, np.int64])
def test_rows_of_different_sizes_in_blocks_leave_a_true_dependency_its_digits(stored, dtype):
    rng = np.random.default_rng(7)
    X = rng.integers(1, 9, (50, 3)) @ [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0]] * 2 ** rng.integers(0, 20, (50, 1))
    y = rng.standard_normal(50)
    # Without its weight of zero, this row would raise the rank.
    X[9, 3], weights = 0, np.arange(50) != 9
    solution = solve(stored(X.astype(dtype)), y, weights=weights)
    assert (solution.status, solution.rank) == ("ok", 3)
    X = X[weights].astype(float)
    assert digits(X, solution.coef, exact_solution(X, y[weights])) >= solution.digits >= 12


def test_independent_rows_in_blocks_are_fitted_exactly(stored):
    rng = np.random.default_rng(0)
    sizes = np.logspace(0, -30, 12)
    X, y = rng.standard_normal((12, 12)) * sizes[:, None], rng.standard_normal(12) * sizes
    solution = solve(stored(X), y)
    assert (solution.status, solution.rank) == ("ok", 12)
    assert digits(X, solution.coef, exact_solution(X, y)) >= solution.digits >= 9


def test_rows_of_different_sizes_leave_a_true_dependency_its_digits():
    rng = np.random.default_rng(7)
    X = rng.integers(1, 9, (50, 3)) @ [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0]] * 2.0 ** rng.integers(-20, 1, (50, 1))
    y = rng.standard_normal(50)
    solution = solve(X, y)
    assert digits(X, solution.coef, exact_solution(X, y)) >= solution.digits >= 12


def test_a_cut_off_that_the_user_gives_is_final_even_if_it_equals_the_default():
    X = np.random.default_rng(6).standard_normal((100, 3)) * np.where(np.arange(100) == 7, 1e12, 1e-4)[:, None]
    assert solve(X, X.sum(axis=1)).rank == 3
    assert solve(X, X.sum(axis=1), rcond=3e-14).rank == 1


def test_a_ridge_does_not_take_over_the_fit_of_the_heavy_rows():
    X = np.eye(5)[[4, 3, 2, 0, 3, 2]] + [0, 0, 0, 1e9, 1e9]
    y = np.array([6653.0, -5694, 4821, 3790, -6220, -13749])
    solution = solve(X, y, weights=[1, 1, 1e20, 1e20, 1, 1], ridge=1e-3)
    np.testing.assert_allclose((X @ solution.coef)[2:4], y[2:4], rtol=1e-5)


def test_the_claim_covers_an_intercept_that_is_far_smaller_than_the_coefficients():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X, y = conditioned(rng, 37, 3, 1e10, 1, "graded")[0], rng.standard_normal(37)
        objective = {"weights": np.where(np.arange(37) < 5, 1e20, 1), "intercept": True}
        solution = solve(X, y, **objective)
        assert fit_digits(X, y, solution, **objective) >= solution.digits, seed


@pytest.mark.parametrize(("shape", "decades"), [((12, 12), 16), ((25, 25), 30), ((30, 20), 30), ((20, 30), 18)])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_rows_whose_sizes_spread_evenly_leave_no_gap_and_still_all_count(shape, decades, form):
    rng = np.random.default_rng(0)
    sizes = rng.permutation(np.geomspace(1, 10.0**decades, shape[0]))
    X, y = rng.standard_normal(shape) * sizes[:, None], rng.standard_normal(shape[0]) * sizes
    solution, _, achieved = solve_and_check_claim(X, y, form(X))
    assert solution.rank == min(shape)
    assert achieved >= 13


@pytest.mark.parametrize(
    ("shape", "decades", "intercept"), [((20, 20), 20, True), ((16, 28), 40, True), ((9, 9), 100, False)]
)
def test_independent_rows_are_fitted_exactly_whatever_their_sizes(shape, decades, intercept):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        sizes = np.logspace(0, -decades, shape[0])
        X, y = rng.standard_normal(shape) * sizes[:, None], rng.standard_normal(shape[0]) * sizes
        solution = solve(X, y, intercept=intercept)
        assert (solution.status, solution.rank) == ("ok", shape[0] - intercept), seed
        coef, best_intercept = exact_fit(X, y, intercept=intercept)
        assert digits(X, solution.coef, coef) >= solution.digits >= 9, seed
        assert solution.intercept == pytest.approx(best_intercept, abs=1e-15 * np.abs(y).max()), seed


def test_an_interpolating_polynomial_with_graded_rows_is_solved():
    X = np.linspace(0, 1, 14)[:, None] ** np.arange(14) * np.logspace(0, -16, 14)[:, None]
    solution, _, achieved = solve_and_check_claim(X, X @ np.ones(14))
    assert solution.rank == 14
    assert achieved >= 13
