"""Compare two runs case by case, and say whether anything really got worse."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from . import machine, remarks
from .gate.slowdown import Slowdown, Timing, slowdowns
from .results import CASE_KEY, FAULTS, Run
from .sources import Location, as_run

Key: TypeAlias = tuple[Any, ...]

# A status regresses when it moves down this list. "failed" is a pytest test's.
_GRADES = (("ok",), ("inaccurate", "not_converged", "refused"), ("wrong", "diverged"), ("failed", *FAULTS))
_GRADE = {status: grade for grade, statuses in enumerate(_GRADES) for status in statuses}
# Resident memory moves by this much with the allocator's state.
_MEMORY_SLACK = 2**20
_NOTABLE_DRIFT = 1.15
_MOVING_FACTS = ("rows", "cols", "targets", "settings")

_SIDES = ("status", "seconds", "digits", "peak_bytes")
_TIME_COLUMNS = ["ratio", "ratio_low", "ratio_high", "drift"]
COLUMNS = [
    *(*CASE_KEY, "regressed", "finding", *_TIME_COLUMNS),
    *(f"{side}_{column}" for column in _SIDES for side in ("old", "new")),
]


class Tolerances(NamedTuple):
    """What may be lost without a regression: a share of the time, a number of digits, a share of the memory."""

    time: float = 0.2
    digits: float = 1.0
    memory: float = 0.2


class _Finding(NamedTuple):
    text: str
    regressed: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `lsqbench.compare` returns. Printing it gives the text of `lsqbench compare`.

    Attributes:
        table: A row a case. `ratio` is new time over old with the machine's `drift` divided out. For
            pytest's files, `test` names the case.
        solvers: The same ratio for each solver over all its cases, where it has enough of them.
        notes: How the machines, libraries and data differ, and whatever else weakens the comparison.
    """

    table: pd.DataFrame
    solvers: pd.DataFrame
    notes: tuple[str, ...]
    tolerances: Tolerances

    @property
    def regressed(self) -> bool:
        return bool(self.table["regressed"].any() or self.solvers["regressed"].any())

    def markdown(self) -> str:
        """For a pull request."""
        from .gate.comparison_text import as_markdown

        return as_markdown(self)

    _repr_markdown_ = markdown

    def __repr__(self) -> str:
        from .gate.comparison_text import as_text

        return as_text(self)


def compare(
    baseline: Run | Location,
    new: Run | Location,
    *,
    time_tolerance: float = Tolerances().time,
    digits_tolerance: float = Tolerances().digits,
    memory_tolerance: float = Tolerances().memory,
) -> Comparison:
    """Look for regressions in time, accuracy, memory and status, and for cases that went missing.

    Args:
        baseline: A run, a run's folder, or a pytest-benchmark JSON file; and `new` of the same kind.
        time_tolerance: The share by which a case may slow down.
        digits_tolerance: The digits that it may lose.
        memory_tolerance: The share by which its peak memory may grow.

    Raises:
        ValueError: If either is not a run, or the baseline measured nothing.
    """
    tolerances = Tolerances(time_tolerance, digits_tolerance, memory_tolerance)
    for name, value in tolerances._asdict().items():
        if not value >= 0:
            raise ValueError(f"The {name} tolerance must be at least 0, not {value}.")
    runs = as_run(baseline), as_run(new)
    if ("test" in runs[0].table) != ("test" in runs[1].table):
        raise ValueError("A run and a pytest-benchmark file are timed in different ways. Give two of the same kind.")
    old_cases, new_cases = map(_cases, runs)
    if all(case["status"] == "skipped" for case in old_cases.values()):
        raise ValueError("The baseline measured no case, so nothing could fail against it.")

    old_timings, new_timings = map(_timings, runs)
    timed = [key for key in old_timings if key in new_timings]
    each, overall = slowdowns([(old_cases[key]["solver"], old_timings[key], new_timings[key]) for key in timed])
    by_case = dict(zip(timed, each, strict=True))
    rows = [_row(old_cases.get(key), new_cases.get(key), by_case.get(key), tolerances) for key in old_cases | new_cases]
    solvers = [
        {"solver": solver, **_time_cells(slowdown), **_verdict(_time_findings(slowdown, tolerances))}
        for solver, slowdown in overall.items()
    ]
    return Comparison(
        pd.DataFrame(rows, columns=[*COLUMNS, "test"] if "test" in runs[0].table else COLUMNS),
        pd.DataFrame(solvers, columns=["solver", "regressed", "finding", *_TIME_COLUMNS]),
        (*_differences(*runs), *_doubts(each, controlled=not (runs[0].controls.empty or runs[1].controls.empty))),
        tolerances,
    )


def _cases(run: Run) -> dict[Key, dict[Any, Any]]:
    """A test is known by its name, since the data and the function that it times need not have one."""
    names = ["test"] if "test" in run.table else CASE_KEY
    return {tuple(case[name] for name in names): case for case in run.table.to_dict("records")}


def _timings(run: Run) -> dict[Key, Timing]:
    samples: dict[Key, dict[tuple[int, int], float]] = defaultdict(dict)
    calls = run.samples[run.samples["series"] == "call"]
    for *case, process, round_, seconds in calls[[*CASE_KEY, "process", "round", "seconds"]].itertuples(index=False):
        samples[tuple(case)][process, round_] = seconds
    # A run times its controls among all the solvers of a problem; the pytest fixture, around each test.
    occasion = ["test"] if "test" in run.controls else ["problem", "threads"]
    controls: dict[Key, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for *when, control, seconds in run.controls[[*occasion, "control", "seconds"]].itertuples(index=False):
        controls[tuple(when)][control].append(seconds)
    crowded = remarks.is_crowded(run.table, run.machines)
    return {
        key: Timing(own, controls[tuple(case[name] for name in occasion)], case["threaded"] == 1, was_crowded)
        for (key, case), was_crowded in zip(_cases(run).items(), crowded, strict=True)
        if (own := samples[tuple(case[name] for name in CASE_KEY)])
    }


def _row(old: Any, new: Any, slowdown: Slowdown | None, tolerances: Tolerances) -> dict[str, Any]:
    row = {name: (new or old).get(name) for name in (*CASE_KEY, "test")}
    for side, case in (("old", old), ("new", new)):
        row |= {f"{side}_{name}": case[name] if case and pd.notna(case[name]) else math.nan for name in _SIDES}
        row[f"{side}_status"] = case["status"] if case else "absent"
    if absence := _absence(old, new):
        return row | _verdict([absence])
    findings = [*_status_findings(old, new), *_digit_findings(old, new, tolerances), *_memory_findings(row, tolerances)]
    if slowdown:
        row |= _time_cells(slowdown)
        findings += _time_findings(slowdown, tolerances)
    return row | _verdict(findings)


def _verdict(findings: list[_Finding]) -> dict[str, Any]:
    worst_first = sorted(findings, key=lambda finding: not finding.regressed)
    return {
        "regressed": any(finding.regressed for finding in findings),
        "finding": "; ".join(finding.text for finding in worst_first).replace(".; ", "; "),
    }


def _absence(old: Any, new: Any) -> _Finding | None:
    """What to say of a case that one of the runs did not measure."""
    had = old is not None and old["status"] != "skipped"
    if new is None:
        return _Finding("missing", had)
    if new["status"] == "skipped":
        if "time budget" in new["message"]:
            return _Finding("skipped for the time budget")
        return _Finding(f"missing: {new['message']}", True) if had else _Finding("skipped")
    return None if had else _Finding("new")


def _status_findings(old: Any, new: Any) -> list[_Finding]:
    if old["status"] == new["status"]:
        return []
    worse = _GRADE[new["status"]] > _GRADE[old["status"]]
    return [_Finding(f"now {new['status']}: {new['message']}" if worse else f"now {new['status']}", worse)]


def _digit_findings(old: Any, new: Any, tolerances: Tolerances) -> list[_Finding]:
    if pd.isna(old["digits"]) or pd.isna(new["digits"]):
        return []
    if old["digits_basis"] != new["digits_basis"]:
        return [_Finding("digits counted on another basis")]
    lost = old["digits"] - new["digits"]
    if abs(lost) <= tolerances.digits:
        return []
    return [_Finding(f"{abs(lost):.1f} digits {'fewer' if lost > 0 else 'more'}", lost > 0)]


def _memory_findings(row: dict[str, Any], tolerances: Tolerances) -> list[_Finding]:
    old, new = row["old_peak_bytes"], row["new_peak_bytes"]
    if new - old > max(tolerances.memory * old, _MEMORY_SLACK):
        return [_Finding("more memory", True)]
    return [_Finding("less memory")] if old - new > max(tolerances.memory * new, _MEMORY_SLACK) else []


def _time_findings(slowdown: Slowdown, tolerances: Tolerances) -> list[_Finding]:
    if slowdown.exceeds(tolerances.time):
        return [_Finding("slower", True)]
    if slowdown.ratio.low == 0:
        return [_Finding("time not judged")]
    return [_Finding("faster")] if slowdown.inverse().exceeds(tolerances.time) else []


def _time_cells(slowdown: Slowdown) -> dict[str, float]:
    return dict(zip(_TIME_COLUMNS, (*slowdown.ratio, slowdown.drift), strict=True))


def _differences(old: Run, new: Run) -> list[str]:
    pairs = [(before, after) for before in old.machines.values() for after in new.machines.values()]
    changes = dict.fromkeys(change for pair in pairs for change in machine.differences(*pair))
    notes = [f"The machines or libraries differ: {'; '.join(changes)}."] if changes else []
    before, after = (
        {row["problem"]: [str(row[fact]) for fact in _MOVING_FACTS] for row in run.problems.to_dict("records")}
        for run in (old, new)
    )
    measured = set(old.samples["problem"]) & set(new.samples["problem"])
    if moved := [problem for problem in before if problem in measured and before[problem] != after[problem]]:
        notes.append(f"The data differs in shape or settings: {', '.join(moved)}.")
    return notes


def _doubts(each: list[Slowdown], controlled: bool) -> list[str]:
    if not each:
        return []
    notes = []
    drift = pd.Series([slowdown.drift for slowdown in each]).median()
    if not controlled:
        notes.append("No control workloads were timed, so drift is not corrected. The lsq_benchmark fixture adds them.")
    elif max(drift, 1 / drift) > _NOTABLE_DRIFT:
        notes.append(f"The control workloads took {drift:.2f} times as long in the new run; the ratios allow for that.")
    if blind := sum(slowdown.ratio.low < slowdown.ratio.value / 2 for slowdown in each):
        notes.append(
            f"{blind} of {len(each)} timings could not show a doubling: their samples are few or scattered, or other "
            "work took their cores. Close other programs, or leave them a core with --threads, and measure again."
        )
    return notes
