"""Matrix Market, .npz and .npy files."""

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

from . import files, limits
from .arrays import Matrix
from .identity import existing
from .wording import listed, quoted

_NPY = b"\x93NUMPY"
_MARKET_HEADER = re.compile(rb"(?:\s*%.*\n)*\s*.*")
_MARKET_VALUE = rb"[-+]?+(?:(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+|(?i:nan|inf(?:inity)?))"


def read_pair(path: Path, rhs: str | Path | None) -> tuple[Matrix, Matrix | None]:
    """The matrix in `path`, and the right-hand side from `rhs`, else from the same file, else None."""
    arrays = _read(path)
    X = _pick(arrays, ("x", "a"), 2)
    if X is None:
        raise ValueError(f"{path.name} holds {_described(arrays)}. Name the matrix X and the right-hand side y.")
    if rhs is not None:
        arrays = _read(existing(rhs))
    else:
        arrays = {name: array for name, array in arrays.items() if array is not X}
    y = next(iter(arrays.values())) if len(arrays) == 1 else _pick(arrays, ("y", "b"), 1)
    if y is None and (arrays or rhs is not None):
        raise ValueError(f"Which of {_described(arrays)} is the right-hand side? Name it y, or pass it with --rhs.")
    return X, y


def _pick(arrays: dict[str, Matrix], names: tuple[str, ...], dimensions: int) -> Matrix | None:
    """The array with one of the usual names, or else the only one of that many dimensions."""
    fitting = {name: array for name, array in arrays.items() if dimensions <= array.ndim <= 2}
    found = [array for name, array in fitting.items() if name.lower() in names] or list(fitting.values())
    return found[0] if len(found) == 1 else None


def _described(arrays: dict[str, Matrix]) -> str:
    return listed([f"{name} {array.shape}" for name, array in arrays.items()]) or "nothing"


def _read(path: Path) -> dict[str, Matrix]:
    if path.suffix == ".npy" and (size := path.stat().st_size):
        # Straight into its array, so that the memory is needed once.
        limits.require_memory(size, f"Reading {path.name}")
        with path.open("rb") as file, _named_faults(path):
            if file.peek(len(_NPY)).startswith(_NPY):
                return {"an array": _read_npy(file, size)}
    data = files.read_bytes(path).removeprefix(codecs.BOM_UTF8)
    with _named_faults(path):
        if data.startswith(files.ZIP):
            return _read_npz(data)
        if data.startswith(_NPY):
            return {"an array": _read_npy(io.BytesIO(data), len(data))}
        if data.lstrip().lower().startswith(b"%%matrixmarket"):
            return {"a matrix": _read_market(data.lstrip())}
        if len(data.split(maxsplit=1)) and not path.name.lower().count(".mtx"):
            return {"a list of numbers": np.loadtxt(io.BytesIO(data), ndmin=1)}
        raise ValueError("it does not begin with %%MatrixMarket")


@contextmanager
def _named_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError, KeyError, *files.DAMAGE) as error:
        raise ValueError(f"{path.name} cannot be read as a matrix: {str(error).rstrip('.')}.") from error


def _read_npz(data: bytes) -> dict[str, Matrix]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        arrays = {
            member.filename.removesuffix(".npy"): _read_npy(archive.open(member), member.file_size)
            for member in archive.infolist()
        }
    if not {"format", "shape", "data"} <= arrays.keys():
        return arrays
    from scipy.sparse import load_npz

    _require_room(*arrays["shape"].tolist()[:2], entries=arrays["data"].size)
    matrix = load_npz(io.BytesIO(data))
    if hasattr(matrix, "check_format"):
        # SciPy's routines trust the indices, and would read out of bounds.
        matrix.check_format(full_check=True)
    return {"a sparse matrix": matrix}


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
    matrix = mmread(io.BytesIO(_with_plain_entries(data, layout, field)), spmatrix=False)
    if symmetry != "general" and layout != "array" and matrix.tocsr().nnz < matrix.nnz:
        raise ValueError(f"it is {symmetry}, yet lists an entry twice. Keep one triangle, or call it general")
    return matrix


def _with_plain_entries(data: bytes, layout: str, field: str) -> bytes:
    """SciPy reads as much of a line as it can and ignores the rest, so that 1,5 and 1D+03 would both be 1."""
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
    return re.sub(rb"(?i)\binteger\b", b"real", header[0]) + body


def _require_room(rows: int, cols: int = 1, *, entries: int) -> None:
    # Even an empty row or column takes its place in y, in the coefficients and in a solver's work vectors.
    limits.require_memory(32 * (rows + cols + entries), f"its {rows:,} x {cols:,} matrix")
