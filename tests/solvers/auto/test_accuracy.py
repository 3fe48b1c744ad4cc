"""The digits that `auto` reaches and claims, whichever route it takes, against exact arithmetic."""

import mpmath
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from claimed_digits import solve_and_check_claim
from exact import coefficient_digits, digits, exact_fit, exact_solution
from problems import conditioned, one_hot, scaled_cond

import lsqbench
from lsqbench import solve

SPECTRA = ["graded", "one small", "one large"]


def lapack_qr(X, y):
    projected, R = scipy.linalg.qr_multiply(X, y)
    return scipy.linalg.solve_triangular(R, projected)


@pytest.mark.parametrize("seed", range(10))
def test_tall_problems_get_their_digits_and_never_fewer_than_claimed(seed):
    rng = np.random.default_rng(seed)
    for trial in range(250):
        cols = rng.integers(1, 11)
        rows = cols + rng.choice([0, 1, 5, 40, 300], p=[0.1, 0.1, 0.3, 0.4, 0.1])
        residual = rng.choice([0, 1e-12, 1e-6, 1e-2, 1])
        X, y = conditioned(rng, rows, cols, 10 ** rng.uniform(0, 13), residual, rng.choice(SPECTRA))
        X *= 10 ** (rng.uniform(-8, 8, cols) * rng.integers(2))
        cond = scaled_cond(X)
        if cond > 2e13:
            continue
        solution, exact, achieved = solve_and_check_claim(X, y, route="qr" if trial % 5 == 0 else None)
        assert solution.rank == cols
        assert cond / 3 < solution.cond < cond * 1.1
        worst = coefficient_digits(X, y, solution.coef)
        assert solution.digits <= max(worst, 0)
        if cond <= 1e8:
            assert min(achieved, worst) >= 14
            assert solution.digits >= 13
        elif cond <= 1e12:
            assert achieved >= min(14, digits(X, lapack_qr(X, y), exact) + 2)


@pytest.mark.parametrize("seed", range(3))
def test_wide_problems_get_the_least_norm(seed):
    rng = np.random.default_rng(seed)
    for trial in range(100):
        rows = rng.integers(1, 7)
        cols = rows + rng.integers(1, 12)
        cond = 10 ** rng.uniform(0, 11)
        X, y = conditioned(rng, rows, cols, cond, spectrum=rng.choice(SPECTRA))
        X *= 10 ** (rng.uniform(-10, 10, cols) * rng.integers(2))
        solution, _, achieved = solve_and_check_claim(X, y, route="qr" if trial % 4 == 0 else None)
        assert solution.rank == rows
        assert achieved >= 14 or cond > 1e8


@pytest.mark.parametrize("seed", range(4))
def test_exactly_dependent_columns_get_the_least_norm(seed):
    rng = np.random.default_rng(seed)
    for trial in range(100):
        rank = rng.integers(1, 6)
        rows, cols = rank + rng.integers(1, 30), rank + rng.integers(1, 6)
        mixing = rng.integers(-3, 4, (rank, cols)) * (rng.random((rank, cols)) < 0.7)
        X = rng.integers(-9, 10, (rows, rank)) @ mixing * 1.0
        true_rank = np.linalg.matrix_rank(X)
        if true_rank == 0:
            continue
        X *= 2.0 ** (rng.integers(-20, 21, cols) * rng.integers(2))
        given = scipy.sparse.csr_array(X) if trial % 7 == 0 else X
        route = "qr" if trial % 3 == 0 else None
        solution, _, achieved = solve_and_check_claim(X, rng.standard_normal(rows), given, route=route)
        assert solution.rank == true_rank
        assert achieved >= 14


@pytest.mark.parametrize("seed", range(3))
def test_exactly_dependent_rows_of_a_wide_problem_get_the_least_norm(seed):
    rng = np.random.default_rng(seed)
    for trial in range(60):
        rank = rng.integers(1, 6)
        rows = rank + rng.integers(1, 5)
        spanning = rng.integers(-9, 10, (rank, rows + rng.integers(1, 20)))
        spanning += spanning[0] * 10 ** rng.integers(0, 6)
        X = (
            rng.integers(-3, 4, (rows, rank))
            @ spanning
            * 2.0 ** (rng.integers(-12, 13, spanning.shape[1]) * (trial % 2))
        )
        if X.any():
            given = scipy.sparse.csr_array(X) if trial % 7 == 0 else X
            _, _, achieved = solve_and_check_claim(X, rng.standard_normal(rows), given)
            assert achieved >= 14


@pytest.mark.parametrize("solver", ["auto", "svd"])
@pytest.mark.parametrize(("rows", "rank", "cols"), [(9, 4, 7), (30, 12, 700), (150, 40, 90), (31, 30, 500)])
def test_a_rank_that_falls_short_only_to_rounding_is_truncated_as_the_svd_does(solver, rows, rank, cols):
    rng = np.random.default_rng(rows)
    X = rng.standard_normal((rows, rank)) @ rng.standard_normal((rank, cols)) * 10 ** rng.uniform(-1, 1, cols)
    y = rng.standard_normal((rows, 2))
    solution = solve(X, y, solver)
    assert solution.rank == rank
    assert digits(X, solution.coef, np.linalg.pinv(X, rcond=1e-12) @ y) >= 11.5


def truncated_solution(X, y, rank):
    """The least-norm solution once the SVD of X with unit columns is cut to this rank, in 60 digits."""
    with mpmath.workdps(60):
        A = mpmath.matrix(X.tolist())
        norms = mpmath.diag([mpmath.norm(A[:, j]) for j in range(A.cols)])
        left, values, right = mpmath.svd_r(A * norms**-1)
        span = right[:rank, :] * norms
        amounts = mpmath.diag([1 / values[i] for i in range(rank)]) * left[:, :rank].T * mpmath.matrix(y.tolist())
        return np.array([float(value) for value in span.T * mpmath.lu_solve(span * span.T, amounts)])


def test_no_more_digits_are_claimed_than_truncation_leaves():
    rng = np.random.default_rng(16)
    for trial in range(120):
        rank = rng.integers(1, 5)
        rows, cols = rank + rng.integers(1, 7, 2)
        X = conditioned(rng, rows, rank, 10 ** rng.uniform(0, 4))[0] @ rng.standard_normal((rank, cols))
        X *= 10 ** (rng.uniform(-3, 3, cols) * (trial % 2))
        y = rng.standard_normal(rows)
        solution = solve(X, y, route="qr" if trial % 3 == 0 else None)
        assert solution.rank == rank
        assert max(solution.digits, 10) <= digits(X, solution.coef, truncated_solution(X, y, int(rank)))


@pytest.mark.parametrize("shape", [(60, 25), (25, 60)])
def test_many_dependencies_in_similar_units_lose_no_digits(shape):
    rng = np.random.default_rng(15)
    X = rng.integers(-9, 10, (shape[0], 11)) @ rng.integers(-9, 10, (11, shape[1])) * 1.0
    X[:, 3] = 0
    solution, _, _ = solve_and_check_claim(X, rng.standard_normal((len(X), 2)), route="qr")
    assert solution.rank == 11
    assert solution.digits >= 15


@pytest.mark.parametrize("objective", [{}, {"intercept": True}], ids=str)
def test_an_ill_conditioned_wide_problem_in_unlike_units_needs_no_svd(objective):
    rng = np.random.default_rng(15)
    X = conditioned(rng, 8, 60, 1e8)[0] * np.geomspace(1, 1e3, 60)
    y = rng.standard_normal(8)
    solution = solve(X, y, **objective)
    assert solution.subroute == "wide"
    assert digits(X, solution.coef, exact_fit(X, y, **objective)[0]) >= solution.digits - 0.1 >= 13


def test_the_least_norm_is_claimed_only_with_some_digits():
    rng = np.random.default_rng(16)
    doubted = 0
    for _ in range(40):
        X = conditioned(rng, 6, 30, 1e12)[0] * 10 ** rng.uniform(-10, 10, 30)
        y = rng.standard_normal(6)
        solution = solve(X, y)
        least = np.linalg.norm(np.array(exact_solution(X, y), float))
        is_doubted = "may not have the least norm" in solution.message
        doubted += is_doubted
        assert is_doubted or "for unit columns" in solution.message or np.linalg.norm(solution.coef) < 2 * least
    assert doubted


def test_a_wide_problem_just_short_of_the_cut_off_is_solved_by_its_rows():
    X, y = conditioned(np.random.default_rng(14), 6, 40, 5e12, spectrum="one small")
    solution, _, achieved = solve_and_check_claim(X, y)
    assert (solution.subroute, solution.rank) == ("row-basis", 6)
    assert achieved >= 14


@pytest.mark.parametrize("seed", range(3))
def test_small_one_hot_tables_in_any_units_get_the_least_norm(seed):
    rng = np.random.default_rng(seed)
    for trial in range(60):
        X, y = one_hot(rng, rng.integers(25, 200), rng.integers(2, 6, rng.integers(1, 4)))
        X[:, -2:] = (X[:, -2:] + 10 ** rng.uniform(0, 3)) * 10 ** rng.uniform(-8, 8, 2)
        X[:, 1] *= 2.0 ** (rng.integers(-20, 20) * (trial % 3 == 0))
        targets = y if trial % 2 else np.c_[y, rng.standard_normal(len(y))]
        _, _, achieved = solve_and_check_claim(X[:, rng.permutation(X.shape[1])], targets)
        assert achieved >= 14


@pytest.mark.parametrize("cond", [1e2, 1e5, 1e8, 1e11])
def test_long_problems_with_sorted_residuals(cond):
    X, y = conditioned(np.random.default_rng(1), 70_001, 4, cond, residual=1)
    order = np.argsort(X[:, 0] * y)
    _, _, achieved = solve_and_check_claim(X[order], y[order])
    assert achieved >= (14 if cond <= 1e8 else 9)


@pytest.mark.parametrize("tiny", [1, 1e-9, 1e9, 1e-200])
def test_one_hot_tables_stay_on_the_gram_route(tiny):
    X, y = one_hot(np.random.default_rng(2), 2000, [3, 7, 12])
    X[:, -1] *= tiny
    solution, exact, _ = solve_and_check_claim(X, y)
    assert (solution.route, solution.rank) == ("gram", X.shape[1] - 3)
    np.testing.assert_allclose(solution.coef, exact, rtol=1e-13)


@pytest.mark.parametrize("shape", [(40, 5), (5, 40), (30, 9000)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_many_targets_get_what_each_gets_alone(shape, order):
    rng = np.random.default_rng(13)
    X, _ = conditioned(rng, *shape, 1e7)
    targets = np.asarray(rng.standard_normal((len(X), 3)) * [1e-9, 1, 1e9], order=order)
    for together, y in zip(solve(X, targets).coef.T, targets.T, strict=True):
        assert digits(X, together, solve(X, y).coef) >= 15


def test_nearly_parallel_columns_do_not_spoil_the_least_norm():
    rng = np.random.default_rng(12)
    a, b = rng.integers(-9, 10, (2, 40))
    X = np.c_[2001 * a + b, 2000 * a, 1999 * b] * 1.0
    _, _, achieved = solve_and_check_claim(X, rng.standard_normal(40))
    assert achieved >= 14


def test_a_close_dependency_is_not_taken_for_an_exact_one():
    rng = np.random.default_rng(3)
    X, y = one_hot(rng, 500, [4])
    X[:, 1] += 1e-11 * rng.standard_normal(500)
    solution, _, achieved = solve_and_check_claim(X, y)
    assert solution.rank == X.shape[1]
    assert achieved >= 14


@pytest.mark.parametrize("spectrum", ["graded", "one small"])
@pytest.mark.parametrize("cond", [5e12, 2e13, 5e13])
def test_many_columns_close_to_the_cut_off_get_the_rank_of_the_svd(cond, spectrum):
    X, y = conditioned(np.random.default_rng(17), 150, 60, cond, spectrum=spectrum)
    solution, by_svd = solve(X, y), solve(X, y, "svd")
    assert solution.rank == by_svd.rank
    assert ("ambiguous" in solution.message) == ("ambiguous" in by_svd.message)
    if cond == 5e12:
        assert solution.subroute == "qr"
        assert digits(X, solution.coef, exact_solution(X, y)) >= solution.digits >= 6


def test_a_rank_near_the_cut_off_is_called_ambiguous():
    X, y = conditioned(np.random.default_rng(5), 50, 4, 3e13, spectrum="one small")
    assert "ambiguous" in solve(X, y).message


@pytest.mark.parametrize("shape", [(40, 5), (4, 9)])
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e300, 1e300), (1e-300, 1e-300), (1e150, 1e-150), (1e-312, 1e-10)])
def test_values_near_the_ends_of_the_range(shape, x_unit, y_unit):
    X, y = conditioned(np.random.default_rng(6), *shape, 100)
    _, _, achieved = solve_and_check_claim(X * x_unit, y * y_unit)
    assert achieved >= 14


def test_columns_at_both_ends_of_the_range_at_once():
    X, y = conditioned(np.random.default_rng(7), 40, 3, 1e9)
    X *= [1e300, 1, 1e-290]
    np.testing.assert_allclose(solve(X, y).coef, exact_solution(X, y), rtol=1e-13)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-300, 1e300), (1e300, 1e-300)])
def test_coefficients_that_float64_cannot_hold_are_refused(x_unit, y_unit):
    X, y = conditioned(np.random.default_rng(8), 20, 3, 10)
    with pytest.warns(lsqbench.SolverWarning, match="range of float64"):
        solution = solve(X * x_unit, y * y_unit)
    assert (solution.status, solution.digits) == ("refused", 0)


CEILINGS = {"Norris": 14.1, "Pontius": 13.5, "NoInt1": 14.7, "NoInt2": 15, "Filip": 7.9, "Longley": 14.6}
CEILINGS |= {"Wampler1": 15, "Wampler2": 13.2, "Wampler3": 15, "Wampler4": 15, "Wampler5": 15}


@pytest.mark.parametrize(("name", "ceiling"), CEILINGS.items())
def test_every_coefficient_of_a_nist_set_reaches_the_ceiling(public_data, name, ceiling):
    problem = lsqbench.load("nist", set=name)
    coef = solve(problem.X, problem.y).coef
    assert np.max(np.abs(coef / problem.certified - 1)) <= 10 ** (0.3 - ceiling)
