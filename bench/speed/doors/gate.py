"""`lsqbench compare` and the pytest fixture, beside what pytest-benchmark offers alone."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from timeit import timeit

from gaps import LSQBENCH, Gap, Growth, command, race
from records import benchmark_file, grown, multiplied, recorded

import lsqbench
from lsqbench.record import read_run
from lsqbench.reports.wording import counted

PYTEST_BENCHMARK = [sys.executable, "-m", "pytest_benchmark"]
SUITE = """
import numpy as np
import pytest

def solve(X, y):
    return np.linalg.lstsq(X, y)[0]

@pytest.fixture(params=range({tests}))
def data(request):
    random = np.random.default_rng(request.param)
    return random.standard_normal(({rows}, {cols})), random.standard_normal({rows})

def test_ours(lsq_benchmark, data):
    lsq_benchmark(solve, data)

def test_bare(benchmark, data):
    benchmark(solve, *data)
"""


def runs(scratch: Path) -> Iterator[Gap | Growth]:
    one, few = recorded(scratch / "one", ["lstsq"]), recorded(scratch / "few", cond=[2, 3, 5])
    imports = {"import pandas": command([sys.executable, "-c", "import pandas"])}
    yield race("lsqbench compare", "1 case", command([LSQBENCH, "compare", one, one]), imports)
    many = multiplied(few, 20), multiplied(few, 200)
    yield race("lsqbench compare", "480 cases", command([LSQBENCH, "compare", many[0], many[0]]), imports)
    reading = {"reading both records": lambda: (read_run(many[0]), read_run(many[0]))}
    yield race("lsqbench.compare", "480 cases", partial(lsqbench.compare, many[0], many[0]), reading)
    yield grown("lsqbench compare", "480 cases", [[LSQBENCH, "compare", run, run] for run in many])


def json_files(scratch: Path) -> Iterator[Gap | Growth]:
    words = []
    for tests in (1, 200, 2000):
        files = [benchmark_file(scratch / f"{name}-{tests}.json", tests) for name in ("old", "new")]
        words.append([LSQBENCH, "compare", *files])
        theirs = {"pytest-benchmark compare": command([*PYTEST_BENCHMARK, "compare", *files], cwd=scratch)}
        yield race("lsqbench compare", f"JSON, {counted(tests, 'test')}", command(words[-1]), theirs)
    yield grown("lsqbench compare", "JSON, 200 tests", words[1:])


def fixture(scratch: Path) -> Iterator[Gap]:
    for tests, rounds, rows, cols in [(1, 50_000, 37, 3), (40, 2000, 37, 3), (5, 20, 70_001, 33), (1, 5, 200_003, 65)]:
        (scratch / "test_suite.py").write_text(SUITE.format(tests=tests, rows=rows, cols=cols))
        pytest = [sys.executable, "-m", "pytest", "--benchmark-max-time=0", f"--benchmark-min-rounds={rounds}", "-k"]
        ours, bare = (timeit(command([*pytest, name], cwd=scratch), number=1) for name in ("ours", "bare"))
        case = f"{counted(tests, 'test')} of {rounds:,} rounds, {rows:,} x {cols}"
        yield Gap("lsq_benchmark", case, ours, "benchmark", bare, "which judges nothing")


PARTS = [runs, json_files, fixture]
