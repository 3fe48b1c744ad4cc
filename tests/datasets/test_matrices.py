"""Matrices, from files and from Python."""

import bz2
import sys

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import lsqbench

X = np.array([[1.0, 0], [0, 2], [3, 4]])
Y = np.array([1.0, 2, 4])


def dense(matrix):
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


@pytest.mark.parametrize(
    ("name", "shape", "cond", "residual"),
    [
        ("illc1033.mtx.gz", (1033, 320), 1.89e4, 0.7521578687),
        ("well1850.mtx.gz", (1850, 712), 111, 1.278139346),
        ("ash219.mtx", (219, 85), 3.02, None),
        ("lp_share1b.mtx", (117, 253), 1.05e5, None),
    ],
)
def test_published_matrices(public_data, name, shape, cond, residual):
    path = public_data / "matrices" / name
    problem = lsqbench.load(path, rhs=str(path).replace(".mtx", "_rhs1.mtx") if residual else None)
    coef, _, _, singular = np.linalg.lstsq(problem.X.toarray(), problem.y)
    assert problem.X.shape == shape
    assert singular[0] / singular[-1] == pytest.approx(cond, rel=5e-3)
    if residual:
        assert np.linalg.norm(problem.X @ coef - problem.y) == pytest.approx(residual, rel=1e-9)


@pytest.mark.parametrize(
    "arrays", [{"X": X, "y": Y}, {"b": Y[:, None], "A": X}, {"arr_0": X, "arr_1": Y}, {"X": X, "y": Y, "w": Y}]
)
def test_npz(tmp_path, arrays):
    np.savez_compressed(tmp_path / "p.npz", **arrays)
    problem = lsqbench.load(tmp_path / "p.npz")
    assert (problem.X.tolist(), problem.y.tolist()) == (X.tolist(), Y.tolist())


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("X.npy", np.save),
        ("X.mtx", scipy.io.mmwrite),
        ("X.mtx", lambda path, X: scipy.io.mmwrite(path, scipy.sparse.coo_array(X))),
        ("X.npz", lambda path, X: scipy.sparse.save_npz(path, scipy.sparse.csc_array(X))),
    ],
)
def test_a_matrix_with_a_right_hand_side_apart_or_a_seeded_one(tmp_path, name, write):
    write(tmp_path / name, X)
    np.savetxt(tmp_path / "y.txt", Y)
    problem = lsqbench.load(tmp_path / name, rhs=tmp_path / "y.txt")
    assert (dense(problem.X).tolist(), problem.y.tolist()) == (X.tolist(), Y.tolist())
    first, again, other = (lsqbench.load(tmp_path / name, seed=seed).y.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.savez(tmp_path / "p.npz", X=np.array([[Trap()]]), y=Y)
    with pytest.raises(ValueError, match="pickled objects"):
        lsqbench.load(tmp_path / "p.npz")
    assert not (tmp_path / "sprung").exists()


def test_arrays_keep_their_type_and_layout():
    given = np.asfortranarray(X, np.float32)
    assert lsqbench.load((given, Y)).X is given


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ((X, Y[:2]), "X has 3 rows but y has 2"),
        ((np.where(X == 3, np.inf, X), Y), "X is infinite in row 2, column 0"),
        ((scipy.sparse.csr_array(np.where(X == 2, np.nan, X)), Y), "X is NaN or masked in row 1, column 1"),
        ((X, np.ma.masked_equal(Y, 2)), "y is NaN or masked in row 1"),
        ((X * 1j, Y), "complex"),
        ((X.astype(str), Y), "text"),
        (([[1, 2], [3]], Y), "not a rectangular array"),
        ((Y, Y), r"shape \(rows, cols\)"),
        (X, "a pair"),
    ],
)
def test_bad_arrays_get_their_cause(pair, message):
    with pytest.raises(ValueError, match=message):
        lsqbench.load(pair)


@pytest.mark.parametrize(
    ("field", "values"),
    [("real", "1.5D+02 2.5d-01"), ("integer", "150.0 .25"), ("real", "1.5E2 0.25"), ("real", "+1.5E+2 +0.25")],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_matrix_market_values_are_read_whole(tmp_path, field, values, encoding):
    first, second = values.split()
    text = f"%%MatrixMarket matrix coordinate {field} general\r\n% made\r\n2 1 2\r\n1 1 {first}\r\n\r\n2 1 {second}"
    (tmp_path / "m.mtx").write_bytes(text.encode(encoding))
    assert lsqbench.load(tmp_path / "m.mtx").X.toarray().tolist() == [[150], [0.25]]


@pytest.mark.parametrize(
    ("kind", "entry", "message"),
    [
        ("real general", "1 2 1,5", 'line 4, "1 2 1,5", is no entry'),
        ("real general", "1 2 1.5kg", "line 4"),
        ("real general", "1 2 1 500", "line 4"),
        ("pattern general", "1 2", "line 3"),
        ("real symmetric", "1 2 7", "lists an entry twice"),
    ],
)
def test_a_matrix_market_entry_is_never_read_in_part(tmp_path, kind, entry, message):
    (tmp_path / "m.mtx").write_text(f"%%MatrixMarket matrix coordinate {kind}\n2 2 2\n2 1 7\n{entry}\n")
    with pytest.raises(ValueError, match=message):
        lsqbench.load(tmp_path / "m.mtx")


SQUARE = scipy.sparse.csc_array([[2.0, 0, 1], [0, 3, 0], [1, 0, 4]])
SQUARE_Y, SQUARE_COEF = np.array([1.0, 2, 3]), [1 / 7, 2 / 3, 5 / 7]


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"Problem": {"title": "tiny", "id": 7, "A": SQUARE, "b": SQUARE_Y[:, None], "x": np.ones((3, 1))}}, {}),
        ({"A": SQUARE, "b": SQUARE_Y, "x": np.ones((3, 1))}, {"do_compression": True}),
        ({"X": SQUARE.toarray(), "y": SQUARE_Y[:, None], "lambda": 0.1, "about": "tiny"}, {}),
        ({"A": SQUARE.toarray(), "b": SQUARE_Y}, {"format": "4"}),
    ],
)
def test_matlab(tmp_path, variables, options):
    scipy.io.savemat(tmp_path / "p.mat", variables, **options)
    assert lsqbench.fit(tmp_path / "p.mat").solution.coef == pytest.approx(SQUARE_COEF)


@pytest.mark.parametrize(
    ("variables", "keep", "message"),
    [
        ({"A": X, "b": Y, "X": X, "y": Y}, None, r"holds A \(3, 2\), b \(3,\), X"),
        ({"A": X * 1j, "b": Y}, None, "complex"),
        ({"A": X, "b": Y}, 200, "cannot be read as a matrix"),
    ],
)
def test_a_bad_matlab_file_gets_its_cause(tmp_path, variables, keep, message):
    scipy.io.savemat(path := tmp_path / "p.mat", variables)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(ValueError, match=message):
        lsqbench.load(path)


@pytest.mark.parametrize("name", ["tiny.rua", "tiny"])
def test_harwell_boeing(tmp_path, name):
    scipy.io.hb_write(path := tmp_path / name, SQUARE)
    np.savetxt(tmp_path / "b.txt", SQUARE_Y)
    assert lsqbench.fit(path, rhs=tmp_path / "b.txt").solution.coef == pytest.approx(SQUARE_COEF)
    path.write_text(path.read_text().replace("RUA", "RSA"))
    with pytest.raises(ValueError, match=r"Harwell-Boeing.*RUA.*Matrix Market"):
        lsqbench.load(path)


@pytest.mark.parametrize(("name", "pack"), [("flats.libsvm", bytes), ("flats", bytes), ("flats.t.bz2", bz2.compress)])
def test_libsvm_is_known_by_its_content(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(b"1 1:1 \n2 2:2\n4 1:3 2:4 # corner\n"))
    problem = lsqbench.load(tmp_path / name)
    assert (problem.X.toarray().tolist(), problem.y.tolist()) == (X.tolist(), Y.tolist())


def test_libsvm_with_an_intercept(tmp_path, flats):
    (tmp_path / "flats").write_text("".join(f"{price} 1:{rooms} 2:{area}\n" for rooms, area, price in flats))
    result = lsqbench.fit(tmp_path / "flats", intercept=True)
    assert (result.train.rows, result.problem.cols, result.train.r2) == (12, 3, pytest.approx(0.9721090142, abs=1e-10))


def test_libsvm_with_lines_longer_than_what_is_looked_at(tmp_path):
    for cols in range(9000, 9008):
        (tmp_path / "wide").write_text(f"{cols} " + " ".join(f"{col + 1}:{cols}" for col in range(cols)) + "\n")
        assert lsqbench.load(tmp_path / "wide").X.shape == (1, cols)


def test_times_of_day_are_not_libsvm(read):
    assert read("5 12:30\n7 6:15\n9 18:00", "log", target=1).X[:, 0].tolist() == [12.5, 6.25, 18]


def test_libsvm_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.datasets", None)
    (tmp_path / "flats").write_text("1 1:1\n")
    with pytest.raises(ValueError, match="pip install scikit-learn"):
        lsqbench.load(tmp_path / "flats")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("array real symmetric\n3 3\n4\n1\n2\n5", "4 of the 6 values"),
        ("array real skew-symmetric\n3 3\n4\n1", "2 of the 3 values"),
        ("array real symmetric\n3 2\n4\n1\n2\n5\n6", "called symmetric, but is 3 x 2"),
        ("coordinate real symmetric\n3 2 1\n2 1 5", "called symmetric, but is 3 x 2"),
        ("array real general\n2 2\n4\n1\n2", "cannot be read as a matrix"),
        ("coordinate real symmetric\n2 2 2\n2 1 5", "cannot be read as a matrix"),
    ],
)
def test_a_short_matrix_is_never_filled_with_zeros(tmp_path, text, message):
    (tmp_path / "m.mtx").write_text(f"%%MatrixMarket matrix {text}\n")
    with pytest.raises(ValueError, match=message):
        lsqbench.load(tmp_path / "m.mtx")


@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_array])
@pytest.mark.parametrize("matrix", [X.astype(np.uint64), SQUARE.toarray(), np.array([[0.0, -2], [2, 0]])])
def test_what_scipy_writes_is_read(tmp_path, form, matrix):
    scipy.io.mmwrite(tmp_path / "m.mtx", form(matrix))
    assert dense(lsqbench.load(tmp_path / "m.mtx").X).tolist() == matrix.tolist()


def test_a_matrix_keeps_every_row_under_an_intercept():
    steps = np.array([1.0, 2, 3, 4, 5, 6, 21])
    assert lsqbench.load((steps[:, None] + 20240100, 2 * steps), intercept=True).X[:, 1].tolist() == list(
        steps + 20240100
    )
    assert lsqbench.load((steps[:, None], 2 * steps), intercept=True).rows == 7


@pytest.fixture(params=["npz", "mat"])
def saved(request, tmp_path):
    def saved(**arrays):
        path = tmp_path / f"p.{request.param}"
        (scipy.io.savemat(path, arrays) if request.param == "mat" else np.savez(path, **arrays))
        return path

    return saved


@pytest.mark.parametrize(("name", "x"), [("A", Y[:, None]), ("A", Y), ("A", np.ones(2)), ("Phi", np.ones(2))])
def test_a_vector_called_x_does_not_displace_the_matrix(saved, name, x):
    problem = lsqbench.load(saved(**{name: X}, x=x, y=Y))
    assert (problem.X.tolist(), problem.y.tolist()) == (X.tolist(), Y.tolist())
    assert {f"The matrix is {name}.", "The right-hand side is y."} <= set(problem.notes)


def test_a_vector_x_beside_y_is_one_column(saved):
    assert lsqbench.load(saved(x=X[:, 0], y=Y)).X.tolist() == X[:, :1].tolist()


@pytest.mark.parametrize("arrays", [{"A": X, "t": Y}, {"A": X, "M": X}, {"A": X, "x": Y}, {"Phi": X, "x": Y, "y": Y}])
def test_arrays_of_unclear_purpose_are_refused(saved, arrays):
    with pytest.raises(ValueError, match=r"Name (it y|the matrix X)"):
        lsqbench.load(saved(**arrays))


def test_a_matrix_called_a_is_no_right_hand_side(saved):
    with pytest.raises(ValueError, match="is the right-hand side, if any"):
        lsqbench.load(path := saved(A=X), rhs=path)


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\n", "\n"), ("", "\t\n")])
def test_libsvm_whose_pairs_look_like_times(tmp_path, start, end):
    (tmp_path / "small").write_text(start + end.join(["0 1:20 2:50", "3 1:21 2:49", "6 1:22 2:46", ""]))
    assert lsqbench.load(tmp_path / "small").X.toarray().tolist() == [[20, 50], [21, 49], [22, 46]]
    with pytest.raises(ValueError, match=r"libsvm.*row of names"):
        lsqbench.load(tmp_path / "small", target=1)


@pytest.mark.parametrize(("time", "hours"), [("1:12.00", 0.02), ("105:30", 105.5)])
@pytest.mark.parametrize("rows", [3, 9000])
def test_lap_times_and_durations_are_not_libsvm(read, time, hours, rows):
    for padding in range(len(time) + 3):  # so that the bytes that are looked at end anywhere in a line
        problem = read("0" * padding + f"5 {time}\n" * rows, "laps", target=1)
        assert problem.X[:, 0] == pytest.approx(hours)
