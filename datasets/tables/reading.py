"""From a file or a DataFrame to a problem."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from .. import files
from ..problem import Problem
from ..settings import COLUMN_LISTS, Settings
from ..units import Kind
from ..wording import counted, listed, quoted
from .assembly import in_parallel
from .columns import as_labels, read_column
from .delimited import read_delimited
from .design import encode
from .frames import from_frame, read_parquet
from .labels import Labels
from .margins import is_blank, summing_rows, without_margins
from .table import Column, Table
from .values import Numbers

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_MANY_ROWS = 10_000
_NEARLY_UNIQUE = "as text that is nearly unique"


def load_table(source: Any, settings: Settings) -> Problem:
    """`source` is a path or a DataFrame."""
    return from_table(_read_file(source, settings) if isinstance(source, Path) else from_frame(source), settings)


def _read_file(path: Path, settings: Settings) -> Table:
    """By content: the extension is often wrong."""
    data = files.read_bytes(path)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] == b"\x15"):
        return read_parquet(data, path.name)
    if data.startswith((b"PK\x03\x04", _OLD_EXCEL)):
        from .excel import read_workbook

        return read_workbook(data, path.name, settings)
    if data.startswith((b"%%MatrixMarket", b"\x93NUMPY")):
        raise ValueError(f"{path.name} holds a matrix, not a table. Give it the extension .mtx or .npy.")
    return read_delimited(data, path.name, settings)


def from_table(table: Table, settings: Settings) -> Problem:
    table = without_margins(replace(table, decimal=table.decimal or settings["decimal"]))
    if not table.rows:
        raise ValueError(f"{table.name} has no rows of data.")
    if settings["target"] is None:
        raise ValueError(f"Say which column of {table.name} to predict, with --target. {table.choices()}")
    columns = [column for column in table.columns if column.heading or not is_blank(column.cells).all()]
    summary = f"Read {counted(table.rows, 'row')} and {counted(len(columns), 'column')} from {table.form}."
    table = replace(table, columns=tuple(columns), notes=(summary, *table.notes))

    settings = _with_full_names(table, settings)
    table, target = _read_target(table, settings)
    features, left_out = _read_features(table, settings)
    if (totals := summing_rows(table, features, target)).any():
        numbers = listed([str(number) for number in table.row_numbers[totals]])
        table = table.keep(~totals).noting(f"Skipped as totals of other rows: row {numbers}.")
        target = replace(target, values=target.values[~totals])
        features, left_out = _read_features(table, settings)
    notes = [*table.notes, *(f"Left out, {reason}: {listed(names)}." for reason, names in left_out.items())]
    return encode(table.name, features, target, settings, notes)


def _with_full_names(table: Table, settings: Settings) -> Settings:
    """The settings, with each column that they name or number under the table's own name for it."""
    target = table.find([settings["target"]])[0].name
    named = {option: {column.name for column in table.find(settings[option])} for option in COLUMN_LISTS}
    if target in named["drop"] | named["categorical"]:
        raise ValueError(f"{table.name}: {quoted(target)} is the target, so it cannot be dropped or categorical.")
    # Nobody predicts a code, so the target's zeros are padding.
    return {**settings, **named, "target": target, "numeric": {target, *named["numeric"]}}


def _read_target(table: Table, settings: Settings) -> tuple[Table, Numbers]:
    """The target, and the table without the rows that lack it."""
    column = next(column for column in table.columns if column.name == settings["target"])
    target = read_column(table, column, settings)
    if isinstance(target, Labels):
        examples = listed([quoted(level) for level in target.levels], 3)
        raise ValueError(f"{table.name}: the target {quoted(column.name)} holds labels ({examples}), not numbers.")
    known = ~np.isnan(target.values)
    if not known.any():
        raise ValueError(f"{table.name}: the target {quoted(column.name)} has no values.")
    if known.all():
        return table, target
    table = table.keep(known).noting(f"Left out {counted(int(np.sum(~known)), 'row')} without a target.")
    return table, replace(target, values=target.values[known])


def _read_features(table: Table, settings: Settings) -> tuple[list[Numbers | Labels], dict[str, list[str]]]:
    """The features, and the names of the other columns under each reason for leaving them out."""
    has_header = any(column.heading for column in table.columns)

    def feature_or_reason(column: Column) -> Numbers | Labels | str:
        if column.name in settings["drop"]:
            return "as asked"
        if column.name in settings["categorical"]:
            return as_labels(column, settings)
        return _as_found(table, column, has_header, settings)

    columns = [column for column in table.columns if column.name != settings["target"]]
    features: list[Numbers | Labels] = []
    left_out: dict[str, list[str]] = {}
    for column, read in zip(columns, in_parallel(feature_or_reason, columns, table.rows), strict=True):
        if isinstance(read, str):
            left_out.setdefault(read, []).append(column.name)
        else:
            features.append(read)
    return features, left_out


def _as_found(table: Table, column: Column, has_header: bool, settings: Settings) -> Numbers | Labels | str:
    is_unnamed = has_header and column.heading in ("", "Unnamed: 0")
    if is_unnamed and 2 * is_blank(column.cells).sum() > table.rows:
        return "as remarks beside the table"
    if table.rows > _MANY_ROWS and _is_free_text(table, column, settings):
        return _NEARLY_UNIQUE
    read = read_column(table, column, settings)
    if isinstance(read, Labels):
        return _NEARLY_UNIQUE if read.is_nearly_unique else read
    if math.isnan(read.values[0]) and np.isnan(read.values).all():
        return "having no values"
    if is_unnamed and column.number == 1 and read.kind is Kind.NUMBER:
        whole_and_distinct = (read.values % 1 == 0).all() and len(np.unique(read.values)) == table.rows
        return "as row numbers" if whole_and_distinct else read
    return read


def _is_free_text(table: Table, column: Column, settings: Settings) -> bool:
    """A sample spares a long column of names or remarks the search for a number or a date in each of its cells."""
    cells = column.cells
    if cells.dtype != pl.String or 2 * (sample := cells.gather_every(table.rows // 500)).n_unique() < len(sample):
        return False
    with suppress(ValueError):
        read = read_column(table, replace(column, cells=sample), settings)
        return isinstance(read, Labels) and 2 * cells.is_unique().sum() > cells.count()
    return False
