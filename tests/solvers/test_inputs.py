from decimal import Decimal

import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.sparse

from lsqbench import solve
from lsqbench.solvers import arrays
from lsqbench.solvers.arrays import TooLargeError
from lsqbench.solvers.labels import format_label, parse_label

X, Y = np.array([[1.0, 0], [1, 1], [1, 2]]), np.array([3.0, 5, 7])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (X + 0j, Y, "X holds complex numbers"),
        (X, Y + 0j, "y holds complex numbers"),
        (scipy.sparse.csr_array(X + 0j), Y, "X holds complex numbers"),
        (X.astype(str), Y, "X holds text"),
        (np.ma.masked_equal(X, 2), Y, r"row 2, column 1.* is masked"),
        (X, np.ma.masked_equal(Y, 5), r"y\[1\].* is masked"),
        (X[:0], Y[:0], "no rows"),
        (X[:, :0], Y, "no columns"),
        (X, Y[:2], "X has 3 rows but y has 2"),
        (X[:, 1], Y, r"reshape\(-1, 1\)"),
        (X, Y[:, None, None], "y must have the shape"),
        (X, 3.0, "y must have the shape"),
        ([[1, 0], [1], [1, 2]], Y, "unequal lengths"),
        ([[1, 0], [1, None], [1, 2]], Y, "row 1, column 1.* is None"),
        (pd.DataFrame({"a": [1, 1, 1], "b": [0, "1", 2]}), Y, "row 1, column 1.* is '1'"),
        (pd.DataFrame({"a": [1, 1, 1], "b": pd.array([0, None, 2])}), Y, "row 1, column 1"),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        solve(X, y)


def test_a_frame_of_mixed_numeric_types_is_taken():
    frame = pd.DataFrame({"one": [True] * 3, "x": [Decimal(0), Decimal(1), Decimal(2)]})
    np.testing.assert_allclose(solve(frame, Y).coef, [3, 2], rtol=1e-15)


def test_a_long_frame_with_boolean_and_nullable_columns_is_taken_and_its_gap_is_named():
    i = np.arange(600)
    frame = pd.DataFrame({"odd": i % 2 == 1, "i": pd.array(i), "root": np.sqrt(i)})
    y = 3.0 * (i % 2) + 2 * i
    np.testing.assert_allclose(solve(frame, y).coef, [3, 2, 0], atol=1e-14)
    frame.loc[77, "i"] = None
    with pytest.raises(ValueError, match="row 77, column 1"):
        solve(frame, y)


def test_duplicate_entries_of_a_sparse_matrix_add_up_and_stay_as_given():
    given = scipy.sparse.csr_array(([1.0, 1, 1, 1, 1, 1], [0, 1, 0, 1, 0, 1], [0, 1, 3, 6]))
    np.testing.assert_allclose(solve(given, Y).coef, [3, 2], rtol=1e-15)
    assert given.indices.tolist() == [0, 1, 0, 1, 0, 1]


@pytest.mark.parametrize("solver", ["qr", "lstsq", "cholesky"])
def test_what_would_not_fit_in_memory_is_refused_with_its_size(solver):
    with pytest.raises(TooLargeError, match="GB is free"):
        solve(scipy.sparse.eye_array(1_000_000), np.ones(1_000_000), solver)


@pytest.mark.parametrize(
    ("solver", "settings", "message"),
    [
        ("cholseky", {}, "Did you mean 'cholesky'"),
        ("gd[tols=1]", {}, "Did you mean 'tol'"),
        ("gd", {"maxiter": 3}, "Did you mean 'max_iter'"),
        ("qr", {"tol": 1}, "It has none"),
        ("gd[tol]", {}, "not a setting"),
        ("gd[tol=1,tol=2]", {}, "set twice"),
        ("auto[route=lu]", {}, "Choose from: qr"),
    ],
)
def test_a_wrong_name_gets_the_valid_ones(solver, settings, message):
    with pytest.raises(ValueError, match=message):
        solve(X, Y, solver, **settings)


def test_a_containers_cap_limits_the_dense_copy(tmp_path, monkeypatch):
    (tmp_path / "none").write_text("max\n")
    (tmp_path / "cap").write_text(f"{psutil.Process().memory_info().rss + 10**8}\n")
    monkeypatch.setattr(arrays, "_CONTAINER_CAPS", (tmp_path / "none", tmp_path / "cap"))
    with pytest.raises(TooLargeError, match=r"would take 0\.2 GB"):
        solve(scipy.sparse.eye_array(1_000_000, 25), np.ones(1_000_000), "qr")


def test_settings_survive_being_written_in_a_name():
    settings = {"momentum": True, "tol": 1e-10, "max_iter": 5, "stop": "cost", "step": None}
    assert parse_label(format_label("gd", settings)) == ("gd", settings)
