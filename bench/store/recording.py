"""Write a run's record, a transaction a case, and find what an earlier run into the same folder has left to reuse."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

from ..measure.cases import Result
from ..measure.measuring import Controls, Facts
from ..plan.entrants import Entrant
from ..plan.fingerprints import digest, harness_digest, stamp
from ..plan.planning import Job
from . import schema

CaseKey: TypeAlias = tuple[str, int, str]

_OF_CASE = "problem = ? AND threads = ? AND solver = ?"
# These cost little to try again, and often depend on something outside the fingerprint.
_ALWAYS_RETRIED = ("error", "crashed", "out_of_memory", "skipped")


class Origin(NamedTuple):
    """Where a case was measured. Alike machines share a name; `worker` tells them apart on a cluster."""

    machine: str
    worker: str | None = None


class Earlier(NamedTuple):
    """A result that is reused."""

    status: str
    seconds: float | None
    origin: Origin


class Recorder:
    """Results of other studies stay in the file, so that narrowing a study and widening it again loses nothing.

    `stamps` gives those that a solver's file has now: on a cluster, each worker has its own copy of a library.
    """

    def __init__(self, folder: Path, stamps: Callable[[str], Collection[str]] = lambda file: [stamp(file)]) -> None:
        self._file = folder / schema.FILE_NAME
        self._connection = schema.connect(self._file, create=True)
        self._harness = harness_digest()
        self._stamps = cache(stamps)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def begin(self, jobs: Sequence[Job], machines: list[str], fresh: bool, **about: Any) -> dict[CaseKey, Earlier]:
        """Record the plan. Returns the cases that one of these machines has measured, and need not measure again."""
        reused = {}
        with self._transaction() as execute:
            execute("DELETE FROM plan")
            execute("DELETE FROM run")
            for name, value in (about | {"machines": machines}).items():
                execute("INSERT INTO run VALUES (?, ?)", (name, json.dumps(value)))
            for job in jobs:
                self._plan_problem(job)
            cases = [(job, entrant) for job in jobs for entrant in job.entrants]
            for position, (job, entrant) in enumerate(cases):
                key = (job.recipe.label, job.threads, entrant.label)
                if not fresh and (earlier := self._still_valid(job, entrant, machines)):
                    reused[key] = earlier
                state = "reused" if key in reused else "pending"
                execute("INSERT INTO plan VALUES (?, ?, ?, ?, ?, ?)", (*key, position, entrant.own, state))
        return reused

    def add_machine(self, machine: str, description: Mapping[str, Any], threads: int) -> None:
        """Pools and rates are kept for each thread count. Those of the largest stand for the machine."""
        varying = ("pools", "bandwidth", "gemm")
        with self._transaction() as execute:
            old = execute("SELECT description FROM machines WHERE machine = ?", (machine,)).fetchone()
            by_threads = json.loads(old[0])["by_threads"] if old else {}
            by_threads[str(threads)] = {key: description[key] for key in varying if key in description}
            merged = {**description, **by_threads[max(by_threads, key=int)], "by_threads": by_threads}
            self._insert("machines", {"machine": machine, "description": merged})

    def next_process(self, job: Job) -> int:
        """New samples get new process numbers, so that none is paired with a reused one."""
        query = """SELECT max(process) + 1 FROM (
            SELECT process FROM samples WHERE problem = ?1 AND threads = ?2
            UNION SELECT process FROM controls WHERE problem = ?1 AND threads = ?2)"""
        with self._transaction() as execute:
            return int(execute(query, (job.recipe.label, job.threads)).fetchone()[0] or 0)

    def add_facts(self, job: Job, facts: Facts) -> None:
        with self._transaction():
            self._update_problem(job, facts.columns | {"portrait": facts.portrait})

    def add_controls(self, job: Job, controls: Controls) -> None:
        with self._transaction():
            self._insert_many("controls", (job.recipe.label, job.threads), controls.samples)

    def add_result(self, job: Job, result: Result, origin: Origin) -> None:
        key = (job.recipe.label, job.threads, result.solver)
        row = dict(zip(("problem", "threads", "solver"), key, strict=True)) | result.columns
        row |= origin._asdict() | {"measured_at": now(), "sources": result.sources}
        entrant = next(entrant for entrant in job.entrants if entrant.label == result.solver)
        # A solver that hung while it was imported has told nothing of its files, so a change would go unnoticed.
        if not (entrant.own and result.columns["status"] == "timeout" and not result.sources):
            row["fingerprint"] = self._fingerprint(job, entrant, origin.machine)
        with self._transaction() as execute:
            self._insert("cases", row)
            for table, rows in (("samples", result.samples), ("traces", result.trace)):
                execute(f"DELETE FROM {table} WHERE {_OF_CASE}", key)
                self._insert_many(table, key, rows)
            execute(f"UPDATE plan SET state = 'measured' WHERE {_OF_CASE}", key)

    def _still_valid(self, job: Job, entrant: Entrant, machines: list[str]) -> Earlier | None:
        query = f"SELECT status, seconds, sources, fingerprint, machine, worker FROM cases WHERE {_OF_CASE}"
        rows = self._connection.execute(query, (job.recipe.label, job.threads, entrant.label)).fetchall()
        for status, seconds, sources, fingerprint, machine, worker in rows:
            if (
                status not in _ALWAYS_RETRIED
                and machine in machines
                and fingerprint == self._fingerprint(job, entrant, machine)
                and all(then in self._stamps(file) for file, then in json.loads(sources).items())
            ):
                return Earlier(status, seconds, Origin(machine, worker))
        return None

    def _fingerprint(self, job: Job, entrant: Entrant, machine: str) -> str:
        return digest(astuple(entrant), job.recipe.fingerprint, job.rules, job.threads, machine, self._harness)

    def _plan_problem(self, job: Job) -> None:
        recipe = job.recipe
        execute = self._connection.execute
        outdated = "DELETE FROM problems WHERE problem = ? AND fingerprint != ?"
        if execute(outdated, (recipe.label, recipe.fingerprint)).rowcount:
            # Their fingerprints could match again if the data changed back, but the problem's facts are gone.
            execute("UPDATE cases SET fingerprint = NULL WHERE problem = ?", (recipe.label,))
        known = {"problem": recipe.label, "fingerprint": recipe.fingerprint, "cond": recipe.settings.get("cond")}
        self._insert("problems", known | recipe.size._asdict(), conflict="IGNORE")
        about = {"dataset": recipe.dataset, "source": recipe.origin, "settings": dict(recipe.settings)}
        self._update_problem(job, about | {"groups": recipe.groups, "sweeps": recipe.sweeps, "own": recipe.own})

    def _update_problem(self, job: Job, columns: Mapping[str, Any]) -> None:
        statement = f"UPDATE problems SET {', '.join(f'{name} = ?' for name in columns)} WHERE problem = ?"
        self._connection.execute(statement, (*map(_stored, columns.values()), job.recipe.label))

    def _insert(self, table: str, row: Mapping[str, Any], conflict: str = "REPLACE") -> None:
        statement = f"INSERT OR {conflict} INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        self._connection.execute(statement, tuple(map(_stored, row.values())))

    def _insert_many(self, table: str, key: tuple[Any, ...], rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            places = ", ".join("?" * (len(key) + len(rows[0])))
            self._connection.executemany(f"INSERT INTO {table} VALUES ({places})", [key + row for row in rows])

    @contextmanager
    def _transaction(self) -> Iterator[Any]:
        with schema.plain_errors(self._file), self._connection:
            yield self._connection.execute


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _stored(value: Any) -> Any:
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, default=str)
    if isinstance(value, str):
        # A solver's message, or a file's name, may hold lone surrogates.
        return value.encode(errors="replace").decode()
    # SQLite's integers end at 2**63, which a size that was asked for can pass.
    return float(value) if isinstance(value, int) and abs(value) >= 2**63 else value
