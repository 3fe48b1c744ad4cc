"""Hold a solution, and the digits that it claims, against exact arithmetic."""

from exact import digits, exact_solution

from lsqbench import solve


def vouching_is_honest(X, y, given=None, by=solve, **settings):
    """Solve `given`, which is X in another form. Returns the solution, the exact one and the digits achieved."""
    solution = by(X if given is None else given, y, **settings)
    exact = exact_solution(X, y)
    achieved = digits(X, solution.coef, exact)
    assert solution.status == "ok"
    assert solution.digits <= max(achieved, 0)
    return solution, exact, achieved
