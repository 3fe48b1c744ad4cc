"""One figure for each solver on one problem. `cases` has a row a solver, with `status` and whether it is `right`."""

from collections.abc import Callable

import pandas as pd
from matplotlib.figure import Figure

from .. import wording
from . import scales
from .plot import Looks, Plot

ROW = 15.0


def times(title: str, cases: pd.DataFrame, looks: Looks, digits: float) -> Figure:
    plot = _rows(title, scales.durations(cases["seconds"], "time for one solve", most=6), cases)
    for row, case in enumerate(cases.to_dict("records")):
        plot.intervals(looks[case["solver"]], [row], [case["seconds_low"]], [case["seconds_high"]], upright=False)
    return _finish(plot, cases, cases["seconds"], wording.seconds, looks, digits)


def peak_memory(title: str, cases: pd.DataFrame, input_bytes: float, looks: Looks, digits: float) -> Figure:
    # A logarithmic axis has no zero, and the measure is good to a few pages at best.
    floor = 1e4
    peaks = cases["peak_bytes"].clip(lower=floor)
    x = scales.logarithmic(
        "peak memory above the inputs", [*peaks, input_bytes], lambda at: wording.size(at, scales.plain), most=6
    )
    plot = _rows(title, x, cases)
    plot.guide("size of the inputs", [input_bytes] * 2, [plot.y.low, plot.y.high], (5, 2))
    return _finish(plot, cases, peaks, lambda peak: ("" if peak > floor else "≤ ") + wording.size(peak), looks, digits)


def machine_share(title: str, label: str, cases: pd.DataFrame, looks: Looks, digits: float) -> Figure:
    """`cases` has `share`, of the rate that `label` names."""
    x = scales.linear(label, [0, 1, *cases["share"]], "{:.0%}".format, most=6)
    plot = _rows(title, x, cases)
    for row, case in enumerate(cases.to_dict("records")):
        look = looks[case["solver"]]
        plot.draw(look, [0, case["share"]], [row, row], color=look.colour, linewidth=2, solid_capstyle="butt")
    return _finish(plot, cases, cases["share"], lambda share: wording.significant(100 * share, 2) + "%", looks, digits)


def spread(title: str, label: str, cases: pd.DataFrame, truth: tuple[str, float], looks: Looks) -> Figure:
    """Several a solver: each `value` as a mark in the solver's row, and the true one as a line."""
    solvers = cases.drop_duplicates("solver")
    plot = _rows(title, scales.linear(label, [*cases["value"], truth[1]]), solvers, pitch=22)
    plot.guide(truth[0], [truth[1]] * 2, [plot.y.low, plot.y.high], (5, 2))
    for row, solver in enumerate(solvers["solver"]):
        plot.marks(looks[solver], cases.loc[cases["solver"] == solver, "value"], row, alpha=0.7)
    return plot.finish()


def _rows(title: str, x: scales.Scale, cases: pd.DataFrame, pitch: float = ROW) -> Plot:
    return Plot(title, x, scales.categories(cases["solver"], grid=True), height=pitch * max(len(cases), 2))


def _finish(
    plot: Plot, cases: pd.DataFrame, values: pd.Series, write: Callable[[float], str], looks: Looks, digits: float
) -> Figure:
    """Mark each value, and write it, or why there is none, at the right."""
    labels = values.map(write).where(values.notna(), cases["status"].replace("ok", "not measured"))
    plot.side_notes(list(labels))
    for row, (solver, value, right) in enumerate(zip(cases["solver"], values, cases["right"], strict=True)):
        plot.marks(looks[solver], value, row, right)
    if (values.notna() & ~cases["right"]).any():
        plot.explain_hollow(digits)
    return plot.finish()
