"""`lsqbench.gate`: compare the user's solver in the working tree with the same solver at a git revision."""

import logging
import os
from pathlib import Path
from typing import Any

from lsqbench.common.ranges import Range
from lsqbench.common.text import counted, printable

from ..comparison.result import Tolerances
from ..revisions.cases import Workload
from ..revisions.checkouts import Checkouts
from ..revisions.decision import TIME_TOLERANCE, Rule
from ..revisions.judged import judge_paired
from ..revisions.paired_run import run_paired
from ..revisions.repository import Repository
from ..revisions.side import load_failure
from .compare import Comparison
from .run import define_study

_log = logging.getLogger("lsqbench")
_DEFAULT_STUDY = "gate"
_PAIRS_PER_NOTICE = 10


def gate(
    revision: str,
    study: str | os.PathLike[str] | None = None,
    *,
    solvers: Any = None,
    data: Any = None,
    build: str | None = None,
    time_tolerance: float = TIME_TOLERANCE,
    digits_tolerance: float = Tolerances().digits,
    memory_tolerance: float = Tolerances().memory,
    max_seconds: float | None = None,
    **options: Any,
) -> Comparison:
    """Look for regressions of the working tree against a revision, measuring both in turn on the same problems.

    The repository is the one around the working directory. Nothing in it is changed.

    Args:
        revision: Anything that git takes for a commit, such as `"main"` or `"HEAD~1"`.
        study, solvers, data, **options: As for `run`, but on one thread unless `threads` is given. A solver is named,
            as in `"package.module:function"`. Without a study or data, the problems are those of the study `gate`.
        build: A shell command that builds a copy of the project, in place or into the folder `{build}`.
        time_tolerance, digits_tolerance, memory_tolerance: As for `compare`.
        max_seconds: How long to go on sampling the cases that are not decided.

    Raises:
        ValueError: For bad input, which includes a solver that neither side can import.
    """
    tolerances = Tolerances(time_tolerance, digits_tolerance, memory_tolerance).checked()
    require_valid_duration(max_seconds)
    repository = Repository(Path.cwd())
    commits = repository.commit(revision), repository.working_tree()
    workload = define_workload(study, solvers, data, options)
    rule = Rule(tolerances.time, workload.case_count)
    with Checkouts(repository, workload.solvers, build) as checkouts:
        sides = checkouts.of(commits[0]), checkouts.of(commits[1], from_working_tree=True)
        failure = load_failure(sides[1], workload)
        if failure and load_failure(sides[0], workload):
            raise ValueError(f"Neither {revision} nor the working tree can be measured. {failure}")
        _log.info(printable(f"Comparing the working tree with {commits[0]}, on {counted(rule.cases, 'case')}."))
        cases = run_paired(workload, sides, rule, max_seconds, _log_progress, stop_at_timeout=True)
    return Comparison(**vars(judge_paired(cases, commits, tolerances, rule)))


def define_workload(study: str | os.PathLike[str] | None, solvers: Any, data: Any, options: dict[str, Any]) -> Workload:
    definition = define_study(study, solvers, data, **options)
    if study is None and definition.name == "default":
        definition = define_study(_DEFAULT_STUDY, solvers, data, **options)
    return Workload(definition)


def require_valid_duration(max_seconds: float | None) -> None:
    if max_seconds is not None:
        Range(0.0).checked("max_seconds", max_seconds)


def _log_progress(pairs: int, undecided: int) -> None:
    if undecided and pairs % _PAIRS_PER_NOTICE == 0:
        _log.info(f"After {pairs} pairs of processes, {counted(undecided, 'case')} undecided.")
