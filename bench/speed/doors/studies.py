"""`lsqbench.run` and `lsqbench run`, without the report. The limit is the time that goes to the solvers' own calls."""

import sys
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from timeit import timeit
from typing import Any

import numpy as np
import pandas as pd
from gaps import LSQBENCH, Gap, Growth, command, peak_bytes, race
from scipy import sparse

import lsqbench

# Times and judges the same two solvers, in one process and with no intervals.
BY_HAND = """
import timeit, numpy, lsqbench
problem = lsqbench.load("synthetic", rows=37, cols=3)
for solver in ("auto", "lstsq"):
    call = lambda: lsqbench.solve(problem.X, problem.y, solver).coef
    print(numpy.linalg.norm(problem.X @ call() - problem.y), timeit.Timer(call).autorange())
"""


def problem(rows: int, cols: int) -> tuple[Any, Any]:
    random = np.random.default_rng(rows)
    X = random.standard_normal((rows, cols))
    return X, X @ random.standard_normal(cols) + random.standard_normal(rows)


def normal_equations(X: Any, y: Any) -> Any:
    return np.linalg.solve(X.T @ X, X.T @ y)


def study(case: str, scratch: Path, data: Any, solvers: Any = ("auto", "lstsq"), **options: Any) -> Gap:
    start = perf_counter()
    table = lsqbench.run(solvers=solvers, data=[data], out=scratch, fresh=True, report=False, **options).table
    seconds, in_calls = perf_counter() - start, table["spent_seconds"].sum()
    return Gap("run", case, seconds, "the solvers' calls", in_calls, f"{seconds - in_calls:.1f} s outside them")


def shapes(scratch: Path) -> Iterator[Gap]:
    study("to import and compile", scratch, problem(300, 200))
    for rows, cols in ((37, 3), (70_001, 33), (3_000_000, 1)):
        yield study(f"{rows:,} x {cols:,}", scratch, problem(rows, cols))
    # Here one call of lstsq takes seconds.
    for rows, cols in ((3000, 2999), (200, 20_000)):
        yield study(f"{rows:,} x {cols:,}, auto alone", scratch, problem(rows, cols), ["auto"])


def forms(scratch: Path) -> Iterator[Gap]:
    X, y = problem(70_001, 33)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    frame.to_csv(scratch / "table.csv", index=False)
    study("to import and compile", scratch, frame[:3000], target="y")
    arrays = {"column-major": np.asfortranarray(X), "strided": X[:, ::2], "float32": X.astype(np.float32)}
    arrays |= {"int16": (100 * X).astype(np.int16), "sparse": sparse.csr_array(X * (X > 1.5))}
    for form, array in arrays.items():
        yield study(f"70,001 x 33, {form}", scratch, (array, y))
    yield study("70,001 x 33, a DataFrame", scratch, frame, target="y")
    yield study("70,001 x 33, a CSV file", scratch, scratch / "table.csv", target="y")
    yield study("70,001 x 33, a function of the user's", scratch, (X, y), [normal_equations, "lstsq"])
    yield study("70,001 x 33, one thread and then two", scratch, (X, y), threads=[1, 2])


def run_command(scratch: Path, *options: str) -> list[str | Path]:
    return [LSQBENCH, "run", "--solver", "auto", "--solver", "lstsq", "--no-report", "--out", scratch, *options]


def fixed_costs(scratch: Path) -> Iterator[Gap]:
    tiny = run_command(scratch, "--rows", "37", "--cols", "3")
    by_hand = {"a script with timeit": command([sys.executable, "-c", BY_HAND])}
    yield race("lsqbench run", "37 x 3", command([*tiny, "--fresh"]), by_hand)
    yield race("lsqbench run", "37 x 3, resumed with nothing to do", command(tiny), by_hand)
    on_dask = command([*tiny, "--fresh", "--scheduler", "local"])
    yield race("lsqbench run", "37 x 3, --scheduler local", on_dask, {"without": command([*tiny, "--fresh"])})


def growth(scratch: Path) -> Iterator[Growth]:
    many = [",".join(map(str, range(100, 100 + count))) for count in (15, 150)]
    for case, sizes in (("the rows, from 1e5 x 11", ["1e5", "1e6"]), ("the cases, from 30", many)):
        small, large = (run_command(scratch, "--fresh", "--rows", rows, "--cols", "11") for rows in sizes)
        peaks = peak_bytes(small), peak_bytes(large)
        yield Growth("lsqbench run", case, (timeit(command(small), number=1), timeit(command(large), number=1)), peaks)


PARTS = [shapes, forms, fixed_costs, growth]
