"""Call a built-in peer in a light worker, which cannot import `solvers.api` since that needs numba."""

from collections.abc import Callable
from functools import partial, wraps
from importlib import import_module
from typing import Any

from lsqbench.common.objective import Objective
from lsqbench.solvers.arrays import is_sparse
from lsqbench.solvers.memory import to_dense
from lsqbench.solvers.targets import solve_each_target

from ..model.status import CaseStatus, SkipReason
from ..study.solver_specs import SolverSpec
from .protocol import Binding, FaultError, InvalidSolverError
from .user_solver import UserSolver


class LightPeer:
    """A peer, which gets the objective and stacks as a user's function does."""

    def __init__(self, spec: SolverSpec) -> None:
        self._spec = spec
        info = spec.info
        if not info.is_peer:
            raise InvalidSolverError(f"{spec.label}: only peers and your own solvers can run in another Python.")
        module, attribute = info.function.split(":")
        try:
            function = getattr(import_module(f"lsqbench.solvers.{module}"), attribute)
        except ModuleNotFoundError as error:
            message = f"'{info.name}' needs {error.name}. Install it in this solver's environment."
            raise FaultError(CaseStatus.SKIPPED, message, SkipReason.MISSING_SOLVER) from None
        if not info.many_targets:
            function = wraps(function)(partial(solve_each_target, function))
        solver: Any = partial(function)
        solver.takes_stacks = info.takes_stacks
        try:
            self._solver = UserSolver(solver, spec.settings)
        except InvalidSolverError as error:
            raise InvalidSolverError(f"{spec.label}: {error}") from None

    def bind(self, objective: Objective, seed: int | None) -> tuple[Callable[..., Any], Binding]:
        """The call `f(X, y, **objective.keywords())`, and its description."""
        posed = self._solver.pose(objective, seed)
        takes_sparse = self._spec.info.sparse

        def call(X: Any, y: Any, **keywords: Any) -> Any:
            return posed(to_dense(X) if not takes_sparse and is_sparse(X) else X, y, **keywords)

        return call, Binding(posed.settings)
