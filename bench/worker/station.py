"""A run's stand-in on a machine of the cluster: it keeps a crew there and measures the problems that it is sent."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsqbench.common.host import free_memory

from ..cluster.luggage import Luggage, Mirror
from ..measure.cases import skipped
from ..measure.conducting import describe_machine
from ..measure.crew import Crew
from ..measure.measuring import Finding, measure_problem
from ..plan.entrants import Entrant
from ..plan.planning import Job
from ..plan.rules import Rules
from ..plan.skipping import obstacle
from . import places
from .processes import Channel


class Station:
    """It loads the solvers, by default for every core. Its keeper ends its crew and removes its files."""

    def __init__(self, luggage: Luggage, entrants: Sequence[Entrant], threads: int | None, rules: Rules) -> None:
        scratch = Path(tempfile.gettempdir()).resolve()
        self.description = describe_machine()
        self._mirror = Mirror(scratch, luggage)
        mirrored = [self._mirror.entrant(entrant) for entrant in entrants]
        self._crew = Crew(mirrored, rules, threads or self.description["cores"], scratch / "compiled")
        self._crew.finish_loading()
        self._rates = self._crew.describe()

    def measure(self, job: Job) -> tuple[dict[str, Any], list[Finding]]:
        """The pools and rates at the job's thread count, and all that was found."""
        if job.threads != self._crew.threads:
            self._crew.use_threads(job.threads)
            self._rates = self._crew.describe()
        hindrance = obstacle(job, free_memory())
        reasons = {entrant.label: entrant.missing or hindrance for entrant in job.entrants}
        findings: list[Finding] = [skipped(label, reason) for label, reason in reasons.items() if reason]
        if due := tuple(self._mirror.entrant(entrant) for entrant in job.entrants if not reasons[entrant.label]):
            measure_problem(replace(job, entrants=due), self._crew, findings.append)
        # A replacement for a crashed process may still be starting, and the cores are about to be given up.
        self._crew.wait_until_idle()
        return self._rates, findings


def serve(channel: Channel) -> None:
    """Answer the arguments of a `Station` with the machine's description, and each job after that with its outcome."""
    station = None
    while True:
        request = channel.recv()
        outcome: object
        with places.reserved(places.here()):
            try:
                if station is None:
                    station = Station(*request)
                    outcome = station.description
                else:
                    outcome = station.measure(request)
            except (ValueError, OSError) as error:
                outcome = error
        channel.send(outcome)
