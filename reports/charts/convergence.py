"""How solvers approach the answer on one problem.

`traces` has a row an iterate: `solver`, `iteration`, `passes`, `seconds`, `digits` and `excess_cost`. `cases` has a
row a solver: `solver`, `seconds` with `seconds_low` and `seconds_high`, `digits`, and whether it is `right`.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from . import scales
from .plot import Looks, Plot


def cost_against_iterations(title: str, traces: pd.DataFrame, looks: Looks) -> Figure:
    traces = traces[(traces["iteration"] > 0) & (traces["excess_cost"] > 0)]
    # A diverging solver leaves by the top, and does not flatten the others.
    ceiling = 100 * traces.groupby("solver")["excess_cost"].first().max()
    plot = Plot(
        title,
        scales.logarithmic("iterations (epochs, for a stochastic solver)", traces["iteration"]),
        scales.logarithmic("cost above the least", traces["excess_cost"].clip(upper=ceiling)),
    )
    _curves(
        plot,
        traces.assign(excess_cost=traces["excess_cost"].clip(upper=1e9 * ceiling)),
        "iteration",
        "excess_cost",
        looks,
    )
    return plot.finish()


def digits_against_passes(title: str, traces: pd.DataFrame, looks: Looks, theory: pd.DataFrame | None) -> Figure:
    """`theory` has the `passes` and `digits` of gradient descent at its theoretical rate."""
    plot = Plot(title, scales.logarithmic("passes over the data", traces["passes"]), scales.digits())
    _curves(plot, traces, "passes", "digits", looks)
    if theory is not None:
        plot.guide("theory for gd, with a step of 1/L", theory["passes"], theory["digits"], (5, 2))
    return plot.finish()


def digits_against_seconds(
    title: str, traces: pd.DataFrame, cases: pd.DataFrame, looks: Looks, digits: float
) -> Figure:
    """The iterative solvers as curves, the others as points."""
    direct = cases[~cases["solver"].isin(traces["solver"])]
    plot = Plot(title, scales.durations([*traces["seconds"], *direct["seconds"]], most=7), scales.digits())
    _points(plot, direct, looks, digits)
    _curves(plot, traces, "seconds", "digits", looks)
    return plot.finish()


def work_precision(title: str, cases: pd.DataFrame, front: pd.DataFrame, looks: Looks, digits: float) -> Figure:
    """`front` holds the cases that no other beats in both time and digits, fastest first."""
    plot = Plot(title, scales.durations(cases["seconds"], "time for one solve", most=7), scales.digits())
    steps = [*front["seconds"], plot.x.high], [*front["digits"], front["digits"].iloc[-1]]
    plot.guide("Pareto front", np.repeat(steps[0], 2)[1:], np.repeat(steps[1], 2)[:-1], ())
    _points(plot, cases, looks, digits)
    return plot.finish()


def _curves(plot: Plot, traces: pd.DataFrame, x: str, y: str, looks: Looks) -> None:
    for solver, trace in traces[traces[x] > 0].groupby("solver", sort=False):
        look = looks[str(solver)]
        plot.curve(look, trace[x], trace[y])
        # A few markers, evenly spread on the logarithmic axis and counted back from the last iterate.
        stretch = np.floor(12 * np.log(trace[x].iloc[-1] / trace[x]) / np.log(plot.x.high / plot.x.low))
        marked = trace.groupby(stretch).tail(1)
        plot.marks(look, marked[x], marked[y])
        plot.key(str(solver), look)


def _points(plot: Plot, cases: pd.DataFrame, looks: Looks, digits: float) -> None:
    plot.guide(f"{digits:g} digits", [plot.x.low, plot.x.high], [digits, digits], (1, 2))
    measured = cases.dropna(subset=["seconds", "digits"])
    for case in measured.to_dict("records"):
        look = looks[case["solver"]]
        plot.intervals(look, [case["digits"]], [case["seconds_low"]], [case["seconds_high"]], upright=False)
        plot.marks(look, case["seconds"], case["digits"], case["right"])
        plot.key(case["solver"], look, line=False, filled=case["right"])
    for case in cases.drop(measured.index).to_dict("records"):
        plot.key(f"{case['solver']} ({case['status']})", looks[case["solver"]], line=False, filled=False)
    if not measured["right"].all():
        plot.explain_hollow(digits)
