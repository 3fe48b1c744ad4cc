"""Many dependent columns, whose rank comes from pivoted Cholesky and is then shown by random null vectors."""

import numpy as np
import pytest
from claimed_digits import solve_and_check_claim
from exact import digits, fit_digits
from scipy.sparse import csr_array

from lsqbench import solve


def with_singular_values(rng, rows, cols, values):
    left, right = (np.linalg.qr(rng.standard_normal((size, len(values))))[0] for size in (rows, cols))
    return left * values @ right.T


@pytest.mark.parametrize("shape", [(300, 170), (110, 170)])
def test_copies_and_sums_get_the_least_norm(shape):
    rng = np.random.default_rng(0)
    basis = rng.integers(-99, 100, (shape[0], 60)) * 2.0 ** rng.integers(-2, 3, 60)
    first, second = rng.integers(60, size=(2, shape[1] - 60))
    X = np.c_[basis, basis[:, first] + basis[:, second] * (first % 2)][:, rng.permutation(shape[1])]
    solution, _, _ = solve_and_check_claim(X, rng.standard_normal(len(X)))
    assert (solution.subroute, solution.route, solution.rank) == ("row-space", "gram", 60)
    assert solution.digits >= 15


@pytest.mark.parametrize("cond", [1, 1e3])
def test_a_product_of_rounded_factors_gets_the_truncated_solution(cond):
    rng = np.random.default_rng(1)
    X = with_singular_values(rng, 400, 200, np.geomspace(1, 1 / cond, 110))
    y = rng.standard_normal((400, 2))
    solution, by_svd = solve(X, y), solve(X, y, route="qr")
    assert (solution.subroute, solution.route, solution.rank) == ("row-space", "gram", 110)
    assert digits(X, solution.coef, by_svd.coef) >= solution.digits >= 14
    assert digits(X, solution.coef, np.linalg.pinv(X, rcond=1e-12) @ y) >= 9


@pytest.mark.parametrize("hidden", [1e-7, 1e-9, 1e-11, 1e-12, 2e-13])
def test_a_singular_value_that_the_gram_matrix_loses_still_counts(hidden):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = with_singular_values(rng, 300, 120, np.append(np.ones(40), hidden))
        assert solve(X, rng.standard_normal(300)).rank == 41, seed


def test_large_means_cost_the_intercept_no_digits():
    rng = np.random.default_rng(2)
    X = rng.integers(-9, 10, (60, 5)) @ rng.integers(-3, 4, (5, 30)) + 1e9 * rng.integers(2, size=30)
    y, weights = rng.standard_normal(60), rng.random(60)
    solution = solve(X, y, weights=weights, intercept=True)
    assert (solution.subroute, solution.rank) == ("row-space", 5)
    assert fit_digits(X, y, solution, weights=weights, intercept=True) >= 14


def test_fewer_digits_take_fewer_passes():
    rng = np.random.default_rng(3)
    X, y = with_singular_values(rng, 400, 200, np.geomspace(1, 1e-6, 110)), rng.standard_normal(400)
    full, early = solve(X, y, route="qr"), solve(X, y, route="qr", digits=5)
    assert early.iterations < full.iterations
    assert digits(X, early.coef, full.coef) >= early.digits >= 5


def wide_with_dependent_rows(rng, rows, cols, per_row):
    """Mostly zeros. A third of the rows are copies or sums of the others."""
    X = np.zeros((rows - rows // 3, cols))
    for row in X:
        row[rng.choice(cols, per_row, replace=False)] = rng.integers(1, 99, per_row) * rng.choice([-1, 1], per_row)
    first, second = rng.integers(len(X), size=(2, rows // 3))
    return rng.permutation(np.r_[X, X[first] + X[second] * (first % 2)[:, None]])


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_sparse_x_with_dependent_rows_needs_no_svd(seed):
    rng = np.random.default_rng(seed)
    X, y = wide_with_dependent_rows(rng, 30, 110, 9), rng.standard_normal(30)
    solution, _, achieved = solve_and_check_claim(X, y, csr_array(X))
    assert (solution.subroute, solution.route, solution.rank) == ("row-space", "gram", 20)
    assert achieved >= 15

    objective = {"weights": rng.random(30), "intercept": True}
    solution = solve(csr_array(X), y, **objective)
    assert (solution.subroute, solution.route) == ("row-space", "gram")
    assert fit_digits(X, y, solution, **objective) >= 14


@pytest.mark.parametrize(("intercept", "subroute"), [(False, "row-space"), (True, "sparse")])
def test_nor_does_one_with_very_many_columns(intercept, subroute):
    rng = np.random.default_rng(4)
    X, y = wide_with_dependent_rows(rng, 300, 5200, 30), rng.standard_normal((300, 2))
    solution = solve(csr_array(X), y, intercept=intercept)
    assert (solution.status, solution.subroute) == ("ok", subroute)
    centred = X - intercept * X.mean(axis=0)
    assert digits(X, solution.coef, np.linalg.pinv(centred, rcond=1e-12) @ (y - intercept * y.mean(axis=0))) >= 12


@pytest.mark.parametrize("hidden", [1e-7, 1e-9, 1e-11])
def test_a_sparse_row_that_nearly_depends_on_another_still_counts(hidden):
    rng = np.random.default_rng(5)
    X = wide_with_dependent_rows(rng, 30, 110, 9)
    X = np.r_[X, X[:1] * (1 + hidden * rng.standard_normal(110))]
    solution, _, _ = solve_and_check_claim(X, rng.standard_normal(31), csr_array(X))
    assert solution.rank == 21
