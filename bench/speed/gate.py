"""How often `lsqbench compare` cries wolf, and how often it catches one: `python bench/speed/gate.py FOLDER`.

It takes `quick` runs, each in a new process: two unchanged for each pair, and a third in which one solver really takes
1.5 times as long. A few more are taken unchanged, beside a process that keeps one core busy. With `--pytest` it takes
JSON files of `test_solver` instead. Runs already in the folder are kept, so it can be stopped and resumed.
"""

import argparse
import itertools
import math
import os
import subprocess
import sys
import time
import tomllib
from dataclasses import replace
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from statistics import fmean, median
from typing import Any

import pytest

import lsqbench
from lsqbench.comparison import Comparison
from lsqbench.results import Run
from lsqbench.solvers.dispatch import bind
from lsqbench.sources import as_run

SLOWDOWN = 1.5
QUICK = (files("lsqbench") / "studies/quick.toml").read_text()
SOLVERS = tomllib.loads(QUICK)["solvers"]
bound = cache(bind)


def slowed(X: Any, y: Any, solver: str) -> Any:
    start = time.perf_counter()
    solution = bound(solver)(X, y)
    end = start + SLOWDOWN * (time.perf_counter() - start)
    while time.perf_counter() < end:
        pass
    return solution


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("rows", [300, 2000])
def test_solver(lsq_benchmark: Any, solver: str, rows: int) -> None:
    call = partial(slowed, solver=solver) if solver == os.environ["SLOWED"] else solver
    lsq_benchmark(call, "synthetic", rows=rows, cols=20, cond=3, digits=None, label=solver)


def victim(pair: int) -> str:
    return str(SOLVERS[pair % len(SOLVERS)])


def command(out: Path, slow: str) -> list[str]:
    if out.suffix == ".json":
        return [sys.executable, "-m", "pytest", __file__, "--benchmark-max-time=0.05", f"--benchmark-json={out}"]
    study = out.with_name("quick.toml")
    study.write_text(QUICK.replace(f'"{slow}"', f"'{slow}={__file__}:slowed[solver={slow}]'"))
    return [
        str(Path(sys.executable).with_name("lsqbench")),
        "run",
        str(study),
        "--no-report",
        "--fresh",
        f"--out={out}",
    ]


def take(out: Path, kind: str, pair: int) -> None:
    unfinished, slow = out.with_stem("unfinished"), victim(pair) if kind == "slowed" else ""
    environment = os.environ | {"SLOWED": slow}
    with subprocess.Popen([sys.executable, "-c", "while True: pass" if kind == "crowded" else ""]) as rival:
        try:
            subprocess.run(command(unfinished, slow), capture_output=True, check=True, env=environment)
        finally:
            rival.kill()
    unfinished.rename(out)


def false_alarms(baselines: list[Run], unchanged: list[Run]) -> None:
    comparisons = list(map(lsqbench.compare, baselines, unchanged))
    print(f"False alarms: {sum(each.regressed for each in comparisons)} of {len(comparisons)} pairs")
    print(f"  a plain 20% rule on the medians would fail {sum(map(fails_plain_rule, comparisons))}")
    every = list(itertools.starmap(lsqbench.compare, itertools.permutations(baselines + unchanged, 2)))
    print(f"  between any two of those runs: {sum(each.regressed for each in every)} of {len(every)}")
    print(f"  the plain rule: {sum(map(fails_plain_rule, every))}")


def false_alarms_when_crowded(baselines: list[Run], crowded: list[Run]) -> None:
    every = list(itertools.starmap(lsqbench.compare, itertools.product(baselines, crowded)))
    unjudged = fmean((each.table["ratio_low"] == 0).mean() for each in every)
    print(f"False alarms beside a busy process: {sum(each.regressed for each in every)} of {len(every)}")
    print(f"  the plain rule: {sum(map(fails_plain_rule, every))}; timings not judged: {unjudged:.0%}")


def false_alarms_without_fixture(runs: list[Run]) -> None:
    """The same timings, less what only the fixture records."""
    bare = [replace(run, controls=run.controls[:0], table=run.table.assign(threaded=False)) for run in runs]
    every = list(itertools.starmap(lsqbench.compare, itertools.permutations(bare, 2)))
    print(f"  without the fixture's controls: {sum(each.regressed for each in every)}")


def fails_plain_rule(comparison: Comparison) -> bool:
    return bool((comparison.table["new_seconds"] > 1.2 * comparison.table["old_seconds"]).any())


def detections(baselines: list[Run], slowed_runs: list[Run]) -> None:
    caught, blamed, cases, ratios = 0, 0, [], []
    for pair, comparison in enumerate(map(lsqbench.compare, baselines, slowed_runs)):
        own = comparison.table[comparison.table["solver"] == victim(pair)].dropna(subset="ratio")
        slower = {
            solver
            for table in (comparison.table, comparison.solvers)
            for solver in table["solver"][table["finding"].str.contains("slower")]
        }
        caught, blamed = caught + (victim(pair) in slower), blamed + bool(slower - {victim(pair)})
        cases += own["finding"].str.contains("slower").tolist()
        ratios += own["ratio"].tolist()
    print(f"Slowdowns of {SLOWDOWN}x caught: {caught} of {len(slowed_runs)}; another solver was blamed in {blamed}")
    print(f"  single cases caught: {sum(cases)} of {len(cases)}; their median ratio: {median(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--pytest", action="store_true", help="compare JSON files written with the fixture")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no run after this long")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + args.seconds
    counts = {"baseline": args.pairs, "unchanged": args.pairs, "slowed": args.pairs, "crowded": 1 + args.pairs // 5}
    runs: dict[str, list[Run]] = {kind: [] for kind in counts}
    # Kind after kind, so that the runs of a pair lie minutes apart and the machine has time to drift.
    for kind, count in counts.items():
        for pair in range(count):
            out = args.folder / f"{kind}-{pair}{'.json' * args.pytest}"
            if not out.exists():
                if time.monotonic() > deadline:
                    sys.exit(f"Stopped before {kind}-{pair}. Run the same command to go on.")
                take(out, kind, pair)
            runs[kind].append(as_run(out))
    false_alarms(runs["baseline"], runs["unchanged"])
    if args.pytest:
        false_alarms_without_fixture(runs["baseline"] + runs["unchanged"])
    detections(runs["baseline"], runs["slowed"])
    false_alarms_when_crowded(runs["baseline"], runs["crowded"])


if __name__ == "__main__":
    main()
