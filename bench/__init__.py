"""Which least-squares solver is fastest on my problem, among those that get it right?

The public names load on first use, because the CLI and the pytest plugin import this file at every start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lsqbench.datasets import Problem, load
    from lsqbench.solvers import Solution, SolverWarning, Status

    from .comparison import compare
    from .fitting import fit
    from .reporting import report
    from .running import run
    from .solving import solve

__all__ = ["Problem", "Solution", "SolverWarning", "Status", "compare", "fit", "load", "report", "run", "solve"]

_HOMES = {
    "Problem": "datasets",
    "Solution": "solvers",
    "SolverWarning": "solvers",
    "Status": "solvers",
    "compare": "comparison",
    "fit": "fitting",
    "load": "datasets",
    "report": "reporting",
    "run": "running",
    "solve": "solving",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lsqbench' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"lsqbench.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
