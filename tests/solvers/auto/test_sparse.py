"""`auto` on sparse matrices that are too large for exact arithmetic, with planted solutions."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from exact import digits, exact_solution

import lsqbench
from lsqbench import solve
from lsqbench.solvers.auto import sparse_choice
from lsqbench.solvers.linalg.conjugate_gradients import ConjugateGradients


def planted_problem(A, rng):
    """For an A of whole numbers: opposite noise on equal rows leaves the solution as planted."""
    planted, noise = rng.integers(1, 99, A.shape[1]) * 1.0, rng.integers(-99, 99, A.shape[0])
    return scipy.sparse.vstack([A, A], format="csr"), np.append(A @ planted + noise, A @ planted - noise), planted


def differences(cols, order=1):
    matrix = scipy.sparse.eye_array(cols, format="csr")
    for _ in range(order):
        matrix = matrix[1:] - matrix[:-1]
    return matrix


def free_grid(side):
    line, identity = differences(side), scipy.sparse.eye_array(side)
    return scipy.sparse.vstack([scipy.sparse.kron(line, identity), scipy.sparse.kron(identity, line)], format="csr")


def smoothing(cols, multiple):
    return scipy.sparse.vstack([scipy.sparse.eye_array(cols), multiple * differences(cols, 2)], format="csr")


def with_row(A, row):
    return scipy.sparse.vstack([A, scipy.sparse.csr_array(row)], format="csr")


STRUCTURES = {
    "band": (lambda: smoothing(6000, 1000), "band"),
    "shuffled band": (lambda: smoothing(6000, 1000)[:, np.random.default_rng(0).permutation(6000)], "splu"),
    "grid": (lambda: with_row(free_grid(75), np.eye(1, 75**2)), "splu"),
    "too ill-conditioned for X'X": (lambda: smoothing(6000, 2.0**30), "augmented"),
    "a dense row": (lambda: with_row(smoothing(6000, 1000), np.ones((1, 6000))), "augmented"),
}


@pytest.mark.parametrize("name", STRUCTURES)
def test_a_structured_problem_gets_a_sparse_factor_and_every_digit(name):
    make, route = STRUCTURES[name]
    X, y, planted = planted_problem(make(), np.random.default_rng(1))
    solution = solve(X, y)
    assert (solution.status, solution.route, solution.rank) == ("ok", route, len(planted))
    assert solution.digits >= 14
    np.testing.assert_allclose(solution.coef, planted, rtol=1e-14)


@pytest.mark.parametrize(("pieces", "side", "rank"), [(1, 75, 5624), (3, 45, 6072), (60, 20, None)])
def test_grids_with_no_fixed_node_get_heights_whose_mean_is_zero(pieces, side, rank):
    X, y, planted = planted_problem(scipy.sparse.block_diag([free_grid(side)] * pieces), np.random.default_rng(2))
    solution = solve(X, y)
    heights = planted.reshape(pieces, -1)
    assert (solution.status, solution.rank) == ("ok", rank)
    np.testing.assert_allclose(solution.coef, (heights - heights.mean(axis=1, keepdims=True)).ravel(), atol=1e-12)


@pytest.mark.parametrize(("order", "route"), [(1, "band"), (2, "augmented")])
def test_a_wide_band_gets_the_least_norm(order, route):
    X = differences(20_000, order)
    planted = X.T @ np.random.default_rng(3).integers(-9, 9, X.shape[0])
    solution = solve(X, X @ planted)
    assert (solution.status, solution.route, solution.rank) == ("ok", route, X.shape[0])
    np.testing.assert_allclose(solution.coef, planted, atol=1e-13)


@pytest.mark.parametrize(("pieces", "multiple"), [(1, 1e15), (30, 1e15), (30, 1e25)])
@pytest.mark.parametrize("extra", ["nothing", "intercept", "covariate"])
def test_an_answer_that_ignores_the_light_rows_is_not_ok(pieces, multiple, extra):
    X = scipy.sparse.block_diag([smoothing(6000 // pieces, multiple)] * pieces, format="csr")
    is_light = np.diff(X.indptr) == 1
    covariate = is_light * np.random.default_rng(12).standard_normal(len(is_light))
    if extra == "covariate":
        X = scipy.sparse.hstack([X, covariate[:, None]], format="csr")
    with pytest.warns(lsqbench.SolverWarning, match="heaviest rows"):
        solution = solve(X, is_light * np.arange(len(is_light)), intercept=extra == "intercept")
    assert (solution.status, solution.digits) == ("not_converged", None)


@pytest.mark.parametrize("orders", [0, 8])
def test_nested_groups_get_the_least_norm_whatever_their_weights(orders):
    rng = np.random.default_rng(13)
    row = np.arange(30_000)
    groups = row % 3000, row % 3000 // 10, rng.permutation(row) % 2500
    A = scipy.sparse.hstack([scipy.sparse.csr_array((np.ones(len(row)), (row, group))) for group in groups])
    # What lies in the row space has the least norm.
    planted = A.T @ rng.integers(-9, 9, len(row))
    solution = solve(A, A @ planted, weights=10 ** rng.uniform(0, orders, len(row)))
    assert (solution.status, solution.route) == ("ok", "cg")
    np.testing.assert_allclose(solution.coef, planted, atol=1e-11)


def test_no_factor_is_made_that_would_not_fit_in_memory(monkeypatch):
    X, planted = with_row(free_grid(75), np.eye(1, 75**2)), np.random.default_rng(4).integers(1, 99, 75**2)
    # Room for X'X, but not for its factor.
    monkeypatch.setattr(sparse_choice, "free_memory", lambda: 7e6)
    solution = solve(X, X @ planted)
    assert solution.route == "cg"
    np.testing.assert_allclose(solution.coef, planted, rtol=1e-13)


@pytest.mark.parametrize(("cols", "solver"), [(50, "cholesky"), (50, "auto"), (6000, "auto")])
def test_weights_a_ridge_and_an_intercept_make_no_copy_of_the_matrix(cols, solver):
    rng = np.random.default_rng(5)
    X = scipy.sparse.random_array((40_000, cols), density=25 / cols, rng=rng, data_sampler=rng.normal)
    X = scipy.sparse.hstack([X, 1e9 + rng.standard_normal((40_000, 1))], format="csr")
    y, objective = rng.standard_normal(40_000), {"weights": rng.random(40_000), "ridge": 0.1, "intercept": True}
    solve(X, y, solver, **objective)
    tracemalloc.start()
    try:
        assert solve(X, y, solver, **objective).status == "ok"
        assert tracemalloc.get_traced_memory()[1] < X.data.nbytes
    finally:
        tracemalloc.stop()


def test_in_float32_a_weak_direction_counts_if_it_explains_y_and_not_if_it_is_rounding():
    X = smoothing(6000, 2.0**24)
    line = np.arange(6000.0)
    np.testing.assert_allclose(solve(X.astype(np.float32), X @ line).coef, line, atol=1e-9)
    splines = lsqbench.load("splines", rows=30_000, cols=6000)
    assert solve(splines.X.astype(np.float32), splines.y, intercept=True).rank == 5999


def test_fewer_digits_take_fewer_iterations():
    rng = np.random.default_rng(6)
    X, y, planted = planted_problem(tall_sparse(rng, 20_000, 5200), rng)
    full, short = solve(X, y), solve(X, y, digits=6)
    assert short.iterations < full.iterations
    assert short.digits >= 6
    np.testing.assert_allclose(short.coef, planted, atol=1e-4)


@pytest.mark.parametrize(("rows", "cols", "route"), [(9000, 40, "gram"), (3000, 1000, "cg"), (40, 9000, "gram")])
def test_the_cheaper_route_gives_what_the_dense_matrix_gives(rows, cols, route):
    rng = np.random.default_rng(6)
    X = scipy.sparse.random_array((rows, cols), density=6 / min(rows, cols), rng=rng, data_sampler=rng.normal)
    y = rng.standard_normal(rows)
    solution, dense = solve(X, y), solve(X.toarray(), y)
    assert (solution.route, solution.rank) == (route, dense.rank)
    assert digits(X.toarray(), solution.coef, dense.coef) >= 15


@pytest.mark.parametrize("shape", [(7000, 6000), (6000, 7000)])
def test_a_large_matrix_of_zeros_gets_zeros(shape):
    solution = solve(scipy.sparse.csr_array(shape), np.ones(shape[0]))
    assert solution.status == "ok"
    assert not solution.coef.any()


@pytest.mark.parametrize(("rows", "form", "route"), [(30, "toarray", "gram"), (2500, "tocsr", "cg")])
def test_a_target_of_zeros_keeps_a_wide_problem_on_its_route(rows, form, route):
    X = tall_sparse(np.random.default_rng(3), 9000, rows).T
    solution = solve(getattr(X, form)(), np.c_[np.zeros(rows), np.ones(rows)])
    assert solution.route == route
    assert not solution.coef[:, 0].any()
    np.testing.assert_allclose(X @ solution.coef[:, 1], 1, rtol=1e-13)


def test_a_wide_problem_too_large_to_make_dense():
    rng = np.random.default_rng(7)
    X = tall_sparse(rng, 60_000, 6000).T
    planted = X.T @ rng.integers(-9, 9, 6000)
    solution = solve(X, X @ planted)
    assert (solution.route, solution.rank) == ("cg", 6000)
    np.testing.assert_allclose(solution.coef, planted, atol=1e-12)


def test_conjugate_gradients_give_way_to_a_dense_factor_that_is_quicker(monkeypatch):
    budgets = []

    def recorded(problem, budget, **options):
        budgets.append(budget)
        return ConjugateGradients(problem, budget, **options)

    monkeypatch.setattr(sparse_choice, "ConjugateGradients", recorded)
    rng = np.random.default_rng(7)
    rows = scipy.sparse.random_array((260, 5100), density=0.01, format="csr", rng=rng)
    nearly_repeated = rows[-30:]
    nearly_repeated.data *= 1 + 1e-6 * rng.standard_normal(nearly_repeated.nnz)
    X, y = scipy.sparse.vstack([rows, nearly_repeated]), rng.standard_normal(290)
    solution = solve(X, y, intercept=True)
    assert solution.digits >= 14
    np.testing.assert_allclose(X @ solution.coef + solution.intercept, y, atol=1e-8)
    assert 0 < max(budgets) < 1000


def test_too_many_dependencies_to_count_still_get_the_least_norm():
    rng = np.random.default_rng(8)
    half = tall_sparse(rng, 20_000, 2600)
    planted = rng.integers(1, 99, 2600) * 1.0
    solution = solve(scipy.sparse.hstack([half, 2 * half]), half @ planted)
    assert (solution.status, solution.rank) == ("ok", None)
    assert solution.digits >= 13
    np.testing.assert_allclose(solution.coef, np.append(planted, 2 * planted) / 5, rtol=1e-13)


def tall_sparse(rng, rows, cols):
    """Whole numbers, so that a planted solution is the exact one. Far too large to be made dense."""
    places = np.arange(rows).repeat(4), rng.integers(cols, size=4 * rows)
    return scipy.sparse.csr_array((rng.integers(1, 9, 4 * rows) * rng.choice([-1.0, 1.0], 4 * rows), places))


def test_a_sparse_problem_too_large_to_make_dense():
    rng = np.random.default_rng(9)
    half = tall_sparse(rng, 50_000, 12_000)
    planted, noise = rng.integers(1, 99, 12_000) * 1.0, rng.integers(-99, 99, 50_000)
    # Opposite noise on equal rows leaves the solution as planted.
    solution = solve(scipy.sparse.vstack([half, half]), np.append(half @ planted + noise, half @ planted - noise))
    assert (solution.route, solution.rank) == ("cg", 12_000)
    assert solution.digits >= 14
    np.testing.assert_allclose(solution.coef, planted, rtol=1e-14)


def test_a_large_sparse_one_hot_table_gets_the_least_norm():
    rng = np.random.default_rng(10)
    rows, count = 30_000, 6000
    group = rng.permutation(rows) % count
    dummies = scipy.sparse.csr_array((np.ones(rows), (np.arange(rows), group)))
    y = rng.standard_normal(rows) + 5
    solution = solve(scipy.sparse.hstack([np.ones((rows, 1)), dummies]), y)
    means = np.bincount(group, y) / np.bincount(group)
    intercept = means.sum() / (count + 1)
    assert (solution.route, solution.rank) == ("cg", count)
    np.testing.assert_allclose(solution.coef, np.append(intercept, means - intercept), atol=1e-12)


def test_conjugate_gradients_do_not_claim_a_direction_that_they_cannot_see(monkeypatch):
    monkeypatch.setattr(sparse_choice, "free_memory", lambda: 1e6)
    rng = np.random.default_rng(11)
    X = tall_sparse(rng, 30_000, 5001)
    twin = X[:, [0]]
    twin.data *= 1 + 1e-11 * rng.standard_normal(twin.nnz)
    with pytest.warns(lsqbench.SolverWarning, match="ill-conditioned"):
        solve(scipy.sparse.hstack([X, twin]), rng.standard_normal(30_000))


@pytest.mark.parametrize("spread", [25, 40, 100])
def test_dependent_columns_in_very_different_units_get_the_least_norm_without_a_factor(spread):
    rng = np.random.default_rng(spread)
    basis, planted = tall_sparse(rng, 30_000, 5208), rng.integers(1, 99, 5208) * 1.0
    mixing = np.array([[1, 0], [1, 1], [0, -1], [0, 2.0]])
    units = 2.0 ** rng.integers(-spread, spread + 1, 5210)
    X = scipy.sparse.hstack([basis, basis[:, :4] @ mixing]) @ scipy.sparse.diags_array(units)
    involved = [0, 1, 2, 3, 5208, 5209]
    expected = np.append(planted, [0, 0]) / units
    expected[involved] = exact_solution(np.c_[np.eye(4), mixing] * units[involved], planted[:4])
    solution = solve(X, basis @ planted)
    assert (solution.status, solution.rank) == ("ok", 5208)
    np.testing.assert_allclose(solution.coef[4:-2], expected[4:-2], rtol=1e-13)
    np.testing.assert_allclose(solution.coef[involved], expected[involved], atol=1e-13 * abs(expected[involved]).max())
