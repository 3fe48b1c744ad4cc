"""Which solver is fastest on a problem, among those that get it right."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from lsqbench.reports import wording

from .intervals import Estimate, Samples, is_tie, paired_ratio

# An iterative solver's tolerance and iteration limit are arbitrary, so stopping short of them does not bar it.
MAY_COMPETE_BY_TRACE = ("ok", "not_converged", "inaccurate")


@dataclass(frozen=True)
class Contender:
    """What the verdict needs to know of one case.

    Attributes:
        digits: Of its answer. NaN without one.
        progress: `(digits, seconds)` along its trace. Empty for a direct solver.
        samples: Of the whole call.
        samples_to_digits: Of the call cut short at the study's digits, where that was timed.
    """

    solver: str
    status: str
    digits: float
    samples: Samples
    samples_to_digits: Samples
    progress: Sequence[tuple[float, float]] = ()


@dataclass(frozen=True)
class Standing:
    """A solver that has the digits asked for.

    Attributes:
        to_digits: `seconds` is its time to reach those digits, not that of its whole call.
        ratio: Its time over the winner's, round by round.
        tied: It cannot be told apart from the winner. True for the winner.
    """

    solver: str
    seconds: float
    digits: float
    to_digits: bool
    ratio: Estimate
    tied: bool


@dataclass(frozen=True)
class Verdict:
    """The ranking on one problem, at one thread count and one digit threshold.

    Attributes:
        ranking: Fastest first.
        fast_but_wrong: Solvers that took less time than the winner and lack the digits, fastest first.
        note: Why the ranking is empty.
    """

    problem: str
    threads: int
    digits: float
    ranking: tuple[Standing, ...] = ()
    fast_but_wrong: tuple[str, ...] = ()
    note: str = ""

    @property
    def winner(self) -> str | None:
        return self.ranking[0].solver if self.ranking else None

    @property
    def ties(self) -> tuple[str, ...]:
        """The other solvers that tie with the winner."""
        return tuple(standing.solver for standing in self.ranking[1:] if standing.tied)

    @property
    def runner_up(self) -> Standing | None:
        """The fastest solver that is measurably slower than the winner."""
        return next((standing for standing in self.ranking if not standing.tied), None)


def decide(problem: str, threads: int, contenders: Sequence[Contender], digits: float, sure_digits: float) -> Verdict:
    """Rank the contenders that reach `digits`. `sure_digits` is how many the reference itself is sure of."""
    if sure_digits < digits:
        sure = wording.digits(sure_digits)
        note = f"the reference is sure of only {sure} digits, too few to tell who has {digits:g}"
        return Verdict(problem, threads, digits, note=note)
    qualified = [entry for contender in contenders if (entry := _qualify(contender, digits))]
    if not qualified:
        return Verdict(problem, threads, digits, note=_why_nobody(contenders, digits))

    qualified.sort(key=lambda entry: median(entry.samples.values()))
    best = qualified[0].samples
    ranking = []
    for solver, samples, reached, to_digits in qualified:
        ratio = Estimate(1.0, 1.0, 1.0) if samples is best else paired_ratio(samples, best)
        # Rounds can rank two solvers the other way round from their medians. That is no ground to part them.
        tied = is_tie(ratio) or ratio.value < 1
        ranking.append(Standing(solver, median(samples.values()), reached, to_digits, ratio, tied))

    ranked = {standing.solver for standing in ranking}
    others = sorted((median(c.samples.values()), c.solver) for c in contenders if c.samples and c.solver not in ranked)
    faster = tuple(solver for seconds, solver in others if seconds < ranking[0].seconds)
    return Verdict(problem, threads, digits, tuple(ranking), faster)


class _Entry(NamedTuple):
    solver: str
    samples: Samples
    digits: float
    to_digits: bool


def _qualify(contender: Contender, digits: float) -> _Entry | None:
    """The samples with which it competes and the digits that it then has, if it reaches the threshold."""
    if not contender.samples:
        return None
    if contender.status in MAY_COMPETE_BY_TRACE:
        for reached, seconds in contender.progress:
            if reached >= digits:
                # The trace gives the time, and the timed rounds give its spread.
                samples = contender.samples_to_digits or contender.samples
                scale = seconds / median(samples.values())
                return _Entry(contender.solver, {key: value * scale for key, value in samples.items()}, reached, True)
    if contender.status == "ok" and contender.digits >= digits:
        return _Entry(contender.solver, contender.samples, contender.digits, False)
    return None


def _why_nobody(contenders: Sequence[Contender], digits: float) -> str:
    scored = [contender for contender in contenders if contender.digits >= 0]
    if not scored:
        return "no solver gave an answer"
    best = max(scored, key=lambda contender: contender.digits)
    status = "" if best.status == "ok" else f" ({best.status})"
    kept = wording.digits(best.digits)
    return f"no solver qualifies at {digits:g} digits; the best is {best.solver} with {kept}{status}"
