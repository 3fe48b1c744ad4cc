"""Look up a built-in solver by its label, and call it on X and y."""

import inspect
from collections.abc import Callable
from functools import cache, partial, wraps
from importlib import import_module
from typing import Any, NamedTuple, cast

import numpy as np

from lsqbench.common.dependencies import with_rank_as_given
from lsqbench.common.inputs import is_pandas, require_same_order
from lsqbench.common.objective import PLAIN, Objective
from lsqbench.common.rounding import column_types, epsilons_of
from lsqbench.common.text import unknown

from .arrays import Array, Matrix, Sparse, is_sparse
from .forks import IMPORTING
from .kernels.norms import column_squares
from .labels import parse_label
from .linalg.conversion import allow_for_exact_dependencies, allow_for_rounding
from .linalg.sparse_problem import make_problem
from .memory import to_dense
from .plain import objective_keywords, plain_problem
from .registry import SolverInfo, lookup
from .solution import Solution, StackSolution
from .stack_input import as_stack, has_own_rounding
from .stack_loop import solve_in_loop
from .targets import solve_each_target
from .validation import as_arrays, as_objective, first_non_finite, require_finite


class ResolvedSolver(NamedTuple):
    """A built-in solver with its settings.

    Attributes:
        function: `f(problem)` for a solver of ours, and `f(X, y)` for a peer. The settings are already bound.
        keywords: The parts of the objective that a peer has options for.
        rcond: The one setting that goes into the problem and not to the function.
    """

    info: SolverInfo
    function: Callable[..., Solution]
    keywords: frozenset[str]
    rcond: float | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """Those that are bound to the function."""
        return self.function.keywords if isinstance(self.function, partial) else {}

    def with_settings(self, settings: dict[str, Any]) -> "ResolvedSolver":
        for_function = {key: value for key, value in settings.items() if key != "rcond"}
        return self._replace(function=partial(self.function, **for_function), rcond=settings.get("rcond", self.rcond))


class _Loaded(NamedTuple):
    """A label's solver without settings, the names of those that it takes, and the settings in the label."""

    solver: ResolvedSolver
    setting_names: list[str]
    settings: dict[str, Any]


def resolve(label: str, overrides: dict[str, Any]) -> ResolvedSolver:
    """Import the solver of a label such as `gd[tol=1e-9]`, and bind its settings. `overrides` take precedence."""
    solver, setting_names, settings = _load(label)
    if not settings and not overrides:
        return solver
    settings = settings | overrides
    if "rcond" in settings and not solver.info.takes_rcond:
        raise ValueError(_no_rcond_message(solver.info, setting_names))
    for key in settings:
        if key not in setting_names:
            raise ValueError(unknown(f"setting of {solver.info.name}", key, setting_names))
    return solver.with_settings(settings)


def bind(label: str, **settings: Any) -> Callable[..., Any]:
    """Make the call `f(X, y, **keywords)` that the harness times. Ours check their input, and peers do not.

    The keywords are those of the objective, and any further settings. A stack gives a `StackSolution`.
    """
    solver = resolve(label, settings)

    def call(X: Any, y: Any, weights: Any = None, ridge: float = 0.0, intercept: bool = False, **more: Any) -> Any:
        configured = solver.with_settings(more) if more else solver
        if solver.info.is_peer:
            objective = Objective(weights, ridge, intercept)
        else:
            X, y = as_stack(X, y) if X.ndim == 3 else as_arrays(X, y)
            objective = checked_objective(X, weights, ridge, intercept)
        return _call_on_stack(configured, X, y, objective) if X.ndim == 3 else _call(configured, X, y, objective)

    return call


def call_checked(
    solver: ResolvedSolver, X: Any, y: Any, weights: Any = None, ridge: float = 0.0, intercept: bool = False
) -> Solution:
    """Call a solver on one problem in memory, of any type. Here a peer's input is checked too."""
    if weights is not None:
        require_same_order(X if is_pandas(X) else y, weights, "weights")
    converted_X, converted_y = as_arrays(X, y)
    objective = checked_objective(converted_X, weights, ridge, intercept)
    if solver.info.is_peer:
        # An inf can hang LAPACK's SVD. One threaded pass looks for it, so the call costs little more than in a run.
        if not (np.isfinite(column_squares(converted_X)).all() and np.isfinite(converted_y).all()):
            require_finite(converted_X, converted_y)
    elif not (type(X) is type(y) is np.ndarray and X.dtype.char in "df" and y.dtype.char in "df" and X.dtype.isnative):
        return _call_with_conversion(solver, X, y, converted_X, converted_y, objective)
    return _call(solver, converted_X, converted_y, objective)


def call_checked_on_stack(
    solver: ResolvedSolver, X: Any, y: Any, weights: Any = None, ridge: float = 0.0, intercept: bool = False
) -> StackSolution:
    """`call_checked` for an X of the shape `(batch, rows, cols)`."""
    converted_X, converted_y = as_stack(X, y)
    objective = checked_objective(converted_X, weights, ridge, intercept)
    if solver.info.is_peer:
        if cell := first_non_finite(converted_X, converted_y):
            raise cell.error(is_stack=True)
    elif has_own_rounding(X, converted_X) or has_own_rounding(y, converted_y):
        return solve_in_loop(
            lambda X, y, own: call_checked(solver, X, y, *own), np.asarray(X), np.asarray(y), objective
        )
    return _call_on_stack(solver, converted_X, converted_y, objective)


def checked_objective(X: Any, weights: Any, ridge: float, intercept: bool) -> Objective:
    """`as_objective`, with no cost for the plain problem: the checks would add a tenth to a tiny solve."""
    if weights is None and intercept is False and type(ridge) is float and not ridge:
        return PLAIN
    return as_objective(X, weights, ridge, intercept)


def problem_settings(label: str, rcond: float | None) -> dict[str, Any]:
    """What a problem adds to a solver's settings: its rank cut-off, if the solver takes one and its label sets none."""
    loaded = _load(label)
    if rcond is None or not loaded.solver.info.takes_rcond or "rcond" in loaded.settings:
        return {}
    return {"rcond": rcond}


def _call(solver: ResolvedSolver, X: Matrix | Sparse, y: Array, objective: Objective) -> Solution:
    """Call a solver on converted arrays. What it cannot take of the objective is built into X and y first."""
    info = solver.info
    if not info.sparse and is_sparse(X):
        X = to_dense(X)
    if info.is_peer and objective.is_plain:
        return _call_peer(solver, X, y, {})
    if not info.is_peer and (objective is PLAIN or info.takes_objective):
        return solver.function(make_problem(X, y, solver.rcond, objective))

    plain = plain_problem(X, y, objective, solver.keywords)
    if plain.has_ones and (callback := solver.settings.get("callback")):
        # `wraps` keeps the signature, by which a callback asks for the number of the iteration.
        without_intercept = wraps(callback)(lambda coef, **keywords: callback(coef[:-1], **keywords))
        solver = solver.with_settings({"callback": without_intercept})
    if info.is_peer:
        solution = _call_peer(solver, plain.X, plain.y, plain.keywords)
    else:
        solution = solver.function(make_problem(plain.X, plain.y, solver.rcond))
    return solution if plain.X is X else plain.restore(solution)


def _call_on_stack(solver: ResolvedSolver, X: Matrix, y: Array, objective: Objective) -> StackSolution:
    if solver.info.takes_stacks and solver.info.is_peer:
        return cast(StackSolution, _call(solver, X, y, objective))
    solve_one = partial(_call, solver)
    if not solver.info.takes_stacks or "route" in solver.settings:
        return solve_in_loop(solve_one, X, y, objective)
    with IMPORTING:
        from .auto.stack import solve_stack
    return solve_stack(solve_one, X, y, objective, solver.rcond, solver.settings.get("digits"))


def _call_with_conversion(
    solver: ResolvedSolver, X: Any, y: Any, converted_X: Matrix | Sparse, converted_y: Array, objective: Objective
) -> Solution:
    """Call a solver of ours on data that was not in float arrays. The rank and the digits follow its own types."""
    x_types = column_types(X)
    epsilons = epsilons_of(x_types)
    rcond = solver.rcond
    is_changed = False
    if solver.info.takes_rcond and rcond is None:
        converted_X, rcond, is_changed = with_rank_as_given(converted_X, converted_y, epsilons)
    if not solver.info.sparse and is_sparse(converted_X):
        converted_X = to_dense(converted_X)
    problem = make_problem(converted_X, converted_y, rcond, objective)
    if objective.is_plain or solver.info.takes_objective:
        solution = solver.function(problem)
    else:
        solution = _call(solver._replace(rcond=rcond), converted_X, converted_y, objective)
    if is_changed:
        solution = allow_for_exact_dependencies(solution, problem, max(epsilons))
    return allow_for_rounding(solution, problem, X, y, x_types)


def _call_peer(solver: ResolvedSolver, X: Any, y: Array, keywords: dict[str, Any]) -> Solution:
    if y.ndim == 1 or solver.info.many_targets:
        return solver.function(X, y, **keywords)
    if not np.isfinite(y).all():
        require_finite(X, y)
    return solve_each_target(solver.function, X, y, **keywords)


@cache
def _load(label: str) -> _Loaded:
    name, settings = parse_label(label)
    info = lookup(name)
    if info.missing:
        raise ModuleNotFoundError(info.missing, name=info.requires)
    module, attribute = info.function.split(":")
    with IMPORTING:
        function = getattr(import_module(f".{module}", __package__), attribute)
    data_arguments = 2 if info.is_peer else 1
    parameters = list(inspect.signature(function).parameters)[data_arguments:]
    setting_names = [name for name in parameters if name not in Objective._fields]
    if info.takes_rcond:
        setting_names.append("rcond")
    return _Loaded(ResolvedSolver(info, function, objective_keywords(function)), setting_names, settings)


def _no_rcond_message(info: SolverInfo, setting_names: list[str]) -> str:
    reason = "is another library's solver, and decides the rank itself" if info.is_peer else "has no rank cut-off"
    settings = f" Its settings are: {', '.join(setting_names)}." if setting_names else ""
    return f"'{info.name}' {reason}, so it takes no rcond. Leave rcond out, or use 'auto'.{settings}"
