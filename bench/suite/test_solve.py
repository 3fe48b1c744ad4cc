"""`lsqbench.solve` beside the fastest call of like accuracy in NumPy and SciPy, on many shapes and forms of input."""

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import scipy.sparse
from scipy.sparse.linalg import lsqr
from threadpoolctl import threadpool_limits

from lsqbench import solve

from .inputs import dataset, gaussian, low_rank, shape_id, sparse

dense_peers = pytest.mark.peers("lstsq", "gelsy")
sparse_peers = pytest.mark.peers("lsqr")

MEDIUM = (70_001, 33)
# With its default cut-off, gelsy keeps directions that are only rounding errors.
GELSY_CUTOFF = 1e-13
# From this many multiplications, the peers take tenths of a second, and one call is long enough to time.
LONG_CALL = 2e8


def compare_dense(compare, X, y, convert=lambda X: X, **options):
    """`convert` is what a user must do to X before the peers take it. They pay for it."""
    rows, cols = np.shape(X)
    peers = {
        "lstsq": lambda: np.linalg.lstsq(convert(X), y)[0],
        "gelsy": lambda: scipy.linalg.lstsq(convert(X), y, GELSY_CUTOFF, check_finite=False, lapack_driver="gelsy")[0],
    }
    rounds = 1 if rows * cols * min(rows, cols) > LONG_CALL else None
    compare(lambda: solve(X, y).coef, peers, rounds=rounds, **options)


def scipy_lsqr(X, y):
    """Run to full accuracy, as ours is."""
    return lsqr(X, y, atol=1e-15, btol=1e-15, conlim=0, iter_lim=100_000)[0]


def compare_sparse(compare, X, y):
    compare(lambda: solve(X, y).coef, {"lsqr": lambda: scipy_lsqr(X, y)})


@dense_peers
@pytest.mark.parametrize(
    "shape",
    [(3, 2), (37, 3), (3, 37), (61, 59), (613, 17), MEDIUM, (3_000_000, 1), (6007, 401), (200, 20_000)],
    ids=shape_id,
)
def test_dense(compare, shape):
    compare_dense(compare, *gaussian(*shape))


# NumPy's lstsq takes several times as long as gelsy here.
@pytest.mark.peers("gelsy")
def test_almost_square(compare):
    compare_dense(compare, *gaussian(3000, 2999), tolerance=1e-8)


@dense_peers
def test_47_targets(compare):
    compare_dense(compare, *gaussian(*MEDIUM, 47))


@dense_peers
@pytest.mark.parametrize(
    "shape",
    [MEDIUM, *(pytest.param(shape, marks=pytest.mark.slow) for shape in [(3_000_000, 1), (1201, 1199), (200, 20_000)])],
    ids=shape_id,
)
def test_one_thread(compare, shape):
    with threadpool_limits(1):
        compare_dense(compare, *gaussian(*shape))


@dense_peers
@pytest.mark.parametrize("shape", [(100, 5), (613, 17), MEDIUM, (901, 899)], ids=shape_id)
def test_cond_1e10(compare, shape):
    X, y = dataset("synthetic", *shape, cond=1e10)
    # The peers' coefficients may have no correct digit, but their fitted values have about 16 - 10.
    compare_dense(compare, X, y, key=lambda coef: X @ coef, tolerance=1e-5)


@dense_peers
def test_cond_1e15(compare):
    X, y = dataset("synthetic", 3001, 299, cond=1e15)
    # Each side cuts the rank off elsewhere, and a direction more or less changes the residual a little.
    compare_dense(compare, X, y, key=lambda coef: np.linalg.norm(X @ coef - y), tolerance=0.01)


@dense_peers
@pytest.mark.parametrize("shape", [(37, 5), (100, 5), (613, 17), MEDIUM, (6007, 401)], ids=shape_id)
def test_one_hot(compare, shape):
    compare_dense(compare, *dataset("one-hot", *shape))


@dense_peers
@pytest.mark.parametrize(
    ("shape", "rank"), [((37, 3), 2), ((20_011, 60), 30), ((1201, 601), 300), ((301, 1201), 100)], ids=shape_id
)
def test_low_rank(compare, shape, rank):
    compare_dense(compare, *low_rank(*shape, rank))


@dense_peers
@pytest.mark.parametrize("change", ["centred", "badly_scaled"])
def test_wide(compare, change):
    X, y = gaussian(200, 20_000)
    changed = X - X.mean(axis=0) if change == "centred" else X * np.geomspace(1e-3, 1e3, X.shape[1])
    compare_dense(compare, changed, y)


@dense_peers
def test_wide_at_cond_1e8_in_unlike_units(compare):
    columns, _ = dataset("synthetic", 2003, 299, cond=1e8)
    X = columns.T * np.geomspace(1, 1e3, len(columns))
    compare_dense(compare, X, gaussian(*X.shape)[1], tolerance=1e-5)


def mixed_frame(X):
    return pd.DataFrame(100 * X).astype(dict.fromkeys(range(0, X.shape[1], 3), "int64"))


FORMS = {
    "column_major": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[::-1, ::2],
    "float32": lambda X: X.astype(np.float32),
    "big_endian": lambda X: X.astype(">f8"),
    "int32": lambda X: (100 * X).astype(np.int32),
    "bool": lambda X: X > 0,
    "dataframe": pd.DataFrame,
    "mixed_dataframe": mixed_frame,
}


@dense_peers
@pytest.mark.parametrize("form", FORMS)
def test_form(compare, form):
    X, y = gaussian(*MEDIUM)
    compare_dense(compare, FORMS[form](X), y)


@dense_peers
@pytest.mark.parametrize("column_type", ["bool", "Int64"])
def test_dataframe_with_a_column_of(compare, column_type):
    X, y = gaussian(*MEDIUM)
    compare_dense(compare, mixed_frame(X).astype({0: column_type}), y, convert=lambda frame: frame.to_numpy(float))


@dense_peers
def test_memory_map(compare, tmp_path):
    X, y = gaussian(*MEDIUM)
    np.save(tmp_path / "X.npy", X)
    compare_dense(compare, np.load(tmp_path / "X.npy", mmap_mode="r"), y)


@dense_peers
def test_small_lists(compare):
    X, y = gaussian(37, 3)
    compare_dense(compare, X.tolist(), y.tolist(), convert=np.asarray)


@dense_peers
def test_small_dataframe(compare):
    X, y = gaussian(100, 5)
    compare_dense(compare, pd.DataFrame(X), pd.Series(y))


@sparse_peers
@pytest.mark.parametrize(
    ("shape", "per_row"),
    [
        ((37, 3), 2),
        (MEDIUM, 3),
        ((200_003, 1009), 7),
        ((60_001, 4001), 7),
        ((200_003, 20_011), 7),
        ((200, 20_000), 500),
    ],
    ids=shape_id,
)
def test_sparse(compare, shape, per_row):
    compare_sparse(compare, *sparse(*shape, per_row))


@sparse_peers
def test_sparse_by_columns(compare):
    X, y = sparse(70_001, 307, 7)
    compare_sparse(compare, X.tocsc(), y)


@sparse_peers
@pytest.mark.parametrize(("shape", "per_row"), [((701, 9001), 20), ((1501, 1901), 3)], ids=shape_id)
def test_sparse_with_repeated_rows(compare, shape, per_row):
    X, y = sparse(*shape, per_row)
    compare_sparse(compare, X[np.arange(len(y)) % (len(y) - 40)], y)


@sparse_peers
def test_sparse_one_hot(compare):
    numbers, y = gaussian(49_001, 3)
    groups = sparse(49_001, 3001, 1)[0] != 0
    compare_sparse(compare, scipy.sparse.hstack([np.ones((len(y), 1)), numbers, groups], format="csr"), y)


@sparse_peers
@pytest.mark.parametrize("form", ["column_major", "strided", "float32", "int32", "dataframe"])
def test_iterative_on_form(compare, form):
    """The iterative solvers share a way of reading X. SciPy is faster, or more accurate, after a copy to float64."""
    X, y = gaussian(*MEDIUM)
    X = FORMS[form](X)
    compare(lambda: solve(X, y, "lsqr").coef, {"lsqr": lambda: scipy_lsqr(as_contiguous_float64(X), y)})


def as_contiguous_float64(X):
    X = np.asarray(X, np.float64)
    return X if X.flags.forc else X.copy()


@pytest.mark.peers("pinv")
@pytest.mark.parametrize("shape", [(4, 9), (30, 5)], ids=shape_id)
def test_stack_with_a_repeated_column(compare, shape):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((20_011, *shape)), rng.standard_normal((20_011, shape[0]))
    X[..., 1] = X[..., 0]
    compare(lambda: solve(X, y).coef, {"pinv": lambda: (np.linalg.pinv(X, 1e-13) @ y[..., None])[..., 0]}, rounds=2)
