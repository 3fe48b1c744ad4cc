"""Matrix Market, Harwell-Boeing, MATLAB, libsvm, .npz and .npy files."""

import codecs
import io
import math
import re
import zipfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from . import files, limits
from .arrays import Matrix
from .collection import right_hand_side
from .formats import Format, format_of
from .identity import existing
from .wording import listed, quoted

# In lower case. `savez(file, X, y)` calls its second array arr_1.
_MATRIX_NAMES, _RHS_NAMES = ("x", "a"), ("y", "b", "rhs", "target", "arr_1")
_MARKET_HEADER = re.compile(rb"(?:\s*%.*\n)*\s*.*")
_MARKET_VALUE = rb"[-+]?+(?:(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+|(?i:nan|inf(?:inity)?))"


def read_pair(path: Path, rhs: str | Path | None) -> tuple[Matrix, Matrix | None, list[str]]:
    """The matrix in `path`, its right-hand side or None, and notes.

    The right-hand side comes from `rhs`, else from the same file, else from a file beside it.
    """
    arrays = _read(path)
    name = _matrix_name(arrays, path)
    X, notes = arrays.pop(name), [f"The matrix is {name}."] if arrays else []
    if X.ndim == 1 and (arrays or rhs is not None):
        X = X[:, None]
    if rhs is None and not arrays and (rhs := right_hand_side(path)):
        notes.append(f"The right-hand side is {rhs.name}, found beside it.")
    if rhs is not None:
        arrays = _read(existing(rhs))
    # Beside X and y, b is the solution.
    found = _named(arrays, ["b" if name.lower() == "a" else "y"]) or _named(arrays, _RHS_NAMES)
    if rhs is not None and not found:
        found = [other for other in arrays if other.lower() != "a"]
    if len(found) != 1 and (arrays or rhs is not None):
        raise ValueError(
            f"{Path(rhs or path).name}: which of {_described(arrays)} is the right-hand side, if any? Name it y, or "
            "pass a file of its own with --rhs."
        )
    y = arrays[found[0]] if found else None
    if found and rhs is None:
        notes.append(f"The right-hand side is {found[0]}.")
    if y is not None and rhs is not None and X.shape[0] not in y.shape:
        raise ValueError(
            f"{path.name} has {X.shape[0]:,} rows, but its right-hand side {Path(rhs).name} has the shape {y.shape}. "
            "Pass the right one with --rhs."
        )
    return X, y, notes


def _matrix_name(arrays: dict[str, Matrix], path: Path) -> str:
    """The matrix called X or A, or else the only array that could be it."""
    sides = _named(arrays, _RHS_NAMES) if len(arrays) > 1 else []
    shapes = {name: array.shape for name, array in arrays.items() if name not in sides and 1 <= array.ndim <= 2}
    # Beside A and b, x is the solution, whatever its shape.
    if [name.lower() for name in sides] == ["b"] and (found := _named(shapes, ["a"])):
        return found[0]
    lengths = {length for side in sides for length in arrays[side].shape}
    shapes = {name: shape for name, shape in shapes.items() if shape[0] in lengths} or shapes
    wide = [name for name, shape in shapes.items() if shape[1:] > (1,)]
    found = _named(wide, _MATRIX_NAMES) or [*wide, *_named(shapes, _MATRIX_NAMES)] or list(shapes)
    if len(found) != 1:
        raise ValueError(f"{path.name} holds {_described(arrays)}. Name the matrix X and the right-hand side y.")
    return found[0]


def _named(names: Iterable[str], wanted: Container[str]) -> list[str]:
    return [name for name in names if name.lower() in wanted]


def _described(arrays: dict[str, Matrix]) -> str:
    return listed([f"{name} {array.shape}" for name, array in arrays.items()]) or "nothing"


def _read(path: Path) -> dict[str, Matrix]:
    if path.suffix == ".npy" and (size := path.stat().st_size):
        # Straight into its array, so that the memory is needed once.
        limits.require_memory(size, f"Reading {path.name}")
        with path.open("rb") as file, _named_faults(path):
            if format_of(file.peek()) is Format.NPY:
                return {"an array": _read_npy(file, size)}
    data = files.read_bytes(path).removeprefix(codecs.BOM_UTF8)
    with _named_faults(path):
        match format_of(data):
            case Format.ZIP:
                return _read_npz(data)
            case Format.NPY:
                return {"an array": _read_npy(io.BytesIO(data), len(data))}
            case Format.MATRIX_MARKET:
                return {"a matrix": _read_market(data.lstrip())}
            case Format.HARWELL_BOEING:
                return {"a matrix": _read_harwell_boeing(data)}
            case form if form is Format.MATLAB or (path.suffix == ".mat" and b"\0" in data[:4]):
                return _read_matlab(data)  # version 4 starts with a small integer, and has no signature
            case form if form is Format.LIBSVM or re.search(r"\.(lib)?svm", path.name):
                return _read_libsvm(data)
        if len(data.split(maxsplit=1)) and not path.name.lower().count(".mtx"):
            return {"a list of numbers": _read_list(data)}
        raise ValueError("it does not begin with %%MatrixMarket")


@contextmanager
def _named_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError, KeyError, *files.DAMAGE) as error:
        raise ValueError(f"{path.name} cannot be read as a matrix: {str(error).rstrip('.')}.") from error


def _read_list(data: bytes) -> Matrix:
    try:
        return np.loadtxt(io.BytesIO(data), ndmin=1)
    except ValueError as error:
        advice = "Write one number on each line, with decimal points and without a header"
        raise ValueError(f"{str(error).rstrip('.')}. {advice}") from error


def _read_npz(data: bytes) -> dict[str, Matrix]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        arrays = {
            member.filename.removesuffix(".npy"): _read_npy(archive.open(member), member.file_size)
            for member in archive.infolist()
        }
    if not {"format", "shape", "data"} <= arrays.keys():
        return arrays
    from scipy.sparse import load_npz

    return {"a sparse matrix": _checked_sparse(load_npz(io.BytesIO(data)))}


def _read_matlab(data: bytes) -> dict[str, Matrix]:
    """The arrays of numbers in a workspace, or A and b of SuiteSparse's struct `Problem`."""
    from scipy.io.matlab import MatReadError, loadmat

    try:
        variables = loadmat(io.BytesIO(data), spmatrix=False)
    except (MatReadError, TypeError, IndexError) as error:
        raise ValueError(f"{error}. Is it cut short or damaged") from error
    if (struct := variables.get("Problem")) is not None and struct.dtype.names:
        variables = {name: struct[name].item() for name in ("A", "b") if name in struct.dtype.names}
    # MATLAB has no vectors, so savemat writes them as single rows.
    return {
        name: value.squeeze() if isinstance(value, np.ndarray) else _checked_sparse(value)
        for name, value in variables.items()
        if hasattr(value, "dtype") and value.dtype.kind in "biufc" and math.prod(value.shape) > 1
    }


def _read_harwell_boeing(data: bytes) -> Matrix:
    from scipy.io import hb_read

    try:
        return _checked_sparse(hb_read(io.StringIO(data.decode("latin-1"), None), spmatrix=False))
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
    _require_room(*matrix.shape[:2], entries=matrix.nnz)
    if hasattr(matrix, "check_format"):
        # SciPy's routines trust the indices, and would read out of bounds.
        matrix.check_format(full_check=True)
    return matrix


def _read_npy(file: IO[bytes], size: int) -> Any:
    """One array. NumPy allocates what a header claims before it reads, so the claim is checked first."""
    old = np.lib.format.read_magic(file) == (1, 0)
    shape, _, dtype = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which could run code when opened. Save plain arrays of numbers")
    if math.prod(shape) * dtype.itemsize > size:
        raise ValueError(f"a header claims the shape {shape}, but only {size:,} bytes follow")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def _read_market(data: bytes) -> Matrix:
    from scipy.io import mminfo, mmread

    rows, cols, entries, layout, field, symmetry = mminfo(io.BytesIO(data))
    entries = rows * cols if layout == "array" else entries
    # An entry takes two bytes or more, and a symmetric array stores half of them.
    if entries > len(data) * (1 if symmetry == "general" else 2):
        raise ValueError(f"its header claims {entries:,} entries, but the file has only {len(data):,} bytes")
    _require_room(rows, cols, entries=entries)
    header, body = _in_plain_form(data, layout, field)
    if symmetry != "general" and rows != cols:
        raise ValueError(f"it is called {symmetry}, but is {rows:,} x {cols:,}. Correct its size, or call it general")
    if symmetry != "general" and layout == "array" and field != "complex":
        # SciPy would fill a short triangle with zeros.
        needed, found = rows * (rows - 1 if symmetry == "skew-symmetric" else rows + 1) // 2, len(body.split())
        if found != needed:
            raise ValueError(f"it has {found:,} of the {needed:,} values of a {symmetry} {rows:,} x {cols:,} matrix")
    matrix = mmread(io.BytesIO(header + body), spmatrix=False)
    if symmetry != "general" and layout != "array" and matrix.tocsr().nnz < matrix.nnz:
        raise ValueError(f"it is {symmetry}, yet lists an entry twice. Keep one triangle, or call it general")
    return matrix


def _in_plain_form(data: bytes, layout: str, field: str) -> tuple[bytes, bytes]:
    """The header and the entries, checked and spelt as SciPy needs them.

    SciPy reads as much of a line as it can and ignores the rest, so that 1,5 and 1D+03 would both be 1.
    """
    header = _MARKET_HEADER.match(data)
    assert header
    # Fortran writes 1e+3 as 1D+03.
    body = data[header.end() :].translate(bytes.maketrans(b"dD", b"ee"))
    indices, values = 2 * (layout != "array"), {"pattern": 0, "complex": 2}.get(field, 1)
    entry = rb"[ \t]++".join([rb"\d++"] * indices + [_MARKET_VALUE] * values)
    entries = re.match(rb"(?:[ \t]*+(?:%s[ \t]*+)?+\r?+(?:\n|\Z))*+" % entry, body)
    assert entries
    if (start := header.end() + entries.end()) < len(data):
        line, text = data.count(b"\n", 0, start) + 1, data[start : start + 80].splitlines()[0].decode(errors="replace")
        raise ValueError(f"line {line}, {quoted(text)}, is no entry of a {field} matrix in {layout} form")
    return re.sub(rb"(?i)\b(unsigned-)?integer\b", b"real", header[0]), body.replace(b"+", b"")


def _require_room(rows: int, cols: int = 1, *, entries: int) -> None:
    # Even an empty row or column takes its place in y, in the coefficients and in a solver's work vectors.
    limits.require_memory(32 * (rows + cols + entries), f"its {rows:,} x {cols:,} matrix")
