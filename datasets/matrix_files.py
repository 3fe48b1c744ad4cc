"""Matrix Market, .npz and .npy files."""

import io
import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from . import files, limits
from .arrays import Matrix
from .identity import existing
from .wording import listed

_NPY = b"\x93NUMPY"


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
    data = files.read_bytes(path)
    try:
        if data.startswith(files.ZIP):
            return _read_npz(data)
        if data.startswith(_NPY):
            return {"an array": _read_npy(io.BytesIO(data), len(data))}
        if data.lstrip().lower().startswith(b"%%matrixmarket"):
            return {"a matrix": _read_market(data.lstrip())}
        if len(data.split(maxsplit=1)) and not path.name.lower().count(".mtx"):
            return {"a list of numbers": np.loadtxt(io.BytesIO(data), ndmin=1)}
        raise ValueError("it does not begin with %%MatrixMarket")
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

    rows, cols, entries, layout, _, symmetry = mminfo(io.BytesIO(data))
    entries = rows * cols if layout == "array" else entries
    # An entry takes two bytes or more, and a symmetric array stores half of them.
    if entries > len(data) * (1 if symmetry == "general" else 2):
        raise ValueError(f"its header claims {entries:,} entries, but the file has only {len(data):,} bytes")
    _require_room(rows, cols, entries=entries)
    return mmread(io.BytesIO(data), spmatrix=False)


def _require_room(rows: int, cols: int = 1, *, entries: int) -> None:
    # Even an empty row or column takes its place in y, in the coefficients and in a solver's work vectors.
    limits.require_memory(32 * (rows + cols + entries), f"its {rows:,} x {cols:,} matrix")
