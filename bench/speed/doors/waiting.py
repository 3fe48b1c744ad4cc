"""How long a user waits before any work is done."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from timeit import timeit

from gaps import LSQBENCH, Gap, command, race

PROBLEM = "import numpy; X = numpy.random.default_rng(0).random((1000, 10)); y = X[:, 0] ** 2;"
OURS = "import lsqbench; lsqbench.solve(X, y)"
THEIRS = "from sklearn.linear_model import LinearRegression; LinearRegression().fit(X, y)"


def start_up(scratch: Path) -> Iterator[Gap]:
    numpy = {"import numpy": command([sys.executable, "-c", "import numpy"])}
    for word in ("--help", "list"):
        yield race(f"lsqbench {word}", "a new process", command([LSQBENCH, word]), numpy, 9, "at least 0.33")
    sklearn = {"scikit-learn": command([sys.executable, "-c", PROBLEM + THEIRS])}
    ours = command([sys.executable, "-c", PROBLEM + OURS])
    yield race("solve", "a new process, 1,000 x 10", ours, sklearn, 5, "at least 1")


def compiling(scratch: Path) -> Iterator[Gap]:
    for i, (kind, change) in enumerate({"full rank": "", "dependent columns": "X[:, 1] = X[:, 2];"}.items()):
        empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(scratch / str(i))}
        seconds = timeit(command([sys.executable, "-c", PROBLEM + change + OURS], env=empty_cache), number=1)
        yield Gap("solve", f"the first after installing, {kind}", seconds, "10 s", 10, "at least 1")


PARTS = [start_up, compiling]
