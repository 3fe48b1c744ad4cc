"""Time and digits along a sweep.

`cases` has a row a case: `solver`, `machine`, the swept value `x`, the threshold it is `right_to`, and what is plotted.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .. import wording
from ..document import Thresholds
from . import scales
from .drawing import Drawing
from .plot import Looks, Plot

_EPS = float(np.finfo(float).eps)
_ABSENT_PER_ROW, _ABSENT_PITCH = 4, 7.5


def time_against(
    title: str, label: str, cases: pd.DataFrame, looks: Looks, digits: Thresholds, exponents: Mapping[str, float]
) -> Drawing:
    """Log-log, with intervals. `exponents` go in the legend."""
    y = scales.durations(cases["seconds"], "time for one solve")
    plot = Plot(title, scales.swept(label, cases["x"]), y, digits, band=_band(cases["seconds"]))
    for solver, own in _by_solver(cases).items():
        plot.intervals(looks[solver], own["x"], own["seconds_low"], own["seconds_high"])
        # Times compare only on one machine.
        _series(plot, own, "seconds", "machine", looks)
        exponent = wording.fixed(exponents[solver], 2).replace("-", wording.MINUS) if solver in exponents else ""
        plot.key(f"{solver} ({exponent})" if exponent else solver, looks[solver])
    _mark_shortfalls(plot, cases, "seconds", looks)
    if exponents:
        plot.explain("in brackets: fitted exponent")
    _mark_machines(plot, cases[cases["seconds"].notna()])
    return plot.finish()


def digits_against_condition(title: str, label: str, cases: pd.DataFrame, looks: Looks, digits: Thresholds) -> Drawing:
    plot = Plot(title, scales.swept(label, cases["x"]), scales.digits(), digits, band=_band(cases["digits"]))
    cond = np.array([cases["x"].min(), cases["x"].max()], float)
    plot.guide(f"cond {wording.TIMES} eps", cond, -np.log10(cond * _EPS), (5, 2))
    plot.guide(f"cond² {wording.TIMES} eps", cond, -np.log10(cond * _EPS) - np.log10(cond), (1, 2))
    solvers = _by_solver(cases)
    # Many solvers have the very same digits.
    pitch = min(1.8, 14 / len(solvers))
    for place, (solver, own) in enumerate(solvers.items()):
        _series(plot, own, "digits", "digits_basis", looks, aside=pitch * (place - (len(solvers) - 1) / 2))
        plot.key(solver, looks[solver])
    _mark_shortfalls(plot, cases, "digits", looks)
    return plot.finish()


def _band(values: pd.Series) -> str:
    return "no result" if values.isna().any() else ""


def _by_solver(cases: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(solver): own.sort_values("x") for solver, own in cases.groupby("solver", sort=False)}


def _series(plot: Plot, own: pd.DataFrame, column: str, alike: str, looks: Looks, aside: float = 0) -> None:
    """One solver's marks, joined where they agree in the column `alike`."""
    look, x, y = looks[own["solver"].iloc[0]], own["x"].to_numpy(), own[column].to_numpy(float)
    kinds, _ = pd.factorize(own[alike])
    for kind in dict.fromkeys(kinds):
        plot.curve(look, x, np.where(kinds == kind, y, np.nan), aside=aside)
    plot.marks(look, x, y, own["right_to"], offset=(aside, 0))


def _mark_shortfalls(plot: Plot, cases: pd.DataFrame, column: str, looks: Looks) -> None:
    """Explain the hollow marks. Cases that failed or were skipped stand in a band above the axes."""
    absent = cases[column].isna()
    plot.explain_hollow(cases["right_to"][~absent])
    for x in cases["x"][absent].unique():
        solvers = cases["solver"][absent & (cases["x"] == x)]
        for place, solver in enumerate(solvers):
            row, position = divmod(place, _ABSENT_PER_ROW)
            centre = (min(_ABSENT_PER_ROW, len(solvers) - row * _ABSENT_PER_ROW) - 1) / 2
            offset = _ABSENT_PITCH * (position - centre), 7 + _ABSENT_PITCH * row
            plot.marks(looks[solver], x, plot.y.high, 0, offset=offset)
            plot.headroom = max(plot.headroom, 12 + _ABSENT_PITCH * row)


def _mark_machines(plot: Plot, timed: pd.DataFrame) -> None:
    """Where a solver's points come from unlike machines, name the machine above each."""
    if not (timed.groupby("solver")["machine"].nunique() > 1).any():
        return
    numbers = {machine: f"M{number}" for number, machine in enumerate(timed["machine"].unique(), 1)}
    for x in timed["x"].unique():
        tags = " ".join(timed.loc[timed["x"] == x, "machine"].map(numbers).unique())
        plot.note(tags, x, plot.y.high, (0, plot.headroom + 6), align=0.5)
    plot.headroom += 12
    for machine, number in numbers.items():
        plot.explain(wording.printable(f"{number}: machine {machine}"))
