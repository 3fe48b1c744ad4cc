"""Draw any two columns of cases or traces against each other. `lsqbench.plot` and the report's charts both use this."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lsqbench.reports.charts.points import draw_points
from lsqbench.reports.charts.scales import is_numeric
from lsqbench.reports.styles import Style

from ...model.repeats import band_of
from ...model.rows import CASE_KEY
from ...model.status import CaseStatus
from ..case_text import BAND_SHARE, case_tooltip, plus_setup, tooltip
from ..cells import TIMES
from ..report_data import ReportData, records_of
from .quantities import TRACE_TIME, quantity_of

# For the x and the y axis: "linear", "log", or None for the scale that suits the column.
Scales: TypeAlias = tuple[str | None, str | None]

# The columns that every tooltip of a case shows already.
_IN_TOOLTIP = ("solver", "problem", "dataset", "rows", "cols", "cond", "threads", "seconds", "digits", "status")
_IN_ITERATE_TOOLTIP = ("iteration", "passes", "seconds", "digits")
_MARKERS_PER_TRACE = 12
# A diverging solver leaves the chart at this many times the worst first iterate, so that it does not flatten the rest.
_DIVERGENCE_FACTOR = 100


def draw_cases(
    ax: Axes,
    data: ReportData,
    cases: pd.DataFrame,
    x: str,
    y: str,
    *,
    is_sweep: bool,
    join: bool = False,
    styles: Mapping[str, Style] | None = None,
    remarks: Mapping[str, str] | None = None,
    scales: Scales = (None, None),
) -> None:
    """Draw a marker for each case. Each solver's markers are joined in a sweep along a number, or if `join` is set.

    If `cases` has a column `series`, that names the lines in place of the solver, and `styles` has their styles. A case
    without an x, as for a setting that its solver does not have, is a level line.
    """
    if y in ("setup_seconds", "iterations", *data.run.reported.values()):
        # A solver that never has this number is no part of the chart. It must not read as one without a result.
        cases = cases[cases.groupby("solver")[y].transform("count") > 0]
    points = _case_points(cases, x, y)
    if is_sweep:
        points["level"] = cases[x].isna()
    are_numbers = is_numeric(cases[x]) and is_numeric(cases[y])
    if are_numbers and (is_sweep or join):
        # Times compare only on one machine, and digits only if they are counted on the same basis.
        comparable = "digits_basis" if "digits" in y else "machine"
        alike = cases.groupby(points["series"])[comparable].transform(lambda column: column.ffill().bfill())
        points["segment"] = cases["dataset"].astype(str) + " " + alike.fillna("").astype(str)
        points = points.sort_values("x", kind="stable")
    styles = styles or data.styles
    order = {series: index for index, series in enumerate(styles)}
    if are_numbers:
        points = points.sort_values("series", key=lambda column: column.map(order), kind="stable")
    quantities = quantity_of(x, scales[0]), quantity_of(y, scales[1])
    remarks = _with_setup(remarks or {}, cases, x, y)
    draw_points(ax, points, quantities, styles, data.thresholds, is_sweep=is_sweep, remarks=remarks)


def draw_traces(
    ax: Axes,
    data: ReportData,
    cases: pd.DataFrame,
    x: str,
    y: str,
    *,
    with_levels: bool = True,
    styles: Mapping[str, Style] | None = None,
    scales: Scales = (None, None),
    cut_divergence: bool = False,
) -> None:
    """Draw the traces of these cases, each of which is a series as in `draw_cases`.

    A case without a trace is a point against time, and against anything else a level line. One that failed and has
    nothing to draw is named in the legend, with its status.

    Args:
        cut_divergence: Let a solver that diverged leave the chart.
    """
    cases = cases.assign(series=cases.get("series", cases["solver"]))
    shown = list(dict.fromkeys([*_IN_ITERATE_TOOLTIP, x, y]))
    traces = pd.concat(map(data.traces, cases["group"].unique())).filter([*CASE_KEY, *shown, *band_of(y)])
    traces = traces.merge(cases[[*CASE_KEY, "series"]])
    direct = cases[~cases["series"].isin(traces["series"])]
    quantities = [quantity_of(name, scale) for name, scale in zip((x, y), scales, strict=True)]
    if x == "seconds":
        quantities[0] = replace(quantities[0], label=TRACE_TIME.label)
    traces = traces[np.isfinite(traces[x]) & np.isfinite(traces[y])]
    # The start is at no time and no pass, and a cost can round to the least. An error of 0 keeps its place.
    if quantities[0].is_log(traces[x]):
        traces = traces[traces[x] > 0]
    if y in ("excess_cost", "seconds") and quantities[1].log:
        traces = traces[traces[y] > 0]

    ceiling = _ceiling(traces, cases, y) if cut_divergence else np.inf
    is_marked = _spread_markers(traces, x, is_log=quantities[0].is_log(traces[x])) & (traces[y] <= ceiling)
    tooltips = [_iterate_tooltip(iterate, shown) for iterate in traces[is_marked].to_dict("records")]
    points = pd.DataFrame({"series": traces["series"], "x": traces[x], "y": traces[y], **_bands(traces, y)})
    points = points.assign(segment=0, right_to=np.inf, level=False, marked=is_marked)
    points["tooltip"] = pd.Series(tooltips, traces.index[is_marked], dtype=object)
    if y in direct and (direct := direct[np.isfinite(direct[y].astype(float))]).size:
        if x == "seconds":
            points = pd.concat([_case_points(direct, x, y).assign(marked=True, level=False), points])
        elif with_levels:
            # Like the iterates beside them, they are never hollow.
            levels = _case_points(direct.assign(**{x: np.nan}), x, y).assign(marked=False, level=True, right_to=np.inf)
            points = pd.concat([points, levels])
    absent = cases[~cases["series"].isin(points["series"])]
    failed = absent[~(absent["digits"] > 0) & ~np.isfinite(absent["forward_error"].astype(float))]
    if not failed.empty:
        entries = pd.DataFrame({"series": failed["series"], "x": np.nan, "y": np.nan})
        points = pd.concat([points, entries.assign(marked=False, level=False, right_to=np.inf)])
    statuses = zip(failed["series"], failed["status"], strict=True)
    remarks = _with_setup({series: status for series, status in statuses if status != CaseStatus.OK}, cases, x, y)
    draw_points(ax, points, (quantities[0], quantities[1]), styles or data.styles, data.thresholds, remarks=remarks)
    kept = points.loc[points["y"].between(0, ceiling, inclusive="right"), "y"]
    if points["y"].max() > ceiling and not kept.empty:
        ax.set_ylim(kept.min() / 3, ceiling)


def band_caption(data: ReportData) -> str:
    """The sentence that a chart's caption needs if the run has repeats, with a space before it."""
    if data.repeats == 1:
        return ""
    return f" Each value is the median of {data.repeats:,} repeats, and the shade holds {BAND_SHARE} of them."


def _ceiling(traces: pd.DataFrame, cases: pd.DataFrame, y: str) -> float:
    """The height that shows every trace whole, but for those of the solvers that diverged."""
    # A solver of the user's may not know that it diverged, and then its answer is judged wrong.
    failed = cases[cases["status"].isin([CaseStatus.DIVERGED, CaseStatus.WRONG])]
    has_diverged = traces["series"].isin(failed["series"])
    if not has_diverged.any():
        return np.inf
    start = traces.groupby("series")[y].first().max()
    return float(max([_DIVERGENCE_FACTOR * start, *traces.loc[~has_diverged, y]])) or np.inf


def _with_setup(remarks: Mapping[str, str], cases: pd.DataFrame, x: str, y: str) -> dict[str, str]:
    """On a chart of times, add each series' set-up to its remark in the legend."""
    extended = dict(remarks)
    if x in TIMES or y in TIMES:
        with_setup = cases[cases["setup_seconds"].notna()]
        for series, seconds in with_setup["setup_seconds"].groupby(with_setup.get("series", with_setup["solver"])):
            extended[str(series)] = ", ".join(filter(None, [remarks.get(str(series)), plus_setup(seconds)]))
    return extended


def _bands(frame: pd.DataFrame, column: str) -> dict[str, "pd.Series[float]"]:
    low, high = band_of(column)
    return {"band_low": frame[low].astype(float), "band_high": frame[high].astype(float)} if low in frame else {}


def _case_points(cases: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """The cases as `draw_points` takes them, with none joined."""
    extra_columns = [name for name in dict.fromkeys([x, y]) if name not in _IN_TOOLTIP]
    tooltips = [
        case_tooltip(case, *(_value_line(name, case[name]) for name in extra_columns)) for case in records_of(cases)
    ]
    points = pd.DataFrame({"series": cases.get("series", cases["solver"]), "right_to": cases["right_to"]})
    points = points.assign(x=cases[x], y=cases[y], tooltip=tooltips, segment=np.nan, **_bands(cases, y))
    for axis, name in (("x", x), ("y", y)):
        if name != "seconds":
            continue
        # With repeats, the band takes the place of the interval.
        low, high = band_of(name) if band_of(name)[0] in cases else ("seconds_low", "seconds_high")
        if axis == "x" or "band_low" not in points:
            points[f"{axis}_low"], points[f"{axis}_high"] = cases[low], cases[high]
    return points


def _value_line(column: str, value: Any) -> str:
    quantity = TRACE_TIME if column == "seconds" else quantity_of(column)
    if pd.isna(value):
        return ""
    name = quantity.label.partition(" (")[0]
    return f"{name}: {value if isinstance(value, str | bool) else quantity.write(value)}"


def _iterate_tooltip(iterate: Mapping[Any, Any], columns: list[str]) -> str:
    return tooltip([iterate["series"], *(_value_line(name, iterate[name]) for name in columns)])


def _spread_markers(traces: pd.DataFrame, x: str, *, is_log: bool) -> "pd.Series[bool]":
    """Choose iterates that are evenly spread along the x axis, counting back from the last of each."""
    positions = np.log(traces[x]) if is_log else traces[x]
    positions = pd.Series(positions, traces.index)
    spacing = (positions.max() - positions.min()) / _MARKERS_PER_TRACE or 1
    steps_from_last = (positions.groupby(traces["series"]).transform("last") - positions) // spacing
    return ~pd.DataFrame({"series": traces["series"], "step": steps_from_last}).duplicated(keep="last")
