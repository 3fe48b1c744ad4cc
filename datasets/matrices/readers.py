"""Read the arrays in a matrix file: .npy, .npz, MATLAB, Harwell-Boeing, libsvm, Matrix Market or a list of numbers."""

import codecs
import io
import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from .. import limits
from ..arrays import Matrix
from ..files.formats import FileFormat, format_of
from ..files.unpacking import UNPACKING_ERRORS, read_bytes
from .matrix_market import read_matrix_market


def read_arrays(path: Path) -> dict[str, Matrix]:
    """The arrays in a file by their names. Where the format has no names, the key describes the array for messages."""
    if path.suffix == ".npy" and (size := path.stat().st_size):
        # Straight into its array, so that the memory is needed once.
        limits.require_fits_in_memory(size, f"Reading {path.name}")
        with path.open("rb") as file, _errors_naming(path):
            if format_of(file.peek()) is FileFormat.NPY:
                return {"an array": _read_npy(file, size)}
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    with _errors_naming(path):
        return _parse(data, path)


def read_text_matrix(path: Path) -> Matrix:
    """Read rows of numbers between commas or spaces, as NumPy's `savetxt` and MATLAB's `writematrix` write them."""
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    has_commas = re.search(rb"(?m)^[^#,\n]*+,", data)
    with _errors_naming(path):
        try:
            return np.loadtxt(io.StringIO(data.decode(), newline=None), delimiter="," if has_commas else None, ndmin=2)
        except ValueError as error:
            cause = str(error).partition("; use `usecols`")[0].rstrip(".")
            raise ValueError(f"{cause}. Give each row the same count of numbers, with decimal points") from error


def _parse(data: bytes, path: Path) -> dict[str, Matrix]:
    file_format = format_of(data)
    if file_format is FileFormat.ZIP:
        return _read_npz(data)
    if file_format is FileFormat.NPY:
        return {"an array": _read_npy(io.BytesIO(data), len(data))}
    if file_format is FileFormat.MATRIX_MARKET:
        return {"a matrix": read_matrix_market(data.lstrip())}
    if file_format is FileFormat.HARWELL_BOEING:
        return {"a matrix": _read_harwell_boeing(data)}
    # MATLAB's version 4 has no signature, and starts with a small 32-bit integer.
    if file_format is FileFormat.MATLAB or (path.suffix == ".mat" and b"\0" in data[:4]):
        return _read_matlab(data)
    if file_format is FileFormat.LIBSVM or re.search(r"\.(lib)?svm", path.name):
        return _read_libsvm(data)
    if not data.strip() or ".mtx" in path.name.lower():
        raise ValueError("it does not begin with %%MatrixMarket")
    return {"a list of numbers": _read_list(data)}


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    """Put the file's name before the message of any error in reading it."""
    try:
        yield
    except (ValueError, OverflowError, KeyError, *UNPACKING_ERRORS) as error:
        raise ValueError(f"{path.name} cannot be read as a matrix: {str(error).rstrip('.')}.") from error


def _read_list(data: bytes) -> Matrix:
    try:
        return np.loadtxt(io.BytesIO(data), ndmin=1)
    except ValueError as error:
        advice = "Write one number on each line, with decimal points and without a header"
        raise ValueError(f"{str(error).rstrip('.')}. {advice}") from error


def _read_npy(file: IO[bytes], size: int) -> Any:
    """Read one array. NumPy allocates what a header claims before it reads, so the claim is checked first."""
    if np.lib.format.read_magic(file) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which could run code when opened. Save plain arrays of numbers")
    if math.prod(shape) * dtype.itemsize > size:
        raise ValueError(f"a header claims the shape {shape}, but only {size:,} bytes follow")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def _read_npz(data: bytes) -> dict[str, Matrix]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        arrays = {
            member.filename.removesuffix(".npy"): _read_npy(archive.open(member), member.file_size)
            for member in archive.infolist()
        }
    is_scipy_sparse = {"format", "shape", "data"} <= arrays.keys()
    if not is_scipy_sparse:
        return arrays
    from scipy.sparse import load_npz

    return {"a sparse matrix": _checked_sparse(load_npz(io.BytesIO(data)))}


def _read_matlab(data: bytes) -> dict[str, Matrix]:
    """Read the numeric arrays of a workspace, or A and b of SuiteSparse's struct `Problem`. Scalars are left out."""
    from scipy.io.matlab import MatReadError, loadmat

    try:
        variables = loadmat(io.BytesIO(data), spmatrix=False)
    except (MatReadError, TypeError, IndexError) as error:
        raise ValueError(f"{error}. Is it cut short or damaged") from error
    struct = variables.get("Problem")
    if struct is not None and struct.dtype.names:
        variables = {name: struct[name].item() for name in ("A", "b") if name in struct.dtype.names}
    arrays = {}
    for name, value in variables.items():
        is_numeric = hasattr(value, "dtype") and value.dtype.kind in "biufc"
        if is_numeric and math.prod(value.shape) > 1:
            # MATLAB has no vectors, so savemat writes them as single rows.
            arrays[name] = value.squeeze() if isinstance(value, np.ndarray) else _checked_sparse(value)
    return arrays


def _read_harwell_boeing(data: bytes) -> Matrix:
    from scipy.io import hb_read

    try:
        return _checked_sparse(hb_read(io.StringIO(data.decode("latin-1"), newline=None), spmatrix=False))
    except (ValueError, SyntaxError) as error:
        raise ValueError(
            f"{str(error).rstrip('.')}. Of Harwell-Boeing files, SciPy reads the type RUA without a right-hand side. "
            "Use the collection's Matrix Market or MATLAB file"
        ) from error


def _read_libsvm(data: bytes) -> dict[str, Matrix]:
    try:
        from sklearn.datasets import load_svmlight_file
    except ImportError as error:
        raise ValueError("it is a libsvm file, which needs scikit-learn. Run: pip install scikit-learn") from error
    X, y = load_svmlight_file(io.BytesIO(data))
    return {"X": _checked_sparse(X), "y": y}


def _checked_sparse(matrix: Matrix) -> Matrix:
    limits.require_memory_for_matrix(*matrix.shape[:2], entries=matrix.nnz)
    if hasattr(matrix, "check_format"):
        # SciPy's routines trust the indices, and would read out of bounds.
        matrix.check_format(full_check=True)
    return matrix
