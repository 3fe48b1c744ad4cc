"""Tables whose columns come with types: DataFrames, and Parquet, Stata and ARFF files."""

import io
import json
import re
import struct
import warnings
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from .. import limits
from ..settings import Settings
from ..wording import listed
from .table import Table, named_columns
from .text import decode

_ARFF_TYPES = re.compile(r"""(?im)^(@attribute (?:'.*?'|".*?"|[^\s'"{]+))[ \t]*(integer\b.*|date\b([^%\n]*).*)?""")
# Java's letters for a date, where strptime has others.
_DATE_CODES = {"yyy": "Y", "M": "m", "MM": "m", "MMM": "b", "mm": "M", "ss": "S", "SSS": "f", "hh": "I", "a": "p"}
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
    index = pandas.get("index_columns", ())
    types = {column.get("field_name"): column for column in pandas.get("columns", ())}
    columns = {each.name: _restored(each, types.get(each.name, {})) for each in cells if each.name not in index}
    table = from_frame(pl.DataFrame(columns), name, "Parquet")
    names = (each["name"] if isinstance(each, dict) else each for each in index)  # a range is described, not stored
    named = [str(column) for column in names if column and not str(column).startswith("__index_level_")]
    return table.noting(f"Left out, as an index (reset_index() would keep it): {listed(named)}.") if named else table


def _restored(cells: pl.Series, pandas: Mapping[str, str]) -> pl.Series:
    """Parquet stores periods, and categories that are numbers, as plain numbers. pandas notes what they were."""
    if pandas.get("numpy_type", "").startswith("period["):
        import pandas as pd

        ordinals = cells.to_physical().fill_null(np.iinfo(np.int64).min).to_numpy()
        return _from_pandas(pd.Series(pd.arrays.PeriodArray(ordinals, pd.PeriodDtype(pandas["numpy_type"]))))
    is_category = pandas.get("pandas_type") == "categorical" and not cells.dtype.is_nested()
    return cells.cast(pl.String).cast(pl.Categorical) if is_category else cells


def read_stata(data: bytes, name: str, settings: Settings) -> Table:
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore"):  # that times with leap seconds stay numbers
            frame = pd.read_stata(io.BytesIO(data), convert_categoricals=False)
            numeric = [column.heading for column in from_frame(frame, name).find(settings["numeric"])]
            labelled = pd.read_stata(io.BytesIO(data), columns=list(frame.columns.drop(numeric)))
    except (ValueError, KeyError, struct.error) as error:
        cause = f"{name} cannot be read as Stata data: {' '.join(str(error).split()).split('. ')[0].rstrip('.')}."
        raise ValueError(f"{cause} To read a column without its value labels, pass --numeric.") from error
    for column, cells in labelled.select_dtypes("category").items():
        # Where only some numbers have a label, as 999 for "refused", the column is no category. A short scale is one.
        is_measure = "mixed" in cells.cat.categories.inferred_type and np.ptp(frame[column].dropna().astype(float)) > 10
        frame[column] = cells.astype(object) if is_measure else cells
    return from_frame(frame, name, "Stata data")


def read_arff(data: bytes, name: str, settings: Settings) -> Table:
    import arff

    text = decode(data, name, settings["encoding"])[0].decode()
    # The library wants single spaces, knows no dates, and would cut 1.5 to an integer.
    text = re.sub(r"(?im)^[ \t]*(@relation|@attribute)\s+", r"\1 ", text)
    forms = [re.sub(r"""^(['"])(.*)\1$""", r"\2", form.strip()) for *_, form in _ARFF_TYPES.findall(text)]
    try:
        content = arff.loads(_ARFF_TYPES.sub(lambda match: match[1] + (" string" if match[2] else " "), text))
        headings, kinds = zip(*content["attributes"], strict=True)
        columns = ([row[index] for row in content["data"]] for index in range(len(kinds)))
        cells = dict(zip(headings, map(_arff_cells, columns, kinds, forms), strict=True))
    except (arff.ArffException, ValueError, re.error) as error:
        raise ValueError(f"{name} cannot be read as ARFF: {error}") from error
    return from_frame(pl.DataFrame(cells), name, "ARFF")


def _arff_cells(cells: list[Any], kind: object, date_form: str) -> pl.Series:
    if not date_form:
        return pl.Series(cells, dtype=_ARFF_DTYPES.get(str(kind), pl.Categorical))
    form = re.sub(r"'(.*?)'|(\w)\2*", lambda run: run[1] or f"%{_DATE_CODES.get(run[0][:3], run[2])}", date_form)
    return pl.Series([cell and datetime.strptime(cell, re.sub("%[XZ]", "%z", form)) for cell in cells])


def from_frame(frame: Any, name: str = "DataFrame", form: str = "a DataFrame") -> Table:
    """A polars or pandas DataFrame. The index of the latter is not a column."""
    cells = frame if isinstance(frame, pl.DataFrame) else _columns_of(frame)
    return Table(name, named_columns(list(map(str, frame.columns)), cells, name), np.arange(1, len(frame) + 1), form)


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
    if kind in "Mm":
        return pl.Series(column.to_numpy(f"{kind}8[us]"))
    if kind == "c":
        raise ValueError(f'The column "{column.name}" holds complex numbers; least squares here takes real ones.')
    codes, values = (column.astype("string") if column.dtype == object else column).factorize()
    # A gap has the code -1.
    cells = pl.Series([*map(str, values.tolist()), None], dtype=pl.String).gather(codes)
    return cells.cast(pl.Categorical) if column.dtype.name == "category" else cells
