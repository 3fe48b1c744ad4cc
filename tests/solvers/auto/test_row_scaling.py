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


SMALL_Y = [0.0, 1, 2, 4, 3]
HIDDEN = {
    "a zero in the heavy row": ([[1e16, 2e16, 0], [1, 0, 1], [0, 1, 2], [1, 1, 1], [3, 1, 2]], {}),
    "the same by weight": ([[1, 2, 0], [1, 0, 1], [0, 1, 2], [1, 1, 1], [3, 1, 2]], {"weights": [1e32, 1, 1, 1, 1]}),
    "a column that is constant on the light rows": (
        [[1e18, 0, 1e18, 2e18], [0, 1, 1, 1], [0, 1, 1, 3], [0, 1, 1, 5], [0, 1, 1, 4]],
        {"intercept": True},
    ),
    "a ridge": ([[1e25, 2e25], [1, 0], [0, 1], [1, 1], [2, 1]], {"ridge": 1.0, "intercept": True}),
    "a ridge on dependent columns": (
        [[1, 0, 1], [0, 1, 1], [1, 0, 1], [0, 1, 1], [1, 0, 1]],
        {"ridge": 1.0, "weights": [1e40, 1, 1, 1, 1]},
    ),
}


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(("X", "objective"), HIDDEN.values(), ids=HIDDEN)
def test_a_heavy_row_is_found_however_it_hides(X, objective, form):
    X, y = np.array(X, float), np.array(SMALL_Y)
    solution = solve(form(X), y, **objective)
    coef, intercept = exact_fit(X, y, **objective)
    assert solution.status == "ok"
    np.testing.assert_allclose([*solution.coef, solution.intercept], [*coef, intercept], atol=1e-13)


@pytest.mark.parametrize(("X", "objective"), HIDDEN.values(), ids=HIDDEN)
def test_such_a_row_in_blocks_does_not_pass_as_success(X, objective, stored):
    with pytest.warns(SolverWarning, match="dense array in memory"):
        assert solve(stored(np.array(X, float)), SMALL_Y, **objective).status == "not_converged"


@pytest.mark.filterwarnings("ignore::lsqbench.SolverWarning")
def test_an_answer_beside_heavy_rows_with_zeros_is_right_or_withdrawn():
    solved = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X, y = rng.standard_normal((30, 5)) * (rng.random((30, 5)) > 0.3), rng.standard_normal(30)
        X[: 1 + seed % 3] *= rng.choice([1e15, 1e25, 1e60])
        objective = {"ridge": rng.choice([0.0, 1.0]), "intercept": bool(seed % 2)}
        solution = solve(X, y, **objective)
        if solution.status == "ok":
            solved += 1
            coef, _ = exact_fit(X, y, **objective)
            assert np.linalg.norm(solution.coef - coef) <= 1e-8 * np.linalg.norm(coef), seed
    assert solved >= 45


@pytest.mark.filterwarnings("ignore::lsqbench.SolverWarning")
def test_an_answer_without_digits_fits_the_heavy_rows():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X, y = rng.standard_normal((30, 8)), rng.standard_normal(30)
        X[:6] *= 1e60 * (np.arange(8) != 3)
        X[:, 7] = X[:, 0]
        solution = solve(X, y, ridge=1.0)
        assert solution.status != "ok" or np.linalg.norm(X @ solution.coef - y) <= np.linalg.norm(y), seed


def test_rounding_in_place_of_zeros_is_not_taken_for_light_rows():
    t = np.linspace(0, 2 * np.pi, 17)
    X = np.c_[np.ones(17), np.sin(t), np.sin(15 * t)]
    assert solve(X, np.cos(t) + t).rank == 2


@pytest.mark.parametrize("cols", [20, 25])
def test_the_rank_of_a_polynomial_does_not_depend_on_its_units(cols):
    t = np.linspace(0, 1, 500)
    small, large = (solve(np.vander(t * unit, cols), np.cos(9 * t)) for unit in (1, 1024))
    assert (large.status, large.rank) == ("ok", small.rank)


def test_sparse_chunks_take_the_weights_that_scale_their_rows():
    X = np.random.default_rng(0).standard_normal((40, 3))[:, [0, 1, 0]] * np.where(np.arange(40) == 3, 1e6, 1)[:, None]
    solution = solve(da.from_array(X, chunks=(20, 3)).map_blocks(scipy.sparse.csr_array), X[:, 1])
    np.testing.assert_allclose(solution.coef, [0, 1, 0], atol=1e-12)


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
    with pytest.warns(SolverWarning, match="hide the ridge"):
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


def with_a_heavy_row_that_has_a_zero(size):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((20, 2))
    X[0, 1] = 0
    y = X @ [1, 2] + 3 + 0.1 * rng.standard_normal(20)
    X[0] *= size
    y[0] *= size
    return X, y


@pytest.mark.parametrize("size", [1e24, 1e30])
@pytest.mark.parametrize("form", ["dense", "sparse", "ones", "stack"])
def test_a_column_that_the_heavy_row_lacks_keeps_its_digits(form, size):
    X, y = with_a_heavy_row_that_has_a_zero(size)
    with_ones = np.c_[X, np.ones(len(X))]
    if form == "ones":
        found = solve(with_ones, y).coef
    elif form == "stack":
        found = solve(np.stack([with_ones] * 9), np.stack([y] * 9)).coef[4]
    else:
        solution = solve(X if form == "dense" else scipy.sparse.csr_array(X), y, intercept=True)
        found = np.append(solution.coef, solution.intercept)
    np.testing.assert_allclose(found, np.array(exact_solution(with_ones, y), float), rtol=1e-13)


@pytest.mark.parametrize("ridge", [0, 1e-6])
def test_such_a_column_in_blocks_does_not_pass_as_success(stored, ridge):
    X, y = with_a_heavy_row_that_has_a_zero(1e31)
    with pytest.warns(SolverWarning, match="no digit"):
        assert solve(stored(X), y, ridge=ridge, intercept=True).status == "not_converged"


@pytest.mark.parametrize("ridge", [0, 1])
def test_a_polynomial_whose_low_powers_are_tiny_beside_y_keeps_its_digits(stored, ridge):
    X = np.vander(np.geomspace(1, 1e4, 200), 7, increasing=True)
    y = X.sum(axis=1)
    for form in (np.asarray, stored):
        solution = solve(form(X), y, ridge=ridge)
        assert digits(X, solution.coef, exact_fit(X, y, ridge=ridge)[0]) >= solution.digits - 0.1 >= 10


def test_heavy_rows_that_contradict_each_other_leave_the_light_ones_their_digits():
    rng = np.random.default_rng(3)
    X = rng.standard_normal((27, 25))
    X[:8] = X[0] * (rng.random(25) < 0.5)
    y = X @ rng.standard_normal(25) + rng.standard_normal(27)
    X[:8] *= 1e11
    y[:8] *= 1e11
    solution = solve(X, y, ridge=1e-6, intercept=True)
    np.testing.assert_allclose(solution.coef, np.array(exact_fit(X, y, ridge=1e-6, intercept=True)[0], float), 1e-10)


HEAVY = 2.0**80
# The rows of X with y as a last column, and the ridge.
HIDDEN_FROM_ONE_SOLVE = {
    "a light column in large units": (
        [
            [-1.05e-2, 1.76e-3, -73.3, -3.24],
            [-2.20e-2, 1.28e-3, -11.2, -1.69],
            [-1.22e-3, -1.39e-3, 54.7, 1.74],
            [-8.08e12, 3.86e11, 0, -4.76e14],
            [-1.64e-2, 1.20e-3, 45.5, 1.01],
        ],
        1e-6,
    ),
    "products that are exact": (
        [
            [HEAVY, 0, 1.25 * HEAVY, 1.07064436e24],
            [0, 1, -1 / 32, 0.403731393],
            [HEAVY, 0, 1.25 * HEAVY, 1.21954567e24],
            [HEAVY, 0, 0.125 * HEAVY, 1.56468766e24],
            [0, 1, 1.703125, 0.156583976],
            [HEAVY, 0, 1.25 * HEAVY, 1.17610861e24],
        ],
        1e-6,
    ),
    "dependent columns": (
        [[-5.4426e20, -3.163e20, 0, y] for y in (1.1043e22, 9.8715e21, 1.1366e22, 9.3348e21, 1.0352e22)]
        + [[0.8, 0.4, 0.35, 1.19]],
        0,
    ),
}


@pytest.mark.parametrize("case", HIDDEN_FROM_ONE_SOLVE)
def test_heavy_rows_leave_an_intercept_and_the_light_coefficients_right(case):
    rows, ridge = HIDDEN_FROM_ONE_SOLVE[case]
    X, y = np.array(rows)[:, :-1], np.array(rows)[:, -1]
    solution = solve(X, y, ridge=ridge, intercept=True)
    exact = np.append(*exact_fit(X, y, ridge=ridge, intercept=True))
    np.testing.assert_allclose(np.append(solution.coef, solution.intercept), exact, atol=1e-9 * np.abs(exact).max())
