"""Matrices, from files and from Python."""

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
    ("field", "values"), [("real", "1.5D+02 2.5d-01"), ("integer", "150.0 .25"), ("real", "1.5E2 0.25")]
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
