"""Measure every case of one problem. This touches no record and no terminal, so it can run on any machine."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from lsqbench.datasets import Problem

from ..judging import problem_facts
from ..model.results import ControlResult, ProblemResult, Result
from ..model.rows import CALL_SERIES, TO_DIGITS_SERIES, ControlRow
from ..model.status import Skip
from ..model.verdict import qualifies
from ..reference import Reference
from ..study.planning import Job
from ..worker import background, heap, protocol
from ..worker.client import BaseWorker, out_of_memory, timed_out
from ..worker.protocol import FaultError, Sample
from .cases import Case, skipped
from .fit_summary import summarize_fit
from .making import make_problem
from .problem_workers import ProblemWorkers
from .rounds import SampleKey, TimedCall, run_rounds
from .system_load import OtherLoad
from .worker_pool import WorkerPool

# Shorter calls are preceded by untimed ones, so that the caches hold what they would in a loop of their own.
_SHORT_CALL_SECONDS = 0.02
# As many as the slowest case within the time budget gets: two rounds in each of two processes.
_SAMPLES_APART = 4
# Longer calls are not worth the trials that tell whether malloc returns their memory: the page faults count for little.
_MAX_HEAP_TRIAL_SECONDS = 0.5
# A float64 iterate rarely gets nearer than this.
_MAX_TRACED_DIGITS = 15.0
# A trace may last this many times as long as a plain call, or this many seconds if that is more.
_TRACE_TIME_FACTOR = 4
_MIN_TRACE_SECONDS = 1.0
# Scoring its iterates may take as long again, or this many seconds if that is more.
_MIN_SCORING_SECONDS = 4.0


def measure_problem(job: Job, pool: WorkerPool, on_result: Callable[[Result], None]) -> None:
    """Make the problem and its reference, then judge, trace and time each solver on the pool's workers.

    `on_result` gets one `CaseResult` for each solver, and that of a fault as soon as it happens.
    """
    made = make_problem(job, pool.generators)
    if isinstance(made, Skip):
        for spec in job.solvers:
            on_result(skipped(spec.label, made))
        return
    problem, reference = made
    fit_summary = summarize_fit(problem, reference.coef, reference.intercept)
    on_result(ProblemResult(problem_facts(problem, reference), fit_summary))
    measurement = _Measurement(job, pool, problem, reference, on_result)
    if job.config.accuracy_only:
        measurement.judge_only()
    else:
        measurement.judge_and_time()


class _Measurement:
    """The steps under "Time" in docs/reference/measuring.md, for all the solvers of one job."""

    def __init__(
        self, job: Job, pool: WorkerPool, problem: Problem, reference: Reference, on_result: Callable[[Result], None]
    ) -> None:
        self._job = job
        self._config = job.config
        self._pool = pool
        self._workers = ProblemWorkers(job, pool, problem, reference)
        self._on_result = on_result
        self._is_stack = problem.batch is not None
        self._has_several_targets = problem.y.ndim > 1
        self._sure_digits = reference.digits
        # A case leaves this once its result has been passed on.
        self._cases = {spec.label: Case(spec) for spec in job.solvers}
        self._controls: list[ControlRow] = []
        self._first_called_in: dict[Case, BaseWorker] = {}

    def judge_only(self) -> None:
        """Judge and trace each solver in one worker, and time none."""
        for case in list(self._cases.values()):
            with self._recording_faults(case):
                self._judge_untimed(case)
                self._on_result(case.result(self._config.digits))
        self._workers.release_problem()

    def judge_and_time(self) -> None:
        background.wait_until_threads_sleep()
        for case in list(self._cases.values()):
            with self._recording_faults(case):
                self._measure_before_rounds(case)
        timed_calls = [timed for case in self._cases.values() for timed in case.timed_calls]
        shuffler = random.Random(f"{self._config.seed} {self._job.problem.label}")
        other_load = OtherLoad()
        for index in range(self._config.processes):
            self._workers.index = index
            for case in list(self._cases.values()):
                with self._recording_faults(case):
                    self._workers.prepared_for(case.spec)
            if self._cases:
                workers = self._pool.workers_at(index)
                self._pool.wait_until_started()
                is_last = index == self._config.processes - 1
                with other_load.watching(workers):
                    run_rounds(timed_calls, self._config, shuffler, self._time_in_round, self._time_controls, is_last)
            self._workers.release_problem()
        self._on_result(ControlResult(self._controls))
        for case in self._cases.values():
            case.row.other_load = other_load.cores
            self._on_result(case.result(self._config.digits))

    def _judge_untimed(self, case: Case) -> None:
        self._prepare(case)
        is_traced = self._is_traced(case)
        if is_traced and case.spec.is_custom:
            # One call gives both the trace and the answer.
            scoring_seconds = max(_MIN_SCORING_SECONDS, self._config.timeout / _TRACE_TIME_FACTOR)
            trace = self._take_trace(case, {}, protocol.TraceLimits(None, scoring_seconds))
            if trace.seconds - trace.compile_seconds > self._config.timeout:
                raise timed_out(self._config.timeout)
            case.row.iterations = trace.iterations or None
            self._judge(case, trace.seconds)
            return
        seconds = self._first_call(case).seconds
        self._judge(case, seconds)
        if is_traced:
            self._trace_built_in(case, seconds)

    def _measure_before_rounds(self, case: Case) -> None:
        """Make and judge the first call, measure the memory, and take the trace."""
        spec = case.spec
        self._prepare(case)
        first = self._first_call(case)
        self._judge(case, first.seconds)
        has_background_work = spec.is_custom and self._workers.current(spec).has_background_work()
        call_seconds = min(first.seconds, self._measure_memory(case))

        is_ranked = qualifies(case.row.status, case.row.digits or 0.0, self._config.digits)
        case.timed_calls = [TimedCall(CALL_SERIES, spec.label, call_seconds, is_ranked)]
        if self._is_traced(case):
            if spec.is_custom:
                self._trace_custom(case, call_seconds)
            else:
                self._time_iterations(case, self._trace_built_in(case, call_seconds))
        if has_background_work:
            self._time_apart(case)

    def _prepare(self, case: Case) -> None:
        label = case.spec.label
        self._workers.prepared_for(case.spec)
        case.row.compile_seconds = self._pool.take_compile_seconds(label)
        case.set_binding(self._workers.bindings[label], self._workers.setup_seconds.get(label))

    def _judge(self, case: Case, first_call_seconds: float) -> None:
        case.set_judgement(self._workers.judge(case.spec))
        case.row.first_call_seconds = first_call_seconds
        if case.spec.is_custom:
            case.row.values = self._workers.current(case.spec).call(protocol.ReadValues(case.spec.label))

    def _is_traced(self, case: Case) -> bool:
        # The iterates for one problem of a stack are no whole answers, nor are those for one right-hand side.
        solves_in_parts = self._is_stack or (self._has_several_targets and not case.spec.is_custom)
        return self._workers.current(case.spec).solvers[case.spec.label].takes_callback and not solves_in_parts

    def _first_call(self, case: Case) -> Sample:
        sample = self._workers.call_solver(case.spec, protocol.FirstCall(case.spec.label))
        case.account_for(sample)
        # The worker is stopped only some time after the limit.
        if sample.spent_seconds > self._config.timeout:
            raise timed_out(self._config.timeout)
        self._first_called_in[case] = self._workers.current(case.spec)
        return sample

    def _measure_memory(self, case: Case) -> float:
        """Find the peak memory and the solver's threshold for malloc. Returns the time of one call."""
        label = case.spec.label
        use = self._workers.call_solver(case.spec, protocol.MeasureMemory(label))
        case.row.peak_bytes = use.peak_bytes
        case.row.spent_seconds += use.seconds
        if use.peak_bytes and self._config.memory and use.peak_bytes > self._config.memory:
            raise out_of_memory(self._config.memory)
        if heap.may_trim(use.peak_bytes) and use.seconds < _MAX_HEAP_TRIAL_SECONDS:
            trial_seconds = heap.MAX_TRIALS * _MAX_HEAP_TRIAL_SECONDS
            threshold = self._workers.call_solver(case.spec, protocol.FindTrimThreshold(label), trial_seconds)
            case.trim_threshold = threshold.bytes
            case.row.spent_seconds += threshold.seconds
        return use.seconds

    def _trace_custom(self, case: Case, call_seconds: float) -> None:
        trace = self._take_trace(case, {}, self._trace_limits(call_seconds))
        if trace.ended_early:
            case.traced_seconds = max(call_seconds, trace.seconds)
        elif case.row.iterations is None:
            case.row.iterations = trace.iterations or None

    def _trace_built_in(self, case: Case, call_seconds: float) -> dict[str, Any]:
        """Take the trace, and return the settings that were added for it."""
        settings: dict[str, Any] = {}
        limits = self._trace_limits(call_seconds)
        # The solver is followed past its default tolerance. One that the user has set is respected.
        if "tol" not in case.spec.settings:
            settings["tol"] = 0.0
            digits = min(max(_MAX_TRACED_DIGITS, self._config.digits), self._sure_digits)
            limits = replace(limits, digits=digits, usual_iterations=case.row.iterations or 0)
        self._take_trace(case, settings, limits)
        return settings

    def _time_iterations(self, case: Case, settings: dict[str, Any]) -> None:
        """Time one iteration, and have the rounds also time the call that stops at the study's digits."""
        call_seconds = case.whole_call.estimated_seconds
        is_short = call_seconds < _SHORT_CALL_SECONDS
        one_iteration = self._take_sample(case, settings | {"max_iter": 1}, self._config.batch, warm_up=is_short)
        case.first_iteration_seconds = one_iteration.seconds
        if point := case.first_point_with(self._config.digits):
            seconds = call_seconds * point.iteration / (case.row.iterations or point.iteration)
            case.timed_calls.append(
                TimedCall(
                    TO_DIGITS_SERIES,
                    case.spec.label,
                    max(seconds, one_iteration.seconds),
                    settings=settings | {"max_iter": point.iteration},
                )
            )

    def _trace_limits(self, call_seconds: float) -> protocol.TraceLimits:
        seconds = min(self._config.timeout, max(_MIN_TRACE_SECONDS, _TRACE_TIME_FACTOR * call_seconds))
        return protocol.TraceLimits(seconds, max(_MIN_SCORING_SECONDS, seconds))

    def _take_trace(self, case: Case, settings: dict[str, Any], limits: protocol.TraceLimits) -> protocol.Trace:
        request = protocol.TakeTrace(case.spec.label, settings, limits)
        trace = self._workers.take_trace(case.spec, request)
        case.row.compile_seconds += trace.compile_seconds
        # Compiling has spoilt its times, and may have used up its limit.
        if trace.compile_seconds and limits.seconds is not None:
            trace = self._workers.take_trace(case.spec, request)
        case.points = trace.points
        case.traced_seconds = trace.seconds
        case.row.spent_seconds += trace.seconds
        case.overwritten |= trace.overwritten
        if trace.ended_early and case.spec.is_custom:
            case.remarks.append(f"Its trace ends at iteration {trace.points[-1].iteration:,}, for lack of time.")
        return trace

    def _time_apart(self, case: Case) -> None:
        """Time a solver now and replace its worker, since what it leaves running would slow every other solver."""
        case.remarks.append("It leaves threads or processes busy after it returns, so it was timed apart.")
        # No round has a negative process number, so these samples are paired with no other solver's.
        process = -1 - self._job.first_process
        for number in range(_SAMPLES_APART):
            self._add_sample(case, case.whole_call, (process, number), 0.0, warm_up=False)
        self._workers.current(case.spec).close()
        del self._cases[case.spec.label]
        self._on_result(case.result(self._config.digits))

    def _time_in_round(self, timed: TimedCall, number: int) -> None:
        case = self._cases[timed.solver]
        with self._recording_faults(case):
            # We cannot tell what the user's solver does in its first call in a process, so that is never a sample.
            if case.spec.is_custom and self._first_called_in[case] is not self._workers.prepared_for(case.spec):
                self._first_call(case)
            key = (self._process_number, number)
            self._add_sample(case, timed, key, self._config.batch, warm_up=timed.seconds < _SHORT_CALL_SECONDS)

    def _add_sample(self, case: Case, timed: TimedCall, key: SampleKey, batch_seconds: float, *, warm_up: bool) -> None:
        sample = self._take_sample(case, timed.settings, batch_seconds, warm_up=warm_up)
        if sample.compile_seconds or sample.imported:
            sample = self._take_sample(case, timed.settings, batch_seconds, warm_up=warm_up)
        timed.samples[key] = sample.seconds
        timed.calls[key] = sample.calls
        if sample.running_seconds is not None:
            timed.running_seconds.append(sample.running_seconds)

    def _take_sample(self, case: Case, settings: dict[str, Any], batch_seconds: float, *, warm_up: bool) -> Sample:
        request = protocol.TakeSample(
            case.spec.label, settings, batch_seconds, warm_up, case.trim_threshold, case.row.peak_bytes
        )
        sample = self._workers.take_sample(case.spec, request)
        case.account_for(sample)
        return sample

    def _time_controls(self, number: int) -> None:
        try:
            timings = self._workers.current().call(protocol.TimeControls())
        except FaultError:  # Killed from outside. The next solver gets a new worker.
            return
        self._controls += [ControlRow(name, self._process_number, number, seconds) for name, seconds in timings.items()]

    @property
    def _process_number(self) -> int:
        """The current worker's number in the record."""
        return self._job.first_process + self._workers.index

    @contextmanager
    def _recording_faults(self, case: Case) -> Iterator[None]:
        """End the case with the status of any fault within the block."""
        try:
            yield
        except FaultError as fault:
            del self._cases[case.spec.label]
            self._on_result(case.failure(fault))
            if case.spec.is_custom:
                self._pool.close_if_busy(self._workers.index)
