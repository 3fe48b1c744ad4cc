"""The peers solve the same problem as ours, and keep their own faults."""

import numpy as np
import pytest
import scipy.sparse
from exact import digits, exact_solution

from lsqbench.solvers.catalogue import SOLVERS, Entry
from lsqbench.solvers.dispatch import bind


def peer(name):
    if SOLVERS[name].missing:
        pytest.skip(SOLVERS[name].missing)
    return bind(name)


def problem():
    """y has a mean that X cannot fit, so an added intercept would show."""
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 4)) + 0.5
    return X, X @ [[1, 0], [2, 1], [3, 0], [4, 1]] + 1 + 0.1 * random.normal(size=(2000, 2))


@pytest.mark.parametrize("name", [name for name, entry in SOLVERS.items() if entry.function.startswith("peers.")])
def test_a_peer_fits_with_no_intercept_and_no_penalty(name):
    X, y = problem()
    for targets in (y, y[:, :1], y[:, 0]):
        solution, exact = peer(name)(X, targets), exact_solution(X, targets)
        assert (solution.status, solution.coef.shape) == ("ok", exact.shape)
        assert digits(X, solution.coef, exact) >= (1.5 if name == "sklearn-sgd" else 13)


def test_scikit_learn_takes_a_sparse_matrix():
    X, y = problem()
    assert digits(X, peer("sklearn")(scipy.sparse.csr_array(X), y).coef, exact_solution(X, y)) >= 6


def test_scikit_learns_sgd_tells_when_its_epochs_ran_out():
    X, y = problem()
    solution = peer("sklearn-sgd")(X, y[:, 0], tol=0, max_iter=30)
    assert (solution.status, solution.iterations) == ("not_converged", 30)


def test_no_guard_of_ours_hides_a_peers_wrong_answer():
    X = np.column_stack([np.ones(10), 1e16 + 1e15 * np.arange(10)])
    solution = peer("numpy-pinv")(X, 1.0 - np.arange(10))
    assert solution.status == "ok"
    assert abs(solution.coef[0] - 11) > 10


def test_an_absent_peer_says_how_to_install_it():
    assert "pip install" in Entry("ghost", "ghost:ghost", "", requires="no_such_library").missing
