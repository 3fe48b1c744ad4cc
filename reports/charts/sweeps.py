"""Time and digits along a sweep.

`cases` has a row a case: `solver`, `machine`, the swept value `x`, whether it is `right`, and what is plotted.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .. import wording
from . import scales
from .fonts import SMALL
from .plot import ABSENT, Looks, Plot

EPS = float(np.finfo(float).eps)


def time_against(
    title: str, label: str, cases: pd.DataFrame, looks: Looks, digits: float, exponents: Mapping[str, float]
) -> Figure:
    """Log-log, with intervals. `exponents` go in the legend."""
    plot = Plot(title, scales.swept(label, cases["x"]), scales.durations(cases["seconds"], "time for one solve"))
    for solver, own in cases.sort_values("x", kind="stable").groupby("solver", sort=False):
        plot.intervals(looks[str(solver)], own["x"], own["seconds_low"], own["seconds_high"])
    _series(plot, cases, "seconds", looks, digits, exponents)
    if exponents:
        plot.explain("in brackets: fitted exponent")
    _mark_machines(plot, cases[cases["seconds"].notna()])
    return plot.finish()


def digits_against_condition(title: str, label: str, cases: pd.DataFrame, looks: Looks, digits: float) -> Figure:
    plot = Plot(title, scales.swept(label, cases["x"]), scales.digits())
    cond = np.array([cases["x"].min(), cases["x"].max()], float)
    plot.guide(f"cond {wording.TIMES} eps", cond, -np.log10(cond * EPS), (5, 2))
    plot.guide(f"cond² {wording.TIMES} eps", cond, -np.log10(cond * EPS) - np.log10(cond), (1, 2))
    _series(plot, cases, "digits", looks, digits, {})
    return plot.finish()


def _series(
    plot: Plot, cases: pd.DataFrame, column: str, looks: Looks, digits: float, exponents: Mapping[str, float]
) -> None:
    # Times compare only on one machine, and digits only on one basis.
    alike = "machine" if column == "seconds" else "digits_basis"
    solvers = cases.groupby("solver", sort=False)
    # Many solvers have the very same digits.
    pitch = min(1.8, 14 / len(solvers)) if column == "digits" else 0.0
    for place, (name, unordered) in enumerate(solvers):
        solver, own = str(name), unordered.sort_values("x")
        look, aside = looks[solver], plot.shifted(pitch * (place - (len(solvers) - 1) / 2), 0)
        for _, stretch in own.groupby(alike, dropna=False):
            plot.curve(look, own["x"], stretch[column].reindex(own.index), transform=aside)
        plot.marks(look, own["x"], own[column], own["right"], transform=aside)
        exponent = wording.fixed(exponents[solver], 2).replace("-", "\N{MINUS SIGN}") if solver in exponents else ""
        plot.key(f"{solver} ({exponent})" if exponent else solver, look)
    if (cases[column].notna() & ~cases["right"]).any():
        plot.explain_hollow(digits)
    _mark_absent(plot, cases[cases[column].isna()], looks)


def _mark_machines(plot: Plot, timed: pd.DataFrame) -> None:
    """Where a solver's points come from unlike machines, name the machine above each."""
    if not (timed.groupby("solver")["machine"].nunique() > 1).any():
        return
    numbers = {machine: f"M{number}" for number, machine in enumerate(timed["machine"].unique(), 1)}
    above = plot.shifted(0, plot.headroom + 3, plot.axes.get_xaxis_transform())
    plot.headroom += 12
    for x in timed["x"].unique():
        tags = " ".join(timed.loc[timed["x"] == x, "machine"].map(numbers).unique())
        plot.axes.text(x, 1, tags, transform=above, ha="center", fontsize=SMALL)
    for machine, number in numbers.items():
        plot.explain(f"{number}: machine {machine}")


def _mark_absent(plot: Plot, absent: pd.DataFrame, looks: Looks, per_row: int = 4, pitch: float = 7.5) -> None:
    """Cases that failed or were skipped stand in a band above the axes."""
    if absent.empty:
        return
    top = plot.axes.get_xaxis_transform()
    for _, here in absent.groupby("x"):
        for place, (solver, x) in enumerate(zip(here["solver"], here["x"], strict=True)):
            row, column = divmod(place, per_row)
            centre = (min(per_row, len(here) - row * per_row) - 1) / 2
            position = plot.shifted(pitch * (column - centre), 7 + pitch * row, top)
            plot.marks(looks[solver], x, 1, False, transform=position, clip_on=False)
            plot.headroom = max(plot.headroom, 12 + pitch * row)
    label_position = plot.shifted(-6, 7, plot.axes.transAxes)
    plot.axes.text(0, 1, ABSENT, transform=label_position, ha="right", va="center_baseline", fontsize=SMALL)
