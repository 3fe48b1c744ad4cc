"""`lsqbench.fit`: fit a linear model, and give it in the user's own units."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lsqbench.common.text import counted
from lsqbench.datasets import Problem, load, registry
from lsqbench.datasets.encode.identity import transform_of
from lsqbench.datasets.predict.model import LinearModel
from lsqbench.datasets.split import with_split
from lsqbench.datasets.user_generator import find_generator, is_generator
from lsqbench.solvers import Solution, SolverWarning, Status
from lsqbench.solvers.labels import parse_label
from lsqbench.solvers.registry import DEFAULT_SOLVER

from .fit_result import Fit
from .fit_scores import train_and_test_scores
from .fit_solvers import find_solver, follow_cost

# What a verdict requires by default.
_ENOUGH_DIGITS = 8


def fit(
    data: Any,
    /,
    *,
    solver: Any = DEFAULT_SOLVER,
    predict: Mapping[str, object] | None = None,
    cost_curve: bool = False,
    **settings: Any,
) -> Fit:
    """Fit a linear model.

    Args:
        data: Whatever `load` takes. A name may carry settings: `"nist[set=Filip]"`.
        solver: A name from `lsqbench list`, perhaps with settings; or your own function `f(X, y)`, estimator or
            `"file.py:function"`, as for `run`.
        predict: Features' values, such as `{"year": 2014}`. Those left out take the training rows' average. For a table
            of rows, call the result's `predict`.
        cost_curve: Record an iterative solver's cost by iteration, in a second call.
        **settings: As for `load`: `target`, `weights`, `ridge`, `drop`, `test_size`, `seed` and so on.

    Warns:
        SolverWarning: If the solver's status is not "ok".
    """
    if predict is not None and not isinstance(predict, Mapping):
        raise ValueError("predict takes one row, such as {'year': 2014}. For a table, call fit(...).predict(table).")
    chosen = find_solver(solver, stated=set(settings))
    if "rcond" in chosen.settings:
        # So that the notes on dependent columns agree with the solver.
        settings["rcond"] = chosen.settings["rcond"]
    problem = _load(data, settings)
    if problem.batch:
        raise ValueError(f"{problem.name} is a stack of problems. Use lsqbench.solve or lsqbench run for those.")
    if problem.y.ndim > 1:
        raise ValueError(f"{problem.name} has {problem.y.shape[1]} right-hand sides. Use lsqbench.solve for those.")
    transform = transform_of(problem)
    notes = problem.notes
    row_to_predict = None
    if predict:
        from lsqbench.datasets.predict.one_row import encode_row  # slow to import, since it needs polars

        row_to_predict, prediction_notes = encode_row(transform, predict, settings)
        notes += prediction_notes

    solution, seconds, remarks = chosen.solve(problem)
    if solution.status is not Status.OK:
        warnings.warn(f"{chosen.label}: {solution.status}: {solution.message}", SolverWarning, stacklevel=2)
    if problem.is_rounded:
        solution = replace(solution, digits=None)
    model = LinearModel(transform, *transform.intercept_and_slopes(solution.coef, float(solution.intercept)))
    prediction = None
    with np.errstate(all="ignore"):  # a solver that diverged still gets its scores
        intercept, coefficients = transform.coefficients(model.slopes, model.intercept)
        train, test = train_and_test_scores(problem, solution, transform)
        if row_to_predict is not None and solution.status is Status.OK:
            prediction = float(transform.targets(row_to_predict @ model.slopes + model.intercept))
    return Fit(
        target=transform.target,
        intercept=intercept,
        coefficients=coefficients,
        correlations=transform.correlations,
        cols=problem.cols + problem.intercept,
        rank=None if solution.rank is None else int(solution.rank) + problem.intercept,
        train=train,
        test=test,
        prediction=prediction,
        notes=(*notes, *remarks, *_notes_on_digits(chosen.label, solution)),
        solver=chosen.label,
        ridge=problem.ridge,
        seconds=seconds,
        cost_curve=follow_cost(chosen, problem) if cost_curve else {},
        solution=solution,
        model=model,
        problem=problem,
    )


def _notes_on_digits(solver: str, solution: Solution) -> list[str]:
    """A status of "ok" promises a good fit, but not that the data determine the coefficients."""
    if solution.status is not Status.OK or solution.digits is None or solution.digits >= _ENOUGH_DIGITS:
        return []
    digits = int(solution.digits)
    shown = f"only {counted(digits, 'digit')}" if digits else "no digit"
    return [f"{solver} can show {shown} of the coefficients to be right. {solution.message}".rstrip()]


def _load(data: Any, settings: dict[str, Any]) -> Problem:
    """`load`, which here also takes settings within a dataset's name, and `test_size` for any dataset."""
    if isinstance(data, str) and data.endswith("]"):
        name = data.partition("[")[0]
        if registry.is_named(name) or is_generator(name):
            data, settings_in_name = parse_label(data)
            settings = settings_in_name | settings
    if not registry.is_named(data) and is_generator(data):
        data = find_generator(data)
    if "test_size" not in settings or "test_size" in registry.settings_of(data):
        return load(data, **settings)
    # A generated dataset has no split of its own.
    problem = load(data, **{key: value for key, value in settings.items() if key != "test_size"})
    return with_split(problem, registry.complete_settings(problem, {"test_size": settings["test_size"]}))
