"""Other programs' use of the processors, which slows the solvers."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from ..worker.remote import Worker


class OtherLoad:
    """How many cores the rest of the machine kept busy while the rounds ran."""

    def __init__(self) -> None:
        self._busy, self._seconds = 0.0, 0.0

    @property
    def cores(self) -> float | None:
        return max(0.0, self._busy / self._seconds) if self._seconds else None

    @contextmanager
    def watching(self, worker: Worker) -> Iterator[None]:
        start, before = time.monotonic(), self._others_seconds(worker)
        yield
        if worker.alive:
            self._busy += self._others_seconds(worker) - before
            self._seconds += time.monotonic() - start

    @staticmethod
    def _others_seconds(worker: Worker) -> float:
        times = psutil.cpu_times()
        busy = times.user + times.system + getattr(times, "nice", 0.0) + getattr(times, "steal", 0.0)
        return busy - worker.cpu_seconds() - time.process_time()
