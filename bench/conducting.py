"""Take a plan through its jobs: reuse, skip or measure each case, and record it."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import psutil

from lsqbench.datasets import identity

from . import machine
from .cases import Result, skipped
from .crew import Crew, free_memory
from .entrants import Entrant
from .fingerprints import machine_name
from .measuring import Controls, Facts, Finding, measure_problem
from .planning import Budgets, Job, obstacle
from .progress import Progress
from .recording import CaseKey, Earlier, Recorder, now
from .study import Study


def conduct(study: Study, jobs: Sequence[Job], crew: Crew, folder: Path, command: str, fresh: bool) -> bool:
    """Returns False if Ctrl-C stopped it. `crew` has the thread count of the first job."""
    started = now()
    description = machine.describe() | {"processors": psutil.cpu_count()}
    name = machine_name(description)
    entrants = list({entrant.label: entrant for job in jobs for entrant in job.entrants}.values())
    present = [entrant for entrant in entrants if not entrant.missing]
    about_study = {
        "name": study.name,
        "summary": study.summary,
        "solvers": [entrant.label for entrant in entrants],
        "threads": sorted({job.threads for job in jobs}),
        **asdict(study.rules),
    }
    absent = [identity.missing(source) for source in {job.recipe.dataset: job.recipe.source for job in jobs}.values()]
    notes = list(filter(None, absent + [entrant.missing for entrant in entrants]))

    with Progress(sum(len(job.entrants) for job in jobs)) as progress:
        progress.show("loading and compiling the solvers")
        # Before the record is touched, so that a misspelt function leaves an earlier run as it was.
        crew.prepare(present, study.rules.timeout)
        with Recorder(folder) as recorder:
            reused = recorder.begin(
                jobs, name, fresh, study=about_study, command=command, started=started, notes=list(dict.fromkeys(notes))
            )
            conductor = _Conductor(recorder, progress, name, reused)
            try:
                for threads, group in groupby(jobs, lambda job: job.threads):
                    # Some pools cannot be resized, so each thread count gets new processes.
                    with crew if threads == crew.threads else Crew(study.rules.processes, threads) as crew:
                        crew.prepare(present, study.rules.timeout)
                        recorder.add_machine(name, description | crew.describe(), threads)
                        for job in group:
                            conductor.settle(job, crew)
            except KeyboardInterrupt:
                return False
    return True


class _Conductor:
    def __init__(self, recorder: Recorder, progress: Progress, machine: str, reused: dict[CaseKey, Earlier]) -> None:
        self._recorder, self._progress, self._machine, self._reused = recorder, progress, machine, reused
        self._budgets = Budgets()

    def settle(self, job: Job, crew: Crew) -> None:
        """See that every case of the job has its row."""
        self._progress.show(job.recipe.label)
        hindrance = obstacle(job, free_memory())
        due: list[Entrant] = []
        for entrant in job.entrants:
            if earlier := self._reused.get((job.recipe.label, job.threads, entrant.label)):
                self._budgets.note(job, entrant.label, *earlier)
                self._progress.advance()
            elif reason := entrant.missing or hindrance or self._budgets.reason_to_skip(job, entrant.label):
                self._store(job, skipped(entrant.label, reason))
            else:
                due.append(entrant)
        if due:
            job = replace(job, entrants=tuple(due), first_process=self._recorder.next_process(job))
            measure_problem(job, crew, partial(self._store, job))

    def _store(self, job: Job, finding: Finding) -> None:
        match finding:
            case Facts():
                self._recorder.add_facts(job, finding)
            case Controls():
                self._recorder.add_controls(job, finding)
            case Result():
                self._recorder.add_result(job, finding, self._machine)
                self._budgets.note(job, finding.solver, finding.columns["status"], finding.columns.get("seconds"))
                self._progress.advance()
