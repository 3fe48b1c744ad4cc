"""The run's side of the worker processes: start them, ask them, and turn whatever befalls them into a fault."""

import logging
import os
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

import psutil

from lsqbench.datasets.limits import free_memory
from lsqbench.reports import wording

from ..plan.entrants import Entrant
from ..plan.rules import Rules
from ..worker.kept import Kept
from ..worker.messages import Compiling, FaultError, Notice
from ..worker.quiet import SHORT_SPINS

IN_WORKER = "LSQBENCH_WORKER"
# For work that is not a solver's call: starting, importing, judging.
PATIENCE = 120.0
_LONGEST_COMPILE = 600.0
_POLL_SECONDS = 0.05
_SPARE_MEMORY = 0.1
# Some of these pools can be sized only before their library is imported.
_THREAD_VARIABLES = (
    *("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("BLIS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"),
)


@dataclass(frozen=True)
class Allowance:
    """What one request may take. `grace` covers the worker's own work around the call."""

    seconds: float = PATIENCE
    grace: float = 0.0
    memory: int | None = None
    count_children: bool = False


class Worker:
    """One process. After a fault that ends it, `alive` is False.

    Attributes:
        loaded: For each solver that it has loaded, whether that takes a callback.
        holding: Whatever the caller uses to mark the problem that it has sent.
    """

    def __init__(self, threads: int, spare_cache: Path) -> None:
        self.loaded: dict[str, bool] = {}
        self.holding: object = None
        self.alive = True
        self._threads = threads
        self._process: psutil.Process | None = None
        environment = SHORT_SPINS | dict(os.environ) | dict.fromkeys(_THREAD_VARIABLES, str(threads))
        self._kept = Kept("lsqbench.worker.serving", environment | {IN_WORKER: "1"}, str(spare_cache))

    def ask(self, method: str, *arguments: Any, within: Allowance | None = None, then_send: Iterable[Any] = ()) -> Any:
        """Call a method of the worker's `Desk`.

        Raises:
            FaultError: If it raised, died, or had to be ended for taking more than its allowance.
        """
        process = self.started()
        try:
            resident = process.memory_info().rss
            self._kept.channel.send((method, arguments))
            for buffer in then_send:
                self._kept.channel.send_bytes(buffer)
            outcome = self._wait(within or Allowance(), resident)
        except (EOFError, OSError, psutil.Error):
            raise FaultError("crashed", self._post_mortem()) from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            return sum(self.started().cpu_times()[:4])
        return 0.0

    def dismiss(self) -> None:
        self._kept.dismiss()

    def close(self) -> None:
        self.alive = False
        self._kept.close()

    def started(self) -> psutil.Process:
        if self._process is None:
            try:
                self._process = psutil.Process(self._kept.channel.recv())
            except (EOFError, OSError, psutil.Error):
                raise OSError(f"A worker process could not start. {self._post_mortem()}") from None
            self.ask("limit_threads", self._threads)
        return self._process

    def _wait(self, allowance: Allowance, resident: int) -> Any:
        deadline = time.monotonic() + allowance.seconds + allowance.grace
        compiling_since: float | None = None
        compile_time_left, memory = _LONGEST_COMPILE, None
        while True:
            if self._kept.channel.poll(_POLL_SECONDS):
                message = self._kept.channel.recv()
                if isinstance(message, Notice):
                    logging.getLogger("lsqbench").info(message.text)
                    continue
                if not isinstance(message, Compiling):
                    return message
                if not message.active and compiling_since is not None:
                    paused = min(time.monotonic() - compiling_since, compile_time_left)
                    deadline, compile_time_left = deadline + paused, compile_time_left - paused
                    # The compiler's memory is not the solver's.
                    resident = self._resident(allowance.count_children)
                compiling_since = time.monotonic() if message.active else None
            if time.monotonic() > deadline + (0 if compiling_since is None else compile_time_left):
                self.close()
                raise timed_out(allowance.seconds)
            grown = self._resident(allowance.count_children) - resident
            if memory is None:
                memory = int((1 - _SPARE_MEMORY) * (free_memory() + grown))
                memory = min(memory, allowance.memory or memory)
            if grown > memory and compiling_since is None:
                self.close()
                raise out_of_memory(memory)

    def _resident(self, count_children: bool) -> int:
        process = self.started()
        total = process.memory_info().rss
        for child in process.children(recursive=True) if count_children else ():
            with suppress(psutil.Error, OSError):
                # A fork shares most of its pages with the worker.
                total += child.memory_full_info().uss
        return total

    def _post_mortem(self) -> str:
        self.alive = False
        return self._kept.post_mortem()


class Crew:
    """The workers of one thread count. They last from problem to problem, and one that has died is replaced.

    They start to load the solvers at once, and share compiled code in `spare_cache` if numba can write nowhere else.
    """

    def __init__(self, entrants: Sequence[Entrant], rules: Rules, threads: int, spare_cache: Path) -> None:
        self._entrants = [entrant for entrant in entrants if not entrant.missing]
        self._rules, self._spare_cache = rules, spare_cache
        self._compile_seconds: dict[str, float] = {}
        self._start(threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def finish_loading(self) -> None:
        """Raises `BadRequestError` for a misspelt function or setting."""
        for loading in self._loading:
            loading.result()
        self.replace_if_restless(0)

    def use_threads(self, threads: int) -> None:
        """Another count gets new processes, since some pools cannot be resized."""
        if threads != self.threads:
            self._close()
            self._start(threads)
            self.finish_loading()

    def worker(self, index: int) -> Worker:
        if not self._workers[index].alive:
            self._workers[index] = Worker(self.threads, self._spare_cache)
        return self._workers[index]

    def worker_with(self, index: int, entrant: Entrant) -> Worker:
        """A worker that has loaded the solver. A solver that once failed to load is not tried again."""
        if entrant.label in self._unloadable:
            raise self._unloadable[entrant.label]
        worker = self.worker(index)
        if entrant.label not in worker.loaded:
            # Importing a large library may well outlast a short timeout.
            allowance = Allowance(max(self._rules.timeout, 20.0) if entrant.own else PATIENCE)
            try:
                seconds, worker.loaded[entrant.label] = worker.ask("load", entrant, within=allowance)
            except FaultError as fault:
                self._unloadable[entrant.label] = FaultError(fault.status, f"While loading: {fault.message}")
                raise self._unloadable[entrant.label] from None
            self._compile_seconds[entrant.label] = max(seconds, self._compile_seconds.get(entrant.label, 0.0))
        return worker

    def replace_if_restless(self, index: int) -> None:
        """Whatever a solver has left running there would slow the others."""
        with suppress(FaultError):
            if self._workers[index].alive and self._workers[index].ask("is_restless"):
                self._workers[index].close()

    def wait_until_idle(self) -> None:
        """A worker that is still starting would take a core from the one being timed."""
        for worker in self._workers:
            if worker.alive:
                worker.started()

    def describe(self) -> dict[str, Any]:
        """The pools as the solvers see them, and the bandwidth and GEMM rate at this thread count."""
        self.wait_until_idle()
        with suppress(FaultError):
            return dict(self.worker(0).ask("describe"))
        return {}

    def take_compile_seconds(self, label: str) -> float:
        """The compiling done while loading a solver. It is charged to the first case that asks."""
        return self._compile_seconds.pop(label, 0.0)

    def _start(self, threads: int) -> None:
        self.threads, self._closing = threads, False
        self._workers = [Worker(threads, self._spare_cache) for _ in range(self._rules.processes)]
        self._unloadable: dict[str, FaultError] = {}
        # Two workers start from opposite ends of the list, and each then finds the other's half already compiled.
        shares = [self._entrants, [entrant for entrant in reversed(self._entrants) if not entrant.own]]
        pool = ThreadPoolExecutor()
        self._loading = [pool.submit(self._load_all, *share) for share in enumerate(shares)]
        pool.shutdown(wait=False)

    def _close(self) -> None:
        self._closing = True
        # A loader may be starting a worker at this moment.
        while True:
            for worker in self._workers:
                worker.dismiss()
            if not wait(self._loading, _POLL_SECONDS).not_done:
                break
        for worker in self._workers:
            worker.close()

    def _load_all(self, index: int, entrants: Sequence[Entrant]) -> None:
        for entrant in takewhile(lambda _: not self._closing, entrants):
            with suppress(FaultError):
                self.worker_with(index, entrant)


def timed_out(seconds: float) -> FaultError:
    return FaultError("timeout", f"A call took more than {seconds:g} s. --timeout sets the limit.")


def out_of_memory(limit: int) -> FaultError:
    return FaultError("out_of_memory", f"A call needed more than {wording.size(limit)}. --memory sets the limit.")
