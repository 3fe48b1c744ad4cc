"""How often `lsqbench compare` cries wolf, and how often it catches one: `python bench/speed/gate.py FOLDER`.

It takes `quick` runs, each in a new process: two unchanged for each pair, and a third in which one solver really takes
1.5 times as long. Runs already in the folder are kept, so it can be stopped and resumed. docs/ci.md holds the figures.
"""

import argparse
import itertools
import math
import shutil
import subprocess
import sys
import time
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from statistics import median
from typing import Any

import lsqbench
from lsqbench.solvers.dispatch import bind

SLOWDOWN = 1.5
KINDS = ("baseline", "unchanged", "slowed")
SOLVERS = tomllib.loads((files("lsqbench") / "studies/quick.toml").read_text())["solvers"]
bound = cache(bind)


def slowed(X: Any, y: Any, solver: str) -> Any:
    start = time.perf_counter()
    solution = bound(solver)(X, y)
    end = start + SLOWDOWN * (time.perf_counter() - start)
    while time.perf_counter() < end:
        pass
    return solution


def victim(pair: int) -> str:
    return str(SOLVERS[pair % len(SOLVERS)])


def take(folder: Path, kind: str, pair: int) -> None:
    unfinished = folder / "unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    command = [str(Path(sys.executable).with_name("lsqbench")), "run", "quick", "--no-report", "--out", str(unfinished)]
    if kind == "slowed":
        for solver in SOLVERS:
            command += [
                "--solver",
                f"{solver}={__file__}:slowed[solver={solver}]" if solver == victim(pair) else solver,
            ]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    unfinished.rename(folder / f"{kind}-{pair}")


def analyse(folder: Path, pairs: int) -> None:
    from lsqbench.record import read_run

    runs = {kind: [read_run(folder / f"{kind}-{pair}") for pair in range(pairs)] for kind in KINDS}
    unchanged = list(map(lsqbench.compare, runs["baseline"], runs["unchanged"]))
    print(f"False alarms: {sum(comparison.regressed for comparison in unchanged)} of {pairs} pairs")
    ratios = [ratio for c in unchanged for ratio in (c.table["new_seconds"] / c.table["old_seconds"]).dropna()]
    moved = sum(abs(math.log(ratio)) > math.log(1.2) for ratio in ratios)
    naive = sum((c.table["new_seconds"] > 1.2 * c.table["old_seconds"]).any() for c in unchanged)
    print(f"  {moved} of {len(ratios)} medians moved by over 20%; a plain 20% rule would fail {naive} pairs")
    every = [
        lsqbench.compare(*two).regressed for two in itertools.permutations(runs["baseline"] + runs["unchanged"], 2)
    ]
    print(f"  between any two unchanged runs, either way round: {sum(every)} of {len(every)}")

    caught, blamed, cases, sizes = 0, 0, [], []
    for pair, comparison in enumerate(map(lsqbench.compare, runs["baseline"], runs["slowed"])):
        own = comparison.table[comparison.table["solver"] == victim(pair)]
        slower = {
            solver
            for table in (comparison.table, comparison.solvers)
            for solver in table["solver"][table["finding"].str.contains("slower")]
        }
        caught, blamed = caught + (victim(pair) in slower), blamed + bool(slower - {victim(pair)})
        cases += own["finding"].str.contains("slower").tolist()
        sizes += own["ratio"].tolist()
    print(f"Slowdowns of {SLOWDOWN}x caught: {caught} of {pairs}; another solver was blamed in {blamed}")
    print(f"  single cases caught: {sum(cases)} of {len(cases)}; their median ratio: {median(sizes):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no run after this long")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + args.seconds
    # Kind after kind, so that the runs of a pair lie minutes apart and the machine has time to drift.
    for kind, pair in itertools.product(KINDS, range(args.pairs)):
        if not (args.folder / f"{kind}-{pair}").exists():
            if time.monotonic() > deadline:
                sys.exit(f"Stopped before {kind}-{pair}. Run the same command to go on.")
            take(args.folder, kind, pair)
    analyse(args.folder, args.pairs)


if __name__ == "__main__":
    main()
