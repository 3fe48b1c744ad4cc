"""Stacks of problems: each is solved as it would be alone, whatever the others are."""

import warnings

import numpy as np
import pytest
from exact import digits, exact_solution, fit_digits
from numpy.lib.stride_tricks import sliding_window_view
from problems import conditioned

import lsqbench
from lsqbench.common.objective import PLAIN
from lsqbench.solvers.auto.stack import solve_stack
from lsqbench.solvers.registry import SOLVERS


def gaussian(batch, rows, cols, targets=()):
    random = np.random.default_rng(0)
    return random.normal(size=(batch, rows, cols)), random.normal(size=(batch, rows, *targets))


def seeded_stack(seed):
    """Eleven problems of one shape, which differ in condition, units, means and residual."""
    random = np.random.default_rng(seed)
    cols = random.integers(1, 8)
    rows = cols + random.choice([2, 10, 70])
    objective = {"ridge": random.choice([0, 10 ** random.uniform(-30, 30)]), "intercept": bool(seed % 2)}
    if seed % 3 == 0:
        objective["weights"] = 10 ** random.uniform(-3, 3, (11, rows))
        objective["weights"][:, 0] = 0
    matrices, targets = [], []
    for _ in range(11):
        X = conditioned(random, rows, cols, 10 ** random.uniform(0, 5))[0]
        X += objective["intercept"] * random.choice([0, 1, 1e5])
        X *= 10 ** random.uniform(-5, 5, cols)
        coef = random.normal(size=cols) * (random.random(cols) < 0.8) / abs(X).max(axis=0)
        matrices.append(X)
        targets.append(X @ coef + 10 ** random.uniform(-10, 1) * random.normal(size=rows))
    return np.array(matrices), np.array(targets), objective


def test_seeded_problems_get_the_digits_that_are_claimed():
    for seed in range(40):
        X, y, objective = seeded_stack(seed)
        stack = lsqbench.solve(X, y, **objective)
        for index in np.flatnonzero(stack.rank == X.shape[2]):
            own = {key: value[index] if key == "weights" else value for key, value in objective.items()}
            reached = fit_digits(X[index], y[index], stack[index], **own)
            assert reached >= stack.digits[index], (seed, index)
            assert reached >= 14 or stack.digits[index] < 13.5, (seed, index)


@pytest.mark.parametrize("shape", [(8, 1, 1), (9, 20, 3), (4001, 33, 7), (13, 900, 48)])
def test_well_conditioned_problems_are_all_solved_side_by_side(shape):
    X, y = gaussian(*shape, (2,))
    stack = solve_stack(lambda *_: pytest.fail("solved alone"), X, y, PLAIN, None)
    np.testing.assert_allclose(stack.coef, np.linalg.pinv(X) @ y, atol=1e-13)
    assert stack.digits.min() > 15
    assert set(stack.status) == {"ok"}


def test_hard_problems_change_nothing_for_the_others():
    X, y = gaussian(20, 12, 3)
    before = lsqbench.solve(X, y)
    X[2, :, 2] = X[2, :, 1]
    X[5] = 0
    X[7] *= 1e200
    X[9, :, 2] = X[9, :, 1] + 1e-9 * X[9, :, 0] ** 2
    y[11] = 0
    hard = [2, 5, 7, 9, 11]
    after = lsqbench.solve(X, y)
    np.testing.assert_array_equal(np.delete(after.coef, hard, 0), np.delete(before.coef, hard, 0))
    assert after.rank[hard].tolist() == [2, 0, 3, 3, 3]
    for index in hard:
        alone = lsqbench.solve(X[index], y[index])
        np.testing.assert_array_equal(after[index].coef, alone.coef)
        assert (after[index].digits, after[index].message) == (alone.digits, alone.message)


def test_only_the_problem_that_fails_has_another_status():
    X, y = gaussian(10, 12, 3)
    X[4] *= 1e-200
    y[4] *= 1e200
    with pytest.warns(lsqbench.SolverWarning, match="1 of 10 problems are not ok. Problem 4 is refused"):
        stack = lsqbench.solve(X, y)
    assert np.flatnonzero(stack.status != "ok").tolist() == [4]


def test_the_rank_follows_the_rounding_of_the_data_as_given():
    X, y = gaussian(8, 30, 2)
    X[0, :, 0] = 1e15 + X[0, :, 0] / 8
    assert lsqbench.solve(X, y, intercept=True).rank.tolist() == [1] + [2] * 7
    X, y = gaussian(8, 30, 2)
    X[1, :, 1] = X[1, :, 0] + 1e-3 * X[1, :, 1]
    assert lsqbench.solve(X, y, rcond=0.01).rank[:3].tolist() == [2, 1, 2]


@pytest.mark.parametrize(
    "form",
    [np.asfortranarray, lambda X: X[::-1].copy()[::-1], lambda X: X.astype(np.float32), np.ndarray.tolist, list],
)
def test_any_layout_gives_the_same_answer(form):
    X, y = gaussian(17, 40, 5)
    X = X.round(2).astype(np.float32).astype(np.float64)
    np.testing.assert_array_equal(lsqbench.solve(form(X), np.asfortranarray(y)).coef, lsqbench.solve(X, y).coef)


def test_sliding_windows_may_share_their_weights():
    X, y = (values[0] for values in gaussian(1, 60, 2))
    weights = 0.9 ** np.arange(25)
    windows = sliding_window_view(X, 25, axis=0).mT
    stack = lsqbench.solve(windows, sliding_window_view(y, 25), weights=weights, intercept=True)
    assert fit_digits(X[35:], y[35:], stack[-1], weights=weights, intercept=True) >= 15


@pytest.mark.parametrize("name", ["auto", "qr", "lsqr", "lstsq", "numpy-normal", "numpy-pinv", "torch", "torch-normal"])
@pytest.mark.parametrize("targets", [(), (2,)])
def test_any_solver_takes_a_stack_with_an_objective(name, targets):
    if SOLVERS[name].missing:
        pytest.skip(SOLVERS[name].missing)
    X, y = gaussian(9, 15, 3, targets)
    weights = np.random.default_rng(1).random((9, 15))
    stack = lsqbench.solve(X, y, name, weights=weights, ridge=0.5, intercept=True)
    assert (stack.coef.shape, stack.intercept.shape) == ((9, 3, *targets), (9, *targets))
    for index in (0, 8):
        assert fit_digits(X[index], y[index], stack[index], weights=weights[index], ridge=0.5, intercept=True) > 6


@pytest.mark.parametrize("name", ["auto", "cholesky", "lstsq"])
def test_bad_input_names_the_problem(name):
    X, y = gaussian(9, 15, 3)
    with pytest.raises(ValueError, match=r"y must have the shape \(9, 15\) or \(9, 15, k\), not \(15,\)"):
        lsqbench.solve(X, y[0], name)
    weights = np.ones((9, 15))
    weights[3] = 0
    with pytest.raises(ValueError, match=r"weights\[3\] \(problem 3, counting from 0\) are all zero"):
        lsqbench.solve(X, y, name, weights=weights)
    y[6, 4] = np.nan
    with pytest.raises(ValueError, match=r"y\[6, 4\] \(problem 6, row 4, counting from 0\) is NaN"):
        lsqbench.solve(X, y, name)


def test_each_problem_has_the_digits_that_were_asked_for_or_says_so():
    X, y, objective = seeded_stack(1)
    for wanted in (4, 15):
        with warnings.catch_warnings(action="ignore", category=lsqbench.SolverWarning):
            stack = lsqbench.solve(X, y, digits=wanted, **objective)
        assert ((stack.digits >= wanted) == (stack.status == "ok")).all()
        assert all(fit_digits(X[i], y[i], stack[i], **objective) >= stack.digits[i] for i in range(len(X)))
    with pytest.raises(ValueError, match="digits must be"):
        lsqbench.solve(*gaussian(8, 9, 2), digits=99)


def test_the_digits_allow_for_integers_that_float64_must_round():
    X, y = gaussian(8, 9, 2)
    X = (X * 2**55).astype(np.int64) + 1
    assert lsqbench.solve(X, y).digits[3] == lsqbench.solve(X[3], y[3]).digits < 15.5


@pytest.mark.parametrize(("targets", "dtype", "order"), [((), float, "C"), ((2,), np.float32, "C"), ((1,), float, "F")])
def test_wide_problems_need_no_call_each_and_get_the_least_norm(targets, dtype, order):
    X, y = gaussian(11, 3, 7, targets)
    X = np.asarray(X, dtype, order)
    X[4, 1] = X[4, 0]
    X[9] = 0
    alone = []

    def solve_one(X, y, objective):
        alone.append(X)
        return lsqbench.solve(X, y)

    stack = solve_stack(solve_one, X, y, PLAIN, None)
    assert np.array_equal(alone, X[[4, 9]])
    assert list(stack.rank) == [3, 3, 3, 3, 2, 3, 3, 3, 3, 0, 3]
    for index in np.flatnonzero(stack.rank):
        matrix = X[index].astype(float)
        for coef, target in zip(stack.coef[index].reshape(7, -1).T, y[index].reshape(3, -1).T, strict=True):
            assert digits(matrix, coef, exact_solution(matrix, target)) >= stack.digits[index] > 13, index


def test_a_cell_that_is_not_finite_is_named_in_a_wide_stack():
    X, y = gaussian(11, 3, 7)
    X[6, 2, 5] = np.nan
    with pytest.raises(ValueError, match=r"6, 2, 5"):
        lsqbench.solve(X, y)
