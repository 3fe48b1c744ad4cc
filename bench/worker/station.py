"""A run's stand-in on a machine of the cluster: it keeps a crew there and measures the problems that it is sent."""

import os
import pickle
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from lsqbench.datasets.limits import free_memory

from ..cluster.luggage import Luggage, Mirror
from ..measure.cases import Result, skipped
from ..measure.conducting import describe_machine
from ..measure.crew import Crew
from ..measure.measuring import Finding, measure_problem
from ..plan.entrants import Entrant
from ..plan.planning import Job, obstacle
from ..plan.rules import Rules
from . import places


class Station:
    def __init__(self, scratch: Path, crews: ExitStack) -> None:
        self._mirror, self._crews = Mirror(scratch), crews
        self._crew: Crew | None = None
        self._entrants: list[Entrant] = []
        self._description = describe_machine()
        self._rates: dict[str, Any] = {}

    def open(self, luggage: Luggage, entrants: Sequence[Entrant], threads: int | None, rules: Rules) -> dict[str, Any]:
        """Load the solvers, by default for every core, and describe the machine."""
        self._mirror.move_in(luggage)
        self._entrants = [self._mirror.entrant(entrant) for entrant in entrants if not entrant.missing]
        self._crew_of(threads or self._description["cores"], rules)
        return self._description

    def measure(self, job: Job) -> tuple[dict[str, Any], list[Finding]]:
        """The pools and rates at the job's thread count, and all that was found."""
        crew = self._crew_of(job.threads, job.rules)
        hindrance = obstacle(job, free_memory())
        reasons = {entrant.label: entrant.missing or hindrance for entrant in job.entrants}
        findings: list[Finding] = [skipped(label, reason) for label, reason in reasons.items() if reason]
        if due := tuple(self._mirror.entrant(entrant) for entrant in job.entrants if not reasons[entrant.label]):
            measure_problem(replace(job, entrants=due), crew, findings.append)
        # A replacement for a crashed process may still be starting, and the cores are about to be given up.
        crew.wait_until_idle()
        return self._rates, [self._mirror.result(each) if isinstance(each, Result) else each for each in findings]

    def _crew_of(self, threads: int, rules: Rules) -> Crew:
        if self._crew is None or self._crew.threads != threads:
            self._crews.close()
            self._crew = self._crews.enter_context(Crew(rules.processes, threads))
            self._crew.prepare(self._entrants, rules.timeout)
            self._rates = self._crew.describe()
        return self._crew


def _serve(connection: Connection) -> None:
    with tempfile.TemporaryDirectory(prefix="lsqbench-") as scratch, ExitStack() as crews, _deaf_afterwards():
        station = Station(Path(scratch).resolve(), crews)
        while True:
            method, arguments = pickle.loads(connection.recv_bytes())
            with places.reserved(places.here()):
                try:
                    outcome = getattr(station, method)(*arguments)
                except (ValueError, OSError) as error:
                    outcome = error
                except BaseException:
                    # Before the cores are given up.
                    crews.close()
                    raise
            connection.send_bytes(pickle.dumps(outcome))


def _interrupt_when_dismissed() -> None:
    """Standard input closes however the Dask worker ends."""
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


@contextmanager
def _deaf_afterwards() -> Iterator[None]:
    """The connection and standard input close together, and the second must not cut the cleaning up short."""
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        threading.Thread(target=_interrupt_when_dismissed, daemon=True).start()
        _serve(Connection(int(sys.argv[1])))
