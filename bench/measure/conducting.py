"""Take a plan through its jobs: reuse, skip or measure each case, and record it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from lsqbench.common.host import free_memory
from lsqbench.datasets import identity

from .. import machine
from ..plan.entrants import Entrant
from ..plan.fingerprints import machine_name
from ..plan.planning import Job, entrants_of
from ..plan.reuse import Reuse
from ..plan.skipping import Budgets, obstacle
from ..plan.study import Study
from ..store.recording import CaseKey, Earlier, Origin, Recorder, now
from ..worker.places import processors
from .cases import Result, skipped
from .crew import Crew
from .measuring import Controls, Facts, Finding, measure_problem
from .progress import Progress


def conduct(study: Study, jobs: Sequence[Job], crew: Crew, folder: Path, command: str, reuse: Reuse) -> bool:
    """Returns False if Ctrl-C stopped it. `crew` is loading the solvers, for the first job's thread count."""
    started = now()
    description = describe_machine()
    origin = Origin(machine_name(description))
    about = about_run(study, jobs, [entrant.missing for entrant in entrants_of(jobs)])

    with Progress(sum(len(job.entrants) for job in jobs)) as progress:
        progress.show("loading the solvers")
        # Before the record is touched, so that a misspelt function leaves an earlier run as it was.
        crew.finish_loading()
        with Recorder(folder) as recorder:
            reused = recorder.begin(jobs, [origin.machine], reuse, command=command, started=started, **about)
            ledger = Ledger(recorder, progress, reused)
            try:
                described = None
                for job in jobs:
                    progress.show(job.recipe.label)
                    if job.threads != described and not ledger.reuses_all_of(job):
                        crew.use_threads(job.threads)
                        recorder.add_machine(origin.machine, description | crew.describe(), job.threads)
                        described = job.threads
                    _settle(job, crew, ledger, origin)
            except KeyboardInterrupt:
                return False
    return True


def describe_machine() -> dict[str, Any]:
    return machine.identify() | {"processors": len(processors())}


def about_run(study: Study, jobs: Sequence[Job], notes: Sequence[str | None] = ()) -> dict[str, Any]:
    """What the record says of the study. Notes on absent data come before those given."""
    about_study = {
        "name": study.name,
        "summary": study.summary,
        "solvers": [entrant.label for entrant in entrants_of(jobs)],
        "threads": sorted({job.threads for job in jobs}),
        "given_as": {job.recipe.label: job.recipe.given_as for job in jobs if job.recipe.given_as},
        **asdict(study.rules),
    }
    absent = [identity.missing(source) for source in {job.recipe.dataset: job.recipe.source for job in jobs}.values()]
    return {"study": about_study, "notes": list(dict.fromkeys(filter(None, [*absent, *notes])))}


class Ledger:
    """Knows which cases are still to be measured, and records what is found."""

    def __init__(self, recorder: Recorder, progress: Progress, reused: dict[CaseKey, Earlier]) -> None:
        self._recorder, self._progress, self._reused = recorder, progress, reused
        self._budgets = Budgets()
        progress.advance(len(reused))

    def triage(self, job: Job, hindrance: Callable[[Entrant], str | None]) -> tuple[Job, list[Result]]:
        """The job with only the solvers that are to be measured, and the rows of those that are skipped."""
        due, skips = [], []
        for entrant in job.entrants:
            if earlier := self._reused.get(_key(job, entrant)):
                self._budgets.note(job, entrant.label, earlier.status, earlier.seconds)
            elif reason := hindrance(entrant) or self._budgets.reason_to_skip(job, entrant.label):
                skips.append(skipped(entrant.label, reason))
            else:
                due.append(entrant)
        return replace(job, entrants=tuple(due), first_process=self._recorder.next_process(job) if due else 0), skips

    def origins(self, job: Job) -> set[Origin]:
        """Where the job's reused results were measured."""
        return {earlier.origin for entrant in job.entrants if (earlier := self._reused.get(_key(job, entrant)))}

    def reuses_all_of(self, job: Job) -> bool:
        return all(_key(job, entrant) in self._reused for entrant in job.entrants)

    def reuse_nothing_of(self, job: Job) -> None:
        for entrant in job.entrants:
            if self._reused.pop(_key(job, entrant), None):
                self._progress.advance(-1)

    def store(self, job: Job, origin: Origin, finding: Finding) -> None:
        match finding:
            case Facts():
                self._recorder.add_facts(job, finding)
            case Controls():
                self._recorder.add_controls(job, finding)
            case Result():
                self._recorder.add_result(job, finding, origin)
                self._budgets.note(job, finding.solver, finding.columns["status"], finding.columns.get("seconds"))
                self._progress.advance()


def _settle(job: Job, crew: Crew, ledger: Ledger, origin: Origin) -> None:
    """See that every case of the job has its row."""
    hindrance = obstacle(job, free_memory())
    due, skips = ledger.triage(job, lambda entrant: entrant.missing or hindrance)
    for skip in skips:
        ledger.store(job, origin, skip)
    if due.entrants:
        measure_problem(due, crew, partial(ledger.store, job, origin))


def _key(job: Job, entrant: Entrant) -> CaseKey:
    return job.recipe.label, job.threads, entrant.label
