"""Write a run's record, a transaction a case, and find what an earlier run into the same folder has left to reuse."""

import inspect
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, replace
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple, Self, TypeAlias

from lsqbench.reports.ownership import remove_report

from ..model.results import CaseResult, ControlResult, ProblemResult
from ..model.rows import ARRAY_SETTING, CASE_KEY, PlannedProblem, column_names
from ..model.status import CaseStatus
from ..study.definition import Study
from ..study.fingerprints import digest, harness_digest
from ..study.keeping import KeptStudy
from ..study.planning import Job, solvers_of
from ..study.reuse import Reuse
from ..study.solver_specs import SolverSpec
from .kept_files import write_kept_files
from .schema import FILE_NAME, STORED_CASE_COLUMNS, PlanState, quoted_name
from .writing import Writer

CaseKey: TypeAlias = tuple[str, int, str]

_OF_CASE = "problem = ? AND threads = ? AND solver = ?"
# These cost little to try again, and often depend on something outside the fingerprint.
_ALWAYS_RETRIED = (CaseStatus.ERROR, CaseStatus.CRASHED, CaseStatus.OUT_OF_MEMORY)


class Origin(NamedTuple):
    """Where a case was measured. Alike machines share a name; `worker` tells them apart on a cluster."""

    machine: str
    worker: str | None = None


class RunFacts(NamedTuple):
    """What the table `run` holds besides the names of the machines, as `RunData` explains; and the kept study."""

    study: dict[str, Any]
    command: str
    started: str
    notes: tuple[str, ...] = ()
    commits: Mapping[str, dict[str, Any]] = {}
    kept: KeptStudy | None = None


def run_facts(study: Study, jobs: Sequence[Job], command: str, started: str) -> RunFacts:
    kept = KeptStudy(study)
    description = {
        "name": study.name,
        "summary": study.summary,
        "solvers": [spec.label for spec in solvers_of(jobs)],
        "threads": sorted({job.threads for job in jobs}),
        "given_as": {job.problem.label: job.problem.given_as for job in jobs if job.problem.given_as},
        "figures": study.figures,
        "tables": study.tables,
        "libraries": kept.manifest["libraries"],
        **asdict(study.config),
    }
    return RunFacts(description, command, started, (*study.notes, *kept.notes), kept.manifest["commits"], kept)


class ReusedResult(NamedTuple):
    """A result that is reused."""

    status: CaseStatus
    seconds: float | None
    origin: Origin


class Recorder:
    """Writes a run's plan and results to its record.

    A result stays in the file until the same case is measured again, whatever the studies in between ask for.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writer = Writer(folder / FILE_NAME)
        self._harness = harness_digest()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()

    def begin(
        self, jobs: Sequence[Job], machines: list[str], reuse: Reuse, facts: RunFacts
    ) -> dict[CaseKey, ReusedResult]:
        """Record the plan. Returns the cases that one of these machines has measured, and need not measure again."""
        reused = {}
        about = facts._asdict() | {"machines": machines}
        del about["kept"]
        with self._writer.transaction() as record:
            # The record is about to contradict it, and the run may never write another.
            remove_report(self._folder)
            if facts.kept:
                write_kept_files(self._folder, facts.kept.files)
            record.execute("DELETE FROM plan")
            record.execute("DELETE FROM run")
            for name, value in about.items():
                record.execute("INSERT INTO run VALUES (?, ?)", (name, json.dumps(value, default=_as_json)))
            for job in jobs:
                _plan_problem(record, job)
            cases = [(job, spec) for job in jobs for spec in job.solvers]
            for position, (job, spec) in enumerate(cases):
                key = (job.problem.label, job.threads, spec.label)
                if not reuse.allows(spec.is_custom or job.problem.generator is not None):
                    # The result may be out of date, so no later run may reuse it, even if this one never replaces it.
                    record.execute(f"UPDATE cases SET fingerprint = NULL WHERE {_OF_CASE}", key)
                elif earlier := self._still_valid(record, job, spec, machines):
                    reused[key] = earlier
                state = PlanState.REUSED if key in reused else PlanState.PENDING
                planned = {"own": spec.is_custom, "method": spec.method or spec.label, "settings": dict(spec.settings)}
                _insert(record, "plan", _key_columns(key) | planned | {"position": position, "state": state})
        return reused

    def add_machine(self, machine: str, description: Mapping[str, Any], threads: int) -> None:
        """Pools and rates are kept for each thread count. Those of the largest stand for the machine."""
        varying = ("pools", "bandwidth", "gemm")
        with self._writer.transaction() as record:
            old = record.execute("SELECT description FROM machines WHERE machine = ?", (machine,)).fetchone()
            by_threads = json.loads(old[0])["by_threads"] if old else {}
            by_threads[str(threads)] = {key: description[key] for key in varying if key in description}
            merged = {**description, **by_threads[max(by_threads, key=int)], "by_threads": by_threads}
            _insert(record, "machines", {"machine": machine, "description": merged})

    def next_process(self, job: Job) -> int:
        """New samples get new process numbers, so that none is paired with a reused one."""
        query = """SELECT max(process) + 1 FROM (
            SELECT process FROM samples WHERE problem = ?1 AND threads = ?2
            UNION SELECT process FROM controls WHERE problem = ?1 AND threads = ?2)"""
        with self._writer.transaction() as record:
            return int(record.execute(query, (job.problem.label, job.threads)).fetchone()[0] or 0)

    def add_problem(self, job: Job, result: ProblemResult) -> None:
        with self._writer.transaction() as record:
            _update_problem(record, job, asdict(result.facts) | {"portrait": result.fit_summary})

    def add_controls(self, job: Job, result: ControlResult) -> None:
        with self._writer.transaction() as record:
            _insert_rows(record, "controls", {"problem": job.problem.label, "threads": job.threads}, result.samples)

    def add_case(self, job: Job, result: CaseResult, origin: Origin) -> None:
        """A skipped case is only marked in the plan, so that it replaces no measurement."""
        row = replace(result.row, machine=origin.machine, worker=origin.worker, measured_at=now())
        key = (job.problem.label, job.threads, row.solver)
        spec = next(spec for spec in job.solvers if spec.label == row.solver)
        mark_in_plan = f"UPDATE plan SET state = ?, skip_reason = ?, reason = ? WHERE {_OF_CASE}"
        with self._writer.transaction() as record:
            if row.status is CaseStatus.SKIPPED:
                record.execute(mark_in_plan, (PlanState.SKIPPED, row.skip_reason, _stored(row.message), *key))
                return
            columns = {column.name: getattr(row, column.name) for column in STORED_CASE_COLUMNS}
            columns["fingerprint"] = self._fingerprint(job, spec, origin.machine)
            _insert(record, "cases", _key_columns(key) | columns)
            for table, rows in (("samples", result.samples), ("traces", result.trace)):
                record.execute(f"DELETE FROM {table} WHERE {_OF_CASE}", key)
                _insert_rows(record, table, _key_columns(key), rows)
            record.execute(mark_in_plan, (PlanState.MEASURED, None, None, *key))

    def _still_valid(self, record: Connection, job: Job, spec: SolverSpec, machines: list[str]) -> ReusedResult | None:
        query = f"SELECT status, seconds, fingerprint, machine, worker FROM cases WHERE {_OF_CASE}"
        rows = record.execute(query, (job.problem.label, job.threads, spec.label)).fetchall()
        for status, seconds, fingerprint, machine, worker in rows:
            if (
                status not in _ALWAYS_RETRIED
                and machine in machines
                and fingerprint == self._fingerprint(job, spec, machine)
            ):
                return ReusedResult(CaseStatus(status), seconds, Origin(machine, worker))
        return None

    def _fingerprint(self, job: Job, spec: SolverSpec, machine: str) -> str:
        return digest(astuple(spec), job.problem.fingerprint, job.config, job.threads, machine, self._harness)


def _plan_problem(record: Connection, job: Job) -> None:
    problem = job.problem
    # The facts of other data under this label are set aside, and come back if that data does: its results need them.
    for statement in (
        "UPDATE OR REPLACE problems SET problem = ?1 || ' @' || fingerprint WHERE problem = ?1 AND fingerprint != ?2",
        "UPDATE OR IGNORE problems SET problem = ?1 WHERE problem = ?1 || ' @' || ?2",
    ):
        record.execute(statement, (problem.label, problem.fingerprint))
    known: dict[str, Any] = {
        "problem": problem.label,
        "fingerprint": problem.fingerprint,
        "cond": None if problem.generator else problem.settings.get("cond"),
        "notes": [],
    }
    # What a generator makes is known only once it has run.
    size = {name: (value or None) if problem.generator else value for name, value in problem.size._asdict().items()}
    _insert(record, "problems", known | size, conflict="IGNORE")
    planned = PlannedProblem(
        problem=problem.label,
        dataset=problem.dataset,
        source=problem.origin,
        settings=dict(problem.settings),
        groups=list(problem.groups),
        sweeps=list(problem.sweeps),
        own=problem.is_custom,
        defaults=dict(problem.defaults),
        repeat=problem.repeat,
        repeat_of=problem.repeat_of,
        generator=problem.generator.label if problem.generator else None,
    )
    _update_problem(record, job, asdict(planned))


def _key_columns(key: CaseKey) -> dict[str, Any]:
    return dict(zip(CASE_KEY, key, strict=True))


def _update_problem(record: Connection, job: Job, columns: Mapping[str, Any]) -> None:
    statement = f"UPDATE problems SET {', '.join(f'{name} = ?' for name in columns)} WHERE problem = ?"
    record.execute(statement, (*map(_stored, columns.values()), job.problem.label))


def _insert(record: Connection, table: str, row: Mapping[str, Any], conflict: str = "REPLACE") -> None:
    record.execute(_insert_statement(table, list(row), conflict), tuple(map(_stored, row.values())))


def _insert_rows(record: Connection, table: str, key: dict[str, Any], rows: Sequence[Any]) -> None:
    """Insert dataclasses of one type, each under `key`."""
    if rows:
        names = column_names(type(rows[0]))
        values = [(*key.values(), *(_stored(getattr(row, name)) for name in names)) for row in rows]
        record.executemany(_insert_statement(table, [*key, *names]), values)


def _insert_statement(table: str, names: Sequence[str], conflict: str = "REPLACE") -> str:
    columns = ", ".join(map(quoted_name, names))
    return f"INSERT OR {conflict} INTO {table} ({columns}) VALUES ({', '.join('?' * len(names))})"


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _as_json(value: Any) -> Any:
    """A NumPy scalar as the number that it is. An array is only named, since it may be the user's data."""
    if getattr(value, "shape", None) == () and not isinstance(value, type):
        return value.item()
    if isinstance(value, type) or inspect.isfunction(value):
        return value.__name__
    return ARRAY_SETTING if getattr(value, "ndim", 0) else str(value)


def _stored(value: Any) -> Any:
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, default=_as_json)
    if isinstance(value, str):
        # A solver's message, or a file's name, may hold lone surrogates.
        return value.encode(errors="replace").decode()
    # SQLite's integers end at 2**63, which a size that was asked for can pass.
    return float(value) if isinstance(value, int) and abs(value) >= 2**63 else value
