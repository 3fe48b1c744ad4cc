"""Charts of points, with a marker for each case and a line for each series.

They take a DataFrame with a row a point, and these columns:
    series: Names its style and its entry in the legend.
    x, y: Numbers, or names for a categorical axis. A point whose y is NaN has no result.
    right_to: The highest digit threshold at which it is right. Above that its marker is hollow.
    tooltip: What the page shows for it.
    segment: Only the points of a series that share it are joined. NaN for a point that is never joined.
    x_low, x_high, y_low, y_high: Optional. The ends of its interval.
    band_low, band_high: Optional. Where y lies over the repeats: shaded along a line, and a bar at a lone point.
    marked: Optional. False for a point on a line that gets no marker.
    level: Optional. True for a value that does not depend on x, which is drawn as a level line across the axes.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Transform, offset_copy

from lsqbench.common.text import shortened

from ..document import Thresholds
from ..styles import DASHED, DOTTED, Style
from .artists import add_band, add_guide, add_line, add_markers, add_text
from .scales import MAX_NAME_LENGTH, Quantity, set_scale
from .tags import Tag

_NO_RESULT = "no result"
# The height of the row of points without a result, where the axes run from 0 to 1.
_NO_RESULT_HEIGHT = 1.06
# Markers that would cover each other spread over at most this share of the distance to the next x.
_MAX_SPREAD = 0.8
_MAX_LABEL_LENGTH = MAX_NAME_LENGTH + 8
# Where the marker of a level line stands, on an axis that runs from 0 to 1.
_LEVEL_MARKER_PLACE = 0.975


def draw_points(
    ax: Axes,
    points: pd.DataFrame,
    quantities: tuple[Quantity, Quantity],
    styles: Mapping[str, Style],
    digits: Thresholds,
    *,
    is_sweep: bool = False,
    remarks: Mapping[str, str] | None = None,
) -> None:
    """Draw the points against an x and a y quantity.

    Args:
        is_sweep: The x values were chosen, not measured. Markers that coincide are then moved apart sideways, and
            points without a result stand above the axes.
        remarks: What the legend adds in brackets to the name of some series.
    """
    defaults = {"marked": True, "level": False, "band_low": np.nan, "band_high": np.nan}
    points = points.reset_index(drop=True).assign(**{name: defaults[name] for name in defaults.keys() - points.columns})
    points = points.astype({"band_low": float, "band_high": float}).assign(
        x=set_scale(ax.xaxis, quantities[0], points["x"], tick_values=is_sweep),
        y=set_scale(ax.yaxis, quantities[1], points["y"]),
    )
    # A band around no value would shade the whole chart.
    points.loc[points["y"].isna(), ["band_low", "band_high"]] = np.nan
    by_series = points.groupby("series", sort=False).indices
    columns = {str(name): points[name].to_numpy() for name in points.columns}
    names = _short_names([str(series) for series in by_series])
    for series, rows in by_series.items():
        label = names[str(series)]
        its_points = {name: values[rows] for name, values in columns.items()}
        # Without the remark, a series that draws nothing would seem to lie under another.
        remark = _NO_RESULT if np.isnan(its_points["y"]).all() else ""
        if remark := (remarks or {}).get(str(series)) or remark:
            label = f"{label} ({remark})"
        draw = _draw_level if its_points["level"].all() else _draw_line
        draw(ax, its_points, styles[str(series)], label)
    ax.autoscale_view()
    hide_negative_decades(ax)

    levels = points[points["level"] & points["y"].notna()]
    _draw_markers(ax, levels.assign(x=_LEVEL_MARKER_PLACE), styles, digits, ax.get_yaxis_transform(), dodge=False)
    points = points[points["marked"] & points["x"].notna()]
    measured = points[points["y"].notna()]
    _draw_markers(ax, measured, styles, digits, ax.transData, dodge=is_sweep)
    if is_sweep and len(measured) < len(points):
        _draw_missing(ax, points[points["y"].isna()], styles, digits)
    if any((marked["right_to"] < max(digits.offered)).any() for marked in (measured, levels)):
        add_guide(ax, [], [], "not right", marker="o", markerfacecolor=ax.get_facecolor(), linestyle="none")


def draw_digits_required(ax: Axes, digits: Thresholds) -> None:
    """Draw a level line at the threshold, on a chart whose y axis shows digits."""
    for required, thresholds in digits.collect(lambda required: [required]).items():
        add_guide(ax, [0, 1], [required] * 2, "digits required", DOTTED, thresholds, transform=ax.get_yaxis_transform())


def _short_names(names: list[str]) -> dict[str, str]:
    """Names for the legend, which has one entry for each: they stay whole if two would become the same."""
    short = {name: shortened(name, _MAX_LABEL_LENGTH) for name in names}
    return short if len(set(short.values())) == len(names) else {name: name for name in names}


def hide_negative_decades(ax: Axes) -> None:
    """A logarithmic axis with a place for zero has negative decades too, into which its margin would reach."""
    for axis, set_limits in ((ax.xaxis, ax.set_xlim), (ax.yaxis, ax.set_ylim)):
        if axis.get_scale() == "symlog" and axis.get_data_interval()[0] >= 0:
            least = -0.6 * axis.get_transform().linthresh  # type: ignore[attr-defined]
            set_limits(max(least, axis.get_view_interval()[0]), None, auto=None)


def _far_above(ax: Axes) -> float:
    """A height that can be drawn, in place of infinity at the edge of a band: the error of repeats that failed."""
    return 1e6 * max(abs(ax.dataLim.y1), 1) if ax.get_yscale() == "linear" else 1e300


def _draw_level(ax: Axes, points: Mapping[str, Any], style: Style, label: str) -> None:
    """Draw a line across the axes, always broken, since a solid one would read as a series that does not change."""
    tag = Tag(series=points["series"][0])
    y, low, high = (points[name][0] for name in ("y", "band_low", "band_high"))
    across = ax.get_yaxis_transform()
    line = add_line(ax, [], [], replace(style, dashes=style.dashes or DASHED), tag, label=label)
    # Set after it is added, so that its ends do not count as values of x.
    line.set(data=([0, 1], [y, y]), transform=across)
    ax.update_datalim([(1, y), (1, low), (1, high)], updatex=False)
    if low < high:
        add_band(ax, [0, 1], [low] * 2, [min(high, _far_above(ax))] * 2, style, tag, transform=across)


def _draw_bands(ax: Axes, points: Mapping[str, Any], segments: Any, style: Style) -> None:
    """Shade each unbroken stretch of a line. A point that stands alone gets a bar."""
    tag = Tag(series=points["series"][0])
    x, low, high = points["x"], points["band_low"], points["band_high"]
    has_band = np.isfinite(x) & np.isfinite(low) & ~np.isnan(high)
    if not has_band.any():
        return
    ax.update_datalim(np.column_stack([np.tile(x, 2), np.concatenate([low, high])]))
    high = np.minimum(high, _far_above(ax))
    for segment in np.unique(segments[has_band]):
        rows = np.flatnonzero(segments == segment)
        is_start = ~has_band[rows] | ~np.roll(has_band[rows], 1) | (segment < 0)
        for stretch in np.split(rows, np.flatnonzero(is_start)):
            if len(stretch) > 1:
                add_band(ax, x[stretch], low[stretch], high[stretch], style, tag)
            elif has_band[stretch].any():
                ends = [*low[stretch], *high[stretch]]
                width = 3 * matplotlib.rcParams["lines.linewidth"]
                bar = {"linestyle": "-", "linewidth": width, "alpha": 0.3, "solid_capstyle": "butt"}
                # Set after it is added, so that an end at infinity does not stretch the limits.
                add_line(ax, [], [], style, tag, marker="none", **bar).set_data(x[stretch].repeat(2), ends)


def _draw_line(ax: Axes, points: Mapping[str, Any], style: Style, label: str) -> None:
    """Draw the line, the bands and the intervals of one series."""
    tag = Tag(series=points["series"][0])
    x, y = points["x"], points["y"]
    segments, _ = pd.factorize(points["segment"])
    line_x: list[float] = []
    line_y: list[float] = []
    for segment in np.unique(segments[segments >= 0]):
        line_x += [*x[segments == segment], np.nan]
        line_y += [*y[segments == segment], np.nan]
    if line_x:
        add_line(ax, line_x[:-1], line_y[:-1], style, tag, label=label)
    else:
        add_line(ax, x, y, style, tag, label=label, linestyle="none")
    # A point that is on no line, or has no result, must be within the limits too.
    ax.update_datalim(np.column_stack([x, y]))
    ax.update_datalim(np.column_stack([x, x]), updatey=False)
    _draw_bands(ax, points, segments, style)

    gaps = np.full(len(x), np.nan)
    for name, other in (("x", y), ("y", x)):
        if f"{name}_low" in points:
            # A single sample has the interval 0 to infinity, which is drawn to beyond the axes' limits.
            low = np.maximum(points[f"{name}_low"], points[name] / 1e6)
            high = np.minimum(points[f"{name}_high"], points[name] * 1e6)
            ends = np.column_stack([low, high, gaps]).ravel()
            coordinates = (ends, np.repeat(other, 3)) if name == "x" else (np.repeat(other, 3), ends)
            width = 0.6 * matplotlib.rcParams["lines.linewidth"]
            line = add_line(ax, [], [], style, tag, linestyle="-", linewidth=width, marker="none")
            # Set after it is added, so that a wide interval does not stretch the limits.
            line.set_data(*coordinates)


def _draw_markers(
    ax: Axes,
    points: pd.DataFrame,
    styles: Mapping[str, Style],
    digits: Thresholds,
    transform: Transform,
    *,
    dodge: bool,
    **properties: Any,
) -> None:
    if points.empty:
        return
    positions = points[["x", "y"]].to_numpy(float)
    shifts = _sideways_shifts(ax, transform.transform(positions)) if dodge else np.zeros(len(points))
    right_to, tooltips = points["right_to"].to_numpy(), points["tooltip"].to_numpy()
    alike: dict[tuple[str, bool, float], list[int]] = {}
    for row, series in enumerate(points["series"]):
        alike.setdefault((series, bool(right_to[row] >= digits.shown), shifts[row]), []).append(row)
    for (series, is_right, shift), rows in alike.items():
        tag = Tag(series=series, tooltips=list(tooltips[rows]), right_to=list(right_to[rows]))
        shifted = offset_copy(transform, ax.figure, shift, 0, "points") if shift else transform  # type: ignore[arg-type]
        x, y = positions[rows].T
        add_markers(ax, x, y, styles[series], tag, filled=is_right, transform=shifted, **properties)


def _draw_missing(ax: Axes, points: pd.DataFrame, styles: Mapping[str, Style], digits: Thresholds) -> None:
    above = points.assign(y=_NO_RESULT_HEIGHT, right_to=0.0)
    _draw_markers(ax, above, styles, digits, ax.get_xaxis_transform(), dodge=True, clip_on=False)
    add_text(ax, -0.02, _NO_RESULT_HEIGHT, _NO_RESULT, transform=ax.transAxes, ha="right", size="small")


def _sideways_shifts(ax: Axes, pixels: Any) -> Any:
    """For each marker, the shift in points that sets it beside the others at the same x that it would cover."""
    x, y = np.round(pixels.T * 72 / ax.figure.dpi, 3)
    size = float(matplotlib.rcParams["lines.markersize"])
    columns = np.unique(x)
    room = _MAX_SPREAD * np.diff(columns).min(initial=12 * size)
    shifts = np.zeros(len(x))
    for column in columns:
        rows = np.flatnonzero(x == column)
        rows = rows[np.argsort(y[rows], kind="stable")]
        while len(rows):
            is_close = y[rows] - y[rows[0]] < size
            cluster, rows = np.sort(rows[is_close]), rows[~is_close]
            pitch = min(1.1 * size, room / max(len(cluster) - 1, 1))
            shifts[cluster] = pitch * (np.arange(len(cluster)) - (len(cluster) - 1) / 2)
    return shifts
