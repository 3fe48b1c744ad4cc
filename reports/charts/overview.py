"""Charts over many problems at once. Their tables have a row for each threshold, in the column `required`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .. import wording
from ..document import Thresholds
from ..looks import BLUE, MUTED, VERMILION
from . import scales
from .drawing import Drawing, Label, Tile
from .fonts import width_of
from .plot import Looks, Plot

_CELL_TYPE = 7.0
# A longer table has its column labels above as well as below.
_MOST_ROWS_AT_A_GLANCE = 15
# Steps that lie closer than this share of the axis are drawn as one.
_FINEST_STEP = 1 / 300


def performance_profile(title: str, cases: pd.DataFrame, looks: Looks, digits: Thresholds) -> Drawing:
    """`cases` has `solver` and `ratio`, its time over the best on one problem: NaN where it failed."""
    x = scales.logarithmic("time allowed, as a multiple of the fastest", [1, 4, cases["ratio"].max()], _multiple)
    y = scales.Scale("problems solved", -0.04, 1.04, {share / 4: f"{share / 4:.0%}" for share in range(5)})
    plot, ratios = Plot(title, x, y, digits), cases["ratio"].to_numpy()
    solvers = list(cases["solver"].unique())
    versions: dict[Any, Any] = cases.groupby(["solver", "required"], sort=False).indices
    for (solver, required), rows in versions.items():
        steps = np.sort(ratios[rows])
        later = steps[steps > 1]
        apart = np.diff(np.floor(x.shares(later) / _FINEST_STEP), append=math.inf) > 0
        corners = np.concatenate([[1], later[apart], [x.high]])
        solved = np.searchsorted(steps, corners, "right") / len(steps)
        plot.curve(looks[solver], np.repeat(corners, 2)[1:], np.repeat(solved, 2)[:-1], at=[required])
        # Staggered, so that curves which run together still show each marker.
        marked = x.high ** ((np.arange(4) + (solvers.index(solver) + 0.5) / len(solvers)) / 4)
        plot.marks(looks[solver], marked, np.searchsorted(steps, marked, "right") / len(steps), at=[required])
    for solver in solvers:
        plot.key(solver, looks[solver])
    plot.explain_digits("solved: right to")
    return plot.finish()


def winner_map(title: str, cells: pd.DataFrame, looks: Looks, digits: Thresholds) -> Drawing:
    """`cells` has the problems, smallest first: `shape`, `cond`, `winner` (or ""), `tied`, `lead`, `cannot_tell`."""
    shapes, conds = list(cells["shape"].unique()), sorted(cells["cond"].unique())
    x = scales.categories(scales.alike(conds).values(), "condition number", downwards=False)
    grid = _Grid(title, x, scales.categories(shapes, f"rows {wording.TIMES} columns"), digits, 40, 19)
    for cell in cells.to_dict("records"):
        place, winner, at = (conds.index(cell["cond"]), shapes.index(cell["shape"])), cell["winner"], [cell["required"]]
        if not winner:
            grid.cell(*place, "?" if cell["cannot_tell"] else "none", MUTED, 0.2, at)
            continue
        lead = "tie" if cell["tied"] else wording.factor(cell["lead"]) if cell["lead"] > 0 else "only"
        grid.cell(*place, lead, looks[winner].colour, 0.2, at, indent=5)
        grid.marks(looks[winner], *place, offset=(-12, 0), at=at)
        grid.key(winner, looks[winner], line=False, at=at)
    grid.explain_digits("the fastest that is right to")
    return grid.finish()


def digits_matrix(title: str, cases: pd.DataFrame, digits: Thresholds) -> Drawing:
    """`cases` has `title` (of the problem), `solver`, `status`, `seconds`, a `value` and whether it is `right`."""
    return _matrix(title, cases, digits, wording.digits, lambda correct: correct / 16)


def slowdown_matrix(title: str, cases: pd.DataFrame, digits: Thresholds) -> Drawing:
    """As `digits_matrix`. The value is the case's time over the winner's."""

    def write(ratio: float) -> str:
        return wording.significant(ratio, 2) if ratio < 1e4 else wording.condition(ratio)

    return _matrix(title, cases, digits, write, lambda ratio: max(0, 1 - math.log10(ratio) / 1.7))


def _matrix(
    title: str, cases: pd.DataFrame, digits: Thresholds, write: Callable[[float], str], merit: Callable[[float], float]
) -> Drawing:
    """Blue for a case that is right, the deeper the more `merit`; vermilion and in brackets for one that is not."""

    def appearance(case: Any) -> tuple[str, str, float]:
        if math.isnan(case.value):
            return wording.MISSING if case.seconds > 0 else "skip" if case.status == "skipped" else "fail", MUTED, 0.2
        if case.right:
            return write(case.value), BLUE, round(0.06 + 0.44 * merit(case.value), 2)
        return f"({write(case.value)})", VERMILION, 0.2

    (columns, solvers), (rows, problems) = pd.factorize(cases["solver"]), pd.factorize(cases["title"])
    versions: dict[tuple[int, int, str, str, float], list[float]] = {}
    case: Any
    for column, row, case in zip(columns.tolist(), rows.tolist(), cases.itertuples(), strict=True):
        versions.setdefault((column, row, *appearance(case)), []).append(case.required)
    pitch = max(26, 200 / len(solvers), max(width_of(version[2], _CELL_TYPE) for version in versions) + 4)
    grid = _Grid(title, scales.categories(solvers, downwards=False), scales.categories(problems), digits, pitch, 14)
    for version, at in versions.items():
        grid.cell(*version, at)
    grid.explain_digits("in brackets: not right to")
    return grid.finish()


class _Grid(Plot):
    """A shaded table."""

    def __init__(self, title: str, x: scales.Scale, y: scales.Scale, digits: Thresholds, *least_cell: float) -> None:
        width, height = least_cell[0] * len(x.ticks), least_cell[1] * len(y.ticks)
        slant = 40 if max(map(width_of, x.ticks.values())) > least_cell[0] - 3 else 0
        super().__init__(title, x, y, digits, height=height, least_width=width, slant=slant)
        if len(y.ticks) > _MOST_ROWS_AT_A_GLANCE:
            for column, name in x.ticks.items():
                across = self.width * (column + 0.5) / len(x.ticks)
                self.add(Label(name, across + 2, -3, 1, angle=-slant) if slant else Label(name, across, -4, 0.5))
            self.headroom = 9 + max(map(width_of, x.ticks.values())) * math.sin(math.radians(slant))

    def cell(
        self, column: int, row: int, text: str, colour: str, opacity: float, at: list[float], indent: float = 0
    ) -> None:
        """Translucent, so that it suits a dark page too."""
        width, height = self.width / len(self.x.ticks), self.height / len(self.y.ticks)
        left, top = column * width, row * height
        self.add(Tile(left + 0.6, top + 0.6, width - 1.2, height - 1.2, colour, opacity), at)
        self.add(Label(text, left + width / 2 + indent, top + height / 2 + 2.5, 0.5, _CELL_TYPE), at)


def _multiple(value: float) -> str:
    return scales.alike([value])[value] + wording.TIMES
