"""Build the table that an author chose: from `lsqbench.latex_table`, or a study's `[[table]]`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, product
from typing import Any, TypeAlias

import pandas as pd

from lsqbench.common.text import comma_separated, printable
from lsqbench.reports import wording
from lsqbench.reports.charts.scales import is_numeric
from lsqbench.reports.document import Cell, LatexHeader, Number, Table, Text, Value
from lsqbench.reports.latex import as_latex, number_as_latex

from ..model.repeats import band_of
from ..model.report_specs import TableSpec, as_names
from ..model.rows import TABLE_COLUMNS
from ..model.status import CaseStatus
from .author_labels import label_of_solver, label_of_value, require_known_keys
from .case_text import BAND_SHARE, NOT_RIGHT, capitalized, has_answer, result_of
from .cells import ERRORS, MEASURES, with_setup
from .charts.quantities import quantity_of
from .report_data import Case, ReportData
from .selection import Selection, show_value

# The values that head one row, or one group of columns.
Key: TypeAlias = tuple[Any, ...]

_DAGGER = "\N{DAGGER}"
# These say for themselves how right an answer is. Any other measure of one that is not right gets a dagger.
_SHOW_ACCURACY = (*ERRORS, "digits", "worst_digits", "certified_digits", "fitted_error", "success_rate")
_HEADINGS = {"slowdown": "Against the best", "success_rate": "Success rate", "cond": "Condition", "cols": "Columns"}


def chosen_table(data: ReportData, spec: TableSpec) -> Table:
    """A row for each combination of `spec.rows`, and a column for each of `spec.columns` and each value.

    Raises:
        ValueError: If a column is unknown, or a cell would hold more than one case.
    """
    rows, columns = as_names(spec.rows), as_names(spec.columns)
    require_known_keys(spec.labels, Selection(data), [])
    selection = Selection(data, spec.where)
    selection.require_columns([*rows, *columns, *as_names(spec.values), *spec.formats])
    selection.refuse_measures_for_settings([*rows, *columns])
    selection.require_values([], some=[*rows, *columns, *as_names(spec.values)])
    cases = selection.cases
    _require_one_case_a_cell(selection, [*rows, *columns])
    by_cell = {(_key(case, rows), _key(case, columns)): case for case in cases.to_dict("records")}

    values = with_setup(as_names(spec.values))
    with_a_setup = {column for (_, column), case in by_cell.items() if case["setup_seconds"] >= 0}
    body_columns = [
        (column, value)
        for column, value in product(_keys(cases, columns), values)
        if value in as_names(spec.values) or column in with_a_setup
    ]
    body: list[list[Cell]] = []
    previous: Key = ()
    for row in _keys(cases, rows):
        cells = [_cell(data, spec, by_cell.get((row, column)), value) for column, value in body_columns]
        body.append([*_row_headings(spec, rows, row, previous), *cells])
        previous = row

    stacks = [[_name_heading(spec, name)] for name in rows]
    has_one_value = len({value for _, value in body_columns}) == 1
    for column, value in body_columns:
        above = [_column_heading(spec, name, each) for name, each in zip(columns, column, strict=True)]
        stacks.append(above if has_one_value and columns else [*above, _name_heading(spec, value)])
    headers = [", ".join(part.text for part in stack) for stack in stacks]
    caption = _caption(data, spec, body, values[0] if has_one_value and columns else None)
    return Table(headers, body, caption, f"table-{spec.name}", latex_headers=_latex_headers(stacks))


def _require_one_case_a_cell(selection: Selection, headings: list[str]) -> None:
    cases = selection.cases
    if not cases.duplicated(headings).any():
        return
    cells = cases.groupby(headings, dropna=False)
    planned = [name for name in dict.fromkeys(selection.planned_columns) if name in cases and name not in headings]
    varied = [name for name in planned if cells[name].nunique(dropna=False).max() > 1]
    # A setting is easier to name than the label that holds it.
    varied = [name for name in varied if name not in ("problem", "method")] or varied
    raise ValueError(
        f"A cell would hold several cases, which differ in: {comma_separated(varied)}. "
        "Add to the rows or columns, or filter."
    )


def _key(case: Case, names: Sequence[str]) -> Key:
    return tuple(None if pd.isna(case[name]) else case[name] for name in names)


def _keys(cases: pd.DataFrame, names: list[str]) -> list[Key]:
    """The combinations that occur, with numbers in rising order and names in the run's."""
    ranks = {name: cases[name] if is_numeric(cases[name]) else pd.factorize(cases[name])[0] for name in names}
    order = pd.DataFrame(ranks, cases.index).sort_values(names, kind="stable").index
    return list(dict.fromkeys(_key(case, names) for case in cases.loc[order].to_dict("records")))


def _name_heading(spec: TableSpec, column: str) -> Text:
    """A name that the user chose stays as typed, since `m` and `M` may be two things."""
    heading = capitalized(column.replace("_", " ")) if column in TABLE_COLUMNS else column
    heading = MEASURES[column][0] if column in MEASURES else _HEADINGS.get(column, heading)
    return Text(printable(heading), latex=spec.labels.get(column))


def _value_heading(spec: TableSpec, column: str, value: Any) -> Text:
    label = label_of_value(spec.labels, column, value)
    if value is None:
        return Text(wording.MISSING)
    if column == "solver":
        return Text(printable(value), latex=label_of_solver(spec.labels, value, lambda text: as_latex(printable(text))))
    if isinstance(value, str | bool):
        return Text(printable(show_value(value)), latex=label)
    text = format(value, spec.formats[column]) if column in spec.formats else _in_full(value, column)
    return Text(text, value, latex=number_as_latex(text) if label is None else label)


def _in_full(value: float, column: str) -> str:
    """Headings must tell their values apart, so the usual short form serves only where it rounds nothing."""
    text = quantity_of(column).write(value)
    try:
        return text if float(text.replace(",", "")) == value else show_value(value)
    except ValueError:  # It has a unit.
        return text


def _column_heading(spec: TableSpec, column: str, value: Any) -> Text:
    """Above a column, nothing else says what a number is."""
    heading = _value_heading(spec, column, value)
    if isinstance(value, str) or label_of_value(spec.labels, column, value) is not None:
        return heading
    name = _name_heading(spec, column)
    return Text(f"{name.text} = {heading.text}", latex=f"{as_latex(name)} = {as_latex(heading)}")


def _row_headings(spec: TableSpec, names: Sequence[str], row: Key, previous: Key) -> list[Text]:
    """In LaTeX a heading is not repeated under itself. The page keeps it, since its rows can be sorted."""
    headings = [_value_heading(spec, name, value) for name, value in zip(names, row, strict=True)]
    return [
        replace(heading, latex="") if row[:depth] == previous[:depth] else heading
        for depth, heading in enumerate(headings, 1)
    ]


def _latex_headers(stacks: list[list[Text]]) -> list[list[LatexHeader]]:
    """Turn each column's headings, from the top down, into rows in which equal neighbours share a heading."""
    height = max(map(len, stacks))
    padded = [[None] * (height - len(stack)) + stack for stack in stacks]
    rows = []
    for depth in range(1, height):
        row = []
        for above, columns in groupby(stack[:depth] for stack in padded):
            count = len(list(columns))
            row += [LatexHeader("")] * count if above[-1] is None else [LatexHeader(as_latex(above[-1]), count)]
        rows.append(row)
    return [*rows, [LatexHeader(as_latex(stack[-1])) for stack in stacks]]


def _cell(data: ReportData, spec: TableSpec, case: Case | None, column: str) -> Value:
    if case is None:
        return ""
    value = case[column]
    if pd.isna(value) or value == math.inf:
        # An answer of NaNs has 0 digits, but no error: a dash would hide that it failed.
        is_usable = has_answer(case) and case["status"] not in (CaseStatus.WRONG, CaseStatus.DIVERGED)
        return wording.MISSING if is_usable and pd.isna(value) else str(case["status"])
    if not isinstance(value, int | float) or isinstance(value, bool):
        return printable(show_value(value))

    def write(number: float) -> str:
        if math.isinf(number):
            return "failed"
        return format(number, spec.formats[column]) if column in spec.formats else quantity_of(column).write(number)

    text = write(value)
    latex = number_as_latex(text)
    if column not in _SHOW_ACCURACY and result_of(data, case, data.digits) in NOT_RIGHT:
        text += _DAGGER
        latex += r"\textsuperscript{\dag}"
    band = [case.get(edge, math.nan) for edge in band_of(column)]
    if spec.spread and not any(map(math.isnan, band)):
        text += f" [{', '.join(map(write, band))}]"
        latex += f" [{', '.join(number_as_latex(write(edge)) for edge in band)}]"
    return Number(text, value, latex=latex)


def _caption(data: ReportData, spec: TableSpec, body: list[list[Cell]], unnamed_value: str | None) -> str:
    """`unnamed_value` is what the cells hold, if no heading says so."""
    sentences = [printable(spec.caption)]
    if unnamed_value:
        sentences.append(f"{_name_heading(spec, unnamed_value).text}.")
    if data.repeats > 1:
        sentences.append(
            f"Medians of {data.repeats:,} repeats{f', with {BAND_SHARE} in brackets' if spec.spread else ''}."
        )
    if any(isinstance(cell, Number) and _DAGGER in cell.text for row in body for cell in row):
        sentences.append(f"{_DAGGER} marks an answer that is not right at {data.digits:g} digits.")
    return " ".join(filter(None, sentences))
