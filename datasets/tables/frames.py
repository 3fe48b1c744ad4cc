"""Tables whose columns come with types: Parquet files and DataFrames."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from .. import limits
from .table import Table, named_columns


def read_parquet(data: bytes, name: str) -> Table:
    try:
        frame = pl.scan_parquet(io.BytesIO(data))
        # Runs of equal values take next to no room in the file, so its size says little.
        rows, cols = frame.select(pl.len()).collect().item(), len(frame.collect_schema())
        limits.require_columns(cols, name)
        limits.require_memory(3 * 8 * rows * cols, f"{name}, of {rows:,} x {cols:,},")
        cells = frame.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise ValueError(f"{name} cannot be read as Parquet: {error}") from error
    # pandas stores an unnamed index under this name.
    cells = cells.drop(column for column in cells.columns if column.startswith("__index_level_"))
    return _table(name, cells.columns, cells, cells.height, "Parquet")


def from_frame(frame: Any) -> Table:
    """A polars or pandas DataFrame. The index of the latter is not a column."""
    cells = frame if isinstance(frame, pl.DataFrame) else _columns_of(frame)
    return _table("DataFrame", list(map(str, frame.columns)), cells, len(frame), "a DataFrame")


def _table(name: str, headings: Sequence[str], cells: Iterable[pl.Series], rows: int, form: str) -> Table:
    return Table(name, named_columns(headings, cells, name), np.arange(1, rows + 1), form)


def _columns_of(frame: Any) -> list[pl.Series]:
    """Columns of floats are taken out together, since pandas is slow to hand them over one by one."""
    floats = [index for index, dtype in enumerate(frame.dtypes) if dtype == np.float64]
    arrays = dict(zip(floats, frame.iloc[:, floats].to_numpy().T, strict=True))
    return [
        pl.Series(arrays[index], nan_to_null=True) if index in arrays else _from_pandas(frame.iloc[:, index])
        for index in range(frame.shape[1])
    ]


def _from_pandas(column: Any) -> pl.Series:
    """Through NumPy, since polars' own conversion needs pyarrow and refuses mixed columns."""
    kind = column.dtype.kind
    if kind in "biu" and not column.hasnans:
        return pl.Series(column.to_numpy())
    if kind in "biuf":
        dtype = column.iloc[:0].to_numpy().dtype if kind == "f" else np.float64
        return pl.Series(column.to_numpy(dtype, na_value=np.nan), nan_to_null=True)
    if kind == "M":
        return pl.Series(column.to_numpy("datetime64[us]"))
    if kind == "m":
        return pl.Series(column.to_numpy("timedelta64[us]"))
    if kind == "c":
        raise ValueError(f'The column "{column.name}" holds complex numbers; least squares here takes real ones.')
    codes, values = (column.astype("string") if column.dtype == object else column).factorize()
    # A gap has the code -1.
    cells = pl.Series([*map(str, values.tolist()), None], dtype=pl.String).gather(codes)
    return cells.cast(pl.Categorical) if column.dtype.name == "category" else cells
