"""`lsqbench.run`: from a study to a record and a report."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..runner.executor import ClusterLostError, Executor
from ..runner.worker_pool import WorkerPool
from ..store.folders import claim, spare_cache
from ..store.kept_files import require_replaceable
from ..study.definition import Study, make_study
from ..study.keeping import KEPT_FOLDER
from ..study.planning import Job, plan, solvers_of
from ..study.repeating import repeated_study, run_folder
from ..study.reuse import Reuse
from ..worker.environment import IN_WORKER
from .call_text import call_text

if TYPE_CHECKING:
    from ..record import Run

# What reading the record and writing the report will need.
_RECORD_MODULES = ("lsqbench.record", "scipy.special")
_REPORT_MODULES = (*_RECORD_MODULES, "lsqbench.summary.sections", "lsqbench.reports.folder")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `run` holds the finished cases, whose report has been written."""

    def __init__(self, run: Run) -> None:
        super().__init__(
            f"The finished cases are kept. To continue, call again with out={str(run.folder)!r}, resume=True."
        )
        self.run = run


def run(
    study: str | os.PathLike[str] | None = None,
    *,
    solvers: Any = None,
    data: Any = None,
    digits: float | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    threads: int | Iterable[int] | None = None,
    seed: int | None = None,
    repeats: int | None = None,
    success: float | None = None,
    accuracy_only: bool | None = None,
    scheduler: Any = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    fresh: bool = False,
    report: bool = True,
    **options: Any,
) -> Run:
    """Time and judge solvers in worker processes, record every result, and write the report.

    Args:
        study: A built-in study's name, a TOML file, or the folder of a run to repeat, which executes the code that
            it keeps. The other arguments replace what it says.
        solvers: A list of names such as `"gd[momentum=true]"` or `"mine.py:solve"`, functions `f(X, y)`, and
            scikit-learn estimators; or a dict from labels to those.
        data: A list of dataset names, files, DataFrames, `(X, y)` pairs, `Problem`s, and generators, as functions
            or as `"gen.py:make"`; or a dict from labels to those.
        digits: What a solver must reach to count in the verdict. 8 by default.
        timeout: Seconds for one call, compiling apart. 60 by default.
        memory: What one call may take beyond its inputs, in bytes or as in `"4G"`.
        threads: A count, or several for a scaling sweep. All the cores by default.
        seed: Of the data and of the order of the rounds.
        repeats: Run each case this many times, with other seeds for the data and for the solvers that have one.
        success: The share of the repeats in which a solver must have the digits. 1 by default.
        accuracy_only: Judge and trace the answers, and time nothing.
        scheduler: Run the problems on a Dask cluster: its scheduler's address, `"local"`, or a `Client`.
        out: The run's folder. If it holds an earlier run, the built-in solvers' results that still hold are reused.
        resume: Reuse the results of your own solvers too. Give it only if nothing that they depend on has changed.
        fresh: Reuse nothing.
        report: False writes the record alone.
        **options: Settings of the data, where a list is a sweep: `rows=[1e3, 1e5]`, `target="price"`. Also the other
            keys of a study file: `budget`, `processes`, `rounds`, `batch`, `sampling`. A `batch` that is a list
            or above 1 is the data's: the number of problems in a stack.

    Raises:
        ValueError: For bad input, before anything is measured. A solver that fails gets a row and raises nothing.
        ConnectionError: If the scheduler does not answer, or it or every worker is lost. Finished cases are kept.
    """
    options |= {"digits": digits, "timeout": timeout, "memory": memory, "threads": threads, "seed": seed}
    options |= {"repeats": repeats, "success": success, "accuracy_only": accuracy_only}
    reuse = Reuse.chosen(fresh=fresh, resume=resume, has_folder=out is not None)
    definition = define_study(study, solvers, data, **options)
    command = call_text(study, {"solvers": solvers, "data": data, **options, "scheduler": scheduler})
    return run_study(definition, command, out=out, reuse=reuse, report=report, scheduler=scheduler)


def define_study(study: str | os.PathLike[str] | None, solvers: Any, data: Any, **options: Any) -> Study:
    """A built-in study, a study file or the study of an earlier run, with what the caller gave in place of its own."""
    if folder := run_folder(study):
        return repeated_study(folder, solvers, data, **options)
    return make_study(study, solvers, data, **options)


def run_study(
    study: Study, command: str, *, out: str | os.PathLike[str] | None, reuse: Reuse, report: bool, scheduler: Any
) -> Run:
    """Run a study that is already defined. `command` is recorded as the way to repeat it."""
    if os.environ.get(IN_WORKER):
        raise ValueError(
            "lsqbench.run was called while a solver was loaded. Put it under `if __name__ == '__main__':`."
        )
    if out is not None and study.repeated_run:
        _require_apart(Path(out), study.repeated_run)
    with _importable(study.import_path):
        return _plan_and_run(study, command, out, reuse, report, scheduler)


def _require_apart(out: Path, repeated_run: Path) -> None:
    is_same = out.exists() and out.samefile(repeated_run)
    if is_same or out.resolve().is_relative_to((repeated_run / KEPT_FOLDER).resolve()):
        raise ValueError(f"Repeating {repeated_run} into {out} would overwrite it. Choose another --out.")


@contextmanager
def _importable(folders: Sequence[Path]) -> Iterator[None]:
    """Put the folders first on `sys.path`, which the workers inherit."""
    entries = [str(folder) for folder in folders]
    sys.path[:0] = entries
    try:
        yield
    finally:
        for entry in entries:
            sys.path.remove(entry)


def _plan_and_run(
    study: Study, command: str, out: str | os.PathLike[str] | None, reuse: Reuse, report: bool, scheduler: Any
) -> Run:
    jobs = plan(study)
    if out is not None:
        code = [*solvers_of(jobs), *(job.problem.generator for job in jobs if job.problem.generator)]
        require_replaceable(Path(out), {spec.file for spec in code if spec.file})
    with claim(out, study.name, sum(len(job.solvers) for job in jobs), report) as folder:
        try:
            with _executor(study, jobs, scheduler, folder, report) as executor:
                from ..runner.job_loop import run_jobs

                finished = run_jobs(study, jobs, executor, folder, command, reuse)
        except ClusterLostError:
            _read_and_report(folder, report)
            raise
        if study.repeated_run:
            from ..store.repeat_check import note_other_answers

            note_other_answers(folder, study.repeated_run)
        results = _read_and_report(folder, report)
    if not finished:
        raise Interrupted(results)
    return results


@contextmanager
def _executor(study: Study, jobs: Sequence[Job], scheduler: Any, folder: Path, report: bool) -> Iterator[Executor]:
    if scheduler is not None:
        from ..cluster.dask_executor import DaskExecutor

        with closing(DaskExecutor(study, scheduler)) as executor:
            yield executor
        return
    # The workers start first, so that they import their libraries while this process imports its own.
    with WorkerPool(solvers_of(jobs), study.config, jobs[0].threads, spare_cache(folder)) as pool:
        for module in _REPORT_MODULES if report else _RECORD_MODULES:
            import_module(module)
        from ..runner.local_executor import LocalExecutor

        yield LocalExecutor(pool)


def _read_and_report(folder: Path, report: bool) -> Run:
    from ..record import read_run

    results = read_run(folder)
    if report:
        from .report import write_report

        write_report(results, folder)
    return results
