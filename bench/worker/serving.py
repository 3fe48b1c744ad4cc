"""The worker's loop: take a request, call the method of `Desk` that it names, send back the outcome."""

import os
import socket
import threading
import traceback
from multiprocessing.connection import Connection
from time import perf_counter

import numpy as np
from numba.core import event

from lsqbench.solvers.arrays import TooLargeError

from ..plan.fingerprints import place_in_own_code
from .desk import Desk
from .messages import BadRequestError, Compiling, FaultError

_LONGEST_MESSAGE = 500
# glibc serves ever larger blocks from its heap as it sees them freed, up to 32 MiB.
_LARGEST_HEAP_BLOCK = 2**25 - 2**13


class CompileClock(event.Listener):  # type: ignore[misc]
    """Adds up the time in which numba compiles or loads compiled code, and tells the run meanwhile."""

    def __init__(self, connection: Connection) -> None:
        self.seconds = 0.0
        self.sending = threading.Lock()
        self._connection, self._depth, self._start = connection, 0, 0.0

    def on_start(self, _: object) -> None:
        with self.sending:
            self._depth += 1
            if self._depth == 1:
                self._start = perf_counter()
                self._connection.send(Compiling(True))

    def on_end(self, _: object) -> None:
        with self.sending:
            self._depth -= 1
            if self._depth == 0:
                self.seconds += perf_counter() - self._start
                self._connection.send(Compiling(False))


def serve(channel: int) -> None:
    os.set_inheritable(channel, False)
    connection = Connection(channel)
    # A solver's fork must not answer in the worker's place.
    os.register_at_fork(after_in_child=lambda: os.dup2(os.open(os.devnull, os.O_RDWR), channel, inheritable=False))
    # Take malloc to its final state now, or a solver's page faults would depend on what ran before it.
    np.empty(_LARGEST_HEAP_BLOCK, np.uint8)
    compiling = CompileClock(connection)
    event.register("numba:compiler_lock", compiling)
    desk = Desk(socket.socket(fileno=channel), lambda: compiling.seconds)
    connection.send(os.getpid())
    while True:
        method, arguments = connection.recv()
        try:
            outcome = getattr(desk, method)(*arguments)
        except BadRequestError as error:
            outcome = error
        except BaseException as error:
            outcome = _as_fault(error)
        with compiling.sending:
            connection.send(outcome)


def _as_fault(error: BaseException) -> FaultError:
    if isinstance(error, TooLargeError):
        return FaultError("skipped", str(error))
    if isinstance(error, SystemExit):
        status, cause = "crashed", f"It called sys.exit({error.code!r})"
    else:
        status = "out_of_memory" if isinstance(error, MemoryError) else "error"
        cause = " ".join("".join(traceback.format_exception_only(error)).split())
    if len(cause) > _LONGEST_MESSAGE:
        cause = f"{cause[:_LONGEST_MESSAGE]}..."
    frames = reversed(traceback.extract_tb(error.__traceback__))
    return FaultError(status, cause + place_in_own_code((frame.filename, frame.lineno) for frame in frames))
