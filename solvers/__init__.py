"""Arrays in, `Solution` out. Importing this loads neither NumPy nor numba; `dispatch` does."""

from .solution import Solution, SolverWarning, Status

__all__ = ["Solution", "SolverWarning", "Status"]
