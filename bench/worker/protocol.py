"""The messages between the run and a worker.

The run sends a `Request`. The worker may send any number of `Compiling` and `LogLine` messages, and then sends a
`Reply`, a `FaultError` or an `InvalidSolverError`. To add a request, define it here and handle it in a session.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from ..model.status import CaseStatus, SkipReason

if TYPE_CHECKING:
    # The run starts its workers before it imports the numerical libraries.
    from lsqbench.common.import_roots import ImportRoots

    from ..judging import JudgedAnswer
    from ..study.solver_specs import SolverSpec

T = TypeVar("T")


@dataclass(frozen=True)
class Reply(Generic[T]):
    """The value that a request asked for."""

    value: T


class Request(Generic[T]):
    """A message that another process answers with a value of type `T`."""

    def reply(self, value: T) -> Reply[T]:
        return Reply(value)


class FaultError(Exception):
    """A solver gave no answer. `status` is the case's."""

    def __init__(self, status: CaseStatus, message: str, skip_reason: SkipReason | None = None) -> None:
        super().__init__(status, message, skip_reason)
        self.status = status
        self.message = message
        self.skip_reason = skip_reason

    def during(self, step: str) -> FaultError:
        """The same fault, with a message that begins with the step in which it happened."""
        return FaultError(self.status, f"{step}: {self.message}", self.skip_reason)


class InvalidSolverError(ValueError):
    """The study names a function or a setting that does not exist: bad input, and no fault of a solver."""


class BadAnswerError(ValueError):
    """A user's solver returned something, or passed it to its callback, in a form that cannot be used."""


class Compiling(NamedTuple):
    """Sent when numba starts and stops compiling, so that the timeout can be paused."""

    active: bool


class LogLine(NamedTuple):
    """A line of the worker's log, to be added to the run's."""

    text: str


class LoadedSolver(NamedTuple):
    """What loading a solver showed."""

    compile_seconds: float
    takes_callback: bool
    has_set_up: bool = False


class Binding(NamedTuple):
    """How a solver is called on the loaded problem.

    Attributes:
        settings: Its own, with their defaults and the repeat's seed.
        call: For a built-in solver, its name with the settings that it is given.
        remarks: Sentences for the case's message.
    """

    settings: dict[str, Any]
    call: str | None = None
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sample:
    """The timing of one batch of calls.

    Attributes:
        seconds: The time of one call.
        spent_seconds: All the time in the solver, warming up included and compiling left out.
        imported: It imported a module, which no later call will pay for.
        other_threads_seconds: The CPU time of the process's other threads.
        overwritten: Which of "X", "y" and "weights" the solver has changed on this problem.
        worse_answer: The judgement of an answer that was worse than the solver's earlier ones.
        running_seconds: The time of one call, less its threads' waits for a core. None where those are not known.
    """

    seconds: float
    calls: int
    spent_seconds: float
    compile_seconds: float
    imported: bool
    other_threads_seconds: float
    overwritten: frozenset[str]
    worse_answer: JudgedAnswer | None = None
    running_seconds: float | None = None


class Environment(NamedTuple):
    """The Python of a light worker.

    Attributes:
        libraries: The version of each that has been imported, by the name of its module.
        blas: The name, the version and the kernel of each BLAS.
        pools: As in a machine's description.
    """

    python: str
    libraries: dict[str, str]
    blas: str
    pools: list[dict[str, Any]]


class MemoryUse(NamedTuple):
    """The memory that one call needed beyond its inputs, and the time that it took."""

    peak_bytes: int | None
    seconds: float


class TrimThreshold(NamedTuple):
    """What `heap.find_trim_threshold` found, and the time of all its trial calls."""

    bytes: int | None
    seconds: float


@dataclass(frozen=True)
class TraceLimits:
    """When a traced solver is asked to stop.

    Attributes:
        seconds: After this much time of its own. With None it is never asked, so that its answer can be judged.
        scoring_seconds: After scoring has taken this long.
        digits: At this many correct digits. None leaves it to the solver's own tolerance.
        usual_iterations: Past these, a solver that has `digits` set is also stopped once its digits stall.
    """

    seconds: float | None
    scoring_seconds: float
    digits: float | None = None
    usual_iterations: int = 0


@dataclass(frozen=True)
class TracePoint:
    """A scored iterate, with the solver's named numbers.

    Attributes:
        seconds: The solver's time so far, without the scoring.
        score: An `IterateScore`. From a light worker it is a pickle of the iterate itself, yet to be scored.
    """

    iteration: int
    seconds: float
    score: Any
    values: dict[str, float]


@dataclass(frozen=True)
class Trace:
    """The iterates of one call. `ended_early` says that the limits ended the scoring, and perhaps the call."""

    points: list[TracePoint]
    iterations: int
    ended_early: bool
    seconds: float
    compile_seconds: float
    overwritten: frozenset[str]


@dataclass(frozen=True)
class LoadSolver(Request[LoadedSolver]):
    """Import a solver. Later requests name it by its label."""

    spec: SolverSpec


@dataclass(frozen=True)
class LoadProblem(Request[None]):
    """Receive a problem as packed by `serialize`: in an `AnswerJudge`, or for a light worker `(objective, y, X)`.

    Attributes:
        restorable: Keep a spare copy of the arrays.
        is_timed: Wait after each call until its threads sleep, so that they slow no other call.
    """

    header: bytes
    restorable: bool
    is_timed: bool


@dataclass(frozen=True)
class LoadGenerator(Request[None]):
    """Import the user's generator of problems. Later requests name it by its label."""

    spec: SolverSpec


@dataclass(frozen=True)
class MakeProblem(Request[bytes]):
    """Call a generator and check its problem. The reply is the header from `serialize`, and `SendArrays` follows."""

    generator: str
    settings: dict[str, Any]


class SendArrays(Request[None]):
    """Send the arrays of the value whose header was the last reply. They come before this request's own reply."""


class ReleaseProblem(Request[None]):
    """Free the problem, and forget what the solvers did on it."""


@dataclass(frozen=True)
class BindSettings(Request[Binding]):
    """Decide how a solver is called on the loaded problem. `UserSolver.pose` explains `seed` and `stated`."""

    spec: SolverSpec
    seed: int | None
    stated: frozenset[str]


@dataclass(frozen=True)
class RunSetUp(Request[float | None]):
    """Run the set-up of a user's solver on the loaded problem. The reply is its time."""

    solver: str


@dataclass(frozen=True)
class FirstCall(Request[Sample]):
    """Time one call, with no warm-up."""

    solver: str


@dataclass(frozen=True)
class JudgeAnswer(Request["JudgedAnswer"]):
    """Judge the solver's latest answer."""

    solver: str


@dataclass(frozen=True)
class ReadValues(Request[dict[str, float]]):
    """Check and give the named numbers that a user's solver returned with its latest answer."""

    solver: str


@dataclass(frozen=True)
class MeasureMemory(Request[MemoryUse]):
    """Measure the peak memory of one call."""

    solver: str


@dataclass(frozen=True)
class FindTrimThreshold(Request[TrimThreshold]):
    """Find the threshold at which malloc would return the solver's memory in a process of its own."""

    solver: str


@dataclass(frozen=True)
class TakeTrace(Request[Trace]):
    """Make one call with a callback that scores the iterates. Its answer becomes the latest."""

    solver: str
    settings: dict[str, Any]
    limits: TraceLimits


@dataclass(frozen=True)
class TakeSample(Request[Sample]):
    """Time a batch of calls that lasts at least `batch_seconds`. `heap` explains what the last two are for."""

    solver: str
    settings: dict[str, Any]
    batch_seconds: float
    warm_up: bool
    trim_threshold: int | None
    peak_bytes: int | None = None


class TimeControls(Request[dict[str, float]]):
    """Time each control workload once."""


class CheckBackgroundWork(Request[bool]):
    """Tell whether a solver has left threads or processes busy."""


class DescribeMachine(Request[dict[str, Any]]):
    """List the thread pools as the solvers see them, and measure the memory bandwidth and the GEMM rate."""


@dataclass(frozen=True)
class UseImportRoots(Request[None]):
    """Make a light worker import the project from one checkout. This comes before any solver is loaded."""

    roots: ImportRoots


@dataclass(frozen=True)
class ReadAnswer(Request[bytes]):
    """Get the solver's latest answer from a light worker, as a pickle. Equal answers give equal bytes."""

    solver: str


class DescribeEnvironment(Request[Environment]):
    """Ask a light worker for its versions, its BLAS and its thread pools."""
