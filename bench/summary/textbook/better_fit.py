"""Test whether gradient descent fits the California data better than the normal equations do."""

import math

import pandas as pd
from matplotlib.axes import Axes

from lsqbench.common.text import counted, listed
from lsqbench.reports import wording
from lsqbench.reports.charts.artists import add_guide
from lsqbench.reports.document import Chart, Number, Paragraph, Table, Value
from lsqbench.reports.wording import code, fixed, span, strong, whole

from ..charts.plots import draw_cases
from ..problem_groups import ProblemGroup
from ..report_data import ReportData
from .answer import Answer, Claim

_DESCENT = "textbook gd"
_EXACT = "auto"
# It is not among the claim's methods, since its failure is part of the answer.
_FORMULA = "numpy-inv"
# A smaller difference in R² does not show in the four decimals that are quoted.
_VISIBLE_DIFFERENCE = 5e-5


def _test(data: ReportData, groups: list[ProblemGroup]) -> Answer:
    cases = data.frame(groups)
    cases["order_of_the_rows"] = cases["group"].map({group: number for number, group in enumerate(groups, 1)})
    r2 = cases.pivot(index="problem", columns="solver", values="test_r2")
    r2[_FORMULA] = r2.get(_FORMULA, math.nan)
    exact = r2[_EXACT].median()
    sound = [solver for solver in cases["solver"].unique() if solver != _FORMULA]
    difference = (r2[sound] - exact).abs().max().max()

    if r2[_DESCENT].median() - exact > _VISIBLE_DIFFERENCE:
        outcome = "true here"
        statement = "gradient descent scores a little better on the test rows than the exact solution"
    else:
        outcome = "false"
        statement = "gradient descent and the normal equations fit equally well"
    by_formula = r2[_FORMULA].dropna()
    evidence = (
        f"On the California housing data, {listed(map(code, sound))} all give a test R² of {fixed(exact, 4)}, to "
        f"within {wording.significant(difference, 1)}. Only the formula {code('inv(X.T @ X) @ X.T @ y')} differs, "
        f"because this X'X has no inverse: over {counted(len(r2), 'order')} of the same rows it gives "
        f"{span(by_formula, lambda value: fixed(value, 4))}"
    )
    evidence += f", and no answer in {len(r2) - len(by_formula)}." if len(by_formula) < len(r2) else "."

    def draw(ax: Axes) -> None:
        draw_cases(ax, data, cases, "order_of_the_rows", "test_r2", is_sweep=True)
        add_guide(ax, ax.get_xlim(), [exact] * 2, "exact solution")

    chart = Chart(
        "row-order",
        "Test R² as the order of the rows changes",
        f"california, {groups[0].shape}",
        "Higher is a better fit of rows that the solver has not seen, and 1 would be perfect. Shuffling the training "
        f"rows does not change the problem, so a sound solver's line is level. {code(_FORMULA)} is the formula. "
        "“Not right” is about the digits of the coefficients, and a good fit needs only a few of those.",
        draw,
    )
    cost = cases.loc[cases["solver"] == _EXACT, "test_cost"].median()
    explanation = [
        f"The {strong('rank')} of X is the number of its columns that are not combinations of the others. This X has "
        f"{whole(groups[0].number('cols'))} columns and rank {whole(groups[0].number('rank'))}: the five columns that "
        "mark the distance to the ocean add up to 1 in every row, so any four of them fix the fifth, also once they "
        "are standardised. X'X then has no inverse. Rounding hides that from the computer, so the formula gives an "
        "answer that depends on rounding errors. Descent scored higher than it "
        f"in {(r2[_DESCENT] > r2[_FORMULA]).sum()} of the {len(r2)} orders.",
        "Descent from zero never moves along the dependence between the columns, and a solver that finds the rank "
        "leaves it out. Both reach the same least cost, and no method can go below it.",
        f"The test cost, half the mean squared error, is then {fixed(cost, 4)}. If you have seen 0.1803 for this "
        "exercise, that is the same fit with the test targets standardised by their own mean and spread, not by those "
        "of the training rows.",
    ]
    return Answer(outcome, statement, evidence, chart, list(map(Paragraph, explanation)), [_ranges_table(cases)])


def _ranges_table(cases: pd.DataFrame) -> Table:
    rows: list[list[Value]] = []
    for solver, its_cases in cases.groupby("solver", sort=False):
        r2 = its_cases["test_r2"]
        ends = (Number(fixed(value, 6), value) for value in (r2.min(), r2.max()))
        digits = Number(span(its_cases["digits"], wording.digits), its_cases["digits"].min())
        rows.append([code(solver), ", ".join(its_cases["status"].unique()), *ends, digits])
    headers = ["Solver", "Status", "Least test R²", "Greatest", "Digits"]
    return Table(headers, rows, "Each solver over all the orders of the rows.", "row-order")


CLAIM = Claim(
    topic="Better fit",
    text="Gradient descent fits the California data a little better than the normal equations.",
    source="It is what a student may conclude after coding both methods as an exercise and comparing the scores. "
    "The data is Pace and Barry's (1997), in Aurélien Géron's copy.",
    study_group="singular",
    methods=(_EXACT, _DESCENT),
    test=_test,
)
