"""Test whether stochastic gradient descent is cheaper than batch descent, and less accurate."""

import math
from dataclasses import dataclass
from functools import partial

from matplotlib.axes import Axes

from lsqbench.common.text import counted
from lsqbench.reports import wording
from lsqbench.reports.document import Chart, Paragraph, Table
from lsqbench.reports.styles import series_style
from lsqbench.reports.wording import code, factor, span
from lsqbench.solvers.registry import SOLVERS
from lsqbench.stats.intervals import TIE_MARGIN

from ..charts.plots import draw_cases
from ..problem_groups import ProblemGroup, sweeps_by_condition
from ..report_data import ReportData
from .answer import Answer, Claim
from .methods import fastest_calls, method_of

_BATCH = "gd"
_STOCHASTIC = "sgd"
# With fewer than 2 digits an answer is `inaccurate`, and so is not ranked.
_DIGITS = (2, 3, 4, 8)


@dataclass(frozen=True)
class _Comparison:
    """The faster method on one problem at one number of digits. The answer and the table both read these.

    Attributes:
        method: None if neither has the digits.
        lead: How many times as fast it is. NaN if the other lacks the digits.
        is_tie: Whether the lead is within the scatter of the timings.
    """

    group: ProblemGroup
    digits: float
    method: str | None
    lead: float = math.nan
    is_tie: bool = False

    @property
    def place(self) -> str:
        return f"{self.group.title}, to {counted(self.digits, 'digit')}"

    @property
    def text(self) -> str:
        if self.method is None:
            return "neither"
        if self.is_tie:
            return "tie"
        return f"{code(self.method)} {'alone' if math.isnan(self.lead) else factor(self.lead)}"


def _test(data: ReportData, groups: list[ProblemGroup]) -> Answer:
    ordered = [group for sweep in sweeps_by_condition(groups, "rows").values() for group in sweep.groups]
    comparisons = {group: [_compare(data, group, digits) for digits in _DIGITS] for group in ordered}
    leads = [cell for row in comparisons.values() for cell in row if cell.method == _STOCHASTIC]
    wins = [cell for cell in leads if not cell.is_tie]
    greatest = max((cell for cell in wins or leads if cell.lead > 1), key=lambda cell: cell.lead, default=None)
    reach = {method: [_most_digits(data, group, method) for group in groups] for method in (_STOCHASTIC, _BATCH)}

    if not wins and greatest and greatest.lead > 1 + TIE_MARGIN:
        # A tie does not show that batch descent is as fast: on a busy machine it can hide a tenfold lead.
        outcome = "not settled"
        statement = "stochastic descent (SGD) was ahead at times, but the timings do not prove it"
        evidence = (
            f"{code(_STOCHASTIC)} was up to {factor(greatest.lead)} as fast as {code(_BATCH)} ({greatest.place}), "
            "but no lead is beyond the scatter of the timings. Measure again on a quiet machine."
        )
    elif not wins:
        outcome = "false here"
        statement = "batch descent is at least as fast as stochastic descent (SGD)"
        evidence = f"{code(_STOCHASTIC)} is never the faster."
    else:
        most_digits = counted(max(win.digits for win in wins), "digit")
        outcome = f"true only when {most_digits} will do"
        statement = "stochastic descent (SGD) can be the first to reach those, and then it stalls"
        evidence = (
            f"{code(_STOCHASTIC)} is faster than the batch descent of {code(_BATCH)} on "
            f"{len({win.group for win in wins})} of {counted(len(ordered), 'problem')}, up to {most_digits}"
        )
        if greatest:
            evidence += f", and by as much as {factor(greatest.lead)} ({greatest.place})"
        evidence += "."
    evidence += (
        f" At their best {code(_STOCHASTIC)} has {span(reach[_STOCHASTIC], wording.digits)} digits and "
        f"{code(_BATCH)} {span(reach[_BATCH], wording.digits)}."
    )

    shown = greatest.group if greatest else ordered[-1]
    chart = Chart(
        "sgd",
        "Digits against time, for both kinds of descent",
        shown.title,
        "Up and to the left is better. Each marker is a whole call at one tolerance."
        + (f" This is the problem on which {code(_STOCHASTIC)} has its greatest lead." if greatest else ""),
        partial(_draw, data=data, group=shown),
        uses_digits=False,
    )
    explanation = [
        "Batch descent reads all the rows to take one step. Stochastic descent (SGD) takes a step for each row, so one "
        "pass over the data, called an epoch, makes as many steps as there are rows. Both need more steps as the "
        "condition number grows, but with enough rows SGD takes them all in an epoch or two.",
        "But each row pulls in a slightly different direction, even at the exact answer. That noise holds SGD back "
        "after the first digits, while batch descent goes on gaining digits at a steady rate.",
    ]
    table = Table(
        ["Problem", *(counted(digits, "digit") for digits in _DIGITS)],
        [[group.title, *(cell.text for cell in row)] for group, row in comparisons.items()],
        "Which has the faster whole call with so many digits, of the tolerances that were tried, and by what factor.",
        "sgd",
    )
    return Answer(outcome, statement, evidence, chart, list(map(Paragraph, explanation)), [table])


def _compare(data: ReportData, group: ProblemGroup, digits: float) -> _Comparison:
    calls = fastest_calls(data.verdicts(digits)[group])
    if not calls:
        return _Comparison(group, digits, None)
    method, *slower = calls
    if not slower:
        return _Comparison(group, digits, method)
    runner_up = calls[slower[0]]
    return _Comparison(group, digits, method, runner_up.ratio.value, runner_up.tied)


def _most_digits(data: ReportData, group: ProblemGroup, method: str) -> float:
    cases = data.cases[group].values()
    return float(max(case["digits"] for case in cases if method_of(case["solver"]) == method and case["digits"] >= 0))


def _draw(ax: Axes, data: ReportData, group: ProblemGroup) -> None:
    cases = data.frame([group])
    cases = cases.assign(series=cases["solver"].map(method_of), right_to=math.inf)
    cases = cases[cases["series"].isin([_BATCH, _STOCHASTIC])]
    styles = {method: series_style(list(SOLVERS).index(method)) for method in (_BATCH, _STOCHASTIC)}
    draw_cases(ax, data, cases, "seconds", "digits", is_sweep=False, join=True, styles=styles)


CLAIM = Claim(
    topic="SGD",
    text="SGD is cheaper than batch descent, and less accurate.",
    source="Andrew Ng's CS229 lecture notes say, under “LMS algorithm”, that it often gets close to the minimum much "
    "faster, and may never converge to it.",
    study_group="stochastic",
    methods=(_BATCH, _STOCHASTIC),
    test=_test,
)
