"""Make a problem of a table: read its cells, infer its columns' types, and encode them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lsqbench.common.inputs import require_same_order
from lsqbench.common.text import comma_separated, counted, quoted

from ..arrays import Array
from ..encode.pipeline import encode
from ..files.unpacking import read_bytes
from ..objective import checked_weights
from ..problem import Problem
from ..settings import COLUMN_LIST_SETTINGS, PREDICTION_SETTINGS, Settings, is_array
from ..transform import TableSource
from .infer.features import read_features, read_target
from .infer.totals import find_total_rows
from .infer.weights import describe_weights, read_weights
from .read.files import read_table_file
from .read.footers import without_footers
from .read.frames import read_frame
from .table import RawTable


def load_table(source: Any, settings: Settings) -> Problem:
    """Load the path of a table, or a DataFrame."""
    table = (
        read_table_file(read_bytes(source), source.name, settings) if isinstance(source, Path) else read_frame(source)
    )
    all_names = tuple(column.name for column in table.columns)
    table = _rows_of_data(table, settings)
    given_weights = None
    if is_array(settings["weights"]):
        given_weights = _weights_beside(source, table, settings["weights"])
        settings = {**settings, "weights": None}
    settings = _with_column_names(table, settings)
    table, target = read_target(table, settings)
    features, left_out_notes = read_features(table, settings)

    # Only the numbers show which rows are totals. Without those rows the features may be read differently.
    is_total = find_total_rows(table, features, target)
    if is_total.any():
        row_numbers = comma_separated(map(str, table.row_numbers[is_total]))
        table = table.filter_rows(~is_total).with_notes(f"Skipped as totals of other rows: row {row_numbers}.")
        target = replace(target, values=target.values[~is_total])
        features, left_out_notes = read_features(table, settings)
    weights = None if given_weights is None else given_weights[table.row_numbers - 1]
    if settings["weights"] is not None:
        weights = read_weights(table, settings)
    notes = [*table.notes, *left_out_notes, *describe_weights(weights, settings["weights"])]
    given = {key: settings[key] for key in (*PREDICTION_SETTINGS, "numeric") if settings[key] not in (None, ())}
    origin = TableSource(all_names, table.has_header, settings["weights"], table.separator, given)
    return encode(table.name, features, target, settings, notes, weights, origin)


def _weights_beside(source: Any, table: RawTable, weights: Any) -> Array:
    """Check an array of weights. Only in a DataFrame is it certain which row each belongs to."""
    if isinstance(source, Path):
        raise ValueError(f"The weights of {table.name} must be one of its columns. {table.describe_columns()}")
    require_same_order(source, weights, "weights")
    return checked_weights(weights, (len(source),), f"{table.name}: weights")


def _rows_of_data(table: RawTable, settings: Settings) -> RawTable:
    """The table without footers, empty rows and empty columns that have no name."""
    table = without_footers(table.with_decimal(settings["decimal"]))
    if not table.rows:
        raise ValueError(f"{table.name} has no rows of data.")
    if settings["target"] is None:
        message = f"Say which column of {table.name} to predict, with --target. {table.describe_columns()}"
        if not table.has_header:
            message += " If it is a matrix, name its right-hand side with --rhs."
        raise ValueError(message)
    columns = tuple(column for column in table.columns if not column.is_stray())
    size = f"{counted(table.rows, 'row')} and {counted(len(columns), 'column')}"
    return replace(table, columns=columns, notes=(f"Read {size} from {table.source_description}.", *table.notes))


def _with_column_names(table: RawTable, settings: Settings) -> Settings:
    """The settings, with the table's own name for each column that they name or number."""
    target = table.find_columns([settings["target"]], "target")[0].name
    names = {key: {column.name for column in table.find_columns(settings[key])} for key in COLUMN_LIST_SETTINGS}
    if target in names["drop"] or target in names["categorical"]:
        raise ValueError(f"{table.name}: {quoted(target)} is the target, so it cannot be dropped or categorical.")
    # Nobody predicts a postcode, so leading zeros in the target are padding.
    names["numeric"].add(target)
    weights = None
    if settings["weights"] is not None:
        weights = table.find_columns([settings["weights"]], "weights")[0].name
        if weights == target or weights in names["categorical"]:
            raise ValueError(
                f"{table.name}: {quoted(weights)} holds the weights, so it cannot be the target or categorical."
            )
        names["numeric"].add(weights)
    return {**settings, **names, "target": target, "weights": weights}
