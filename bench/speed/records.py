"""What `report` and `compare` are timed on: real runs, larger ones copied from them, and pytest-benchmark's files."""

import json
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from time import perf_counter

import numpy as np
from gaps import Growth, peak_bytes
from pytest_benchmark.stats import Stats

import lsqbench

SOLVERS = ["auto", "inv", "pinv", "cholesky", "lstsq", "qr", "gd", "sgd"]


def recorded(folder: Path, solvers: list[str] = SOLVERS, **data: object) -> Path:
    """A short run on small synthetic problems."""
    settings = {"rows": 307, "cols": 7, "cond": 3, "rounds": 6, "sampling": 0.02} | data
    lsqbench.run(solvers=solvers, data=["synthetic"], out=folder, report=False, **settings)  # type: ignore[arg-type]
    return folder


def multiplied(source: Path, copies: int) -> Path:
    """A record in which each problem of `source` recurs over a grid of sizes, with the same measurements."""
    folder = Path(shutil.copytree(source, source.with_name(f"{source.name}-{copies}")))
    changes = {
        "problem": "problem || '#' || copy",
        "rows": "rows * (1 + copy % 20)",
        "cols": "cols + copy / 20",
        "position": "position + 10000 * copy",
    }
    with closing(sqlite3.connect(folder / "run.sqlite")) as record, record:
        record.execute("CREATE TEMP TABLE copies (copy)")
        record.executemany("INSERT INTO copies VALUES (?)", [(copy,) for copy in range(1, copies)])
        for table in ("problems", "plan", "cases", "samples", "traces", "controls"):
            columns = [changes.get(name, name) for _, name, *_ in record.execute(f"PRAGMA table_info({table})")]
            record.execute(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM copies, {table}")
    return folder


def benchmark_file(path: Path, tests: int) -> Path:
    """As `pytest --benchmark-json` writes it, with 500 made-up rounds a test and 8 tests a group."""
    random = np.random.default_rng(len(str(path)))
    entries: list[dict[str, object]] = []
    for test in range(tests):
        stats, name = Stats(), f"test_sort[{test // 8}-{test % 8}]"
        for seconds in random.lognormal(-9 + test % 8 / 4, 0.03, 500):
            stats.update(float(seconds))
        rounds = stats.as_dict() | {"data": stats.data, "iterations": 1}
        names = {"name": name, "fullname": f"test_it.py::{name}", "group": str(test // 8)}
        entries.append({**names, "params": None, "param": None, "extra_info": {}, "stats": rounds})
    path.write_text(json.dumps({"benchmarks": entries, "machine_info": {}, "commit_info": {}}, indent=4))
    return path


def grown(door: str, case: str, commands: Sequence[Sequence[str | Path]]) -> Growth:
    """From a command and the same on ten times the cases."""
    seconds, peaks = [], []
    for words in commands:
        start = perf_counter()
        peaks.append(peak_bytes(words))
        seconds.append(perf_counter() - start)
    return Growth(door, case, (seconds[0], seconds[1]), (peaks[0], peaks[1]))
