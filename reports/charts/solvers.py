"""A row for each solver on one problem.

`cases` has a row a solver, with its `status` and the threshold that it is `right_to`.
"""

from collections.abc import Callable
from typing import Any

import pandas as pd

from .. import wording
from ..document import Thresholds
from . import scales
from .drawing import Drawing
from .plot import Looks, Plot

_ROW = 15.0


def times(title: str, cases: pd.DataFrame, looks: Looks, digits: Thresholds) -> Drawing:
    x = scales.durations(cases["seconds"], "time for one solve", most=6)
    plot = _marked(title, x, cases, cases["seconds"], wording.seconds, looks, digits)
    for row, case in enumerate(cases.to_dict("records")):
        plot.intervals(looks[case["solver"]], [row], [case["seconds_low"]], [case["seconds_high"]], upright=False)
    return plot.finish()


def peak_memory(title: str, cases: pd.DataFrame, input_bytes: float, looks: Looks, digits: Thresholds) -> Drawing:
    # A logarithmic axis has no zero, and the measure is good to a few pages at best.
    floor = 1e4
    peaks = cases["peak_bytes"].clip(lower=floor)
    x = scales.logarithmic(
        "peak memory above the inputs", [*peaks, input_bytes], lambda at: wording.size(at, scales.plain), most=6
    )
    plot = _marked(title, x, cases, peaks, lambda peak: "≤ " * (peak == floor) + wording.size(peak), looks, digits)
    plot.guide("size of the inputs", input_bytes, [plot.y.low, plot.y.high], (5, 2))
    return plot.finish()


def machine_share(title: str, label: str, cases: pd.DataFrame, looks: Looks, digits: Thresholds) -> Drawing:
    """`cases` has `share`, of the rate that `label` names."""
    x = scales.linear(label, [0, 1, *cases["share"]], "{:.0%}".format, most=6)
    plot = _marked(title, x, cases, cases["share"], _percent, looks, digits)
    for row, (solver, share) in enumerate(zip(cases["solver"], cases["share"], strict=True)):
        plot.curve(looks[solver]._replace(dashes=()), [0, share], row, width=2)
    return plot.finish()


def spread(title: str, label: str, cases: pd.DataFrame, truth: tuple[str, float], looks: Looks) -> Drawing:
    """Several a solver: each `value` as a mark in the solver's row, and the true one as a line."""
    solvers = cases["solver"].drop_duplicates()
    plot = _rows(title, scales.linear(label, [*cases["value"], truth[1]]), solvers, pitch=22)
    plot.guide(truth[0], truth[1], [plot.y.low, plot.y.high], (5, 2))
    for row, solver in enumerate(solvers):
        plot.marks(looks[solver], cases.loc[cases["solver"] == solver, "value"], row, opacity=0.7)
    return plot.finish()


def _rows(title: str, x: scales.Scale, solvers: pd.Series, pitch: float = _ROW, **options: Any) -> Plot:
    return Plot(title, x, scales.categories(solvers, grid=True), height=pitch * max(len(solvers), 2), **options)


def _marked(
    title: str,
    x: scales.Scale,
    cases: pd.DataFrame,
    values: pd.Series,
    write: Callable[[float], str],
    looks: Looks,
    digits: Thresholds,
) -> Plot:
    """Mark each value, and write it, or why there is none, at the right."""
    notes = values.map(write).where(values.notna(), cases["status"].replace("ok", "not measured"))
    plot = _rows(title, x, cases["solver"], digits=digits, side_notes=list(notes))
    for row, (solver, value, right_to) in enumerate(zip(cases["solver"], values, cases["right_to"], strict=True)):
        plot.marks(looks[solver], value, row, right_to)
    plot.explain_hollow(cases["right_to"][values.notna()])
    return plot


def _percent(share: float) -> str:
    return wording.significant(100 * share, 2) + "%"
