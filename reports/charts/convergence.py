"""How solvers approach the answer on one problem.

`traces` has a row an iterate: `solver`, `iteration`, `passes`, `seconds`, `digits` and `excess_cost`. `cases` has a
row a solver: `solver`, `seconds` with `seconds_low` and `seconds_high`, `digits`, and the threshold it is `right_to`.
"""

import numpy as np
import pandas as pd

from ..document import Thresholds
from ..wording import counted
from . import scales
from .drawing import Drawing
from .plot import Looks, Plot


def cost_against_iterations(title: str, traces: pd.DataFrame, looks: Looks) -> Drawing:
    traces = traces[(traces["iteration"] > 0) & (traces["excess_cost"] > 0)]
    # A diverging solver leaves by the top, and does not flatten the others.
    ceiling = 100 * traces.groupby("solver")["excess_cost"].first().max()
    plot = Plot(
        title,
        scales.logarithmic("iterations (epochs, for a stochastic solver)", traces["iteration"]),
        scales.logarithmic("cost above the least", traces["excess_cost"].clip(upper=ceiling)),
    )
    bounded = traces.assign(excess_cost=traces["excess_cost"].clip(upper=1e9 * ceiling))
    _curves(plot, bounded, "iteration", "excess_cost", looks)
    return plot.finish()


def digits_against_passes(title: str, traces: pd.DataFrame, looks: Looks, theory: pd.DataFrame | None) -> Drawing:
    """`theory` has the `passes` and `digits` of gradient descent at its theoretical rate."""
    plot = Plot(title, scales.logarithmic("passes over the data", traces["passes"]), scales.digits())
    if theory is not None:
        plot.guide("theory for gd, with a step of 1/L", theory["passes"], theory["digits"].clip(upper=99), (5, 2))
    _curves(plot, traces, "passes", "digits", looks)
    return plot.finish()


def digits_against_seconds(
    title: str, traces: pd.DataFrame, cases: pd.DataFrame, looks: Looks, digits: Thresholds
) -> Drawing:
    """The iterative solvers as curves, the others as points."""
    direct = cases[~cases["solver"].isin(traces["solver"])]
    plot = Plot(title, scales.durations([*traces["seconds"], *direct["seconds"]], most=7), scales.digits(), digits)
    _points(plot, direct, looks)
    _curves(plot, traces, "seconds", "digits", looks)
    return plot.finish()


def work_precision(title: str, cases: pd.DataFrame, front: pd.DataFrame, looks: Looks, digits: Thresholds) -> Drawing:
    """`front` holds the cases that no other beats in both time and digits, fastest first."""
    plot = Plot(title, scales.durations(cases["seconds"], "time for one solve", most=7), scales.digits(), digits)
    steps = [*front["seconds"], plot.x.high], [*front["digits"], front["digits"].iloc[-1]]
    plot.guide("Pareto front", np.repeat(steps[0], 2)[1:], np.repeat(steps[1], 2)[:-1], ())
    _points(plot, cases, looks)
    return plot.finish()


def _curves(plot: Plot, traces: pd.DataFrame, x_name: str, y_name: str, looks: Looks) -> None:
    for solver, trace in traces[traces[x_name] > 0].groupby("solver", sort=False):
        look, x, y = looks[str(solver)], trace[x_name].to_numpy(), trace[y_name].to_numpy()
        plot.curve(look, x, y)
        # A few markers, evenly spread on the logarithmic axis and counted back from the last iterate.
        stretch = np.floor(12 * (plot.x.shares(x[-1]) - plot.x.shares(x)))
        marked = (np.diff(stretch, append=-1) != 0) & (y <= plot.y.high)
        plot.marks(look, x[marked], y[marked])
        plot.key(str(solver), look)


def _points(plot: Plot, cases: pd.DataFrame, looks: Looks) -> None:
    for digits in plot.digits.offered:
        plot.guide(counted(digits, "digit"), [plot.x.low, plot.x.high], digits, (1, 2), [digits])
    measured = cases.dropna(subset=["seconds", "digits"])
    for case in measured.to_dict("records"):
        look = looks[case["solver"]]
        plot.intervals(look, [case["digits"]], [case["seconds_low"]], [case["seconds_high"]], upright=False)
        plot.marks(look, case["seconds"], case["digits"], case["right_to"])
        plot.key(case["solver"], look, line=False, right_to=case["right_to"])
    absent = cases.drop(measured.index)
    for solver, status in zip(absent["solver"], absent["status"], strict=True):
        plot.key(f"{solver} ({status})", looks[solver], line=False, right_to=0)
    plot.explain_hollow(measured["right_to"])
