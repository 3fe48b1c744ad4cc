"""From a file or a DataFrame to a problem."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import files
from ..formats import MATRIX_FORMATS, Format, format_of
from ..problem import Problem
from ..settings import COLUMN_LISTS, Settings
from ..units import Kind
from ..wording import counted, listed, quoted
from .assembly import in_parallel
from .columns import read_numbers
from .delimited import read_delimited
from .design import encode
from .frames import from_frame, read_arff, read_parquet, read_stata
from .labels import Labels, read_labels
from .layout import YEARS
from .margins import is_blank, is_empty, summing_rows, without_margins
from .table import Column, Table
from .values import Numbers


def load_table(source: Any, settings: Settings) -> Problem:
    """`source` is a path or a DataFrame."""
    table = _read_file(source, settings) if isinstance(source, Path) else from_frame(source)
    if settings["decimal"] and not table.decimal:
        table = replace(table, decimal=settings["decimal"], trusts_points=settings["decimal"] == ".")
    table = without_margins(table)
    if not table.rows:
        raise ValueError(f"{table.name} has no rows of data.")
    if settings["target"] is None:
        raise ValueError(f"Say which column of {table.name} to predict, with --target. {table.choices()}")
    columns = [column for column in table.columns if column.heading or not is_empty(column.cells)]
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


def _read_file(path: Path, settings: Settings) -> Table:
    data = files.read_bytes(path)
    match format_of(data):
        case Format.PARQUET:
            return read_parquet(data, path.name)
        case Format.ARFF:
            return read_arff(data, path.name, settings)
        case Format.STATA:
            return read_stata(data, path.name, settings)
        case Format.ZIP | Format.OLD_EXCEL:
            from .excel import read_workbook

            return read_workbook(data, path.name, settings)
        case form if form in MATRIX_FORMATS:
            raise ValueError(f"{path.name} holds a matrix, not a table. Unpack it, or save it as a file of its own.")
    return read_delimited(data, path.name, settings)


def _with_full_names(table: Table, settings: Settings) -> Settings:
    """The settings, with each column that they name or number under the table's own name for it."""
    target = table.find([settings["target"]], "target")[0].name
    named = {option: {column.name for column in table.find(settings[option])} for option in COLUMN_LISTS}
    if target in named["drop"] | named["categorical"]:
        raise ValueError(f"{table.name}: {quoted(target)} is the target, so it cannot be dropped or categorical.")
    # Nobody predicts a code, so the target's zeros are padding.
    return {**settings, **named, "target": target, "numeric": {target, *named["numeric"]}}


def _read_target(table: Table, settings: Settings) -> tuple[Table, Numbers]:
    """The target, and the table without the rows that lack it."""
    column = next(column for column in table.columns if column.name == settings["target"])
    if (target := read_numbers(table, column, settings)) is None:
        examples = listed(list(map(quoted, column.cells.drop_nulls().unique(maintain_order=True)[:3])))
        cause = f"{table.name}: the target {quoted(column.name)} holds labels ({examples}), not numbers."
        raise ValueError(f"{cause} For a category of numbers, or Stata's codes, pass --numeric.")
    known = ~np.isnan(target.values)
    if not known.any():
        raise ValueError(f"{table.name}: the target {quoted(column.name)} has no values.")
    if missing := int(np.sum(~known)):
        table = table.keep(known).noting(f"Left out {counted(missing, 'row')} without a target.")
    return table, replace(target, values=target.values[known])


def _read_features(table: Table, settings: Settings) -> tuple[list[Numbers | Labels], dict[str, list[str]]]:
    """The features, and the names of the other columns under each reason for leaving them out."""
    has_header = any(column.heading for column in table.columns)

    def feature_or_reason(column: Column) -> Numbers | Labels | str | ValueError:
        try:
            return _read_feature(table, column, has_header, settings)
        except ValueError as error:
            return error

    columns = [column for column in table.columns if column.name != settings["target"]]
    results = in_parallel(feature_or_reason, columns, table.rows)
    if errors := [result for result in results if isinstance(result, ValueError)]:
        raise ExceptionGroup(f"Columns of {table.name} cannot be read.", errors)
    left_out: dict[str, list[str]] = {}
    for column, result in zip(columns, results, strict=True):
        if isinstance(result, str):
            left_out.setdefault(result, []).append(column.name)
    return [result for result in results if isinstance(result, Numbers | Labels)], left_out


def _read_feature(table: Table, column: Column, has_header: bool, settings: Settings) -> Numbers | Labels | str:
    if column.name in settings["drop"]:
        return "as asked"
    is_categorical = column.name in settings["categorical"]
    is_unnamed = has_header and not is_categorical and column.heading in ("", "Unnamed: 0")
    if is_unnamed and 2 * is_blank(column.cells).sum() > table.rows:
        return "as remarks beside the table"
    if is_categorical or (read := read_numbers(table, column, settings)) is None:
        return read_labels(column, settings, table.name) or "as text that is nearly unique"
    if math.isnan(read.values[0]) and np.isnan(read.values).all():
        return "having no values"
    if is_unnamed and column.number == 1 and read.kind is Kind.NUMBER:
        whole_and_distinct = (read.values % 1 == 0).all() and len(np.unique(read.values)) == table.rows
        are_years = read.values.min() in YEARS and read.values.max() in YEARS
        return "as row numbers" if whole_and_distinct and not are_years else read
    return read
