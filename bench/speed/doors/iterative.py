"""The iterative solvers through `lsqbench.solve`, beside what a user would otherwise call.

The rivals get a contiguous float64 matrix, and pay once for making it. Without one they are slower, or less accurate.
"""

import os
import sys
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from timeit import timeit
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
import scipy.sparse.linalg
from gaps import Call, Gap, Growth, command, race
from interleave import interleave
from sklearn.linear_model import Ridge, SGDRegressor
from threadpoolctl import threadpool_limits

import lsqbench
from lsqbench.solvers.arrays import Array

STEPS, EPOCHS, MOST_LSQR_STEPS = 30, 3, 30
MIDDLE = 70_001, 33
SQUARE = 3000, 2999
FORMS: dict[str, Callable[[Array], Any]] = {
    "column-major": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "float32": lambda X: X.astype(np.float32),
    "int32": lambda X: np.rint(X).astype(np.int32),
    "a DataFrame": pd.DataFrame,
}
SETTINGS: dict[str, dict[str, Any]] = {
    "gd": {"tol": 0, "max_iter": STEPS},
    "sgd": {"tol": 0, "max_iter": EPOCHS},
    "svrg": {"tol": 0, "max_iter": EPOCHS},
    "lsqr": {"max_iter": MOST_LSQR_STEPS},
    "sketch": {},
}


def problem(rows: int, cols: int, *targets: int) -> tuple[Array, Array]:
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, cols))
    return X, X @ random.standard_normal((cols, *targets)) / cols**0.5 + random.standard_normal((rows, *targets))


def sparse_problem(rows: int, cols: int, per_row: int) -> tuple[Any, Array]:
    random = np.random.default_rng(0)
    places = np.arange(rows, dtype=np.int32).repeat(per_row), random.integers(cols, size=rows * per_row, dtype=np.int32)
    X = scipy.sparse.csr_array((random.standard_normal(rows * per_row), places), shape=(rows, cols))
    return X, X @ random.standard_normal(cols) + random.standard_normal(rows)


def cases() -> Iterator[tuple[str, Any, Array]]:
    for rows, cols in ((37, 3), (1234, 17), MIDDLE, (3_000_000, 1), (200, 20_000), SQUARE):
        yield f"{rows:,} x {cols:,}", *problem(rows, cols)
    X, y = problem(*MIDDLE)
    for name, form in FORMS.items():
        yield f"70,001 x 33, {name}", form(X), y
    yield "70,001 x 33, 7 targets", *problem(*MIDDLE, 7)
    X, y = problem(9001, 701)
    yield "9,001 x 701, column-major", np.asfortranarray(X), y
    yield "70,001 x 333, sparse", *sparse_problem(70_001, 333, 7)


def plain(X: Any) -> Any:
    if scipy.sparse.issparse(X):
        return X
    X = np.asarray(X, np.float64)
    return X if X.flags.forc else X.copy()


def numpy_loop(X: Any, y: Array, steps: int = STEPS) -> None:
    """It is given its step, which ours has to find."""
    X, step = plain(X), 0.2 / max(X.shape)
    coef, transposed = np.zeros((X.shape[1], *y.shape[1:])), X.T
    for _ in range(steps):
        coef -= step * (transposed @ (X @ coef - y))


def each_target(call: Callable[[Any, Array], object], X: Any, y: Array) -> None:
    X = plain(X)
    for target in y.reshape(len(y), -1).T:
        call(X, target)


def sgd_regressor(X: Any, y: Array, tol: float | None = None, max_iter: int = EPOCHS) -> object:
    first_step = min(0.01, 1 / X.shape[1])
    return SGDRegressor(penalty=None, fit_intercept=False, tol=tol, max_iter=max_iter, eta0=first_step).fit(X, y)


def sag(X: Any, y: Array) -> object:
    """An epoch of ours has at least 1,000 steps."""
    epochs = EPOCHS * max(1000 // len(y), 1)
    return Ridge(alpha=0, fit_intercept=False, copy_X=False, solver="sag", tol=0, max_iter=epochs).fit(plain(X), y)


def lstsq(X: Any, y: Array) -> object:
    return np.linalg.lstsq(X.toarray() if scipy.sparse.issparse(X) else plain(X), y)


_TIGHT = {"atol": 1e-15, "btol": 1e-15, "conlim": 0}
RIVALS: dict[str, dict[str, Callable[[Any, Array], object]]] = {
    "gd": {f"a NumPy loop, {STEPS} steps each": numpy_loop},
    "sgd": {f"SGDRegressor, {EPOCHS} epochs each": partial(each_target, sgd_regressor)},
    "svrg": {"scikit-learn's SAG, as many steps each": sag},
    "lsqr": {
        "SciPy's lsqr": partial(each_target, partial(scipy.sparse.linalg.lsqr, iter_lim=MOST_LSQR_STEPS, **_TIGHT)),
        "SciPy's lsmr": partial(each_target, partial(scipy.sparse.linalg.lsmr, maxiter=MOST_LSQR_STEPS, **_TIGHT)),
    },
    "sketch": {"NumPy's lstsq": lstsq},
}


def ours(solver: str, X: Any, y: Array) -> Call:
    return partial(lsqbench.solve, X, y, solver, **SETTINGS[solver])


def traced_peak(call: Call) -> int:
    """NumPy's allocations, which is where a copy of X would be."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def contest(solver: str, case: str, X: Any, y: Array) -> Gap:
    call, rivals = ours(solver, X, y), {name: partial(rival, X, y) for name, rival in RIVALS[solver].items()}
    call()
    if solver == "sketch" and X.shape == SQUARE:
        ((name, rival),) = rivals.items()
        return Gap("solve, sketch", case, timeit(call, number=1), name, timeit(rival, number=1), "timed once")
    return race(f"solve, {solver}", case, call, rivals, remark=f"allocates {traced_peak(call) / 1e6:.1f} MB")


def part(solver: str) -> Callable[[Path], Iterator[Gap | Growth]]:
    def measure(scratch: Path) -> Iterator[Gap | Growth]:
        # Most of these calls are cut short on purpose.
        with warnings.catch_warnings(action="ignore"):
            for case in cases():
                yield contest(solver, *case)
            with threadpool_limits(1):
                yield contest(solver, "70,001 x 33, one thread", *problem(*MIDDLE))
            yield growth(solver, "the rows of 70,001 x 33", MIDDLE, (700_010, 33))
            yield growth(solver, "the columns of 20,001 x 33", (20_001, 33), (20_001, 330))

    measure.__name__ = solver
    return measure


def growth(solver: str, case: str, *shapes: tuple[int, int]) -> Growth:
    small, large = (ours(solver, *problem(*shape)) for shape in shapes)
    seconds = interleave({"small": small, "large": large}, rounds=3)
    # The sketch holds 12 cols² numbers.
    needed = 100 if solver == "sketch" and "columns" in case else 10
    peaks = traced_peak(small), traced_peak(large)
    return Growth(f"solve, {solver}", case, (seconds["small"], seconds["large"]), peaks, needed, needed)


def to_the_end(scratch: Path) -> Iterator[Gap]:
    """Default settings, so with the check of the answer, which the rivals do not make."""
    for shape in ((37, 3), MIDDLE, (200, 20_000)):
        X, y = problem(*shape)
        call, case = partial(lsqbench.solve, X, y), f"{shape[0]:,} x {shape[1]:,}, to the end"
        steps = call("gd").iterations or 0
        loop = {f"a NumPy loop of its {steps} steps": partial(numpy_loop, X, y, steps)}
        yield race("solve, gd", case, partial(call, "gd"), loop)
        sklearn = {"SGDRegressor": partial(sgd_regressor, X, y, tol=1e-3, max_iter=1000)}
        yield race("solve, sgd", case, partial(call, "sgd"), sklearn, remark=f"{call('sgd').iterations} epochs")
    problems = {"70,001 x 33": problem(*MIDDLE), "300,001 x 7,001, sparse": sparse_problem(300_001, 7001, 7)}
    for name, (X, y) in problems.items():
        X = X * np.geomspace(1, 100, X.shape[1])
        X = X.tocsr() if scipy.sparse.issparse(X) else X
        scaled = {"SciPy's lsqr on scaled columns": partial(scaled_lsqr, X, y)}
        yield race("solve, lsqr", f"{name}, unlike units", partial(lsqbench.solve, X, y, "lsqr"), scaled)


def scaled_lsqr(X: Any, y: Array) -> object:
    scales = (X * X).sum(axis=0) ** -0.5
    products = {"matvec": lambda v: X @ (scales * v), "rmatvec": lambda u: scales * (X.T @ u)}
    return scipy.sparse.linalg.lsqr(scipy.sparse.linalg.LinearOperator(X.shape, dtype=float, **products), y, **_TIGHT)


def memory_limit(scratch: Path) -> Iterator[Gap]:
    for rows, cols in ((300_001, 77), (30_001, 777), (3001, 7777)):
        X, y = problem(rows, cols)
        with warnings.catch_warnings(action="ignore"):
            seconds = interleave({"ours": ours("gd", X, y), "read": partial(np.dot, X, np.ones(cols))}, rounds=3)
        # Before its steps it reads X for the norms and for the first gradient.
        step = seconds["ours"] / (STEPS + 2)
        yield Gap(
            "solve, gd", f"{rows:,} x {cols:,}, a step", step, "one read, X @ w", seconds["read"], "1 is the limit"
        )


def compiling(scratch: Path) -> Iterator[Gap]:
    setup = "import lsqbench, numpy; X = numpy.random.default_rng(0).normal(size=(1000, 10)); y = X.sum(axis=1)"
    for solver in SETTINGS:
        words = [sys.executable, "-c", f"{setup}; lsqbench.solve(X, y, '{solver}')"]
        seconds = timeit(command(words, env=os.environ | {"NUMBA_CACHE_DIR": str(scratch / solver)}), number=1)
        yield Gap(f"solve, {solver}", "the first after installing", seconds, "10 s", 10, "at least 1")


PARTS = [*map(part, SETTINGS), to_the_end, memory_limit, compiling]
