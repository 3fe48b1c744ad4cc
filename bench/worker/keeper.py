"""The worker's parent, which runs no solver and so is always able to clean up.

It waits until the worker dies, or until its own standard input closes, which happens however the run ends. Then it
ends every process that descends from it, removes their temporary files, and prints how the worker ended.
"""

import faulthandler
import json
import os
import select
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from . import linux

_TAIL_BYTES = 4096
_GRACE_SECONDS = 0.3


def main(channel: int) -> None:
    run = os.getppid()
    linux.adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="lsqbench-", ignore_cleanup_errors=True) as scratch:
        errors, errors_in = os.pipe()
        worker = os.fork()
        if worker == 0:
            os.close(errors)
            _become_worker(channel, errors_in, scratch)
        os.close(channel)
        os.close(errors_in)
        try:
            returncode, tail = _watch(worker, errors, run)
        finally:
            _end_descendants(worker)
    with suppress(BrokenPipeError):
        os.write(1, json.dumps({"returncode": returncode, "stderr": tail.decode(errors="replace")}).encode())


def _become_worker(channel: int, errors: int, scratch: str) -> None:
    try:
        # A group of its own, so that a solver that signals its group spares the keeper.
        os.setpgid(0, 0)
        linux.become_expendable()
        linux.adopt_orphans()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for source, stream in ((nowhere, 0), (nowhere, 1), (errors, 2)):
            os.dup2(source, stream)
        os.environ["TMPDIR"] = tempfile.tempdir = scratch
        faulthandler.enable(all_threads=False)

        from .serving import serve

        serve(channel)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)


def _watch(worker: int, errors: int, run: int) -> tuple[int | None, bytes]:
    """The worker's exit code, or None if it was still alive, and the last of its standard error."""
    signals, signals_in = os.pipe()
    os.set_blocking(signals_in, False)
    os.set_blocking(errors, False)
    signal.set_wakeup_fd(signals_in)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: os.dup2(os.open(os.devnull, os.O_RDONLY), 0))
    tail, sources, dismissed = b"", [0, signals, errors], False
    while True:
        ended, status = os.waitpid(worker, os.WNOHANG)
        with suppress(BlockingIOError):
            chunk = os.read(errors, 2**20)
            tail = (tail + chunk)[-_TAIL_BYTES:]
            if not chunk:
                sources = [0, signals]
        if ended:
            return os.waitstatus_to_exitcode(status), tail
        # A fork of the run may keep the pipe open after the run itself has died.
        if dismissed or os.getppid() != run:
            return None, tail
        ready = select.select(sources, [], [], 1.0)[0]
        dismissed = 0 in ready
        if signals in ready:
            os.read(signals, 4096)


def _end_descendants(worker: int) -> None:
    # SIGTERM comes first because multiprocessing's resource tracker survives it, and then frees shared memory.
    deadline = time.monotonic() + _GRACE_SECONDS
    _signal_descendants(lambda pid: signal.SIGKILL if pid == worker else signal.SIGTERM)
    while _any_child_lives():
        time.sleep(0.002)
        if time.monotonic() > deadline:
            _signal_descendants(lambda _: signal.SIGKILL)
    # Where orphans cannot be adopted, their group is all that leads to them.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(worker, signal.SIGKILL)


def _signal_descendants(choose: Callable[[int], int]) -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.send_signal(choose(process.pid))


def _any_child_lives() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
