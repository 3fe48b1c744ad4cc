"""Real runs for `report` and `compare` to work on, and larger ones copied from them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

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
