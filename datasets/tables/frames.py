"""Tables whose columns come with types: DataFrames, and Parquet, Stata and ARFF files."""

import io
import json
import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from .. import limits
from ..settings import Settings
from ..wording import listed
from .table import Table, named_columns
from .text import decode

_ARFF_TYPES = re.compile(r"""(?im)^([ \t]*@attribute\s+(?:'.*?'|".*?"|[^\s'"]+)\s+)(?:date|integer)\b.*""")
_ARFF_DTYPES = {"NUMERIC": pl.Float64, "REAL": pl.Float64, "STRING": pl.String}


def read_parquet(data: bytes, name: str) -> Table:
    try:
        frame = pl.scan_parquet(io.BytesIO(data))
        # Runs of equal values take next to no room in the file, so its size says little.
        rows, cols = frame.select(pl.len()).collect().item(), len(frame.collect_schema())
        limits.require_columns(cols, name)
        limits.require_memory(3 * 8 * rows * cols, f"{name}, of {rows:,} x {cols:,},")
        cells = frame.collect()
        pandas = json.loads(pl.read_parquet_metadata(io.BytesIO(data)).get("pandas", "{}"))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise ValueError(f"{name} cannot be read as Parquet: {error}") from error
    index = [column for column in cells.columns if column in pandas.get("index_columns", ())]
    types = {column.get("field_name"): column for column in pandas.get("columns", ())}
    cells = cells.drop(index)
    table = _table(name, cells.columns, (_restored(each, types.get(each.name, {})) for each in cells), rows, "Parquet")
    named = [column for column in index if not column.startswith("__index_level_")]
    return table.noting(f"Left out, as the DataFrame's index: {listed(named)}.") if named else table


def _restored(cells: pl.Series, pandas: Mapping[str, str]) -> pl.Series:
    """Parquet stores periods, and categories that are numbers, as plain numbers. pandas notes what they were."""
    if pandas.get("numpy_type", "").startswith("period["):
        import pandas as pd

        ordinals = cells.to_physical().fill_null(np.iinfo(np.int64).min).to_numpy()
        return _from_pandas(pd.Series(pd.arrays.PeriodArray(ordinals, pd.PeriodDtype(pandas["numpy_type"]))))
    is_category = pandas.get("pandas_type") == "categorical" and not cells.dtype.is_nested()
    return cells.cast(pl.String).cast(pl.Categorical) if is_category else cells


def read_stata(data: bytes, name: str) -> Table:
    import pandas as pd

    try:
        frame = pd.read_stata(io.BytesIO(data))
    except (ValueError, KeyError, struct.error) as error:
        raise ValueError(f"{name} cannot be read as Stata data: {' '.join(str(error).split())}") from error
    # Where only some numbers have a label, as 999 for "refused", the column is no category.
    mixed = [
        column
        for column, cells in frame.select_dtypes("category").items()
        if "mixed" in cells.cat.categories.inferred_type
    ]
    return from_frame(frame.astype(dict.fromkeys(mixed, object)), name, "Stata data")


def read_arff(data: bytes, name: str, settings: Settings) -> Table:
    import arff

    # The library knows no dates, and would cut 1.5 to an integer. As text, both are read like any other column.
    text = _ARFF_TYPES.sub(r"\1string", decode(data, name, settings["encoding"])[0].decode())
    try:
        content = arff.loads(text)
    except arff.ArffException as error:
        raise ValueError(f"{name} cannot be read as ARFF: {error}") from error
    headings, kinds = zip(*content["attributes"], strict=True)
    cells = (
        pl.Series([row[index] for row in content["data"]], dtype=_ARFF_DTYPES.get(str(kind), pl.Categorical))
        for index, kind in enumerate(kinds)
    )
    return _table(name, headings, cells, len(content["data"]), "ARFF")


def from_frame(frame: Any, name: str = "DataFrame", form: str = "a DataFrame") -> Table:
    """A polars or pandas DataFrame. The index of the latter is not a column."""
    cells = frame if isinstance(frame, pl.DataFrame) else _columns_of(frame)
    return _table(name, list(map(str, frame.columns)), cells, len(frame), form)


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
        dtype = np.asarray(column.array[:0]).dtype if kind == "f" else np.float64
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
