"""Charts over many problems at once."""

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from .. import wording
from ..looks import BLUE, MUTED, VERMILION
from . import scales
from .fonts import width_of
from .plot import Looks, Plot

_CELL_TYPE = 7.0


def performance_profile(title: str, ratios: pd.DataFrame, looks: Looks, digits: float) -> Figure:
    """`ratios` has a row a problem and a column a solver: its time over the best, NaN where it failed."""
    x = scales.logarithmic("time allowed, as a multiple of the fastest", [1, 4, *ratios.max()], _multiple)
    y = scales.Scale(
        f"problems solved to {digits:g} digits", -0.04, 1.04, {share / 4: f"{share / 4:.0%}" for share in range(5)}
    )
    plot = Plot(title, x, y)
    for place, solver in enumerate(ratios):
        look, steps = looks[str(solver)], np.sort(ratios[solver].dropna().to_numpy())
        corners = np.concatenate([[1], steps[steps > 1], [x.high]])
        # Staggered, so that curves which run together still show each marker.
        marked = x.high ** ((np.arange(4) + (place + 0.5) / ratios.shape[1]) / 4)
        plot.curve(look, corners, np.searchsorted(steps, corners, "right") / len(ratios), drawstyle="steps-post")
        plot.marks(look, marked, np.searchsorted(steps, marked, "right") / len(ratios))
        plot.key(str(solver), look)
    return plot.finish()


def winner_map(title: str, cells: pd.DataFrame, looks: Looks) -> Figure:
    """`cells` has a row a problem, smallest first: `shape`, `cond`, `winner` (empty if none), `tied` and `lead`."""
    shapes, conds = list(cells["shape"].unique()), sorted(cells["cond"].unique())
    x = scales.categories(scales.alike(conds).values(), "condition number", downwards=False)
    plot = _grid(title, x, scales.categories(shapes, f"rows {wording.TIMES} columns"), 40, 19)
    column, row = cells["cond"].map(conds.index), cells["shape"].map(shapes.index)
    _tiles(plot, column, row, [looks[name].colour if name else MUTED for name in cells["winner"]], 0.2)
    for at, cell in zip(zip(column, row, strict=True), cells.to_dict("records"), strict=True):
        if not cell["winner"]:
            plot.note("none", *at, ha="center", fontsize=_CELL_TYPE)
            continue
        lead = "tie" if cell["tied"] else wording.factor(cell["lead"]) if cell["lead"] > 0 else "only"
        plot.marks(looks[cell["winner"]], *at, transform=plot.shifted(-12, 0))
        plot.note(lead, *at, (-6, 0), fontsize=_CELL_TYPE)
    for winner in filter(None, cells["winner"].unique()):
        plot.key(winner, looks[winner], line=False)
    return plot.finish()


def digits_matrix(title: str, cases: pd.DataFrame) -> Figure:
    """`cases` has `title` (of the problem), `solver`, `status`, `digits` and `right`."""
    return _matrix(title, cases, cases["digits"], cases["digits"].map(wording.digits), cases["digits"] / 16)


def slowdown_matrix(title: str, cases: pd.DataFrame) -> Figure:
    """As `digits_matrix`, with `slowdown`, the case's time over the winner's, and whether it is `ranked`."""
    cases = cases.assign(right=cases["ranked"])
    slowdown = cases["slowdown"]
    text = slowdown.map(lambda ratio: wording.significant(ratio, 2) if ratio < 1e4 else wording.condition(ratio))
    return _matrix(title, cases, slowdown, text, (1 - np.log10(slowdown) / 1.7).clip(0, 1))


def _matrix(title: str, cases: pd.DataFrame, values: pd.Series, text: pd.Series, merit: pd.Series) -> Figure:
    """Blue for a case that is right, the deeper the more `merit`; vermilion and in brackets for one that is not."""
    problems, solvers = list(cases["title"].unique()), list(cases["solver"].unique())
    absent = cases["status"].map(lambda status: "skip" if status == "skipped" else "fail")
    absent = absent.where(cases["seconds"].isna(), wording.MISSING)
    text = text.where(cases["right"], "(" + text + ")").where(values.notna(), absent)
    pitch = max(26, 200 / len(solvers), max(width_of(cell, _CELL_TYPE) for cell in text) + 4)
    plot = _grid(title, scales.categories(solvers, downwards=False), scales.categories(problems), pitch, 14)
    plot.slant = 40 if max(map(width_of, plot.x.ticks.values())) > pitch - 3 else 0
    column, row = cases["solver"].map(solvers.index), cases["title"].map(problems.index)
    hues = np.where(values.isna(), MUTED, np.where(cases["right"], BLUE, VERMILION))
    _tiles(plot, column, row, list(hues), np.where(cases["right"], 0.06 + 0.44 * merit.fillna(0), 0.2))
    for x, y, cell in zip(column, row, text, strict=True):
        plot.note(cell, x, y, ha="center", fontsize=_CELL_TYPE)
    return plot.finish()


def _grid(title: str, x: scales.Scale, y: scales.Scale, cell_width: float, cell_height: float) -> Plot:
    plot = Plot(title, x, y, height=cell_height * len(y.ticks))
    plot.axes_width = cell_width * len(x.ticks)
    plot.axes.spines[:].set_visible(False)
    return plot


def _tiles(plot: Plot, columns: pd.Series, rows: pd.Series, colours: list[str], opacity: float | np.ndarray) -> None:
    """Translucent, so that they suit a dark page too."""
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (0.48, 0.46)
    squares = np.column_stack([columns, rows])[:, None] + corners
    plot.axes.add_collection(
        PolyCollection(list(squares), facecolors=colours, alpha=np.round(opacity, 2), linewidths=0)
    )


def _multiple(value: float) -> str:
    return scales.alike([value])[value] + wording.TIMES
