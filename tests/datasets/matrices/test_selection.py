"""Which arrays of a file are the matrix and its right-hand side."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import lsqbench
from lsqbench.datasets.fingerprint import fingerprint_of

X = np.array([[1.0, 0], [0, 2], [3, 4]])
Y = np.array([1.0, 2, 4])


@pytest.fixture(params=["npz", "mat"])
def save_arrays(request, tmp_path):
    def save_arrays(**arrays):
        path = tmp_path / f"p.{request.param}"
        if request.param == "mat":
            scipy.io.savemat(path, arrays)
        else:
            np.savez(path, **arrays)
        return path

    return save_arrays


@pytest.mark.parametrize(
    "arrays", [{"X": X, "y": Y}, {"b": Y[:, None], "A": X}, {"arr_0": X, "arr_1": Y}, {"X": X, "y": Y, "w": Y}]
)
def test_npz(tmp_path, arrays):
    np.savez_compressed(tmp_path / "p.npz", **arrays)
    problem = lsqbench.load(tmp_path / "p.npz")
    assert (problem.X.tolist(), problem.y.tolist()) == (X.tolist(), Y.tolist())


@pytest.mark.parametrize(("name", "x"), [("A", Y[:, None]), ("A", Y), ("A", np.ones(2)), ("Phi", np.ones(2))])
def test_a_vector_called_x_does_not_displace_the_matrix(save_arrays, name, x):
    problem = lsqbench.load(save_arrays(**{name: X}, x=x, y=Y))
    assert (problem.X.tolist(), problem.y.tolist()) == (X.tolist(), Y.tolist())
    assert {f"The matrix is {name}.", "The right-hand side is y."} <= set(problem.notes)


def test_a_vector_x_beside_y_is_one_column(save_arrays):
    assert lsqbench.load(save_arrays(x=X[:, 0], y=Y)).X.tolist() == X[:, :1].tolist()


@pytest.mark.parametrize("arrays", [{"A": X, "t": Y}, {"A": X, "M": X}, {"A": X, "x": Y}, {"Phi": X, "x": Y, "y": Y}])
def test_arrays_of_unclear_purpose_are_refused(save_arrays, arrays):
    with pytest.raises(ValueError, match=r"Name (it y|the matrix X)"):
        lsqbench.load(save_arrays(**arrays))


def test_a_matrix_called_a_is_no_right_hand_side(save_arrays):
    with pytest.raises(ValueError, match="is the right-hand side, if any"):
        lsqbench.load(path := save_arrays(A=X), rhs=path)


@pytest.mark.parametrize("name", ["A.txt", "A.csv.gz"])
@pytest.mark.parametrize(
    "style", [{}, {"delimiter": ","}, {"delimiter": ", ", "newline": "\r\n"}, {"delimiter": "\t", "header": "a, b"}]
)
def test_text_with_a_right_hand_side_is_a_matrix_taken_as_it_is(tmp_path, name, style):
    np.savetxt(tmp_path / name, X / 3, **style)
    np.savetxt(tmp_path / "b.csv", Y)
    problem = lsqbench.load(tmp_path / name, rhs=tmp_path / "b.csv")
    assert (problem.X.tolist(), problem.y.tolist(), problem.X_test) == ((X / 3).tolist(), Y.tolist(), None)


def test_the_fingerprint_of_a_matrix_in_text_follows_its_right_hand_side(tmp_path):
    np.savetxt(tmp_path / "A.csv", X, delimiter=",")
    fingerprints = set()
    for y in (Y, -Y):
        np.savetxt(tmp_path / "b.csv", y)
        fingerprints.add(fingerprint_of(tmp_path / "A.csv", rhs=tmp_path / "b.csv"))
    assert len(fingerprints) == 2


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("1,0\n0,2\n3,4\n", {"rhs": None}, "If it is a matrix, name its right-hand side with --rhs"),
        ("1,0\n0,2\n3,4\n", {"target": 2}, "If it is a table, leave rhs out"),
        ("a,b\n1,0\n0,2\n3,4\n", {}, "It was taken for a table"),
        ("1,5;0\n0;2\n3;4\n", {}, "It was taken for a table"),
        ("1,5\t0,5\n0,5\t2,5\n3,5\t4,5\n", {}, "A.csv cannot be read as a matrix.*with decimal points"),
        ("1,0\n0\n3,4\n", {}, "A.csv cannot be read as a matrix.*the same count of numbers"),
    ],
)
def test_text_that_is_no_matrix_says_why(tmp_path, text, settings, message):
    (tmp_path / "A.csv").write_text(text)
    np.savetxt(tmp_path / "b.csv", Y)
    with pytest.raises(ValueError, match=message):
        lsqbench.load(tmp_path / "A.csv", **{"rhs": tmp_path / "b.csv", **settings})


def test_a_run_also_says_that_text_with_names_was_taken_for_a_table(tmp_path):
    (tmp_path / "A.csv").write_text("a,b\n1,0\n0,2\n3,4\n")
    np.savetxt(tmp_path / "b.csv", Y)
    with pytest.raises(ValueError, match="It was taken for a table"):
        lsqbench.run(data=tmp_path / "A.csv", rhs=tmp_path / "b.csv", out=tmp_path / "run")
