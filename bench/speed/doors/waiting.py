"""How long a user waits before any work is done."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from timeit import timeit

from gaps import LSQBENCH, Gap, command, race

PROBLEM = "import numpy; X = numpy.random.default_rng(0).random((1000, 10)); y = X[:, 0] ** 2;"
OURS = [sys.executable, "-c", f"{PROBLEM} import lsqbench; lsqbench.solve(X, y)"]
THEIRS = f"{PROBLEM} from sklearn.linear_model import LinearRegression; LinearRegression().fit(X, y)"


def start_up(scratch: Path) -> Iterator[Gap]:
    numpy = {"import numpy": command([sys.executable, "-c", "import numpy"])}
    for word in ("--help", "list"):
        yield race(f"lsqbench {word}", "a new process", command([LSQBENCH, word]), numpy, 9, "may be 0.33")
    sklearn = {"scikit-learn": command([sys.executable, "-c", THEIRS])}
    yield race("solve", "a new process, 1,000 x 10", command(OURS), sklearn, 5, "may be 1")


def compiling(scratch: Path) -> Iterator[Gap]:
    seconds = timeit(command(OURS, env=os.environ | {"NUMBA_CACHE_DIR": str(scratch)}), number=1)
    yield Gap("solve", "the first after installing", seconds, "10 s", 10, "may be 1")


PARTS = [start_up, compiling]
