"""Handle the requests that load, call and measure solvers. This needs only NumPy, so both kinds of worker share it."""

import gc
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

from threadpoolctl import ThreadpoolController

from lsqbench.common.module_scope import scope_of
from lsqbench.common.objective import PLAIN, Objective

from ..study.solver_specs import SolverSpec
from . import background, controls, custom, heap, protocol
from .call_meter import CallMeter
from .inputs import Inputs
from .processes import Channel
from .user_solver import UserSolver

CallContext: TypeAlias = Callable[[], AbstractContextManager[object]]


class SolverSession:
    """The solvers that a worker has loaded, and one problem at a time.

    A subclass receives the problem, provides the built-in solvers, and decides what becomes of answers and iterates.

    Args:
        channel: Where the arrays of a problem arrive.
        threads: The size of every thread pool.
        compile_clock: Returns the seconds that numba has spent compiling so far.
    """

    def __init__(self, channel: Channel, threads: int, compile_clock: Callable[[], float]) -> None:
        self._channel = channel
        self._threads = threads
        self._compile_clock = compile_clock
        self._user_solvers: dict[str, tuple[UserSolver, CallContext]] = {}
        self._inputs: Inputs | None = None
        self._objective = PLAIN
        self._meters: dict[str, CallMeter] = {}
        self._is_timed = True
        self._known_python_threads = 1
        self._find_pools()

    def handle(self, request: protocol.Request[Any]) -> protocol.Reply[Any]:
        match request:
            case protocol.LoadSolver():
                return request.reply(self._load_solver(request.spec))
            case protocol.LoadProblem():
                self._load_problem(request)
                return request.reply(None)
            case protocol.ReleaseProblem():
                self._release_problem()
                return request.reply(None)
            case protocol.BindSettings():
                return request.reply(self._bind_settings(request))
            case protocol.RunSetUp():
                return request.reply(self._set_up(request.solver))
            case protocol.ReadValues():
                return request.reply(self._meters[request.solver].values())
            case protocol.FirstCall():
                return request.reply(self._meters[request.solver].first_call())
            case protocol.MeasureMemory():
                return request.reply(self._meters[request.solver].memory_use())
            case protocol.FindTrimThreshold():
                return request.reply(self._meters[request.solver].trim_threshold())
            case protocol.TakeTrace():
                meter = self._meters[request.solver]
                return request.reply(meter.trace(request.settings, request.limits, self._iterate_scorer()))
            case protocol.TakeSample():
                threshold = request.trim_threshold
                with heap.without_free_space(threshold) if threshold else nullcontext():
                    return request.reply(self._sample(request))
            case protocol.TimeControls():
                return request.reply(controls.time_all())
            case protocol.CheckBackgroundWork():
                return request.reply(self._has_background_work())
        raise NotImplementedError(f"The worker has no handler for {type(request).__name__}.")

    def _receive_problem(self, header: bytes) -> tuple[Any, Any, Objective]:
        raise NotImplementedError

    def _load_built_in(self, spec: SolverSpec) -> None:
        raise NotImplementedError

    def _bind_built_in(self, request: protocol.BindSettings) -> tuple[Callable[..., Any], protocol.Binding]:
        """The call `f(X, y, **objective.keywords())` for the loaded problem, and its description."""
        raise NotImplementedError

    def _iterate_scorer(self) -> Callable[[Any], Any]:
        """A function from an iterate to the `score` of its `TracePoint`."""
        raise NotImplementedError

    def _call_context(self, spec: SolverSpec) -> CallContext:
        """What is entered while the user's solver is imported or called."""
        return scope_of(spec.file).activated

    def _load_solver(self, spec: SolverSpec) -> protocol.LoadedSolver:
        compiled_before = self._compile_clock()
        if spec.is_custom:
            context = self._call_context(spec)
            with context():
                solver = custom.load(spec, scope_of(spec.file))
            self._user_solvers[spec.label] = solver, context
            takes_callback = solver.takes_callback
            has_set_up = solver.has_set_up
        else:
            self._load_built_in(spec)
            takes_callback = spec.info.iterative
            has_set_up = False
        self._after_importing()
        return protocol.LoadedSolver(self._compile_clock() - compiled_before, takes_callback, has_set_up)

    def _load_problem(self, request: protocol.LoadProblem) -> None:
        self._release_problem()
        X, y, self._objective = self._receive_problem(request.header)
        self._inputs = Inputs(X, y, self._objective.weights)
        if request.restorable:
            self._inputs.protect_originals()
        self._is_timed = request.is_timed
        heap.reuse_memory()

    def _release_problem(self) -> None:
        self._inputs = None
        self._objective = PLAIN
        self._meters.clear()

    def _bind_settings(self, request: protocol.BindSettings) -> protocol.Binding:
        """Make the meter of a solver on the loaded problem."""
        assert self._inputs is not None
        label = request.spec.label
        if not request.spec.is_custom:
            call, binding = self._bind_built_in(request)
            # Built-in solvers are trusted to leave the process and their inputs alone.
            self._meters[label] = CallMeter(
                call,
                self._inputs,
                self._objective,
                checks_inputs=False,
                clean_up=self._wait_until_threads_sleep,
                compile_clock=self._compile_clock,
            )
            return binding
        solver, context = self._user_solvers[label]
        posed = solver.pose(self._objective, request.seed, request.stated)
        self._meters[label] = CallMeter(
            posed,
            self._inputs,
            self._objective,
            call_context=context,
            clean_up=self._clean_up_after_custom_solver,
            compile_clock=self._compile_clock,
        )
        return protocol.Binding(posed.settings, remarks=tuple(posed.remarks))

    def _set_up(self, label: str) -> float | None:
        modules_before = len(sys.modules)
        seconds = self._meters[label].set_up()
        if len(sys.modules) > modules_before:
            self._after_importing()
        return seconds

    def _after_importing(self) -> None:
        self._find_pools()
        # Otherwise some sample would pay for a collection that walks every imported module.
        gc.freeze()

    def _sample(self, request: protocol.TakeSample) -> protocol.Sample:
        # The first call on a heap without free space is unlike the later ones, so it is never timed.
        warm_up = request.warm_up or bool(request.trim_threshold)
        if not warm_up:
            heap.touch_free_memory(request.peak_bytes or 0)
        return self._meters[request.solver].sample(request.settings, request.batch_seconds, warm_up)

    def _has_background_work(self) -> bool:
        is_busy = background.has_background_work(self._known_python_threads)
        self._known_python_threads = threading.active_count()
        return is_busy

    def _clean_up_after_custom_solver(self) -> None:
        self._reset_pools()
        self._wait_until_threads_sleep()

    def _wait_until_threads_sleep(self) -> None:
        if self._is_timed:
            background.wait_until_threads_sleep()

    def _find_pools(self) -> None:
        """Find the thread pools and set their size. A solver may have brought one of its own."""
        self._pools = ThreadpoolController()
        self._reset_pools()

    def _reset_pools(self) -> None:
        for pool in self._pools.lib_controllers:
            if pool.num_threads != self._threads:
                pool.set_num_threads(self._threads)
