"""Charts of digits, errors and success rates along a sweep."""

from collections.abc import Iterator, Sequence
from functools import partial

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from lsqbench.common.text import printable
from lsqbench.reports import wording
from lsqbench.reports.charts.artists import add_guide, add_line, add_markers
from lsqbench.reports.charts.points import draw_digits_required, hide_negative_decades
from lsqbench.reports.charts.scales import set_scale
from lsqbench.reports.charts.tags import Tag
from lsqbench.reports.document import Chart
from lsqbench.reports.styles import DASH_DOT, DASHED

from ..case_text import capitalized, tooltip
from ..cells import ERRORS
from ..problem_groups import SIZE_AXES
from ..report_data import Case, ReportData
from .axes import DrawnSweep
from .plots import band_caption
from .quantities import quantity_of

ERROR_CAPTIONS = {
    "forward_error": (
        "Lower is more accurate: the distance from the exact solution, relative to its norm, with X's columns scaled "
        "to unit length."
    ),
    "residual_error": "Lower is more accurate: the distance from the exact solution's residual.",
    "backward_error": "Lower is more stable: the least relative change of the data that makes the answer exact.",
}
# Of the numbers that solvers name, so many get a chart unasked.
MAX_REPORTED = 3


def accuracy_charts(data: ReportData, sweeps: Sequence[DrawnSweep]) -> Iterator[Chart]:
    """Size hardly changes accuracy, so it gets these charts only in a run that is for nothing else."""
    for sweep in sweeps:
        if sweep.column == "threads" or (sweep.column in SIZE_AXES and data.is_timed):
            continue
        cases = sweep.series.cases
        if cases["digits"].isna().all():
            continue
        yield _digits_chart(data, sweep)
        if sweep.index:
            continue
        if data.repeats > 1 and sweep.is_along_numbers:
            yield _success_chart(data, sweep)
        captions = {error: ERROR_CAPTIONS[error] for error in (ERRORS[-1:] if data.is_timed else ERRORS)}
        if sweep.is_along_solvers:
            captions["iterations"] = "The iterations that each solver took."
        returned = [column for column in data.run.reported.values() if column in cases and cases[column].notna().any()]
        captions |= dict.fromkeys(returned[:MAX_REPORTED], "A number that the solver returned.")
        for measure, caption in captions.items():
            if cases[measure].notna().any():
                draw = partial(sweep.draw, measure=measure)
                title = f"{capitalized(printable(quantity_of(measure).label))} against {sweep.noun}"
                caption += band_caption(data) + sweep.level_caption
                yield Chart(sweep.name(measure), title, sweep.subject, caption, draw)


def _digits_chart(data: ReportData, sweep: DrawnSweep) -> Chart:
    # Weights, a ridge and an intercept change the condition of the problem from that of X, which is on the axis.
    has_guides = sweep.column == "cond" and all(group.is_plain for group in sweep.groups)
    dtype = "float32" if sweep.groups[0].settings.get("dtype") == "float32" else "float64"

    def draw(ax: Axes) -> None:
        sweep.draw(ax, "digits")
        if has_guides:
            cond = np.array([sweep.groups[end].coordinates["cond"] for end in (0, -1)], float)
            stable = -np.log10(cond * np.finfo(dtype).eps)
            add_guide(ax, cond, stable, f"cond {wording.TIMES} eps", DASHED)
            add_guide(ax, cond, stable - np.log10(cond), f"cond² {wording.TIMES} eps", DASH_DOT)
        draw_digits_required(ax, data.thresholds)

    caption = "Higher is more accurate."
    if has_guides:
        caption += (
            " A backward-stable solver follows the upper guide while the residual is small. The normal equations "
            "square the condition number, and follow the lower one."
        )
        if dtype == "float32":
            caption += " Here eps is float32's, so a solver that computes in float64 lies above both."
    caption += band_caption(data) + sweep.level_caption
    return Chart(sweep.name("digits"), f"Digits against {sweep.noun}", sweep.subject, caption, draw)


def _success_chart(data: ReportData, sweep: DrawnSweep) -> Chart:
    caption = f"Higher is better: the share of the {data.repeats:,} repeats in which a solver has the digits required."
    draw = partial(_draw_success, data=data, sweep=sweep)
    return Chart(sweep.name("success"), f"Success against {sweep.noun}", sweep.subject, caption, draw)


def _draw_success(ax: Axes, data: ReportData, sweep: DrawnSweep) -> None:
    """Each threshold has lines of its own, which the page shows in turn."""
    cases = sweep.series.cases.dropna(subset=sweep.column).sort_values(sweep.column)
    quantity = quantity_of(sweep.column)
    set_scale(ax.xaxis, quantity, cases[sweep.column], tick_values=True)
    set_scale(ax.yaxis, quantity_of("success_rate"), pd.Series([0.5]))
    styles = {series: style for series, style in sweep.series.styles.items() if (cases["series"] == series).any()}
    # Most rates are 0 or 100%, so the markers stand side by side, within the width of about five.
    pitch = matplotlib.rcParams["lines.markersize"] * min(1, 4 / len(styles))
    for place, (series, style) in enumerate(styles.items()):
        records = cases[cases["series"] == series].to_dict("records")
        shift = pitch * (place - (len(styles) - 1) / 2)
        shifted = offset_copy(ax.transData, ax.figure, shift, 0, "points")  # type: ignore[arg-type]

        def lines_at(digits: float, records: Sequence[Case] = records) -> list[tuple[tuple[float, float], ...]]:
            points = [(case[sweep.column], data.success_rate(case, digits)) for case in records]
            known = tuple(point for point in points if point[1] >= 0)
            return [known] if known else []

        for points, thresholds in data.thresholds.collect(lines_at).items():
            x, rates = zip(*points, strict=True)
            tooltips = [
                tooltip([series, f"{sweep.noun}: {quantity.write(value)}", f"{wording.percent(rate)} right"])
                for value, rate in points
            ]
            add_line(ax, x, rates, style, Tag(series=series, thresholds=thresholds), label=series)
            tag = Tag(series=series, thresholds=thresholds, tooltips=tooltips)
            add_markers(ax, x, rates, style, tag, transform=shifted)
    ax.autoscale_view()
    hide_negative_decades(ax)
