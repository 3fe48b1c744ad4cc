"""`lsqbench fit` on a large CSV against pandas with scikit-learn, as whole processes.

python bench/speed/tables.py [--rows 1e6,1e7] [--cols 20] [--form plain] [--rounds 3]
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

FORMS = ("plain", "gaps", "labels", "european")
# The peer does the least that gives a model: no split, no scores and no correlations.
PEER = """
import sys
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

path, form = sys.argv[1:]
X = pd.read_csv(path, **({"sep": ";", "decimal": ","} if form == "european" else {}))
y = X.pop("y")
X = pd.get_dummies(X) if form == "labels" else X
model = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LinearRegression()).fit(X, y)
print(model[-1].coef_[0] / model[1].scale_[0])
"""


def write_table(path: Path, rows: int, cols: int, form: str) -> None:
    rng = np.random.default_rng(0)
    coef, step = rng.standard_normal(cols), 50_000
    style = {"separator": ";", "decimal_comma": True} if form == "european" else {}
    with path.open("wb") as file:
        for top in range(0, rows, step):
            X = rng.standard_normal((min(step, rows - top), cols))
            y = X @ coef + rng.standard_normal(len(X))
            if form == "gaps":
                X[rng.random(X.shape) < 0.01] = np.nan
            frame = pl.DataFrame(X, [f"x{index}" for index in range(cols)], nan_to_null=True).fill_nan(None)
            if form == "labels":
                frame = frame.with_columns(pl.Series(frame.columns[-1], rng.choice(["Köln", "Lyon", "Oslo"], len(X))))
            frame.with_columns(y=y).write_csv(file, include_header=not top, float_precision=6, **style)  # type: ignore[call-overload]


def run(command: list[str]) -> tuple[float, float, str]:
    """The seconds, the peak of resident memory in MB, and the output of a process."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[:2]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output


def compare(path: Path, form: str, rounds: int, with_peer: bool) -> str:
    lsqbench = str(Path(sys.executable).with_name("lsqbench"))
    commands = {"lsqbench": [lsqbench, "fit", str(path), "--target", "y", "--test-size", "0", "--json"]}
    if with_peer:
        commands["pandas + scikit-learn"] = [sys.executable, "-c", PEER, str(path), form]
    samples: dict[str, list[tuple[float, float, str]]] = {name: [] for name in commands}
    shuffler = random.Random(0)
    for _ in range(rounds):
        for name in shuffler.sample(list(commands), len(commands)):
            samples[name].append(run(commands[name]))
    seconds = {name: statistics.median(sample[0] for sample in runs) for name, runs in samples.items()}
    parts = [
        f"{name} {seconds[name]:.2f} s, {max(sample[1] for sample in runs):,.0f} MB" for name, runs in samples.items()
    ]
    if with_peer:
        ours, peer = samples.values()
        np.testing.assert_allclose(json.loads(ours[0][2])["coefficients"]["x0"], float(peer[0][2]), rtol=1e-9)
        parts.append(f"{seconds['pandas + scikit-learn'] / seconds['lsqbench']:.1f}x")
    return "; ".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="1e6")
    parser.add_argument("--cols", type=int, default=20)
    parser.add_argument("--form", choices=FORMS, nargs="+", default=["plain"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for form in args.form:
            write_table(path, 1000, args.cols, form)
            compare(path, form, 1, not args.no_peer)  # fills numba's cache and the system's
            for rows in (int(float(text)) for text in args.rows.split(",")):
                write_table(path, rows, args.cols, form)
                print(f"{rows:,} x {args.cols}, {form}: {compare(path, form, args.rounds, not args.no_peer)}")


if __name__ == "__main__":
    main()
