"""What `lsqbench fit` prints in a terminal."""

import math
from collections.abc import Iterator

from lsqbench.common.text import counted
from lsqbench.reports import wording
from lsqbench.reports.document import Number, Table
from lsqbench.reports.terminal import lines_of
from lsqbench.solvers.registry import SOLVERS

from ..api.fit_result import Fit
from ..api.fit_scores import Scores

_MAX_COEFFICIENTS_SHOWN = 60


def describe_call(fit: Fit) -> str:
    """The solver, its running time and its iterations."""
    info = SOLVERS.get(fit.solver.partition("[")[0])
    noun = "refinement step" if info and info.chunked else "iteration"
    iterations = f" and {counted(fit.iterations, noun)}" if fit.iterations else ""
    return f"{fit.solver} took {wording.seconds(fit.seconds)}{iterations}."


def fit_lines(fit: Fit, name: str, failure: str) -> Iterator[str]:
    if failure:
        yield from (failure, "")
    yield name
    yield from (f"  {note}" for note in fit.notes)
    yield ""
    yield from _coefficient_lines(fit)
    yield ""
    yield from _score_lines(fit)
    yield ""
    if failure:
        yield describe_call(fit)
        yield f"Not solved by {fit.solver}, so nothing is predicted."
        return
    rank = "" if fit.rank is None else f" Rank {fit.rank:,} of {fit.cols:,} columns."
    yield f"Solved by {fit.solver}.{rank}"
    yield describe_call(fit)
    if fit.rank is not None and fit.rank < fit.cols:
        transform = fit.model.transform
        has_categories = transform.intercept and any(feature.categories for feature in transform.features)
        how = "as categories do on an intercept" if has_categories else "exactly or to within rounding"
        yield f"Some columns depend on others, {how}, so other coefficients fit as well."
    if fit.prediction is not None:
        yield f"Predicted {fit.target}: {fit.prediction:,.10g}"


def _coefficient_lines(fit: Fit) -> Iterator[str]:
    def strength(name: str) -> float:
        correlation = fit.correlations[name]
        return abs(correlation) if math.isfinite(correlation) else 0

    names = list(fit.coefficients)
    is_shortened = len(names) > _MAX_COEFFICIENTS_SHOWN
    if is_shortened:
        names = sorted(names, key=strength, reverse=True)[:_MAX_COEFFICIENTS_SHOWN]
    rows: list[list[str | Number]] = []
    standardised = fit.standardised
    if fit.model.transform.intercept:
        scaled = [_number(standardised.intercept, "z.6f")] if standardised else []
        rows.append(["(intercept)", _number(fit.intercept, ",.10g"), *scaled, ""])
    for name in names:
        scaled = [_number(standardised.coefficients[name], "z.6f")] if standardised else []
        rows.append([name, _number(fit.coefficients[name], ",.10g"), *scaled, _number(fit.correlations[name], ".6f")])
    scaled_heading = [fit.model.transform.scaling] if standardised else []
    yield from lines_of([Table(["", "coefficient", *scaled_heading, "correlation"], rows)])
    if is_shortened:
        yield f"These are the {len(names)} most correlated of {len(fit.coefficients):,} columns; --json gives them all."


def _score_lines(fit: Fit) -> Iterator[str]:
    rows = [_score_row("train", fit.train)]
    if fit.test:
        rows.append(_score_row("test", fit.test))
    transform = fit.model.transform
    scaled_heading = [f"{transform.scaling} MSE"] if transform.is_scaled else []
    yield from lines_of([Table(["", "rows", "MSE", "RMSE", *scaled_heading, "cost", "R²"], rows)])
    if transform.target_scale != 1:
        yield "MSE and RMSE are in the target's units; the cost is that of the scaled target."
    if fit.problem and fit.problem.weights is not None:
        yield "All of them follow the weights, as the correlations do."
    if fit.ridge:
        yield "The training cost includes the ridge's penalty."


def _score_row(name: str, scores: Scores) -> list[str | Number]:
    # A large MSE, as of prices, is easier to read written out, as long as float64 has all its digits.
    mse_format = ",.0f" if 1e6 < scores.mse < 1e16 else "#,.7g"
    return [
        name,
        _number(scores.rows, ","),
        _number(scores.mse, mse_format),
        _number(scores.rmse, "#,.7g"),
        *([] if scores.standardised_mse is None else [_number(scores.standardised_mse, "#.6g")]),
        _number(scores.cost, "#.6g"),
        _number(scores.r2, ".6f"),
    ]


def _number(value: float, format_spec: str) -> Number:
    # "#" keeps trailing zeros, but can also leave a trailing point.
    text = "-" if math.isnan(value) else format(value, format_spec).removesuffix(".")
    return Number(text, value)
