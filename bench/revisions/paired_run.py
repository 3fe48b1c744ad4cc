"""Measure two revisions in turn, in one new pair of processes after another, until each case is decided."""

import math
import pickle
import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from statistics import median

from lsqbench.common.host import allowed_processors
from lsqbench.datasets import Problem

from ..judging import judge_answer
from ..model.rows import CaseRow
from ..model.status import CaseStatus
from ..reference import Reference
from ..runner.privacy import without_folders
from ..study.planning import Job
from ..study.solver_specs import SolverSpec
from ..worker import protocol
from ..worker.protocol import FaultError
from .cases import PairedCase, Workload
from .checkouts import Checkout
from .decision import MIN_PAIRS, Rule
from .side import Side

# Memory varies little, so only the first few pairs measure it and judge the first call. The median memory counts.
_JUDGED_PAIRS = 3
# A sample is shorter than the system's time slice, so that few are interrupted.
_SAMPLE_SECONDS = 0.001
# In one pair, each side of a case takes samples for about this long. More would not lessen the pair's bias.
_SECONDS_PER_SIDE = 0.008
_MIN_ROUNDS = 2
# By default an undecided case is sampled until this much time for each case has passed, and as for ten at least.
_SECONDS_PER_CASE, _LEAST_CASES = 4.5, 10
# Slow calls and slow imports get this many pairs even so.
_PAIRS_DESPITE_TIME = 2 * MIN_PAIRS


@dataclass
class _Results:
    """What one revision has shown on one case. A `fault` ends its measurement.

    Attributes:
        rows: The judgement of each different answer, by a hash of it.
    """

    rows: dict[int, CaseRow] = field(default_factory=dict)
    setup_seconds: list[float] = field(default_factory=list)
    peak_bytes: list[int] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    fault: FaultError | None = None


@dataclass
class _Case:
    job: Job
    problem: Problem
    reference: Reference
    spec: SolverSpec
    results: tuple[_Results, _Results] = field(default_factory=lambda: (_Results(), _Results()))
    log_ratios: list[float] = field(default_factory=list)

    @property
    def has_fault(self) -> bool:
        return any(results.fault for results in self.results)

    @property
    def has_new_timeout(self) -> bool:
        old, new = (results.fault for results in self.results)
        return old is None and new is not None and new.status is CaseStatus.TIMEOUT


def run_paired(
    workload: Workload,
    checkouts: tuple[Checkout, Checkout],
    rule: Rule,
    max_seconds: float | None = None,
    on_pair: Callable[[int, int], None] = lambda pairs, undecided: None,
    *,
    stop_at_timeout: bool = False,
) -> list[PairedCase]:
    """Compare the old and the new checkout on every case.

    Args:
        max_seconds: After this long, no more pairs are started beyond the fewest that can decide.
        on_pair: Told the number of pairs so far, and of the cases that are still undecided.
        stop_at_timeout: Once a solver times out on the new side alone, skip its cases that have not begun. That is a
            regression already, and each of them could take as long.
    """
    cases = [
        _Case(job, problem, reference, spec)
        for job, (problem, reference) in zip(workload.jobs, workload.problems, strict=True)
        for spec in job.solvers
    ]
    least_pairs = _PAIRS_DESPITE_TIME if max_seconds is None else MIN_PAIRS
    if max_seconds is None:
        max_seconds = _SECONDS_PER_CASE * max(len(cases), _LEAST_CASES)
    deadline = time.monotonic() + max_seconds
    undecided = cases
    for pairs in count(1):
        groups = defaultdict(list)
        for case in undecided:
            groups[case.job.threads, case.spec.python].append(case)
        for group in groups.values():
            _run_pair(group, checkouts, pairs, cases if stop_at_timeout else ())
        undecided = [case for case in undecided if not (case.has_fault or rule.is_settled(case.log_ratios))]
        on_pair(pairs, len(undecided))
        if not undecided or (pairs >= least_pairs and time.monotonic() > deadline):
            break
    return [_paired(case) for case in cases]


def _run_pair(
    cases: Sequence[_Case], checkouts: tuple[Checkout, Checkout], number: int, watched: Sequence[_Case]
) -> None:
    """Measure cases of one thread count and one Python in a new pair of processes.

    Args:
        watched: The cases whose new timeout stops their solver.
    """
    job, spec = cases[0].job, cases[0].spec
    # On one core the two take turns under the same conditions, whatever the other cores do.
    processor = random.choice(sorted(allowed_processors())) if job.threads == 1 else None
    # Which side goes first alternates, in case that matters.
    order = [0, 1] if number % 2 else [1, 0]
    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(2))
        sides = {
            index: stack.enter_context(closing(Side(checkouts[index], job, spec.python, processor))) for index in order
        }
        # Both import at once. A fault shows again when its case is measured.
        for loading in [threads.submit(side.load, spec) for side in sides.values()]:
            with suppress(FaultError):
                loading.result()
        for case in cases:
            timed_out = [other for other in watched if other.spec.label == case.spec.label and other.has_new_timeout]
            if timed_out and not case.log_ratios:
                for results in case.results:
                    results.fault = FaultError(CaseStatus.SKIPPED, f"It timed out on {timed_out[0].job.problem.label}.")
            else:
                _measure(case, sides, is_judged=number <= _JUDGED_PAIRS)
        for side in sides.values():
            side.worker.stop()


def _measure(case: _Case, sides: dict[int, Side], is_judged: bool) -> None:
    """Add one ratio to the case, or a fault to a side."""
    seconds: dict[int, list[float]] = {index: [] for index in sides}
    for index, side in sides.items():
        try:
            _prepare(case, side, case.results[index], is_judged)
        except FaultError as fault:
            case.results[index].fault = fault
    if case.has_fault:
        return

    order = list(sides)
    # The first round only warms up.
    rounds = 1
    while len(seconds[order[0]]) < rounds:
        for index in order:
            try:
                seconds[index].append(_sample(case, sides[index]))
            except FaultError as fault:
                case.results[index].fault = fault
                return
        order.reverse()
        if rounds == 1:
            affordable = _SECONDS_PER_SIDE / max(seconds[0][0], seconds[1][0], _SAMPLE_SECONDS)
            rounds += max(2 * round(affordable / 2), _MIN_ROUNDS)
    old, new = seconds[0][1:], seconds[1][1:]
    case.log_ratios.append(median(math.log(after / before) for before, after in zip(old, new, strict=True)))
    case.results[0].seconds.append(median(old))
    case.results[1].seconds.append(median(new))
    # A solver may go wrong only now and then, or only after its first call.
    for index, side in sides.items():
        try:
            _judge(case, side, case.results[index])
        except FaultError as fault:
            case.results[index].fault = fault


def _prepare(case: _Case, side: Side, results: _Results, is_judged: bool) -> None:
    setup_seconds = side.prepare(case.job, case.problem, case.spec)
    if setup_seconds is not None:
        results.setup_seconds.append(setup_seconds)
    if is_judged:
        _judge(case, side, results)
        peak_bytes = side.call(protocol.MeasureMemory(case.spec.label)).peak_bytes
        if peak_bytes is not None:
            results.peak_bytes.append(peak_bytes)


def _judge(case: _Case, side: Side, results: _Results) -> None:
    """Judge the latest answer, unless the solver has given the same before."""
    answer = side.worker.answer(case.spec.label)
    key = hash(pickle.dumps(answer))
    if key not in results.rows:
        judged = judge_answer(case.problem, case.reference, answer, case.job.config.digits)
        results.rows[key] = CaseRow(solver=case.spec.label, **asdict(judged))


def _sample(case: _Case, side: Side) -> float:
    """The time of one call, without its waits for a core where those are known."""
    sample = side.call(protocol.TakeSample(case.spec.label, {}, _SAMPLE_SECONDS, False, None))
    return sample.running_seconds or sample.seconds


def _paired(case: _Case) -> PairedCase:
    old, new = (_row(case, results) for results in case.results)
    return PairedCase(old, new, case.reference.digits, case.reference.rank, [] if case.has_fault else case.log_ratios)


def _row(case: _Case, results: _Results) -> CaseRow:
    if results.fault:
        row = CaseRow(solver=case.spec.label, status=results.fault.status, message=results.fault.message)
    else:
        # As in a run, the worst answer counts.
        row = min(results.rows.values(), key=lambda row: (row.status is CaseStatus.OK, row.digits or 0.0))
        row.setup_seconds = median(results.setup_seconds) if results.setup_seconds else None
        row.peak_bytes = int(median(results.peak_bytes)) if results.peak_bytes else None
        row.seconds = median(results.seconds) if results.seconds else None
    message = without_folders(row.message)
    return replace(row, problem=case.job.problem.label, threads=case.job.threads, message=message)
